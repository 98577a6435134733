//! The three forms of a message: for people, on one line, and as JSON.

use codespan_reporting::diagnostic::{self, Diagnostic, LabelStyle, Severity};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config, Styles, StylesWriter};
use serde::Serialize;

use super::excerpt::Excerpts;
use super::{ErrorFormat, Label, Level, Report};

#[derive(Serialize)]
struct JsonReport<'a> {
    severity: &'static str,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    labels: Vec<JsonLabel<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct JsonLabel<'a> {
    message: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
    offset: usize,
    length: usize,
}

impl Level {
    fn word(self) -> &'static str {
        match self {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Remark => "remark",
        }
    }
}

impl Label<'_> {
    fn line_and_column(&self) -> (usize, usize) {
        (self.input.line_number(self.span.start), self.input.column_number(self.span.start))
    }
}

impl Report<'_> {
    /// The message as it is printed, with its last line ending.
    pub fn render(&self, format: ErrorFormat) -> String {
        match format {
            ErrorFormat::Human => self.render_human().unwrap_or_else(|| self.render_short()),
            ErrorFormat::Short => self.render_short(),
            ErrorFormat::Json => self.render_json(),
        }
    }

    fn render_human(&self) -> Option<String> {
        let (excerpts, places) = Excerpts::around(&self.labels);
        let labels = self.labels.iter().zip(places).enumerate().map(|(index, (label, (file, span)))| {
            let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
            diagnostic::Label::new(style, file, span).with_message(&label.message)
        });
        let severity: Severity = match self.level {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Remark => Severity::Note,
        };
        let message: String = match self.file {
            Some(input) if self.labels.is_empty() => format!("{}: {}", input.name(), self.message),
            _ => self.message.clone(),
        };
        let diagnostic: Diagnostic<usize> =
            Diagnostic::new(severity).with_message(message).with_labels_iter(labels).with_notes(self.notes.clone());
        let mut buffer = if super::has_color() { Buffer::ansi() } else { Buffer::no_color() };
        let styles = Styles::default();
        let mut writer = StylesWriter::new(&mut buffer, &styles);
        term::emit_to_write_style(&mut writer, &Config::default(), &excerpts, &diagnostic).ok()?;
        let text = String::from_utf8_lossy(buffer.as_slice());
        // A blank line sets a source excerpt off from the next message; a bare line needs none.
        Some(if self.labels.is_empty() { format!("{}\n", text.trim_end()) } else { text.into_owned() })
    }

    fn render_short(&self) -> String {
        let place: String = match (self.labels.first(), self.file) {
            (Some(label), _) => {
                let (line, column) = label.line_and_column();
                format!("{}:{line}:{column}: ", label.input.name())
            }
            (None, Some(input)) => format!("{}: ", input.name()),
            (None, None) => String::new(),
        };
        format!("{place}{}: {}\n", self.level.word(), self.message.replace('\n', " "))
    }

    fn render_json(&self) -> String {
        let labels: Vec<JsonLabel> = self.labels.iter().map(JsonLabel::from).collect();
        let main: Option<&JsonLabel> = labels.first();
        let report = JsonReport {
            severity: self.level.word(),
            message: &self.message,
            file: main.map(|label| label.file).or(self.file.map(|input| input.name())),
            line: main.map(|label| label.line),
            column: main.map(|label| label.column),
            labels,
            notes: &self.notes,
        };
        serde_json::to_string(&report).expect("strings and numbers are valid JSON") + "\n"
    }
}

impl<'a> From<&'a Label<'a>> for JsonLabel<'a> {
    fn from(label: &'a Label<'a>) -> JsonLabel<'a> {
        let (line, column) = label.line_and_column();
        let (offset, length) = (label.span.start, label.span.len());
        JsonLabel { message: &label.message, file: label.input.name(), line, column, offset, length }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::Input;

    fn human(report: Report) -> String {
        super::super::set_color(false);
        report.render(ErrorFormat::Human)
    }

    #[test]
    fn every_form_gives_line_and_column() {
        let input = Input::new("a.ll", "\u{FEFF}one\r\n\u{E9} two\r\n".into());
        let report = Report::error("bad \"word\"").label(&input, 11..14, "here");
        assert_eq!(report.render(ErrorFormat::Short), "a.ll:2:3: error: bad \"word\"\n");
        let json: serde_json::Value = serde_json::from_str(&report.render(ErrorFormat::Json)).unwrap();
        assert_eq!((&json["line"], &json["column"], &json["message"]), (&2.into(), &3.into(), &"bad \"word\"".into()));
        assert_eq!(human(report), "error: bad \"word\"\n  ┌─ a.ll:2:3\n  │\n2 │ é two\n  │   ^^^ here\n\n");
    }

    #[test]
    fn a_huge_line_is_cut_around_the_place() {
        let input = Input::new("a.ll", [&[b'a'; 1 << 20][..], b" \xFF\x1B bad ", &[b'z'; 1 << 20]].concat());
        let text = human(Report::error("oops").label(&input, (1 << 20) + 4..(1 << 20) + 7, ""));
        assert!(text.contains("a.ll:1:1048581") && text.contains("aa \u{FFFD}\u{FFFD} bad zz"), "{text}");
        assert!(text.len() < 600, "{text}");
    }

    #[test]
    fn distant_lines_keep_their_numbers() {
        let input = Input::new("a.ll", format!("first\n{}last", "\n".repeat(98)).into());
        let text = human(Report::error("oops").label(&input, 104..999, "use").label(&input, 0..5, "definition"));
        assert!(text.contains("a.ll:100:1") && text.contains("  1 │ first") && text.contains("100 │ last"), "{text}");
    }
}
