//! Finds the keyword of a line's directive, such as `CHECK-NEXT{LITERAL}:`. Only the first on a line counts.

use std::ops::Range;

use super::cursor::{Cursor, Fault, Parsed};
use super::regex::ByteSet;
use crate::filecheck::arguments::Prefixes;
use crate::filecheck::text::is_word_byte;

/// What a directive asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// This many matches, one after the other. A plain `CHECK` asks for one.
    Count(usize),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
}

/// The suffixes other than `COUNT-n`.
pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];

/// What a line of the check file holds.
pub enum Line<'a> {
    Directive(Keyword<'a>),
    /// A comment prefix, which hides the rest.
    Comment,
    Other,
}

/// A directive's keyword, and the rest of its line.
pub struct Keyword<'a> {
    /// Its index among the check prefixes.
    pub prefix: usize,
    /// Where its prefix and suffix are.
    pub name: Range<usize>,
    pub kind: Kind,
    pub is_literal: bool,
    pub pattern: Cursor<'a>,
}

/// Looks for keywords with the prefixes in use.
pub struct Scanner<'p> {
    prefixes: &'p Prefixes<'p>,
    first_bytes: ByteSet,
}

impl<'p> Scanner<'p> {
    pub fn new(prefixes: &'p Prefixes<'p>) -> Scanner<'p> {
        let all = prefixes.checks.iter().chain(&prefixes.comments);
        Scanner { prefixes, first_bytes: ByteSet::of(all.filter_map(|prefix| prefix.bytes().next())) }
    }

    /// Classifies one line, given without its ending.
    pub fn scan<'a>(&self, mut line: Cursor<'a>) -> Parsed<Line<'a>> {
        loop {
            line.take_while(|byte| !is_word_byte(byte));
            let Some(first) = line.peek() else { return Ok(Line::Other) };
            if self.first_bytes.contains(first) {
                if self.prefixes.comments.iter().any(|prefix| is_comment(line, prefix)) {
                    return Ok(Line::Comment);
                }
                if let Some(keyword) = self.keyword(line)? {
                    return Ok(Line::Directive(keyword));
                }
            }
            line.take_while(is_word_byte);
        }
    }

    fn keyword<'a>(&self, mut source: Cursor<'a>) -> Parsed<Option<Keyword<'a>>> {
        let start: usize = source.offset();
        let present = self.prefixes.checks.iter().enumerate().filter(|(_, prefix)| source.starts_with(prefix));
        let Some((prefix, spelling)) = present.max_by_key(|(_, prefix)| prefix.len()) else { return Ok(None) };
        source.take(spelling.len());
        let has_underscore: bool = source.eat("_");
        let kind: Option<Kind> =
            if has_underscore || source.eat("-") { suffix(&mut source, start)? } else { Some(Kind::Count(1)) };
        let name: Range<usize> = start..source.offset();
        let is_literal: bool = source.starts_with("{");
        let Some(kind) = kind.filter(|_| take_ending(&mut source)) else { return Ok(None) };
        if has_underscore {
            return Err(Fault { span: name, message: format!("a `-`, not a `_`, must follow {spelling}") });
        }
        Ok(Some(Keyword { prefix, name, kind, is_literal, pattern: source }))
    }
}

fn is_comment(mut source: Cursor, prefix: &str) -> bool {
    source.eat(prefix) && source.eat(":")
}

/// Reads what follows `CHECK-` in the keyword that begins at `start`.
fn suffix(source: &mut Cursor, start: usize) -> Parsed<Option<Kind>> {
    let fault = |end: usize, message: &str| Err(Fault { span: start..end, message: message.into() });
    if source.eat("COUNT-") {
        return match (source.take_count(), source.peek()) {
            (Some(count @ 1..=0x7FFF_FFFF), Some(b':' | b'{')) => Ok(Some(Kind::Count(count))),
            _ => fault(source.offset(), "COUNT- takes a positive decimal number and a colon"),
        };
    }
    let take_suffix = |source: &mut Cursor| SUFFIXES.iter().find(|(name, _)| source.eat(name)).map(|&(_, kind)| kind);
    let Some(first) = take_suffix(source) else { return Ok(None) };
    if !source.eat("-") {
        return Ok(Some(first));
    }
    let is_positive = |kind: Kind| !matches!(kind, Kind::Not | Kind::Label);
    match (first, take_suffix(source)) {
        (Kind::Not, Some(other)) | (other, Some(Kind::Not)) if is_positive(other) && source.starts_with(":") => {
            fault(source.offset(), "NOT can't be combined with another suffix")
        }
        _ => Ok(None),
    }
}

/// Steps over `:` or `{LITERAL}:`.
fn take_ending(source: &mut Cursor) -> bool {
    if !source.eat("{") {
        return source.eat(":");
    }
    loop {
        source.skip_blanks();
        if !source.eat("LITERAL") {
            return false;
        }
        source.skip_blanks();
        if !source.eat(",") {
            return source.eat("}:");
        }
    }
}
