//! Merges each block into its predecessor, where the one edge between them is the only way out and the only way in.

use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef, Inst, InstList, Op};

use super::{EdgeCounts, jump_target, unlist_empty_blocks};

#[derive(Default)]
pub(super) struct Chains {
    /// For a block that is merged, first its predecessor, and then the head of its chain.
    heads: Vec<Option<Block>>,
}

impl Chains {
    /// Returns whether it merged any. There must be no unreachable blocks.
    pub fn merge(&mut self, body: &mut Body, edges: &EdgeCounts, forwarding: &mut Forwarding) -> bool {
        let follower =
            |body: &Body, block: Block| jump_target(body, block).filter(|&next| edges.is_private(body, next));
        self.heads.clear();
        for &block in &body.layout {
            if let Some(next) = follower(body, block) {
                self.heads.resize(body.block_count(), None);
                self.heads[next.index()] = Some(block);
            }
        }
        if self.heads.is_empty() {
            return false;
        }
        for position in 0..body.layout.len() {
            let head: Block = body.layout[position];
            while let Some(next) = follower(body, head).filter(|_| self.heads[head.index()].is_none()) {
                append_block(body, head, next, forwarding);
                self.heads[next.index()] = Some(head);
            }
        }
        unlist_empty_blocks(body);
        for position in 0..body.layout.len() {
            let block: Block = body.layout[position];
            for index in 0..body.phi_prefix(block).len() {
                let phi: Inst = body[block].insts[index];
                body.targets_mut(phi).iter_mut().for_each(|from| *from = self.heads[from.index()].unwrap_or(*from));
            }
        }
        true
    }
}

/// Moves the instructions of `next` in place of the jump that ends `head`. Phis further on still name `next`.
pub(super) fn append_block(body: &mut Body, head: Block, next: Block, forwarding: &mut Forwarding) {
    let mut insts: InstList = std::mem::take(&mut body[next].insts);
    let jump: Inst = body.terminator(head);
    body[head].insts.pop();
    for &phi in &insts {
        match body[phi].op {
            Op::Phi => forwarding.insert(phi, body.operands(phi)[0]),
            Op::Removed => continue,
            _ => break,
        }
        body.remove(phi);
    }
    if let Some(&first) = insts.iter().find(|&&inst| !body.is_removed(inst)) {
        body.move_records(jump, first);
    }
    body[head].insts.append(&mut insts);
}
