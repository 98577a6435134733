//! Tools that passes share for making and moving code.

mod duplicate;
mod emit;
mod motion;
mod ssa;

pub(crate) use duplicate::{Duplicator, copy_cost, duplication_cost};
pub(crate) use emit::{Emitter, Insertions};
pub(crate) use motion::{prepare_merge, prepare_speculation};
pub(crate) use ssa::SsaBuilder;
