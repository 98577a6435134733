//! The ir-tools binaries: a module for each, on top of the plumbing that they share in [`tool`].
//!
//! This is the only crate that touches files, terminals and exit codes.

pub mod asm;
pub mod diff;
pub mod filecheck;
mod ir_text;
pub mod lit;
pub mod opt;
pub mod parse;
pub mod tool;
pub mod verify;
