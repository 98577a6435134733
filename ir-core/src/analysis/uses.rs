//! Who uses each instruction, and where each instruction is. A body keeps neither.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::Grouped;
use crate::{Block, Body, Inst};

/// The users of each instruction and parameter. Debug records are not users.
#[derive(Clone, Debug, Default)]
pub struct Users {
    users: Grouped<Inst>,
    pairs: Vec<(u32, Inst)>,
}

impl Users {
    pub fn new(body: &Body) -> Self {
        let mut users = Self::default();
        users.rebuild(body);
        users
    }

    /// As [`Self::new`], reusing this one's memory.
    pub fn rebuild(&mut self, body: &Body) {
        self.pairs.clear();
        body.insts().for_each(|user| {
            let used = body.operands(user).iter().filter_map(|operand| operand.as_inst());
            self.pairs.extend(used.map(|used| (used.as_u32(), user)));
        });
        self.users.rebuild(body.inst_count(), self.pairs.iter().map(|&(used, user)| (used as usize, user)));
    }

    /// The users in layout order, once for each use. An instruction newer than the analysis has none.
    #[inline]
    pub fn of(&self, inst: Inst) -> &[Inst] {
        self.users.get(inst.index())
    }
}

/// The block that holds each instruction, and its index there.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    places: Vec<(PackedOption<Block>, u32)>,
}

impl Positions {
    pub fn new(body: &Body) -> Self {
        let mut positions = Self::default();
        positions.rebuild(body);
        positions
    }

    /// As [`Self::new`], reusing this one's memory.
    pub fn rebuild(&mut self, body: &Body) {
        self.places.clear();
        self.places.resize(body.inst_count(), (None.into(), 0));
        for &block in &body.layout {
            for (index, inst) in body[block].insts.iter().enumerate() {
                self.places[inst.index()] = (block.into(), index as u32);
            }
        }
    }

    /// The block of an instruction. Parameters, garbage and instructions newer than the analysis have none.
    #[inline]
    pub fn block(&self, inst: Inst) -> Option<Block> {
        self.places.get(inst.index())?.0.expand()
    }

    /// How many instructions come before this one in its block.
    #[inline]
    pub fn index(&self, inst: Inst) -> u32 {
        self.places[inst.index()].1
    }
}
