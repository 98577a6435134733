//! `shl`, `lshr` and `ashr`.

use ir_core::{Flags, Op, Value};

use super::{Binary, Combiner};

impl Combiner<'_> {
    pub(super) fn shift(
        &mut self,
        binary @ Binary { op, ty, flags, left, right, number, bits }: Binary,
    ) -> Option<Value> {
        match number {
            _ if self.context.is_zero(right) || self.context.is_zero(left) => Some(left),
            Some(amount) if amount >= bits.into() => Some(self.context.poison(ty).into()),
            Some(amount) if let Some(value) = self.shift_of_shift(binary, amount) => Some(value),
            _ if op == Op::AShr => {
                self.is_non_negative(left).then(|| self.make(Op::LShr, ty, flags, &[left, right]))?
            }
            Some(amount) => {
                let needed: u64 =
                    if op == Op::Shl { binary.ones() >> amount } else { binary.ones() >> amount << amount };
                match self.strip(left, needed) {
                    x if needed & !self.known_bits(x).zeros == 0 => Some(self.int(ty, 0)),
                    x if x != left => self.make_binary(op, x, right),
                    _ => None,
                }
            }
            None => None,
        }
    }

    fn shift_of_shift(
        &mut self,
        binary @ Binary { op, ty, flags, left, bits, .. }: Binary,
        amount: u64,
    ) -> Option<Value> {
        let (inner @ (Op::Shl | Op::LShr | Op::AShr), &[x, first]) = self.parts(left) else { return None };
        let first: u64 = self.number(first).filter(|&first| first < bits.into())?;
        let inner_flags: Flags = self.flags_of(left);
        match (inner, op) {
            // (x >> c) >> d => x >> (c + d)
            (Op::AShr, Op::AShr) => {
                self.make_with_number(op, Flags::NONE, x, (first + amount).min(u64::from(bits) - 1))
            }
            _ if inner == op && first + amount >= bits.into() => Some(self.int(ty, 0)),
            _ if inner == op => self.make_with_number(op, flags & inner_flags, x, first + amount),
            (Op::LShr | Op::AShr, Op::LShr | Op::AShr) => None,
            // A shift that loses no bit is undone by its opposite.
            _ if inner_flags.contains(match op {
                Op::Shl => Flags::EXACT,
                Op::LShr => Flags::NUW,
                _ => Flags::NSW,
            }) =>
            {
                match first.cmp(&amount) {
                    std::cmp::Ordering::Equal => Some(x),
                    std::cmp::Ordering::Greater => self.make_with_number(
                        inner,
                        inner_flags & (Flags::EXACT | if op == Op::LShr { Flags::NUW } else { Flags::NSW }),
                        x,
                        first - amount,
                    ),
                    std::cmp::Ordering::Less => self.make_with_number(op, Flags::NONE, x, amount - first),
                }
            }
            // (x << c) >> c => x & low bits
            (Op::Shl, Op::LShr) if first == amount => {
                self.make_with_number(Op::And, Flags::NONE, x, binary.ones() >> amount)
            }
            // (x >> c) << c => x & high bits
            (_, Op::Shl) if first == amount => self.make_with_number(Op::And, Flags::NONE, x, binary.ones() << amount),
            // (zext y << c) >> c => sext y, if c is the number of new bits
            (Op::Shl, Op::AShr) if first == amount => {
                let y: Value =
                    self.unary(x, Op::ZExt).filter(|&y| self.type_of(y).int_bits() == Some(bits - amount as u32))?;
                self.make_cast(Op::SExt, ty, y)
            }
            _ => None,
        }
    }
}
