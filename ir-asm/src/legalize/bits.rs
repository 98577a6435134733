//! Counting, reversing and funnel-shifting bits, in integers of any width.

use ir_core::{IntPredicate, Intrinsic, Op, Type, Value};

use super::shape::Shape;
use super::{Legalizer, Parts};

/// For fields of 1, 2 and 4 bits, the mask of every other field.
const ALTERNATE_FIELDS: [(i64, u64); 3] = [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)];

impl Legalizer<'_> {
    pub(super) fn expand_bit_operation(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let (value, ty) = (arguments[0], self.type_of(arguments[0]));
        match (intrinsic, self.shape(ty)) {
            (Intrinsic::FShl | Intrinsic::FShr, _) => self.funnel_shift(intrinsic, value, arguments[1], arguments[2]),
            (Intrinsic::BSwap | Intrinsic::BitReverse, Shape::Wide(_)) => {
                let words: Parts = self
                    .parts(value)
                    .into_iter()
                    .rev()
                    .map(|word| self.intrinsic(intrinsic, Type::I64, &[word]))
                    .collect();
                self.join(ty, &words)
            }
            (Intrinsic::BitReverse, Shape::Legal | Shape::Packed) if ty != Type::I1 => self.reverse_bits(value),
            (Intrinsic::BSwap | Intrinsic::BitReverse, _) => {
                let wide: Value = self.widen(None, value);
                let reversed: Value = self.intrinsic(intrinsic, self.type_of(wide), &[wide]);
                let lowered: Value = self.binary_with(Op::LShr, reversed, self.bits_of(wide) - self.bits_of(value));
                self.narrow(lowered, ty)
            }
            (_, Shape::Wide(_)) => self.count_in_words(intrinsic, value),
            _ if matches!(ty, Type::I32 | Type::I64) || ty.is_vector() => self.count_ones(value),
            _ => self.count_in_wider_type(intrinsic, value),
        }
    }

    /// `ctpop`, or a `ctlz` or `cttz` that is defined for zero.
    fn count(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        let arguments: [Value; 2] = [value, self.int(Type::I1, 0)];
        self.intrinsic(intrinsic, self.type_of(value), &arguments[..if intrinsic == Intrinsic::Ctpop { 1 } else { 2 }])
    }

    fn count_in_wider_type(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        let (ty, bits) = (self.type_of(value), self.bits_of(value));
        let wide_type: Type = if bits < 32 { Type::I32 } else { self.container(ty) };
        let mut wide: Value = self.cast(Op::ZExt, value, wide_type);
        if intrinsic == Intrinsic::Cttz {
            wide = self.binary(Op::Or, wide, self.single_bit(wide_type, bits));
        }
        let mut count: Value = self.count(intrinsic, wide);
        if intrinsic == Intrinsic::Ctlz {
            count = self.binary_with(Op::Sub, count, self.bits_of(wide) - bits);
        }
        self.cast(Op::Trunc, count, ty)
    }

    fn count_in_words(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        // The word where counting begins comes last, and has the last say.
        let mut words: Parts = self.parts(value);
        if intrinsic == Intrinsic::Cttz {
            words.reverse();
        }
        let first: Value = self.count(intrinsic, words[0]);
        let total: Value = words[1..].iter().fold(first, |beyond, &word| {
            let here: Value = self.count(intrinsic, word);
            if intrinsic == Intrinsic::Ctpop {
                return self.binary(Op::Add, beyond, here);
            }
            let (is_zero, further) =
                (self.compare_with(IntPredicate::Eq, word, 0), self.binary_with(Op::Add, beyond, 64));
            self.select(is_zero, further, here)
        });
        self.cast(Op::ZExt, total, self.type_of(value))
    }

    /// The even fields of `value`, and the odd ones moved down onto them.
    fn fields(&mut self, value: Value, (width, mask): (i64, u64)) -> [Value; 2] {
        [value, self.binary_with(Op::LShr, value, width)].map(|fields| self.binary_with(Op::And, fields, mask as i64))
    }

    /// Adds neighbouring fields until each byte holds its own count, and then multiplies to sum the bytes.
    fn count_ones(&mut self, value: Value) -> Value {
        let bytes: Value = ALTERNATE_FIELDS.into_iter().fold(value, |counts, fields| {
            let [even, odd] = self.fields(counts, fields);
            self.binary(Op::Add, even, odd)
        });
        let sums: Value = self.binary_with(Op::Mul, bytes, (u64::MAX / 0xff) as i64);
        self.binary_with(Op::LShr, sums, self.bits_of(value) - 8)
    }

    fn reverse_bits(&mut self, value: Value) -> Value {
        let ty: Type = self.type_of(value);
        let swapped: Value =
            if self.bits_of(value) == 8 { value } else { self.intrinsic(Intrinsic::BSwap, ty, &[value]) };
        ALTERNATE_FIELDS.into_iter().fold(swapped, |bits, fields| {
            let [even, odd] = self.fields(bits, fields);
            let raised: Value = self.binary_with(Op::Shl, even, fields.0);
            self.binary(Op::Or, raised, odd)
        })
    }

    fn funnel_shift(&mut self, intrinsic: Intrinsic, high: Value, low: Value, count: Value) -> Value {
        let bits: u32 = self.bits_of(high);
        let count: Value = if bits.is_power_of_two() {
            self.binary_with(Op::And, count, bits - 1)
        } else {
            self.binary_with(Op::URem, count, bits)
        };
        let rest: Value = self.binary(Op::Sub, self.int(self.type_of(high), (bits - 1).into()), count);
        let (kept, forward, other, backward) =
            if intrinsic == Intrinsic::FShl { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
        // The other operand moves in two steps, because one of the whole width would be poison.
        let (kept, other) = (self.binary(forward, kept, count), self.binary_with(backward, other, 1));
        let other: Value = self.binary(backward, other, rest);
        self.binary(Op::Or, kept, other)
    }
}
