//! Checks that a module is valid IR. Passes and the back end rely on all of it without checking again.
//!
//! | Where | What is checked |
//! |---|---|
//! | `types`, `constants` | What each type and constant may be made of |
//! | `operation` | Types in arithmetic, casts, comparisons, `getelementptr`, vectors and aggregates |
//! | `attributes` | Where each attribute may stand, on which types, and with which others |
//! | `globals` | Linkage, visibility, initializers, comdats, aliases, ifuncs, function headers |
//! | `body::structure` | Each block and instruction is listed once; terminators; phis come first; the opcode summary |
//! | `body::flow` | Branches, returns, switches; each phi has its block's predecessors; definitions dominate uses |
//! | `body::memory` | `alloca`, loads, stores and atomics |
//! | `body::calls`, `body::intrinsics` | Arguments, bundles, `musttail`, inline assembly, each intrinsic's rules |
//! | `body::exceptions` | Pads, and the edges into them |
//! | `body::attachments`, `body::debug` | What is attached to instructions; debug locations and records |
//! | `metadata` | Module flags, the nodes that attachments name, and debug info nodes |
//!
//! Bodies are checked in parallel. Each thread remembers the types, constants, signatures and nodes that it has found
//! valid, and never those that it has not, so the messages do not depend on the number of threads.

#[macro_use]
mod checker;

mod attributes;
mod body;
mod constants;
mod globals;
mod metadata;
mod operation;
mod types;

use crate::{Body, ConstantExpr, Diagnostic, Global, Module, Type, activity, parallel};
use checker::Checker;

/// The most errors that one run reports.
pub const MOST_ERRORS: usize = 20;

/// What is wrong with a module, in the order of the source. Empty if it is valid.
pub fn module(module: &Module) -> Vec<Diagnostic> {
    let check_batch = |checker: &mut Checker<'_>, (globals, _): (&[Global], usize)| -> Vec<Diagnostic> {
        let mut errors: Vec<Diagnostic> = Vec::new();
        for &global in globals {
            activity::begin("verify", module.name(global));
            checker.global_with_body(global, &module.body(global), &mut errors);
            if errors.len() > MOST_ERRORS {
                break;
            }
        }
        errors
    };
    let batches: Vec<(&[Global], usize)> = module.batches(module.globals(), Module::weight);
    let mut errors: Vec<Diagnostic> =
        parallel::map(batches, |batch| batch.1, || Checker::new(module), check_batch).concat();
    activity::begin("verify", b"");
    metadata::check_module(module, &mut errors);
    capped(errors)
}

/// What is wrong with one defined function, whose body is `body`. No other body is looked at, so a pass may be
/// changing them.
pub fn function(module: &Module, function: Global, body: &Body) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    Checker::new(module).global_with_body(function, body, &mut errors);
    capped(errors)
}

/// Checks constant expressions one at a time, for a reader that must know them to be well typed before it folds them.
pub struct Expressions<'a>(Checker<'a>);

impl<'a> Expressions<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self(Checker::new(module))
    }

    /// Checks that `expr` can have the result type `ty`. The error has no location. No global is looked at.
    pub fn check(&mut self, ty: Type, expr: &ConstantExpr) -> Result<(), Box<Diagnostic>> {
        self.0.expression(ty, expr)
    }
}

fn capped(mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    errors.sort_by_key(|error| error.offset.unwrap_or(u32::MAX));
    if errors.len() > MOST_ERRORS {
        errors.truncate(MOST_ERRORS);
        errors[MOST_ERRORS - 1].notes.push(format!("there are more errors; only {MOST_ERRORS} are shown"));
    }
    errors
}
