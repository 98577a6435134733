//! Casts between integers of any width, pointers and floats.

use ir_core::{FloatKind, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};

use super::float::format_of;
use super::shape::Shape;
use super::support::is_soft_float;
use super::{BFLOAT, Legalizer, Parts, is_short_float};

/// How the names of the compiler's runtime functions spell a type.
pub(super) fn mode(ty: Type) -> &'static str {
    match ty.float_kind() {
        Some(FloatKind::Half) => "hf",
        Some(FloatKind::Float) => "sf",
        Some(FloatKind::Double) => "df",
        Some(FloatKind::X86Fp80) => "xf",
        Some(_) => "tf",
        None if ty == Type::I128 => "ti",
        None => "di",
    }
}

impl Legalizer<'_> {
    pub(super) fn convert(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let from: Type = self.type_of(value);
        match op {
            Op::Trunc | Op::ZExt | Op::SExt => self.convert_int(op, value, ty),
            Op::PtrToInt | Op::PtrToAddr => {
                let address: Value = self.cast(Op::PtrToInt, value, Type::I64);
                self.resize(Op::ZExt, address, ty)
            }
            Op::IntToPtr => {
                let address: Value = self.resize(Op::ZExt, value, Type::I64);
                self.cast(op, address, ty)
            }
            Op::FpExt | Op::FpToSi | Op::FpToUi if is_short_float(from) && ty != Type::FLOAT => {
                let single: Value = self.cast(Op::FpExt, value, Type::FLOAT);
                self.cast(op, single, ty)
            }
            // A `float` holds exactly every integer that does not overflow a `half`.
            Op::SiToFp | Op::UiToFp if ty == Type::HALF => {
                let single: Value = self.cast(op, value, Type::FLOAT);
                self.cast(Op::FpTrunc, single, ty)
            }
            Op::SiToFp | Op::UiToFp if ty == BFLOAT => {
                let exact: Value =
                    self.cast(op, value, if self.bits_of(value) <= 64 { Type::X86_FP80 } else { Type::FP128 });
                self.cast(Op::FpTrunc, exact, ty)
            }
            // A `bfloat` is the upper half of a `float`.
            Op::FpExt if from == BFLOAT => {
                let bits: Value = self.as_int(value);
                let bits: Value = self.cast(Op::ZExt, bits, Type::I32);
                let raised: Value = self.binary_with(Op::Shl, bits, 16);
                self.cast(Op::BitCast, raised, ty)
            }
            Op::FpTrunc if ty == BFLOAT => self.round_to_bfloat(value),
            Op::FpExt => self.call_runtime(&format!("__extend{}{}2", mode(from), mode(ty)), ty, &[value]),
            Op::FpTrunc => self.call_runtime(&format!("__trunc{}{}2", mode(from), mode(ty)), ty, &[value]),
            Op::SiToFp | Op::UiToFp if from.int_bits() > Some(128) => self.huge_int_to_float(op, value, ty),
            Op::FpToSi | Op::FpToUi if ty.int_bits() > Some(128) => self.float_to_huge_int(value, ty),
            Op::SiToFp | Op::UiToFp => self.int_to_float(op, value, ty),
            Op::FpToSi | Op::FpToUi => self.float_to_int(op, value, ty),
            _ => self.refuse(ty, format!("the instruction `{}`", op.opcode().spelling())),
        }
    }

    fn convert_int(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let extension: Op = if op == Op::SExt { op } else { Op::ZExt };
        if let Shape::Promoted(_) = self.shape(self.type_of(value)) {
            let wide: Value = self.widen((op != Op::Trunc).then_some(op), value);
            return self.resize(extension, wide, ty);
        }
        match self.shape(ty) {
            Shape::Promoted(container) => {
                let wide: Value = self.resize(extension, value, container);
                self.narrow(wide, ty)
            }
            Shape::Wide(count) => {
                let mut words: Parts = self.parts(value);
                words[0] = self.cast(extension, words[0], Type::I64);
                let fill: Value = if op == Op::SExt {
                    self.binary_with(Op::AShr, words[words.len() - 1], 63)
                } else {
                    self.int(Type::I64, 0)
                };
                words.resize(count, fill);
                self.join(ty, &words)
            }
            _ => {
                let lowest: Value = self.parts(value)[0];
                self.cast(Op::Trunc, lowest, ty)
            }
        }
    }

    fn int_to_float(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let (bits, extension) = (self.bits_of(value), if op == Op::SiToFp { Op::SExt } else { Op::ZExt });
        let wide: Value = self.cast(extension, value, if bits > 64 { Type::I128 } else { Type::I64 });
        if bits > 64 || is_soft_float(ty) {
            let sign: &str = if op == Op::UiToFp { "un" } else { "" };
            return self.call_runtime(&format!("__float{sign}{}{}", mode(self.type_of(wide)), mode(ty)), ty, &[wide]);
        }
        if bits < 64 {
            return self.cast(Op::SiToFp, wide, ty);
        }
        let (is_large, signed) = (self.compare_with(IntPredicate::Slt, wide, 0), self.cast(Op::SiToFp, wide, ty));
        let large: Value = if ty == Type::X86_FP80 {
            self.binary(Op::FAdd, signed, self.power_of_two(ty, 64))
        } else {
            // Half of it is positive, and rounds the same way if the bit that is lost sticks to the lowest one.
            let (half, lost) = (self.binary_with(Op::LShr, wide, 1), self.binary_with(Op::And, wide, 1));
            let half: Value = self.binary(Op::Or, half, lost);
            let half: Value = self.cast(Op::SiToFp, half, ty);
            self.binary(Op::FAdd, half, half)
        };
        self.select(is_large, large, signed)
    }

    fn float_to_int(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let (from, bits) = (self.type_of(value), self.context.scalar_bits(ty));
        let wide: Value = if bits > 64 || is_soft_float(from) {
            let (sign, wide) =
                (if op == Op::FpToUi { "uns" } else { "" }, if bits > 64 { Type::I128 } else { Type::I64 });
            self.call_runtime(&format!("__fix{sign}{}{}", mode(from), mode(wide)), wide, &[value])
        } else if bits < 64 {
            self.cast(Op::FpToSi, value, Type::I64)
        } else {
            // Only the conversion that counts is done, so the other raises no exception.
            let limit: Value = self.power_of_two(from, 63);
            let is_large: Value = self.compare_floats(FloatPredicate::Oge, value, limit);
            let excess: Value = self.select(is_large, limit, self.context.zero(from).into());
            let (reduced, top) = (self.binary(Op::FSub, value, excess), self.cast(Op::ZExt, is_large, ty));
            let (low, top) = (self.cast(Op::FpToSi, reduced, ty), self.binary_with(Op::Shl, top, 63));
            self.binary(Op::Xor, low, top)
        };
        self.cast(Op::Trunc, wide, ty)
    }

    /// Converts the highest bits of the magnitude, to which those below stick, and then scales the result.
    fn huge_int_to_float(&mut self, op: Op, value: Value, ty: Type) -> Value {
        const KEPT_BITS: u32 = 126;
        let (own, bits) = (self.type_of(value), self.bits_of(value));
        let sign: Value = if op == Op::SiToFp { self.binary_with(Op::AShr, value, bits - 1) } else { self.int(own, 0) };
        let magnitude: Value = self.negate_if(sign, value);
        let zeros: Value = self.intrinsic(Intrinsic::Ctlz, own, &[magnitude, self.int(Type::I1, 0)]);
        let zeros: Value = self.cast(Op::Trunc, zeros, Type::I32);
        let dropped: Value =
            self.intrinsic(Intrinsic::USubSat, Type::I32, &[self.int(Type::I32, (bits - KEPT_BITS).into()), zeros]);
        let count: Value = self.cast(Op::ZExt, dropped, own);
        let kept: Value = self.binary(Op::LShr, magnitude, count);
        let restored: Value = self.binary(Op::Shl, kept, count);
        let is_inexact: Value = self.compare(IntPredicate::Ne, restored, magnitude);
        let [kept, sticky, sign] = [kept, is_inexact, sign].map(|part| self.resize(Op::ZExt, part, Type::I128));
        let kept: Value = self.binary(Op::Or, kept, sticky);
        let kept: Value = self.negate_if(sign, kept);
        let rounded: Value = self.cast(Op::SiToFp, kept, ty);
        self.intrinsic(Intrinsic::LdExp, ty, &[rounded, dropped])
    }

    /// Shifts the significand by the exponent. A float that does not fit gives poison, so signedness does not matter.
    fn float_to_huge_int(&mut self, value: Value, ty: Type) -> Value {
        let ((exponent_bits, quiet_bit), width) = (format_of(self.type_of(value)), self.bits_of(value));
        let (point, bias) = (quiet_bit + 1, (1 << (exponent_bits - 1)) - 1);
        let bits: Value = self.as_int(value);
        let exponent: Value = self.binary_with(Op::LShr, bits, width - 1 - exponent_bits);
        let [exponent, fraction] = [exponent, bits].map(|field| self.cast(Op::ZExt, field, ty));
        let exponent: Value = self.binary(Op::And, exponent, self.low_mask(ty, exponent_bits));
        let fraction: Value = self.binary(Op::And, fraction, self.low_mask(ty, point));
        let significand: Value = self.binary(Op::Or, fraction, self.single_bit(ty, point));
        let whole: Value = self.int(ty, (bias + point).into());
        let [up, down] =
            [[exponent, whole], [whole, exponent]].map(|pair| self.intrinsic(Intrinsic::USubSat, ty, &pair));
        let down: Value = self.intrinsic(Intrinsic::UMin, ty, &[down, self.int(ty, (point + 1).into())]);
        let magnitude: Value = self.binary(Op::Shl, significand, up);
        let (magnitude, is_negative) = (self.binary(Op::LShr, magnitude, down), self.has_sign_bit(value));
        let sign: Value = self.cast(Op::SExt, is_negative, ty);
        self.negate_if(sign, magnitude)
    }

    /// To the nearest, and from a tie to the even one. Older runtime libraries have no function for this.
    fn round_to_bfloat(&mut self, value: Value) -> Value {
        let bits: Value = self.round_to_odd_float(value);
        let upper: Value = self.binary_with(Op::LShr, bits, 16);
        let (is_odd, raised) = (self.binary_with(Op::And, upper, 1), self.binary_with(Op::Add, bits, 0x7fff));
        let raised: Value = self.binary(Op::Add, raised, is_odd);
        let (rounded, quiet) = (self.binary_with(Op::LShr, raised, 16), self.binary_with(Op::Or, upper, 0x40));
        let is_nan: Value = self.compare_floats(FloatPredicate::Uno, value, value);
        let result: Value = self.select(is_nan, quiet, rounded);
        let result: Value = self.cast(Op::Trunc, result, Type::I16);
        self.cast(Op::BitCast, result, BFLOAT)
    }

    /// The bits of a `float` that rounds further as `value` would: cut toward zero, and odd if that lost anything.
    fn round_to_odd_float(&mut self, value: Value) -> Value {
        let (ty, single) = (self.type_of(value), self.cast(Op::FpTrunc, value, Type::FLOAT));
        let bits: Value = self.as_int(single);
        if ty == Type::FLOAT {
            return bits;
        }
        let back: Value = self.cast(Op::FpExt, single, ty);
        let [back, value] = [back, value].map(|number| self.intrinsic(Intrinsic::FAbs, ty, &[number]));
        let [has_grown, is_inexact] = [FloatPredicate::Ogt, FloatPredicate::One].map(|predicate| {
            let holds: Value = self.compare_floats(predicate, back, value);
            self.cast(Op::ZExt, holds, Type::I32)
        });
        let cut: Value = self.binary(Op::Sub, bits, has_grown);
        self.binary(Op::Or, cut, is_inexact)
    }

    /// `2^exponent` as a float, which is infinite if it is too large.
    pub(super) fn power_of_two(&self, ty: Type, exponent: u32) -> Value {
        let scalar: Type = self.context.scalar_type(ty);
        let (width, (exponent_bits, _)) = (self.context.scalar_bits(scalar), format_of(scalar));
        let infinite: u32 = (1 << exponent_bits) - 1;
        let field: u128 = (infinite / 2 + exponent).min(infinite).into();
        let leading_one: u128 = u128::from(scalar == Type::X86_FP80) << 63;
        self.in_every_element(ty, self.context.float(scalar, field << (width - 1 - exponent_bits) | leading_one))
    }

    /// A `bitcast`, by way of memory unless the types allow better.
    pub(super) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let place: Value = self.spill(value);
        self.load_at(ty, place, 0, Self::TEMPORARY)
    }
}
