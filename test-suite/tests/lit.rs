//! Makes each RUN-line test under `lit/` a test of `cargo test`, run by our own `ir-lit`.

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use test_suite::{Run, project_root, tool};

fn main() -> ExitCode {
    let names = Run::of(lit().args(["--show-tests", "."])).success();
    let trials = names.lines().map(str::to_owned).map(|name| Trial::test(name.clone(), move || run(&name)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(name: &str) -> Result<(), Failed> {
    let run = Run::of(lit().args(["--verbose", "--timeout=300", name]));
    // A test that is skipped here would be skipped everywhere, so that counts as a failure.
    if run.code == 0 && !run.stdout.starts_with("UNSUPPORTED") { Ok(()) } else { Err(run.into()) }
}

fn lit() -> Command {
    let mut lit = tool("ir-lit");
    lit.current_dir(project_root().join("test-suite/lit"));
    lit
}
