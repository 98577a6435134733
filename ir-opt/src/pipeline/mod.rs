//! Pipelines: which passes run, in what order, and over what.

mod levels;
mod run;
mod syntax;
mod worker;

use std::fmt;

use ir_core::Diagnostic;
use regex::Regex;

pub use self::syntax::SyntaxError;
use crate::dump::Dumps;
use crate::pass::{Params, Pass, PassKind};

/// A sequence of passes. Parse one from LLVM's `-passes=` syntax; printing it gives that syntax again.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    stages: Vec<Stage>,
}

/// Passes that run together: one module pass, or several that all run on one function before the next is begun. If
/// the first is an inliner, callees come before their callers.
#[derive(Clone, Debug)]
struct Stage {
    steps: Vec<Step>,
    /// Whether the next function pass joins it.
    is_open: bool,
}

/// One use of a pass.
#[derive(Clone, Debug)]
struct Step {
    pass: &'static Pass,
    params: Params,
    /// Inside `if-inlined(...)`: it skips the functions that the stage's inliner has not changed.
    needs_inlining: bool,
}

/// How to run a pipeline.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Replaces the threshold of `inline`.
    pub inline_threshold: Option<i64>,
    /// Optimizes `optnone` functions too.
    pub ignore_optnone: bool,
    /// Verifies the IR after every pass.
    pub verify_each: bool,
    /// Runs only this many optional passes, counting each function apart, and tells of each. Negative for no limit.
    pub bisect_limit: Option<i64>,
    pub statistics: bool,
    pub timing: bool,
    /// The passes whose remarks on transformations are wanted.
    pub passed_remarks: Option<Regex>,
    /// The passes whose remarks on missed transformations are wanted.
    pub missed_remarks: Option<Regex>,
    pub dumps: Dumps,
}

/// Invalid IR, found while a pipeline ran.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The pass that made valid IR invalid, which is a bug. `None` if the `verify` pass found the fault.
    pub culprit: Option<&'static str>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Pipeline {
    /// Whether any pass would change a function that is not `optnone`.
    pub fn optimizes(&self) -> bool {
        self.stages.iter().flat_map(|stage| &stage.steps).any(|step| !step.pass.is_required)
    }

    fn push(&mut self, step: Step) {
        match self.stages.last_mut() {
            Some(stage) if stage.is_open && matches!(step.pass.kind, PassKind::Function(_)) => stage.steps.push(step),
            _ => self.stages.push(Stage { is_open: step.pass.may_lead_function_passes(), steps: vec![step] }),
        }
    }

    fn close_stage(&mut self) {
        if let Some(stage) = self.stages.last_mut() {
            stage.is_open = false;
        }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.stages.iter().map(Stage::to_string).collect::<Vec<String>>().join(","))
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = |steps: &[Step]| {
            let group = |steps: &[Step]| {
                let list: String = steps.iter().map(Step::to_string).collect::<Vec<String>>().join(",");
                format!("{}({list})", if steps[0].needs_inlining { "if-inlined" } else { "function" })
            };
            steps.chunk_by(|a, b| a.needs_inlining == b.needs_inlining).map(group).collect::<Vec<String>>().join(",")
        };
        let (first, rest): (&Step, &[Step]) = (&self.steps[0], &self.steps[1..]);
        match first.pass.kind {
            PassKind::Function(_) => formatter.write_str(&groups(&self.steps)),
            PassKind::Inliner(_) if !rest.is_empty() => write!(formatter, "cgscc({first},{})", groups(rest)),
            _ if first.pass.may_lead_function_passes() => write!(formatter, "cgscc({first})"),
            _ => first.fmt(formatter),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |&(name, number): &(&str, Option<i64>)| number.map_or(name.into(), |it| format!("{name}={it}"));
        match &self.params.0[..] {
            [] => formatter.write_str(self.pass.name),
            params => {
                write!(formatter, "{}<{}>", self.pass.name, params.iter().map(show).collect::<Vec<_>>().join(";"))
            }
        }
    }
}
