//! A directive's pattern, split into pieces: fixed text, `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` and `[[#number]]`.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::cursor::{Cursor, Parsed};
use super::number::{Expression, Format, NumberBlock, NumberParser};
use super::regex::{Case, Regex};
use crate::filecheck::text::is_blank;
use crate::filecheck::variables::{Value, VariableId, Variables};

/// A part of a pattern, and the variable that takes the text which it matches.
pub struct Piece<'a> {
    pub matcher: Matcher<'a>,
    pub capture: Option<Capture>,
}

/// What a piece matches.
pub enum Matcher<'a> {
    Text(&'a [u8]),
    Regex(Rc<Regex>),
    /// The value that a string variable had before this directive. The span is that of its name.
    Variable(VariableId, Range<usize>),
    /// What the piece with this index matched.
    Repeat(usize),
    Number(Format, Box<Expression>),
}

/// The variable that a piece defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capture {
    String(VariableId),
    Number(VariableId, Format),
}

/// Reads patterns and `-D` definitions.
pub struct PatternParser<'a, 'v> {
    variables: &'v mut Variables<'a>,
    case: Case,
    /// A check file repeats a few regular expressions many times.
    regexes: HashMap<Vec<u8>, Rc<Regex>>,
}

impl<'a> From<Matcher<'a>> for Piece<'a> {
    fn from(matcher: Matcher<'a>) -> Piece<'a> {
        Piece { matcher, capture: None }
    }
}

impl Piece<'_> {
    /// Whether it defines a string variable or depends on any variable.
    pub fn has_variable(&self) -> bool {
        matches!(self.capture, Some(Capture::String(_)))
            || !matches!(self.matcher, Matcher::Text(_) | Matcher::Regex(_))
    }
}

impl<'a, 'v> PatternParser<'a, 'v> {
    pub fn new(variables: &'v mut Variables<'a>, case: Case) -> Self {
        PatternParser { variables, case, regexes: HashMap::default() }
    }

    /// Appends the pieces of a pattern, which stands on `line` of the check file or else on the command line.
    pub fn pattern(&mut self, mut source: Cursor<'a>, line: Option<usize>, pieces: &mut Vec<Piece<'a>>) -> Parsed {
        while !source.is_empty() {
            let start: Cursor = source;
            let piece: Piece = if source.eat("{{") {
                let regex = source.take_until("}}").ok_or_else(|| start.fault("this `{{` has no `}}`"))?;
                Matcher::Regex(self.regex(regex)?).into()
            } else if !source.starts_with("[[[") && source.eat("[[") {
                let block = take_block(&mut source).ok_or_else(|| start.fault("this `[[` has no matching `]]`"))?;
                self.block(block, line, pieces)?
            } else {
                let rest: &[u8] = source.rest();
                let opening = rest[1..].windows(2).position(|pair| matches!(pair, b"{{" | b"[["));
                Matcher::Text(source.take(opening.map_or(rest.len(), |index| index + 1)).rest()).into()
            };
            pieces.push(piece);
        }
        Ok(())
    }

    /// Reads and carries out `NAME=text` or `#%x,NAME=expression`.
    pub fn definition(&mut self, mut source: Cursor<'a>) -> Parsed {
        let mut head: Cursor = source.take_until("=").ok_or_else(|| source.fault("expected -DNAME=VALUE"))?;
        if !head.eat("#") {
            let id: VariableId = self.define_string(head)?;
            self.variables.assign(id, Value::String(source.rest().to_vec()));
            return Ok(());
        }
        let block: NumberBlock = NumberParser { variables: self.variables, line: None }.definition(head, source)?;
        let (id, expression) = block.defines.zip(block.expression).ok_or_else(|| source.fault("expected a value"))?;
        self.variables.assign(id, Value::Number(expression.evaluate(self.variables)?));
        Ok(())
    }

    /// A piece for a regular expression of our own.
    pub fn built_in(&mut self, regex: &str) -> Matcher<'a> {
        Matcher::Regex(self.regex(Cursor::new(regex.as_bytes(), 0..regex.len())).expect("a valid regular expression"))
    }

    fn regex(&mut self, source: Cursor) -> Parsed<Rc<Regex>> {
        if let Some(known) = self.regexes.get(source.rest()) {
            return Ok(Rc::clone(known));
        }
        let regex: Rc<Regex> = Rc::new(Regex::parse(source, self.case)?);
        self.regexes.insert(source.rest().to_vec(), Rc::clone(&regex));
        Ok(regex)
    }

    /// Reads what stands between `[[` and `]]`.
    fn block(&mut self, mut source: Cursor<'a>, line: Option<usize>, earlier: &[Piece]) -> Parsed<Piece<'a>> {
        let mut numbers = NumberParser { variables: self.variables, line };
        if source.eat("#") {
            return numbers.block(source).map(|block| self.number(block));
        }
        if source.starts_with("@") {
            return numbers.line_offset(source).map(|block| self.number(block));
        }
        if let Some(name) = source.take_until(":") {
            let capture = Some(Capture::String(self.define_string(name)?));
            let matcher = if source.is_empty() { Matcher::Text(b"") } else { Matcher::Regex(self.regex(source)?) };
            return Ok(Piece { matcher, capture });
        }
        let id: VariableId = self.string_variable(source)?;
        let definition: Option<usize> = earlier.iter().rposition(|piece| piece.capture == Some(Capture::String(id)));
        Ok(definition.map_or(Matcher::Variable(id, source.span()), Matcher::Repeat).into())
    }

    fn number(&mut self, block: NumberBlock) -> Piece<'a> {
        let matcher: Matcher = match block.expression {
            Some(expression) => Matcher::Number(block.format, Box::new(expression)),
            None => self.built_in(&block.format.regex()),
        };
        Piece { matcher, capture: block.defines.map(|id| Capture::Number(id, block.format)) }
    }

    fn define_string(&mut self, name: Cursor<'a>) -> Parsed<VariableId> {
        let id: VariableId = self.string_variable(name)?;
        let variable = self.variables.get_mut(id);
        if variable.format.is_some() {
            return Err(name.fault("this is a numeric variable already"));
        }
        variable.is_string = true;
        Ok(id)
    }

    /// The variable whose name is the whole of `source`.
    fn string_variable(&mut self, mut source: Cursor<'a>) -> Parsed<VariableId> {
        let whole: Cursor = source;
        let name: Cursor = variable_name(&mut source)?;
        match source.peek() {
            None if !name.starts_with("@") => Ok(self.variables.named(name.rest())),
            Some(byte) if is_blank(byte) => Err(source.fault("only a numeric block, `[[#...]]`, may hold spaces")),
            _ => Err(whole.fault("a string variable's name is made of letters, digits and `_`")),
        }
    }
}

/// Splits off a variable's name, with its leading `$` or `@`.
pub fn variable_name<'a>(source: &mut Cursor<'a>) -> Parsed<Cursor<'a>> {
    let sigil: usize = usize::from(matches!(source.peek(), Some(b'$' | b'@')));
    let name: &[u8] = &source.rest()[sigil..];
    let length: usize = name.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    if length == 0 || name[0].is_ascii_digit() {
        return Err(source.fault("expected the name of a variable"));
    }
    Ok(source.take(sigil + length))
}

/// Splits off a block up to the `]]` that is outside any bracket of its regular expression.
fn take_block<'a>(source: &mut Cursor<'a>) -> Option<Cursor<'a>> {
    let (mut length, mut depth): (usize, usize) = (0, 0);
    loop {
        match source.rest().get(length..)? {
            [b']', b']', ..] if depth == 0 => break,
            [b'\\', ..] => length += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        length += 1;
    }
    let block: Cursor = source.take(length);
    source.take("]]".len());
    Some(block)
}
