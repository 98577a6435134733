//! What a run prints on standard output: a line for each test or a progress bar, the failures, and a summary.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use super::Arguments;
use super::runner::{Status, TestResult};
use crate::tool::output::{self, Color};

const BAR_WIDTH: usize = 40;
const ERASE_LINE: &str = "\r\x1B[K";
const SUMMARY_ORDER: [Status; 7] = [
    Status::Unsupported,
    Status::Passed,
    Status::ExpectedlyFailed,
    Status::Unresolved,
    Status::TimedOut,
    Status::Failed,
    Status::UnexpectedlyPassed,
];

/// The state of the printed report.
pub struct Display<'a> {
    arguments: &'a Arguments,
    total: usize,
    done: usize,
    failures: usize,
    has_bar: bool,
    has_color: bool,
    start: Instant,
}

impl<'a> Display<'a> {
    pub fn new(arguments: &'a Arguments, total: usize) -> Display<'a> {
        let has_bar: bool = io::stdout().is_terminal() && !arguments.quiet && !arguments.no_progress_bar;
        let has_color: bool = output::wants_color(&io::stdout());
        let display = Display { arguments, total, done: 0, failures: 0, has_bar, has_color, start: Instant::now() };
        display.print("", &display.bar());
        display
    }

    /// Reports a test that has just ended.
    pub fn show(&mut self, result: &TestResult) {
        self.done += 1;
        self.failures += usize::from(result.status.is_failure());
        let has_details: bool = result.status.is_failure() || self.arguments.show_all;
        let mut text = String::new();
        if result.is_updated && !self.arguments.quiet {
            writeln!(text, "UPDATED: {}", result.test.name).ok();
        }
        if has_details || !(self.has_bar || self.arguments.succinct || self.arguments.quiet) {
            let word: String = self.paint(result.status, result.status.names().0);
            writeln!(text, "{word}: {} ({} of {})", result.test.name, self.done, self.total).ok();
        }
        if has_details {
            writeln!(text, "{}", result.details).ok();
        }
        self.print(&text, &self.bar());
    }

    /// Lists the failures and counts the results.
    pub fn summarize(&self, results: &[TestResult]) {
        let (mut lists, mut counts) = (String::new(), String::new());
        for status in SUMMARY_ORDER {
            let found: Vec<&TestResult> = results.iter().filter(|result| result.status == status).collect();
            if found.is_empty() {
                continue;
            }
            let heading: &str = status.names().1;
            writeln!(counts, "  {}: {}", self.paint(status, heading), found.len()).ok();
            if status.is_failure() {
                writeln!(lists, "{heading} Tests ({}):", found.len()).ok();
                lists.extend(found.iter().map(|result| format!("  {}\n", result.test.name)));
            }
        }
        if !self.arguments.quiet {
            let seconds: f64 = self.start.elapsed().as_secs_f64();
            write!(lists, "\nTesting Time: {seconds:.2}s\nTotal Tests: {}\n{counts}", self.total).ok();
        }
        self.print(&lists, "");
    }

    fn bar(&self) -> String {
        let filled: String = "=".repeat(BAR_WIDTH * self.done / self.total.max(1));
        let failures: String = if self.failures == 0 { String::new() } else { format!(", {} failed", self.failures) };
        format!("[{filled:BAR_WIDTH$}] {} of {}{failures}", self.done, self.total)
    }

    fn paint(&self, status: Status, text: &str) -> String {
        if status.is_failure() { Color::Red } else { Color::Green }.paint_if(self.has_color, text)
    }

    /// Prints whole lines, and below them the bar if there is one.
    fn print(&self, lines: &str, bar: &str) {
        let mut stream = io::stdout().lock();
        let written = if self.has_bar { write!(stream, "{ERASE_LINE}{lines}{bar}") } else { write!(stream, "{lines}") };
        // With nobody reading, the tests still decide the exit code.
        written.and_then(|()| stream.flush()).ok();
    }
}
