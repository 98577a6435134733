//! Which bits of an integer of up to 64 bits are known, from a few instructions up.

use ir_core::{Context, Inst, Op, Value, sign_extend, zero_extend};

use super::Subject;
use super::range::declared_range;

const MAX_DEPTH: u32 = 4;
const MAX_PHI_INPUTS: usize = 4;

/// Bits above the value's width are in neither set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KnownBits {
    pub zeros: u64,
    pub ones: u64,
}

/// The bits that a value has whenever it is not poison. Nothing is known of other types than narrow integers.
pub(crate) fn known_bits(subject: Subject<'_>, value: Value) -> KnownBits {
    at_depth(subject, value, 0)
}

fn at_depth(subject: Subject<'_>, value: Value, depth: u32) -> KnownBits {
    let context: &Context = &subject.module.context;
    let Some(bits @ ..=64) = subject.body.value_type(context, value).int_bits() else { return KnownBits::default() };
    let known: Option<KnownBits> = match value.as_inst() {
        Some(inst) if depth < MAX_DEPTH => of_inst(subject, inst, bits, depth),
        Some(_) => None,
        None => context.as_unsigned(value).map(|number| KnownBits { zeros: !number, ones: number }),
    };
    known.unwrap_or_default().map(|set| zero_extend(set, bits))
}

fn of_inst(subject: Subject<'_>, inst: Inst, bits: u32, depth: u32) -> Option<KnownBits> {
    let Subject { module, function, body } = subject;
    let operands: &[Value] = body.operands(inst);
    let operand = |index: usize| at_depth(subject, operands[index], depth + 1);
    let source_bits = || body.value_type(&module.context, operands[0]).int_bits();
    let amount = || module.context.as_unsigned(operands[1]).filter(|&amount| amount < bits.into());
    let below = |limit: u64| KnownBits { zeros: !u64::MAX.checked_shr(limit.leading_zeros()).unwrap_or(0), ones: 0 };
    Some(match body[inst].op {
        Op::And => operand(0).combine(operand(1), |a, b| KnownBits { zeros: a.zeros | b.zeros, ones: a.ones & b.ones }),
        Op::Or => operand(0).combine(operand(1), |a, b| KnownBits { zeros: a.zeros & b.zeros, ones: a.ones | b.ones }),
        Op::Xor => operand(0).combine(operand(1), |a, b| KnownBits {
            zeros: a.zeros & b.zeros | a.ones & b.ones,
            ones: a.zeros & b.ones | a.ones & b.zeros,
        }),
        Op::Shl => amount().map(|amount| operand(0).map(|set| set << amount).with_low_zeros(amount as u32))?,
        Op::LShr => {
            let amount: u64 = amount()?;
            let shifted: KnownBits = operand(0).map(|set| set >> amount);
            KnownBits { zeros: shifted.zeros | !(zero_extend(u64::MAX, bits) >> amount), ..shifted }
        }
        Op::AShr => amount().map(|amount| operand(0).map(|set| (sign_extend(set, bits) >> amount) as u64))?,
        Op::Trunc => operand(0),
        Op::ZExt => {
            let narrow: KnownBits = operand(0);
            KnownBits { zeros: narrow.zeros | u64::MAX << source_bits()?, ..narrow }
        }
        Op::SExt => source_bits().map(|narrow| operand(0).map(|set| sign_extend(set, narrow) as u64))?,
        Op::Add => operand(0).combine(operand(1), |a, b| {
            below(a.greatest(bits).saturating_add(b.greatest(bits))).with_low_zeros(a.low_zeros().min(b.low_zeros()))
        }),
        Op::Mul => operand(0).combine(operand(1), |a, b| {
            below(a.greatest(bits).saturating_mul(b.greatest(bits))).with_low_zeros(a.low_zeros() + b.low_zeros())
        }),
        Op::URem => below(module.context.as_unsigned(operands[1])?.checked_sub(1)?),
        Op::Select => operand(1).common(operand(2)),
        Op::Phi if operands.len() <= MAX_PHI_INPUTS && depth < MAX_DEPTH - 1 => {
            operands.iter().map(|&input| at_depth(subject, input, MAX_DEPTH - 1)).reduce(KnownBits::common)?
        }
        Op::Load(_) | Op::Call(..) | Op::Param => {
            below(declared_range(module, function, body, inst)?.unsigned_bounds().1)
        }
        _ => return None,
    })
}

impl KnownBits {
    /// The greatest number that the low `bits` bits can be.
    pub fn greatest(self, bits: u32) -> u64 {
        zero_extend(!self.zeros, bits)
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }

    fn combine(self, other: Self, rule: impl Fn(Self, Self) -> Self) -> Self {
        rule(self, other)
    }

    fn common(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn low_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    fn with_low_zeros(self, count: u32) -> Self {
        Self { zeros: self.zeros | !u64::MAX.checked_shl(count).unwrap_or(0), ..self }
    }
}
