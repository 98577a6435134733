//! Passes over one function.

mod dce;

pub(crate) use dce::Dce;
