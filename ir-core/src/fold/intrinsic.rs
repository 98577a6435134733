//! Calls of intrinsics with constant arguments.

use super::{MAX_MEMBERS, by_lanes, float, integer, is_poison, scalar};
use crate::{Constant, ConstantKind, Context, Intrinsic, Op, Type};

/// The result, of type `ty`, of an intrinsic that only computes.
pub fn intrinsic(context: &Context, which: Intrinsic, ty: Type, arguments: &[Constant]) -> Option<Constant> {
    use Intrinsic::*;
    let &first = arguments.first()?;
    let combine = |op: Op| reduce(context, ty, first, |pair| scalar(context, op, ty, pair));
    let choose = |which: Intrinsic| reduce(context, ty, first, |pair| intrinsic(context, which, ty, pair));
    match which {
        Expect | ExpectWithProbability => Some(first),
        IsConstant => is_manifest(context, first).then_some(Constant::TRUE),
        ReduceAdd => combine(Op::Add),
        ReduceMul => combine(Op::Mul),
        ReduceAnd => combine(Op::And),
        ReduceOr => combine(Op::Or),
        ReduceXor => combine(Op::Xor),
        ReduceSMax => choose(SMax),
        ReduceSMin => choose(SMin),
        ReduceUMax => choose(UMax),
        ReduceUMin => choose(UMin),
        _ => by_lanes(context, ty, arguments, |ty, arguments| {
            if spreads_poison(which) && arguments.iter().any(|&argument| is_poison(context, argument)) {
                return Some(context.poison(ty));
            }
            integer::intrinsic(context, which, ty, arguments)
                .or_else(|| float::intrinsic(context, which, ty, arguments))
        }),
    }
    .filter(|&result| context.constant_type(result) == ty)
}

fn spreads_poison(which: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(which, Abs | BitReverse | BSwap | Ctlz | Ctpop | Cttz | SMax | SMin | UMax | UMin | SCmp | UCmp)
}

/// Whether a constant is made of numbers alone, without addresses.
fn is_manifest(context: &Context, constant: Constant) -> bool {
    use ConstantKind::*;
    match context.constant_kind(constant) {
        Int(_) | WideInt(_) | Float(_) | Zero | Undef | Poison | Bytes(_) => true,
        Aggregate(_) | Splat(_) | Expr(_) => {
            context.constant_operands(constant).iter().all(|&part| is_manifest(context, part))
        }
        _ => false,
    }
}

fn reduce(
    context: &Context,
    ty: Type,
    vector: Constant,
    combine: impl Fn(&[Constant]) -> Option<Constant>,
) -> Option<Constant> {
    let (element, length) = context.fixed_vector(context.constant_type(vector))?;
    if element != ty || u64::from(length) > MAX_MEMBERS {
        return None;
    }
    let lane = |index: u64| context.constant_member(vector, index);
    (1..length.into()).try_fold(lane(0)?, |so_far, index| combine(&[so_far, lane(index)?]))
}
