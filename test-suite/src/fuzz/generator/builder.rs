//! Writes the instructions and blocks of a function, and knows what the current place can use.

use std::fmt;
use std::rc::Rc;

use super::loops::Index;
use super::memory::{Region, Variable};
use super::values::Reach;
use super::{Generator, Part, list};
use crate::fuzz::types::{I1, Type};

/// An operand. It displays with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: Rc<str>,
}

/// A block. It displays as `%b` and its number.
#[derive(Clone, Copy, Default)]
pub struct Label(u32);

/// A function that is being written.
#[derive(Default)]
pub struct Frame {
    pub name: String,
    pub result: Type,
    /// The entry block's `alloca`s.
    pub slots: String,
    pub code: String,
    pub block: Label,
    /// How many values and blocks have been named.
    pub names: u32,
    /// About how many instructions a call of it runs.
    pub cost: u32,
    pub has_pads: bool,
    /// It leaves global state alone, unless a callee or a pointer leads there.
    pub is_discreet: bool,
    pub scope: Scope,
}

/// What dominates or encloses the current place.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<(Value, Reach)>,
    /// Expressions and conditions that can be written again, for the optimizer to recognize.
    pub expressions: Vec<(Type, Part)>,
    pub variables: Vec<Variable>,
    pub regions: Vec<Region>,
    /// Parts of regions that have been accessed, so that accesses of other sizes can meet them.
    pub places: Vec<Region>,
    pub indices: Vec<Index>,
    /// Blocks without phis that may be jumped to, as by `break` and `continue`.
    pub exits: Vec<Label>,
    pub landing_pad: Option<Label>,
    /// At most how often this place runs in one call.
    pub rounds: u32,
    /// How many more levels of statements may be nested here.
    pub nesting_left: u32,
}

impl Value {
    pub fn new(ty: &Type, name: impl fmt::Display) -> Value {
        Value { ty: ty.clone(), name: name.to_string().into() }
    }

    /// A number that fits the type, in each lane if that is a vector.
    pub fn splat(ty: &Type, number: impl fmt::Display) -> Value {
        match ty {
            Type::Vector(_, element) => Value::new(ty, format_args!("splat ({element} {number})")),
            _ => Value::new(ty, number),
        }
    }

    pub fn zero(ty: &Type) -> Value {
        Value::new(ty, "zeroinitializer")
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.ty, self.name)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "%b{}", self.0)
    }
}

/// Instructions.
impl Generator<'_> {
    /// Writes an instruction without a result.
    pub(super) fn perform(&mut self, instruction: String) {
        self.frame.cost += self.frame.scope.rounds;
        self.frame.code.extend(["  ", &instruction, "\n"]);
    }

    /// A name for a value that is defined later.
    pub(super) fn fresh(&mut self, ty: &Type) -> Value {
        self.frame.names += 1;
        Value::new(ty, format_args!("%v{}", self.frame.names))
    }

    pub(super) fn define(&mut self, value: &Value, instruction: String) {
        self.perform(if value.ty == Type::Void { instruction } else { format!("{} = {instruction}", value.name) });
    }

    pub(super) fn emit(&mut self, ty: &Type, instruction: String) -> Value {
        let value: Value = self.fresh(ty);
        self.define(&value, instruction);
        value
    }

    pub(super) fn binary(&mut self, operation: &str, left: &Value, right: &Value) -> Value {
        self.emit(&left.ty, format!("{operation} {left}, {}", right.name))
    }

    pub(super) fn with_number(&mut self, operation: &str, left: &Value, number: impl fmt::Display) -> Value {
        self.binary(operation, left, &Value::splat(&left.ty, number))
    }

    pub(super) fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let opcode: &str = if left.ty.is_floating() { "fcmp" } else { "icmp" };
        self.emit(&left.ty.with_scalar(I1), format!("{opcode} {predicate} {left}, {}", right.name))
    }

    pub(super) fn select(&mut self, condition: &Value, first: &Value, second: &Value) -> Value {
        self.emit(&first.ty, format!("select {condition}, {first}, {second}"))
    }

    pub(super) fn cast(&mut self, operation: &str, value: &Value, ty: &Type) -> Value {
        self.emit(ty, format!("{operation} {value} to {ty}"))
    }

    /// Truncates integers, or extends them with `extension`.
    pub(super) fn resize(&mut self, extension: &str, value: &Value, ty: &Type) -> Value {
        match value.ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.cast(extension, value, ty),
            std::cmp::Ordering::Equal => value.clone(),
            std::cmp::Ordering::Greater => self.cast("trunc", value, ty),
        }
    }

    pub(super) fn intrinsic(&mut self, name: &str, ty: &Type, arguments: &[&Value]) -> Value {
        self.emit(ty, format!("call {ty} @llvm.{name}({})", list(arguments)))
    }

    pub(super) fn member(&mut self, aggregate: &Value, index: usize) -> Value {
        self.emit(&aggregate.ty.members()[index], format!("extractvalue {aggregate}, {index}"))
    }

    /// A new `alloca` in the entry block.
    pub(super) fn slot(&mut self, allocated: impl fmt::Display) -> Value {
        let address: Value = self.fresh(&Type::Ptr);
        self.frame.slots += &format!("  {} = alloca {allocated}\n", address.name);
        address
    }
}

/// Blocks.
impl Generator<'_> {
    pub(super) fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        [(); COUNT].map(|()| {
            self.frame.names += 1;
            Label(self.frame.names)
        })
    }

    /// Begins a block, after a terminator.
    pub(super) fn begin(&mut self, label: Label) {
        self.frame.code += &format!("b{}:\n", label.0);
        self.frame.block = label;
    }

    /// Ends the current block, and gives its label.
    pub(super) fn jump(&mut self, target: Label) -> Label {
        self.perform(format!("br label {target}"));
        self.frame.block
    }

    pub(super) fn fall_into(&mut self, label: Label) -> Label {
        let from: Label = self.jump(label);
        self.begin(label);
        from
    }

    /// Ends the current block, and gives its label.
    pub(super) fn branch(&mut self, condition: &Value, if_true: Label, if_false: Label) -> Label {
        self.perform(format!("br {condition}, label {if_true}, label {if_false}"));
        self.frame.block
    }

    pub(super) fn phi(&mut self, inputs: &[(Value, Label)]) -> Value {
        let phi: Value = self.fresh(&inputs[0].0.ty);
        self.define_phi(&phi, inputs);
        phi
    }

    pub(super) fn define_phi(&mut self, phi: &Value, inputs: &[(Value, Label)]) {
        let pairs: String = list(inputs.iter().map(|(value, from)| format!("[{}, {from}]", value.name)));
        self.define(phi, format!("phi {} {pairs}", phi.ty));
    }

    /// Writes code that does not dominate what follows.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer: Scope = self.frame.scope.clone();
        let result: T = write(self);
        self.frame.scope = outer;
        result
    }

    /// Writes the block `label` and those that `write` adds, and then jumps to `join`. Gives the input for a phi there.
    pub(super) fn arm<T>(&mut self, label: Label, join: Label, write: impl FnOnce(&mut Self) -> T) -> (T, Label) {
        self.begin(label);
        (self.scoped(write), self.jump(join))
    }

    /// The value that `write` computes if `condition` holds, and else `otherwise`.
    pub(super) fn only_if(
        &mut self,
        condition: &Value,
        otherwise: &Value,
        write: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let [then, join] = self.labels();
        let skipped: (Value, Label) = (otherwise.clone(), self.branch(condition, then, join));
        let taken: (Value, Label) = self.arm(then, join, write);
        self.begin(join);
        self.phi(&[taken, skipped])
    }
}
