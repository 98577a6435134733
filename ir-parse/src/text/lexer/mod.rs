//! Cuts text into tokens. A token is a few bytes that point into the source, so nothing is allocated.

mod keyword;
mod literal;
mod token;

pub use keyword::{Literal, keywords};
pub use literal::{Name, decimal, unescape};
pub use token::Token;

use logos::{Lexer, Logos};

/// A stretch of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The bytes that it covers.
    #[inline]
    pub fn of(self, source: &[u8]) -> &[u8] {
        &source[self.start as usize..self.end as usize]
    }

    /// The bytes that it covers, for a word or a message.
    pub fn text(self, source: &[u8]) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.of(source))
    }
}

/// The tokens of a stretch of the source, each between its first offset and the one after it.
#[derive(Clone)]
pub struct Tokens<'a> {
    lexer: Lexer<'a, Token>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8], span: Span) -> Self {
        let mut lexer: Lexer<'a, Token> = Token::lexer(&source[..span.end as usize]);
        lexer.bump(span.start as usize);
        Self { lexer }
    }

    /// How many brackets are open.
    pub fn depth(&self) -> u32 {
        self.lexer.extras
    }

    /// Forgets the brackets that are open.
    pub fn reset_depth(&mut self) {
        self.lexer.extras = 0;
    }
}

impl Iterator for Tokens<'_> {
    type Item = (u32, Token, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.lexer.bump(blank_length(self.lexer.remainder()));
        let token: Token = self.lexer.next()?.unwrap_or(Token::Invalid);
        let Span { start, end } = token::span(&self.lexer);
        Some((start, token, end))
    }
}

/// How many bytes of white space and comments `text` begins with.
///
/// This is not left to logos, whose skipping recurses once for each comment in a row.
#[inline]
fn blank_length(text: &[u8]) -> usize {
    let mut length: usize = 0;
    loop {
        match text.get(length) {
            Some(b' ' | b'\n' | b'\t' | b'\r') => length += 1,
            Some(b';' | b'/') => match comment_length(&text[length..]) {
                Some(comment) => length += comment,
                None => return length,
            },
            _ => return length,
        }
    }
}

#[inline(never)]
fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b';', ..] => Some(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())),
        [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|length| length + "/**/".len()),
        _ => None,
    }
}

/// The token that begins at `offset`.
pub fn token_at(source: &[u8], offset: u32) -> Span {
    let token: Option<(u32, Token, u32)> = Tokens::new(source, Span { start: offset, end: source.len() as u32 }).next();
    Span { start: offset, end: token.map_or(offset, |(_, _, end)| end) }
}
