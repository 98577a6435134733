//! Runs one test and judges the result.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::discovery::Test;
use super::script::{Command, Expectation, Script};
use super::shell::{Ending, Execution, Shell};
use super::workspace::Workspace;
use super::{Arguments, update};
use crate::tool::report::describe_file_error;

/// How a test came out, by lit's categories.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    ExpectedlyFailed,
    Unsupported,
    /// The test itself is at fault: it can't be read, or has no RUN line.
    Unresolved,
    TimedOut,
    Failed,
    UnexpectedlyPassed,
}

/// A test that has run.
pub struct TestResult<'a> {
    pub test: &'a Test,
    pub status: Status,
    /// The commands and their output, or what kept them from running.
    pub details: String,
    /// Whether `--update` changed the file.
    pub is_updated: bool,
    pub duration: Duration,
}

/// What all tests of a run share.
pub struct Runner<'a> {
    arguments: &'a Arguments,
    workspace: &'a Workspace,
    search_path: Vec<PathBuf>,
}

impl Status {
    pub fn is_failure(self) -> bool {
        !matches!(self, Status::Passed | Status::ExpectedlyFailed | Status::Unsupported)
    }

    /// The word before a test's name, and the heading in the summary.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Status::Passed => ("PASS", "Passed"),
            Status::ExpectedlyFailed => ("XFAIL", "Expectedly Failed"),
            Status::Unsupported => ("UNSUPPORTED", "Unsupported"),
            Status::Unresolved => ("UNRESOLVED", "Unresolved"),
            Status::TimedOut => ("TIMEOUT", "Timed Out"),
            Status::Failed => ("FAIL", "Failed"),
            Status::UnexpectedlyPassed => ("XPASS", "Unexpectedly Passed"),
        }
    }
}

impl<'a> Runner<'a> {
    pub fn new(arguments: &'a Arguments, workspace: &'a Workspace) -> Runner<'a> {
        let named = arguments.path.iter().filter_map(|folder| std::path::absolute(folder).ok());
        let [helpers, tools] = workspace.search_path();
        Runner { arguments, workspace, search_path: [helpers].into_iter().chain(named).chain([tools]).collect() }
    }

    pub fn run<'t>(&self, test: &'t Test, index: usize) -> TestResult<'t> {
        let start = Instant::now();
        let folder: PathBuf = self.workspace.scratch(index);
        let time_limit: Option<Duration> = self.arguments.time_limit();
        let shell = Shell { folder: &folder, search_path: &self.search_path, config: &test.config, time_limit };
        let updated: Result<bool, String> = if self.arguments.update { self.update(test, &shell) } else { Ok(false) };
        let is_updated: bool = updated == Ok(true);
        let judged: Result<(Status, String), String> = updated.and_then(|_| self.judge(test, &shell));
        let (status, details) = judged.unwrap_or_else(|problem| (Status::Unresolved, problem + "\n"));
        if !status.is_failure() {
            self.workspace.release(&folder);
        }
        TestResult { test, status, details, is_updated, duration: start.elapsed() }
    }

    /// Refreshes the test's CHECK lines, and says whether any changed.
    fn update(&self, test: &Test, shell: &Shell) -> Result<bool, String> {
        let source: Vec<u8> = read(test)?;
        let script = Script::parse(&source, test, shell.folder)?;
        let is_updated: bool =
            script.expectation == Expectation::Pass && update::refresh(test, &source, &script, shell)?;
        // The test proper must not find what this run has left.
        fs::remove_dir_all(shell.folder).ok();
        Ok(is_updated)
    }

    fn judge(&self, test: &Test, shell: &Shell) -> Result<(Status, String), String> {
        let script = Script::parse(&read(test)?, test, shell.folder)?;
        if let Expectation::Skip(reason) = script.expectation {
            return Ok((Status::Unsupported, reason + "\n"));
        }
        let execution: Execution = shell
            .run(script.commands.iter().map(|command| command.text.as_str()))
            .map_err(|error| describe_file_error("run", Path::new("bash"), &error))?;
        let status: Status = match (execution.ending, script.expectation == Expectation::Fail) {
            (Ending::TimedOut, _) => Status::TimedOut,
            (Ending::Exited(0), false) => Status::Passed,
            (Ending::Exited(0), true) => Status::UnexpectedlyPassed,
            (Ending::Exited(_), false) => Status::Failed,
            (Ending::Exited(_), true) => Status::ExpectedlyFailed,
        };
        let mut details: String = self.transcript(&script.commands, &execution, shell);
        if status == Status::UnexpectedlyPassed {
            details += "# the test is marked XFAIL, and passed\n";
        }
        Ok((status, details))
    }

    /// The last command that ran, or under `-v` and `-a` all of them, with their output.
    fn transcript(&self, commands: &[Command], execution: &Execution, shell: &Shell) -> String {
        let ran: Vec<(&Command, &String)> = commands.iter().zip(&execution.outputs).collect();
        let is_full: bool = self.arguments.verbose > 0 || self.arguments.show_all;
        let mut text = String::new();
        for (command, output) in &ran[if is_full { 0 } else { ran.len().saturating_sub(1) }..] {
            writeln!(text, "# RUN at line {}\n{}", command.line, command.text).ok();
            text.extend(output.trim_end().lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n"));
        }
        let ending: String = match execution.ending {
            Ending::Exited(0) => return text,
            Ending::Exited(code) => format!("exit code {code}"),
            Ending::TimedOut => format!("stopped after {:?}", shell.time_limit.unwrap_or_default()),
        };
        let last: &str = ran.last().map_or("", |(command, _)| &command.text);
        format!("{text}# {ending}; to run it again:\n{}\n", shell.pasteable(last))
    }
}

fn read(test: &Test) -> Result<Vec<u8>, String> {
    fs::read(&test.path).map_err(|error| describe_file_error("read", Path::new(&test.name), &error))
}
