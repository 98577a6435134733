//! `icmp` of scalars. A comparison with a number ends up strict, and as an equality if it can be.

use ir_core::{Constant, Flags, Inst, IntPredicate, Intrinsic, Op, Type, Value, fold, zero_extend};

use super::Combiner;
use crate::facts::known_bits::KnownBits;
use crate::facts::range::{IntRange, keeps_nonnull};

impl Combiner<'_> {
    pub(super) fn compare(&mut self, inst: Inst) -> Option<Value> {
        let (predicate, left, right) = self.comparison(inst.into()).filter(|_| self.body[inst].ty == Type::I1)?;
        if let Some(holds) = self.decide(predicate, left, right) {
            return Some(Constant::bool(holds).into());
        }
        // bswap x == bswap y => x == y
        if predicate.is_equality()
            && let Some((Intrinsic::BSwap, &[x])) = self.intrinsic(left)
            && (right.is_constant() || matches!(self.intrinsic(right), Some((Intrinsic::BSwap, _))))
        {
            let y: Value = self.make_intrinsic(Intrinsic::BSwap, &[right])?;
            return self.make_comparison(predicate, x, y);
        }
        match self.number(right) {
            Some(number) => self.compare_with_number(predicate, left, right, number),
            None if self.type_of(left).is_ptr() => self.compare_pointers(predicate, left, right),
            None => {
                self.compare_extended(predicate, left, right).or_else(|| self.compare_variables(predicate, left, right))
            }
        }
    }

    /// The outcome, if the operands' ranges or the conditions on the way here leave only one.
    pub(super) fn decide(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        if left == right {
            return Some(fold::compare_ints(predicate, 0, 0, 1));
        }
        let related: Option<bool> =
            left.as_inst().and_then(|left| self.scratch.conditions.decide(predicate, left, right));
        related.or_else(|| {
            let right: IntRange = self.range(right).filter(|range| !range.is_full())?;
            self.range(left)?.compare(predicate, right)
        })
    }

    fn compare_with_number(
        &mut self,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        number: u64,
    ) -> Option<Value> {
        let bits: u32 = self.type_of(left).int_bits()?;
        let accepted: IntRange = IntRange::satisfying(predicate, IntRange::single(number, bits))?;
        let holds_for = |other: u64| accepted.contains(zero_extend(other, bits));
        match self.parts(left) {
            _ if bits == 1 => return if holds_for(1) { Some(left) } else { self.make_not(left) },
            // (a ? c : d) == e => a, !a or a constant
            (Op::Select, &[condition, c, d]) if let (Some(c), Some(d)) = (self.number(c), self.number(d)) => {
                return self.make(
                    Op::Select,
                    Type::I1,
                    Flags::NONE,
                    &[condition, Constant::bool(holds_for(c)).into(), Constant::bool(holds_for(d)).into()],
                );
            }
            // (x + c) < d => x < (d - c), if that is as simple
            (Op::Add, &[x, c])
                if let Some(c) = self.number(c)
                    && self.has_one_use(left) =>
            {
                let shifted: IntRange = accepted.binary(Op::Sub, Flags::NONE, IntRange::single(c, bits));
                if shifted.as_test().is_some_and(|(offset, ..)| offset == 0) {
                    return self.make_range_test(x, Some(shifted));
                }
            }
            _ if let Some((three_way @ (Intrinsic::SCmp | Intrinsic::UCmp), &[x, y])) = self.intrinsic(left)
                && self.type_of(x).is_int() =>
            {
                let signed: IntPredicate = three_way_predicate([u64::MAX, 0, 1].map(holds_for))?;
                return self.make_comparison(
                    if three_way == Intrinsic::SCmp { signed } else { signed.unsigned() },
                    x,
                    y,
                );
            }
            _ => {}
        }
        if let Some((0, simplest, bound)) =
            accepted.as_test().filter(|&(_, simplest, bound)| (simplest, bound) != (predicate, number))
        {
            return self.make_comparison(simplest, left, self.int(self.type_of(left), bound));
        }
        self.compare_extended(predicate, left, right)
            .or_else(|| predicate.is_equality().then(|| self.equals_number(predicate, left, number))?)
    }

    fn equals_number(&mut self, predicate: IntPredicate, left: Value, number: u64) -> Option<Value> {
        let ty: Type = self.type_of(left);
        let lossless = Flags::EXACT | Flags::NO_WRAP;
        let (x, y): (Value, Value) = match (self.parts(left), number) {
            // (x & 2^c) == 2^c => (x & 2^c) != 0
            ((Op::And, &[_, mask]), 1..) if number.is_power_of_two() && self.number(mask) == Some(number) => {
                return self.make_comparison(predicate.inverse(), left, self.int(ty, 0));
            }
            ((Op::And | Op::Or | Op::Shl, _), 1..) => {
                let KnownBits { zeros, ones } = self.known_bits(left);
                return (number & zeros != 0 || !number & ones != 0)
                    .then(|| Constant::bool(predicate == IntPredicate::Ne).into());
            }
            ((Op::PtrToInt, &[pointer]), 0) if self.is_whole_address(left) => (pointer, Constant::NULL.into()),
            _ if !self.has_one_use(left) => return None,
            // x - y == 0 => x == y
            ((Op::Sub | Op::Xor, &[x, y]), 0) => (x, y),
            // (x ^ c) == d => x == (c ^ d)
            ((Op::Xor, &[x, c]), _) => (x, self.int(ty, self.number(c)? ^ number)),
            // x >> y == 0 => x == 0, if no bit is lost
            ((Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, &[x, _]), 0)
                if self.flags_of(left).intersects(lossless) =>
            {
                (x, self.int(ty, 0))
            }
            // x % 2^c == 0 => x & (2^c - 1) == 0
            ((Op::SRem, &[x, c]), 0) if let Some(c) = self.number(c).filter(|c| c.is_power_of_two()) => {
                (self.make_with_number(Op::And, Flags::NONE, x, c - 1)?, self.int(ty, 0))
            }
            // (x >> c) & d == 0 => x & (d << c) == 0
            ((Op::And, &[shifted, mask]), 0)
                if let Some((x, amount @ ..31)) = self.with_number(shifted, Op::LShr)
                    && self.has_one_use(shifted) =>
            {
                let mask: u64 = self.number(mask).filter(|mask| mask >> (31 - amount) == 0)?;
                (self.make_with_number(Op::And, Flags::NONE, x, mask << amount)?, self.int(ty, 0))
            }
            _ => return None,
        };
        self.make_comparison(predicate, x, y)
    }

    /// `ext x < ext y  =>  x < y`, also for a constant that fits.
    fn compare_extended(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (extension @ (Op::ZExt | Op::SExt), &[x]) = self.parts(left) else { return None };
        let narrow: Type = self.type_of(x);
        // An extension that is needed anyway may become part of a load, unless the narrow value is used too.
        if !self.has_one_use(left) && narrow != Type::I1 && narrow.int_bits() < Some(32) {
            return None;
        }
        let y: Value = self.narrowed(right, extension, narrow)?;
        self.make_comparison(if extension == Op::ZExt { predicate.unsigned() } else { predicate }, x, y)
    }

    fn compare_variables(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        if let (Some(x), Some(y)) = (self.unary(left, Op::PtrToInt), self.unary(right, Op::PtrToInt)) {
            return (self.is_whole_address(left) && self.is_whole_address(right))
                .then(|| self.make_comparison(predicate, x, y))?;
        }
        // x + y < x => y < 0, if the sum does not wrap
        let needed: Flags = match () {
            _ if predicate.is_equality() => Flags::NONE,
            _ if predicate.is_signed() => Flags::NSW,
            _ => Flags::NUW,
        };
        [(predicate, left, right), (predicate.swapped(), right, left)].into_iter().find_map(|(predicate, sum, x)| {
            let y: Value = self.other_operand(sum, Op::Add, x).filter(|_| self.has_flag(sum, needed))?;
            self.make_comparison(predicate, y, self.int(self.type_of(y), 0))
        })
    }

    fn compare_pointers(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        if self.type_of(left) != Type::PTR || !predicate.is_equality() {
            return None;
        }
        match self.parts(left) {
            // p + c == null => p == null, if the step can't wrap
            (Op::GetElementPtr(_), &[base, ..])
                if right == Constant::NULL.into()
                    && self.has_flag(left, Flags::INBOUNDS)
                    && keeps_nonnull(self.subject(), Flags::INBOUNDS)
                    && self.has_one_use(left) =>
            {
                self.make_comparison(predicate, base, right)
            }
            (Op::IntToPtr, &[x])
                if right == Constant::NULL.into()
                    && self.type_of(x) == Type::I64
                    && self.context.scalar_bits(Type::PTR) == 64 =>
            {
                self.make_comparison(predicate, x, self.int(Type::I64, 0))
            }
            // p + i == p => i == 0
            _ => [(left, right), (right, left)].into_iter().find_map(|(moved, base)| {
                let (index, size) = self.step_from(moved, base)?;
                (size == 1 || (size > 0 && self.has_flag(moved, Flags::NUSW)))
                    .then(|| self.make_comparison(predicate, index, self.int(Type::I64, 0)))?
            }),
        }
    }

    /// Whether `value` is a `ptrtoint` that keeps every bit of an ordinary pointer.
    fn is_whole_address(&self, value: Value) -> bool {
        self.unary(value, Op::PtrToInt).is_some_and(|pointer| self.type_of(pointer) == Type::PTR)
            && self.type_of(value).int_bits() == Some(self.context.scalar_bits(Type::PTR))
    }
}

/// The signed predicate that holds for just these of less, equal and greater.
fn three_way_predicate(outcomes: [bool; 3]) -> Option<IntPredicate> {
    use IntPredicate::*;
    [Eq, Ne, Slt, Sle, Sgt, Sge]
        .into_iter()
        .find(|&predicate| [0, 1, 2].map(|left| fold::compare_ints(predicate, left, 1, 8)) == outcomes)
}
