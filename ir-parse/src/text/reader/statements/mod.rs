//! Reads a function statement by statement, so that the grammar sees each sort of statement only once.
//!
//! ```text
//! %7 = load i32, ptr %3, align 4          parsed, and remembered as `load i32, ptr _, align 4`
//! %9 = load i32, ptr %8, align 4          made from that, with other names
//! ```
//!
//! Nine statements in ten repeat an earlier one but for their names. Where a statement ends is a guess from the
//! printer's layout. If every part parses, the guess was right, since the grammar has only one reading of the parts in
//! a row. At any fault this gives up without a message, and the function is read in one piece instead.

mod memo;
mod shape;

use std::ops::Range;

pub(super) use memo::Memo;

use super::Reader;
use super::body::Statement;
use crate::text::grammar::EntityParser;
use crate::text::lexer::{Span, Token, Tokens, label_at, skip_blanks};
use shape::line_end;

impl Reader<'_> {
    /// Reads the current piece, which begins with `define`.
    pub(super) fn read_by_statements(&mut self) -> Option<()> {
        let source: &[u8] = &self.source[..self.piece.end as usize];
        let mut end: usize = line_end(source, self.piece.start as usize);
        self.parse_part(Token::Header, self.piece.start as usize..end)?;
        loop {
            let start: usize = skip_blanks(source, end);
            end = match &source[start..] {
                [] => return None,
                [b'}', ..] if skip_blanks(source, start + 1) == source.len() => {
                    return self.finish_body(start as u32).ok();
                }
                [b'#', ..] => self.parse_lines(source, start, start)?,
                rest if rest.starts_with(b"switch") => {
                    self.parse_lines(source, start, start + memchr::memchr(b']', rest)?)?
                }
                _ if source[start - 1] == b'\n'
                    && let Some(label) = label_at(source, start) =>
                {
                    self.label(label).ok()?;
                    label.end as usize
                }
                _ => self.instruction(source, start)?,
            };
        }
    }

    /// Reads what is probably one instruction, and returns where it ends.
    #[inline]
    fn instruction(&mut self, source: &[u8], start: usize) -> Option<usize> {
        let end: usize = self.memo.shape.scan(source, start, self.symbols)?;
        if let Some(known) = self.memo.find() {
            return self.repeat(known, start as u32).map(|()| end);
        }
        let before: [usize; 2] = [self.function.statement_count, self.deferred.len()];
        if let Statement::Instruction(inst) = self.parse_part(Token::Statements, start..end)?
            && [self.function.statement_count - 1, self.deferred.len()] == before
        {
            self.remember(inst);
        }
        Some(end)
    }

    /// Parses from `start` to the end of the line that holds `last`, and returns that end.
    fn parse_lines(&mut self, source: &[u8], start: usize, last: usize) -> Option<usize> {
        let end: usize = line_end(source, last);
        self.parse_part(Token::Statements, start..end).map(|_| end)
    }

    /// Gives the grammar a part of the function. Returns its last statement, to which the next part can't add.
    fn parse_part(&mut self, marker: Token, part: Range<usize>) -> Option<Statement> {
        let span = Span { start: part.start as u32, end: part.end as u32 };
        EntityParser::new().parse(self, Tokens::after_marker(marker, self.source, span)).ok()?;
        Some(self.end_statement())
    }
}
