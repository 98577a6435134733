//! `instsimplify`, `instcombine`, `early-cse` and `gvn`: one walk down the dominator tree that gives each instruction
//! its simplest form and then looks for an equal one that has already run.
//!
//! ```text
//! %a = add i32 %x, 1                      %b = add i32 %x, 3
//! %b = add i32 %a, 2              =>      store i32 %b, ptr %p
//! store i32 %b, ptr %p                    ret i32 %b
//! %c = load i32, ptr %p
//! ret i32 %c
//! ```
//!
//! The four passes differ in which parts of the walk they use. Operands come before their users, and an instruction
//! that a rule makes is simplified at once, so one walk is enough and there is no worklist. Use counts are kept exact,
//! so what a rewrite leaves unused goes at once too. Every search has a cap, so the time is linear.

mod conditions;
mod memory;
mod numbering;
mod rules;
mod uses;
mod walk;

use ir_core::Body;

use self::walk::{Combiner, Scratch};
use crate::pass::{Changed, FunctionPass, Job};

/// What a walk may do besides replacing an instruction with a constant or one of its inputs.
#[derive(Clone, Copy, Default)]
struct Powers {
    /// Make new instructions.
    creates: bool,
    /// Reuse equal instructions and known contents of memory, and learn from branch conditions.
    reuses: bool,
    /// Carry the contents of memory past writes to other places, and fold branches.
    is_global: bool,
}

fn walk(scratch: &mut Scratch, body: &mut Body, job: &mut Job<'_>, powers: Powers) -> Changed {
    let pruned: Changed = super::remove_unreachable_blocks(body, job);
    pruned | Combiner::run(scratch, body, job, powers)
}

#[derive(Default)]
pub(crate) struct InstSimplify(Scratch);

impl FunctionPass for InstSimplify {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        walk(&mut self.0, body, job, Powers::default())
    }
}

#[derive(Default)]
pub(crate) struct InstCombine(Scratch);

impl FunctionPass for InstCombine {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        walk(&mut self.0, body, job, Powers { creates: true, ..Powers::default() })
    }
}

#[derive(Default)]
pub(crate) struct EarlyCse(Scratch);

impl FunctionPass for EarlyCse {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        walk(&mut self.0, body, job, Powers { reuses: true, ..Powers::default() })
    }
}

/// With the parameter `combine`, it does the work of `instcombine` in the same walk.
#[derive(Default)]
pub(crate) struct Gvn(Scratch);

impl FunctionPass for Gvn {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        walk(&mut self.0, body, job, Powers { creates: job.params.has("combine"), reuses: true, is_global: true })
    }
}
