//! `select-optimize`: turns a select back into a branch where it picks the next round's address by comparing loaded
//! values, as in the descent of a heap or the search for the place of a maximum.
//!
//! As a select, each round's loads wait for those of the round before. With a branch the processor guesses, and starts
//! them early. A select that keeps the old value or steps on from it only walks through cached memory, so it stays.
//! Linear time.

use ir_core::analysis::Loop;
use ir_core::{Block, Body, Flags, Inst, Op, Properties, Type, Value};
use smallvec::SmallVec;

use super::Nest;
use crate::pass::{Changed, FunctionPass, Job};

const MAX_DEPTH: u32 = 6;
/// In a larger loop the wait is hidden by other work.
const MAX_LOOP_INSTS: usize = 48;
/// Splitting a block takes time in proportion to the edges of its successors.
const MAX_EDGES: usize = 64;

#[derive(Default)]
pub(crate) struct SelectOptimize;

impl FunctionPass for SelectOptimize {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let is_select = |input: &Value| input.as_inst().is_some_and(|inst| body[inst].op == Op::Select);
        if !body.layout.iter().flat_map(|&block| body.phis(block)).any(|phi| body.operands(phi).iter().any(is_select)) {
            return Changed::Nothing;
        }
        Nest::run(body, job, |nest, body, job| {
            let found: Vec<(Block, Inst)> =
                nest.loops.all().filter_map(|current| find_descent(nest, body, current)).collect();
            let new_blocks: Vec<(Block, Block)> =
                found.iter().flat_map(|&(block, select)| make_branch(body, block, select)).collect();
            if !found.is_empty() {
                body.place_blocks_after(new_blocks.iter().copied());
            }
            job.report.count("selects made branches", found.len());
            Changed::ControlFlow.when(!found.is_empty())
        })
    }
}

/// A select of a small loop that gives a phi its next value, by a condition that is loaded by way of that phi.
fn find_descent(nest: &Nest, body: &Body, current: Loop) -> Option<(Block, Inst)> {
    let blocks: &[Block] = Some(nest.loops.own_blocks(current)).filter(|_| nest.loops.is_leaf(current))?;
    if blocks.iter().map(|&block| body[block].insts.len()).sum::<usize>() > MAX_LOOP_INSTS {
        return None;
    }
    let insts: SmallVec<[(Block, Inst); MAX_LOOP_INSTS]> =
        blocks.iter().flat_map(|&block| body[block].insts.iter().map(move |&inst| (block, inst))).collect();
    insts.iter().copied().find(|&(block, select)| {
        let (Op::Select, &[condition, first, second]) = (body[select].op, body.operands(select)) else { return false };
        let descends = |phi: Inst| {
            let moves = |arm: Value| arm != phi.into() && loads_between(body, phi, arm, 0) == Some(0);
            let keeps_best = |kept: Value, new: Value| kept == phi.into() && loads_between(body, phi, new, 0).is_none();
            body.operands(phi).contains(&select.into())
                && loads_between(body, phi, condition, 0) > Some(0)
                && ((moves(first) && moves(second)) || keeps_best(first, second) || keeps_best(second, first))
        };
        let users = insts.iter().filter(|&&(_, user)| body.operands(user).contains(&condition));
        condition.as_inst().is_some_and(|compare| body[compare].ty == Type::I1)
            && body.successors(block).iter().all(|&to| nest.cfg.predecessors(to).len() <= MAX_EDGES)
            && body.phis(blocks[0]).any(descends)
            && users.count() == 1
    })
}

/// The most loads on a way from `phi` to `value`, if there is one.
fn loads_between(body: &Body, phi: Inst, value: Value, depth: u32) -> Option<u32> {
    let inst: Inst = value.as_inst()?;
    let is_load: bool = matches!(body[inst].op, Op::Load(_));
    if inst == phi || depth == MAX_DEPTH || !(is_load || body[inst].op.is(Properties::PURE)) {
        return (inst == phi).then_some(0);
    }
    Some(
        body.operands(inst).iter().filter_map(|&operand| loads_between(body, phi, operand, depth + 1)).max()?
            + u32::from(is_load),
    )
}

/// Returns the two new blocks, each after the block that it is to follow.
fn make_branch(body: &mut Body, block: Block, select: Inst) -> [(Block, Block); 2] {
    let index: usize = body[block].insts.iter().take_while(|&&inst| inst != select).count();
    let join: Block = body.split_block(block, index);
    let (arm, branch): (Block, Inst) = (body.create_jump_block(join, select), body.terminator(block));
    let operands: SmallVec<[Value; 3]> = body.operands(select).into();
    // To select on poison is harmless, but to branch on it is not.
    let frozen: Inst = body.create_like(select, Op::Freeze, Type::I1, Flags::NONE, &operands[..1], &[]);
    body[block].insts.insert(index, frozen);
    body.set_operands(branch, &[frozen.into()], &[arm, join]);
    body.rewrite(select, Op::Phi, Flags::NONE, &operands[1..], &[arm, block]);
    body.notes_mut(select).attachments = ir_core::Attachments::NONE;
    body.move_records(select, frozen);
    [(block, arm), (arm, join)]
}
