//! Replacing values and dropping removed instructions, in one pass over a body.

use cranelift_entity::EntityRef;

use crate::{Block, Body, Context, DebugRecord, Inst, InstList, Op, Value};

/// Which values stand for which others. Chains are followed, and must not form a cycle.
#[derive(Clone, Debug, Default)]
pub struct Forwarding {
    /// For each instruction, its replacement or [`KEPT`]. The last entry is spare, for every other value.
    targets: Vec<Value>,
    replaced: Vec<Inst>,
}

/// No operand has these bits.
const KEPT: Value = Value::RESERVED;

impl Forwarding {
    /// Forgets every replacement, keeping the memory.
    pub fn clear(&mut self) {
        self.replaced.drain(..).for_each(|inst| self.targets[inst.index()] = KEPT);
    }

    pub fn is_empty(&self) -> bool {
        self.replaced.is_empty()
    }

    /// Notes that every use of `inst` is to become `value`. Does nothing if `value` already stands for `inst`.
    #[inline]
    pub fn insert(&mut self, inst: Inst, value: Value) {
        if self.targets.len() <= inst.index() + 1 {
            self.targets.resize(inst.index() + 64, KEPT);
        }
        let value: Value = self.resolve(value);
        self.targets[inst.index()] = if value == inst.into() { KEPT } else { value };
        self.replaced.push(inst);
    }

    /// The value that finally stands for `value`. Shortens the chain on the way.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut current: Value = value;
        while let Some(next) = self.step(current) {
            let after: Value = self.step(next).unwrap_or(next);
            let index: usize = current.index_or(self.targets.len());
            (self.targets[index], current) = (after, after);
        }
        current
    }

    /// Rewrites many values, without a branch for each.
    fn resolve_all(&mut self, values: &mut [Value]) {
        if self.is_empty() {
            return;
        }
        for position in 0..self.replaced.len() {
            let inst: Inst = self.replaced[position];
            self.targets[inst.index()] = self.step(inst.into()).map_or(KEPT, |next| self.resolve(next));
        }
        let (targets, spare): (&[Value], usize) = (&self.targets, self.targets.len() - 1);
        for value in values {
            let target: Value = targets[value.index_or(spare)];
            *value = std::hint::select_unpredictable(target == KEPT, *value, target);
        }
    }

    /// Rewrites the operands of one instruction.
    #[inline]
    pub fn resolve_operands(&mut self, body: &mut Body, inst: Inst) {
        for operand in body.operands_mut(inst) {
            *operand = self.resolve(*operand);
        }
    }

    #[inline]
    fn step(&self, value: Value) -> Option<Value> {
        self.targets.get(value.index_or(self.targets.len().wrapping_sub(1))).copied().filter(|&next| next != KEPT)
    }
}

impl Body {
    /// Carries out and clears `forwarding`, and drops removed instructions from their blocks.
    ///
    /// The debug records of a removed instruction move to the next one, and a record that mentions a removed
    /// instruction is put in terms of its operand, or else gets poison.
    pub fn sweep(&mut self, context: &Context, forwarding: &mut Forwarding) {
        for position in 0..self.layout.len() {
            let block: Block = self.layout[position];
            if self.has_records() {
                let insts: InstList = std::mem::take(&mut self[block].insts);
                self.sweep_records(context, &insts, forwarding);
                self[block].insts = insts;
            }
            self.unlist_removed(block);
        }
        forwarding.resolve_all(self.pool_mut());
        forwarding.clear();
        self.forget_former_forms();
    }

    fn sweep_records(&mut self, context: &Context, insts: &[Inst], forwarding: &mut Forwarding) {
        let mut pending: Vec<DebugRecord> = Vec::new();
        for &inst in insts {
            let mut records: Vec<DebugRecord> = self.take_records(inst);
            records.iter_mut().for_each(|record| self.salvage(context, record, forwarding));
            for value in records.iter_mut().flat_map(DebugRecord::values_mut) {
                *value = forwarding.resolve(*value);
                if let Some(gone) = value.as_inst().filter(|&inst| self.is_removed(inst)) {
                    *value = context.poison(self[gone].ty).into();
                }
            }
            if pending.is_empty() {
                pending = records;
            } else {
                pending.append(&mut records);
            }
            // Records may not stand before a phi or an exception pad.
            let can_hold: bool =
                !matches!(self[inst].op, Op::Removed | Op::Phi) && !self[inst].op.is(crate::Properties::PAD);
            if can_hold && !pending.is_empty() {
                *self.records_mut(inst) = std::mem::take(&mut pending);
            }
        }
    }

    /// Moves the debug records before `from` to the front of those before `to`. Call it before moving `from` elsewhere.
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        let records: Vec<DebugRecord> = self.take_records(from);
        if !records.is_empty() {
            self.records_mut(to).splice(0..0, records);
        }
    }
}
