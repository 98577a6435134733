//! The few source lines that a message shows, as files for codespan-reporting.
//!
//! codespan-reporting wants valid UTF-8 and prints whole lines, while our inputs hold any bytes and lines of megabytes.
//! So it is given only the labelled lines, made printable and cut to a window, with their true numbers.

use std::ops::Range;

use codespan_reporting::files::{Error, Files};

use super::Label;
use crate::tool::Input;

/// A longer line is cut to about this many bytes around the label.
const WINDOW_BYTES: usize = 160;
const CUT_MARK: &str = "...";
/// codespan-reporting draws a break where it skips this many lines.
const ROWS_IN_A_BREAK: usize = 2;

/// One excerpt for each input that a message points into.
pub(super) struct Excerpts<'a>(Vec<Excerpt<'a>>);

struct Excerpt<'a> {
    input: &'a Input,
    text: String,
    rows: Vec<Row>,
}

/// A line of an excerpt.
#[derive(Clone)]
struct Row {
    line_number: usize,
    /// The bytes of the input that it shows.
    window: Range<usize>,
    /// Where it begins in the excerpt's text.
    start: usize,
    /// Where the window's first byte is in the excerpt's text.
    content_start: usize,
}

impl<'a> Excerpts<'a> {
    /// Cuts out the lines of `labels`, and gives each label's excerpt and span there.
    pub(super) fn around(labels: &[Label<'a>]) -> (Excerpts<'a>, Vec<(usize, Range<usize>)>) {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        let mut places: Vec<(usize, Range<usize>)> = Vec::new();
        for label in labels {
            let known: Option<usize> = excerpts.iter().position(|excerpt| std::ptr::eq(excerpt.input, label.input));
            places.push((known.unwrap_or(excerpts.len()), 0..0));
            if known.is_none() {
                excerpts.push(Excerpt { input: label.input, text: String::new(), rows: Vec::new() });
            }
        }
        let mut in_source_order: Vec<(&Label, &mut (usize, Range<usize>))> = labels.iter().zip(&mut places).collect();
        in_source_order.sort_by_key(|(label, _)| label.span.start);
        for (label, (file, span)) in in_source_order {
            *span = excerpts[*file].show(&label.span);
        }
        (Excerpts(excerpts), places)
    }
}

impl Excerpt<'_> {
    /// Adds the row for `span` unless the last row shows it, and gives the span in the excerpt's text.
    fn show(&mut self, span: &Range<usize>) -> Range<usize> {
        let line_number: usize = self.input.line_number(span.start);
        let line: Range<usize> = self.input.line_range(line_number);
        let start: usize = span.start.clamp(line.start, line.end);
        let row: Row = match self.rows.last() {
            Some(last) if last.line_number == line_number && start <= last.window.end => last.clone(),
            _ => self.add_row(line_number, line, start),
        };
        let place = |offset: usize| {
            let before: &[u8] = &self.input.bytes()[row.window.start..offset.clamp(start, row.window.end)];
            self.text.floor_char_boundary(row.content_start + printable(before).len())
        };
        place(start)..place(span.end)
    }

    fn add_row(&mut self, line_number: usize, line: Range<usize>, focus: usize) -> Row {
        if let Some(last) = self.rows.last().filter(|last| last.line_number + 1 != line_number).cloned() {
            for _ in 0..ROWS_IN_A_BREAK {
                self.rows.push(Row { start: self.text.len(), ..last.clone() });
                self.text.push('\n');
            }
        }
        let first: usize = focus.saturating_sub(WINDOW_BYTES / 2).min(line.end.saturating_sub(WINDOW_BYTES));
        let window: Range<usize> = first.max(line.start)..(first.max(line.start) + WINDOW_BYTES).min(line.end);
        let start: usize = self.text.len();
        self.text += if window.start > line.start { CUT_MARK } else { "" };
        let content_start: usize = self.text.len();
        self.text += &printable(&self.input.bytes()[window.clone()]);
        self.text += if window.end < line.end { CUT_MARK } else { "" };
        self.text.push('\n');
        let row = Row { line_number, window, start, content_start };
        self.rows.push(row.clone());
        row
    }

    fn row(&self, index: usize) -> Result<&Row, Error> {
        self.rows.get(index).ok_or(Error::LineTooLarge { given: index, max: self.rows.len() })
    }
}

/// Bytes as text that is safe to show: what is not UTF-8, and control characters other than tabs, become U+FFFD.
pub fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}

impl<'a> Files<'a> for Excerpts<'a> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(self.0[file].input.name())
    }

    fn source(&'a self, file: usize) -> Result<&'a str, Error> {
        Ok(&self.0[file].text)
    }

    fn line_index(&'a self, file: usize, offset: usize) -> Result<usize, Error> {
        Ok(self.0[file].rows.partition_point(|row| row.start <= offset) - 1)
    }

    fn line_number(&'a self, file: usize, index: usize) -> Result<usize, Error> {
        Ok(self.0[file].row(index)?.line_number)
    }

    fn column_number(&'a self, file: usize, index: usize, offset: usize) -> Result<usize, Error> {
        let excerpt: &Excerpt = &self.0[file];
        let row: &Row = excerpt.row(index)?;
        Ok(excerpt.input.column_number(row.window.start) + excerpt.text[row.content_start..offset].chars().count())
    }

    fn line_range(&'a self, file: usize, index: usize) -> Result<Range<usize>, Error> {
        let excerpt: &Excerpt = &self.0[file];
        Ok(excerpt.row(index)?.start..excerpt.row(index + 1).map_or(excerpt.text.len(), |next| next.start))
    }
}
