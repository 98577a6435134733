//! Inlining: replaces a call by the callee's code, or by its value.
//!
//! ```text
//! define internal i32 @twice(i32 %x) {
//!   %y = shl i32 %x, 1
//!   ret i32 %y
//! }
//! %r = call i32 @twice(i32 %a)        =>      %y.i = shl i32 %a, 1
//! ```
//!
//! Callees are finished before their callers, the function passes that follow `inline` included, so code is
//! simplified before it is copied. As in Julia's inliner, each caller has two phases: [`decide`] settles every call
//! site, and [`splice`] carries out all the decisions in one rebuild. Copied calls that have learnt something, such as
//! their target, get another round. Budgets on rounds, growth and nesting keep the time linear.

mod attributes;
mod copy;
mod cost;
mod decide;
mod evaluate;
mod heat;
mod legality;
mod locations;
mod remarks;
mod residue;
mod schedule;
mod splice;
mod summary;
mod targets;
mod unwind;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ir_core::{AttrKind, Body, EntityRef, Global, Module};

use self::attributes::Header;
use self::cost::Thresholds;
use self::decide::{Decider, Site};
use self::residue::Residue;
pub(crate) use self::schedule::Schedule;
use self::splice::Splicer;
use self::summary::Summary;
use super::{References, UseCounts, globaldce};
use crate::Options;
use crate::pass::{Changed, Job, Params, Report};

/// How often calls that were copied into a caller are looked at in turn.
const MAX_ROUNDS: usize = 6;

/// Which calls are inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// Those marked `alwaysinline`.
    #[default]
    Mandatory,
    /// Also those that the cost model accepts.
    Profitable,
}

/// What all threads share during one run of the inliner over a module.
pub(crate) struct Session {
    pub schedule: Schedule,
    policy: Policy,
    thresholds: Thresholds,
    ignore_optnone: bool,
    /// The module flag of this name: any function that is not `dso_local` may be replaced at load time.
    semantic_interposition: bool,
    /// As they were before anything was inlined.
    use_counts: Vec<UseCounts>,
    functions: Vec<FunctionState>,
}

#[derive(Default)]
struct FunctionState {
    /// Set once calls have been inlined into it.
    header: OnceLock<Header>,
    /// Made when a caller first asks, by which time the body is final.
    summary: OnceLock<Box<Summary>>,
    lost_a_call: AtomicBool,
}

impl Session {
    pub fn new(module: &Module, policy: Policy, params: &Params, options: &Options) -> Self {
        let references = References::new(module);
        let use_counts: Vec<UseCounts> = references.use_counts();
        Self {
            schedule: Schedule::new(module, &references, &use_counts),
            policy,
            thresholds: Thresholds::new(params, options.inline_threshold),
            ignore_optnone: options.ignore_optnone,
            semantic_interposition: module.has_semantic_interposition(),
            use_counts,
            functions: std::iter::repeat_with(FunctionState::default).take(module.global_count()).collect(),
        }
    }

    /// A function's attributes and personality, with what inlining has added.
    pub fn header(&self, module: &Module, function: Global) -> Header {
        self.functions[function.index()].header.get().copied().unwrap_or_else(|| Header::of(module, function))
    }

    /// Stores a function's header in the module, which is not possible while threads share it.
    pub fn commit_header(&self, module: &mut Module, function: Global) {
        if let Some(header) = self.functions[function.index()].header.get() {
            header.store(module, function);
        }
    }

    /// Deletes the functions that inlining has left unused.
    pub fn delete_unused(&self, module: &mut Module, report: &mut Report) -> Changed {
        let may_go = |module: &Module, global: Global| {
            let lost_a_call = |state: &FunctionState| state.lost_a_call.load(Ordering::Relaxed);
            module[global].linkage.is_discardable()
                && module[global].as_function().is_some()
                && (self.functions.get(global.index()).is_some_and(lost_a_call)
                    || module.function_attrs(global).has(AttrKind::AlwaysInline))
        };
        if !module.globals().iter().any(|&global| may_go(module, global)) {
            return Changed::Nothing;
        }
        let deleted: usize = globaldce::delete_unused(module, may_go);
        report.count("functions deleted", deleted);
        Changed::ControlFlow.when(deleted > 0)
    }

    fn note_lost_call(&self, function: Global) {
        let flag: &AtomicBool = &self.functions[function.index()].lost_a_call;
        // Each write would take the cache line from the other cores.
        if !flag.load(Ordering::Relaxed) {
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// The summary of a finished function, whose body this is.
    fn summary(&self, module: &Module, function: Global, body: &Body, scratch: &mut Residue) -> &Summary {
        self.functions[function.index()].summary.get_or_init(|| {
            let bonus: i64 = if self.has_one_use(module, function) { cost::LAST_CALL_BONUS } else { 0 };
            let limit: i64 = self.thresholds.most_affordable(body.params().len()).saturating_add(bonus);
            Box::new(Summary::new(module, Some(function), body, scratch, limit))
        })
    }

    /// Whether a function will be deleted once the only call that it had is gone.
    fn has_one_use(&self, module: &Module, function: Global) -> bool {
        let UseCounts { calls, others } = self.use_counts[function.index()];
        (calls, others) == (1, 0) && module[function].linkage.is_local() && module[function].comdat.is_none()
    }
}

/// One thread's scratch.
#[derive(Default)]
pub(crate) struct Inliner {
    decider: Decider,
    splicer: Splicer,
    sites: Vec<Site>,
}

impl Inliner {
    /// Resolves the calls in one function.
    pub fn run(&mut self, session: &Session, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let mut changed = Changed::Nothing;
        self.sites.clear();
        self.decider.begin(session, body, job, &mut self.sites);
        for _ in 0..MAX_ROUNDS {
            changed |= self.decider.decide(session, body, job, &mut self.sites);
            if self.decider.plan.is_empty() {
                break;
            }
            changed |= self.splicer.splice(session, body, job, &mut self.decider.plan, &mut self.sites);
        }
        if changed.any() || self.decider.header.is_saturated {
            session.functions[job.function.index()].header.get_or_init(|| self.decider.header);
        }
        changed
    }

    /// Frees the bodies of the functions whose only call the last run has inlined. They are deleted in the end.
    pub fn free_consumed(&mut self, module: &Module) {
        self.decider.consumed.drain(..).for_each(|function| *module.body_mut(function) = Body::default());
    }
}
