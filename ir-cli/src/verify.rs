//! `ir-verify`: checks any number of modules, and is silent when they are valid.

use std::path::{Path, PathBuf};

use crate::tool::{CommonFlags, Exit, Input, LoadFlags, Outcome};

const EXAMPLES: &str = "\
Every file is checked. The exit code is 2 if one can't be read, else 1 if one is invalid,
else 3 if one is beyond a limit.

Examples:
  ir-verify main.ll
  ir-verify --error-format=short dumps/*.ll
  ir-opt -O2 main.ll | ir-verify";

/// Check that LLVM IR modules are valid
#[derive(clap::Parser)]
#[command(name = "ir-verify", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The modules to check, as text or in the binary form [default: standard input]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    common: CommonFlags,
}

/// Runs the tool.
pub fn run(Arguments { inputs, common }: Arguments) -> Outcome {
    let earlier: &[PathBuf] = inputs.split_last().map_or(&[], |(_, earlier)| earlier);
    let mut failures: Vec<Exit> = earlier.iter().filter_map(|path| check_and_free(path, &common).err()).collect();
    failures.extend(LoadFlags::default().load(inputs.last().map(PathBuf::as_path), &common).err());
    let gravest = [Exit::Usage, Exit::Invalid, Exit::Unsupported].into_iter().find(|exit| failures.contains(exit));
    gravest.map_or(Ok(()), Err)
}

/// Unlike the last module, this one is freed, so that memory does not grow with the number of files.
fn check_and_free(path: &Path, common: &CommonFlags) -> Outcome {
    common.allow_threads();
    let input: Input = Input::read_ir(Some(path))?;
    LoadFlags::default().parse(&input).map(drop)
}
