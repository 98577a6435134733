//! Brings a module that was written for an older LLVM into today's form, as LLVM 22 does when it reads one.
//!
//! What is only spelled differently never gets this far: the reader takes typed pointers, `nocapture`, `argmemonly` and
//! calls of `llvm.dbg.*` straight to what has replaced them.

mod calls;
mod intrinsics;
mod module_flags;

use ir_core::{Diagnostic, Global, HashSet, Module};

/// Upgrades the module, and returns any warnings. `pinned` has the intrinsics that are used other than as a callee.
pub fn upgrade(module: &mut Module, pinned: &HashSet<Global>) -> Vec<Diagnostic> {
    intrinsics::upgrade(module, pinned);
    module_flags::upgrade_behaviors(module);
    module_flags::drop_unversioned_debug_info(module).into_iter().collect()
}
