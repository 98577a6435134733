//! `ir-lit`: finds test files and runs their RUN lines, as LLVM's lit does, with no Python and no set-up.
//!
//! [`discovery`] finds the tests and their [`config`]. [`runner`] reads each test's [`script`] and hands its commands
//! to the [`shell`], in a folder of the [`workspace`]. [`display`] and [`xunit`] report the results.

mod arguments;
mod config;
mod discovery;
mod display;
pub mod helpers;
mod runner;
mod script;
mod shell;
mod update;
mod workspace;
mod xunit;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

pub use arguments::Arguments;

use crate::tool::{Exit, Outcome, output};
use discovery::Test;
use display::Display;
use runner::{Runner, TestResult};
use workspace::Workspace;

/// Runs the tool. It exits 1 if a test fails or there is none.
pub fn run(arguments: Arguments) -> Outcome {
    let tests: Vec<Test> = discovery::select(&arguments)?;
    if arguments.show_tests {
        return output::write(None, &tests.iter().map(|test| format!("{}\n", test.name)).collect::<Vec<String>>());
    }
    let workspace = Workspace::create(arguments.output_dir.as_deref())?;
    let mut display = Display::new(&arguments, tests.len());
    let results: Vec<TestResult> = run_all(&tests, &Runner::new(&arguments, &workspace), &mut display, &arguments);
    display.summarize(&results);
    let has_failure: bool = results.iter().any(|result| result.status.is_failure());
    if has_failure {
        workspace.keep();
    }
    if let Some(path) = &arguments.xunit_xml_output {
        output::write(Some(path), &[xunit::render(&results)])?;
    }
    if has_failure { Err(Exit::Invalid) } else { Ok(()) }
}

/// Runs the tests in parallel, showing each as it ends, and gives the results in the order of `tests`.
fn run_all<'a>(
    tests: &'a [Test],
    runner: &Runner,
    display: &mut Display,
    arguments: &Arguments,
) -> Vec<TestResult<'a>> {
    let next = AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel::<(usize, TestResult)>();
    let mut results: Vec<(usize, TestResult)> = std::thread::scope(|scope| {
        for _ in 0..arguments.common.thread_count().min(tests.len()) {
            let (sender, next) = (sender.clone(), &next);
            scope.spawn(move || {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                claimed
                    .take_while(|&index| index < tests.len())
                    .try_for_each(|index| sender.send((index, runner.run(&tests[index], index))).ok())
            });
        }
        drop(sender);
        receiver.iter().inspect(|(_, result)| display.show(result)).collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
