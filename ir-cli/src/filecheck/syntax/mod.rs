//! Reads the check file, `-D` and `--implicit-check-not` into directives.

mod cursor;
mod keyword;
pub mod number;
pub mod pattern;
pub mod regex;
mod typos;

use std::ops::Range;

pub use cursor::{Cursor, Fault, Parsed};
pub use keyword::Kind;

use super::arguments::{Arguments, Prefixes};
use super::text::Text;
use super::variables::Variables;
use crate::tool::{Exit, Outcome, Report};
use keyword::{Keyword, Line, Scanner};
use pattern::{Matcher, PatternParser, Piece};
use regex::Case;
use typos::TypoFinder;

/// All that is to be checked.
pub(super) struct CheckFile<'a> {
    /// In the file's order.
    pub directives: Vec<Directive<'a>>,
    /// From `--implicit-check-not`.
    pub implicit: Vec<Directive<'a>>,
}

/// One CHECK line.
pub(super) struct Directive<'a> {
    pub kind: Kind,
    /// As it is written, such as `CHECK-NEXT`.
    pub name: &'a [u8],
    pub pieces: Vec<Piece<'a>>,
    /// The text that the spans in `pieces` and `span` point into.
    pub source: &'a Text,
    /// The pattern.
    pub span: Range<usize>,
}

/// Reads directives, and reports what is wrong with them.
pub(super) struct Reader<'a, 'v> {
    arguments: &'a Arguments,
    prefixes: &'a Prefixes<'a>,
    patterns: PatternParser<'a, 'v>,
    is_prefix_used: Vec<bool>,
    /// Whether there has been a directive that NEXT, SAME and EMPTY can follow.
    has_anchor: bool,
}

impl Kind {
    /// Whether directives of this kind match one after the other, as all but NOT and DAG do.
    pub fn is_ordered(self) -> bool {
        !matches!(self, Kind::Not | Kind::Dag)
    }
}

impl<'a, 'v> Reader<'a, 'v> {
    pub fn new(arguments: &'a Arguments, prefixes: &'a Prefixes<'a>, variables: &'v mut Variables<'a>) -> Self {
        let patterns = PatternParser::new(variables, if arguments.ignore_case { Case::Ignored } else { Case::Exact });
        Reader { arguments, prefixes, patterns, is_prefix_used: vec![false; prefixes.checks.len()], has_anchor: false }
    }

    pub fn read(mut self, definitions: &'a [Text], implicit: &'a [Text], file: &'a Text) -> Outcome<CheckFile<'a>> {
        for text in definitions {
            self.patterns.definition(whole(text)).map_err(|fault| refuse(text, fault))?;
        }
        let implicit = implicit.iter().map(|text| self.implicit(text).map_err(|fault| refuse(text, fault)));
        let implicit: Vec<Directive> = implicit.collect::<Outcome<_>>()?;
        let directives: Vec<Directive> = self.directives(file)?;
        if implicit.is_empty() || !self.prefixes.is_default {
            self.require_prefixes(file)?;
        }
        Ok(CheckFile { directives, implicit })
    }

    fn implicit(&mut self, text: &'a Text) -> Parsed<Directive<'a>> {
        let mut pattern: Cursor = whole(text);
        pattern.trim_end();
        if pattern.is_empty() {
            return Err(pattern.fault("the pattern of --implicit-check-not is empty"));
        }
        let mut pieces: Vec<Piece> = Vec::new();
        self.patterns.pattern(pattern, None, &mut pieces)?;
        Ok(Directive { kind: Kind::Not, name: b"--implicit-check-not", pieces, source: text, span: pattern.span() })
    }

    /// Reads the file's directives, going on after a fault so as to report them all.
    fn directives(&mut self, file: &'a Text) -> Outcome<Vec<Directive<'a>>> {
        let bytes: &[u8] = file.bytes();
        let (scanner, typos) = (Scanner::new(self.prefixes), TypoFinder::new(bytes, &self.prefixes.checks));
        let mut directives: Vec<Directive> = Vec::new();
        let mut outcome: Outcome = Ok(());
        let (mut start, mut number): (usize, usize) = (0, 1);
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]) {
            let line = Cursor::new(bytes, start..end);
            let read: Parsed = scanner.scan(line).and_then(|found| match found {
                Line::Directive(keyword) => self.directive(file, keyword, number).map(|new| directives.push(new)),
                Line::Comment => Ok(()),
                Line::Other => typos.check(line).map_or(Ok(()), Err),
            });
            if let Err(fault) = read {
                outcome = Err(refuse(file, fault));
            }
            start = end + 1;
            number += usize::from(bytes.get(end) == Some(&b'\n'));
        }
        outcome.map(|()| directives)
    }

    fn directive(&mut self, file: &'a Text, mut keyword: Keyword<'a>, line: usize) -> Parsed<Directive<'a>> {
        self.is_prefix_used[keyword.prefix] = true;
        if !(self.arguments.strict_whitespace && self.arguments.match_full_lines) {
            keyword.pattern.trim();
        }
        let (kind, name): (Kind, &[u8]) = (keyword.kind, &file.bytes()[keyword.name.clone()]);
        let is_first: bool = !self.has_anchor;
        self.has_anchor |= kind.is_ordered();
        let pieces: Vec<Piece> = self.pieces(&keyword, line)?;
        let problem: &str = match kind {
            Kind::Empty if !keyword.pattern.is_empty() => "takes no pattern",
            _ if kind != Kind::Empty && keyword.pattern.is_empty() => "has no pattern",
            Kind::Label if pieces.iter().any(Piece::has_variable) => "can't define or use a variable",
            Kind::Next | Kind::Same | Kind::Empty if is_first => "needs an earlier match to follow",
            _ => return Ok(Directive { kind, name, pieces, source: file, span: keyword.pattern.span() }),
        };
        Err(Fault { span: keyword.name, message: format!("{} {problem}", String::from_utf8_lossy(name)) })
    }

    fn pieces(&mut self, keyword: &Keyword<'a>, line: usize) -> Parsed<Vec<Piece<'a>>> {
        if keyword.kind == Kind::Empty {
            return Ok(vec![Matcher::Text(b"\n").into(), self.patterns.built_in("$").into()]);
        }
        if keyword.is_literal {
            return Ok(vec![Matcher::Text(keyword.pattern.rest()).into()]);
        }
        let covers_line: bool = self.arguments.match_full_lines && keyword.kind != Kind::Not;
        let (opening, closing): (&str, &str) =
            if self.arguments.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
        let mut pieces: Vec<Piece> = Vec::new();
        pieces.extend(covers_line.then(|| self.patterns.built_in(opening).into()));
        self.patterns.pattern(keyword.pattern, Some(line), &mut pieces)?;
        pieces.extend(covers_line.then(|| self.patterns.built_in(closing).into()));
        Ok(pieces)
    }

    fn require_prefixes(&self, file: &Text) -> Outcome {
        let prefixes = self.prefixes.checks.iter().zip(&self.is_prefix_used);
        let unused: Vec<String> = prefixes.filter(|(_, used)| !**used).map(|(name, _)| format!("`{name}:`")).collect();
        let is_any_used: bool = self.is_prefix_used.contains(&true);
        if unused.is_empty() || (is_any_used && self.arguments.allow_unused_prefixes) {
            return Ok(());
        }
        let mut report = Report::error(format!("no directive has the prefix {}", unused.join(" or ")));
        if is_any_used {
            report = report.note("if that is intended, pass --allow-unused-prefixes");
        }
        Err(report.in_file(&file.original).fail(Exit::Usage))
    }
}

fn whole(text: &Text) -> Cursor<'_> {
    Cursor::new(text.bytes(), 0..text.bytes().len())
}

fn refuse(text: &Text, fault: Fault) -> Exit {
    text.error(fault.span, fault.message).fail(Exit::Usage)
}
