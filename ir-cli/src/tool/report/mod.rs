//! Messages on standard error, in the form that `--error-format` asks for.

mod diagnostic;
mod excerpt;
mod render;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

pub use excerpt::printable;

use super::{Exit, Input, output};

/// The forms that a message can take.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorFormat {
    // With the source line. (A doc comment here would make clap spread `--help` over many more lines.)
    #[default]
    Human,
    // `file:line:column: error: message`
    Short,
    // One object a line.
    Json,
}

/// How grave a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The tool fails.
    Error,
    /// The tool goes on.
    Warning,
    /// Something that the user asked to be told.
    Remark,
}

/// One message, with the places that it is about.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<'a> {
    level: Level,
    message: String,
    /// The input that the message is about, for when no label says so.
    file: Option<&'a Input>,
    /// The first is the main place.
    labels: Vec<Label<'a>>,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
struct Label<'a> {
    input: &'a Input,
    span: Range<usize>,
    message: String,
}

static FORMAT: OnceLock<ErrorFormat> = OnceLock::new();
static COLOR: OnceLock<bool> = OnceLock::new();

impl<'a> Report<'a> {
    /// A message about no place yet.
    pub fn new(level: Level, message: impl Into<String>) -> Report<'a> {
        Report { level, message: message.into(), file: None, labels: Vec::new(), notes: Vec::new() }
    }

    /// An error about no place yet.
    pub fn error(message: impl Into<String>) -> Report<'a> {
        Report::new(Level::Error, message)
    }

    /// Names the input, for a message that has no line in it.
    pub fn in_file(mut self, input: &'a Input) -> Report<'a> {
        self.file = Some(input);
        self
    }

    /// Underlines a span of bytes, up to the end of its first line. The first label is the message's main place.
    pub fn label(mut self, input: &'a Input, span: Range<usize>, message: impl Into<String>) -> Report<'a> {
        self.labels.push(Label { input, span, message: message.into() });
        self
    }

    /// Adds a line below the source.
    pub fn note(mut self, note: impl Into<String>) -> Report<'a> {
        self.notes.push(note.into());
        self
    }

    /// Prints the message on standard error.
    pub fn emit(&self) {
        output::write_standard_error(self.render(format()));
    }

    /// Prints the message and hands `exit` back, for `return Err(report.fail(Exit::Invalid))`.
    pub fn fail(&self, exit: Exit) -> Exit {
        self.emit();
        exit
    }
}

/// Prints an error that has no place, and hands `exit` back.
pub fn fail(exit: Exit, message: impl Into<String>) -> Exit {
    Report::error(message).fail(exit)
}

/// Prints "cannot `verb` 'path': cause" and gives the exit code for that.
pub fn fail_on_file(verb: &str, path: &Path, error: &io::Error) -> Exit {
    fail(Exit::Usage, describe_file_error(verb, path, error))
}

/// "cannot `verb` 'path': cause".
pub fn describe_file_error(verb: &str, path: &Path, error: &io::Error) -> String {
    let cause: String = error.to_string();
    format!("cannot {verb} '{}': {}", path.display(), cause.split(" (os error").next().unwrap_or_default())
}

/// Prints a warning that has no place.
pub fn warn(message: impl Into<String>) {
    Report::new(Level::Warning, message).emit();
}

/// The form that messages take in this process.
pub fn format() -> ErrorFormat {
    FORMAT.get().copied().unwrap_or_default()
}

pub(super) fn set_format(format: ErrorFormat) {
    FORMAT.get_or_init(|| format);
}

/// Whether standard error is coloured.
pub fn has_color() -> bool {
    *COLOR.get_or_init(|| output::wants_color(&io::stderr()))
}

/// Decides on colour whatever standard error is. Only a call before the first message counts.
pub fn set_color(color: bool) {
    COLOR.get_or_init(|| color);
}
