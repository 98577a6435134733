//! Tells the user what the checks found: a message for each failure, then the annotated input.

mod closest;
mod dump;

use std::ops::Range;

pub use dump::HELP as DUMP_HELP;

use super::arguments::{Arguments, DumpInput};
use super::matching::{Finding, Verdict};
use super::syntax::{Directive, Kind};
use super::text::Text;
use crate::tool::report::printable;
use crate::tool::{Level, Report, output};

/// A variable's value is shown up to this length.
const MOST_VALUE_BYTES: usize = 200;

/// Prints the findings on standard error.
pub(super) fn print(findings: &[Finding], input: &Text, arguments: &Arguments) {
    let when: DumpInput = arguments.dump_input();
    // Where the input is annotated, that is the place for what went well.
    for finding in findings.iter().filter(|finding| finding.is_failure() || when == DumpInput::Never) {
        describe(finding, input).emit();
    }
    if when == DumpInput::Always || (when == DumpInput::Fail && findings.iter().any(Finding::is_failure)) {
        output::write_standard_error(dump::annotate(findings, input, arguments));
    }
}

fn describe<'a>(finding: &Finding<'a>, input: &'a Text) -> Report<'a> {
    let Finding { directive, span, verdict, expansion } = finding;
    if let Verdict::Invalid(fault) = verdict {
        return directive.source.error(fault.span.clone(), &fault.message);
    }
    let level: Level = if finding.is_failure() { Level::Error } else { Level::Remark };
    let mut report = Report::new(level, format!("{}: {}", printable(directive.name), summary(finding, input)));
    report = directive.source.label(report, directive.span.clone(), "");
    report = match *verdict {
        Verdict::Missing { .. } | Verdict::Absent => {
            let start: usize = visible_start(input, span);
            input.label(report, start..start, "the search began here")
        }
        Verdict::Misplaced { previous_end } => {
            let report: Report = input.label(report, span.clone(), "found here");
            input.label(report, previous_end..previous_end, "the previous match ended here")
        }
        _ => input.label(report, span.clone(), "found here"),
    };
    if let Some(line) = closest::line(finding, input) {
        report = input.label(report, line, "the closest line");
    }
    expansion.values.iter().fold(report, |report, (span, value)| report.note(describe_value(directive, span, value)))
}

/// What happened, in a few words.
fn summary(finding: &Finding, input: &Text) -> String {
    match (&finding.verdict, finding.directive.kind) {
        (Verdict::Matched, _) => "matched".into(),
        (Verdict::Absent, _) => "excluded text is absent".into(),
        (Verdict::Discarded, _) => "passed over a match that overlaps an earlier one".into(),
        (Verdict::Excluded, _) => "excluded text is present".into(),
        (Verdict::Invalid(fault), _) => fault.message.clone(),
        (Verdict::Missing { earlier_matches }, Kind::Count(count @ 2..)) => {
            format!("found {earlier_matches} of {count} matches")
        }
        (Verdict::Missing { .. }, Kind::Empty) => "no empty line found".into(),
        (Verdict::Missing { .. }, _) => "no match found".into(),
        (Verdict::Misplaced { previous_end }, kind) => {
            let wanted: &str = if kind == Kind::Same { "the same line" } else { "the next line" };
            match input.canonical.line_number(finding.span.start) - input.canonical.line_number(*previous_end) {
                0 => format!("the match is on the same line, not on {wanted}"),
                1 => format!("the match is on the next line, not on {wanted}"),
                distance => format!("the match is {distance} lines further on, not on {wanted}"),
            }
        }
    }
}

fn describe_value(directive: &Directive, span: &Range<usize>, value: &[u8]) -> String {
    let cut: &str = if value.len() > MOST_VALUE_BYTES { "..." } else { "" };
    let shown: String = printable(&value[..value.len().min(MOST_VALUE_BYTES)]);
    format!("{} is \"{shown}{cut}\"", printable(directive.source.bytes()[span.clone()].trim_ascii()))
}

/// The first byte of a region that is not white space: a search mostly begins at the very end of a line.
fn visible_start(input: &Text, region: &Range<usize>) -> usize {
    let visible: Option<usize> = input.bytes()[region.clone()].iter().position(|byte| !byte.is_ascii_whitespace());
    region.start + visible.unwrap_or(0)
}
