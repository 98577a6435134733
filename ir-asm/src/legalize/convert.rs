//! Casts between integers of any width, pointers and floats.

use ir_core::{Flags, FloatKind, FloatPredicate, IntPredicate, Op, Type, Value};

use super::shape::Shape;
use super::support::is_soft_float;
use super::{Legalizer, Parts};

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
            Op::FpExt | Op::FpToSi | Op::FpToUi if from == Type::HALF && ty != Type::FLOAT => {
                let single: Value = self.cast(Op::FpExt, value, Type::FLOAT);
                self.cast(op, single, ty)
            }
            // A `float` holds exactly every integer that does not overflow a `half`.
            Op::SiToFp | Op::UiToFp if ty == Type::HALF => {
                let single: Value = self.cast(op, value, Type::FLOAT);
                self.cast(Op::FpTrunc, single, ty)
            }
            Op::FpExt => self.call_runtime(&format!("__extend{}{}2", mode(from), mode(ty)), ty, &[value]),
            Op::FpTrunc => self.call_runtime(&format!("__trunc{}{}2", mode(from), mode(ty)), ty, &[value]),
            _ if from.int_bits().or(ty.int_bits()) > Some(128) => {
                self.refuse(ty, "a conversion between a float and an integer of more than 128 bits")
            }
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
            let limit: Value = self.power_of_two(from, 63);
            let (small, excess) = (self.cast(Op::FpToSi, value, ty), self.binary(Op::FSub, value, limit));
            let excess: Value = self.cast(Op::FpToSi, excess, ty);
            let large: Value = self.binary(Op::Xor, excess, self.int(ty, i64::MIN));
            let is_large: Value = self.compare_floats(FloatPredicate::Oge, value, limit);
            self.select(is_large, large, small)
        };
        self.cast(Op::Trunc, wide, ty)
    }

    /// `2^exponent` as a float, which is infinite if it is too large.
    pub(super) fn power_of_two(&self, ty: Type, exponent: u32) -> Value {
        let number = self.single_bit(Type::int(exponent + 1), exponent).as_constant();
        let folded = number.and_then(|number| {
            ir_core::fold::fold(self.module, Op::UiToFp, Flags::NONE, self.context.scalar_type(ty), &[number])
        });
        self.in_every_element(ty, folded.expect("the conversion of a number folds"))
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
