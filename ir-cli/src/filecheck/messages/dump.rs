//! The input with what each directive found written under its lines.

use std::fmt::Write;
use std::ops::Range;

use super::{closest, summary, visible_start};
use crate::filecheck::arguments::{Arguments, DumpFilter};
use crate::filecheck::matching::{Finding, Verdict};
use crate::filecheck::text::Text;
use crate::tool::output::Color;
use crate::tool::report::{self, printable};

/// What `--dump-input=help` prints.
pub const HELP: &str = "\
The annotated input shows the input as it was matched, with its spaces collapsed unless --strict-whitespace is given.
Under a line are the directives that have something to say about it, each with its line in the check file:

  ^~~~   a match (with -v)
  !~~~   a match that is wrong: excluded, or on the wrong line; or one that CHECK-DAG passed over (with -vv)
  X~~~   the start of a search that found nothing, which is an error unless the directive is a CHECK-NOT (with -vv)
  ?~~~   the line that comes closest to a pattern that was not found
  ...    lines that are left out

  --dump-input=always|fail|never    when to print it
  --dump-input-filter=LINES         all; annotation-full, the lines that a match or search covers; annotation, those
                                    where one begins; or error, those where a failure begins
  --dump-input-context=N            how many lines to print around those
";

/// A longer line is cut short.
const MOST_LINE_BYTES: usize = 1000;

struct Annotation {
    span: Range<usize>,
    /// The numbers of its first and last lines.
    lines: (usize, usize),
    mark: char,
    is_failure: bool,
    text: String,
}

/// The annotated input.
pub fn annotate(findings: &[Finding], input: &Text, arguments: &Arguments) -> String {
    let mut annotations: Vec<Annotation> = findings.iter().flat_map(|finding| annotations(finding, input)).collect();
    annotations.sort_by_key(|annotation| annotation.lines.0);
    let last_line: usize = input.canonical.line_number(input.bytes().len().saturating_sub(1));
    let last_line: usize = annotations.last().map_or(last_line, |annotation| annotation.lines.0.max(last_line));
    let width: usize = last_line.to_string().len() + 1;

    let mut dump: String = format!("{}, annotated (--dump-input=help explains):\n", input.original.name());
    let mut annotations_left: &[Annotation] = &annotations;
    let mut next_line: usize = 1;
    for (first, last) in shown_lines(&annotations, last_line, arguments) {
        if first > next_line {
            dump += "...\n";
        }
        for number in first.max(next_line)..=last {
            let line: Range<usize> = input.canonical.line_range(number);
            let shown: Range<usize> = line.start..line.end.min(line.start + MOST_LINE_BYTES);
            let cut: &str = if shown.end < line.end { "..." } else { "" };
            writeln!(dump, "{number:width$} | {}{cut}", printable(&input.bytes()[shown.clone()])).ok();
            let passed: usize = annotations_left.partition_point(|annotation| annotation.lines.0 <= number);
            for annotation in annotations_left[..passed].iter().filter(|annotation| annotation.lines.0 == number) {
                writeln!(dump, "{:width$} | {}", "", annotation.render(input, shown.clone())).ok();
            }
            annotations_left = &annotations_left[passed..];
        }
        next_line = next_line.max(last + 1);
    }
    dump + if next_line <= last_line { "...\n" } else { "" }
}

fn annotations(finding: &Finding, input: &Text) -> impl Iterator<Item = Annotation> {
    let directive = finding.directive;
    let line: usize = directive.source.canonical.line_number(directive.span.start);
    let annotation = |span: Range<usize>, mark: char, remark: &str| Annotation {
        lines: (input.canonical.line_number(span.start), input.canonical.line_number(span.end.saturating_sub(1))),
        span,
        mark,
        is_failure: finding.is_failure(),
        text: format!("{} (line {line}): {remark}", printable(directive.name)),
    };
    let (start, mark): (usize, char) = match finding.verdict {
        Verdict::Matched => (finding.span.start, '^'),
        Verdict::Discarded | Verdict::Misplaced { .. } | Verdict::Excluded => (finding.span.start, '!'),
        Verdict::Absent | Verdict::Missing { .. } | Verdict::Invalid(_) => (visible_start(input, &finding.span), 'X'),
    };
    let main: Annotation = annotation(start..finding.span.end, mark, &summary(finding, input));
    [main].into_iter().chain(closest::line(finding, input).map(|span| annotation(span, '?', "the closest line")))
}

/// The first and last numbers of the runs of lines to print, sorted by the first. They may overlap.
fn shown_lines(annotations: &[Annotation], last_line: usize, arguments: &Arguments) -> Vec<(usize, usize)> {
    let (filter, context): (DumpFilter, usize) = (arguments.dump_filter(), arguments.dump_context());
    if filter == DumpFilter::All {
        return vec![(1, last_line)];
    }
    let wanted = annotations.iter().filter(|annotation| annotation.is_failure || filter != DumpFilter::Error);
    let runs = wanted.map(|&Annotation { lines: (first, last), .. }| {
        let last: usize = if filter == DumpFilter::AnnotationFull { last.max(first) } else { first };
        (first.saturating_sub(context).max(1), last.saturating_add(context).min(last_line))
    });
    runs.collect()
}

impl Annotation {
    /// Its marks under the `shown` part of its first line, and its text.
    fn render(&self, input: &Text, shown: Range<usize>) -> String {
        let clamp = |offset: usize| offset.clamp(shown.start, shown.end);
        let (start, end): (usize, usize) = (clamp(self.span.start), clamp(self.span.end));
        let before: String = printable(&input.bytes()[shown.start..start]);
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let tail: String = "~".repeat(printable(&input.bytes()[start..end]).chars().count().saturating_sub(1));
        let color: Color = if self.is_failure { Color::Red } else { Color::Green };
        indent + &color.paint_if(report::has_color(), &format!("{}{tail} {}", self.mark, self.text))
    }
}
