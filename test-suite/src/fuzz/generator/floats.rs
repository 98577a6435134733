//! Operations on floats and on vectors of them. Only those with one right result are used.

use super::Generator;
use super::builder::Value;
use super::values::Risk;
use crate::fuzz::types::Type;

const ROUNDINGS: [&str; 7] = ["floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"];
/// No float is converted to or from a wider integer.
const MAX_CONVERTED_BITS: u32 = 128;

impl Generator<'_> {
    pub(super) fn float_operation(&mut self, ty: &Type, depth: u32) -> Value {
        match self.rng.u32(..12) {
            0..=2 => self.integer_to_float(ty, depth),
            3 => self.other_precision(ty, depth),
            kind => {
                let (left, right): (Value, Value) = (self.value(ty, depth), self.operand(ty, depth));
                match kind {
                    4 | 5 => self.float_intrinsic(&left, &right),
                    6 => self.emit(ty, format!("fneg {left}")),
                    7 => self.promise_of_no_nan(&left, &right),
                    _ => self.float_arithmetic(&left, &right),
                }
            }
        }
    }

    /// The value, with a zero for each NaN, whose bits could be any.
    pub(super) fn without_nans(&mut self, value: &Value) -> Value {
        if !value.ty.is_floating() {
            return value.clone();
        }
        let is_nan: Value = self.compare("uno", value, value);
        self.select(&is_nan, &Value::zero(&value.ty), value)
    }

    pub(super) fn float_to_integer(&mut self, ty: &Type, depth: u32) -> Option<Value> {
        let bits: u32 = Some(ty.scalar().bits()).filter(|bits| (2..=MAX_CONVERTED_BITS).contains(bits))?;
        let source: Type = self.type_that(|other| other.is_floating() && other.length() == ty.length())?;
        let (mut value, sign): (Value, char) = (self.value(&source, depth), self.pick(&['s', 'u']));
        if self.one_in(3) {
            return Some(self.intrinsic(&format!("fpto{sign}i.sat"), ty, &[&value]));
        }
        let magnitude: Value = self.intrinsic("fabs", &source, &[&value]);
        if sign == 'u' {
            value = magnitude.clone();
        }
        let limit: Value =
            self.cast("uitofp", &Value::splat(ty, 1u128 << (bits - 1 - u32::from(sign == 's'))), &source);
        let is_safe: Value = self.compare("olt", &magnitude, &limit);
        Some(self.guard(ty, Risk { ty: ty.clone(), instruction: format!("fpto{sign}i {value} to {ty}"), is_safe }))
    }

    fn integer_to_float(&mut self, ty: &Type, depth: u32) -> Value {
        let source: Type = self.integers_like(ty);
        let value: Value = self.value(&source, depth);
        let convertible: Type = source.with_scalar(Type::Int(source.scalar().bits().min(MAX_CONVERTED_BITS)));
        let (value, operation) = (self.resize("zext", &value, &convertible), self.pick(&["sitofp", "uitofp"]));
        self.cast(operation, &value, ty)
    }

    /// A value that was computed with more or fewer bits.
    fn other_precision(&mut self, ty: &Type, depth: u32) -> Value {
        let usual: Type = ty.with_scalar(Type::Float(if ty.scalar().bits() == 64 { 32 } else { 64 }));
        let is_alike = |other: &Type| other.is_floating() && other.length() == ty.length() && other != ty;
        let other: Type = self.type_that(is_alike).unwrap_or(usual);
        let (there, back) = if other.bits() > ty.bits() { ("fpext", "fptrunc") } else { ("fptrunc", "fpext") };
        let value: Value = if self.rng.bool() {
            self.value(&other, depth)
        } else {
            let operands: [Value; 2] = [self.value(ty, depth), self.operand(ty, depth)];
            let [left, right] = operands.map(|operand| self.cast(there, &operand, &other));
            self.float_arithmetic(&left, &right)
        };
        self.cast(back, &value, ty)
    }

    pub(super) fn float_arithmetic(&mut self, left: &Value, right: &Value) -> Value {
        let operation: &str = self.pick(&["fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fdiv", "fdiv", "frem"]);
        self.binary(operation, left, right)
    }

    fn promise_of_no_nan(&mut self, left: &Value, right: &Value) -> Value {
        let (ty, operation): (Type, &str) = (left.ty.clone(), self.pick(&["fadd", "fsub", "fmul", "fdiv"]));
        let plain: Value = self.binary(operation, left, right);
        let is_safe: Value = self.compare("ord", &plain, &plain);
        self.guard(&left.ty, Risk { ty, instruction: format!("{operation} nnan {left}, {}", right.name), is_safe })
    }

    fn float_intrinsic(&mut self, left: &Value, right: &Value) -> Value {
        let (ty, is_native): (&Type, bool) = (&left.ty, matches!(left.ty.scalar().bits(), 32 | 64));
        let (name, arguments): (&str, Vec<Value>) = match self.rng.u32(..7) {
            0 => (self.pick(&ROUNDINGS), vec![left.clone()]),
            1 => ("copysign", vec![left.clone(), self.without_nans(right)]),
            2 if is_native => ("fma", vec![left.clone(), right.clone(), self.operand(ty, 0)]),
            3 if is_native => (self.pick(&["minimum", "maximum"]), vec![left.clone(), right.clone()]),
            4 => {
                let (left, right, name) =
                    (self.without_nans(left), self.without_nans(right), self.pick(&["minnum", "maxnum"]));
                let extreme: Value = self.intrinsic(name, ty, &[&left, &right]);
                // Either zero may come out, and the sum is the positive one.
                return self.binary("fadd", &extreme, &Value::zero(ty));
            }
            _ => (self.pick(&["fabs", "sqrt"]), vec![left.clone()]),
        };
        self.intrinsic(name, ty, &arguments.iter().collect::<Vec<&Value>>())
    }
}
