//! Prototypes, and direct and indirect calls.

use std::rc::Rc;

use super::builder::Value;
use super::memory::{Purpose, Region};
use super::values::Reach;
use super::{Generator, WINDOW, list};
use crate::fuzz::types::{I1, I8, I64, Type};

/// No call is written whose runs would take more instructions in all.
const MAX_CALL_COST: u32 = 20_000;
/// How deeply a function may call itself.
pub const MAX_RECURSION: u32 = 3;

/// A finished function.
#[derive(Clone)]
pub struct Callee {
    pub name: String,
    pub prototype: Rc<Prototype>,
    pub cost: u32,
    pub is_called: bool,
}

#[derive(PartialEq)]
pub struct Prototype {
    pub convention: &'static str,
    pub result: Type,
    pub params: Vec<Param>,
}

#[derive(Clone, PartialEq)]
pub enum Param {
    /// A value, and the attribute that it is passed with.
    Plain(Type, &'static str),
    /// A copy of so many bytes.
    ByValue(u32),
    /// So many bytes that nothing else points at.
    Exclusive(u32),
    /// How many more times the function may call itself.
    Depth,
}

impl Param {
    pub fn ty(&self) -> Type {
        match self {
            Param::Plain(ty, _) => ty.clone(),
            Param::ByValue(_) | Param::Exclusive(_) => Type::Ptr,
            Param::Depth => I8,
        }
    }

    /// The parameter or argument that is called `name`.
    pub fn declared(&self, name: &str) -> String {
        match self {
            Param::Plain(ty, attribute) => format!("{ty} {attribute} {name}"),
            Param::ByValue(size) => format!("ptr byval([{size} x i8]) align 1 {name}"),
            Param::Exclusive(size) => format!("ptr noalias dereferenceable({size}) {name}"),
            Param::Depth => format!("i8 range(i8 0, {}) {name}", MAX_RECURSION + 1),
        }
    }
}

impl Prototype {
    /// Whether a function that others can see, or an indirect call, may have it.
    pub fn is_standard(&self) -> bool {
        self.result.has_standard_passing() && self.params.iter().all(|param| param.ty().has_standard_passing())
    }

    fn takes_pointers(&self) -> bool {
        self.params.iter().any(|param| param.ty().holds_pointer())
    }
}

impl Generator<'_> {
    /// A new prototype, or an earlier function's, so that either can be the target of one call.
    pub(super) fn prototype(&mut self) -> Rc<Prototype> {
        if !self.callees.is_empty() && self.one_in(3) {
            return crate::fuzz::pick(&mut self.rng, &self.callees).prototype;
        }
        let count: u32 = if self.one_in(6) { self.rng.u32(7..20) } else { self.rng.u32(..5) };
        let mut params: Vec<Param> = (0..count).map(|_| self.param()).collect();
        if self.one_in(5) {
            params.push(Param::Depth);
        }
        let result: Type = if self.one_in(6) { Type::Void } else { self.any_type() };
        Rc::new(Prototype { convention: self.pick(&["", "", "fastcc"]), result, params })
    }

    fn param(&mut self) -> Param {
        match (self.rng.u32(..12), self.any_type()) {
            (0, _) => Param::ByValue(self.pick(&[3, 8, 16, 20, WINDOW])),
            (1, _) => Param::Exclusive(self.pick(&[8, 16, WINDOW])),
            (2, _) => Param::Plain(Type::Ptr, self.pick(&["", "nonnull", "dereferenceable(48)"])),
            (_, ty @ Type::Int(1 | 8 | 16)) => Param::Plain(ty, self.pick(&["", "zeroext", "signext", "noundef"])),
            (_, ty) => Param::Plain(ty, ""),
        }
    }

    pub(super) fn call_statement(&mut self) {
        let Some(callee) = self.affordable_callee(|_| true) else { return };
        let result: Value = self.call(&callee);
        if !self.one_in(4) {
            self.accumulate(&result);
        }
    }

    /// A call whose result has type `ty`, if there is such a function.
    pub(super) fn call_for(&mut self, ty: &Type) -> Option<Value> {
        let callee: Callee = self.affordable_callee(|prototype| prototype.result == *ty)?;
        Some(self.call(&callee))
    }

    pub(super) fn affordable_callee(&mut self, wanted: impl Fn(&Prototype) -> bool) -> Option<Callee> {
        let rounds: u32 = self.frame.scope.rounds;
        let suits = |callee: &&mut Callee| wanted(&callee.prototype) && callee.cost <= MAX_CALL_COST / rounds;
        let callee: &mut Callee = self.rng.choice(self.callees.iter_mut().filter(suits).collect::<Vec<_>>())?;
        callee.is_called = true;
        self.frame.cost += callee.cost * rounds;
        Some(callee.clone())
    }

    pub(super) fn call(&mut self, callee: &Callee) -> Value {
        let (target, depth): (String, Value) = (self.call_target(callee), self.operand(&I8, 0));
        let depth: Value =
            if callee.prototype.params.contains(&Param::Depth) { self.below(&depth, MAX_RECURSION + 1) } else { depth };
        let marker: &str = if !callee.prototype.takes_pointers() && self.one_in(4) { "tail" } else { "" };
        self.call_with_depth(&callee.prototype, &target, &depth, marker)
    }

    /// Computes the arguments and makes the call.
    pub(super) fn call_with_depth(
        &mut self,
        prototype: &Prototype,
        target: &str,
        depth: &Value,
        marker: &str,
    ) -> Value {
        let mut exclusive: Vec<Region> = Vec::new();
        let argument = |param: &Param| {
            let value: Value = match param {
                Param::Plain(ty, _) => self.operand(ty, u32::from(*ty == Type::Ptr)),
                Param::ByValue(size) => self.place(*size, Purpose::Reading).unwrap_or(self.regions[0].clone()).address,
                Param::Exclusive(size) => {
                    let region: Region = self.allocate(*size, Reach::Statement);
                    self.initialize(&region);
                    exclusive.push(region.clone());
                    region.address
                }
                Param::Depth => depth.clone(),
            };
            param.declared(&value.name)
        };
        let arguments: String = list(prototype.params.iter().map(argument));
        let Prototype { convention, result, .. } = prototype;
        let value: Value = self.call_or_invoke(result, marker, &format!("{convention} {result} {target}({arguments})"));
        for region in exclusive {
            let digest: Value = self.digest_of_region(&region);
            self.accumulate(&digest);
        }
        value
    }

    /// An `invoke` where there is a handler, and a `call` with `marker` elsewhere.
    pub(super) fn call_or_invoke(&mut self, ty: &Type, marker: &str, call: &str) -> Value {
        let Some(pad) = self.frame.scope.landing_pad else { return self.emit(ty, format!("{marker} call {call}")) };
        let [next] = self.labels();
        let value: Value = self.emit(ty, format!("invoke {call} to label {next} unwind label {pad}"));
        self.begin(next);
        value
    }

    /// The callee itself, or a choice between it and another, by a `select`, a phi or a table.
    fn call_target(&mut self, callee: &Callee) -> String {
        let is_indirect: bool = callee.prototype.is_standard() && self.one_in(3);
        let Some(other) = self.affordable_callee(|prototype| is_indirect && *prototype == *callee.prototype) else {
            return callee.name.clone();
        };
        let [first, second] = [callee, &other].map(|target| Value::new(&Type::Ptr, &target.name));
        let condition: Value = self.value(&I1, 1);
        let target: Value = match self.rng.u32(..3) {
            0 => self.select(&condition, &first, &second),
            1 => self.only_if(&condition, &first, |_| second),
            _ => {
                let (table, kind): (String, &str) = (self.symbol("table"), self.pick(&["constant", "global"]));
                self.text += &format!("{table} = internal {kind} [2 x ptr] [{first}, {second}]\n");
                let index: Value = self.cast("zext", &condition, &I64);
                let entry: Value = self.emit(&Type::Ptr, format!("getelementptr inbounds ptr, ptr {table}, {index}"));
                self.emit(&Type::Ptr, format!("load ptr, {entry}"))
            }
        };
        target.name.to_string()
    }
}
