//! Computes in a narrow type what is extended only to be truncated again, as C's promotions and `unsigned long` ask for.

use ir_core::{Op, Type, Value};

use super::{Combiner, is_register_width};

const MAX_OPERATIONS: u32 = 48;

impl Combiner<'_> {
    /// `trunc (ext x op ext y)  =>  x op y`, for a whole tree of operations whose low bits need no high ones.
    pub(super) fn narrow_tree(&mut self, ty: Type, root: Value) -> Option<Value> {
        let is_wanted: bool = self.powers.creates && (is_register_width(ty) || ty == Type::I1);
        let mut budget: u32 = MAX_OPERATIONS;
        (is_wanted && self.can_narrow(root, ty.int_bits()?, &mut budget)).then(|| self.make_narrow(ty, root))?
    }

    fn can_narrow(&self, value: Value, bits: u32, budget: &mut u32) -> bool {
        let (op, x, y): (Op, Value, Value) = match self.parts(value) {
            (Op::ZExt | Op::SExt, &[x]) => {
                let source_bits: Option<u32> = self.type_of(x).int_bits();
                return source_bits == Some(bits) || (source_bits < Some(bits) && self.has_one_use(value));
            }
            (op, &[x, y]) if *budget > 0 && self.has_one_use(value) => (op, x, y),
            _ => return value.is_constant(),
        };
        *budget -= 1;
        let keeps_low_bits: bool = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
            Op::Shl => self.greatest_amount(y, bits).is_some(),
            // The bits that come down from above must be zero.
            Op::LShr => self.greatest_amount(y, bits).is_some_and(|amount| {
                let width: u32 = self.type_of(x).int_bits().unwrap_or_default();
                self.known_bits(x).greatest(width.min(bits + amount)) >> bits == 0
            }),
            _ => false,
        };
        keeps_low_bits && self.can_narrow(y, bits, budget) && self.can_narrow(x, bits, budget)
    }

    /// The most that a shift amount can be, if that is below `limit`.
    fn greatest_amount(&self, amount: Value, limit: u32) -> Option<u32> {
        let width: u32 = self.type_of(amount).int_bits().filter(|&width| width <= 64)?;
        u32::try_from(self.known_bits(amount).greatest(width)).ok().filter(|&most| most < limit)
    }

    fn make_narrow(&mut self, ty: Type, value: Value) -> Option<Value> {
        match self.parts(value) {
            (extension @ (Op::ZExt | Op::SExt), &[x]) => self.make_cast(extension, ty, x),
            (op, &[x, y]) => {
                let (x, y): (Value, Value) = (self.make_narrow(ty, x)?, self.make_narrow(ty, y)?);
                self.make_binary(op, x, y)
            }
            _ => self.make_cast(Op::Trunc, ty, value),
        }
    }
}
