//! What can be known about values and memory. These are queries: they keep no state that an edit could make stale,
//! unless their own documentation says so.

pub(crate) mod alias;
pub(crate) mod conditions;
pub(crate) mod known_bits;
pub(crate) mod pointer;
pub(crate) mod range;
mod tbaa;

use ir_core::{Body, Global, Module};

/// The function that a query is about.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub body: &'a Body,
}
