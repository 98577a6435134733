//! `and`, `or` and `xor`, on numbers and on conditions.

use ir_core::{Intrinsic, Op, Type, Value, zero_extend};

use super::{Binary, Combiner, is_register_width};
use crate::facts::known_bits::KnownBits;
use crate::facts::range::{IntRange, tested_range};

/// How many operations in a row are dropped because they only affect bits that are not needed.
const MAX_STRIPPED: usize = 6;

impl Combiner<'_> {
    pub(super) fn bitwise(&mut self, binary @ Binary { op, ty, left, right, number, .. }: Binary) -> Option<Value> {
        match (op, number) {
            (Op::And, _) if self.context.is_zero(right) => Some(right),
            _ if self.context.is_zero(right) => Some(left),
            (Op::Xor, _) if left == right => Some(self.int(ty, 0)),
            _ if left == right => Some(left),
            // Undef may be taken for zero.
            _ if self.context.is_undef_or_poison(right) => Some(if op == Op::And { self.int(ty, 0) } else { left }),
            // (x & c) & d => x & (c & d)
            (_, Some(_))
                if let Some((x, c)) = self.binary(left, op)
                    && self.number(c).is_some()
                    && self.powers.creates =>
            {
                let merged: Value = self.make_binary(op, c, right)?;
                self.make_binary(op, x, merged)
            }
            (Op::And, Some(mask)) => self.mask(binary, mask),
            (Op::Or, Some(c)) if c == binary.ones() => Some(right),
            (Op::Or, Some(c)) => Some(self.strip(left, !c & binary.ones()))
                .filter(|&x| x != left)
                .and_then(|x| self.make_binary(op, x, right)),
            (Op::Xor, Some(c)) if c == binary.ones() => self.not(left),
            (_, Some(_)) => None,
            _ => self.two_variables(binary),
        }
    }

    fn mask(&mut self, binary @ Binary { ty, left, right, .. }: Binary, mask: u64) -> Option<Value> {
        let KnownBits { zeros, ones } = self.known_bits(left);
        match self.strip(left, mask) {
            _ if mask & !(zeros | ones) == 0 => Some(self.int(ty, mask & ones)),
            _ if mask | zeros == binary.ones() => Some(left),
            x if x != left => self.make_binary(Op::And, x, right),
            // sext x & c => zext x & c, if c has only bits of x
            _ if let Some(x) = self.unary(left, Op::SExt)
                && mask >> self.type_of(x).int_bits()? == 0
                && self.has_one_use(left) =>
            {
                let extended: Value = self.make_cast(Op::ZExt, ty, x)?;
                self.make_binary(Op::And, extended, right)
            }
            _ => None,
        }
    }

    fn not(&mut self, value: Value) -> Option<Value> {
        match self.parts(value) {
            _ if !self.has_one_use(value) => None,
            (Op::ICmp(predicate), &[x, y]) => self.make_comparison(predicate.inverse(), x, y),
            (Op::FCmp(predicate), &[x, y]) => {
                self.make(Op::FCmp(predicate.inverse()), Type::I1, self.flags_of(value), &[x, y])
            }
            _ => None,
        }
    }

    fn two_variables(&mut self, binary @ Binary { op, ty, left, right, .. }: Binary) -> Option<Value> {
        for (first, second) in [(left, right), (right, left)] {
            let found: Option<Value> = match op {
                // x & ~x => 0
                _ if self.inverted(second) == Some(first) => {
                    Some(self.int(ty, if op == Op::And { 0 } else { u64::MAX }))
                }
                // x ^ (x ^ y) => y
                Op::Xor => self.other_operand(second, op, first),
                // x & (x & y) => x & y
                _ => self.other_operand(second, op, first).map(|_| second),
            };
            if let Some(value) = found.or_else(|| (op == Op::Or).then(|| self.rotation(first, second))?) {
                return Some(value);
            }
        }
        match (self.unary(left, Op::ZExt), self.unary(right, Op::ZExt)) {
            // zext a & zext b => zext (a & b), for conditions
            (Some(a), Some(b)) if [a, b].map(|part| self.type_of(part)) == [Type::I1; 2] => {
                let both: Value = self.make_binary(op, a, b)?;
                self.make_cast(Op::ZExt, ty, both)
            }
            _ if ty == Type::I1 && op != Op::Xor => self.merge_tests(op, left, right),
            _ if op != Op::And => self.join_bytes(binary),
            _ => None,
        }
    }

    /// The `and` or `or` of two tests of one value, as one test.
    pub(super) fn merge_tests(&mut self, op: Op, first: Value, second: Value) -> Option<Value> {
        let ((x, first), (y, second)) =
            (tested_range(self.context, self.body, first)?, tested_range(self.context, self.body, second)?);
        let range: Option<IntRange> = match op {
            _ if x != y => return None,
            Op::Or => Some(first.exact_union(second)?),
            _ => first.complement()?.exact_union(second.complement()?)?.complement(),
        };
        self.make_range_test(x, range)
    }

    /// `x << n | x >> (width - n)  =>  fshl(x, x, n)`, also with both amounts masked.
    fn rotation(&mut self, up: Value, down: Value) -> Option<Value> {
        let ((x, up_by), (y, down_by)) = (self.binary(up, Op::Shl)?, self.binary(down, Op::LShr)?);
        let ty: Type = self.type_of(x);
        let bits = u64::from(ty.int_bits().filter(|_| x == y && is_register_width(ty))?);
        let unextended = |amount: Value| {
            self.unary(amount, Op::ZExt)
                .filter(|&narrow| self.type_of(narrow) != Type::I1 && is_register_width(self.type_of(narrow)))
                .unwrap_or(amount)
        };
        let unmasked = |amount: Value| {
            self.with_number(unextended(amount), Op::And).filter(|&(_, mask)| mask == bits - 1).map(|(inner, _)| inner)
        };
        let is_rest = |amount: Value, rest: Value| match unmasked(rest) {
            Some(inner) => self.binary(inner, Op::Sub).is_some_and(|(whole, part)| {
                self.number(whole).is_some_and(|whole| whole % bits == 0)
                    && (Some(part) == unmasked(amount) || part == unextended(amount))
            }),
            None => self
                .binary(unextended(rest), Op::Sub)
                .is_some_and(|(whole, part)| self.number(whole) == Some(bits) && part == unextended(amount)),
        };
        match self.number(up_by).zip(self.number(down_by)) {
            Some((c, d)) if c.checked_add(d) == Some(bits) => self.make_intrinsic(Intrinsic::FShl, &[x, x, up_by]),
            _ if is_rest(up_by, down_by) => self.make_intrinsic(Intrinsic::FShl, &[x, x, up_by]),
            _ if is_rest(down_by, up_by) => self.make_intrinsic(Intrinsic::FShr, &[x, x, down_by]),
            _ => None,
        }
    }

    /// A value that agrees with the narrow integer `value` in the bits of `needed`, and that `value` is computed from.
    pub(super) fn strip(&self, mut value: Value, needed: u64) -> Value {
        for _ in 0..MAX_STRIPPED {
            let (op @ (Op::And | Op::Or | Op::Xor | Op::Add), &[left, right]) = self.parts(value) else { break };
            let is_neutral = |operand: Value| match op {
                Op::And => needed & !self.known_bits(operand).ones == 0,
                // A carry comes from any lower bit.
                Op::Add => self.number(operand).is_some_and(|c| zero_extend(c, 64 - (needed | 1).leading_zeros()) == 0),
                _ => needed & !self.known_bits(operand).zeros == 0,
            };
            value = match () {
                _ if is_neutral(right) => left,
                _ if op == Op::Or && is_neutral(left) => right,
                _ => break,
            };
        }
        value
    }
}
