//! Renumbering a body densely, so that side tables shrink to what is still there.

use cranelift_entity::EntityRef;

use crate::{Block, BlockData, Body, DebugRecord, Inst, InstData, Op, Type, Value};

impl Body {
    /// Drops all garbage, and numbers the blocks and instructions in layout order. The body must have been swept.
    /// Every id from before, and every analysis, is invalid afterwards. A removed parameter is dropped too.
    pub fn compact(&mut self) {
        let kept: Vec<Inst> = self.params().filter(|&param| !self.is_removed(param)).collect();
        let params: Vec<Type> = kept.iter().map(|&param| self[param].ty).collect();
        let mut values: Vec<Value> = vec![crate::Constant::NULL.into(); self.inst_count()];
        let mut count: usize = 0;
        kept.iter().copied().chain(self.insts()).for_each(|inst| {
            values[inst.index()] = Inst::new(count).into();
            count += 1;
        });
        let blocks: Vec<Block> = self.block_positions();
        let renumber = |value: &mut Value| *value = value.as_inst().map_or(*value, |inst| values[inst.index()]);

        let mut dense: Body = Body::with_capacity(&params, count - params.len());
        dense.take_names_of(self);
        dense.params().zip(kept).for_each(|(new, old)| *dense.notes_mut(new) = *self.notes(old));
        for old_block in std::mem::take(&mut self.layout) {
            let mut data: BlockData = std::mem::take(&mut self[old_block]);
            for slot in &mut data.insts {
                let (old, InstData { op, ty, flags, .. }) = (*slot, self[*slot]);
                debug_assert!(op != Op::Removed, "the body has been swept");
                let new: Inst = dense.create(op, ty, flags, self.operands(old), self.targets(old));
                dense.operands_mut(new).iter_mut().for_each(renumber);
                dense.targets_mut(new).iter_mut().for_each(|target| *target = blocks[target.index()]);
                *dense.notes_mut(new) = *self.notes(old);
                if !self.records(old).is_empty() {
                    let mut records: Vec<DebugRecord> = self.take_records(old);
                    records.iter_mut().flat_map(DebugRecord::values_mut).for_each(renumber);
                    *dense.records_mut(new) = records;
                }
                *slot = new;
            }
            let block: Block = dense.append_block();
            dense[block] = data;
        }
        *self = dense;
    }

    /// As [`Self::compact`], but much cheaper if only the blocks are out of order, as they are after reading text.
    pub fn number_in_order(&mut self) {
        let in_order = (self.params().len()..self.inst_count()).map(Inst::new);
        if self.layout.len() < self.block_count() || !self.insts().eq(in_order.clone()) {
            return self.compact();
        }
        if self.layout.is_sorted() {
            return;
        }
        let mut positions: Vec<Block> = self.block_positions();
        in_order
            .for_each(|inst| self.targets_mut(inst).iter_mut().for_each(|target| *target = positions[target.index()]));
        for block in (0..positions.len()).map(Block::new) {
            self.layout[block.index()] = block;
            // Each exchange puts one block in its place.
            while positions[block.index()] != block {
                let other: Block = positions[block.index()];
                let data: BlockData = std::mem::take(&mut self[block]);
                self[block] = std::mem::replace(&mut self[other], data);
                positions.swap(block.index(), other.index());
            }
        }
    }

    /// For each block in the layout, its position there.
    fn block_positions(&self) -> Vec<Block> {
        let mut positions: Vec<Block> = vec![Block::new(0); self.block_count()];
        for (position, block) in self.layout.iter().enumerate() {
            positions[block.index()] = Block::new(position);
        }
        positions
    }
}
