//! A file in the form that is matched: `\n` line endings and, by default, one space for each run of spaces and tabs.
//!
//! All offsets in this tool are into that form. Messages show the file as the user has it, so they map them back.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use crate::tool::{Input, Report};

/// What becomes of spaces and tabs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spacing {
    Collapsed,
    Exact,
}

/// A file in both forms.
pub(super) struct Text {
    pub original: Input,
    pub canonical: Input,
    spacing: Spacing,
}

impl Text {
    pub fn new(original: Input, spacing: Spacing) -> Text {
        let source: &[u8] = original.text();
        let mut bytes: Vec<u8> = vec![0; source.len()];
        let mut length: usize = 0;
        for index in 0..source.len() {
            bytes[length] = if spacing == Spacing::Collapsed && source[index] == b'\t' { b' ' } else { source[index] };
            length += usize::from(is_kept(source, index, spacing));
        }
        bytes.truncate(length);
        Text { canonical: Input::new(original.name(), bytes), original, spacing }
    }

    /// The value of a flag, which is taken as it is.
    pub fn from_argument(value: &OsString) -> Text {
        Text::new(Input::new("<command line>", value.as_bytes().to_vec()), Spacing::Exact)
    }

    pub fn bytes(&self) -> &[u8] {
        self.canonical.bytes()
    }

    /// An error that points at `span`.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Report<'_> {
        self.label(Report::error(message), span, "")
    }

    /// Adds a label for `span` to a message.
    pub fn label<'a>(&'a self, report: Report<'a>, span: Range<usize>, message: impl Into<String>) -> Report<'a> {
        report.label(&self.original, self.original_offset(span.start)..self.original_offset(span.end), message)
    }

    /// Where the byte at `offset` came from.
    pub fn original_offset(&self, offset: usize) -> usize {
        let number: usize = self.canonical.line_number(offset);
        let column: usize = offset.saturating_sub(self.canonical.line_range(number).start);
        let line: Range<usize> = self.original.line_range(number);
        let source: &[u8] = &self.original.bytes()[line.clone()];
        let kept: Option<usize> = (0..source.len()).filter(|&index| is_kept(source, index, self.spacing)).nth(column);
        kept.map_or(line.end, |index| line.start + index)
    }
}

#[inline]
fn is_kept(source: &[u8], index: usize, spacing: Spacing) -> bool {
    let follows_blank: bool = index > 0 && is_blank(source[index - 1]);
    let repeats_blank: bool = (spacing == Spacing::Collapsed) & follows_blank & is_blank(source[index]);
    !(repeats_blank | (source[index] == b'\r' && source.get(index + 1) == Some(&b'\n')))
}

/// Whether a byte is a space or a tab.
pub(super) fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

/// Whether a byte can be part of a prefix or a directive's name.
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
