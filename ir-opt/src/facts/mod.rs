//! What can be known about values and memory. Most are queries that keep no state for an edit to make stale.

pub(crate) mod alias;
pub(crate) mod conditions;
pub(crate) mod known_bits;
pub(crate) mod math_calls;
pub(crate) mod pointer;
pub(crate) mod poison;
pub(crate) mod range;
mod tbaa;

use ir_core::{Attr, AttrSetData, Body, Context, Global, Module};

/// The function that a query is about.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub body: &'a Body,
}

/// Whether `function` lets us take the C library's functions for what their names say, and add calls of them.
pub(crate) fn allows_builtins(module: &Module, function: Global) -> bool {
    let is_ban =
        |attr: &Attr| matches!(*attr, Attr::String(key, _) if module.context.bytes(key).starts_with(b"no-builtin"));
    !module.function_attrs(function).iter().any(is_ban)
}

/// Whether a function's `target-features` list one such as `+fma` or `-sse2`.
pub(crate) fn has_target_feature(context: &Context, attrs: &AttrSetData, feature: &str) -> bool {
    let list: &[u8] = attrs.string(context, "target-features").unwrap_or_default();
    list.split(|&byte| byte == b',').any(|listed| listed == feature.as_bytes())
}
