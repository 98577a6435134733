//! Unrolls completely an innermost loop that runs a small, known number of times.
//!
//! The count comes from running the latch's test through the constant folder. Every round but the last is then a copy
//! of the loop's blocks, and the last is the loop itself without its back edge. Later passes fold the counter away.

use ir_core::analysis::Loop;
use ir_core::{Block, Body, Constant, Inst, InstData, KnownAttachment, Module, Op, Properties, Value, fold};
use smallvec::SmallVec;

use super::counted::input;
use super::{Nest, loop_options, only};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Duplicator, duplication_cost};

const MAX_ROUNDS: usize = 16;
/// The most instructions in the unrolled code.
const MAX_TOTAL_COST: usize = 160;
const MAX_BLOCKS: usize = 8;
const MAX_PHIS: usize = 16;
/// Each copy takes time in proportion to the edges of the blocks next to it.
const MAX_EDGES: usize = 64;
const MAX_EVALUATION_DEPTH: u32 = 4;

#[derive(Default)]
pub(crate) struct LoopUnroll {
    duplicator: Duplicator,
}

struct Plan {
    current: Loop,
    latch: Block,
    exit: Block,
    rounds: usize,
}

impl FunctionPass for LoopUnroll {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        if job.attrs.has(ir_core::AttrKind::OptSize) {
            return Changed::Nothing;
        }
        Nest::run(body, job, |nest, body, job| {
            let plans: Vec<Plan> =
                nest.loops.all().filter_map(|current| plan(job.module, nest, body, current)).collect();
            plans.iter().for_each(|plan| self.unroll(job, nest, body, plan));
            job.report.count("loops unrolled", plans.len());
            self.duplicator.finish(body, job)
        })
    }
}

impl LoopUnroll {
    fn unroll(&mut self, job: &Job<'_>, nest: &Nest, body: &mut Body, &Plan { current, latch, exit, rounds }: &Plan) {
        let header: Block = nest.loops.header(current);
        // The blocks whose edges into the loop lead to the round that is being copied.
        let mut round: SmallVec<[Block; 8]> = nest.entries(current).collect();
        for _ in 1..rounds {
            let mut last: Block = latch;
            for &block in nest.loops.own_blocks(current) {
                let sources: SmallVec<[Block; 4]> =
                    round.iter().copied().filter(|&from| body.successors(from).contains(&block)).collect();
                let copy: Block =
                    self.duplicator.duplicate(job.context, body, block, &sources, (block == latch).then_some(header));
                last = if block == latch { copy } else { last };
                round.push(copy);
            }
            round = smallvec::smallvec![last];
        }
        body.make_jump(job.context, body.terminator(latch), exit);
        body.drop_attachment(job.context, body.terminator(latch), KnownAttachment::Loop);
    }
}

fn plan(module: &Module, nest: &Nest, body: &Body, current: Loop) -> Option<Plan> {
    let (header, blocks): (Block, &[Block]) = (nest.loops.header(current), nest.loops.own_blocks(current));
    let (entry, latch): (Block, Block) = (only(nest.entries(current))?, only(nest.latches(current))?);
    let branch: Inst = body.terminator(latch);
    let exit: Block = body.targets(branch).iter().copied().find(|&to| !nest.loops.contains(current, to))?;
    let is_forward = |from: Block, to: Block| {
        to == header || !nest.loops.contains(current, to) || nest.cfg.position(from) < nest.cfg.position(to)
    };
    let is_simple = |&from: &Block| {
        body.successors(from).iter().all(|&to| is_forward(from, to) && nest.cfg.predecessors(to).len() <= MAX_EDGES)
    };
    // An entry from inside another loop that is unrolled would multiply.
    let is_entered_once: bool = nest.loops.innermost(entry).is_none_or(|around| nest.loops.contains(around, header));
    let is_eligible: bool = nest.loops.is_leaf(current)
        && blocks.len() <= MAX_BLOCKS
        && is_entered_once
        && [entry, latch].iter().all(|&block| body[body.terminator(block)].op == Op::Br)
        && blocks.iter().all(is_simple)
        && !loop_options(&module.context, body, branch).any(|(name, _)| name == b"llvm.loop.unroll.disable");
    let rounds: usize = is_eligible.then(|| count_rounds(module, body, header, entry, latch))??;
    let cost: usize = blocks
        .iter()
        .map(|&block| Some(1 + duplication_cost(module, body, block, MAX_TOTAL_COST)?))
        .sum::<Option<usize>>()?;
    // The counter, its test and its branch all go.
    (rounds > 1 && rounds * cost.saturating_sub(3) <= MAX_TOTAL_COST).then_some(Plan { current, latch, exit, rounds })
}

/// How often the latch runs before it leaves the loop.
fn count_rounds(module: &Module, body: &Body, header: Block, entry: Block, latch: Block) -> Option<usize> {
    let initial =
        body.phis(header).take(MAX_PHIS).filter_map(|phi| Some((phi, input(body, phi, entry)?.as_constant()?)));
    let mut known: SmallVec<[(Inst, Constant); 4]> = initial.collect();
    let branch: Inst = body.terminator(latch);
    for round in 1..=MAX_ROUNDS {
        let condition: Constant = evaluate(module, body, &known, body.operands(branch)[0], 0)?;
        if body.target_for(&module.context, branch, condition)? != header {
            return Some(round);
        }
        known = known
            .iter()
            .filter_map(|&(phi, _)| Some((phi, evaluate(module, body, &known, input(body, phi, latch)?, 0)?)))
            .collect();
    }
    None
}

fn evaluate(module: &Module, body: &Body, known: &[(Inst, Constant)], value: Value, depth: u32) -> Option<Constant> {
    let Some(inst) = value.as_inst() else {
        return value.as_constant().filter(|&constant| !module.context.is_undef_or_poison(constant));
    };
    if let Some(&(_, constant)) = known.iter().find(|&&(phi, _)| phi == inst) {
        return evaluate(module, body, known, constant.into(), depth);
    }
    let InstData { op, ty, flags, .. } = body[inst];
    if depth >= MAX_EVALUATION_DEPTH || !op.is(Properties::PURE) || op == Op::Freeze {
        return None;
    }
    let operands = body.operands(inst).iter().map(|&operand| evaluate(module, body, known, operand, depth + 1));
    fold::fold(module, op, flags, ty, &operands.collect::<Option<SmallVec<[Constant; 4]>>>()?)
}
