//! Replaces a stack slot that only ever holds a copy of a constant, as a local table does, with that constant.

use ir_core::analysis::Users;
use ir_core::edit::Forwarding;
use ir_core::{Body, Inst, Op, Value, fold};

use super::copies::as_copy;
use crate::facts::pointer::{alloca_size, readable_alignment};
use crate::pass::{Changed, Job};

/// Linear time: each slot's uses are walked once.
pub(super) fn read_from_constants(body: &mut Body, job: &mut Job<'_>) -> Changed {
    let mut tables: Vec<(Inst, Value)> = body.insts().filter_map(|inst| filled_slot(job, body, inst)).collect();
    if tables.is_empty() {
        return Changed::Nothing;
    }
    tables.sort_by_key(|&(slot, _)| slot);
    tables.dedup_by_key(|&mut (slot, _)| slot);
    let users = job.users(body);
    let found: Vec<(Inst, Value, Vec<Inst>)> = (tables.into_iter())
        .filter_map(|(slot, table)| Some((slot, table, upkeep(job, body, &users, slot, table)?)))
        .collect();
    let mut forwarding = Forwarding::default();
    for (slot, table, needless) in &found {
        needless.iter().chain([slot]).for_each(|&inst| body.remove(inst));
        forwarding.insert(*slot, *table);
    }
    body.sweep(job.context, &mut forwarding);
    job.report.count("slots replaced by constants", found.len());
    Changed::Instructions.when(!found.is_empty())
}

/// If `inst` fills a whole slot from constant memory that is as well aligned, the slot and that address.
fn filled_slot(job: &Job<'_>, body: &Body, inst: Inst) -> Option<(Inst, Value)> {
    let size: u64 = as_copy(job.module, body, inst)?.target.size?;
    let (slot, table): (Inst, Value) = (body.operands(inst)[0].as_inst()?, body.operands(inst)[1]);
    let Op::Alloca(ty, allocation) = body[slot].op else { return None };
    let (global, _) = fold::split_address(job.context, table.as_constant()?);
    fold::constant_initializer(job.module, job.context.as_global(global)?)?;
    let is_whole: bool = [alloca_size(job.context, body, slot), job.context.store_size_of(ty)] == [Some(size); 2];
    (is_whole && readable_alignment(job.module, job.function, body, table, ty)? >= allocation.align)
        .then_some((slot, table))
}

/// The copies of `table` into a slot and its lifetime markers, if all else that happens to the slot is a read.
fn upkeep(job: &Job<'_>, body: &Body, users: &Users, slot: Inst, table: Value) -> Option<Vec<Inst>> {
    let mut upkeep: Vec<Inst> = Vec::new();
    let mut addresses: Vec<Inst> = vec![slot];
    while let Some(address) = addresses.pop() {
        for &user in users.of(address) {
            match body[user].op {
                Op::GetElementPtr(_) => addresses.push(user),
                Op::Load(access) if access.is_plain() => {}
                _ if job.module.marked_object(body, user) == Some(slot) => upkeep.push(user),
                _ if filled_slot(job, body, user) == Some((slot, table)) => upkeep.push(user),
                _ if as_copy(job.module, body, user).is_some() && body.operands(user)[0] != address.into() => {}
                _ => return None,
            }
        }
    }
    Some(upkeep)
}
