//! Whole functions: their parameters and variables, and the ways in which they return.

use std::rc::Rc;

use super::builder::{Frame, Value};
use super::calls::{Callee, MAX_RECURSION, Param, Prototype};
use super::memory::Region;
use super::values::Reach;
use super::{Generator, list};
use crate::fuzz::types::{I8, I64, Type};

const LINKAGES: [&str; 5] = ["internal", "internal", "dso_local", "linkonce_odr", "weak"];
#[rustfmt::skip]
const ATTRIBUTES: [&str; 16] = [
    "", "", "", "", "", "mustprogress", "noinline", "noinline", "noinline", "alwaysinline", "optsize", "minsize", "cold",
    "sspstrong", "\"frame-pointer\"=\"all\"", "\"probe-stack\"=\"inline-asm\"",
];

impl Generator<'_> {
    pub(super) fn define_function(&mut self) {
        let (name, prototype): (String, Rc<Prototype>) = (self.symbol("function"), self.prototype());
        // Small functions are inlined and evaluated, and large ones run out of registers and of budgets.
        let size: u32 = if self.one_in(60) { self.rng.u32(15..60) } else { self.pick(&[0, 1, 1, 2, 3, 4, 6]) };
        self.start_frame(&name, &prototype.result);
        if self.one_in(3) {
            self.frame.is_discreet = true;
        } else {
            self.reveal_globals();
        }
        let params: Vec<Value> = prototype.params.iter().map(|param| self.receive(param)).collect();
        self.declare_locals(size);
        let [ending] = self.labels();
        self.frame.scope.exits.push(ending);
        let values: Value = self.scoped(|this| {
            this.statements(size);
            this.digest_of_values()
        });
        self.scoped(|this| this.accumulate(&values));
        self.fall_into(ending);
        self.end_function(&prototype, params.last().filter(|_| prototype.params.contains(&Param::Depth)));

        let linkage: &str = if prototype.is_standard() { self.pick(&LINKAGES) } else { "internal" };
        let declared: String =
            list(prototype.params.iter().zip(&params).map(|(param, value)| param.declared(&value.name)));
        let (Prototype { convention, result, .. }, attribute) = (&*prototype, self.pick(&ATTRIBUTES));
        let cost: u32 = self.finish_frame(&format!("{linkage} {convention} {result} {name}({declared}) {attribute}"));
        let name: String = if prototype.is_standard() { self.perhaps_alias(name, "void ()") } else { name };
        self.callees.push(Callee { name, prototype, cost, is_called: false });
    }

    /// The function that the runtime calls. It calls whatever nothing else does, and lets no exception out.
    pub(super) fn define_entry(&mut self) {
        let name = format!("@s{}", self.seed);
        self.start_frame(&name, &Type::Void);
        self.reveal_globals();
        self.declare_locals(0);
        for callee in self.callees.clone() {
            for _ in 0..self.rng.u32(..2) + u32::from(!callee.is_called) {
                let call = |this: &mut Self| {
                    let result: Value = this.call(&callee);
                    this.observe(&result);
                };
                self.optional(|this| {
                    this.catching("catch ptr null", call, |this, _| this.observe(&Value::new(&I64, 1)))
                });
            }
        }
        let digest: Value = self.digest_of_memory();
        self.observe(&digest);
        self.perform("ret void".into());
        self.finish_frame(&format!("void {name}()"));
    }

    /// Begins a function, with the variable that collects what it has computed.
    fn start_frame(&mut self, name: &str, result: &Type) {
        self.frame = Frame { name: name.into(), result: result.clone(), ..Frame::default() };
        (self.frame.scope.rounds, self.frame.scope.nesting_left) = (1, self.rng.u32(1..4));
        let mut hash = self.declare_variable(&Value::zero(&I64));
        hash.is_writable = false;
        self.frame.scope.variables.push(hash);
        // Without a value that can't be known, most of the function would fold away.
        if !self.one_in(6) {
            let ty = Type::Int(self.pick(&[32, 64]));
            let unknown: Value = self.emit(&ty, format!("load {ty}, {}, align 1", self.regions[0].address));
            self.offer(&unknown);
        }
    }

    fn reveal_globals(&mut self) {
        self.frame.scope.variables.extend(self.variables.iter().cloned());
        self.frame.scope.regions.extend(self.regions.iter().cloned());
    }

    /// Adds the function to the program, and gives its cost.
    pub(super) fn finish_frame(&mut self, header: &str) -> u32 {
        let Frame { slots, code, cost, has_pads, .. } = std::mem::take(&mut self.frame);
        let personality: &str = if has_pads { " personality ptr @__gcc_personality_v0" } else { "" };
        self.text += &format!("\ndefine {header}{personality} {{\nb0:\n{slots}{code}}}\n");
        cost
    }

    fn receive(&mut self, param: &Param) -> Value {
        let value: Value = self.fresh(&param.ty());
        match *param {
            Param::ByValue(size) | Param::Exclusive(size) => {
                self.frame.scope.regions.push(Region { size, ..Region::window(value.clone(), Reach::Frame) })
            }
            Param::Plain(Type::Ptr, _) => self.frame.scope.regions.push(Region::window(value.clone(), Reach::Caller)),
            _ => {}
        }
        if matches!(param, Param::Plain(..) | Param::Depth) {
            self.reaching(Reach::Caller, |this| this.offer(&value));
        }
        value
    }

    fn declare_locals(&mut self, size: u32) {
        let variables: u32 = if size > 2 && self.one_in(3) { self.rng.u32(10..24) } else { self.rng.u32(..size + 2) };
        for _ in 0..variables {
            self.optional(|this| {
                let ty: Type = this.any_type();
                let initial: Value = this.value(&ty, u32::from(variables > 8));
                let variable = this.declare_variable(&initial);
                this.frame.scope.variables.push(variable);
            });
        }
        for _ in 0..self.rng.u32(..size.min(2) + 2) {
            self.optional(Self::declare_local_region);
        }
    }

    /// Reports the function's state or makes it part of the result, and returns, perhaps through a last call.
    fn end_function(&mut self, prototype: &Rc<Prototype>, depth: Option<&Value>) {
        let digest: Value = self.digest_of_memory();
        let is_returned: bool = self.frame.is_discreet && matches!(prototype.result, Type::Int(_));
        if !is_returned && !self.one_in(8) {
            self.observe(&digest);
        }
        if let Some(depth) = depth {
            let (is_last, [last, again]) = (self.compare("eq", depth, &Value::zero(&I8)), self.labels());
            self.branch(&is_last, last, again);
            self.begin(again);
            self.scoped(|this| this.recurse(prototype, depth));
            self.begin(last);
        }
        if is_returned {
            let high: Value = self.with_number("lshr", &digest, 29);
            let folded: Value = self.binary("xor", &digest, &high);
            let result: Value = self.resize("zext", &folded, &prototype.result);
            return self.return_value(&result);
        }
        let is_plain = |param: &Param| matches!(param, Param::Plain(..));
        let can_jump: bool = prototype.params.iter().all(is_plain)
            && prototype.result.bits() <= 64
            && prototype.is_standard()
            && self.rng.bool();
        match self.affordable_callee(|other| can_jump && other == &**prototype && other.result.members().is_empty()) {
            Some(callee) => self.reaching(Reach::Caller, |this| {
                let result: Value = this.call_with_depth(prototype, &callee.name, &Value::zero(&I8), "musttail");
                this.return_value(&result);
            }),
            None => self.return_any(),
        }
    }

    /// Returns the result of a call of the function itself, or its sum or product with another value.
    fn recurse(&mut self, prototype: &Prototype, depth: &Value) {
        let name: String = if self.one_in(3) { self.define_relay(prototype) } else { self.frame.name.clone() };
        let less: Value = self.with_number("sub nuw", depth, 1);
        let other: Option<Value> =
            (prototype.result.is_integral() && self.rng.bool()).then(|| self.value(&prototype.result, 0));
        let reach: Reach =
            if prototype.result.holds_pointer() || self.rng.bool() { Reach::Caller } else { Reach::Frame };
        let mut result: Value = self.reaching(reach, |this| this.call_with_depth(prototype, &name, &less, ""));
        if let Some(other) = other {
            result = self.wrapping_operation(&result, &other);
        }
        self.return_value(&result);
        self.frame.cost *= MAX_RECURSION + 1;
    }

    /// Defines a function that passes its arguments on to the current one, to make a cycle of two. Gives its name.
    fn define_relay(&mut self, Prototype { convention, result, params }: &Prototype) -> String {
        let (name, target): (String, Frame) = (self.symbol("relay"), std::mem::take(&mut self.frame));
        let passed: String = list(params.iter().map(|param| param.declared(&self.fresh(&param.ty()).name)));
        if self.rng.bool() {
            self.observe(&Value::new(&I64, 2));
        }
        let value: Value = self.emit(result, format!("call {convention} {result} {}({passed})", target.name));
        self.return_value(&value);
        self.finish_frame(&format!("internal {convention} {result} {name}({passed})"));
        self.frame = target;
        name
    }

    pub(super) fn return_any(&mut self) {
        let ty: Type = self.frame.result.clone();
        let result: Value =
            if ty == Type::Void { Value::zero(&ty) } else { self.reaching(Reach::Caller, |this| this.expression(&ty)) };
        self.return_value(&result);
    }

    fn return_value(&mut self, result: &Value) {
        self.perform(if result.ty == Type::Void { "ret void".into() } else { format!("ret {result}") });
    }
}
