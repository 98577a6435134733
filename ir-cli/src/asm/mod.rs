//! `ir-asm` and `ir-run`.

mod arguments;
mod run;

use ir_asm::{FileType, Options, Output};

pub use arguments::Arguments;
pub use run::{RunArguments, run};

use crate::tool::{self, Loaded, Outcome, output, timing};

/// The whole of `ir-asm`.
pub fn compile(arguments: Arguments) -> Outcome {
    let options: Options = arguments.options();
    let loaded: Loaded = arguments.load.load(arguments.input.as_deref(), &arguments.common)?;
    let chunks: &[Vec<u8>] = generate(loaded, &options)?;
    match options.filetype {
        FileType::Object => arguments.output.write_binary(chunks),
        FileType::Assembly => arguments.output.write(chunks),
        FileType::Null => Ok(()),
    }
}

/// Compiles a module, and prints its faults, dumps and timings.
fn generate(Loaded { input, module }: Loaded, options: &Options) -> Outcome<&'static [Vec<u8>]> {
    let result: &Output = tool::keep_until_exit(ir_asm::compile(module, options).map_err(|found| input.fail(&found))?);
    output::write_standard_error(&result.dump);
    if options.time_passes {
        output::write_standard_error(timing::table(result.timings.iter().copied()));
    }
    Ok(&result.chunks)
}
