//! The order of blocks, after Pettis and Hansen.
//!
//! Jumps to blocks that only jump are forwarded first. Then edges become fall-throughs, heaviest first, which chains
//! blocks together and turns a loop so that its test is at the bottom. Chains keep their original order, cold ones last.

use ir_core::{Block, EntityRef, PackedOption};

use crate::mir::{BlockInfo, Function, Kind};

/// Falling through instead of jumping saves an instruction too, so such an edge counts double.
const JUMP_WEIGHT: f32 = 2.0;
/// A block is aligned if jumps back to it are this frequent, and this many times more frequent than falling into it.
const ALIGNED_FREQUENCY: f32 = 6.0;
const ALIGNED_RATIO: f32 = 4.0;

/// How much work to put into the order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ordering {
    AsSelected,
    ByFrequency,
    /// By frequency, with hot loops aligned.
    ForSpeed,
}

#[derive(Clone, Copy, Default)]
struct Link {
    is_reachable: bool,
    is_aligned: bool,
    has_previous: bool,
    next: PackedOption<Block>,
    /// For the first or last block of a chain, the block at its other end.
    other_end: PackedOption<Block>,
    /// For the first block of a chain, the lowest block in it.
    earliest: u32,
    position: u32,
}

/// The blocks that are emitted, in order.
#[derive(Default)]
pub(crate) struct Layout {
    pub(super) order: Vec<Block>,
    links: Vec<Link>,
    forwarded: Vec<Block>,
    edges: Vec<(f32, Block, Block)>,
}

impl Layout {
    pub fn arrange(&mut self, function: &mut Function, ordering: Ordering) {
        self.forward_empty_blocks(function);
        function.table_labels.sort_by_key(|&(_, block)| block);
        function.address_labels.sort_by_key(|&(_, block)| block);
        self.find_reachable(function);
        if ordering == Ordering::AsSelected || self.order.len() == 1 {
            return;
        }
        self.list_edges(function);
        self.chain(function);
        if ordering == Ordering::ForSpeed {
            self.align_loops(function);
        }
    }

    pub(super) fn is_aligned(&self, block: Block) -> bool {
        self.links[block.index()].is_aligned
    }

    fn forward_empty_blocks(&mut self, function: &mut Function) {
        self.forwarded.clear();
        self.forwarded.extend(function.blocks.keys());
        // Going backward, a forward jump's target is final. A jump back is forwarded by one step only.
        for (block, info) in function.blocks.iter().skip(1).rev() {
            if let [_, only] = &function.insts[info.insts()]
                && let Kind::Jump(target) = only.kind
            {
                self.forwarded[block.index()] = self.forwarded[target.index()];
            }
        }
        function.redirect(|block| self.forwarded[block.index()]);
    }

    /// Lists, in their original order, the blocks that can run or whose address is taken.
    fn find_reachable(&mut self, function: &Function) {
        self.links.clear();
        self.links.resize(function.blocks.len(), Link::default());
        self.order.clear();
        self.order.push(Block::new(0));
        self.order.extend(function.address_labels.iter().map(|&(_, block)| block));
        self.order.extend(function.table_labels.iter().map(|&(_, block)| block));
        while let Some(block) = self.order.pop() {
            if !std::mem::replace(&mut self.links[block.index()].is_reachable, true) {
                self.order.extend(function.successors(block));
            }
        }
        self.order.extend(function.blocks.keys().filter(|block| self.links[block.index()].is_reachable));
    }

    fn list_edges(&mut self, function: &Function) {
        self.edges.clear();
        for &from in &self.order {
            let frequency: f32 = function.blocks[from].frequency;
            match function.terminator(from).kind {
                Kind::Jump(to) | Kind::Invoke(_, [to, _]) => self.edges.push((frequency * JUMP_WEIGHT, from, to)),
                Kind::CallBranch(..) => self.edges.push((frequency * JUMP_WEIGHT, from, function.successors(from)[0])),
                Kind::Branch { likelihood, targets: [first, second], .. } => {
                    let share = |likelihood: u16| frequency * f32::from(likelihood / 2) / f32::from(u16::MAX / 2);
                    // Between equal edges, the one to the earlier block wins.
                    let mut edges = [(share(likelihood), from, first), (share(!likelihood), from, second)];
                    edges.sort_by_key(|edge| edge.2);
                    self.edges.extend(edges);
                }
                _ => {}
            }
        }
        self.edges.sort_by(|first, second| second.0.total_cmp(&first.0));
    }

    fn chain(&mut self, function: &Function) {
        for &block in &self.order {
            let link: &mut Link = &mut self.links[block.index()];
            (link.other_end, link.earliest) = (block.into(), block.as_u32());
        }
        for &(_, from, to) in &self.edges {
            let (tail, head) = (self.links[from.index()], self.links[to.index()]);
            let (Some(first), Some(last)) = (tail.other_end.expand(), head.other_end.expand()) else { continue };
            let is_same_heat: bool = function.blocks[from].cold == function.blocks[to].cold;
            if tail.next.is_none() && !head.has_previous && first != to && is_same_heat {
                self.links[from.index()].next = to.into();
                self.links[to.index()].has_previous = true;
                self.links[last.index()].other_end = first.into();
                let first: &mut Link = &mut self.links[first.index()];
                (first.other_end, first.earliest) = (last.into(), first.earliest.min(head.earliest));
            }
        }
        let mut heads: Vec<Block> =
            self.order.drain(..).filter(|block| !self.links[block.index()].has_previous).collect();
        heads.sort_unstable_by_key(|&head| (function.blocks[head].cold, self.links[head.index()].earliest));
        for head in heads {
            self.order.extend(std::iter::successors(Some(head), |block| self.links[block.index()].next.expand()));
        }
    }

    fn align_loops(&mut self, function: &Function) {
        for (position, block) in (0..).zip(&self.order) {
            self.links[block.index()].position = position;
        }
        for &(_, from, to) in &self.edges {
            let position: u32 = self.links[to.index()].position;
            let Some(&previous) = self.order[..position as usize].last() else { continue };
            let (source, target): (BlockInfo, BlockInfo) = (function.blocks[from], function.blocks[to]);
            let falls_in: bool = function.successors(previous).iter().take(2).any(|&successor| successor == to);
            let falling_in: f32 = if falls_in { function.blocks[previous].frequency } else { 0.0 };
            let frequency: f32 = source.frequency.min(target.frequency);
            let goes_back: bool = self.links[from.index()].position >= position;
            let is_hot: bool = frequency >= ALIGNED_FREQUENCY && frequency >= ALIGNED_RATIO * falling_in;
            self.links[to.index()].is_aligned |= goes_back && is_hot && !source.cold;
        }
    }
}
