//! The table of computations that have been seen, for finding an equal one that dominates.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use ir_core::analysis::Dominators;
use ir_core::{Block, Body, Inst};

#[derive(Clone, Copy)]
struct Computation {
    hash: u32,
    inst: Inst,
    block: Block,
}

/// The walk never comes back under a block that it has left, so an entry that does not dominate is simply overwritten.
#[derive(Default)]
pub(super) struct Numbering {
    table: HashTable<Computation>,
}

impl Numbering {
    pub fn reset(&mut self, body: &Body) {
        // Clearing takes time in proportion to the capacity, which a larger function may have left.
        if self.table.capacity() > 8 * body.inst_count() + 256 {
            self.table = HashTable::with_capacity(body.inst_count() / 2);
        }
        self.table.clear();
    }

    /// An instruction that computes the same as `inst` and dominates it. If there is none, `inst` is entered.
    pub fn find_or_add(&mut self, body: &Body, dominators: &Dominators, inst: Inst, block: Block) -> Option<Inst> {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        (body[inst].op.opcode(), body[inst].ty).hash(&mut hasher);
        body.operands(inst).iter().for_each(|operand| operand.hash(&mut hasher));
        let new = Computation { hash: hasher.finish() as u32, inst, block };
        let is_equal = |old: &Computation| {
            old.hash == new.hash
                && (body[old.inst].op, body[old.inst].ty) == (body[inst].op, body[inst].ty)
                && body.operands(old.inst).iter().eq(body.operands(inst))
                && body.targets(old.inst).iter().eq(body.targets(inst))
                && (body[inst].op != ir_core::Op::Phi || old.block == block)
        };
        let spread = |computation: &Computation| u64::from(computation.hash) * 0x1_0000_0001;
        match self.table.entry(spread(&new), is_equal, spread) {
            Entry::Occupied(old) if dominators.dominates(old.get().block, block) => return Some(old.get().inst),
            Entry::Occupied(mut old) => *old.get_mut() = new,
            Entry::Vacant(free) => drop(free.insert(new)),
        }
        None
    }
}
