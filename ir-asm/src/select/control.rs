//! Terminators: returns, branches and computed jumps.

use ir_core::{Block, Constant, HashMap, Inst, Op, Type, Value};

use super::Selector;
use super::compare::Test;
use crate::distinct;
use crate::mir::x86::Condition;
use crate::mir::{Bank, Kind, Reg, Rm};

/// How deep a tree of `and` and `or` is turned into branches.
const MAX_SHORT_CIRCUIT_DEPTH: u32 = 3;
/// How often two floats are taken to be unordered.
const UNORDERED_PROBABILITY: f32 = 1.0 / 1024.0;

/// The one block that all the `indirectbr`s of a function go through, so that each of its edges can hold code.
pub(super) struct Dispatch {
    block: Block,
    address: Reg,
    /// For each phi of a target, the register that brings its input. Empty if there is only one `indirectbr`.
    staged: Vec<(Inst, Reg)>,
    /// For each target, the block that its address means.
    ways: HashMap<Block, Block>,
}

impl Selector<'_> {
    pub(super) fn select_terminator(&mut self, inst: Inst) {
        let (operands, targets) = (self.body.operands(inst), self.body.targets(inst));
        match (self.body[inst].op, operands) {
            (Op::Br, &[condition]) if targets[0] != targets[1] => {
                self.select_branch(condition, [targets[0], targets[1]])
            }
            (Op::Br, _) => self.go_to(targets[0]),
            (Op::Ret, _) => self.select_return(operands),
            (Op::Switch, _) => self.select_switch(inst),
            (Op::IndirectBr, _) => self.select_indirect_branch(operands[0], targets),
            (Op::Invoke(_), _) => self.select_invoke(inst),
            (Op::CallBr(_), _) => self.select_call_branch(inst),
            (Op::Unreachable, _) => self.push_bare(Kind::Unreachable),
            (op, _) => _ = self.refuse(format!("the instruction `{}`", op.opcode().spelling())),
        }
        self.fill_edges();
    }

    fn select_branch(&mut self, condition: Value, targets: [Block; 2]) {
        let probability: f32 = self.input.profile.probability(self.block, 0);
        let ways: [Block; 2] = [self.edge(targets[0], probability), self.edge(targets[1], 1.0 - probability)];
        let (value, is_negated) = self.bare_condition(condition);
        match self.overflow_still_in_flags(value) {
            Some(flag) => self.branch(if is_negated { flag.inverse() } else { flag }, probability, ways[0], ways[1]),
            None => self.branch_on(condition, 1.0, probability, ways, 0),
        }
    }

    /// Branches on a condition, in a block that runs `share` times as often as the current IR block.
    fn branch_on(&mut self, condition: Value, share: f32, probability: f32, [taken, other]: [Block; 2], depth: u32) {
        let (value, is_negated) = self.bare_condition(condition);
        let Some((op, [first, second])) = self.short_circuit(value).filter(|_| depth < MAX_SHORT_CIRCUIT_DEPTH) else {
            let test: Test = self.test(condition);
            return self.branch_on_test(test, probability, [taken, other]);
        };
        let (probability, [taken, other]) =
            if is_negated { (1.0 - probability, [other, taken]) } else { (probability, [taken, other]) };
        // Each operand is taken to decide half of the cases that one operand can.
        let goes_on: f32 = 1.0 - if op == Op::And { 1.0 - probability } else { probability } / 2.0;
        let next: Block = self.new_block(share * goes_on);
        if op == Op::And {
            self.branch_on(first, share, goes_on, [next, other], depth + 1);
        } else {
            self.branch_on(first, share, 1.0 - goes_on, [taken, next], depth + 1);
        }
        self.label(next);
        let remaining: f32 = if op == Op::And { probability } else { probability / 2.0 };
        self.branch_on(second, share * goes_on, remaining / goes_on, [taken, other], depth + 1);
    }

    /// The operands of an `and` or an `or` of conditions, in either of its spellings, that is best done by branching.
    fn short_circuit(&self, value: Value) -> Option<(Op, [Value; 2])> {
        let inst: Inst = self.absorbable(value)?;
        match (self.body[inst].op, self.body.operands(inst)) {
            (op @ (Op::And | Op::Or), &[first, second]) => Some((op, [first, second])),
            (Op::Select, &[first, second, otherwise]) if otherwise == Constant::FALSE.into() => {
                Some((Op::And, [first, second]))
            }
            (Op::Select, &[first, if_true, second]) if if_true == Constant::TRUE.into() => {
                Some((Op::Or, [first, second]))
            }
            _ => None,
        }
    }

    /// Ends the block by going to the first target if the flags pass the test.
    pub(super) fn branch_on_test(&mut self, test: Test, probability: f32, [taken, other]: [Block; 2]) {
        match test {
            Test::Flag(condition) => self.branch(condition, probability, taken, other),
            Test::NotOrderedEqual => self.branch_on_test(Test::OrderedEqual, 1.0 - probability, [other, taken]),
            Test::OrderedEqual => {
                let equal: Block = self.new_block(probability);
                self.branch(Condition::Equal, probability, equal, other);
                self.label(equal);
                self.branch(Condition::Parity, UNORDERED_PROBABILITY, other, taken);
            }
        }
    }

    fn select_indirect_branch(&mut self, address: Value, targets: &[Block]) {
        let existing: Option<Dispatch> = self.entry.dispatch.take();
        let is_first: bool = existing.is_none();
        let mut dispatch: Dispatch = existing.unwrap_or_else(|| self.new_dispatch());
        if !dispatch.staged.is_empty() {
            let inputs = distinct(targets.iter().copied()).into_iter().flat_map(|target| self.phi_inputs(target));
            let inputs: HashMap<Inst, Value> = inputs.map(|input| (input.phi, input.value)).collect();
            for &(phi, staged) in &dispatch.staged {
                match inputs.get(&phi) {
                    Some(&value) => self.move_value_to(staged, value, self.body[phi].ty),
                    None => self.leave_undefined(staged),
                }
            }
        }
        self.move_value_to(dispatch.address, address, Type::PTR);
        self.jump(dispatch.block);
        if is_first {
            self.fill_dispatch(&mut dispatch);
        }
        self.entry.dispatch = Some(dispatch);
    }

    /// The reachable blocks that end in an `indirectbr`.
    fn indirect_sources(&self) -> Vec<Block> {
        let blocks = self.input.cfg.reverse_postorder().iter().copied();
        blocks.filter(|&block| self.body[self.body.terminator(block)].op == Op::IndirectBr).collect()
    }

    fn indirect_targets(&self) -> Vec<Block> {
        distinct(self.indirect_sources().into_iter().flat_map(|source| self.body.successors(source)).copied())
    }

    fn new_dispatch(&mut self) -> Dispatch {
        let sources: Vec<Block> = self.indirect_sources();
        let block: Block = self.new_block(1.0);
        self.out.blocks[block].frequency = sources.iter().map(|&source| self.out.blocks[source].frequency).sum();
        self.out.blocks[block].cold = sources.iter().all(|&source| self.out.blocks[source].cold);
        let body = self.body;
        let phis =
            self.indirect_targets().into_iter().filter(|_| sources.len() > 1).flat_map(|target| body.phis(target));
        let staged: Vec<(Inst, Reg)> = phis.map(|phi| (phi, self.new_home(body[phi].ty))).collect();
        let address: Reg = self.out.new_reg(Bank::Int);
        self.first_fresh = self.out.banks.len();
        Dispatch { block, address, staged, ways: HashMap::default() }
    }

    fn fill_dispatch(&mut self, dispatch: &mut Dispatch) {
        let targets: Vec<Block> = self.indirect_targets();
        let (share, is_staged) = (1.0 / targets.len() as f32, !dispatch.staged.is_empty());
        let way = |&target: &Block| if is_staged { self.new_block(share) } else { self.edge(target, share) };
        let ways: Vec<Block> = targets.iter().map(way).collect();
        dispatch.ways = targets.iter().copied().zip(ways.iter().copied()).collect();
        let list = self.out.target_lists.push(ways.clone());
        self.label(dispatch.block);
        self.push(Kind::JumpIndirect(list), Reg::NONE, Reg::NONE, Rm::Reg(dispatch.address));
        let mut staged = dispatch.staged.iter();
        for (target, way) in targets.into_iter().zip(ways).filter(|_| is_staged) {
            self.label(way);
            for &(phi, input) in staged.by_ref().take(self.body.phis(target).count()) {
                let home: Reg = self.home(phi);
                self.move_to(home, input, self.body[phi].ty);
            }
            self.jump(target);
        }
    }

    /// Where `indirectbr`s differ in their targets, the dispatch block opens paths that never run and that miss
    /// definitions. Giving every register a value at the entry keeps the code well formed.
    pub(super) fn cover_false_paths(&mut self) {
        let Some(target_count) = self.entry.dispatch.as_ref().map(|dispatch| dispatch.ways.len()) else { return };
        let has_fewer = |source: Block| distinct(self.body.successors(source).iter().copied()).len() < target_count;
        if self.indirect_sources().into_iter().any(has_fewer) {
            (0..self.first_fresh).for_each(|index| self.leave_undefined(Reg::virtual_at(index)));
        }
    }

    /// Says which machine block each `blockaddress` means.
    pub(super) fn label_address_taken_blocks(&mut self) {
        for &block in self.input.cfg.reverse_postorder() {
            if let Some(label) = self.body[block].address_label {
                let way: Option<&Block> = self.entry.dispatch.as_ref().and_then(|dispatch| dispatch.ways.get(&block));
                self.out.address_labels.push((label, way.copied().unwrap_or(block)));
            }
        }
    }
}
