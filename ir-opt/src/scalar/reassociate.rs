//! `reassociate`: in a long chain of computation, such as a round of a hash, adds last the operand that is ready last.
//!
//! ```text
//! %sum = add i32 %late, %a          =>      %early = add i32 %a, %b
//! %all = add i32 %sum, %b                   %all = add i32 %early, %late
//! ```
//!
//! One walk over each long block estimates the cycle in which each value is ready. Linear time.

use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef, Flags, Inst, InstData, Op, Value};

use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::Insertions;

/// The processor overlaps shorter blocks and chains with what is around them.
const MIN_BLOCK_LENGTH: usize = 48;
const MIN_CHAIN_CYCLES: u32 = 10;

#[derive(Default)]
pub(crate) struct Reassociate {
    use_counts: Vec<u32>,
    /// For the instructions that have been walked, the block and the cycle in it.
    ready: Vec<Option<(Block, u32)>>,
    insertions: Insertions,
}

impl FunctionPass for Reassociate {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let long_blocks: Vec<Block> =
            body.layout.iter().copied().filter(|&block| body[block].insts.len() >= MIN_BLOCK_LENGTH).collect();
        if long_blocks.is_empty() {
            return Changed::Nothing;
        }
        body.count_uses(&mut self.use_counts);
        self.ready.clear();
        self.ready.resize(body.inst_count(), None);
        let mut count: usize = 0;
        for block in long_blocks {
            for index in 0..body[block].insts.len() {
                let inst: Inst = body[block].insts[index];
                count += usize::from(self.regroup(job, body, block, inst).is_some());
                self.note_ready(body, block, inst);
            }
        }
        if count > 0 {
            self.insertions.apply(body);
            body.sweep(job.context, &mut Forwarding::default());
        }
        job.report.count("operations regrouped", count);
        Changed::Instructions.when(count > 0)
    }
}

impl Reassociate {
    /// What comes from another block is ready from the start.
    fn cycle(&self, block: Block, value: Value) -> u32 {
        let known: Option<(Block, u32)> = value.as_inst().and_then(|inst| self.ready[inst.index()]);
        known.filter(|&(home, _)| home == block).map_or(0, |(_, cycle)| cycle)
    }

    fn note_ready(&mut self, body: &Body, block: Block, inst: Inst) {
        let start: u32 = body.operands(inst).iter().map(|&operand| self.cycle(block, operand)).max().unwrap_or(0);
        let latency: u32 = match body[inst].op {
            Op::Phi | Op::Trunc | Op::GetElementPtr(_) => 0,
            Op::Load(_) | Op::Mul => 3,
            _ => 1,
        };
        self.ready.resize(body.inst_count(), None);
        self.ready[inst.index()] = Some((block, start + latency));
    }

    fn regroup(&mut self, job: &Job<'_>, body: &mut Body, block: Block, outer: Inst) -> Option<()> {
        let InstData { op, ty, .. } = body[outer];
        matches!(op, Op::Add | Op::And | Op::Or | Op::Xor).then_some(())?;
        let late_first = |inst: Inst| {
            let mut operands: [Value; 2] = [body.operands(inst)[0], body.operands(inst)[1]];
            operands.sort_by_key(|&operand| std::cmp::Reverse(self.cycle(block, operand)));
            operands
        };
        let [inner, other] = late_first(outer);
        let is_link = |&inst: &Inst| body[inst].op == op && self.use_counts.get(inst.index()) == Some(&1);
        let inner: Inst = inner.as_inst().filter(|_| self.cycle(block, inner) > MIN_CHAIN_CYCLES).filter(is_link)?;
        let [late, early] = late_first(inner);
        (self.cycle(block, early).max(self.cycle(block, other)) < self.cycle(block, late)).then_some(())?;
        let operands: [Value; 2] = if early.is_constant() { [other, early] } else { [early, other] };
        let both: Inst = self.insertions.at(job.module, body, outer).inst(op, ty, Flags::NONE, &operands);
        self.note_ready(body, block, both);
        body.rewrite(outer, op, Flags::NONE, &[both.into(), late], &[]);
        body.remove(inner);
        Some(())
    }
}
