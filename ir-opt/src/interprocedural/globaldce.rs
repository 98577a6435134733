//! Global dead code elimination: deletes the functions, variables and aliases that nothing can reach.
//!
//! ```text
//! define internal void @unused() { ... }      =>
//! define void @main() { ... }                         define void @main() { ... }
//! ```
//!
//! Marks from the definitions that other modules can see. `llvm.used` and the constructor lists are among those, since
//! their linkage is `appending`. A comdat lives or dies whole. Linear time.

use ir_core::{Attachments, EntityRef, Global, GlobalData, HashMap, Linkage, Module, Symbol};

use super::References;
use crate::pass::{Changed, ModuleJob};

pub(crate) fn run(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let deleted: usize = delete_unused(module, |module, global| {
        module[global].is_declaration() || module[global].linkage.is_discardable()
    });
    job.report.count("globals deleted", deleted);
    Changed::ControlFlow.when(deleted > 0)
}

/// Deletes the globals that `may_go` accepts and that no other one reaches, and returns how many there were.
pub(crate) fn delete_unused(module: &mut Module, may_go: impl Fn(&Module, Global) -> bool) -> usize {
    module.commit_queued();
    let live: Vec<bool> = reached(module, module.globals().iter().copied().filter(|&it| !may_go(module, it)).collect());
    let before: usize = module.globals().len();
    module.retain_globals(|global| live[global.index()]);
    before - module.globals().len()
}

/// Whether each global, by its index, is one of `pending` or reached from one.
fn reached(module: &Module, mut pending: Vec<Global>) -> Vec<bool> {
    let mut references = References::none(module);
    let mut comdats: HashMap<Symbol, Vec<Global>> = HashMap::default();
    for &global in module.globals() {
        if let Some(comdat) = module[global].comdat {
            comdats.entry(comdat.name).or_default().push(global);
        }
    }
    let mut live: Vec<bool> = vec![false; module.global_count()];
    // In waves, so that no time goes into the bodies that are about to be deleted.
    while !pending.is_empty() {
        pending.retain(|global| !std::mem::replace(&mut live[global.index()], true));
        references.add(module, &pending);
        for global in std::mem::take(&mut pending) {
            pending.extend(references.targets(global).filter(|target| !live[target.index()]));
            pending.extend(module[global].comdat.and_then(|comdat| comdats.remove(&comdat.name)).unwrap_or_default());
        }
    }
    live
}

/// `elim-avail-extern`: makes declarations of the functions whose bodies were only there to be inlined.
pub(crate) fn drop_available_bodies(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let functions: Vec<Global> =
        module.definitions().filter(|&it| module[it].linkage == Linkage::AvailableExternally).collect();
    for &function in &functions {
        module.take_body(function);
        let data: &mut GlobalData = &mut module[function];
        (data.linkage, data.attachments) = (Linkage::External, Attachments::NONE);
        if let Some(data) = data.as_function_mut() {
            (data.personality, data.prefix, data.prologue) = (None, None, None);
        }
    }
    job.report.count("bodies dropped", functions.len());
    Changed::ControlFlow.when(!functions.is_empty())
}
