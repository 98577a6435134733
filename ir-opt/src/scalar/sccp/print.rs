//! `print<sccp>`: what the solver finds for each value, and which blocks can't run.

use ir_core::print::Namer;
use ir_core::{Body, Inst, Type};

use super::{Fact, Solver, component_count, solve_alone};
use crate::pass::{Changed, FunctionPass, Job, display_name};

#[derive(Default)]
pub(crate) struct PrintLattice {
    solver: Solver,
}

impl FunctionPass for PrintLattice {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        solve_alone(&mut self.solver, body, job);
        let mut namer = Namer::new(job.module, body);
        job.report.line(format_args!("SCCP lattice for function '{}':", display_name(job.module, job.function)));
        body.params().for_each(|param| self.print_value(job, body, &mut namer, param));
        for &block in &body.layout {
            let can_run: bool = self.solver.can_run(block);
            job.report.line(format_args!("{}:{}", namer.block(block), if can_run { "" } else { " unreachable" }));
            for &inst in body[block].insts.iter().filter(|&&inst| can_run && body[inst].ty != Type::VOID) {
                self.print_value(job, body, &mut namer, inst);
            }
        }
        Changed::Nothing
    }
}

impl PrintLattice {
    fn print_value(&self, job: &mut Job<'_>, body: &Body, namer: &mut Namer<'_>, inst: Inst) {
        let (ty, original) = (body[inst].ty, self.solver.original(inst.into()));
        let describe = |component: usize| match self.solver.fact(job.context, inst.into(), component) {
            Fact::Unreached => "unreached".into(),
            Fact::Constant(constant) | Fact::OrUndef(constant) => format!("constant {}", namer.value(constant)),
            _ if original != inst.into() => format!("copy of {}", namer.value(original)),
            Fact::Range(_) if ty.is_ptr() => "not null".into(),
            Fact::Range(range) => format!("range {range}"),
            Fact::Varying => "varying".into(),
        };
        let facts: String = (0..component_count(job.context, ty)).map(describe).collect::<Vec<String>>().join("; ");
        job.report.line(format_args!("  {} = {facts}", namer.value(inst)));
    }
}
