//! Simplifies internal variables whose every access can be seen, and calls through aliases.
//!
//! ```text
//! @limit = internal global i32 7      =>      @limit = internal constant i32 7       ; never written
//! store i32 %x, ptr @counter          =>                                             ; never read
//! call void @alias()                  =>      call void @function()
//! ```
//!
//! Linear time.

use ir_core::edit::Forwarding;
use ir_core::{
    Body, Constant, ConstantKind, EntityRef, Global, GlobalKind, Inst, Intrinsic, MemoryAccess, MemoryEffects, Module,
    Op, Value, parallel,
};

use super::addresses::{self, AddressUse};
use super::references::GlobalFinder;
use crate::pass::{Changed, ModuleJob};

/// What a module does with a variable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Usage {
    is_read: bool,
    /// Some write does not just put back the initial value.
    is_changed: bool,
}

/// For anything that can't be followed or removed.
const ESCAPES: Usage = Usage { is_read: true, is_changed: true };

/// What one body does with the variables.
#[derive(Default)]
struct Findings {
    usages: Vec<(Global, Usage)>,
    /// The instructions that do nothing but write one.
    writes: Vec<(Global, Inst)>,
    alias_calls: Vec<(Inst, Constant)>,
}

pub(crate) fn run(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let functions: Vec<Global> = module.definitions().collect();
    let weight = |&function: &Global| module.weight(function);
    let read = |finder: &mut GlobalFinder, function: Global| Findings::new(module, function, job, finder);
    let findings: Vec<Findings> = parallel::map(functions.iter().copied(), weight, GlobalFinder::default, read);

    let mut usages: Vec<Usage> = vec![Usage::default(); module.global_count()];
    findings.iter().flat_map(|it| &it.usages).for_each(|&(variable, usage)| usages[variable.index()].add(usage));
    let mut finder = GlobalFinder::default();
    for constant in module.globals().iter().flat_map(|&global| module[global].constants()) {
        finder.visit(&module.context, constant, |mentioned| usages[mentioned.index()] = ESCAPES);
    }

    let mut changes: usize = 0;
    for (&function, found) in functions.iter().zip(&findings) {
        changes += rewrite(module, &mut module.body_mut(function), found, &usages, job);
    }
    for global in module.globals().to_vec() {
        if is_candidate(module, global) && !usages[global.index()].is_changed {
            module[global].as_variable_mut().into_iter().for_each(|variable| variable.constant = true);
            job.report.count("variables made constant", 1);
            changes += 1;
        }
    }
    Changed::Instructions.when(changes > 0)
}

/// Whether a global is a variable that only this module's code can change.
fn is_candidate(module: &Module, global: Global) -> bool {
    let data = &module[global];
    data.linkage.is_local()
        && data.section.is_none()
        && data.as_variable().is_some_and(|variable| !variable.constant && !variable.externally_initialized)
}

impl Usage {
    fn add(&mut self, other: Self) {
        self.is_read |= other.is_read;
        self.is_changed |= other.is_changed;
    }
}

impl Findings {
    fn new(module: &Module, function: Global, job: &ModuleJob<'_>, finder: &mut GlobalFinder) -> Self {
        let (body, may_change): (&Body, bool) = (&module.body(function), job.may_optimize(module, function));
        let mut findings = Self::default();
        if !mentions_any_of_interest(module, body) {
            return findings;
        }
        finder.forget();
        body.insts().for_each(|inst| {
            addresses::for_each_use(module, body, inst, |found: AddressUse| {
                if let Some(variable) = module.context.as_global(found.base).filter(|&it| is_candidate(module, it)) {
                    findings.add(module, body, inst, variable, found, may_change);
                }
            });
            // An address inside any other constant is out of sight.
            let constants = body.operands(inst).iter().filter_map(|operand| operand.as_constant());
            for constant in constants.filter(|&it| it.table_index().is_some() && !is_plain_address(module, it)) {
                finder.visit(&module.context, constant, |mentioned| findings.usages.push((mentioned, ESCAPES)));
            }
            let target: Option<Constant> =
                body.callee(inst).filter(|_| may_change).and_then(|it| aliased_function(module, it));
            findings.alias_calls.extend(target.map(|target| (inst, target)));
        });
        findings
    }

    fn add(&mut self, module: &Module, body: &Body, inst: Inst, variable: Global, found: AddressUse, may_change: bool) {
        let access = MemoryEffects::everywhere(found.access);
        let is_removable_write: bool = may_change
            && found.access == MemoryAccess::Write
            && match body[inst].op {
                Op::Store(_) => true,
                Op::Call(..) => {
                    matches!(module.called_intrinsic(body, inst), Some(Intrinsic::MemCpy | Intrinsic::MemSet))
                }
                _ => false,
            };
        let initial: Option<Constant> = module[variable].as_variable().and_then(|variable| variable.initializer);
        let restores: bool = matches!(body[inst].op, Op::Store(_))
            && initial.is_some_and(|initial| body.operands(inst) == [initial.into(), found.base]);
        let usage: Usage = match access.may_write() {
            _ if found.escapes || found.is_observable => ESCAPES,
            true if !is_removable_write => ESCAPES,
            is_written => Usage { is_read: access.may_read(), is_changed: is_written && !restores },
        };
        self.usages.push((variable, usage));
        self.writes.extend(is_removable_write.then_some((variable, inst)));
    }
}

/// A quick test that most bodies fail: whether any operand may be a candidate's address or an alias.
fn mentions_any_of_interest(module: &Module, body: &Body) -> bool {
    let is_of_interest = |constant: Constant| match module.context.constant_kind(constant) {
        ConstantKind::Global(global) => {
            is_candidate(module, global) || matches!(module[global].kind, GlobalKind::Alias(_))
        }
        _ => !module.context.constant_operands(constant).is_empty(),
    };
    let mut users = body.insts().filter(|&inst| body.has_operand(inst, Value::is_global_or_interned));
    users.any(|inst| body.operands(inst).iter().filter_map(|it| it.as_constant()).any(is_of_interest))
}

fn is_plain_address(module: &Module, constant: Constant) -> bool {
    let (base, _) = ir_core::fold::split_address(&module.context, constant);
    module.context.constant_type(constant).is_ptr()
        && matches!(module.context.constant_kind(base), ConstantKind::Global(_))
}

/// The function that an alias is sure to stand for.
fn aliased_function(module: &Module, callee: Value) -> Option<Constant> {
    let alias = &module[module.context.as_global(callee)?];
    let GlobalKind::Alias(target) = alias.kind else { return None };
    let function = &module[module.context.as_global(target)?];
    // The linker may drop or replace a definition in a comdat, while the alias is taken from another module.
    let is_fixed: bool = alias.linkage.is_exact() && function.linkage.is_exact() && function.comdat.is_none();
    (is_fixed && alias.is_dso_local() && function.is_dso_local() && function.as_function().is_some()).then_some(target)
}

/// Carries out what has been found for one body, and returns the number of changes.
fn rewrite(module: &Module, body: &mut Body, found: &Findings, usages: &[Usage], job: &mut ModuleJob<'_>) -> usize {
    for &(call, function) in &found.alias_calls {
        let last: usize = body.operands(call).len() - 1;
        body.operands_mut(call)[last] = function.into();
    }
    let is_useless = |usage: Usage| !usage.is_read || !usage.is_changed;
    let useless = found.writes.iter().filter(|(variable, _)| is_useless(usages[variable.index()]));
    let removed: usize = useless.map(|&(_, write)| body.remove(write)).count();
    if removed > 0 {
        body.sweep(&module.context, &mut Forwarding::default());
    }
    job.report.count("writes removed", removed);
    job.report.count("calls of aliases resolved", found.alias_calls.len());
    removed + found.alias_calls.len()
}
