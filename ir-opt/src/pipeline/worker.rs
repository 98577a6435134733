//! The one loop that runs passes on a function. It gives them all their analyses, timing, dumps and verification.

use ir_core::{AttrKind, AttrSet, AttrSetData, Body, Global, Module, activity};

use super::{Failure, Options, Step};
use crate::dump::{Observer, Unit};
use crate::interprocedural::inline::{Inliner, Session};
use crate::pass::{Analyses, Changed, FunctionPass, Job, PassKind, Report};

/// A body with fewer dead rows than this is not worth compacting.
const MIN_GARBAGE: usize = 64;

/// The module, as one thread has it.
pub(super) enum Host<'a, 'sink> {
    Shared(&'a Module),
    /// The only thread, which shows every step to an observer.
    Watched(&'a mut Module, &'a mut Observer<'sink>),
}

impl Host<'_, '_> {
    fn module(&self) -> &Module {
        match self {
            Self::Shared(module) => module,
            Self::Watched(module, _) => module,
        }
    }
}

/// One thread's state for one stage.
pub(super) struct Worker<'a> {
    steps: &'a [Step],
    session: Option<&'a Session>,
    options: &'a Options,
    /// For each step, made when first needed.
    passes: Vec<Option<Box<dyn FunctionPass>>>,
    inliner: Inliner,
    analyses: Analyses,
    report: Report,
}

impl<'a> Worker<'a> {
    pub fn new(steps: &'a [Step], session: Option<&'a Session>, options: &'a Options) -> Self {
        let (passes, report) = (steps.iter().map(|_| None).collect(), Report::new(options));
        Self { steps, session, options, passes, inliner: Inliner::default(), analyses: Analyses::default(), report }
    }

    /// Runs every step on one function, and returns what they reported, if anything.
    pub fn run(&mut self, mut host: Host<'_, '_>, function: Global) -> Result<Option<Box<Report>>, Failure> {
        activity::begin("", host.module().name(function));
        self.analyses.invalidate(Changed::ControlFlow);
        let is_optnone: bool =
            host.module().function_attrs(function).has(AttrKind::OptNone) && !self.options.ignore_optnone;
        let mut has_inlined: bool = false;
        for (index, step) in self.steps.iter().enumerate() {
            let is_inliner: bool = matches!(step.pass.kind, PassKind::Inliner(_));
            if (is_optnone && !step.pass.is_required && !is_inliner) || (step.needs_inlining && !has_inlined) {
                continue;
            }
            activity::switch_to(step.pass.name);
            let changed: Changed = match &mut host {
                Host::Shared(module) => self.run_step(module, index, function),
                Host::Watched(module, observer) => self.run_watched_step(module, observer, index, function)?,
            };
            has_inlined |= is_inliner && changed.any();
            if changed.any() {
                let body: &mut Body = &mut host.module().body_mut(function);
                self.collect_garbage(body);
                host.module().note_weight(function, body);
            }
        }
        // A watcher may yet print them.
        if let Host::Shared(module) = host {
            self.inliner.free_consumed(module);
        }
        Ok(self.report.take())
    }

    fn run_watched_step(
        &mut self,
        module: &mut Module,
        observer: &mut Observer<'_>,
        index: usize,
        function: Global,
    ) -> Result<Changed, Failure> {
        let (pass, unit) = (self.steps[index].pass, Unit::Function(function));
        if !observer.admit(module, pass, unit) {
            return Ok(Changed::Nothing);
        }
        observer.before(module, pass, unit);
        let changed: Changed = self.run_step(module, index, function);
        self.session.inspect(|session| session.commit_header(module, function));
        observer.forward_text(&mut self.report);
        observer.after(module, pass, unit, changed).map(|()| changed)
    }

    fn run_step(&mut self, module: &Module, index: usize, function: Global) -> Changed {
        let Step { pass, params, .. } = &self.steps[index];
        let body: &mut Body = &mut module.body_mut(function);
        if pass.needs.is_some_and(|needs| !needs.intersects(body.opcodes())) {
            return Changed::Nothing;
        }
        let merged: Option<AttrSet> = self.session.map(|session| session.header(module, function).attrs);
        let attrs: &AttrSetData =
            merged.map_or_else(|| module.function_attrs(function), |set| module.context.attrs(set));
        let changed: Changed = self.report.during(pass.name, |report| {
            let (context, analyses) = (&module.context, &mut self.analyses);
            let job: &mut Job<'_> = &mut Job { module, context, function, attrs, params, report, analyses };
            match (pass.kind, self.session) {
                (PassKind::Function(make), _) => self.passes[index].get_or_insert_with(make).run(body, job),
                (PassKind::Inliner(_), Some(session)) => self.inliner.run(session, body, job),
                _ => unreachable!("'{}' is a stage of its own", pass.name),
            }
        });
        self.analyses.invalidate(changed);
        changed
    }

    /// Renumbers a body once half of it is garbage, so that side tables stay in proportion to the code.
    fn collect_garbage(&mut self, body: &mut Body) {
        let live: usize = body.params().len() + body.live_inst_count();
        if body.inst_count() - live > live.max(MIN_GARBAGE) {
            self.report.during("(compaction)", |_| body.compact());
            self.analyses.invalidate(Changed::ControlFlow);
        }
    }
}
