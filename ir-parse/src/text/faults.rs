//! How reading fails: the fault of one piece, and how the faults of many become a short list in source order.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ir_core::verify::MOST_ERRORS;
use ir_core::{Diagnostic, HashSet, Severity, suggest};

use super::lexer::{Name, Span};

const NOT_DEFINED: &str = "is not defined";

/// Why a piece can't be read. It is boxed so that the results of the grammar's actions stay small.
pub type Fault = Box<Diagnostic>;
pub type Fallible<T = ()> = Result<T, Fault>;

#[cold]
pub fn error(at: u32, message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(message).at(at))
}

#[cold]
pub fn unsupported(at: u32, message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::unsupported(message).at(at))
}

/// The name at `span` is not one of `defined`, which are the names of this sort of thing.
#[cold]
pub fn undefined<'n>(source: &[u8], span: Span, sort: &str, defined: impl IntoIterator<Item = &'n Name<'n>>) -> Fault {
    let text = span.text(source);
    let mut fault: Fault = error(span.start, format!("{sort} `{text}` {NOT_DEFINED}"));
    if let Ok(name @ Name::Text(_)) = Name::decode(&span.of(source)[1..]) {
        let candidates = defined.into_iter().filter(|name| matches!(name, Name::Text(text) if !text.is_empty()));
        let meant: Option<String> = suggest(&name.to_string(), candidates.map(Name::to_string));
        fault.notes.extend(meant.map(|meant| format!("did you mean `{}{meant}`?", &text[..1])));
    }
    fault
}

/// Lets a stage skip the pieces that come after more failed ones than will be reported, since explaining is slow.
pub struct Cutoff {
    /// The positions of the first pieces that are known to have failed, in order.
    failed: Mutex<Vec<usize>>,
    last_wanted: AtomicUsize,
}

impl Cutoff {
    pub fn new() -> Self {
        Self { failed: Mutex::default(), last_wanted: AtomicUsize::new(usize::MAX) }
    }

    /// Runs `job` for the piece at `position`, unless its outcome no longer matters.
    pub fn run<T>(&self, position: usize, job: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
        if position > self.last_wanted.load(Ordering::Relaxed) {
            return Err(Box::new(Diagnostic::error("this was not read")));
        }
        job().inspect_err(|_| {
            let mut failed = self.failed.lock().expect("nothing panics with the lock");
            failed.push(position);
            failed.sort_unstable();
            failed.truncate(MOST_ERRORS);
            self.last_wanted.store(failed.get(MOST_ERRORS - 1).copied().unwrap_or(usize::MAX), Ordering::Relaxed);
        })
    }
}

/// The results of a stage's jobs, or the first of their faults.
pub fn gather<T>(results: Vec<Fallible<T>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    if results.iter().all(Result::is_ok) {
        return Ok(results.into_iter().flatten().collect());
    }
    Err(listed(results.into_iter().filter_map(Result::err)))
}

/// The faults up to the last error that is reported, in source order. A name that is not defined is reported once.
pub fn listed(faults: impl Iterator<Item = Fault>) -> Vec<Diagnostic> {
    let (mut list, mut errors): (Vec<Diagnostic>, usize) = (Vec::new(), 0);
    for mut fault in faults {
        errors += usize::from(fault.severity != Severity::Warning);
        fault.notes.extend((errors == MOST_ERRORS).then(|| format!("reading stops after {MOST_ERRORS} errors")));
        list.push(*fault);
        if errors == MOST_ERRORS {
            break;
        }
    }
    list.sort_by_key(|diagnostic| diagnostic.offset);
    let mut seen: HashSet<String> = HashSet::default();
    list.retain(|diagnostic| !diagnostic.message.ends_with(NOT_DEFINED) || seen.insert(diagnostic.message.clone()));
    list
}
