//! Replacing values and dropping removed instructions, in one pass over a body.

use cranelift_entity::EntityRef;

use crate::{Block, Body, Context, DebugRecord, Inst, Op, Value};

/// Which values stand for which others. Chains are followed, and must not form a cycle.
#[derive(Clone, Debug, Default)]
pub struct Forwarding {
    /// An instruction that is not replaced maps to itself, or is beyond the end.
    targets: Vec<Value>,
}

impl Forwarding {
    /// Forgets every replacement, keeping the memory.
    pub fn clear(&mut self) {
        self.targets.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// Notes that every use of `inst` is to become `value`. Does nothing if `value` already stands for `inst`.
    #[inline]
    pub fn insert(&mut self, inst: Inst, value: Value) {
        if self.targets.len() <= inst.index() {
            let missing = self.targets.len()..inst.index() + 64;
            self.targets.extend(missing.map(|index| Value::from(Inst::new(index))));
        }
        self.targets[inst.index()] = self.resolve(value);
    }

    /// The value that finally stands for `value`. Shortens the chain on the way.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut current: Value = value;
        while let Some((inst, next)) = self.step(current) {
            current = self.step(next).map_or(next, |(_, after)| after);
            self.targets[inst.index()] = current;
        }
        current
    }

    /// Rewrites the operands of one instruction.
    #[inline]
    pub fn resolve_operands(&mut self, body: &mut Body, inst: Inst) {
        for operand in body.operands_mut(inst) {
            *operand = self.resolve(*operand);
        }
    }

    #[inline]
    fn step(&self, value: Value) -> Option<(Inst, Value)> {
        let inst: Inst = value.as_inst()?;
        self.targets.get(inst.index()).filter(|&&next| next != value).map(|&next| (inst, next))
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
            let mut insts: Vec<Inst> = std::mem::take(&mut self[block].insts);
            if self.has_records() {
                self.sweep_records(context, &insts, forwarding);
            }
            let has_replacements: bool = !forwarding.is_empty();
            insts.retain(|&inst| {
                if has_replacements {
                    forwarding.resolve_operands(self, inst);
                }
                !self.is_removed(inst)
            });
            self[block].insts = insts;
        }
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
