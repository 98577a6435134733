//! Reads LLVM IR text.
//!
//! [`outline`] cuts the text into pieces, and [`stages`] reads them kind by kind, in parallel. For one piece, [`lexer`]
//! feeds the grammar, whose actions in [`reader`] append straight to the module's tables. [`link`] settles what spans
//! pieces.

mod entity;
mod faults;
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
    grammar
);

use ir_core::Diagnostic;

use crate::Parsed;
use crate::limits::MAX_TEXT_BYTES;
use faults::{Fallible, Fault, error, gather, undefined, unsupported};
use lexer::Span;
use outline::Outline;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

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
