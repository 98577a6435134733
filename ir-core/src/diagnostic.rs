//! Messages about the input, located by byte offset. Turning them into lines and columns is the caller's job.

/// What a diagnostic means for the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is invalid.
    Error,
    /// The input is valid, but we can't handle it correctly.
    Unsupported,
    Warning,
}

/// A second place that helps to explain a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub offset: u32,
    pub message: String,
}

/// Where in a module something is, as printed text. This is all that locates a fault in binary input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The function or other global, with its `@`.
    pub function: String,
    /// The block, with its `%`.
    pub block: Option<String>,
    pub instruction: Option<String>,
}

/// One message about the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The byte offset in the source text.
    pub offset: Option<u32>,
    /// How many bytes to underline; by default, the token at `offset`.
    pub length: Option<u32>,
    pub labels: Vec<Label>,
    /// Causes and fixes, shown under the source line.
    pub notes: Vec<String>,
    pub place: Option<Box<Place>>,
}

impl Diagnostic {
    /// A message without a location yet.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        let message: String = message.into();
        Self { severity, message, offset: None, length: None, labels: Vec::new(), notes: Vec::new(), place: None }
    }

    /// The input is invalid.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// The input is valid, but we can't handle it correctly.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(Severity::Unsupported, message)
    }

    /// Points the message at a byte offset, if there is one.
    pub fn at(mut self, offset: impl Into<Option<u32>>) -> Self {
        self.offset = offset.into();
        self
    }

    /// Adds a second place.
    pub fn with_label(mut self, offset: impl Into<Option<u32>>, message: impl Into<String>) -> Self {
        self.labels.extend(offset.into().map(|offset| Label { offset, message: message.into() }));
        self
    }

    /// Adds a cause or a fix.
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Names the function, block and instruction.
    pub fn with_place(mut self, place: Place) -> Self {
        self.place = Some(Box::new(place));
        self
    }
}

/// The candidate that `word` is most likely a mistyping of. Ties go to the first in alphabetical order.
pub fn suggest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_WORD: usize = 200;
    let allowed: usize = (word.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| word.len() <= LONGEST_WORD && candidate.as_ref().len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(word, candidate.as_ref()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}
