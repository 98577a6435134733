//! Operations on integers and on vectors of them, and comparisons.

use super::Generator;
use super::builder::Value;
use super::values::Risk;
use crate::fuzz::types::{I1, I32, Type};
use crate::fuzz::{FLOAT_PREDICATES, INT_PREDICATES};

impl Generator<'_> {
    pub(super) fn integer_operation(&mut self, ty: &Type, depth: u32) -> Value {
        let bits: u32 = ty.scalar().bits();
        match self.rng.u32(..20) {
            0..=2 => self.conversion(ty, depth),
            3 | 4 => self.promoted_operation(ty, depth),
            5..=7 => self.risky_operation(ty, depth),
            8 if let Some(value) = self.float_to_integer(ty, depth) => value,
            9 if *ty == I32 => self.compare_memory(),
            kind => {
                let (left, right): (Value, Value) = (self.value(ty, depth), self.operand(ty, depth));
                match kind {
                    10 | 11 => self.integer_intrinsic(&left, &right),
                    12 | 13 => self.shift(&left, &right),
                    14 if bits > 2 => self.division(&left, &right),
                    15 if bits > 2 => self.idiom(&left, &right),
                    _ => self.wrapping_operation(&left, &right),
                }
            }
        }
    }

    /// An `i1`, or a vector of them.
    pub(super) fn condition_operation(&mut self, ty: &Type, depth: u32) -> Value {
        let is_comparable = |other: &Type| other.length() == ty.length() && other.members().is_empty();
        let compared: Type = self.type_that(is_comparable).unwrap_or(ty.with_scalar(I32));
        match self.rng.u32(..10) {
            0 => self.risky_operation(ty, depth),
            1 | 2 => {
                let (first, second): (Value, Value) = (self.value(ty, depth.max(1)), self.value(ty, depth.max(1)));
                match self.rng.u32(..3) {
                    0 => self.select(&first, &second, &Value::zero(ty)),
                    1 => self.select(&first, &Value::splat(ty, true), &second),
                    _ => self.wrapping_operation(&first, &second),
                }
            }
            3 | 4 if compared.is_integral() => {
                // Few bits, so that the test goes both ways.
                let (whole, mask): (Value, u32) = (self.value(&compared, depth), self.rng.u32(1..8));
                let low: Value = self.with_number("and", &whole, mask % (1 << compared.scalar().bits().min(3)));
                let bound = Value::splat(&compared, self.rng.u32(..2));
                self.any_comparison(&low, &bound)
            }
            _ => {
                let (left, right): (Value, Value) = (self.value(&compared, depth), self.operand(&compared, depth));
                self.any_comparison(&left, &right)
            }
        }
    }

    pub(super) fn any_comparison(&mut self, left: &Value, right: &Value) -> Value {
        let predicate: &str = self.pick(match left.ty.scalar() {
            Type::Float(_) => &FLOAT_PREDICATES,
            Type::Ptr => &["eq", "ne"],
            _ => &INT_PREDICATES,
        });
        self.compare(predicate, left, right)
    }

    pub(super) fn wrapping_operation(&mut self, left: &Value, right: &Value) -> Value {
        let operation: &str = self.pick(&["add", "add", "sub", "mul", "and", "or", "xor", "xor"]);
        self.binary(operation, left, right)
    }

    /// Integers of any width, as many as `ty` has.
    pub(super) fn integers_like(&mut self, ty: &Type) -> Type {
        let is_alike = |other: &Type| other.is_integral() && other.length() == ty.length();
        let usual: Type = ty.with_scalar(Type::Int(self.pick(&[1, 8, 16, 32, 64])));
        self.type_that(is_alike).filter(|other| other != ty).unwrap_or(usual)
    }

    fn conversion(&mut self, ty: &Type, depth: u32) -> Value {
        let (source, extension): (Type, &str) = (self.integers_like(ty), self.pick(&["zext", "sext"]));
        let value: Value = self.value(&source, depth.max(u32::from(*source.scalar() == I1)));
        self.resize(extension, &value, ty)
    }

    /// Arithmetic in a type that is wide enough for its flags to hold, as C does on small integers.
    fn promoted_operation(&mut self, ty: &Type, depth: u32) -> Value {
        let narrow: Type = if self.rng.bool() { ty.clone() } else { self.integers_like(ty) };
        let wide: Type = ty.with_scalar(Type::Int((2 * narrow.scalar().bits()).next_power_of_two().clamp(32, 512)));
        let (extension, operations): (&str, &[&str]) = match self.rng.bool() {
            true => ("sext", &["add nsw", "sub nsw", "mul nsw", "and", "xor"]),
            false => ("zext", &["add nuw nsw", "sub nsw", "mul nuw", "or"]),
        };
        let operands: [Value; 2] = [self.value(&narrow, depth), self.operand(&narrow, depth)];
        let [left, right] = operands.map(|operand| self.resize(extension, &operand, &wide));
        let operation: &str = if narrow.scalar().bits() > 256 { "xor" } else { self.pick(operations) };
        let mut result: Value = self.binary(operation, &left, &right);
        if self.one_in(3) {
            result = self.with_number("lshr", &result, narrow.scalar().bits() % wide.scalar().bits());
        }
        self.resize(extension, &result, ty)
    }

    /// A value below `limit`, which the type can hold.
    pub(super) fn below(&mut self, value: &Value, limit: u32) -> Value {
        match self.rng.u32(..3) {
            0 if limit.ilog2() < value.ty.scalar().bits() => self.with_number("urem", value, limit),
            1 => self.intrinsic("umin", &value.ty, &[value, &Value::splat(&value.ty, limit - 1)]),
            _ => self.with_number("and", value, (1 << limit.ilog2()) - 1),
        }
    }

    fn shift_amount(&mut self, any: &Value) -> Value {
        let bits: u32 = any.ty.scalar().bits();
        if self.rng.bool() { Value::splat(&any.ty, self.rng.u32(..bits)) } else { self.below(any, bits) }
    }

    fn shift(&mut self, left: &Value, right: &Value) -> Value {
        let (operation, amount): (&str, Value) = (self.pick(&["shl", "lshr", "ashr"]), self.shift_amount(right));
        self.binary(operation, left, &amount)
    }

    /// Whether a divisor is neither 0 nor -1.
    fn can_divide(&mut self, divisor: &Value) -> Value {
        let next: Value = self.with_number("add", divisor, 1);
        self.compare("ugt", &next, &Value::splat(&divisor.ty, 1))
    }

    fn safe_divisor(&mut self, any: &Value) -> Value {
        let is_safe: Value = self.can_divide(any);
        self.select(&is_safe, any, &Value::splat(&any.ty, 3))
    }

    fn division(&mut self, left: &Value, right: &Value) -> Value {
        let operation: &str = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        if left.ty.length().is_none() && self.rng.bool() {
            let is_safe: Value = self.can_divide(right);
            return self.only_if(&is_safe, left, |this| this.binary(operation, left, right));
        }
        let number: i128 = crate::fuzz::telling_integer(&mut self.rng, left.ty.scalar().bits().min(128));
        let is_constant: bool = self.rng.bool() && !matches!(number, 0 | -1);
        let divisor: Value = if is_constant { Value::splat(&left.ty, number) } else { self.safe_divisor(right) };
        self.binary(operation, left, &divisor)
    }

    fn checked(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        let pair = Type::Struct([left.ty.clone(), left.ty.with_scalar(I1)].into());
        self.intrinsic(&format!("{name}.with.overflow"), &pair, &[left, right])
    }

    pub(super) fn integer_intrinsic(&mut self, left: &Value, right: &Value) -> Value {
        let (ty, bits): (&Type, u32) = (&left.ty, left.ty.scalar().bits());
        let (name, arguments): (&str, Vec<Value>) = match self.rng.u32(..9) {
            0 => (self.pick(&["ctlz", "cttz", "abs"]), vec![left.clone(), Value::zero(&I1)]),
            1 if bits.is_multiple_of(16) => ("bswap", vec![left.clone()]),
            1 | 2 => (self.pick(&["ctpop", "bitreverse"]), vec![left.clone()]),
            3 if bits <= 128 => (self.pick(&["fshl", "fshr"]), vec![left.clone(), self.value(ty, 0), right.clone()]),
            4 if bits > 1 => (self.pick(&["scmp", "ucmp"]), vec![left.clone(), right.clone()]),
            5 => (self.pick(&["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]), vec![left.clone(), right.clone()]),
            7 if bits > 2 && self.rng.bool() => {
                (self.pick(&["sshl.sat", "ushl.sat"]), vec![left.clone(), self.shift_amount(right)])
            }
            6 if bits <= 128 => {
                let name: &str = self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
                let pair: Value = self.checked(name, left, right);
                let (result, overflows): (Value, Value) = (self.member(&pair, 0), self.member(&pair, 1));
                self.offer(&overflows);
                return self.select(&overflows, right, &result);
            }
            _ => (self.pick(&["smax", "smin", "umax", "umin"]), vec![left.clone(), right.clone()]),
        };
        self.intrinsic(name, ty, &arguments.iter().collect::<Vec<&Value>>())
    }

    /// What front ends write for a rotation, a minimum or a merge of bits.
    fn idiom(&mut self, left: &Value, right: &Value) -> Value {
        let bits: u32 = left.ty.scalar().bits();
        match self.rng.u32(..3) {
            0 => {
                let amount: u32 = self.rng.u32(1..bits);
                let (up, down) = (self.with_number("shl", left, amount), self.with_number("lshr", left, bits - amount));
                self.binary("or disjoint", &up, &down)
            }
            1 => {
                let condition: Value = self.any_comparison(left, right);
                self.select(&condition, left, right)
            }
            _ => {
                let mask: Value = self.operand(&left.ty, 0);
                let inverse: Value = self.with_number("xor", &mask, -1);
                let (first, second) = (self.binary("and", left, &mask), self.binary("and", right, &inverse));
                self.binary("or disjoint", &first, &second)
            }
        }
    }

    /// An operation with a flag or an operand that makes it poison for some values.
    fn risky_operation(&mut self, result: &Type, depth: u32) -> Value {
        let ty: Type =
            if *result.scalar() == I1 || self.one_in(4) { self.integers_like(result) } else { result.clone() };
        let (left, right): (Value, Value) = (self.value(&ty, depth), self.operand(&ty, depth));
        let risk: Risk = match self.rng.u32(..8) {
            0 | 1 => self.risky_shift(&left, &right),
            2 => self.risky_cast(&left),
            3 => self.risky_bits(&left, &right),
            _ => self.risky_arithmetic(&left, &right),
        };
        self.guard(result, risk)
    }

    fn risky_arithmetic(&mut self, left: &Value, right: &Value) -> Risk {
        let operation: &str = self.pick(if left.ty.scalar().bits() > 128 { &["add"] } else { &["add", "sub", "mul"] });
        let sign: char = self.pick(&['s', 'u']);
        let pair: Value = self.checked(&format!("{sign}{operation}"), left, right);
        let overflows: Value = self.member(&pair, 1);
        let is_safe: Value = self.with_number("xor", &overflows, true);
        Risk { ty: left.ty.clone(), instruction: format!("{operation} n{sign}w {left}, {}", right.name), is_safe }
    }

    fn risky_shift(&mut self, left: &Value, right: &Value) -> Risk {
        let (ty, bits): (Type, u32) = (left.ty.clone(), left.ty.scalar().bits());
        let choices =
            [("shl", "nuw", "lshr"), ("shl", "nsw", "ashr"), ("lshr", "exact", "shl"), ("ashr", "exact", "shl")];
        let (operation, flag, opposite) = self.pick(&choices);
        if self.one_in(3) {
            let is_safe: Value = self.compare("ule", right, &Value::splat(&ty, bits - 1));
            return Risk { ty, instruction: format!("{operation} {left}, {}", right.name), is_safe };
        }
        let amount: Value = self.shift_amount(right);
        let shifted: Value = self.binary(operation, left, &amount);
        let restored: Value = self.binary(opposite, &shifted, &amount);
        let is_safe: Value = self.compare("eq", &restored, left);
        Risk { ty, instruction: format!("{operation} {flag} {left}, {}", amount.name), is_safe }
    }

    fn risky_cast(&mut self, value: &Value) -> Risk {
        let ty: Type = self.integers_like(&value.ty);
        if ty.bits() > value.ty.bits() {
            let is_safe: Value = self.compare("sge", value, &Value::zero(&value.ty));
            return Risk { instruction: format!("zext nneg {value} to {ty}"), ty, is_safe };
        }
        let (flag, extension): (&str, &str) = self.pick(&[("nuw", "zext"), ("nsw", "sext")]);
        let narrow: Value = self.resize(extension, value, &ty);
        let restored: Value = self.resize(extension, &narrow, &value.ty);
        let operation: String = if ty == value.ty { "bitcast".into() } else { format!("trunc {flag}") };
        Risk { instruction: format!("{operation} {value} to {ty}"), ty, is_safe: self.compare("eq", &restored, value) }
    }

    fn risky_bits(&mut self, left: &Value, right: &Value) -> Risk {
        let (mut ty, name): (Type, &str) = (left.ty.clone(), &right.name);
        let (instruction, tested, predicate): (String, Value, &str) = match self.rng.u32(..4) {
            0 => (format!("call {ty} @llvm.{}({left}, i1 true)", self.pick(&["ctlz", "cttz"])), left.clone(), "ne"),
            1 => (format!("or disjoint {left}, {name}"), self.binary("and", left, right), "eq"),
            2 if ty.scalar().bits() > 2 => {
                let (sign, divisor): (char, Value) = (self.pick(&['s', 'u']), self.safe_divisor(right));
                let remainder: Value = self.binary(&format!("{sign}rem"), left, &divisor);
                (format!("{sign}div exact {left}, {}", divisor.name), remainder, "eq")
            }
            _ => {
                ty = ty.with_scalar(I1);
                let predicate: &str = self.pick(&INT_PREDICATES);
                (format!("icmp samesign {predicate} {left}, {name}"), self.binary("xor", left, right), "sge")
            }
        };
        Risk { ty, instruction, is_safe: self.compare(predicate, &tested, &Value::zero(&tested.ty)) }
    }
}
