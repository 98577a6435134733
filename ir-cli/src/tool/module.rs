//! Loads a module from a file or a pipe, and writes one out.

use std::path::Path;

use ir_core::{Module, print, verify};
use ir_parse::{Parsed, binary};

use super::{CommonFlags, Input, Outcome, OutputFlag, keep_until_exit, output};

/// A module and the input that its offsets point into. Both live until the process ends.
pub struct Loaded {
    pub input: &'static Input,
    pub module: &'static mut Module,
}

/// `-disable-verify`.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct LoadFlags {
    /// Do not verify the input
    #[arg(long, display_order = 800)]
    pub disable_verify: bool,
}

impl LoadFlags {
    /// Reads, parses and verifies a module, and prints what is wrong with it. `None` and `-` mean standard input.
    pub fn load(&self, path: Option<&Path>, common: &CommonFlags) -> Outcome<Loaded> {
        common.allow_threads();
        let input: &Input = keep_until_exit(Input::read_ir(path)?);
        Ok(Loaded { input, module: keep_until_exit(self.parse(input)?) })
    }

    /// Parses and verifies an input, and prints what is wrong with it.
    pub fn parse(&self, input: &Input) -> Outcome<Module> {
        let Parsed { module, warnings } = ir_parse::parse(input.bytes()).map_err(|found| input.fail(&found))?;
        input.report(&warnings)?;
        if !self.disable_verify {
            input.report(&verify::module(&module))?;
        }
        Ok(module)
    }
}

/// `-o`, `-S` and `-b`.
#[derive(clap::Args, Clone, Debug)]
pub struct ModuleOutput {
    #[command(flatten)]
    pub file: OutputFlag,
    /// Write text, which is the default
    #[arg(short = 'S', conflicts_with = "binary")]
    text: bool,
    /// Write the binary form, as for an output name that ends in .irb
    #[arg(short = 'b', long)]
    binary: bool,
}

impl ModuleOutput {
    /// Writes a module in the form that was asked for.
    pub fn write(&self, module: &Module) -> Outcome {
        if self.binary || (!self.text && self.file.has_extension("irb")) {
            return self.file.write_binary(keep_until_exit(binary::write(module)));
        }
        output::write_with(self.file.path(), |out| print::write_module(module, out))
    }
}
