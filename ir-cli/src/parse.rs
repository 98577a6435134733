//! `ir-parse`: reads a module in either form, and writes it in either form.

use std::path::PathBuf;

use crate::tool::{CommonFlags, LoadFlags, Loaded, ModuleOutput, Outcome};

const EXAMPLES: &str = "\
Examples:
  clang -S -emit-llvm main.c -o - | ir-parse
  ir-parse main.ll -o main.irb
  ir-parse main.irb | less";

/// Read LLVM IR as text or in the binary form, verify it, and write it in either form
#[derive(clap::Parser)]
#[command(name = "ir-parse", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module to read [default: standard input]
    input: Option<PathBuf>,
    #[command(flatten)]
    output: ModuleOutput,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    common: CommonFlags,
}

/// Runs the tool.
pub fn run(arguments: Arguments) -> Outcome {
    let Loaded { module, .. } = arguments.load.load(arguments.input.as_deref(), &arguments.common)?;
    arguments.output.write(module)
}
