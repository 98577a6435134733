//! Putting vectors, structs and arrays together, and taking them apart.

use super::builder::Value;
use super::{Generator, list};
use crate::fuzz::types::{I32, Type};

const REDUCTIONS: [&str; 9] = ["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"];

impl Generator<'_> {
    /// A struct or an array with one new member, or with all.
    pub(super) fn insertion(&mut self, ty: &Type, depth: u32) -> Value {
        let mut members: Vec<(usize, Type)> = ty.members().into_iter().enumerate().collect();
        let mut whole = Value::new(ty, self.pick(&["poison", "undef"]));
        let source: Value = self.value(ty, depth);
        if self.rng.bool() {
            (whole, members) = (source.clone(), vec![self.pick(&members)]);
        }
        for (index, member_type) in members {
            let member: Value =
                if self.rng.bool() { self.member(&source, index) } else { self.operand(&member_type, depth) };
            whole = self.emit(ty, format!("insertvalue {whole}, {member}, {index}"));
        }
        whole
    }

    /// A member, an element or a reduction of one of the program's types, if any has `ty` in it.
    pub(super) fn extraction(&mut self, ty: &Type, depth: u32) -> Option<Value> {
        let holds = |whole: &Type| whole.members().contains(ty) || (whole.scalar() == ty && whole != ty);
        let whole_type: Type = self.type_that(holds)?;
        let whole: Value = self.value(&whole_type, depth);
        let Some(length) = whole_type.length() else {
            let places: Vec<usize> =
                (0..).zip(whole_type.members()).filter(|(_, at)| at == ty).map(|(at, _)| at).collect();
            let index: usize = self.pick(&places);
            return Some(self.member(&whole, index));
        };
        if ty.is_integral() && self.one_in(3) {
            let name = format!("vector.reduce.{}", self.pick(&REDUCTIONS));
            return Some(self.intrinsic(&name, ty, &[&whole]));
        }
        let lane: Value = self.lane(length);
        Some(self.emit(ty, format!("extractelement {whole}, {lane}")))
    }

    /// The bits of a value of another type.
    pub(super) fn reinterpretation(&mut self, ty: &Type, depth: u32) -> Option<Value> {
        let is_bits =
            |ty: &Type| (ty.is_integral() || ty.is_floating()) && *ty != Type::Float(80) && !ty.has_odd_lanes();
        let bits: u32 = is_bits(ty).then(|| ty.bits())?;
        let source: Type = match self.type_that(|other| is_bits(other) && other.bits() == bits && other != ty) {
            Some(other) => other,
            None => Some(Type::Int(bits)).filter(|other| other != ty && bits <= 128)?,
        };
        let value: Value = self.value(&source, depth);
        let value: Value = self.without_nans(&value);
        Some(self.cast("bitcast", &value, ty))
    }

    pub(super) fn vector_operation(&mut self, ty: &Type, depth: u32) -> Value {
        let length: u32 = ty.length().expect("the type is a vector");
        if self.rng.bool() {
            return self.shuffle(ty, length, depth);
        }
        let element: Value = self.value(ty.scalar(), depth);
        if self.one_in(3) {
            let first: Value = self.emit(ty, format!("insertelement {ty} poison, {element}, i64 0"));
            return self.emit(ty, format!("shufflevector {first}, {ty} poison, <{length} x i32> zeroinitializer"));
        }
        let (vector, lane): (Value, Value) = (self.value(ty, depth), self.lane(length));
        self.emit(ty, format!("insertelement {vector}, {element}, {lane}"))
    }

    fn shuffle(&mut self, ty: &Type, length: u32, depth: u32) -> Value {
        let is_alike = |other: &Type| other.length().is_some() && other.scalar() == ty.scalar();
        let source: Type = self.type_that(is_alike).unwrap_or(ty.clone());
        let (first, second): (Value, Value) = (self.value(&source, depth), self.operand(&source, depth));
        let lanes: Vec<u32> = crate::fuzz::telling_shuffle(&mut self.rng, source.length().unwrap_or(length), length);
        let mask: String = list(lanes.iter().map(|lane| format!("i32 {lane}")));
        self.emit(ty, format!("shufflevector {first}, {second}, <{length} x i32> <{mask}>"))
    }

    fn lane(&mut self, length: u32) -> Value {
        if !self.one_in(3) {
            return Value::new(&I32, self.rng.u32(..length));
        }
        let any: Value = self.value(&I32, 0);
        self.below(&any, length)
    }
}
