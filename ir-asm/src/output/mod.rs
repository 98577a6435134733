//! Writes a laid-out object in either form.

pub mod elf;
pub mod text;
