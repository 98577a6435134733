//! What every tool shares: arguments, input, output, messages, threads and exit codes.
//!
//! A binary's `main` is one call of [`main`], with a function from its clap arguments to an [`Outcome`]:
//!
//! ```no_run
//! use ir_cli::tool::{self, CommonFlags, Input, Outcome, OutputFlag};
//!
//! #[derive(clap::Parser)]
//! struct Arguments {
//!     input: Option<std::path::PathBuf>,
//!     #[command(flatten)]
//!     output: OutputFlag,
//!     #[command(flatten)]
//!     common: CommonFlags,
//! }
//!
//! fn run(arguments: Arguments) -> Outcome {
//!     arguments.common.allow_threads();
//!     let input = Input::read_ir(arguments.input.as_deref())?;
//!     arguments.output.write(&[input.bytes()])
//! }
//!
//! tool::main(run)
//! ```

pub mod arguments;
mod crash;
mod exit;
mod input;
mod memory;
mod module;
pub mod output;
pub mod report;
mod threads;
pub mod timing;

pub use arguments::{CommonFlags, OutputFlag};
pub use exit::{Exit, Outcome};
pub use input::Input;
pub use module::{LoadFlags, Loaded, ModuleOutput};
pub use report::{Level, Report, fail, fail_on_file, warn};

use std::ffi::OsString;

/// Parses the command line, runs a tool and ends the process with its exit code.
pub fn main<A: clap::Parser>(run: impl FnOnce(A) -> Outcome) -> ! {
    main_with_words(std::env::args_os().collect(), run)
}

/// As [`main`], on a command line that the caller has put together. The first word is the program's name.
pub fn main_with_words<A: clap::Parser>(words: Vec<OsString>, run: impl FnOnce(A) -> Outcome) -> ! {
    memory::limit_huge_pages();
    crash::install_hook();
    output::survive_file_size_limit();
    let exit: Exit = arguments::parse(words).and_then(run).err().unwrap_or(Exit::Success);
    exit.end_process()
}

/// Keeps a value until the process ends. The system takes back a large module much faster than its destructors do.
pub fn keep_until_exit<'a, T>(value: T) -> &'a mut T {
    Box::leak(Box::new(value))
}
