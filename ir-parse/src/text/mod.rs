//! Reads LLVM IR text.
//!
//! [`outline`] cuts the text into pieces, and [`stages`] reads them kind by kind, in parallel. For one piece, [`lexer`]
//! feeds the grammar, whose actions in [`reader`] append straight to the module's tables. [`link`] settles what spans
//! pieces.

mod entity;
mod lexer;
mod link;
mod outline;
mod reader;
mod stages;
mod symbols;
mod syntax_error;
mod target;
mod upgrade;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/text/grammar.rs"
);

use ir_core::{Diagnostic, HashSet, suggest};

use crate::Parsed;
use crate::limits::MAX_TEXT_BYTES;
use lexer::{Name, Span};
use outline::Outline;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// A name is compared with at most this many others for a suggestion, so that many errors don't take quadratic time.
const MOST_CANDIDATES: usize = 5_000;

/// Why a piece can't be read. It is boxed so that the results of the grammar's actions stay small.
type Fault = Box<Diagnostic>;
type Fallible<T = ()> = Result<T, Fault>;

/// Reads a module from its text. The errors are those of one stage, at most one for each entity.
pub fn parse(source: &[u8]) -> Result<Parsed, Vec<Diagnostic>> {
    if source.len() > MAX_TEXT_BYTES {
        return Err(vec![Diagnostic::unsupported("the text is over the limit of 4 GiB")]);
    }
    let start: usize = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let text = Span { start: start as u32, end: source.len() as u32 };
    // Only the exact outline can tell a fault in the text from a wrong guess at its layout.
    if let Some(Ok(parsed)) = Outline::by_lines(source, text).map(|guess| stages::build(source, &guess)) {
        return Ok(parsed);
    }
    stages::build(source, &Outline::by_tokens(source, text).map_err(|fault| vec![*fault])?)
}

#[cold]
fn error(at: u32, message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(message).at(at))
}

#[cold]
fn unsupported(at: u32, message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::unsupported(message).at(at))
}

/// The name at `span` is not one of `defined`, which are the names of this sort of thing.
#[cold]
fn undefined<'n>(
    source: &[u8],
    span: Span,
    sort: &str,
    defined: impl IntoIterator<Item = &'n Name<'n>, IntoIter: ExactSizeIterator>,
) -> Fault {
    let (text, defined) = (span.text(source), defined.into_iter());
    let fault: Fault = error(span.start, format!("{sort} `{text}` is not defined"));
    let Some((sigil, name)) = text.split_at_checked(1).filter(|_| defined.len() <= MOST_CANDIDATES) else {
        return fault;
    };
    let candidates = defined.filter(|name| matches!(name, Name::Text(text) if !text.is_empty())).map(Name::to_string);
    match suggest(name, candidates).filter(|_| !name.starts_with(|first: char| first.is_ascii_digit())) {
        Some(meant) => fault.with_note(format!("did you mean `{sigil}{meant}`?")).into(),
        None => fault,
    }
}

/// The results of a stage's jobs, or all of their faults.
fn gather<T>(results: Vec<Fallible<T>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    if results.iter().all(Result::is_ok) {
        return Ok(results.into_iter().flatten().collect());
    }
    let mut faults: Vec<Diagnostic> = results.into_iter().filter_map(Result::err).map(|fault| *fault).collect();
    tidy(&mut faults);
    Err(faults)
}

/// Puts diagnostics in source order, and keeps only the first about each name that is not defined.
fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen: HashSet<String> = HashSet::default();
    diagnostics.sort_by_key(|diagnostic| diagnostic.offset);
    diagnostics.retain(|diagnostic| {
        let is_module_level: bool =
            !diagnostic.message.starts_with("value") && !diagnostic.message.starts_with("block");
        !(is_module_level && diagnostic.message.ends_with("is not defined")) || seen.insert(diagnostic.message.clone())
    });
}
