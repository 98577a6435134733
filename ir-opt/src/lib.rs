//! Optimization passes over LLVM IR, and the pipeline that runs them.

pub mod pass;
mod scalar;
