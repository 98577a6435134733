//! What must hold at run time for the vector loop to do what the loop does.

use ir_core::{Body, Constant, Context, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

use super::plan::{MemoryUse, Plan};
use crate::facts::Subject;
use crate::facts::alias::{Aliases, Location};
use crate::facts::pointer::split_pointer;
use crate::rewrite::Emitter;

const MAX_PAIRS: usize = 12;
/// No object has this many elements. Below it, the checks themselves can't overflow.
const MAX_ROUNDS: i64 = 1 << 47;

/// Two accesses in their order, of which at least one is a store.
pub(super) type Pair = [MemoryUse; 2];

/// The pairs that may overlap, unless they are too many or some surely do.
pub(super) fn doubtful_pairs(subject: Subject<'_>, plan: &Plan, aliases: &mut Aliases) -> Option<Vec<Pair>> {
    let (context, body): (&Context, &Body) = (&subject.module.context, subject.body);
    let reach = |access: MemoryUse| {
        let object = Location::new(context, body, plan.shape.first_base(body, access.address), None);
        object.typed_as(context, body, access.inst)
    };
    let mut pairs: Vec<Pair> = Vec::new();
    for (index, &later) in plan.accesses.iter().enumerate() {
        for &earlier in plan.accesses[..index].iter().filter(|earlier| earlier.is_store || later.is_store) {
            let [from, to] = [earlier, later].map(|access| split_pointer(context, body, access.address));
            if from.0 == to.0 && keep_pace(earlier, later) {
                (!(1..later.size * i64::from(plan.lanes)).contains(&to.1.wrapping_sub(from.1))).then_some(())?;
            } else if aliases.may_alias(subject, &reach(earlier), &reach(later)) {
                (pairs.len() < MAX_PAIRS).then(|| pairs.push([earlier, later]))?;
            }
        }
    }
    Some(pairs)
}

fn keep_pace(first: MemoryUse, second: MemoryUse) -> bool {
    first.walks && second.walks && first.size == second.size
}

/// Whether this many rounds fill a vector.
pub(super) fn are_enough(emitter: &mut Emitter<'_>, plan: &Plan, rounds: Value) -> Value {
    let spare: Value = emitter.with_number(Op::Add, rounds, -i64::from(plan.lanes));
    emitter.compare(IntPredicate::Ult, spare, emitter.context.int(Type::I64, MAX_ROUNDS).into())
}

/// Whether no index wraps and no pair overlaps, in the first round and the `later` ones.
pub(super) fn is_safe(emitter: &mut Emitter<'_>, plan: &mut Plan, later: Value, pairs: &[Pair]) -> Value {
    let mut conditions: SmallVec<[Value; 8]> = SmallVec::new();
    for extension in plan.shape.extensions.clone() {
        // A value that moves evenly has not wrapped if it still fits in the end.
        let step: i64 = plan.shape.stride(emitter.context, emitter.body, extension.into()).unwrap_or(0);
        let first: Value = plan.shape.first_value(emitter, extension.into());
        let distance: Value = emitter.with_number(Op::Mul, later, step);
        let last: Value = emitter.value(Op::Add, Type::I64, &[first, distance]);
        let narrow: Value = emitter.resize(last, Type::I32);
        let wide: Value = emitter.value(emitter.body[extension].op, Type::I64, &[narrow]);
        conditions.push(emitter.compare(IntPredicate::Eq, wide, last));
    }
    conditions.extend(pairs.iter().map(|&pair| stay_apart(emitter, plan, pair, later)));
    conditions.retain(|condition| *condition != Constant::TRUE.into());
    let all = conditions.into_iter().reduce(|first, second| emitter.value(Op::And, Type::I1, &[first, second]));
    all.unwrap_or(Constant::TRUE.into())
}

/// Whether doing several rounds of the first access before those of the second changes nothing.
fn stay_apart(emitter: &mut Emitter<'_>, plan: &mut Plan, pair: Pair, later: Value) -> Value {
    let starts @ [from, to]: [Value; 2] = pair.map(|access| {
        let address: Value = plan.shape.first_value(emitter, access.address);
        emitter.value(Op::PtrToInt, Type::I64, &[address])
    });
    if keep_pace(pair[0], pair[1]) {
        let distance: Value = emitter.value(Op::Sub, Type::I64, &[to, from]);
        let gap: Value = emitter.with_number(Op::Add, distance, -1);
        let least: Value = emitter.context.int(Type::I64, pair[0].size * i64::from(plan.lanes) - 1).into();
        return emitter.compare(IntPredicate::Uge, gap, least);
    }
    let comes_first: [Value; 2] = [0, 1].map(|side| {
        let (MemoryUse { size, walks, .. }, mut last) = (pair[side], starts[side]);
        if walks {
            let distance: Value = emitter.with_number(Op::Mul, later, size);
            last = emitter.value(Op::Add, Type::I64, &[last, distance]);
        }
        let end: Value = emitter.with_number(Op::Add, last, size);
        emitter.compare(IntPredicate::Ule, end, starts[1 - side])
    });
    emitter.value(Op::Or, Type::I1, &comes_first)
}
