//! Unrolls completely an innermost loop that runs a small, known number of times.
//!
//! The count comes from running the latch's test through the constant folder. Every round but the last is then a copy
//! of the loop's blocks, and the last is the loop itself without its back edge. The counter is then folded away,
//! so that the loop around may follow, and `sroa` sees constant indices.

use ir_core::analysis::Loop;
use ir_core::{Block, Body, Constant, Context, Inst, InstData, KnownAttachment, Module, Op, Properties, Value, fold};
use smallvec::SmallVec;

use super::counted::{StraightLoop, input};
use super::{Nest, loop_options, only};
use crate::facts::alias::{Location, access_of};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Duplicator, copy_cost};
use crate::scalar::InstSimplify;

/// Longer loops are left to the vectorizer, unless they read a constant table.
const MAX_ROUNDS: usize = 16;
const MAX_ROUNDS_OVER_TABLE: usize = 32;
/// The most instructions in the unrolled code, not counting those that fold.
const MAX_TOTAL_COST: usize = 192;
/// The most instructions that are copied, whatever becomes of them.
const MAX_COPIED: usize = 1024;
const MIN_VECTOR_ROUNDS: usize = 8;
const VECTOR_BYTES: u64 = 16;
const MAX_NESTING: usize = 3;
const MAX_BLOCKS: usize = 24;
const MAX_PHIS: usize = 16;
/// Each copy takes time in proportion to the edges of the blocks next to it.
const MAX_EDGES: usize = 64;
const MAX_EVALUATION_DEPTH: u32 = 5;

#[derive(Default)]
pub(crate) struct LoopUnroll {
    duplicator: Duplicator,
    folder: InstSimplify,
}

/// The phis of a loop's header whose values are known in some round.
type Counters = SmallVec<[(Inst, Constant); 4]>;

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
        let mut changed = Changed::Nothing;
        for _ in 0..MAX_NESTING {
            let unrolled: Changed = Nest::run(body, job, |nest, body, job| self.unroll_innermost(nest, body, job));
            if !unrolled.any() {
                break;
            }
            changed = unrolled | self.folder.run(body, job);
            job.invalidate(changed);
        }
        changed
    }
}

impl LoopUnroll {
    fn unroll_innermost(&mut self, nest: &Nest, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let plans: Vec<Plan> = nest.loops.all().filter_map(|current| plan(job.module, nest, body, current)).collect();
        plans.iter().for_each(|plan| self.unroll(job, nest, body, plan));
        job.report.count("loops unrolled", plans.len());
        self.duplicator.finish(body, job)
    }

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
    let (rounds, counters): (usize, Counters) =
        is_eligible.then(|| count_rounds(module, body, header, entry, latch))??;
    let insts = || blocks.iter().flat_map(|&block| &body[block].insts).copied();
    (rounds > 1 && insts().nth(MAX_COPIED / rounds).is_none()).then_some(())?;
    let is_known = |&value: &Value| evaluate(module, body, &counters, value, 0).is_some();
    let cost_of = |inst: Inst| match (body[inst].op, body.operands(inst)) {
        (Op::Br | Op::Switch, operands) => Some(usize::from(!operands.first().is_none_or(is_known))),
        (op, _) if op.is_terminator() => None,
        (Op::GetElementPtr(_), [_, indices @ ..]) if indices.iter().all(is_known) => Some(0),
        _ if is_known(&inst.into()) => Some(0),
        _ => copy_cost(module, body, inst),
    };
    let reads_table = || insts().any(|inst| matches!(body[inst].op, Op::Load(_)) && is_known(&inst.into()));
    let is_small: bool = rounds * insts().map(cost_of).sum::<Option<usize>>()? <= MAX_TOTAL_COST;
    let fills_vectors = || {
        let shape: Option<StraightLoop> = StraightLoop::new(&module.context, body, entry, blocks);
        shape.is_some_and(|shape| suits_vectors(&module.context, body, shape, rounds))
    };
    (is_small && ((rounds <= MAX_ROUNDS && !fills_vectors()) || reads_table())).then_some(Plan {
        current,
        latch,
        exit,
        rounds,
    })
}

/// Whether a loop only maps arrays to arrays of whole vectors. Local arrays of words gain more from becoming values.
fn suits_vectors(context: &Context, body: &Body, mut shape: StraightLoop, rounds: usize) -> bool {
    shape.admit_extensions(context, body);
    let suits = |&inst: &Inst| match access_of(context, body, inst) {
        Some((address, ty)) => context.store_size_of(ty).is_some_and(|size| {
            let object: Option<Inst> = Location::new(context, body, address, None).object.as_inst();
            shape.stride(context, body, address) == Some(size as i64)
                && (rounds as u64 * size).is_multiple_of(VECTOR_BYTES)
                && (size == 1 || object.is_none_or(|object| !matches!(body[object].op, Op::Alloca(..))))
        }),
        None => body[inst].op.is(Properties::PURE) || body[inst].op == Op::Br || shape.counter(inst).is_some(),
    };
    rounds >= MIN_VECTOR_ROUNDS
        && shape.insts.iter().all(suits)
        && shape.insts.iter().any(|&inst| matches!(body[inst].op, Op::Store(_)))
}

/// How often the latch runs before it leaves the loop, and what is known in the last round.
fn count_rounds(module: &Module, body: &Body, header: Block, entry: Block, latch: Block) -> Option<(usize, Counters)> {
    let initial =
        body.phis(header).take(MAX_PHIS).filter_map(|phi| Some((phi, input(body, phi, entry)?.as_constant()?)));
    let mut known: Counters = initial.collect();
    let branch: Inst = body.terminator(latch);
    for round in 1..=MAX_ROUNDS_OVER_TABLE {
        let condition: Constant = evaluate(module, body, &known, body.operands(branch)[0], 0)?;
        if body.target_for(&module.context, branch, condition)? != header {
            return Some((round, known));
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
    let is_repeatable: bool = op.is(Properties::PURE) || matches!(op, Op::Load(access) if access.is_plain());
    if depth >= MAX_EVALUATION_DEPTH || !is_repeatable || op == Op::Freeze {
        return None;
    }
    let operands = body.operands(inst).iter().map(|&operand| evaluate(module, body, known, operand, depth + 1));
    fold::fold(module, op, flags, ty, &operands.collect::<Option<SmallVec<[Constant; 4]>>>()?)
}
