//! Simplifies control flow: fewer blocks, fewer branches, and simpler ones.
//!
//! ```text
//!   br i1 %c, label %then, label %join
//! then:
//!   %y = add i32 %x, 1                            %y = add i32 %x, 1
//!   br label %join                        =>      %z = select i1 %c, i32 %y, i32 %x
//! join:
//!   %z = phi i32 [%y, %then], [%x, %entry]
//! ```
//!
//! It works in rounds of four steps, each linear in the number of blocks, edges and phi inputs: simplify terminators,
//! merge chains of blocks, skip empty blocks, and flatten small conditionals.

mod chains;
mod empty;
mod flatten;
mod table;
mod terminators;

use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef};

use self::chains::Chains;
use self::empty::EmptyBlocks;
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::Insertions;

const MAX_ROUNDS: usize = 4;

#[derive(Default)]
pub(crate) struct SimplifyCfg {
    edges: EdgeCounts,
    chains: Chains,
    empty_blocks: EmptyBlocks,
    insertions: Insertions,
    forwarding: Forwarding,
}

impl FunctionPass for SimplifyCfg {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let blocks_before: usize = body.layout.len();
        let mut changed: Changed = super::remove_unreachable_blocks(body, job);
        let mut note = |job: &mut Job<'_>, did_change: bool| {
            job.invalidate(Changed::ControlFlow.when(did_change));
            changed |= Changed::ControlFlow.when(did_change);
            did_change
        };
        for _ in 0..MAX_ROUNDS {
            let simplified: bool = terminators::simplify(job.module, body, &mut self.insertions, &mut self.forwarding);
            note(job, simplified);
            self.edges.count(body);
            note(job, self.chains.merge(body, &self.edges, &mut self.forwarding));
            if body.layout.len() == 1 {
                break;
            }
            let skipped: bool = self.empty_blocks.skip(body, job, &mut self.edges, &mut self.forwarding);
            note(job, skipped);
            let flattened: bool = flatten::flatten(job, body, &mut self.edges, &mut self.forwarding);
            let tabled: bool = job.params.has("switch-to-lookup")
                && table::switches_to_tables(job, body, &self.edges, &mut self.insertions, &mut self.forwarding);
            if !note(job, flattened || tabled) && !skipped {
                break;
            }
        }
        if changed.any() {
            body.remove_trivial_phis(job.context, &mut self.forwarding);
            body.sweep(job.context, &mut self.forwarding);
        }
        job.report.count("blocks removed", blocks_before.saturating_sub(body.layout.len()));
        changed
    }
}

impl SimplifyCfg {
    /// Only merges chains of blocks. There must be no unreachable ones.
    pub(super) fn merge_chains(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        self.edges.count(body);
        let changed: Changed = Changed::ControlFlow.when(self.chains.merge(body, &self.edges, &mut self.forwarding));
        if !self.forwarding.is_empty() {
            body.sweep(job.context, &mut self.forwarding);
        }
        job.invalidate(changed);
        changed
    }
}

/// How many edges enter each block.
#[derive(Default)]
struct EdgeCounts(Vec<u32>);

impl EdgeCounts {
    fn count(&mut self, body: &Body) {
        self.0.clear();
        self.0.resize(body.block_count(), 0);
        body.layout.iter().flat_map(|&block| body.successors(block)).for_each(|to| self.0[to.index()] += 1);
    }

    /// Whether one edge is all that refers to a block.
    #[inline]
    fn is_private(&self, body: &Body, block: Block) -> bool {
        self.0[block.index()] == 1 && body[block].address_label.is_none()
    }
}

/// Takes the blocks that have been emptied out of the layout.
fn unlist_empty_blocks(body: &mut Body) {
    let mut layout: Vec<Block> = std::mem::take(&mut body.layout);
    layout.retain(|&block| !body[block].insts.is_empty());
    body.layout = layout;
}

/// The target of a block's unconditional jump.
#[inline]
fn jump_target(body: &Body, block: Block) -> Option<Block> {
    let terminator = *body[block].insts.last()?;
    match (body[terminator].op, body.targets(terminator)) {
        (ir_core::Op::Br, &[target]) => Some(target),
        _ => None,
    }
}
