//! Exact use counts, kept up to date as instructions are made, changed and replaced.

use ir_core::edit::Forwarding;
use ir_core::{Body, EntityRef, Inst, Module, Properties, Value};

/// How far above a replaced instruction its operands are expected to go with it.
const MAX_LEAVING_DEPTH: u32 = 1;

/// A use of a replaced instruction counts for its replacement.
#[derive(Default)]
pub(super) struct Uses {
    counts: Vec<u32>,
    pub forwarding: Forwarding,
    /// Instructions that had no use at some point. Rules may still pick them up, so they are not removed at once.
    maybe_unused: Vec<Inst>,
    /// An entry for each use that goes if the rules at work succeed.
    pub leaving: Vec<Inst>,
}

impl Uses {
    pub fn reset(&mut self, body: &Body) {
        body.count_uses(&mut self.counts);
    }

    #[inline]
    pub fn count(&self, inst: Inst) -> u32 {
        self.counts[inst.index()]
    }

    /// How many uses are left if the rules at work succeed.
    pub fn lasting_count(&self, inst: Inst) -> usize {
        (self.count(inst) as usize).saturating_sub(self.leaving.iter().filter(|&&used| used == inst).count())
    }

    /// Notes that `user` is about to be replaced, and with it the computations that only it uses.
    pub fn note_leaving(&mut self, body: &Body, user: Inst, depth: u32) {
        for used in body.operands(user).iter().filter_map(|operand| operand.as_inst()) {
            self.leaving.push(used);
            if depth < MAX_LEAVING_DEPTH && body[used].op.is(Properties::PURE) && self.lasting_count(used) == 0 {
                self.note_leaving(body, used, depth + 1);
            }
        }
    }

    /// Takes in an instruction that has just been made.
    pub fn add_new(&mut self, body: &Body, inst: Inst) {
        self.counts.resize(body.inst_count(), 0);
        body.operands(inst).iter().for_each(|&operand| self.add(operand, 1));
        self.maybe_unused.push(inst);
    }

    #[inline]
    pub fn add(&mut self, value: Value, count: u32) {
        if let Some(inst) = value.as_inst() {
            self.counts[inst.index()] += count;
        }
    }

    /// Forgets one use of `value`.
    #[inline]
    pub fn release(&mut self, value: Value) {
        if let Some(inst) = self.forwarding.resolve(value).as_inst() {
            self.counts[inst.index()] -= 1;
            if self.counts[inst.index()] == 0 {
                self.maybe_unused.push(inst);
            }
        }
    }

    pub fn remove(&mut self, body: &mut Body, inst: Inst) {
        body.operands(inst).iter().for_each(|&operand| self.release(operand));
        body.remove(inst);
    }

    /// Removes `inst`, and gives its uses to `value`.
    pub fn replace(&mut self, body: &mut Body, inst: Inst, value: Value) {
        self.remove(body, inst);
        let count: u32 = std::mem::take(&mut self.counts[inst.index()]);
        self.add(value, count);
        self.forwarding.insert(inst, value);
    }

    /// Removes what has lost its last use.
    #[inline]
    pub fn remove_unused(&mut self, module: &Module, body: &mut Body) {
        while let Some(inst) = self.maybe_unused.pop() {
            if self.count(inst) == 0 && module.is_removable(body, inst) {
                self.remove(body, inst);
            }
        }
    }
}
