//! Splits assembly text into statements, and a statement into tokens.

use std::borrow::Cow;

use super::Fault;

/// Stands before and after the number of an operand that is an address, which has no spelling of its own.
pub const ADDRESS_MARK: u8 = 1;

/// A label, a directive or an instruction, without comments.
#[derive(Clone, Debug)]
pub struct Statement {
    pub text: Vec<u8>,
    /// Where it begins in the whole text.
    pub position: usize,
}

/// The statements of a text. They end at `;`, at a line's end, and after a label's colon.
pub fn statements(text: &[u8]) -> Vec<Statement> {
    let mut all: Vec<Statement> = Vec::new();
    let mut current = Statement { text: Vec::new(), position: 0 };
    let mut position: usize = 0;
    while position <= text.len() {
        let rest: &[u8] = &text[position..];
        let until = |end: &[u8]| rest.windows(end.len()).position(|window| window == end).unwrap_or(rest.len());
        let (length, kept, is_end): (usize, &[u8], bool) = match rest {
            [] | [b'\n' | b';', ..] => (1, b"", true),
            [b'#', ..] | [b'/', b'/', ..] => (until(b"\n"), b"", false),
            [b'/', b'*', ..] => (rest.len().min(until(b"*/") + 2), b" ", false),
            [b'"', ..] => (string_length(rest), &rest[..string_length(rest)], false),
            [b'\'', ..] => (character_length(rest), &rest[..character_length(rest)], false),
            [b':', ..] => (1, b":", is_label(current.text.trim_ascii())),
            _ => (1, &rest[..1], false),
        };
        current.text.extend_from_slice(kept);
        if is_end {
            all.extend(
                Some(current.text.trim_ascii())
                    .filter(|text| !text.is_empty())
                    .map(|text| Statement { text: text.to_vec(), position: current.position }),
            );
            current = Statement { text: Vec::new(), position: position + length };
        }
        position += length;
    }
    all
}

fn is_label(text: &[u8]) -> bool {
    text.first() == Some(&b'"') && string_length(text) == text.len()
        || !text.is_empty() && word_length(text) == text.len()
}

/// The length of the name or number that `text` begins with.
pub fn word_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)).count()
}

/// The length of the string that `text` begins with, or of its line if it is not closed.
fn string_length(text: &[u8]) -> usize {
    let mut position: usize = 1;
    loop {
        match text.get(position) {
            None | Some(b'\n') => return position.min(text.len()),
            Some(b'"') => return position + 1,
            Some(byte) => position += if *byte == b'\\' { 2 } else { 1 },
        }
    }
}

/// The length of a character constant, whose closing quote is optional.
fn character_length(text: &[u8]) -> usize {
    let length: usize = if text.get(1) == Some(&b'\\') { 3 } else { 2 };
    text.len().min(length + usize::from(text.get(length) == Some(&b'\'')))
}

/// A token of a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a [u8]),
    Number(i64),
    /// `1b`: the last label with this number.
    Backward(u64),
    /// `1f`: the next one.
    Forward(u64),
    String(Cow<'a, [u8]>),
    /// The address that is the statement's operand with this number.
    Address(usize),
    Punctuation(&'a [u8]),
    End,
}

/// The part of a statement that has not been read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(text)
    }

    /// All that is left, which then counts as read.
    pub fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0).trim_ascii()
    }

    /// The text up to the next of these bytes.
    pub fn take_until(&mut self, ends: &[u8]) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| !ends.contains(byte)).count());
        self.0 = rest;
        taken.trim_ascii()
    }

    /// The text up to the next comma that is not in parentheses.
    pub fn take_argument(&mut self) -> &'a [u8] {
        let mut depth: i32 = 0;
        let is_inside = |byte: &&u8| {
            depth += i32::from(**byte == b'(') - i32::from(**byte == b')');
            **byte != b',' || depth > 0
        };
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(is_inside).count());
        self.0 = rest;
        taken.trim_ascii()
    }

    pub fn is_at_end(&self) -> bool {
        self.0.trim_ascii().is_empty()
    }

    pub fn peek(&self) -> Result<Token<'a>, Fault> {
        self.clone().next()
    }

    /// Reads this punctuation if it is next.
    pub fn accept(&mut self, punctuation: &str) -> bool {
        self.accept_if(|token| (token == Token::Punctuation(punctuation.as_bytes())).then_some(())).is_some()
    }

    /// Reads this word, in either case, if it is next.
    pub fn accept_word(&mut self, word: &str) -> bool {
        self.accept_if(|token| {
            matches!(token, Token::Word(found) if found.eq_ignore_ascii_case(word.as_bytes())).then_some(())
        })
        .is_some()
    }

    /// Reads the next token if `meaning` has one for it.
    pub fn accept_if<T>(&mut self, meaning: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let mut ahead: Self = *self;
        let result: T = meaning(ahead.next().ok()?)?;
        *self = ahead;
        Some(result)
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<(), Fault> {
        if self.accept(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// The fault of finding something else here.
    pub fn expected(&self, what: &str) -> Fault {
        match self.0.trim_ascii() {
            [] => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{}`", super::printable(rest)),
        }
    }

    /// A word, or any name in quotes.
    pub fn name(&mut self) -> Result<Cow<'a, [u8]>, Fault> {
        let name = self.accept_if(|token| match token {
            Token::Word(word) => Some(word.into()),
            Token::String(text) if !text.is_empty() && !text.contains(&0) && !text.contains(&b'\n') => Some(text),
            _ => None,
        });
        name.ok_or_else(|| self.expected("a name"))
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>, Fault> {
        let text = self.accept_if(|token| if let Token::String(text) = token { Some(text) } else { None });
        text.ok_or_else(|| self.expected("a string"))
    }

    pub fn next(&mut self) -> Result<Token<'a>, Fault> {
        let text: &'a [u8] = self.0.trim_ascii_start();
        let (length, token): (usize, Token<'a>) = match text {
            [] => (0, Token::End),
            [b'0'..=b'9', ..] => {
                let length: usize = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                (length, number(&text[..length]).ok_or_else(|| Self(text).expected("a number"))?)
            }
            [b'"', ..] => match &text[..string_length(text)] {
                [_, inner @ .., b'"'] => (inner.len() + 2, Token::String(unescape(inner))),
                _ => return Err("a string is not closed".to_owned()),
            },
            [b'\'', _, ..] => {
                let length: usize = character_length(text);
                (length, Token::Number(unescape(&text[1..length]).first().map_or(0, |&byte| byte.into())))
            }
            [ADDRESS_MARK, rest @ ..] => {
                let digits: &[u8] = Self(rest).take_until(&[ADDRESS_MARK]);
                let index = parse(digits, 10).ok_or_else(|| Self(text).expected("a token"))?;
                (text.len().min(digits.len() + 2), Token::Address(index as usize))
            }
            [b'<', b'<' | b'=' | b'>', ..]
            | [b'>', b'>' | b'=', ..]
            | [b'=' | b'!', b'=', ..]
            | [b'&', b'&', ..]
            | [b'|', b'|', ..] => (2, Token::Punctuation(&text[..2])),
            _ if text[0] != b'$'
                && let length @ 1.. = word_length(text) =>
            {
                (length, Token::Word(&text[..length]))
            }
            _ => (1, Token::Punctuation(&text[..1])),
        };
        self.0 = &text[length..];
        Ok(token)
    }
}

fn parse(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

fn number(word: &[u8]) -> Option<Token<'static>> {
    let value: u64 = match word {
        [b'0', b'x' | b'X', digits @ ..] => parse(digits, 16)?,
        [digits @ .., b'h' | b'H'] => parse(digits, 16)?,
        [digits @ .., b'b'] => return parse(digits, 10).map(Token::Backward),
        [digits @ .., b'f'] => return parse(digits, 10).map(Token::Forward),
        [b'0', b'b' | b'B', digits @ ..] => parse(digits, 2)?,
        [b'0', ..] => parse(word, 8)?,
        _ => parse(word, 10)?,
    };
    Some(Token::Number(value as i64))
}

fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let mut bytes: Vec<u8> = Vec::with_capacity(text.len());
    loop {
        let digits = |start: usize, most: usize, radix: u32| {
            let rest: &[u8] = &text[start..];
            let count: usize = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
            (parse(&rest[..count], radix).unwrap_or(0) as u8, start + count)
        };
        let (byte, length): (u8, usize) = match *text {
            [] => return bytes.into(),
            [b'\\', b'0'..=b'7', ..] => digits(1, 3, 8),
            [b'\\', b'x', ..] => digits(2, 16, 16),
            [b'\\', letter, ..] => match b"btnvfr".iter().position(|&known| known == letter) {
                Some(index) => (b'\x08' + index as u8, 2),
                None => (letter, 2),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}
