//! Loop-invariant code motion: computes before a loop what is the same in every round.
//!
//! ```text
//! loop:                                             %n = load i32, ptr %limit
//!   %n = load i32, ptr %limit             =>      loop:
//!   %c = icmp slt i32 %i, %n                        %c = icmp slt i32 %i, %n
//! ```
//!
//! A location that the loop itself stores to is loaded once too, and then followed in a register; the stores stay.
//! Inner loops go first, so code can move out of several. Comparisons and constant address steps cost nothing where
//! they are, but a register if moved, so they move only for the sake of a user.

use ir_core::analysis::Loop;
use ir_core::edit::Forwarding;
use ir_core::{Access, Align, Block, Body, EntityRef, Flags, Inst, InstList, Module, Op, Type, Value};
use smallvec::SmallVec;

use super::Nest;
use super::simplify::add_preheaders;
use crate::facts::alias::{Aliases, Location, access_of, reads_constant_memory};
use crate::facts::pointer::{constant_step, readable_alignment};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{SsaBuilder, prepare_speculation};

/// A loop with more writes is taken to write everything.
const MAX_WRITES: usize = 48;
/// In a loop with more blocks, only code that runs in every round is moved, since each value takes a register.
const MAX_BLOCKS_FOR_SPECULATION: usize = 12;
/// In a loop with more blocks, no exit is looked for, and only the header counts as sure to run.
const MAX_BLOCKS_SEARCHED: usize = 64;
/// Code is left in loops that are nested more deeply, since it would be moved once for each level.
const MAX_NESTING: u32 = 32;
/// How many free instructions in a row move along with a user.
const MAX_FREE_CHAIN: u32 = 4;

/// What a loop and those inside it do.
#[derive(Clone, Default)]
struct Effects {
    /// Its writes with their blocks. Cut off after one more than [`MAX_WRITES`].
    writes: SmallVec<[(Inst, Block); 4]>,
    may_stop: bool,
}

#[derive(Default)]
pub(crate) struct Licm {
    aliases: Aliases,
    ssa: SsaBuilder,
    forwarding: Forwarding,
    /// The block of each instruction, kept up to date as they move.
    homes: Vec<Option<Block>>,
}

impl FunctionPass for Licm {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, |nest, body, job| {
            let prepared: Changed = add_preheaders(nest, body, job);
            let moved: usize = self.hoist_all(&Nest::of(body, job), body, job);
            job.report.count("instructions hoisted", moved);
            prepared | Changed::Instructions.when(moved > 0)
        })
    }
}

impl Licm {
    fn hoist_all(&mut self, nest: &Nest, body: &mut Body, job: &Job<'_>) -> usize {
        self.aliases.prepare(job.subject(body), nest.cfg.reverse_postorder());
        self.ssa.prepare(nest.cfg.clone(), nest.dominators.clone());
        self.homes.clear();
        self.homes.resize(body.inst_count(), None);
        let mut effects: Vec<Effects> = vec![Effects::default(); nest.loops.all().len()];
        for current in nest.loops.all() {
            nest.loops
                .own_blocks(current)
                .iter()
                .for_each(|&block| self.survey(job.module, body, block, &mut effects[current.index()]));
        }
        let mut moved: usize = 0;
        for current in nest.loops.all() {
            let own: Effects = std::mem::take(&mut effects[current.index()]);
            if let Some(preheader) =
                nest.preheader(body, current).filter(|&block| nest.loops.depth(block) < MAX_NESTING)
            {
                let mut hoister =
                    Hoister { licm: self, job, nest, body, current, preheader, effects: &own, hoisted: Vec::new() };
                moved += hoister.hoist_loop();
            }
            if let Some(outer) = nest.loops.parent(current).map(|parent| &mut effects[parent.index()]) {
                outer.writes.extend(own.writes.into_iter().take((MAX_WRITES + 1).saturating_sub(outer.writes.len())));
                outer.may_stop |= own.may_stop;
            }
        }
        if moved > 0 {
            self.drop_moved(body, nest);
            self.ssa.finish(body);
            body.remove_trivial_phis(job.context, &mut self.forwarding);
            body.sweep(job.context, &mut self.forwarding);
        }
        moved
    }

    fn survey(&mut self, module: &Module, body: &Body, block: Block, effects: &mut Effects) {
        for &inst in &body[block].insts {
            self.homes[inst.index()] = Some(block);
            if effects.writes.len() <= MAX_WRITES && module.may_write(body, inst) {
                effects.writes.push((inst, block));
            }
            effects.may_stop = effects.may_stop || !module.always_continues(body, inst);
        }
    }

    /// Takes the instructions that have moved out of their old blocks. Their debug records stay.
    fn drop_moved(&self, body: &mut Body, nest: &Nest) {
        for &block in nest.loops.all().flat_map(|current| nest.loops.own_blocks(current)) {
            let mut insts: InstList = std::mem::take(&mut body[block].insts);
            let stays = |inst: &Inst| self.homes[inst.index()].is_none_or(|home| home == block);
            let mut next: Option<Inst> = None;
            for &inst in insts.iter().rev().take(if body.has_records() { usize::MAX } else { 0 }) {
                match next {
                    Some(next) if !stays(&inst) => body.move_records(inst, next),
                    _ => next = Some(inst),
                }
            }
            insts.retain(|inst| stays(inst));
            body[block].insts = insts;
        }
    }
}

/// The work on one loop.
struct Hoister<'a, 'job> {
    licm: &'a mut Licm,
    job: &'a Job<'job>,
    nest: &'a Nest,
    body: &'a mut Body,
    current: Loop,
    preheader: Block,
    effects: &'a Effects,
    hoisted: Vec<Inst>,
}

impl Hoister<'_, '_> {
    fn hoist_loop(&mut self) -> usize {
        let (nest, current): (&Nest, Loop) = (self.nest, self.current);
        let blocks: &[Block] = nest.loops.blocks(current);
        let common =
            |blocks: &mut dyn Iterator<Item = Block>| blocks.reduce(|a, b| nest.dominators.common_dominator(a, b));
        let is_small: bool = blocks.len() <= MAX_BLOCKS_SEARCHED;
        let every_round: Option<Block> = common(&mut nest.latches(current).take(MAX_BLOCKS_SEARCHED));
        let mut ends = blocks
            .iter()
            .copied()
            .filter(|&block| nest.exits_from(self.body, current, block))
            .chain(nest.latches(current));
        let first_round: Option<Block> =
            (is_small && !self.effects.may_stop && nest.loops.is_leaf(current)).then(|| common(&mut ends)).flatten();
        for &block in nest.loops.own_blocks(current) {
            let reaches = |last: Option<Block>| last.is_some_and(|last| nest.dominators.dominates(block, last));
            if blocks.len() <= MAX_BLOCKS_FOR_SPECULATION || reaches(every_round) {
                self.hoist_block(block, block == nest.loops.header(current) || reaches(first_round));
            }
        }
        let insts: &mut InstList = &mut self.body[self.preheader].insts;
        insts.insert_many(insts.len() - 1, self.hoisted.iter().copied());
        self.hoisted.len()
    }

    /// `is_sure` says that the block runs whenever the loop is entered.
    fn hoist_block(&mut self, block: Block, mut is_sure: bool) {
        let module: &Module = self.job.module;
        for index in 0..self.body[block].insts.len() - 1 {
            let inst: Inst = self.body[block].insts[index];
            self.licm.forwarding.resolve_operands(self.body, inst);
            if self.licm.homes[inst.index()] != Some(block) {
                continue;
            }
            let op: Op = self.body[inst].op;
            if matches!(op, Op::Load(access) if access.is_plain()) && self.has_invariant_operands(inst, 0) {
                self.hoist_load(inst, block, is_sure);
            } else if !self.is_free(inst)
                && (module.is_speculatable(self.body, inst) || (is_sure && op.is(ir_core::Properties::PURE)))
                && self.has_invariant_operands(inst, 0)
            {
                self.hoist(inst);
            } else {
                is_sure = is_sure && module.always_continues(self.body, inst);
            }
        }
    }

    fn is_free(&self, inst: Inst) -> bool {
        let is_cheap_address = || constant_step(self.job.context, self.body, inst).is_some();
        matches!(self.body[inst].op, Op::ICmp(_) | Op::FCmp(_) | Op::Trunc | Op::PtrToInt | Op::IntToPtr)
            || is_cheap_address()
    }

    fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|inst| {
            self.licm.homes[inst.index()].is_some_and(|home| self.nest.loops.contains(self.current, home))
        })
    }

    fn has_invariant_operands(&self, inst: Inst, depth: u32) -> bool {
        let mut inside = self.body.operands(inst).iter().filter_map(|&operand| self.inside(operand));
        inside.all(|operand| {
            depth < MAX_FREE_CHAIN && self.is_free(operand) && self.has_invariant_operands(operand, depth + 1)
        })
    }

    fn hoist_operands(&mut self, inst: Inst) {
        for index in 0..self.body.operands(inst).len() {
            if let Some(operand) = self.inside(self.body.operands(inst)[index]) {
                self.hoist(operand);
            }
        }
    }

    /// Moves an instruction to the preheader.
    fn hoist(&mut self, inst: Inst) {
        self.hoist_operands(inst);
        prepare_speculation(self.job.context, self.body, inst);
        self.licm.homes[inst.index()] = Some(self.preheader);
        self.hoisted.push(inst);
    }

    fn hoist_load(&mut self, load: Inst, block: Block, is_sure: bool) -> Option<()> {
        let subject = self.job.subject(self.body);
        let (address, ty) = access_of(self.job.context, self.body, load)?;
        let mut align: Align = self.body[load].op.access()?.align;
        if !is_sure {
            align = align.min(readable_alignment(subject.module, subject.function, subject.body, address, ty)?);
        }
        let location: Location = Location::accessed_by(self.job.context, self.body, load)?;
        let mut stores: SmallVec<[(Inst, Block); 4]> = SmallVec::new();
        if !reads_constant_memory(subject, load, &location) {
            (self.effects.writes.len() <= MAX_WRITES).then_some(())?;
            for &(write, home) in
                self.effects.writes.iter().filter(|&&(write, _)| self.licm.aliases.may_write(subject, write, &location))
            {
                let written = access_of(self.job.context, self.body, write)
                    .map(|(to, ty)| (self.licm.forwarding.resolve(to), ty));
                let is_exact: bool =
                    written == Some((address, ty)) && ty.is_scalar() && self.body[write].op.access()?.is_plain();
                stores.push(is_exact.then_some((write, home))?);
            }
        }
        if stores.is_empty() {
            self.body.set_op(load, Op::Load(Access::plain(align)));
            self.hoist(load);
        } else {
            self.follow_stores(load, block, align, &stores)?;
        }
        Some(())
    }

    /// Replaces a load with the value that the location had before the loop, or that one of `stores` gave it since.
    fn follow_stores(&mut self, load: Inst, block: Block, align: Align, stores: &[(Inst, Block)]) -> Option<()> {
        let comes_first =
            |store: Inst| self.body[block].insts.iter().find(|&&inst| inst == store || inst == load) == Some(&store);
        if stores.iter().any(|&(store, home)| home == block && comes_first(store)) {
            return None;
        }
        self.hoist_operands(load);
        let (ty, address): (Type, Value) = (self.body[load].ty, self.body.operands(load)[0]);
        let initial: Inst =
            self.body.create_like(load, Op::Load(Access::plain(align)), ty, Flags::NONE, &[address], &[]);
        self.body.notes_mut(initial).attachments = self.body.notes(load).attachments;
        prepare_speculation(self.job.context, self.body, initial);
        let ssa: &mut SsaBuilder = &mut self.licm.ssa;
        ssa.begin(ty, self.body.notes(load).name);
        ssa.assign(self.preheader, initial.into());
        stores.iter().for_each(|&(store, home)| ssa.assign(home, self.body.operands(store)[0]));
        let value: Value = ssa.value_at_start(self.job.context, self.body, block);
        self.licm.homes.resize(self.body.inst_count(), None);
        ssa.phis().iter().for_each(|&(home, phi)| self.licm.homes[phi.index()] = Some(home));
        self.licm.homes[initial.index()] = Some(self.preheader);
        self.hoisted.push(initial);
        self.licm.forwarding.insert(load, value);
        self.body.remove(load);
        Some(())
    }
}
