//! Which blocks of a caller seldom run, so that inlining there would only add size, and which run often.

use ir_core::analysis::{Cfg, Dominators, Loops};
use ir_core::{Block, Body, EntityRef, Inst, Module, Op};

use super::cost::Heat;

/// An edge is unlikely if its weight is less than this fraction of all its terminator's weights.
const UNLIKELY_ONE_IN: u64 = 100;

/// The blocks that can be reached without an exception or an unlikely edge, found when first asked for.
#[derive(Default)]
pub(super) struct HeatMap {
    is_warm: Vec<bool>,
    pending: Vec<Block>,
    loops: Option<Loops>,
}

impl HeatMap {
    /// Call this when the body has changed.
    pub fn forget(&mut self) {
        self.is_warm.clear();
        self.loops = None;
    }

    pub fn is_in_loop(&mut self, body: &Body, block: Block) -> bool {
        let find = || {
            let cfg = Cfg::new(body);
            Loops::new(&cfg, &Dominators::new(&cfg))
        };
        body.layout.len() > 1 && self.loops.get_or_insert_with(find).depth(block) > 0
    }

    pub fn of(&mut self, module: &Module, body: &Body, block: Block) -> Heat {
        if self.is_warm.is_empty() {
            self.search(module, body);
        }
        if !self.is_warm[block.index()] && body[block].insts.is_empty() {
            return Heat::Cold;
        }
        let terminator: Inst = body.terminator(block);
        let last: Inst = match body[terminator].op {
            Op::Invoke(_) => body.terminator(body.targets(terminator)[0]),
            _ => terminator,
        };
        match (body[last].op, self.is_warm[block.index()]) {
            (Op::Unreachable, _) => Heat::Final,
            (_, false) => Heat::Cold,
            (_, true) => Heat::Normal,
        }
    }

    fn search(&mut self, module: &Module, body: &Body) {
        self.is_warm.resize(body.block_count(), false);
        self.pending.push(body.entry());
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.is_warm[block.index()], true) {
                continue;
            }
            let terminator: Inst = body.terminator(block);
            let targets: &[Block] = body.targets(terminator);
            match (body[terminator].op, module.context.branch_weights(body, terminator)) {
                (Op::Invoke(_), _) => self.pending.push(targets[0]),
                (_, Some(weights)) => {
                    let least: u64 = weights.iter().sum::<u64>() / UNLIKELY_ONE_IN.max(2 * targets.len() as u64);
                    let likely = targets.iter().zip(weights).filter(|&(_, weight)| weight >= least);
                    self.pending.extend(likely.map(|(&target, _)| target));
                }
                (_, None) => self.pending.extend(targets),
            }
        }
    }
}
