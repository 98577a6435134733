//! Loop rotation: turns `while (c) body` into `if (c) do body while (c)`, by giving the edges into the loop their own
//! copy of its header.
//!
//! Each round then ends in one branch instead of two, and the body is sure to run once the loop is entered, so its
//! invariant loads can be hoisted. Linear time.

use ir_core::analysis::Loop;
use ir_core::{Block, Body, KnownAttachment, Op};
use smallvec::SmallVec;

use super::{Nest, only};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Duplicator, duplication_cost};

const MAX_HEADER_COST: usize = 12;
/// Each copy takes time in proportion to the edges of the blocks next to it.
const MAX_EDGES: usize = 256;

#[derive(Default)]
pub(crate) struct LoopRotate {
    duplicator: Duplicator,
}

impl FunctionPass for LoopRotate {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, |nest, body, job| {
            let chosen: Vec<Loop> =
                nest.loops.all().rev().filter(|&current| is_worth_rotating(job, nest, body, current)).collect();
            let mut new_tops: Vec<(Block, Block)> = Vec::new();
            for &current in &chosen {
                new_tops.extend(separate_from_inner_loop(nest, body, current));
            }
            if !new_tops.is_empty() {
                body.place_blocks_after(new_tops.iter().copied());
                job.invalidate(Changed::ControlFlow);
            }
            let headers: Vec<Block> = chosen.iter().map(|&current| nest.loops.header(current)).collect();
            let nest: Nest = Nest::of(body, job);
            headers.iter().for_each(|&header| self.rotate(job, &nest, body, header));
            job.report.count("loops rotated", headers.len());
            self.duplicator.finish(body, job)
        })
    }
}

impl LoopRotate {
    fn rotate(&mut self, job: &Job<'_>, nest: &Nest, body: &mut Body, header: Block) {
        let all: SmallVec<[(Block, Block); 8]> = self.duplicator.predecessors(&nest.cfg, header);
        let outside = all.iter().filter(|&&(_, original)| !nest.dominators.dominates(header, original));
        let mut sources: SmallVec<[Block; 4]> = outside.map(|&(from, _)| from).collect();
        sources.sort_unstable();
        self.duplicator.duplicate(job.context, body, header, &sources, None);
        self.duplicator.leave_invariants_to_copy(body, header);

        // The header's branch now closes the loop, so it takes over the loop's options.
        let attachments = |block: Block| body.notes(body.terminator(block)).attachments;
        let options = all
            .iter()
            .filter(|&&(from, _)| sources.binary_search(&from).is_err())
            .find_map(|&(latch, _)| job.context.attachment(attachments(latch), KnownAttachment::Loop));
        if let Some(node) =
            options.filter(|_| job.context.attachment(attachments(header), KnownAttachment::Loop).is_none())
        {
            body.set_attachment(job.context, body.terminator(header), KnownAttachment::Loop, node);
        }
    }
}

fn is_worth_rotating(job: &Job<'_>, nest: &Nest, body: &Body, current: Loop) -> bool {
    let header: Block = nest.loops.header(current);
    let is_small = |&block: &Block| nest.cfg.predecessors(block).len() <= MAX_EDGES;
    let can_redirect = |from: Block| {
        matches!(body[body.terminator(from)].op, Op::Br | Op::Switch) && body.successors(from).len() <= MAX_EDGES
    };
    body[body.terminator(header)].op == Op::Br
        && nest.exits_from(body, current, header)
        && !only(nest.latches(current)).is_some_and(|latch| is_loop_test(nest, body, current, latch))
        && !body.successors(header).contains(&header)
        && body.successors(header).iter().all(is_small)
        && nest.entries(current).all(can_redirect)
        && duplication_cost(job.module, body, header, MAX_HEADER_COST).is_some()
}

/// Whether a latch decides between another round and leaving, other than to end the program or to throw.
fn is_loop_test(nest: &Nest, body: &Body, current: Loop, latch: Block) -> bool {
    let leaves = |&to: &Block| {
        !nest.loops.contains(current, to) && body[body.terminator(to)].op != Op::Unreachable && !body.is_pad(to)
    };
    body.successors(latch).iter().any(leaves)
}

/// The block after the header becomes the new header, so it must not be another loop's. If it is, this puts a block
/// between the two, and returns it with the header.
fn separate_from_inner_loop(nest: &Nest, body: &mut Body, current: Loop) -> Option<(Block, Block)> {
    let (header, branch) = (nest.loops.header(current), body.terminator(nest.loops.header(current)));
    let side: usize =
        body.targets(branch).iter().position(|&to| nest.loops.contains(current, to) && nest.loops.is_header(to))?;
    let inner: Block = body.targets(branch)[side];
    let top: Block = body.create_jump_block(inner, branch);
    body.targets_mut(branch)[side] = top;
    body.rename_predecessor(inner, header, top);
    Some((header, top))
}
