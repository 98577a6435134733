//! `add`, `sub`, `mul`, and the divisions and remainders.

use ir_core::{Flags, Op, Type, Value};

use super::{Binary, Combiner};
use crate::facts::range::IntRange;

impl Combiner<'_> {
    pub(super) fn arithmetic(&mut self, binary: Binary) -> Option<Value> {
        match binary.op {
            // x + 0 => x
            Op::Add | Op::Sub if self.context.is_zero(binary.right) => Some(binary.left),
            Op::Add | Op::Sub if binary.ty == Type::I1 => self.make_binary(Op::Xor, binary.left, binary.right),
            Op::Add => self.add(binary),
            Op::Sub => self.subtract(binary),
            Op::Mul => self.multiply(binary),
            _ => self.divide(binary),
        }
    }

    fn add(&mut self, Binary { ty, flags, left, right, number, bits, .. }: Binary) -> Option<Value> {
        match number {
            // (x + c) + d => x + (c + d)
            Some(d) if let Some((x, c)) = self.with_number(left, Op::Add) => {
                let exact: Flags = IntRange::single(c, bits).no_wrap_flags(Op::Add, IntRange::single(d, bits));
                self.make_with_number(Op::Add, flags & self.flags_of(left) & exact, x, c.wrapping_add(d))
            }
            // (c - x) + d => (c + d) - x
            Some(d)
                if let Some((c, x)) = self.binary(left, Op::Sub)
                    && let Some(c) = self.number(c) =>
            {
                self.make_binary(Op::Sub, self.int(ty, c.wrapping_add(d)), x)
            }
            // ~x + d => (d - 1) - x
            Some(d) if let Some(x) = self.inverted(left) => {
                self.make_binary(Op::Sub, self.int(ty, d.wrapping_sub(1)), x)
            }
            Some(_) => None,
            None => [(left, right), (right, left)].into_iter().find_map(|(first, second)| {
                match self.binary(second, Op::Sub)? {
                    // y + (x - y) => x
                    (x, y) if y == first => Some(x),
                    // x + (0 - y) => x - y
                    (zero, y) if self.context.is_zero(zero) => self.make_binary(Op::Sub, first, y),
                    _ => None,
                }
            }),
        }
    }

    fn subtract(&mut self, binary @ Binary { ty, flags, left, right, number, bits, .. }: Binary) -> Option<Value> {
        match number {
            // x - c => x + -c
            Some(c) => {
                let kept: Flags = if c == 1 << (bits - 1) { Flags::NONE } else { flags & Flags::NSW };
                self.make_with_number(Op::Add, kept, left, c.wrapping_neg())
            }
            // x - x => 0
            _ if left == right => Some(self.int(ty, 0)),
            // (x + y) - y => x
            _ if let Some(x) = self.other_operand(left, Op::Add, right) => Some(x),
            // x - (x + y) => 0 - y
            _ if let Some(y) = self.other_operand(right, Op::Add, left) => self.make_negation(y),
            // x - (x - y) => y
            _ if let Some((x, y)) = self.binary(right, Op::Sub)
                && x == left =>
            {
                Some(y)
            }
            // x - (0 - y) => x + y
            _ if let Some(y) = self.negated(right) => self.make_binary(Op::Add, left, y),
            // c - (x + d) => (c - d) - x
            _ if let (Some(c), Some((x, d))) = (self.number(left), self.with_number(right, Op::Add)) => {
                self.make_binary(Op::Sub, self.int(ty, c.wrapping_sub(d)), x)
            }
            // (x + y) - (x + z) => y - z
            _ if let Some((x, y)) = self.binary(left, Op::Add)
                && let Some(z) = self.other_operand(right, Op::Add, x) =>
            {
                self.make_binary(Op::Sub, y, z)
            }
            // -1 - x => ~x
            _ if self.number(left) == Some(binary.ones()) => self.make_not(right),
            _ => self.pointer_difference(self.unary(left, Op::PtrToInt)?, self.unary(right, Op::PtrToInt)?, ty),
        }
    }

    fn multiply(&mut self, binary @ Binary { flags, left, right, bits, .. }: Binary) -> Option<Value> {
        match binary.number? {
            0 => Some(right),
            1 => Some(left),
            // (x / c) * c => x, if the division is exact
            c if let (Op::UDiv | Op::SDiv, &[x, divisor]) = self.parts(left)
                && self.number(divisor) == Some(c)
                && self.has_flag(left, Flags::EXACT) =>
            {
                Some(x)
            }
            // (x * c) * d => x * (c * d)
            d if let Some((x, c)) = self.with_number(left, Op::Mul) => {
                self.make_with_number(Op::Mul, Flags::NONE, x, c.wrapping_mul(d))
            }
            c if c == binary.ones() => self.make_negation(left),
            // x * 2^c => x << c
            c if c.is_power_of_two() => {
                let kept: Flags = if c.ilog2() == bits - 1 { flags & Flags::NUW } else { flags };
                self.make_with_number(Op::Shl, kept, left, c.ilog2().into())
            }
            _ => None,
        }
    }

    fn divide(&mut self, Binary { op, ty, flags, left, right, number, bits }: Binary) -> Option<Value> {
        let is_positive_power = |c: u64| c.is_power_of_two() && c.ilog2() < bits - 1;
        match (op, number) {
            (_, Some(0)) => Some(self.context.poison(ty).into()),
            (Op::UDiv | Op::SDiv, Some(1)) => Some(left),
            (_, Some(1)) => Some(self.int(ty, 0)),
            // (x * y) / y => x, if the product does not wrap
            (Op::UDiv | Op::SDiv, _)
                if let Some(x) = self.other_operand(left, Op::Mul, right)
                    && self.has_flag(left, if op == Op::UDiv { Flags::NUW } else { Flags::NSW }) =>
            {
                Some(x)
            }
            // x / 2^c => x >> c
            (Op::UDiv, Some(c)) if c.is_power_of_two() => {
                self.make_with_number(Op::LShr, flags, left, c.ilog2().into())
            }
            (Op::SDiv, Some(c)) if is_positive_power(c) && flags == Flags::EXACT => {
                self.make_with_number(Op::AShr, flags, left, c.ilog2().into())
            }
            // x / (1 << y) => x >> y
            (Op::UDiv, None)
                if let Some((one, y)) = self.binary(right, Op::Shl)
                    && self.number(one) == Some(1) =>
            {
                self.make(Op::LShr, ty, flags, &[left, y])
            }
            // x % 2^c => x & (2^c - 1)
            (Op::URem, Some(c)) if c.is_power_of_two() => self.make_with_number(Op::And, Flags::NONE, left, c - 1),
            (Op::SDiv | Op::SRem, _) if self.is_non_negative(right) && self.is_non_negative(left) => {
                self.make(if op == Op::SDiv { Op::UDiv } else { Op::URem }, ty, flags, &[left, right])
            }
            // A narrower division is faster: zext x / zext y => zext (x / y)
            (Op::UDiv | Op::URem, _)
                if ty == Type::I64
                    && let Some(x) = self.unary(left, Op::ZExt)
                    && self.type_of(x) == Type::I32 =>
            {
                let y: Value = self.narrowed(right, Op::ZExt, Type::I32)?;
                let quotient: Value = self.make(op, Type::I32, flags, &[x, y])?;
                self.make_cast(Op::ZExt, ty, quotient)
            }
            _ => None,
        }
    }
}
