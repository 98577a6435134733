//! Sparse conditional constant propagation (Wegman and Zadeck): finds values and feasible edges together, assuming
//! the best of both until shown otherwise.
//!
//! ```text
//! loop:
//!   %x = phi i32 [1, %entry], [%y, %loop]         loop:
//!   %y = mul i32 %x, %x                     =>      br i1 %c, label %loop, label %done
//!   br i1 %c, label %loop, label %done            done:
//! done:                                             ret i32 1
//!   ret i32 %y
//! ```
//!
//! Besides constants it tracks integer ranges, null pointers, the fields of structs, and which values are copies of
//! others. Branch conditions and assumptions narrow a value where they hold. Each value changes a bounded number of
//! times, so the time is linear. `ipsccp` runs the same solver on every function and passes facts between them.

mod agenda;
mod guards;
mod lattice;
mod print;
mod rewrite;
mod solver;
mod transfer;

use ir_core::Body;

pub(crate) use self::lattice::{Cell, Fact};
pub(crate) use self::print::PrintLattice;
pub(crate) use self::rewrite::Rewriter;
pub(crate) use self::solver::{Solver, component_count, component_type};
use crate::pass::{Changed, FunctionPass, Job};

#[derive(Default)]
pub(crate) struct Sccp {
    solver: Solver,
    rewriter: Rewriter,
}

impl FunctionPass for Sccp {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        solve_alone(&mut self.solver, body, job);
        self.rewriter.rewrite(&self.solver, job.module, job.function, body, job.report)
    }
}

fn solve_alone(solver: &mut Solver, body: &Body, job: &mut Job<'_>) {
    let subject = job.subject(body);
    solver.prepare(subject, &job.cfg(body), &job.dominators(body));
    solver.start(subject);
    solver.solve(subject);
}
