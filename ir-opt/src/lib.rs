//! Optimization passes over LLVM IR, and the pipeline that runs them.

mod facts;
pub mod pass;
mod rewrite;
mod scalar;
