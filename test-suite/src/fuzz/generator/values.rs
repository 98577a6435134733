//! Expressions of any type: the leaves, the choices between two values, and the guards around what may be poison.

use super::builder::{Label, Value};
use super::{Generator, Part};
use crate::fuzz::types::{I1, Type};

/// How many of the latest values of a type are likely operands.
const RECENT: usize = 4;
/// Conditions and arguments may start a new expression at any depth, so this is what ends them.
const MAX_OPEN_PARTS: u32 = 10;

/// How long the memory that a pointer points at lives, from the longest life to the shortest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Global,
    /// Beyond the return of the current function.
    Caller,
    Frame,
    /// Until the end of a statement. No `ptr` value may point there.
    Statement,
}

/// An instruction that gives poison, or is undefined, unless a condition holds.
pub struct Risk {
    pub ty: Type,
    pub instruction: String,
    pub is_safe: Value,
}

impl Generator<'_> {
    /// A value that is computed in at most `depth` levels of operations.
    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> Value {
        let earlier: Vec<Part> =
            self.frame.scope.expressions.iter().filter(|(other, _)| other == ty).map(|&(_, part)| part).collect();
        let (new, repeats): (Part, bool) = (self.rng.u64(..), self.one_in(6));
        let part: Part = earlier.iter().rev().nth(new as usize % RECENT).copied().filter(|_| repeats).unwrap_or(new);
        if depth == 0 || self.open_parts > MAX_OPEN_PARTS || self.one_in(6) {
            return self.leaf(ty);
        }
        let Some(value) = self.part(part, |this| this.operation(ty, depth - 1)) else { return self.constant(ty) };
        self.frame.scope.expressions.push((ty.clone(), part));
        self.offer(&value);
        value
    }

    /// The second operand of an operation, which is often a constant.
    pub(super) fn operand(&mut self, ty: &Type, depth: u32) -> Value {
        if self.one_in(3) { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// A value that makes a statement worth its while.
    pub(super) fn expression(&mut self, ty: &Type) -> Value {
        let depth: u32 = self.pick(&[0, 1, 1, 1, 2, 2, 3]);
        self.value(ty, depth)
    }

    /// Lets later code use a value.
    pub(super) fn offer(&mut self, value: &Value) {
        self.frame.scope.values.push((value.clone(), self.reach));
    }

    /// Computes values whose pointers live at least as long as `reach` says.
    pub(super) fn reaching<T>(&mut self, reach: Reach, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer: Reach = std::mem::replace(&mut self.reach, reach);
        let result: T = write(self);
        self.reach = outer;
        result
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Value {
        Value::new(ty, ty.constant(&mut self.rng.fork(), &self.regions[0].address.name))
    }

    pub(super) fn any_type(&mut self) -> Type {
        crate::fuzz::pick(&mut self.rng, &self.palette)
    }

    /// One of the program's types that is `wanted`.
    pub(super) fn type_that(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<Type> {
        let types: Vec<Type> = self.palette.iter().filter(|ty| wanted(ty)).cloned().collect();
        self.rng.choice(types)
    }

    pub(super) fn integer_type(&mut self) -> Type {
        self.type_that(|ty| matches!(ty, Type::Int(2..))).expect("the palette starts with an integer")
    }

    fn leaf(&mut self, ty: &Type) -> Value {
        let lasts = |reach: Reach| reach <= self.reach || !ty.holds_pointer();
        let usable = self.frame.scope.values.iter().rev().filter(|(value, reach)| value.ty == *ty && lasts(*reach));
        let span: usize = if self.rng.u32(..4) == 0 { usize::MAX } else { RECENT };
        let values: Vec<Value> = usable.take(span).map(|(value, _)| value.clone()).collect();
        let variables: Vec<_> =
            self.frame.scope.variables.iter().filter(|held| held.ty == *ty && lasts(held.reach)).cloned().collect();
        let mut rng = self.rng.fork();
        match (rng.choice(values), rng.choice(variables)) {
            (Some(value), _) if rng.bool() => value,
            (_, Some(variable)) if rng.u32(..10) > 0 => self.read(&variable),
            (Some(value), _) => value,
            _ if ty.is_integral() || ty.is_floating() => self.converted_leaf(ty),
            _ => self.constant(ty),
        }
    }

    /// Numbers of a type that no value has yet, made from a recent integer so that they are no constant.
    fn converted_leaf(&mut self, ty: &Type) -> Value {
        let values = self.frame.scope.values.iter().rev().map(|(value, _)| value);
        let integers: Vec<Value> =
            values.filter(|value| matches!(value.ty, Type::Int(8..=128))).take(RECENT).cloned().collect();
        let Some(integer) = self.rng.choice(integers) else { return self.constant(ty) };
        let scalar: Value = match ty.scalar() {
            float @ Type::Float(_) => self.cast("sitofp", &integer, float),
            other => self.resize("sext", &integer, other),
        };
        let Some(length) = ty.length() else { return scalar };
        let (others, lane): (Value, u32) = (self.constant(ty), self.rng.u32(..length));
        self.emit(ty, format!("insertelement {others}, {scalar}, i32 {lane}"))
    }

    fn operation(&mut self, ty: &Type, depth: u32) -> Value {
        let general: Option<Value> = match self.rng.u32(..24) {
            0..=2 => Some(self.choice(ty, depth)),
            3..=5 => self.load_from_region(ty),
            6 | 7 => self.call_for(ty),
            8 | 9 => self.extraction(ty, depth),
            10 => self.reinterpretation(ty, depth),
            11..=14 if ty.length().is_some() => Some(self.vector_operation(ty, depth)),
            _ => None,
        };
        general.unwrap_or_else(|| match ty.scalar() {
            &I1 if !self.one_in(8) => self.condition_operation(ty, depth),
            Type::Int(_) => self.integer_operation(ty, depth),
            Type::Float(_) => self.float_operation(ty, depth),
            Type::Ptr => self.pointer(),
            _ => self.insertion(ty, depth),
        })
    }

    /// One of two values, by a `select` or by branches.
    fn choice(&mut self, ty: &Type, depth: u32) -> Value {
        if self.rng.bool() {
            let mask: Type = if self.one_in(3) { I1 } else { ty.with_scalar(I1) };
            let condition: Value = self.value(&mask, depth.max(1));
            let (first, second): (Value, Value) = (self.operand(ty, depth), self.operand(ty, depth));
            return self.select(&condition, &first, &second);
        }
        let (condition, other): (Value, Value) = (self.value(&I1, depth.max(1)), self.operand(ty, 0));
        if self.one_in(3) {
            return self.only_if(&condition, &other, |this| this.operand(ty, depth));
        }
        if self.one_in(3) {
            // Like a variable that is set and used under the same condition.
            let unset = Value::new(ty, self.pick(&["undef", "poison"]));
            let maybe: Value = self.only_if(&condition, &unset, |this| this.operand(ty, depth));
            return self.select(&condition, &maybe, &other);
        }
        let [then, otherwise, join] = self.labels();
        self.branch(&condition, then, otherwise);
        let inputs: [(Value, Label); 2] =
            [then, otherwise].map(|label| self.arm(label, join, |this| this.operand(ty, depth)));
        self.begin(join);
        self.phi(&inputs)
    }

    /// A value of type `ty` that depends on the risky instruction where that is safe.
    pub(super) fn guard(&mut self, ty: &Type, Risk { ty: risky_type, instruction, is_safe }: Risk) -> Value {
        let otherwise: Value = self.operand(ty, 0);
        let compute = |this: &mut Self| {
            let risky: Value = this.emit(&risky_type, instruction);
            this.follow_up(&risky, ty)
        };
        if is_safe.ty == I1 && self.rng.bool() {
            return self.only_if(&is_safe, &otherwise, compute);
        }
        let mut risky: Value = compute(self);
        if self.one_in(6) {
            risky = self.emit(ty, format!("freeze {risky}"));
        }
        self.select(&is_safe, &risky, &otherwise)
    }

    /// One more harmless step from a value that may be poison, so that rewrite rules see its flags.
    fn follow_up(&mut self, risky: &Value, ty: &Type) -> Value {
        let other: Value = self.operand(&risky.ty, 0);
        match ty.scalar() {
            _ if risky.ty == *ty && (ty.is_floating() || self.rng.bool()) => risky.clone(),
            _ if risky.ty == *ty => self.wrapping_operation(risky, &other),
            &I1 => self.any_comparison(risky, &other),
            _ => {
                let extension: &str = self.pick(&["zext", "sext"]);
                self.resize(extension, risky, ty)
            }
        }
    }
}
