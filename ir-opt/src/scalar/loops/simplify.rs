//! Gives each loop a preheader: one block that all ways into the loop pass, and that leads nowhere else. Code that is
//! taken out of the loop goes there. Linear time.

use ir_core::analysis::Loop;
use ir_core::{Block, Body, EntityRef, Flags, Inst, Op, Value};
use smallvec::SmallVec;

use super::Nest;
use crate::pass::{Changed, FunctionPass, Job};

#[derive(Default)]
pub(crate) struct LoopSimplify;

impl FunctionPass for LoopSimplify {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, add_preheaders)
    }
}

/// Leaves out the loops that are entered by an edge that can't be split.
pub(super) fn add_preheaders(nest: &Nest, body: &mut Body, job: &mut Job<'_>) -> Changed {
    let can_redirect =
        |body: &Body, from: Block| matches!(body[body.terminator(from)].op, Op::Br | Op::Switch | Op::Invoke(_));
    let mut preheaders: Vec<Option<(Loop, Block)>> = Vec::new();
    for current in nest.loops.all() {
        let header: Block = nest.loops.header(current);
        if nest.preheader(body, current).is_none()
            && !body.is_pad(header)
            && nest.entries(current).all(|from| can_redirect(body, from))
        {
            preheaders.resize(nest.cfg.block_count(), None);
            preheaders[header.index()] = Some((current, create_preheader(nest, body, current)));
            job.report.count("preheaders inserted", 1);
        }
    }
    if preheaders.is_empty() {
        return Changed::Nothing;
    }
    for block in std::mem::take(&mut body.layout) {
        for target in body.targets_mut(body.terminator(block)) {
            let entered = preheaders[target.index()].filter(|&(current, _)| !nest.loops.contains(current, block));
            *target = entered.map_or(*target, |(_, preheader)| preheader);
        }
        body.layout.extend(preheaders[block.index()].map(|(_, preheader)| preheader).into_iter().chain([block]));
    }
    job.invalidate(Changed::ControlFlow);
    Changed::ControlFlow
}

/// A block that jumps to a loop's header, and merges what its phis get from outside.
fn create_preheader(nest: &Nest, body: &mut Body, current: Loop) -> Block {
    let header: Block = nest.loops.header(current);
    let preheader: Block = body.create_jump_block(header, body[header].insts[body.phi_prefix(header).len()]);
    let mut merged: Vec<Inst> = Vec::new();
    for phi in body.phis(header).collect::<SmallVec<[Inst; 8]>>() {
        let (values, sources): (SmallVec<[Value; 4]>, SmallVec<[Block; 4]>) =
            body.pairs(phi).filter(|&(_, from)| !nest.loops.contains(current, from)).unzip();
        let mut initial: Value = values[0];
        if values.iter().any(|&value| value != initial) {
            merged.push(body.create(Op::Phi, body[phi].ty, Flags::NONE, &values, &sources));
            initial = merged[merged.len() - 1].into();
        }
        body.retain_pairs(phi, |_, from| nest.loops.contains(current, from));
        body.add_pair(phi, initial, preheader);
    }
    body[preheader].insts.insert_many(0, merged);
    preheader
}
