//! Watching a pipeline: dumps of the IR around passes, bisection, and verification after each pass.
//!
//! The banners are LLVM's, so scripts that cut up its dumps can cut up ours.

mod analyses;
mod diff;

use ir_core::print::{self, Revisions};
use ir_core::{Diagnostic, Global, Module, verify};

pub(crate) use self::analyses::{DotCfg, PrintDominators, PrintLiveness, PrintLoops};
use crate::pass::{Changed, Pass, PassKind, Report, display_name};
use crate::pipeline::{Failure, Options};

/// The longest part of a file's name that comes from a function's.
const MAX_NAME_LENGTH: usize = 100;

/// Which dumps are wanted.
#[derive(Clone, Debug, Default)]
pub struct Dumps {
    pub before: Selection,
    pub after: Selection,
    /// Dump after each pass that changes something.
    pub changes: Option<Changes>,
    /// Show the whole module even around a function pass.
    pub module_scope: bool,
    /// The names of the functions to show. If there are none, all are shown.
    pub functions: Vec<Vec<u8>>,
    /// Make each dump a [`Dump::File`].
    pub as_files: bool,
}

/// Some passes.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub all: bool,
    pub names: Vec<&'static str>,
}

/// How to show what passes change.
#[derive(Clone, Copy, Debug)]
pub struct Changes {
    pub style: Style,
    /// Say nothing of the IR at the start, or of passes that change nothing.
    pub quiet: bool,
}

/// How to show one change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Whole,
    Diff,
    ColoredDiff,
}

/// Something that a pipeline shows the user.
#[derive(Clone, Copy, Debug)]
pub enum Dump<'a> {
    Text(&'a [u8]),
    /// A whole module that parses again. The name is safe to use in any folder.
    File {
        name: &'a str,
        text: &'a [u8],
    },
}

/// What a pass runs on.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Module,
    Function(Global),
}

/// Sees each run of each pass.
pub(crate) struct Observer<'a> {
    options: &'a Options,
    sink: &'a mut dyn FnMut(Dump<'_>),
    optional_runs: i64,
    files: usize,
    /// The text that the running pass began with, and the numbers that its values had.
    old_text: Vec<u8>,
    revisions: Revisions,
    /// Prints the functions that are shown by themselves.
    snapshots: Revisions,
}

impl Dumps {
    /// Whether any dump is wanted.
    pub fn any(&self) -> bool {
        self.changes.is_some() || [&self.before, &self.after].iter().any(|it| it.all || !it.names.is_empty())
    }

    fn shows(&self, module: &Module, unit: Unit) -> bool {
        let Unit::Function(function) = unit else { return true };
        self.functions.is_empty() || self.functions.iter().any(|name| name == module.name(function))
    }
}

impl Selection {
    fn has(&self, pass: &Pass) -> bool {
        self.all || self.names.contains(&pass.name)
    }
}

impl<'a> Observer<'a> {
    pub fn new(module: &Module, options: &'a Options, sink: &'a mut dyn FnMut(Dump<'_>)) -> Self {
        let (old_text, revisions, snapshots) = Default::default();
        let mut observer = Self { options, sink, optional_runs: 0, files: 0, old_text, revisions, snapshots };
        if options.dumps.changes.is_some_and(|changes| !changes.quiet) {
            observer.show(module, Unit::Module, "*** IR Dump At Start ***", "start");
        }
        observer
    }

    /// Whether anything needs to see the passes one by one.
    pub fn is_watching(&self) -> bool {
        self.options.verify_each || self.options.bisect_limit.is_some() || self.options.dumps.any()
    }

    /// Whether bisection lets a pass run.
    pub fn admit(&mut self, module: &Module, pass: &Pass, unit: Unit) -> bool {
        let Some(limit) = self.options.bisect_limit.filter(|_| !pass.is_required) else { return true };
        self.optional_runs += 1;
        let (number, runs): (i64, bool) = (self.optional_runs, limit < 0 || self.optional_runs <= limit);
        let verb: &str = if runs { "running" } else { "NOT running" };
        self.line(&format!("BISECT: {verb} pass ({number}) {} on {}", pass.name, unit_name(module, pass, unit)));
        runs
    }

    pub fn before(&mut self, module: &mut Module, pass: &Pass, unit: Unit) {
        let dumps: &Dumps = &self.options.dumps;
        if !dumps.shows(module, unit) {
            return;
        }
        if dumps.before.has(pass) {
            let banner: String = format!("; *** IR Dump Before {} ***", subject(module, pass, unit));
            self.show(module, unit, &banner, &format!("before-{}", pass.name));
        }
        if dumps.changes.is_some() {
            self.revisions.restart();
            self.old_text = self.comparable_text(module, unit);
        }
    }

    pub fn after(&mut self, module: &mut Module, pass: &Pass, unit: Unit, changed: Changed) -> Result<(), Failure> {
        let dumps: &Dumps = &self.options.dumps;
        if dumps.any() {
            module.commit_queued();
        }
        if dumps.after.has(pass) && dumps.shows(module, unit) {
            self.show(module, unit, &format!("; *** IR Dump After {} ***", subject(module, pass, unit)), pass.name);
        }
        if let Some(changes) = dumps.changes {
            self.show_change(module, pass, unit, changes);
        }
        if matches!(unit, Unit::Module) {
            // What is outside the functions may have changed.
            (self.revisions, self.snapshots) = Default::default();
        }
        let diagnostics: Vec<Diagnostic> = match unit {
            _ if !self.options.verify_each || !changed.any() => return Ok(()),
            Unit::Module => verify::module(module),
            Unit::Function(function) => verify::function(module, function, &module.body(function)),
        };
        if diagnostics.is_empty() { Ok(()) } else { Err(Failure { culprit: Some(pass.name), diagnostics }) }
    }

    /// Passes on what `print<...>` passes have written.
    pub fn forward_text(&mut self, report: &mut Report) {
        if !report.text.is_empty() {
            (self.sink)(Dump::Text(&std::mem::take(&mut report.text)));
        }
    }

    fn show_change(&mut self, module: &Module, pass: &Pass, unit: Unit, Changes { style, quiet }: Changes) {
        let banner = |remark: &str| format!("*** IR Dump After {}{remark} ***", subject(module, pass, unit));
        let new_text: Option<Vec<u8>> =
            self.options.dumps.shows(module, unit).then(|| self.comparable_text(module, unit));
        match new_text {
            Some(text) if text != self.old_text && (style == Style::Whole || self.options.dumps.as_files) => {
                self.show(module, unit, &banner(""), pass.name);
            }
            Some(text) if text != self.old_text => {
                self.line(&banner(""));
                (self.sink)(Dump::Text(&diff::render(&self.old_text, &text, style)));
            }
            _ if quiet || self.options.dumps.as_files => {}
            Some(_) => self.line(&banner(" omitted because no change")),
            None => self.line(&banner(" filtered out")),
        }
    }

    /// The text of a unit, in which a value has the number that it had before the running pass.
    fn comparable_text(&mut self, module: &Module, unit: Unit) -> Vec<u8> {
        let mut text: Vec<u8> = Vec::new();
        match unit {
            Unit::Function(function) => text = self.revisions.print(module, function, &module.body(function)),
            Unit::Module => {
                let dumps: &Dumps = &self.options.dumps;
                for global in module.globals_by_kind() {
                    match module[global].as_function().is_some_and(|function| function.defined) {
                        true if dumps.shows(module, Unit::Function(global)) => {
                            text.extend(self.revisions.print(module, global, &module.body(global)));
                        }
                        false if dumps.functions.is_empty() => {
                            text.extend(print::declaration(module, global).bytes().chain([b'\n']));
                        }
                        _ => {}
                    }
                }
            }
        }
        text
    }

    fn show(&mut self, module: &Module, unit: Unit, banner: &str, label: &str) {
        let dumps: &Dumps = &self.options.dumps;
        let print_function = |function: Global| print::function(module, function, &module.body(function));
        if dumps.as_files {
            let name: String = file_name(module, self.files, label, unit);
            let comment: Vec<u8> = format!("; {}\n", banner.trim_start_matches("; ")).into_bytes();
            self.files += 1;
            return (self.sink)(Dump::File { name: &name, text: &[comment, print::module(module).concat()].concat() });
        }
        let chunks: Vec<Vec<u8>> = match unit {
            Unit::Function(function) if !dumps.module_scope => {
                self.snapshots.restart();
                vec![self.snapshots.print(module, function, &module.body(function))]
            }
            Unit::Module if !dumps.module_scope && !dumps.functions.is_empty() => {
                module.definitions().filter(|&it| dumps.shows(module, Unit::Function(it))).map(print_function).collect()
            }
            _ => print::module(module),
        };
        self.line(banner);
        chunks.iter().for_each(|chunk| (self.sink)(Dump::Text(chunk)));
    }

    fn line(&mut self, line: &str) {
        (self.sink)(Dump::Text(format!("{line}\n").as_bytes()));
    }
}

fn subject(module: &Module, pass: &Pass, unit: Unit) -> String {
    format!("{} on {}", pass.class_name(), unit_name(module, pass, unit))
}

fn unit_name(module: &Module, pass: &Pass, unit: Unit) -> String {
    match (unit, pass.kind) {
        (Unit::Module, _) => "[module]".into(),
        (Unit::Function(function), PassKind::Inliner(_)) => format!("({})", display_name(module, function)),
        (Unit::Function(function), _) => display_name(module, function),
    }
}

/// A name such as `003-sccp-main.ll`. The number makes it unique, so the rest may be lossy.
fn file_name(module: &Module, number: usize, label: &str, unit: Unit) -> String {
    let scope: String =
        if let Unit::Function(function) = unit { display_name(module, function) } else { "module".into() };
    let safe = |it: char| if it.is_ascii_alphanumeric() || "-._".contains(it) { it } else { '_' };
    let words: String = label.chars().chain(['-']).chain(scope.chars().take(MAX_NAME_LENGTH)).map(safe).collect();
    format!("{number:03}-{words}.ll")
}
