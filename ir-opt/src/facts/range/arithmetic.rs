//! The range of an operation's result, from the ranges of its operands. Results that would be poison are left out.

use ir_core::{Flags, Intrinsic, Op};

use super::IntRange;

/// The least and the greatest of some exact numbers.
type Bounds = (i128, i128);

impl IntRange {
    /// The results of a binary operation.
    pub fn binary(self, op: Op, flags: Flags, right: Self) -> Self {
        let bits: u32 = self.bits;
        let ((low, high), (right_low, right_high)): (Bounds, Bounds) = (self.unsigned(), right.unsigned());
        let all_bits_below = |limit: i128| (1i128 << (128 - limit.leading_zeros())) - 1;
        let (low, high): Bounds = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => return self.wrapping_binary(op, flags, right),
            Op::UDiv => (low / right_high.max(1), high / right_low.max(1)),
            Op::URem if high < right_low => (low, high),
            Op::URem => (0, high.min(right_high.max(1) - 1)),
            Op::SDiv if right.signed().0 > 0 => corners(self.signed(), right.signed(), |a, b| a / b),
            Op::SDiv if high == 0 => (0, 0),
            Op::SRem => {
                let limit: i128 = right.signed().0.abs().max(right.signed().1.abs()).max(1) - 1;
                (self.signed().0.clamp(-limit, 0), self.signed().1.clamp(0, limit))
            }
            Op::LShr => corners((low, high), right.shift_amounts(), |a, b| a >> b),
            Op::AShr => corners(self.signed(), right.shift_amounts(), |a, b| a >> b),
            Op::And => (0, high.min(right_high)),
            Op::Or => (low.max(right_low), all_bits_below(high | right_high)),
            Op::Xor if right.as_single() == Some(self.mask()) => return right.binary(Op::Sub, Flags::NONE, self),
            Op::Xor if right_low == right_high && right_low == all_bits_below(high | right_low) => {
                (right_low - high, right_low - low)
            }
            Op::Xor => (0, all_bits_below(high | right_high)),
            _ => return Self::full(bits),
        };
        Self::wrapping(low, high, bits)
    }

    /// The no-wrap flags that an `add`, `sub`, `mul` or `shl` of these operands can have.
    pub fn no_wrap_flags(self, op: Op, right: Self) -> Flags {
        let fits = |flag: Flags| {
            let ((low, high), (least, greatest)) =
                (self.exact(op, flag, right), Self::full(self.bits).bounds_under(flag));
            least <= low && high <= greatest
        };
        [Flags::NUW, Flags::NSW].into_iter().filter(|&flag| fits(flag)).collect()
    }

    /// The results of a `trunc`, `zext` or `sext` to `bits` bits.
    pub fn cast(self, op: Op, flags: Flags, bits: u32) -> Self {
        let (low, high): Bounds = match op {
            Op::Trunc => return Self::spanning(self.start, self.span.into(), bits),
            Op::ZExt if flags.contains(Flags::NNEG) => (self.signed().0.max(0), self.signed().1.max(0)),
            Op::ZExt => self.unsigned(),
            Op::SExt => self.signed(),
            _ => return Self::full(bits),
        };
        Self::wrapping(low, high, bits)
    }

    /// The results, of `bits` bits, of an intrinsic whose first two arguments have these ranges.
    pub fn intrinsic(self, intrinsic: Intrinsic, second: Self, bits: u32) -> Self {
        let greatest: i128 = self.mask().into();
        let leading_zeros = |number: u64| i128::from(number.leading_zeros() - (u64::BITS - self.bits));
        let (low, high): Bounds = match intrinsic {
            Intrinsic::UMin => corners(self.unsigned(), second.unsigned(), i128::min),
            Intrinsic::UMax => corners(self.unsigned(), second.unsigned(), i128::max),
            Intrinsic::SMin => corners(self.signed(), second.signed(), i128::min),
            Intrinsic::SMax => corners(self.signed(), second.signed(), i128::max),
            Intrinsic::UAddSat => corners(self.unsigned(), second.unsigned(), |a, b| (a + b).min(greatest)),
            Intrinsic::USubSat => corners(self.unsigned(), second.unsigned(), |a, b| (a - b).max(0)),
            Intrinsic::Abs => (0, self.signed().0.abs().max(self.signed().1.abs())),
            Intrinsic::Ctlz => (leading_zeros(self.unsigned_bounds().1), leading_zeros(self.unsigned_bounds().0)),
            Intrinsic::Cttz | Intrinsic::Ctpop => (0, self.bits.into()),
            Intrinsic::SCmp | Intrinsic::UCmp => (-1, 1),
            _ => return Self::full(bits),
        };
        Self::wrapping(low, high, bits)
    }

    fn wrapping_binary(self, op: Op, flags: Flags, right: Self) -> Self {
        let span: u128 = u128::from(self.span) + u128::from(right.span);
        let exactly = |flag: Flags| Self::from_bounds(self.exact(op, flag, right), self.bits);
        let mut result: Self = match op {
            Op::Add => Self::spanning(self.start.wrapping_add(right.start), span, self.bits),
            Op::Sub => Self::spanning(self.start.wrapping_sub(right.start).wrapping_sub(right.span), span, self.bits),
            _ => exactly(Flags::NUW).smaller(exactly(Flags::NSW)),
        };
        for flag in (flags & Flags::NO_WRAP).iter() {
            let ((low, high), (least, greatest)) =
                (self.exact(op, flag, right), Self::full(self.bits).bounds_under(flag));
            let unwrapped = Self::wrapping(low.clamp(least, greatest), high.clamp(least, greatest), self.bits);
            result = result.intersection(unwrapped).unwrap_or(result);
        }
        result
    }

    /// Bounds that saturated say nothing about the low bits.
    fn from_bounds((low, high): Bounds, bits: u32) -> Self {
        if high == i128::MAX { Self::full(bits) } else { Self::wrapping(low, high, bits) }
    }

    /// The results without wrapping, with the operands read as unsigned for `nuw` and as signed for `nsw`.
    fn exact(self, op: Op, flag: Flags, right: Self) -> Bounds {
        let (first, second): (Bounds, Bounds) = (self.bounds_under(flag), right.bounds_under(flag));
        match op {
            Op::Add => (first.0 + second.0, first.1 + second.1),
            Op::Sub => (first.0 - second.1, first.1 - second.0),
            Op::Shl => corners(first, right.shift_amounts(), |a, b| a << b),
            _ => corners(first, second, i128::saturating_mul),
        }
    }

    fn bounds_under(self, flag: Flags) -> Bounds {
        if flag == Flags::NSW { self.signed() } else { self.unsigned() }
    }

    fn shift_amounts(self) -> Bounds {
        let ((low, high), limit) = (self.unsigned(), i128::from(self.bits - 1));
        (low.min(limit), high.min(limit))
    }
}

/// The operation of an intrinsic that reports overflow, and the flag that says there is none.
pub(crate) fn checked_operation(intrinsic: Intrinsic) -> Option<(Op, Flags)> {
    Some(match intrinsic {
        Intrinsic::SAddOverflow => (Op::Add, Flags::NSW),
        Intrinsic::UAddOverflow => (Op::Add, Flags::NUW),
        Intrinsic::SSubOverflow => (Op::Sub, Flags::NSW),
        Intrinsic::USubOverflow => (Op::Sub, Flags::NUW),
        Intrinsic::SMulOverflow => (Op::Mul, Flags::NSW),
        Intrinsic::UMulOverflow => (Op::Mul, Flags::NUW),
        _ => return None,
    })
}

/// The bounds of a function that is monotonic in each argument.
fn corners(left: Bounds, right: Bounds, function: impl Fn(i128, i128) -> i128) -> Bounds {
    let [a, b, c, d] =
        [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)].map(|(a, b)| function(a, b));
    (a.min(b).min(c).min(d), a.max(b).max(c).max(d))
}
