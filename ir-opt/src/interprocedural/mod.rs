//! Passes that look at more than one function.

pub(crate) mod addresses;
mod call_graph;
pub(crate) mod deadargelim;
pub(crate) mod function_attrs;
pub(crate) mod globaldce;
pub(crate) mod globalopt;
pub(crate) mod inline;
pub(crate) mod ipsccp;
mod references;

pub(crate) use call_graph::Components;
pub(crate) use references::{References, UseCounts};

use crate::pass::{Changed, ModuleJob};

/// Removes all debug info.
pub(crate) fn strip_debug(module: &mut ir_core::Module, _: &mut ModuleJob<'_>) -> Changed {
    ir_core::edit::strip_debug_info(module);
    Changed::Instructions
}
