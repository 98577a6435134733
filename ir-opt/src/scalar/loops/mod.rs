//! Passes over the natural loops of a function. Each handles all the loops in one run.

mod counted;
mod idiom;
mod indvars;
mod licm;
mod rotate;
mod selects;
mod simplify;
mod unroll;
mod vectorize;

use std::rc::Rc;

pub(crate) use idiom::LoopIdiom;
pub(crate) use indvars::IndVars;
use ir_core::analysis::{Cfg, Dominators, Loop, Loops};
use ir_core::{Block, Body, Context, Inst, KnownAttachment, Md};
pub(crate) use licm::Licm;
pub(crate) use rotate::LoopRotate;
pub(crate) use selects::SelectOptimize;
pub(crate) use simplify::LoopSimplify;
pub(crate) use unroll::LoopUnroll;
pub(crate) use vectorize::LoopVectorize;

use crate::pass::{Changed, Job};

/// The loops of a body, with the analyses that they come from.
struct Nest {
    cfg: Rc<Cfg>,
    dominators: Rc<Dominators>,
    loops: Rc<Loops>,
}

impl Nest {
    /// Runs `pass` if the body has loops, after removing its unreachable blocks.
    fn run(
        body: &mut Body,
        job: &mut Job<'_>,
        pass: impl FnOnce(&Nest, &mut Body, &mut Job<'_>) -> Changed,
    ) -> Changed {
        if body.layout.len() == 1 || job.loops(body).is_empty() {
            return Changed::Nothing;
        }
        let pruned: Changed = super::remove_unreachable_blocks(body, job);
        pruned | pass(&Nest::of(body, job), body, job)
    }

    fn of(body: &Body, job: &mut Job<'_>) -> Self {
        Self { cfg: job.cfg(body), dominators: job.dominators(body), loops: job.loops(body) }
    }

    /// The source of each edge into a loop from outside.
    fn entries(&self, of: Loop) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.loops.header(of)).iter().copied().filter(move |&from| !self.loops.contains(of, from))
    }

    /// The source of each edge back to a loop's header.
    fn latches(&self, of: Loop) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.loops.header(of)).iter().copied().filter(move |&from| self.loops.contains(of, from))
    }

    /// The one block that enters a loop, if it goes nowhere else.
    fn preheader(&self, body: &Body, of: Loop) -> Option<Block> {
        only(self.entries(of))
            .filter(|&block| body[body.terminator(block)].op == ir_core::Op::Br && body.successors(block).len() == 1)
    }

    /// Whether a block of a loop has an edge out of it.
    fn exits_from(&self, body: &Body, of: Loop, block: Block) -> bool {
        body.successors(block).iter().any(|&to| !self.loops.contains(of, to))
    }
}

/// The name of each option in the `!llvm.loop` of a latch's branch, and its number if it has one.
fn loop_options<'a>(
    context: &'a Context,
    body: &Body,
    branch: Inst,
) -> impl Iterator<Item = (&'a [u8], Option<u64>)> + use<'a> {
    let node: Option<Md> = context.attachment(body.notes(branch).attachments, KnownAttachment::Loop);
    node.into_iter().flat_map(|node| context.md_fields(node)).filter_map(|&option| {
        let (&name, rest) = context.md_fields(option).split_first()?;
        Some((context.md_bytes(name)?, rest.first().and_then(|&number| context.md_unsigned(number))))
    })
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
