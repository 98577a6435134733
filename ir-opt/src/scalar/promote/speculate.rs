//! Frees slots whose address is only merged with others to be loaded from, as `std::min` does.
//!
//! ```text
//! %p = select i1 %c, ptr %a, ptr %b               %x = load i32, ptr %a
//! %v = load i32, ptr %p                   =>      %y = load i32, ptr %b
//!                                                 %v = select i1 %c, i32 %x, i32 %y
//! ```

use ir_core::edit::Forwarding;
use ir_core::{Align, Block, Body, Flags, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::slots::Slots;
use crate::facts::pointer::{accessed_alignment, readable_alignment};
use crate::pass::Job;
use crate::rewrite::Insertions;

const MAX_PHI_INPUTS: usize = 16;
/// How far into its block a load may be from the phi that gives its address.
const MAX_DISTANCE: usize = 32;

/// Returns the number of phis and selects that it has replaced.
pub(super) fn load_before_merging(
    body: &mut Body,
    job: &mut Job<'_>,
    slots: &Slots,
    insertions: &mut Insertions,
    forwarding: &mut Forwarding,
) -> usize {
    let frees_slot = |body: &Body, merge: Inst| {
        body.operands(merge)
            .iter()
            .any(|&input| slots.place(input).is_some_and(|place| !slots.slot(place.slot).escapes))
    };
    if !slots.merges.iter().any(|&(_, merge)| frees_slot(body, merge)) {
        return 0;
    }
    let (users, positions) = (job.users(body), job.positions(body));
    let mut replaced: usize = 0;
    for &(block, merge) in &slots.merges {
        let loads: &[Inst] = users.of(merge);
        let is_local_load = |&load: &Inst| {
            matches!(body[load].op, Op::Load(access) if access.is_plain()) && positions.block(load) == Some(block)
        };
        if !frees_slot(body, merge) || !loads.iter().all(is_local_load) {
            continue;
        }
        let plan = |&load: &Inst| sources(job, body, merge, &body[block].insts[..positions.index(load) as usize], load);
        let Some(plans) = loads.iter().map(plan).collect::<Option<Vec<Sources>>>() else { continue };
        for (&load, sources) in loads.iter().zip(plans) {
            let merged: Inst = merge_loads(job, body, insertions, merge, load, &sources);
            forwarding.insert(load, merged.into());
            body.remove(load);
        }
        body.remove(merge);
        replaced += 1;
    }
    replaced
}

/// For each input of a merge, the address, its alignment, and the instruction before which it can be loaded.
type Sources = SmallVec<[(Value, Align, Inst); 2]>;

fn sources(job: &Job<'_>, body: &Body, merge: Inst, before_load: &[Inst], load: Inst) -> Option<Sources> {
    let (module, ty): (_, Type) = (job.module, body[load].ty);
    let readable = |address: Value, earlier: &[Inst]| {
        readable_alignment(module, job.function, body, address, ty)
            .or_else(|| accessed_alignment(module, body, earlier, address, ty))
    };
    if body[merge].op == Op::Select {
        return body.operands(merge)[1..]
            .iter()
            .map(|&address| Some((address, readable(address, before_load)?, load)))
            .collect();
    }
    let is_harmless = |&inst: &Inst| !module.may_write(body, inst) && module.always_continues(body, inst);
    if body.operands(merge).len() > MAX_PHI_INPUTS
        || before_load.len() > MAX_DISTANCE
        || !before_load.iter().all(is_harmless)
    {
        return None;
    }
    let source = |(address, from): (Value, Block)| {
        let jump: Inst = body.terminator(from);
        let align: Align = match (body[jump].op, body.targets(jump)) {
            (Op::Br, [_]) => body[load].op.access()?.align,
            (Op::Br, [first, second]) if first != second => readable(address, &body[from].insts)?,
            _ => return None,
        };
        Some((address, align, jump))
    };
    body.pairs(merge).map(source).collect()
}

fn merge_loads(
    job: &Job<'_>,
    body: &mut Body,
    insertions: &mut Insertions,
    merge: Inst,
    load: Inst,
    sources: &Sources,
) -> Inst {
    let (op, ty): (Op, Type) = (body[merge].op, body[load].ty);
    let mut operands: SmallVec<[Value; 4]> = body.operands(merge).into();
    let first: usize = operands.len() - sources.len();
    for (operand, &(address, align, anchor)) in operands[first..].iter_mut().zip(sources) {
        *operand = insertions.at(job.module, body, anchor).load(ty, address, align).into();
    }
    let targets: SmallVec<[Block; 4]> = body.targets(merge).into();
    let merged: Inst = body.create_like(load, op, ty, Flags::NONE, &operands, &targets);
    body.notes_mut(merged).name = body.notes(load).name;
    insertions.before(if op == Op::Phi { merge } else { load }, merged);
    merged
}
