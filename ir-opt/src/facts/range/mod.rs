//! Ranges of integers of up to 64 bits. A range may wrap around, so it serves signed and unsigned readings alike.

mod arithmetic;
mod declared;
mod query;
#[cfg(test)]
mod tests;

use std::fmt;

pub(crate) use arithmetic::checked_operation;
pub(crate) use declared::{declared_range, null_is_invalid, range_bits, range_of_constant, tested_range, with_range};
use ir_core::{IntPredicate, sign_extend, zero_extend};
pub(crate) use query::{keeps_nonnull, range_of};

/// The numbers from `start` to `start + span`, modulo two to the power of `bits`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntRange {
    start: u64,
    span: u64,
    bits: u32,
}

impl IntRange {
    pub fn full(bits: u32) -> Self {
        Self { start: 0, span: zero_extend(u64::MAX, bits), bits }
    }

    pub fn single(value: u64, bits: u32) -> Self {
        Self { start: zero_extend(value, bits), span: 0, bits }
    }

    pub fn nonzero(bits: u32) -> Self {
        Self::between(1, u64::MAX, bits)
    }

    /// From `first` up to `last`, around the end if need be.
    pub fn between(first: u64, last: u64, bits: u32) -> Self {
        Self::spanning(first, zero_extend(last.wrapping_sub(first), bits).into(), bits)
    }

    /// The low bits of the numbers from `low` to `high`.
    fn wrapping(low: i128, high: i128, bits: u32) -> Self {
        Self::spanning(low as u64, high.abs_diff(low), bits)
    }

    fn spanning(start: u64, span: u128, bits: u32) -> Self {
        let full = Self::full(bits);
        if span < full.span.into() { Self { start: zero_extend(start, bits), span: span as u64, bits } } else { full }
    }

    pub fn bits(self) -> u32 {
        self.bits
    }

    pub fn is_full(self) -> bool {
        self.span == self.mask()
    }

    /// One less than the number of members.
    pub fn span(self) -> u64 {
        self.span
    }

    /// The first member, which in a range that wraps is not the least.
    pub fn start(self) -> u64 {
        self.start
    }

    pub fn as_single(self) -> Option<u64> {
        (self.span == 0).then_some(self.start)
    }

    pub fn contains(self, value: u64) -> bool {
        self.distance_to(value) <= self.span
    }

    /// The numbers that are not in the range, if there are any.
    pub fn complement(self) -> Option<Self> {
        (!self.is_full())
            .then(|| Self::between(self.start.wrapping_add(self.span + 1), self.start.wrapping_sub(1), self.bits))
    }

    /// The least and the greatest member, read as unsigned.
    pub fn unsigned_bounds(self) -> (u64, u64) {
        self.start
            .checked_add(self.span)
            .filter(|&last| last <= self.mask())
            .map_or((0, self.mask()), |last| (self.start, last))
    }

    /// The least and the greatest member, read as signed.
    pub fn signed_bounds(self) -> (i64, i64) {
        let sign: u64 = 1 << (self.bits - 1);
        let (low, high) = Self { start: self.start ^ sign, ..self }.unsigned_bounds();
        (sign_extend(low ^ sign, self.bits), sign_extend(high ^ sign, self.bits))
    }

    pub fn is_non_negative(self) -> bool {
        self.signed_bounds().0 >= 0
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Self) -> Self {
        let from = |first: Self, second: Self| {
            let reach: u128 = u128::from(first.distance_to(second.start)) + u128::from(second.span);
            Self::spanning(first.start, reach.max(first.span.into()), first.bits)
        };
        from(self, other).smaller(from(other, self))
    }

    /// The range of just the members of either, if they make one.
    pub fn exact_union(self, other: Self) -> Option<Self> {
        let touches = |first: Self, second: Self| first.distance_to(second.start) <= first.span.saturating_add(1);
        (touches(self, other) || touches(other, self)).then(|| self.union(other))
    }

    /// The smallest range that holds what is in both; `None` if nothing is.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let from_start_of = |inner: Self, outer: Self| {
            let room: u64 = outer.span.checked_sub(outer.distance_to(inner.start))?;
            Some(Self { span: inner.span.min(room), ..inner })
        };
        match (from_start_of(self, other), from_start_of(other, self)) {
            (Some(_), Some(_)) => Some(self.smaller(other)),
            (first, second) => first.or(second),
        }
        .map(|both| {
            if other.is_full() {
                self
            } else if self.is_full() {
                other
            } else {
                both
            }
        })
    }

    /// The numbers that stand in the relation `predicate` to some member of `right`; `None` if none does.
    pub fn satisfying(predicate: IntPredicate, right: Self) -> Option<Self> {
        use IntPredicate::*;
        let ((low, high), (least, greatest)) =
            (right.bounds_for(predicate), Self::full(right.bits).bounds_for(predicate));
        let (first, last): (i128, i128) = match predicate {
            Eq => return Some(right),
            Ne if right.span == 0 => return right.complement(),
            Ne => (least, greatest),
            Ult | Slt => (least, high - 1),
            Ule | Sle => (least, high),
            Ugt | Sgt => (low + 1, greatest),
            Uge | Sge => (low, greatest),
        };
        (first <= last).then(|| Self::wrapping(first, last, right.bits))
    }

    /// The outcome of comparing any member of this range with any of `right`, if it is always the same.
    pub fn compare(self, predicate: IntPredicate, right: Self) -> Option<bool> {
        let may_hold = |predicate: IntPredicate| {
            Self::satisfying(predicate, right).and_then(|allowed| self.intersection(allowed)).is_some()
        };
        match (may_hold(predicate), may_hold(predicate.inverse())) {
            (true, true) => None,
            (holds, _) => Some(holds),
        }
    }

    /// The simplest `(offset, predicate, bound)` for which `x + offset predicate bound` says that `x` is a member. A
    /// full range has none.
    pub fn as_test(self) -> Option<(u64, IntPredicate, u64)> {
        let (outside, sign): (Self, u64) = (self.complement()?, 1 << (self.bits - 1));
        let before: u64 = self.start.wrapping_sub(1) & self.mask();
        Some(match (self.start, outside.start) {
            _ if self.span == 0 => (0, IntPredicate::Eq, self.start),
            _ if outside.span == 0 => (0, IntPredicate::Ne, outside.start),
            (start, end) if start == sign => (0, IntPredicate::Slt, end),
            (_, end) if end == sign => (0, IntPredicate::Sgt, before),
            (0, end) => (0, IntPredicate::Ult, end),
            (_, 0) => (0, IntPredicate::Ugt, before),
            _ if self.span <= outside.span => {
                (self.start.wrapping_neg() & self.mask(), IntPredicate::Ult, self.span + 1)
            }
            _ => (outside.start.wrapping_neg() & self.mask(), IntPredicate::Ugt, outside.span),
        })
    }

    fn bounds_for(self, predicate: IntPredicate) -> (i128, i128) {
        if predicate.is_signed() { self.signed() } else { self.unsigned() }
    }

    fn signed(self) -> (i128, i128) {
        let (low, high) = self.signed_bounds();
        (low.into(), high.into())
    }

    fn unsigned(self) -> (i128, i128) {
        let (low, high) = self.unsigned_bounds();
        (low.into(), high.into())
    }

    fn smaller(self, other: Self) -> Self {
        if (other.span, other.start) < (self.span, self.start) { other } else { self }
    }

    fn mask(self) -> u64 {
        zero_extend(u64::MAX, self.bits)
    }

    fn distance_to(self, value: u64) -> u64 {
        value.wrapping_sub(self.start) & self.mask()
    }
}

impl fmt::Display for IntRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last: u64 = self.start.wrapping_add(self.span);
        write!(formatter, "[{}, {}]", sign_extend(self.start, self.bits), sign_extend(last, self.bits))
    }
}
