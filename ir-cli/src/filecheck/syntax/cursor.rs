//! A position in a stretch of text, for the small parsers of patterns, expressions and regular expressions.

use std::ops::Range;

use crate::filecheck::text::is_blank;

/// What is wrong with a pattern, and where.
#[derive(Debug)]
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

/// The result of reading or evaluating a pattern.
pub type Parsed<T = ()> = Result<T, Fault>;

/// The unread part of a stretch of text. Its offsets count from the start of the whole text.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The whole text up to the end of the stretch.
    text: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], span: Range<usize>) -> Cursor<'a> {
        Cursor { text: &text[..span.end], offset: span.start }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn span(&self) -> Range<usize> {
        self.offset..self.text.len()
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    pub fn is_empty(&self) -> bool {
        self.offset == self.text.len()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn next_byte(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.offset += 1)
    }

    pub fn starts_with(&self, expected: &str) -> bool {
        self.rest().starts_with(expected.as_bytes())
    }

    /// Steps over `expected` if it comes next.
    pub fn eat(&mut self, expected: &str) -> bool {
        let found: bool = self.starts_with(expected);
        self.offset += if found { expected.len() } else { 0 };
        found
    }

    /// Splits off the next `length` bytes.
    pub fn take(&mut self, length: usize) -> Cursor<'a> {
        self.offset += length;
        Cursor::new(self.text, self.offset - length..self.offset)
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Cursor<'a> {
        self.take(self.rest().iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Splits off what precedes `separator` and steps over that, or does nothing if there is none.
    pub fn take_until(&mut self, separator: &str) -> Option<Cursor<'a>> {
        let length: usize = self.rest().windows(separator.len()).position(|bytes| bytes == separator.as_bytes())?;
        let before: Cursor = self.take(length);
        self.offset += separator.len();
        Some(before)
    }

    /// Reads decimal digits, if there are any and they fit.
    pub fn take_count(&mut self) -> Option<usize> {
        str::from_utf8(self.take_while(|byte| byte.is_ascii_digit()).rest()).ok()?.parse().ok()
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

    /// Drops the blanks at both ends.
    pub fn trim(&mut self) {
        self.skip_blanks();
        self.trim_end();
    }

    pub fn trim_end(&mut self) {
        let blanks: usize = self.rest().iter().rev().take_while(|&&byte| is_blank(byte)).count();
        self.text = &self.text[..self.text.len() - blanks];
    }

    /// A fault that points at the unread text.
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { span: self.span(), message: message.into() }
    }
}
