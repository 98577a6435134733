//! Dead code elimination: removes instructions that have no effect and no user.
//!
//! ```text
//! %a = mul i32 %x, 3      =>      ret i32 %x
//! ret i32 %x
//! ```
//!
//! Counts uses, then removes from a worklist. A cycle of phis keeps itself alive here; `adce` removes it. Linear time.

use ir_core::edit::Forwarding;
use ir_core::{Body, EntityRef, Inst, Module, Op, Value};

use crate::facts::Subject;
use crate::facts::math_calls::is_quiet_math_call;
use crate::pass::{Changed, FunctionPass, Job};

#[derive(Default)]
pub(crate) struct Dce {
    /// How often each instruction is used, other than by a lifetime marker.
    use_counts: Vec<u32>,
    /// Each lifetime marker with the object that it marks.
    markers: Vec<(Inst, Inst)>,
    unused: Vec<Inst>,
}

impl FunctionPass for Dce {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let (module, function) = (job.module, job.function);
        let is_harmless = |body: &Body, inst: Inst| is_quiet_math_call(Subject { module, function, body }, inst);
        let removed: usize = self.remove(module, body, |_, _| true, is_harmless);
        job.report.count("instructions removed", removed);
        Changed::Instructions.when(removed > 0)
    }
}

impl Dce {
    /// Removes from a swept body the unused instructions that `is_eligible` accepts, and all that only they used.
    /// Returns their number.
    pub fn remove_unused(
        &mut self,
        module: &Module,
        body: &mut Body,
        is_eligible: impl Fn(&Body, Inst) -> bool,
    ) -> usize {
        self.remove(module, body, is_eligible, |_, _| false)
    }

    /// As [`Self::remove_unused`], where `is_harmless` accepts more than an instruction's attributes do.
    fn remove(
        &mut self,
        module: &Module,
        body: &mut Body,
        is_eligible: impl Fn(&Body, Inst) -> bool,
        is_harmless: impl Fn(&Body, Inst) -> bool,
    ) -> usize {
        self.count_uses(module, body);
        self.unused.retain(|&inst| self.use_counts[inst.index()] == 0 && is_eligible(body, inst));
        let mut removed: usize = 0;
        while let Some(inst) = self.unused.pop() {
            if module.is_removable(body, inst) || is_harmless(body, inst) {
                self.release_operands(body, inst);
                body.remove(inst);
                removed += 1;
            }
        }
        if removed > 0 {
            for &(marker, object) in &self.markers {
                if body.is_removed(object) {
                    body.remove(marker);
                }
            }
            body.sweep(&module.context, &mut Forwarding::default());
        }
        removed
    }

    /// Also lists in `unused` the instructions that could be removed if they were.
    fn count_uses(&mut self, module: &Module, body: &Body) {
        let spare: usize = body.inst_count();
        self.use_counts.clear();
        self.use_counts.resize(spare + 1, 0);
        self.markers.clear();
        self.unused.resize(spare, Inst::new(0));
        let mut listed: usize = 0;
        body.insts().for_each(|inst| {
            let op: Op = body[inst].op;
            self.unused[listed] = inst;
            listed += usize::from(!matches!(op, Op::Store(_) | Op::Br));
            match module.marked_object(body, inst) {
                Some(object) => self.markers.push((inst, object)),
                None => body.for_each_operand(inst, |used| self.use_counts[used.index_or(spare)] += 1),
            }
        });
        self.unused.truncate(listed);
    }

    fn release_operands(&mut self, body: &Body, inst: Inst) {
        for used in used_insts(body, inst) {
            self.use_counts[used.index()] -= 1;
            if self.use_counts[used.index()] == 0 {
                self.unused.push(used);
            }
        }
    }
}

fn used_insts(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    body.operands(inst).iter().copied().filter_map(Value::as_inst)
}
