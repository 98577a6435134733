//! Compiles LLVM IR to x86-64 ELF objects and assembly text.

pub mod assembler;
pub mod object;
mod options;
pub mod target;

pub use options::{FileType, FramePointer, Options, RelocationModel, Syntax};
