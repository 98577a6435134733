//! `loop-vectorize`: puts before a counted loop a copy that does several rounds at once, in vectors.
//!
//! ```text
//! count:    enough rounds for a vector?              no: go to the loop
//! check:    no index wraps, no accesses overlap?     no: go to the loop
//! prepare:  the invariant vectors
//! vector:   load <8 x float> ... store <8 x float>, while whole vectors are left
//! resume:   add up the lanes, and move the counters on
//! loop:     as it was, for the rounds that are left
//! ```
//!
//! It takes loops of one block that walk forward through consecutive elements. If any of a loop's values is used after
//! it, at least one round is left to the loop, so those uses stay as they are. Linear time, since loops are capped in size.

mod checks;
mod lanes;
mod plan;
mod price;

use std::rc::Rc;

use ir_core::analysis::Cfg;
use ir_core::edit::Forwarding;
use ir_core::{
    AttrKind, Block, Body, Context, EntityRef, Flags, Inst, IntPredicate, KnownAttachment, Md, Module, Node, NodeKind,
    Op, Type, Value,
};

use self::lanes::{Carried, VectorRound, Widener};
use self::plan::Plan;
use super::counted::{StraightLoop, input};
use super::loop_options;
use crate::facts::alias::Aliases;
use crate::facts::has_target_feature;
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Emitter, Insertions};

/// The loop option that marks what is left after vectorizing.
const VECTORIZED: &[u8] = b"llvm.loop.isvectorized";

#[derive(Default)]
pub(crate) struct LoopVectorize {
    aliases: Aliases,
    use_counts: Vec<u32>,
}

impl FunctionPass for LoopVectorize {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let is_banned: bool = [AttrKind::OptSize, AttrKind::NoImplicitFloat].iter().any(|&kind| job.attrs.has(kind));
        if is_banned || !body.layout.iter().any(|&block| body.successors(block).contains(&block)) {
            return Changed::Nothing;
        }
        let (cfg, mut is_prepared): (Rc<Cfg>, bool) = (job.cfg(body), false);
        let mut new_blocks: Vec<(Block, Block)> = Vec::new();
        for mut plan in Plan::all(job.subject(body), &cfg) {
            if !is_allowed(job, body, plan.shape.latch) {
                continue;
            }
            let Some(draft) = Draft::new(job, body, &mut plan) else { continue };
            if !std::mem::replace(&mut is_prepared, true) {
                self.aliases.prepare(job.subject(body), cfg.reverse_postorder());
                body.count_uses(&mut self.use_counts);
            }
            plan.may_skip_loop &= !self.is_used_after(body, &plan.shape);
            if let Some(pairs) = checks::doubtful_pairs(job.subject(body), &plan, &mut self.aliases) {
                let blocks: [Block; 5] = draft.install(job.module, body, &mut plan, &pairs);
                new_blocks.extend(blocks.map(|block| (plan.shape.entry, block)));
                job.report.count("loops vectorized", 1);
            }
        }
        if !new_blocks.is_empty() {
            body.place_blocks_after(new_blocks.iter().copied());
            fold_known_checks(job.context, body, new_blocks.iter().map(|&(_, block)| block));
        }
        Changed::ControlFlow.when(!new_blocks.is_empty())
    }
}

impl LoopVectorize {
    fn is_used_after(&self, body: &Body, shape: &StraightLoop) -> bool {
        let operands = shape.insts.iter().flat_map(|&inst| body.operands(inst));
        let uses_inside: usize = operands.filter(|&&operand| shape.inside(operand).is_some()).count();
        shape.insts.iter().map(|inst| self.use_counts[inst.index()] as usize).sum::<usize>() > uses_inside
    }
}

/// With a constant count, that often leaves nothing of the original loop.
fn fold_known_checks(context: &Context, body: &mut Body, blocks: impl Iterator<Item = Block>) {
    for block in blocks {
        body.fold_terminator(context, block);
    }
    body.prune_cfg(context);
    let mut forwarding = Forwarding::default();
    body.remove_trivial_phis(context, &mut forwarding);
    body.sweep(context, &mut forwarding);
}

fn is_allowed(job: &Job<'_>, body: &Body, latch: Block) -> bool {
    let forbids = |(name, value): (&[u8], Option<u64>)| {
        matches!(
            (name, value),
            (VECTORIZED, _) | (b"llvm.loop.vectorize.enable", Some(0)) | (b"llvm.loop.vectorize.width", Some(1))
        )
    };
    !loop_options(job.context, body, body.terminator(latch)).any(forbids)
        && !["-sse", "-sse2", "+soft-float"].iter().any(|feature| has_target_feature(job.context, job.attrs, feature))
}

/// A vector loop that is in no block yet.
struct Draft {
    /// The code that computes `later`, the number of rounds after the first.
    counting: Insertions,
    later: Value,
    round: VectorRound,
}

impl Draft {
    fn new(job: &Job<'_>, body: &mut Body, plan: &mut Plan) -> Option<Self> {
        let (mut counting, anchor): (Insertions, Inst) = (Insertions::default(), body.terminator(plan.shape.latch));
        let later: Value = plan.shape.later_rounds(&mut counting.at(job.module, body, anchor), plan.trip);
        let least: u64 = u64::from(plan.lanes) - u64::from(plan.may_skip_loop);
        job.context.as_unsigned(later).is_none_or(|later| later >= least).then_some(())?;
        Some(Self { counting, later, round: Widener::widen(job.module, job.function, body, plan)? })
    }

    /// Puts the vector loop and its checks on the edge into the loop, and returns their blocks in order.
    fn install(mut self, module: &Module, body: &mut Body, plan: &mut Plan, pairs: &[checks::Pair]) -> [Block; 5] {
        let StraightLoop { entry, header, .. } = plan.shape;
        let anchor: Inst = body.terminator(header);
        let blocks @ [count, check, prepare, vector, resume]: [Block; 5] = std::array::from_fn(|_| body.create_block());
        body.targets_mut(body.terminator(entry)).iter_mut().filter(|to| **to == header).for_each(|to| *to = count);
        body.rename_predecessor(header, entry, count);

        let mut emitter: Emitter<'_> = self.counting.at(module, body, anchor);
        let rounds: Value = if plan.may_skip_loop { emitter.with_number(Op::Add, self.later, 1) } else { self.later };
        let are_enough: Value = checks::are_enough(&mut emitter, plan, rounds);
        end_block(&mut emitter, count, Some((are_enough, check)), header);

        let mut emitter: Emitter<'_> = self.round.setup.at(module, body, anchor);
        let is_safe: Value = checks::is_safe(&mut emitter, plan, self.later, pairs);
        copy_edge(emitter.body, header, count, check);
        end_block(&mut emitter, check, Some((is_safe, prepare)), header);

        let mut emitter: Emitter<'_> = self.round.invariants.at(module, body, anchor);
        let in_vectors: Value = emitter.with_number(Op::And, rounds, -i64::from(plan.lanes));
        end_block(&mut emitter, prepare, None, vector);

        for &Carried { phi, first, next } in &self.round.carried {
            body.set_operands(phi, &[first, next], &[prepare, vector]);
            body[vector].insts.push(phi);
        }
        let mut emitter: Emitter<'_> = self.round.code.at(module, body, anchor);
        let is_last: Value = emitter.compare(IntPredicate::Eq, self.round.carried[0].next, in_vectors);
        end_block(&mut emitter, vector, Some((is_last, resume)), vector);

        resume_loop(&mut emitter, plan, &self.round.carried[1..], in_vectors, resume);
        let skip: Option<(Value, Block)> = plan.may_skip_loop.then(|| {
            copy_edge(emitter.body, plan.shape.exit, header, resume);
            (emitter.compare(IntPredicate::Eq, in_vectors, rounds), plan.shape.exit)
        });
        end_block(&mut emitter, resume, skip, header);
        [anchor, body.terminator(vector)].into_iter().for_each(|branch| mark_vectorized(&module.context, body, branch));
        blocks
    }
}

/// Gives the loop's phis what they hold after `done` rounds, for the edge from `resume`.
fn resume_loop(emitter: &mut Emitter<'_>, plan: &Plan, sums: &[Carried], done: Value, resume: Block) {
    for counter in &plan.shape.counters {
        let value: Value = counter.after(emitter, done);
        emitter.body.add_pair(counter.phi, value, resume);
    }
    for (reduction, lanes) in plan.reductions.iter().zip(sums) {
        let value: Value = reduction.finish(emitter, lanes.next);
        emitter.body.add_pair(reduction.phi, value, resume);
    }
}

/// Makes the phis of `target` take from `new` what they take from `old`.
fn copy_edge(body: &mut Body, target: Block, old: Block, new: Block) {
    for phi in body.phis(target).collect::<Vec<Inst>>() {
        body.add_pair(phi, input(body, phi, old).expect("a phi has an input for each edge"), new);
    }
}

/// Appends what has been emitted to a block, and a branch that goes to `otherwise` unless a condition holds.
fn end_block(emitter: &mut Emitter<'_>, block: Block, fork: Option<(Value, Block)>, otherwise: Block) {
    let branch: Inst = emitter.inst(Op::Br, Type::VOID, Flags::NONE, &[]);
    match fork {
        Some((condition, target)) => emitter.body.set_operands(branch, &[condition], &[target, otherwise]),
        None => emitter.body.set_operands(branch, &[], &[otherwise]),
    }
    emitter.append_to(block);
}

fn mark_vectorized(context: &Context, body: &mut Body, branch: Inst) {
    let option: Md = context
        .node(NodeKind::Tuple, &[Md::string(context.symbol(VECTORIZED)), Md::constant(context.int(Type::I32, 1))]);
    let node: Md = context.reserve_node();
    context.define_node(node, Node { kind: NodeKind::Tuple, distinct: true, fields: [node, option].into() });
    body.set_attachment(context, branch, KnownAttachment::Loop, node);
}
