//! Aggressive dead code elimination: keeps only what an effect depends on, so dead branches and cycles of phis go too.
//!
//! ```text
//!   br i1 %c, label %then, label %join        =>      br label %join
//! then:
//!   %unused = add i32 %x, 1
//!   br label %join
//! ```
//!
//! A block is live if it holds something live, or feeds a live phi. A branch is dead if every way from it comes to the
//! same live block first, which one backward sweep finds without post-dominators. The branch that closes a loop is
//! always live, since a loop may never end. A sweep is repeated only when a phi has brought an earlier answer into doubt.

use ir_core::analysis::{Cfg, Positions};
use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef, Inst, Module, Op};

use crate::pass::{Changed, FunctionPass, Job};

/// If the sweeps have not settled after this many, every branch is kept.
const MAX_SWEEPS: usize = 6;

#[derive(Default)]
pub(crate) struct Adce {
    is_live: Vec<bool>,
    is_block_live: Vec<bool>,
    /// For each block, the first live block that control comes to once it is entered.
    first_live: Vec<Block>,
    /// Each lifetime marker with its object, which it is live with.
    markers: Vec<(Inst, Inst)>,
    pending: Vec<Inst>,
    /// The position in reverse postorder of the last block that has become live during this sweep.
    latest_change: Option<u32>,
}

#[derive(Clone, Copy)]
struct Graph<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    positions: &'a Positions,
}

impl FunctionPass for Adce {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let mut changed: Changed = super::remove_unreachable_blocks(body, job);
        let (cfg, positions) = (job.cfg(body), job.positions(body));
        let graph = Graph { body, cfg: &cfg, positions: &positions };
        self.mark_roots(job.module, graph);
        if !(0..MAX_SWEEPS).any(|_| self.sweep(graph)) {
            body.layout.iter().for_each(|&block| self.mark(graph, body.terminator(block)));
            self.mark_markers(graph);
        }

        let (mut instructions, mut branches): (usize, usize) = (0, 0);
        for &block in cfg.reverse_postorder() {
            for index in 0..body[block].insts.len() {
                let inst: Inst = body[block].insts[index];
                if self.is_live[inst.index()] {
                } else if !body[inst].op.is_terminator() {
                    body.remove(inst);
                    instructions += 1;
                } else if !body.operands(inst).is_empty() {
                    body.make_jump(job.context, inst, self.first_live[body.targets(inst)[0].index()]);
                    branches += 1;
                }
            }
        }
        if instructions > 0 {
            body.sweep(job.context, &mut Forwarding::default());
            changed |= Changed::Instructions;
        }
        if branches > 0 {
            body.prune_cfg(job.context);
        }
        job.report.count("instructions removed", instructions);
        job.report.count("branches removed", branches);
        changed | Changed::ControlFlow.when(branches > 0)
    }
}

impl Adce {
    fn mark_roots(&mut self, module: &Module, graph: Graph<'_>) {
        let Graph { body, cfg, .. } = graph;
        self.is_live.clear();
        self.is_live.resize(body.inst_count(), false);
        self.is_block_live.clear();
        self.is_block_live.resize(body.block_count(), false);
        self.first_live.resize(body.block_count(), body.entry());
        self.markers.clear();
        for &block in &body.layout {
            for &inst in &body[block].insts {
                let is_root: bool = match body[inst].op {
                    Op::Br | Op::Switch => body.targets(inst).iter().any(|&to| cfg.position(to) <= cfg.position(block)),
                    _ if let Some(object) = module.marked_object(body, inst) => {
                        self.markers.push((inst, object));
                        false
                    }
                    _ => !self.is_live[inst.index()] && !module.is_removable(body, inst),
                };
                if is_root {
                    self.mark(graph, inst);
                }
            }
        }
    }

    /// Marks the branches that choose between live blocks, and returns whether all its answers still hold.
    fn sweep(&mut self, graph: Graph<'_>) -> bool {
        let mut is_settled: bool = true;
        self.mark_markers(graph);
        for (position, &block) in graph.cfg.reverse_postorder().iter().enumerate().rev() {
            let terminator: Inst = graph.body.terminator(block);
            self.first_live[block.index()] = block;
            if self.is_live[terminator.index()] {
                continue;
            }
            let mut ends = graph.body.targets(terminator).iter().map(|target| self.first_live[target.index()]);
            let first: Option<Block> = ends.next();
            if ends.any(|end| Some(end) != first) {
                self.latest_change = None;
                self.mark(graph, terminator);
                is_settled &= self.latest_change <= Some(position as u32);
            } else if !self.is_block_live[block.index()] {
                self.first_live[block.index()] = first.unwrap_or(block);
            }
        }
        is_settled
            && self.markers.iter().all(|(marker, object)| self.is_live[marker.index()] || !self.is_live[object.index()])
    }

    fn mark_markers(&mut self, graph: Graph<'_>) {
        for index in 0..self.markers.len() {
            let (marker, object): (Inst, Inst) = self.markers[index];
            if self.is_live[object.index()] {
                self.mark(graph, marker);
            }
        }
    }

    /// Marks an instruction and all that it uses.
    #[inline]
    fn mark(&mut self, Graph { body, cfg, positions }: Graph<'_>, root: Inst) {
        let mut next: Option<Inst> = (!std::mem::replace(&mut self.is_live[root.index()], true)).then_some(root);
        while let Some(inst) = next {
            for used in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                if !std::mem::replace(&mut self.is_live[used.index()], true) {
                    self.pending.push(used);
                }
            }
            let sources: &[Block] = if body[inst].op == Op::Phi { body.targets(inst) } else { &[] };
            for block in positions.block(inst).into_iter().chain(sources.iter().copied()) {
                if !std::mem::replace(&mut self.is_block_live[block.index()], true) {
                    self.latest_change = self.latest_change.max(Some(cfg.position(block)));
                }
            }
            next = self.pending.pop();
        }
    }
}
