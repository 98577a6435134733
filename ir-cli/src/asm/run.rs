//! `ir-run`: links a module with `cc` in a temporary folder, and becomes the program.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use ir_core::Module;
use tempfile::TempDir;

use super::arguments::CodeFlags;
use crate::tool::{CommonFlags, Exit, LoadFlags, Loaded, Outcome, Report, fail_on_file, output};

const LINKER: &str = "cc";
const EXAMPLES: &str = "\
Examples:
  ir-run main.ll first second
  ir-opt -O2 main.ll | ir-run -l z - archive.gz";

/// Compile LLVM IR, link it with cc, run it, and exit as it does
#[derive(clap::Parser)]
#[command(name = "ir-run", version, after_help = EXAMPLES)]
pub struct RunArguments {
    /// The module to run [default: standard input]
    input: Option<PathBuf>,
    /// The program's own arguments
    #[arg(trailing_var_arg = true)]
    arguments: Vec<OsString>,
    /// Link a library too. The C and math libraries always are, and the C++ library if the module needs it
    #[arg(short = 'l', value_name = "LIBRARY")]
    libraries: Vec<String>,
    #[command(flatten)]
    code: CodeFlags,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    common: CommonFlags,
}

/// The whole of `ir-run`. It returns only if the program can't be started.
pub fn run(arguments: RunArguments) -> Outcome {
    let loaded: Loaded = arguments.load.load(arguments.input.as_deref(), &arguments.common)?;
    let module: &Module = loaded.module;
    if module.find(b"main").is_none_or(|main| module[main].is_declaration()) && module.asm.is_empty() {
        return Err(Report::error("the module does not define `@main`").in_file(loaded.input).fail(Exit::Invalid));
    }
    let name: &str = loaded.input.name();
    let implied = uses_cxx_library(module).then_some("stdc++").into_iter().chain(["m"]);
    let libraries: Vec<&str> = arguments.libraries.iter().map(String::as_str).chain(implied).collect();
    let program: File = link(super::generate(loaded, &arguments.code.options())?, &libraries)?;

    // The folder is gone already, so nothing is left behind however the program ends.
    let path = PathBuf::from(format!("/proc/self/fd/{}", program.as_raw_fd()));
    let error: std::io::Error = Command::new(path).arg0(name).args(&arguments.arguments).exec();
    Err(fail_on_file("run", Path::new(name), &error))
}

fn uses_cxx_library(module: &Module) -> bool {
    const PREFIXES: [&[u8]; 4] = [b"_Z", b"__cxa_", b"__gxx_", b"__dynamic_cast"];
    let mut declared = module.globals().iter().filter(|&&global| module[global].is_declaration());
    declared.any(|&global| PREFIXES.iter().any(|prefix| module.name(global).starts_with(prefix)))
}

/// Links an object into a program, and opens that.
fn link(object: &[Vec<u8>], libraries: &[&str]) -> Outcome<File> {
    let folder: TempDir =
        TempDir::with_prefix("ir-run-").map_err(|error| fail_on_file("write", &std::env::temp_dir(), &error))?;
    let (object_path, program_path) = (folder.path().join("module.o"), folder.path().join("program"));
    output::write(Some(&object_path), object)?;
    let mut linker = Command::new(LINKER);
    linker.arg(&object_path).arg("-o").arg(&program_path).args(libraries.iter().map(|library| format!("-l{library}")));
    let status: ExitStatus =
        linker.stdin(Stdio::null()).status().map_err(|error| fail_on_file("run", Path::new(LINKER), &error))?;
    if !status.success() {
        let report = Report::error(format!("`{LINKER}` could not link the program"));
        return Err(report.note("`-l NAME` before the module adds a library").fail(Exit::Invalid));
    }
    File::open(&program_path).map_err(|error| fail_on_file("read", &program_path, &error))
}
