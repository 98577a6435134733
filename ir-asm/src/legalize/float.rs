//! Floating-point operations that the machine lacks: `half` and `bfloat` by way of `float`, `fp128` and most of the
//! mathematical functions by library calls, and the rest from comparisons.

use ir_core::{FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};

use super::convert::mode;
use super::{BFLOAT, Legalizer, Operation, Parts, is_short_float};

/// Whether the C library has a function of the same name, parameters and result.
pub(super) fn is_library_function(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Sqrt | CopySign
            | Fma
            | Floor
            | Ceil
            | Trunc
            | Rint
            | NearbyInt
            | Round
            | RoundEven
            | LRound
            | LLRound
            | LRint
            | LLRint
            | Sin
            | Cos
            | Tan
            | ASin
            | ACos
            | ATan
            | ATan2
            | SinH
            | CosH
            | TanH
            | Pow
            | Exp
            | Exp2
            | Exp10
            | Log
            | Log2
            | Log10
            | LdExp
    )
}

/// The number of bits in a float's exponent, and the position of its quiet bit.
pub(super) fn format_of(ty: Type) -> (u32, u32) {
    match ty {
        Type::HALF => (5, 9),
        BFLOAT => (8, 6),
        Type::FLOAT => (8, 22),
        Type::DOUBLE => (11, 51),
        Type::X86_FP80 => (15, 62),
        _ => (15, 111),
    }
}

impl Legalizer<'_> {
    pub(super) fn expand_float(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        if is_short_float(self.type_of(operands[0])) {
            return self
                .in_wider_float(Type::FLOAT, ty, operands, |legalizer, ty, operands| legalizer.emit(op, ty, operands));
        }
        match op {
            Op::FRem => self.call_library("fmod", ty, operands),
            Op::FCmp(predicate) => self.compare_in_library(predicate, operands),
            _ => self.call_runtime(&format!("__{}{}3", &op.opcode().spelling()[1..], mode(ty)), ty, operands),
        }
    }

    /// Does an operation with `wide` in place of a float of 16 bits.
    fn in_wider_float(
        &mut self,
        wide: Type,
        ty: Type,
        operands: &[Value],
        compute: impl FnOnce(&mut Self, Type, &[Value]) -> Value,
    ) -> Value {
        let widen = |&operand: &Value| {
            if is_short_float(self.type_of(operand)) { self.cast(Op::FpExt, operand, wide) } else { operand }
        };
        let operands: Parts = operands.iter().map(widen).collect();
        let result: Value = compute(self, if is_short_float(ty) { wide } else { ty }, &operands);
        self.cast(Op::FpTrunc, result, ty)
    }

    /// Calls the member of a family of C functions that takes the type of the first argument.
    fn call_library(&mut self, family: &str, ty: Type, arguments: &[Value]) -> Value {
        let suffix: &str = match self.type_of(arguments[0]) {
            Type::HALF | BFLOAT => {
                return self.in_wider_float(Type::DOUBLE, ty, arguments, |legalizer, ty, arguments| {
                    legalizer.call_library(family, ty, arguments)
                });
            }
            Type::FLOAT => "f",
            Type::DOUBLE => "",
            Type::X86_FP80 => "l",
            _ => "f128",
        };
        self.call_runtime(&format!("{family}{suffix}"), ty, arguments)
    }

    /// Each of these functions gives a number that compares with zero as its name says, or fails to if unordered.
    fn compare_in_library(&mut self, predicate: FloatPredicate, operands: &[Value]) -> Value {
        let (name, test): (&str, IntPredicate) = match predicate {
            FloatPredicate::False => return self.int(Type::I1, 0),
            FloatPredicate::Oeq => ("__eqtf2", IntPredicate::Eq),
            FloatPredicate::Ogt => ("__gttf2", IntPredicate::Sgt),
            FloatPredicate::Oge => ("__getf2", IntPredicate::Sge),
            FloatPredicate::Olt => ("__lttf2", IntPredicate::Slt),
            FloatPredicate::Ole => ("__letf2", IntPredicate::Sle),
            FloatPredicate::Ord => ("__unordtf2", IntPredicate::Eq),
            FloatPredicate::One => {
                let [less, greater] =
                    [FloatPredicate::Olt, FloatPredicate::Ogt].map(|side| self.compare_in_library(side, operands));
                return self.binary(Op::Or, less, greater);
            }
            _ => {
                let opposite: Value = self.compare_in_library(predicate.inverse(), operands);
                return self.binary_with(Op::Xor, opposite, 1);
            }
        };
        let outcome: Value = self.call_runtime(name, Type::I32, operands);
        self.compare_with(test, outcome, 0)
    }

    /// Expands a floating-point intrinsic, if it is one that we know.
    pub(super) fn expand_float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        arguments: &[Value],
    ) -> Option<Value> {
        use Intrinsic::*;
        Some(match intrinsic {
            Fma | FMulAdd if let Some(fused) = self.fused_multiply_add(arguments.try_into().ok()?) => fused,
            FMulAdd => {
                let product: Value = self.binary(Op::FMul, arguments[0], arguments[1]);
                self.binary(Op::FAdd, product, arguments[2])
            }
            Canonicalize => self.binary(Op::FMul, arguments[0], self.power_of_two(ty, 0)),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                self.extreme(intrinsic, arguments[0], arguments[1])
            }
            IsFpClass => self.is_in_classes(arguments[0], self.context.as_unsigned(arguments[1])?),
            FpToSiSat | FpToUiSat => self.convert_saturating(intrinsic, arguments[0], ty),
            PowI => self.in_wider_float(Type::FLOAT, ty, arguments, |legalizer, ty, arguments| {
                let exponent: Value = legalizer.resize(Op::SExt, arguments[1], Type::I32);
                legalizer.call_runtime(&format!("__powi{}2", mode(ty)), ty, &[arguments[0], exponent])
            }),
            LRound | LLRound | LRint | LLRint => {
                let rounded: Value = self.call_library(intrinsic.spelling(), Type::I64, arguments);
                self.resize(Op::SExt, rounded, ty)
            }
            LdExp if self.bits_of(arguments[1]) <= 32 => {
                let exponent: Value = self.resize(Op::SExt, arguments[1], Type::I32);
                self.call_library("ldexp", ty, &[arguments[0], exponent])
            }
            SinCos => {
                let results: [Value; 2] =
                    [Sin, Cos].map(|half| self.intrinsic(half, self.type_of(arguments[0]), arguments));
                self.aggregate(ty, &results)
            }
            FrExp | ModF => self.take_apart(intrinsic, ty, arguments[0])?,
            _ if is_library_function(intrinsic) && intrinsic != LdExp => {
                self.call_library(intrinsic.spelling(), ty, arguments)
            }
            _ => return None,
        })
    }

    /// `frexp` or `modf`, which give their second result through a pointer.
    fn take_apart(&mut self, intrinsic: Intrinsic, ty: Type, value: Value) -> Option<Value> {
        let (own, wanted) = (self.type_of(value), self.context.member_type(ty, 1)?);
        let stored: Type = if intrinsic == Intrinsic::FrExp {
            Type::I32
        } else if is_short_float(own) {
            Type::DOUBLE
        } else {
            own
        };
        let place: Value = self.temporary(stored);
        let first: Value = self.call_library(intrinsic.spelling(), own, &[value, place]);
        let second: Value = self.load_at(stored, place, 0, Self::TEMPORARY);
        let second: Value = if stored.is_int() {
            self.resize(Op::SExt, second, wanted)
        } else {
            self.cast(Op::FpTrunc, second, wanted)
        };
        Some(self.aggregate(ty, &[first, second]))
    }

    pub(super) fn as_int(&mut self, value: Value) -> Value {
        self.cast(
            Op::BitCast,
            value,
            self.context.with_scalar_type(self.type_of(value), Type::int(self.bits_of(value))),
        )
    }

    pub(super) fn has_sign_bit(&mut self, value: Value) -> Value {
        let bits: Value = self.as_int(value);
        self.compare_with(IntPredicate::Slt, bits, 0)
    }

    /// The six kinds of minimum and maximum, which differ in how they treat zeros and NaNs.
    fn extreme(&mut self, intrinsic: Intrinsic, left: Value, right: Value) -> Value {
        let is_minimum: bool = matches!(intrinsic, Intrinsic::MinNum | Intrinsic::Minimum | Intrinsic::MinimumNum);
        let right_wins: Value =
            self.compare_floats(if is_minimum { FloatPredicate::Olt } else { FloatPredicate::Ogt }, right, left);
        let mut result: Value = self.select(right_wins, right, left);
        if !matches!(intrinsic, Intrinsic::MinNum | Intrinsic::MaxNum) {
            let (are_equal, is_negative) =
                (self.compare_floats(FloatPredicate::Oeq, left, right), self.has_sign_bit(left));
            let by_sign: Value =
                if is_minimum { self.select(is_negative, left, right) } else { self.select(is_negative, right, left) };
            result = self.select(are_equal, by_sign, result);
        }
        if let Intrinsic::Minimum | Intrinsic::Maximum = intrinsic {
            let (has_nan, nan) =
                (self.compare_floats(FloatPredicate::Uno, left, right), self.binary(Op::FAdd, left, right));
            return self.select(has_nan, nan, result);
        }
        let is_nan: Value = self.compare_floats(FloatPredicate::Uno, left, left);
        self.select(is_nan, right, result)
    }

    /// `llvm.is.fpclass`. Without its sign, each class is a range of the float's bits.
    fn is_in_classes(&mut self, value: Value, classes: u64) -> Value {
        let (width, (exponent_bits, quiet_bit)) =
            (self.bits_of(value), format_of(self.context.scalar_type(self.type_of(value))));
        let bits: Value = self.as_int(value);
        let ty: Type = self.type_of(bits);
        let (is_negative, magnitude) =
            (self.compare_with(IntPredicate::Slt, bits, 0), self.binary(Op::And, bits, self.low_mask(ty, width - 1)));
        // `x86_fp80` spells out the leading one of its significand, between the quiet bit and the exponent.
        let leading_one: u128 = u128::from(width == 80) << 63;
        let least_exponent: u128 = 1 << (width - 1 - exponent_bits);
        let infinity: u128 = (((1 << exponent_bits) - 1) * least_exponent) | leading_one;
        // Each class's first magnitude, and its bits in `classes` for a positive and for a negative float.
        let ranges: [(u128, u32, u32); 7] = [
            (0, 6, 5),
            (1, 7, 4),
            (least_exponent, 8, 3),
            (infinity, 9, 2),
            (infinity + 1, 0, 0),
            (infinity | 1 << quiet_bit, 1, 1),
            (1 << (width - 1), 0, 0),
        ];
        let truth: Type = self.type_of(is_negative);
        ranges.windows(2).fold(self.int(truth, 0), |found, pair| {
            let ((start, positive, negative), end) = (pair[0], pair[1].0);
            let wanted: [bool; 2] = [negative, positive].map(|bit| classes >> bit & 1 != 0);
            if wanted == [false; 2] {
                return found;
            }
            let [start, length] =
                [start, end - start].map(|number| self.number(ty, &[number as u64, (number >> 64) as u64]));
            let offset: Value = self.binary(Op::Sub, magnitude, start);
            let mut matches: Value = self.compare(IntPredicate::Ult, offset, length);
            if wanted != [true; 2] {
                let has_sign: Value = self.binary_with(Op::Xor, is_negative, i64::from(wanted[1]));
                matches = self.binary(Op::And, matches, has_sign);
            }
            self.binary(Op::Or, found, matches)
        })
    }

    fn convert_saturating(&mut self, intrinsic: Intrinsic, value: Value, ty: Type) -> Value {
        let (from, bits) = (self.type_of(value), self.context.scalar_bits(self.context.scalar_type(ty)));
        let zero: Value = self.context.zero(from).into();
        let (op, magnitude_bits) =
            if intrinsic == Intrinsic::FpToSiSat { (Op::FpToSi, bits - 1) } else { (Op::FpToUi, bits) };
        let (too_high, highest) = (self.power_of_two(from, magnitude_bits), self.low_mask(ty, magnitude_bits));
        let (lowest_float, lowest) = if op == Op::FpToSi {
            (self.emit(Op::FNeg, from, &[too_high]), self.single_bit(ty, bits - 1))
        } else {
            (zero, self.int(ty, 0))
        };
        let limits = [
            (FloatPredicate::Ole, lowest_float, lowest),
            (FloatPredicate::Oge, too_high, highest),
            (FloatPredicate::Uno, value, self.int(ty, 0)),
        ];
        let converted: Value = self.cast(op, value, ty);
        limits.into_iter().fold(converted, |result, (predicate, bound, limit)| {
            let is_beyond: Value = self.compare_floats(predicate, value, bound);
            self.select(is_beyond, limit, result)
        })
    }
}
