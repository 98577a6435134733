//! Cuts text into tokens. A token is a few bytes that point into the source, so nothing is allocated.

mod keyword;
mod lexeme;
mod literal;
mod token;

pub use keyword::{Literal, keywords, plain_words};
pub use literal::{Name, decimal, spells, unescape};
pub use token::Token;

use ir_core::Type;

use crate::limits::MAX_NESTING;
use lexeme::Lexeme;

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
    /// Ends where the stretch does.
    source: &'a [u8],
    /// Where the last token ended.
    end: usize,
    /// Where the next token begins.
    next: usize,
    /// How many brackets are open.
    pub depth: u32,
    /// What comes before the text's first token.
    marker: Option<Token>,
}

/// A lexeme that has been looked at, and may be taken.
#[derive(Clone, Copy)]
struct Peeked {
    lexeme: Lexeme,
    span: Span,
    /// Where the lexeme after it begins.
    next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8], span: Span) -> Self {
        let source: &'a [u8] = &source[..span.end as usize];
        Self {
            source,
            end: span.start as usize,
            next: skip_blanks(source, span.start as usize),
            depth: 0,
            marker: None,
        }
    }

    /// The tokens of a part of a function, after one that says what part it is.
    pub fn after_marker(marker: Token, source: &'a [u8], span: Span) -> Self {
        let depth = u32::from(marker == Token::Statements);
        Self { marker: Some(marker), depth, ..Self::new(source, span) }
    }

    #[inline(always)]
    fn peek(&self) -> Peeked {
        let (lexeme, length): (Lexeme, usize) = Lexeme::first(&self.source[self.next..]);
        let end: usize = self.next + length;
        Peeked { lexeme, span: Span { start: self.next as u32, end: end as u32 }, next: skip_blanks(self.source, end) }
    }

    #[inline(always)]
    fn accept(&mut self, peeked: Peeked) {
        (self.end, self.next) = (peeked.span.end as usize, peeked.next);
    }

    /// Takes the next lexeme if one space comes before it, `may_begin` holds for its first byte, `wanted` for the whole
    /// of it, and no `=` or `|` follows it.
    #[inline(always)]
    fn join(&mut self, may_begin: impl Fn(u8) -> bool, wanted: impl Fn(Lexeme) -> bool) -> Option<Peeked> {
        self.source.get(self.next).filter(|&&first| may_begin(first) && self.next == self.end + 1)?;
        let peeked: Peeked = Some(self.peek())
            .filter(|peeked| wanted(peeked.lexeme) && !matches!(self.source.get(peeked.next), Some(b'=' | b'|')))?;
        self.accept(peeked);
        Some(peeked)
    }

    #[inline(always)]
    fn is_at(&self, offset: usize, byte: u8) -> bool {
        self.source.get(offset) == Some(&byte)
    }

    #[inline(always)]
    fn name(&mut self, used: Token, defined: Token) -> Token {
        if !self.is_at(self.next, b'=') {
            return used;
        }
        (self.end, self.next) = (self.next + 1, skip_blanks(self.source, self.next + 1));
        defined
    }

    #[inline(always)]
    fn simple_type(&mut self, ty: Type) -> Token {
        let is_operand = |lexeme: Lexeme| matches!(lexeme, Lexeme::Local | Lexeme::Integer);
        match self.join(|first| first == b'%' || first.is_ascii_digit(), is_operand) {
            Some(Peeked { lexeme: Lexeme::Local, span, .. }) => Token::TypedLocal(ty, span.start),
            Some(Peeked { span, .. }) => Token::TypedInteger(ty, span.start),
            None => Token::Type(ty),
        }
    }

    #[inline(always)]
    fn label(&mut self, label: Span) -> Token {
        let is_value = |lexeme: Lexeme| matches!(lexeme, Lexeme::Node | Lexeme::Integer);
        match self.join(|first| first == b'!' || first.is_ascii_digit(), is_value) {
            Some(Peeked { lexeme: Lexeme::Node, span, .. }) => Token::NodeField(span),
            Some(Peeked { span, .. }) => Token::IntegerField(span),
            None => Token::Label(label),
        }
    }

    /// Takes the name of an attachment after a comma, and returns it with the token.
    #[inline(always)]
    fn attachment(&mut self) -> Option<(Span, Token)> {
        let [b'!', second, ..] = self.source[self.next..] else { return None };
        if second.is_ascii_digit() {
            return None;
        }
        let name: Peeked = self.peek();
        // In `, !DIExpression()` the comma separates the members of a list.
        if name.lexeme != Lexeme::MetadataName || self.is_at(name.next, b'(') {
            return None;
        }
        self.accept(name);
        match self.join(|first| first == b'!', |lexeme| lexeme == Lexeme::Node) {
            Some(node) => Some((name.span, Token::NumberedAttachment(node.span))),
            None => Some((name.span, Token::Attachment(name.span))),
        }
    }

    #[inline(always)]
    fn open(&mut self, bracket: Token) -> Token {
        self.depth += 1;
        if self.depth > MAX_NESTING { Token::TooDeep } else { bracket }
    }

    #[inline(always)]
    fn close(&mut self, bracket: Token) -> Token {
        self.depth = self.depth.saturating_sub(1);
        bracket
    }
}

impl Iterator for Tokens<'_> {
    type Item = (u32, Token, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.marker.is_some() {
            return self.marker.take().map(|marker| (self.end as u32, marker, self.end as u32));
        }
        self.source.get(self.next)?;
        let peeked @ Peeked { lexeme, mut span, .. } = self.peek();
        self.accept(peeked);
        let token: Token = match lexeme {
            Lexeme::Local => self.name(Token::Local(span), Token::LocalDefinition(span)),
            Lexeme::Global => self.name(Token::Global(span), Token::GlobalDefinition(span)),
            Lexeme::Comdat => self.name(Token::ComdatName(span), Token::ComdatDefinition(span)),
            Lexeme::Node => self.name(Token::Node(span), Token::NodeDefinition(span)),
            Lexeme::MetadataName => self.name(Token::MetadataName(span), Token::MetadataDefinition(span)),
            Lexeme::Summary => self.name(Token::Summary(span), Token::SummaryDefinition(span)),
            Lexeme::Group => Token::Group(span),
            Lexeme::Record => Token::Record(span),
            Lexeme::Label => self.label(span),
            Lexeme::Integer => Token::Integer(span),
            Lexeme::Float => Token::Float(span),
            Lexeme::String => Token::String(span),
            Lexeme::Word => keyword::classify(self.source, span),
            Lexeme::Ptr => self.simple_type(Type::PTR),
            Lexeme::IntegerType => match integer_type(&span.of(self.source)[1..]) {
                Some(ty) => self.simple_type(ty),
                None => Token::InvalidWidth,
            },
            Lexeme::CommaAlign => Token::CommaAlign(Span { start: span.start + ", align ".len() as u32, ..span }),
            Lexeme::Comma => {
                let token: Token;
                (span, token) = self.attachment().unwrap_or((span, Token::Comma));
                token
            }
            Lexeme::OpenParen => self.open(Token::OpenParen),
            Lexeme::OpenBracket => self.open(Token::OpenBracket),
            Lexeme::OpenBrace => self.open(Token::OpenBrace),
            Lexeme::OpenAngle => self.open(Token::OpenAngle),
            Lexeme::CloseParen => self.close(Token::CloseParen),
            Lexeme::CloseBracket => self.close(Token::CloseBracket),
            Lexeme::CloseBrace => self.close(Token::CloseBrace),
            Lexeme::CloseAngle => self.close(Token::CloseAngle),
            Lexeme::Equals => Token::Equals,
            Lexeme::Star => Token::Star,
            Lexeme::Bang => Token::Bang,
            Lexeme::Bar => Token::Bar,
            Lexeme::Colon => Token::Colon,
            Lexeme::Dots => Token::Dots,
            Lexeme::Invalid => Token::Invalid,
        };
        Some((span.start, token, self.end as u32))
    }
}

/// The name, number or word that begins at `offset`.
pub fn token_at(source: &[u8], offset: u32) -> Span {
    Span { start: offset, end: offset + Lexeme::first(&source[offset as usize..]).1 as u32 }
}

/// The label that begins at `offset`, with its colon.
pub fn label_at(source: &[u8], offset: usize) -> Option<Span> {
    let (lexeme, length): (Lexeme, usize) = Lexeme::first(&source[offset..]);
    (lexeme == Lexeme::Label).then_some(Span { start: offset as u32, end: (offset + length) as u32 })
}

#[inline]
fn integer_type(width: &[u8]) -> Option<Type> {
    decimal(width).filter(|bits| (1..=Type::MAX_INT_BITS.into()).contains(bits)).map(|bits| Type::int(bits as u32))
}

/// The first offset from `offset` on that is in neither white space nor a comment.
///
/// This is not left to logos, whose skipping recurses once for each comment in a row.
#[inline(always)]
pub fn skip_blanks(source: &[u8], offset: usize) -> usize {
    let is_token = |byte: u8| byte > b' ' && byte != b';' && byte != b'/';
    match source[offset..] {
        [first, ..] if is_token(first) => offset,
        [b' ', second, ..] if is_token(second) => offset + 1,
        [b'\n', b' ', b' ', fourth, ..] if is_token(fourth) => offset + 3,
        _ => skip_many_blanks(source, offset),
    }
}

#[inline(never)]
fn skip_many_blanks(source: &[u8], mut offset: usize) -> usize {
    const SPACES: &[u8] = b"        ";
    loop {
        offset += match &source[offset..] {
            rest if rest.starts_with(SPACES) => SPACES.len(),
            [b' ' | b'\n' | b'\t' | b'\r', ..] => 1,
            rest => match comment_length(rest) {
                Some(length) => length,
                None => return offset,
            },
        };
    }
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b';', ..] => Some(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())),
        [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|length| length + "/**/".len()),
        _ => None,
    }
}
