//! Edges. Phis become copies at the end of the block before, or in a block of the edge's own if that has several ways out.

use ir_core::analysis::{Cfg, Grouped};
use ir_core::{Block, Body, EntityRef, HashMap, Inst, Op, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::mir::{Kind, Reg, Rm};

/// Edges into one block share their copies if these are of at most this many constants.
const MAX_SHARED_INPUTS: usize = 2;

/// The value that a phi takes along one edge.
#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    target_position: u32,
    pub phi: Inst,
    pub value: Value,
}

pub(super) type PhiInputs = SmallVec<[PhiInput; 8]>;

/// The phi inputs of a function, and the blocks made for its edges.
#[derive(Default)]
pub(super) struct Edges {
    /// Keyed by source block, and sorted by target.
    inputs: Grouped<PhiInput>,
    unsorted: Vec<(usize, PhiInput)>,
    /// For each target, the last source that asked for a way there, and that way.
    latest: Vec<Option<(Block, Block)>>,
    shared: HashMap<(Block, [Option<Value>; MAX_SHARED_INPUTS]), Block>,
    /// The edge blocks that the current terminator has named but not yet filled, with their targets.
    unfilled: Vec<(Block, Block)>,
}

impl Edges {
    pub fn survey(&mut self, body: &Body, cfg: &Cfg) {
        self.unsorted.clear();
        if body.opcodes().contains(Opcode::Phi) {
            for (target_position, &block) in (0..).zip(cfg.reverse_postorder()) {
                for phi in body.phis(block) {
                    self.unsorted.extend(
                        body.pairs(phi).map(|(value, from)| (from.index(), PhiInput { target_position, phi, value })),
                    );
                }
            }
        }
        self.inputs.rebuild(body.block_count(), self.unsorted.iter().copied());
        self.latest.clear();
        self.latest.resize(body.block_count(), None);
        self.shared.clear();
    }
}

impl Selector<'_> {
    /// What the phis of `target` take when control comes from the current block.
    pub(super) fn phi_inputs(&self, target: Block) -> PhiInputs {
        let all: &[PhiInput] = self.scratch.edges.inputs.get(self.block.index());
        let position: u32 = self.input.cfg.position(target);
        let from_here = all[all.partition_point(|input| input.target_position < position)..].iter().copied();
        let mut inputs: PhiInputs = from_here.take_while(|input| input.target_position == position).collect();
        inputs.dedup_by_key(|input| input.phi);
        inputs.retain(|input| self.state(input.phi).uses != 0);
        inputs
    }

    /// The block to branch to for `target`, which the current block reaches with this probability. Call
    /// [`Self::fill_edges`] after the terminator.
    pub(super) fn edge(&mut self, target: Block, probability: f32) -> Block {
        let existing: Option<Block> = match self.scratch.edges.latest[target.index()] {
            Some((source, way)) if source == self.block => Some(way),
            _ => None,
        };
        let way: Block = existing.unwrap_or_else(|| self.new_way_to(target));
        self.scratch.edges.latest[target.index()] = Some((self.block, way));
        if way != target {
            let (source, destination) = (self.out.blocks[self.block], self.out.blocks[target]);
            let info = &mut self.out.blocks[way];
            info.frequency += source.frequency * probability;
            info.cold &= source.cold || destination.cold;
        }
        way
    }

    fn new_way_to(&mut self, target: Block) -> Block {
        let inputs: PhiInputs = self.phi_inputs(target);
        if inputs.is_empty() && !self.body.is_pad(target) {
            return target;
        }
        let is_shareable: bool =
            inputs.len() <= MAX_SHARED_INPUTS && inputs.iter().all(|input| input.value.is_constant());
        let key = (target, std::array::from_fn(|index| inputs.get(index).map(|input| input.value)));
        if let Some(&shared) = self.scratch.edges.shared.get(&key).filter(|_| is_shareable) {
            return shared;
        }
        let way: Block = self.new_block(0.0);
        self.out.blocks[way].cold = true;
        self.scratch.edges.unfilled.push((way, target));
        if is_shareable {
            self.scratch.edges.shared.insert(key, way);
        }
        way
    }

    /// Appends the blocks that [`Self::edge`] has named.
    pub(super) fn fill_edges(&mut self) {
        for index in 0..self.scratch.edges.unfilled.len() {
            let (way, target) = self.scratch.edges.unfilled[index];
            self.label(way);
            if let Some(pad) = self.landing_pad(target) {
                self.receive_exception(pad);
            }
            self.go_to(target);
        }
        self.scratch.edges.unfilled.clear();
    }

    pub(super) fn landing_pad(&self, block: Block) -> Option<Inst> {
        let first: Inst = self.body[block].insts[self.body.phi_prefix(block).len()];
        matches!(self.body[first].op, Op::LandingPad(_)).then_some(first)
    }

    fn receive_exception(&mut self, pad: Inst) {
        for (index, reg) in [(0, Reg::RAX), (1, Reg::RDX)] {
            if let Some(ty) = self.context.member_type(self.body[pad].ty, index).filter(|_| self.state(pad).uses != 0) {
                let home: Reg = self.member_home(pad, index as u32);
                self.move_to(home, reg, ty);
            }
        }
    }

    /// Ends the block with the copies for the phis of `target`, and a jump there.
    pub(super) fn go_to(&mut self, target: Block) {
        let inputs: PhiInputs = self.phi_inputs(target);
        // The copies happen at once, so a phi that another one reads is set aside first.
        let set_aside = |input: &PhiInput| {
            let source: Inst = self.without_aliases(input.value).as_inst()?;
            let is_overwritten: bool =
                self.body[source].op == Op::Phi && self.state(source).block == target && source != input.phi;
            is_overwritten.then(|| {
                let copy: Reg = self.new_home(self.body[source].ty);
                self.move_value_to(copy, source.into(), self.body[source].ty);
                copy
            })
        };
        let copies: SmallVec<[Option<Reg>; 8]> = inputs.iter().map(set_aside).collect();
        self.first_fresh = self.out.banks.len();
        for (input, copy) in inputs.iter().zip(copies) {
            let (home, ty) = (self.home(input.phi), self.body[input.phi].ty);
            match copy {
                Some(copy) => self.move_to(home, copy, ty),
                None => self.move_value_to(home, input.value, ty),
            }
        }
        self.jump(target);
    }

    /// Puts an IR value into a register or an `x86_fp80` slot.
    pub(super) fn move_value_to(&mut self, dst: Reg, value: Value, ty: Type) {
        let src: Reg = match self.without_aliases(value).as_constant() {
            // An undefined `i1` must still be 0 or 1.
            Some(_) if self.context.is_undef_or_poison(value) && ty != Type::I1 => {
                return self.leave_undefined(dst);
            }
            Some(constant) => self.make_constant(constant),
            None => self.reg(value),
        };
        if src != dst {
            self.move_to(dst, src, ty);
        }
    }

    /// Says that a register has a value from here on, without giving it one.
    pub(super) fn leave_undefined(&mut self, reg: Reg) {
        if reg.slot().is_none() {
            self.push(Kind::Undefined, reg, Reg::NONE, Rm::None);
        }
    }
}
