//! Putting new blocks on edges and cutting blocks in two.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::analysis::Grouped;
use crate::{Block, Body, Flags, Inst, Name, Op, Properties, Type};

impl Body {
    /// Splits each edge from a block with several successors to one with several predecessors, where that can be done.
    /// Returns the number of new blocks.
    pub fn split_critical_edges(&mut self) -> usize {
        let mut edges_into: Vec<u32> = vec![0; self.block_count()];
        self.layout.iter().flat_map(|&block| self.successors(block)).for_each(|to| edges_into[to.index()] += 1);
        self.split_edges(|body, from, to| {
            body.successors(from).len() > 1 && edges_into[to.index()] > 1 && body.can_split_edge(from, to)
        })
    }

    /// Whether valid IR can have a block on this edge.
    pub fn can_split_edge(&self, from: Block, to: Block) -> bool {
        self[self.terminator(from)].op != Op::IndirectBr && !self.is_pad(to)
    }

    /// Whether a block begins an exception handler.
    pub fn is_pad(&self, block: Block) -> bool {
        let first: Option<&Inst> = self[block].insts.get(self.phi_prefix(block).len());
        first.is_some_and(|&first| self[first].op.is(Properties::PAD))
    }

    /// Puts a block that only jumps on each edge that `wanted` accepts, and returns the number of new blocks. Edges
    /// between the same two blocks share one, which is laid out after their source. Linear time.
    pub fn split_edges(&mut self, mut wanted: impl FnMut(&Body, Block, Block) -> bool) -> usize {
        let mut splits: Vec<(Block, Block, Block)> = Vec::new();
        let mut latest: Vec<Option<(Block, Block)>> = vec![None; self.block_count()];
        for position in 0..self.layout.len() {
            let from: Block = self.layout[position];
            let terminator: Inst = self.terminator(from);
            for index in 0..self.targets(terminator).len() {
                let to: Block = self.targets(terminator)[index];
                let middle: Block = match latest[to.index()] {
                    Some((source, middle)) if source == from => middle,
                    _ if wanted(self, from, to) => {
                        let middle: Block = self.create_edge_block(from, to);
                        splits.push((from, middle, to));
                        middle
                    }
                    _ => to,
                };
                latest[to.index()] = Some((from, middle));
                self.targets_mut(terminator)[index] = middle;
            }
        }
        if !splits.is_empty() {
            self.reroute_phis(&splits);
            self.place_blocks_after(splits.iter().map(|&(from, middle, _)| (from, middle)));
        }
        splits.len()
    }

    fn create_edge_block(&mut self, from: Block, to: Block) -> Block {
        let middle: Block = self.create_jump_block(to, self.terminator(from));
        if self[from].name != Name::NONE || self[to].name != Name::NONE {
            let name: Vec<u8> = [self.name_bytes(self[from].name), self.name_bytes(self[to].name)].join(&b'.');
            self[middle].name = self.add_name(&[&name, b"_crit_edge"]);
        }
        middle
    }

    /// A block that is not yet in the layout and only jumps to `target`, with the debug location of `origin`.
    pub fn create_jump_block(&mut self, target: Block, origin: Inst) -> Block {
        let block: Block = self.create_block();
        let jump: Inst = self.create_like(origin, Op::Br, Type::VOID, Flags::NONE, &[], &[target]);
        self[block].insts.push(jump);
        block
    }

    /// For each source, new block and target, makes the target's phis name the new block, once.
    fn reroute_phis(&mut self, splits: &[(Block, Block, Block)]) {
        let by_target = splits.iter().map(|&(from, middle, to)| (to.index(), (from, middle)));
        let by_target: Grouped<(Block, Block)> = Grouped::new(self.block_count(), by_target);
        let mut new_sources: Vec<PackedOption<Block>> = vec![None.into(); self.block_count()];
        let mut named_by: Vec<PackedOption<Inst>> = vec![None.into(); self.block_count()];
        for position in 0..self.layout.len() {
            let block: Block = self.layout[position];
            let moved: &[(Block, Block)] = by_target.get(block.index());
            moved.iter().for_each(|&(from, middle)| new_sources[from.index()] = middle.into());
            for index in 0..if moved.is_empty() { 0 } else { self.phi_prefix(block).len() } {
                let phi: Inst = self[block].insts[index];
                self.retain_pairs(phi, |_, from| {
                    new_sources[from.index()].is_none()
                        || std::mem::replace(&mut named_by[from.index()], phi.into()) != phi.into()
                });
                for from in self.targets_mut(phi) {
                    *from = new_sources[from.index()].expand().unwrap_or(*from);
                }
            }
            moved.iter().for_each(|&(from, _)| new_sources[from.index()] = None.into());
        }
    }

    /// Lays out the second block of each pair after the first, which is in the layout or placed by another pair.
    pub fn place_blocks_after(&mut self, pairs: impl Iterator<Item = (Block, Block)> + Clone) {
        let followers: Grouped<Block> = Grouped::new(self.block_count(), pairs.map(|(old, new)| (old.index(), new)));
        let mut pending: Vec<Block> = std::mem::take(&mut self.layout);
        pending.reverse();
        while let Some(block) = pending.pop() {
            self.layout.push(block);
            pending.extend(followers.get(block.index()).iter().rev());
        }
    }

    /// Moves the instructions of `block` from `index` on to a new block, to which `block` then jumps. The new block is
    /// not yet in the layout. Takes time in proportion to what moves and to the phis of the successors.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let tail: Block = self.create_block();
        self[tail].insts = self[block].insts.drain(index..).collect();
        let jump: Inst = self.create_like(self[tail].insts[0], Op::Br, Type::VOID, Flags::NONE, &[], &[tail]);
        self[block].insts.push(jump);
        let mut successors: Vec<Block> = self.successors(tail).to_vec();
        successors.sort_unstable();
        successors.dedup();
        successors.into_iter().for_each(|successor| self.rename_predecessor(successor, block, tail));
        tail
    }

    /// Makes the phis of `block` say `new` where they say `old`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        for index in 0..self.phi_prefix(block).len() {
            let phi: Inst = self[block].insts[index];
            self.targets_mut(phi).iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
        }
    }

    /// As [`Self::create_like`], for a call of an intrinsic, which is declared if need be.
    pub fn create_intrinsic_call(
        &mut self,
        module: &crate::Module,
        origin: Inst,
        intrinsic: crate::Intrinsic,
        result: Type,
        arguments: &[crate::Value],
    ) -> Inst {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&it| self.value_type(&module.context, it)).collect();
        let (callee, signature) = module.declare_intrinsic(intrinsic, result, &types);
        let mut operands: SmallVec<[crate::Value; 8]> = arguments.into();
        operands.push(module.address_of(callee).into());
        self.create_like(origin, Op::Call(signature, crate::TailKind::None), result, Flags::NONE, &operands, &[])
    }

    /// As [`Self::create`], for an instruction that has the source position and debug location of `origin`.
    #[inline]
    pub fn create_like(
        &mut self,
        origin: Inst,
        op: Op,
        ty: Type,
        flags: Flags,
        operands: &[crate::Value],
        targets: &[Block],
    ) -> Inst {
        let inst: Inst = self.create(op, ty, flags, operands, targets);
        let crate::Notes { offset, location, .. } = *self.notes(origin);
        *self.notes_mut(inst) = crate::Notes { offset, location, ..crate::Notes::default() };
        inst
    }
}
