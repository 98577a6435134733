//! Runs a pipeline's stages.
//!
//! Functions are optimized in parallel. When the user watches the passes, through dumps, bisection or verification,
//! one thread takes them in a fixed order instead. The result is the same either way.

use ir_core::{Global, Module, activity, parallel, verify};

use super::worker::{Host, Worker};
use super::{Failure, Options, Pipeline, Stage, Step};
use crate::dump::{Dump, Observer, Unit};
use crate::interprocedural::inline::{Policy, Session};
use crate::pass::{Changed, ModuleJob, PassKind, Report};

struct Runner<'a> {
    module: &'a mut Module,
    options: &'a Options,
    observer: Observer<'a>,
    report: Report,
}

impl Pipeline {
    /// Runs the passes on a valid module. Dumps go to `sink` as they are made; statistics and remarks are returned.
    pub fn run(
        &self,
        module: &mut Module,
        options: &Options,
        sink: &mut dyn FnMut(Dump<'_>),
    ) -> Result<Report, Failure> {
        let observer = Observer::new(module, options, sink);
        let mut runner = Runner { module, options, observer, report: Report::new(options) };
        self.stages.iter().try_for_each(|stage| runner.run_stage(stage))?;
        Ok(runner.report)
    }
}

impl Runner<'_> {
    fn run_stage(&mut self, stage: &Stage) -> Result<(), Failure> {
        self.module.context.settle();
        let first: &Step = &stage.steps[0];
        match first.pass.kind {
            PassKind::Module(pass) => self.run_on_module(first, pass),
            PassKind::Function(_) => self.run_on_functions(&stage.steps, None),
            PassKind::Inliner(_) if first.params.has("only-mandatory") => self.run_inliner(stage, Policy::Mandatory),
            PassKind::Inliner(policy) => self.run_inliner(stage, policy),
            PassKind::Verify => match verify::module(self.module) {
                diagnostics if diagnostics.is_empty() => Ok(()),
                diagnostics => Err(Failure { culprit: None, diagnostics }),
            },
        }
    }

    fn run_on_module(
        &mut self,
        step: &Step,
        pass: impl FnOnce(&mut Module, &mut ModuleJob<'_>) -> Changed,
    ) -> Result<(), Failure> {
        if !self.observer.admit(self.module, step.pass, Unit::Module) {
            return Ok(());
        }
        self.observer.before(self.module, step.pass, Unit::Module);
        let changed: Changed = self.as_module_pass(step, pass);
        self.observer.forward_text(&mut self.report);
        self.observer.after(self.module, step.pass, Unit::Module, changed)
    }

    fn run_inliner(&mut self, stage: &Stage, policy: Policy) -> Result<(), Failure> {
        let (inliner, options): (&Step, &Options) = (&stage.steps[0], self.options);
        let session: Session =
            self.as_module_pass(inliner, |module, job| Session::new(module, policy, job.params, options));
        self.run_on_functions(&stage.steps, Some(&session))?;
        session.schedule.order().iter().for_each(|&function| session.commit_header(self.module, function));
        if inliner.params.has("before-globaldce") {
            return Ok(());
        }
        self.observer.before(self.module, inliner.pass, Unit::Module);
        let changed: Changed = self.as_module_pass(inliner, |module, job| session.delete_unused(module, job.report));
        self.observer.after(self.module, inliner.pass, Unit::Module, changed)
    }

    /// Does some work on the whole module in the name of a pass.
    fn as_module_pass<T>(&mut self, step: &Step, work: impl FnOnce(&mut Module, &mut ModuleJob<'_>) -> T) -> T {
        activity::begin(step.pass.name, b"");
        let (params, ignore_optnone) = (&step.params, self.options.ignore_optnone);
        let result: T = self
            .report
            .during(step.pass.name, |report| work(self.module, &mut ModuleJob { params, report, ignore_optnone }));
        self.module.commit_queued();
        result
    }

    fn run_on_functions(&mut self, steps: &[Step], session: Option<&Session>) -> Result<(), Failure> {
        let options: &Options = self.options;
        let new_worker = || Worker::new(steps, session, options);
        if self.observer.is_watching() {
            let (mut worker, functions): (Worker<'_>, Vec<Global>) =
                (new_worker(), self.module.definitions().collect());
            let run = |function: Global| {
                let report = worker.run(Host::Watched(self.module, &mut self.observer), function)?;
                self.report.absorb(report);
                Ok(())
            };
            match session {
                Some(session) => session.schedule.run_in_order(run)?,
                None => functions.into_iter().try_for_each(run)?,
            }
        } else {
            let module: &Module = self.module;
            let weight = |&function: &Global| module.weight(function);
            let run = |worker: &mut Worker<'_>, function: Global| worker.run(Host::Shared(module), function);
            let results: Vec<Result<Option<Box<Report>>, Failure>> = match session {
                Some(session) => session.schedule.run(module, new_worker, run),
                None => parallel::map(module.definitions(), weight, new_worker, run),
            };
            results.into_iter().try_for_each(|result| result.map(|report| self.report.absorb(report)))?;
        }
        self.module.commit_queued();
        self.observer.forward_text(&mut self.report);
        Ok(())
    }
}
