//! `mem2reg` and `sroa`: turn stack slots into SSA values.
//!
//! ```text
//! %pair = alloca {i32, i32}
//! %second = getelementptr i8, ptr %pair, i64 4
//! store i32 %x, ptr %second                       =>      ret i32 %x
//! %y = load i32, ptr %second
//! ret i32 %y
//! ```
//!
//! `mem2reg` takes the slots that are only loaded and stored whole. `sroa` also cuts the others into such pieces, where
//! every access is at a constant offset. Promoting a slot that holds another's address frees that one in turn, so both
//! work in rounds, each of which is one scan and one sweep.

mod debug;
mod partition;
mod slots;
mod speculate;
mod split;

use ir_core::edit::Forwarding;
use ir_core::{Block, Body, Context, Inst, Op, Type, Value};

use self::debug::Declarations;
use self::partition::Partitions;
use self::slots::{Slot, SlotUse, Slots, UseKind};
use crate::facts::poison::is_well_defined;
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Insertions, SsaBuilder};

/// Slots whose addresses are nested more deeply than this wait for the next run.
const MAX_ROUNDS: usize = 12;

#[derive(Default)]
pub(crate) struct Mem2Reg(Promoter);

impl FunctionPass for Mem2Reg {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        self.0.run(body, job, |_, _, _| false)
    }
}

#[derive(Default)]
pub(crate) struct Sroa {
    promoter: Promoter,
    partitions: Partitions,
    insertions: Insertions,
}

impl FunctionPass for Sroa {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let Self { promoter, partitions, insertions } = self;
        promoter.run(body, job, |promoter, body, job| {
            let Promoter { slots, declarations, forwarding, .. } = promoter;
            let speculated: usize = speculate::load_before_merging(body, job, slots, insertions, forwarding);
            partitions.plan(job.context, body, slots);
            let split: usize =
                split::split_slots(job.module, body, slots, partitions, declarations, insertions, forwarding);
            job.report.count("slots split", split);
            insertions.apply(body);
            speculated + split > 0
        })
    }
}

#[derive(Default)]
struct Promoter {
    slots: Slots,
    declarations: Declarations,
    ssa: SsaBuilder,
    forwarding: Forwarding,
    /// The loads of the current slot that no store in their own block comes before.
    exposed: Vec<(Block, Inst)>,
}

impl Promoter {
    /// Runs the rounds. In each, `reshape` may first rewrite slots, which it says by returning true.
    fn run(
        &mut self,
        body: &mut Body,
        job: &mut Job<'_>,
        mut reshape: impl FnMut(&mut Self, &mut Body, &mut Job<'_>) -> bool,
    ) -> Changed {
        if !body[body.entry()].insts.iter().any(|&inst| slots::is_candidate(body, inst)) {
            return Changed::Nothing;
        }
        let mut changed: Changed = super::remove_unreachable_blocks(body, job);
        for _ in 0..MAX_ROUNDS {
            self.slots.scan(job.module, body, job.cfg(body).reverse_postorder());
            self.declarations.collect(body);
            let reshaped: bool = reshape(self, body, job);
            let promoted: usize = self.promote_slots(body, job);
            if !reshaped && promoted == 0 {
                break;
            }
            self.declarations.remove_stale(body);
            body.sweep(job.context, &mut self.forwarding);
            job.invalidate(Changed::Instructions);
            changed |= Changed::Instructions;
            if !reshaped && !self.slots.may_have_freed_more(body) {
                break;
            }
        }
        changed
    }

    fn promote_slots(&mut self, body: &mut Body, job: &mut Job<'_>) -> usize {
        let slots: Slots = std::mem::take(&mut self.slots);
        let mut promoted: usize = 0;
        for (slot, uses) in slots.iter() {
            if slot.is_promotable() && !body.is_removed(slot.alloca) {
                if promoted == 0 {
                    self.ssa.prepare(job.cfg(body), job.dominators(body));
                }
                self.promote(job.context, body, slot, uses);
                self.drop_undef_inputs(job, body);
                promoted += 1;
            }
        }
        self.slots = slots;
        let phis: usize = self.ssa.finish(body);
        if phis > 0 {
            job.report.count(
                "phis inserted",
                phis.saturating_sub(body.remove_trivial_phis(job.context, &mut self.forwarding)),
            );
        }
        job.report.count("slots promoted", promoted);
        promoted
    }

    fn promote(&mut self, context: &Context, body: &mut Body, slot: &Slot, uses: &[SlotUse]) {
        let ty: Type = slot.ty;
        self.ssa.begin(ty, body.notes(slot.alloca).name);
        let mut latest: Option<(Block, Value)> = None;
        for &SlotUse { inst, block, kind, .. } in uses {
            let assigned: Option<Value> = match (kind, latest) {
                (UseKind::Load, Some((assigned_in, value))) if assigned_in == block => {
                    self.forwarding.insert(inst, value);
                    None
                }
                (UseKind::Load, _) => {
                    self.exposed.push((block, inst));
                    None
                }
                (UseKind::Store, _) => {
                    let value: Value = body.operands(inst)[0];
                    self.declarations.note_value(context, body, slot.alloca, value, inst);
                    Some(value)
                }
                (UseKind::LifetimeStart, _) => Some(context.undef(ty).into()),
                _ => None,
            };
            if let Some(value) = assigned {
                self.ssa.assign(block, value);
                latest = Some((block, value));
            }
            body.remove(inst);
        }
        for (block, load) in self.exposed.drain(..) {
            self.forwarding.insert(load, self.ssa.value_at_start(context, body, block));
        }
        for &(block, phi) in self.ssa.phis() {
            self.declarations.note_phi(context, body, slot.alloca, phi, block);
        }
        body.remove(slot.alloca);
    }

    /// Where a new phi has one input besides undef, and that can stand for undef everywhere, makes the phi trivial.
    fn drop_undef_inputs(&mut self, job: &Job<'_>, body: &mut Body) {
        for &(_, phi) in self.ssa.phis() {
            self.forwarding.resolve_operands(body, phi);
            let mut defined =
                body.operands(phi).iter().copied().filter(|&input| !job.context.is_undef_or_poison(input));
            let only: Option<Value> = defined.next();
            let stands_for_undef = |value: Value| {
                value.as_inst().is_none_or(|inst| body[inst].op == Op::Param)
                    && is_well_defined(job.subject(body), value)
            };
            if only.is_none_or(stands_for_undef) && defined.all(|input| Some(input) == only) {
                let value: Value = only.unwrap_or_else(|| job.context.undef(body[phi].ty).into());
                body.operands_mut(phi).fill(value);
            }
        }
    }
}
