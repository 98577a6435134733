//! The range of a value, worked out on demand from a few instructions up.

use ir_core::{Flags, Inst, InstData, Op, Properties, Type, Value, ValueKind};

use super::{IntRange, declared_range, null_is_invalid, range_bits, range_of_constant};
use crate::facts::Subject;
use crate::facts::pointer::constant_step;

const MAX_DEPTH: u32 = 3;
const MAX_PHI_INPUTS: usize = 4;

/// What holds for an instruction at the place that a query is about, though perhaps not elsewhere.
pub(crate) type LocalRanges<'a> = &'a dyn Fn(Inst) -> Option<IntRange>;

/// The range that a narrow integer or a pointer is in whenever it is not poison.
pub(crate) fn range_of(subject: Subject<'_>, value: Value, local: LocalRanges<'_>) -> Option<IntRange> {
    at_depth(subject, value, local, 0)
}

fn at_depth(subject: Subject<'_>, value: Value, local: LocalRanges<'_>, depth: u32) -> Option<IntRange> {
    let bits: u32 = range_bits(subject.body.value_type(&subject.module.context, value))?;
    let inst: Inst = match value.kind() {
        ValueKind::Constant(constant) => return Some(range_of_constant(subject.module, constant, bits)),
        ValueKind::Inst(inst) => inst,
    };
    let computed: Option<IntRange> = if depth < MAX_DEPTH { of_inst(subject, inst, bits, local, depth) } else { None };
    let computed: IntRange = computed.unwrap_or(IntRange::full(bits));
    Some(local(inst).and_then(|narrowed| narrowed.intersection(computed)).unwrap_or(computed))
}

fn of_inst(subject: Subject<'_>, inst: Inst, bits: u32, local: LocalRanges<'_>, depth: u32) -> Option<IntRange> {
    let Subject { module, function, body } = subject;
    let (InstData { op, flags, ty, .. }, operands) = (body[inst], body.operands(inst));
    let operand = |index: usize| at_depth(subject, *operands.get(index)?, local, depth + 1);
    match op {
        Op::Trunc | Op::ZExt | Op::SExt => Some(operand(0)?.cast(op, flags, bits)),
        Op::Select => Some(operand(1)?.union(operand(2)?)),
        Op::Phi if operands.len() <= MAX_PHI_INPUTS => counter(subject, inst).or_else(|| {
            // What is known here about an input may concern a later round of a loop than the phi does.
            let mut inputs =
                operands.iter().map(|&input| at_depth(subject, input, &|_| None, depth.max(MAX_DEPTH - 2) + 1));
            inputs.try_fold(None, |all: Option<IntRange>, input| {
                input.filter(|input| !input.is_full()).map(|input| Some(all.map_or(input, |all| all.union(input))))
            })?
        }),
        Op::GetElementPtr(_) if keeps_nonnull(subject, flags) => {
            let moves: bool = constant_step(&module.context, body, inst).is_some_and(|bytes| bytes != 0);
            (moves || !operand(0)?.contains(0)).then(|| IntRange::nonzero(bits))
        }
        Op::Call(..)
            if ty != Type::PTR
                && let Some(intrinsic) = module.called_intrinsic(body, inst) =>
        {
            let first: IntRange = operand(0)?;
            Some(first.intrinsic(intrinsic, operand(1).unwrap_or(first), bits))
        }
        _ if op.is(Properties::BINARY) => Some(operand(0)?.binary(op, flags, operand(1)?)),
        _ => declared_range(module, function, body, inst),
    }
}

/// Whether a `getelementptr` with these flags can't make null of another pointer.
pub(crate) fn keeps_nonnull(subject: Subject<'_>, flags: Flags) -> bool {
    flags.contains(Flags::NUW) || (flags.contains(Flags::INBOUNDS) && null_is_invalid(subject.module, subject.function))
}

/// The range of a phi that starts at a constant and counts up without signed overflow.
fn counter(subject: Subject<'_>, phi: Inst) -> Option<IntRange> {
    let (context, body) = (&subject.module.context, subject.body);
    let &[first, second] = body.operands(phi) else { return None };
    let (start, next): (i64, Inst) =
        context.as_signed(first).zip(second.as_inst()).or(context.as_signed(second).zip(first.as_inst()))?;
    let (Op::Add, &[previous, step]) = (body[next].op, body.operands(next)) else { return None };
    let counts_up: bool =
        previous == phi.into() && body[next].flags.contains(Flags::NSW) && context.as_signed(step)? >= 0;
    let bits: u32 = body[phi].ty.int_bits().filter(|_| counts_up)?;
    Some(IntRange::between(start as u64, IntRange::full(bits).signed_bounds().1 as u64, bits))
}
