//! The patterns of the text's smallest parts.

use logos::{Lexer, Logos};

/// What a stretch of text looks like. It carries no data, so that it is returned in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(utf8 = false)]
#[logos(subpattern name = br#"[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+"#)]
pub(super) enum Lexeme {
    #[regex(b"%(?&name)")]
    #[token(b"%\"", finish_string)]
    Local,
    #[regex(b"@(?&name)")]
    #[token(b"@\"", finish_string)]
    Global,
    #[regex(br"\$(?&name)")]
    #[token(b"$\"", finish_string)]
    Comdat,
    #[regex(b"![0-9]+")]
    Node,
    #[regex(br"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex(br"\^[0-9]+")]
    Summary,
    #[regex(b"#[0-9]+")]
    Group,
    #[regex(b"#[a-z_]+")]
    Record,
    #[regex(b"[-a-zA-Z$._0-9]+:")]
    Label,

    #[regex(b"-?[0-9]+")]
    #[regex(b"[us]0x[0-9a-fA-F]+")]
    Integer,
    #[regex(br"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(b"0x[KLMHR]?[0-9a-fA-F]+")]
    Float,
    #[token(b"\"", string_or_label)]
    String,

    #[regex(b"[a-zA-Z_][a-zA-Z_0-9]*")]
    Word,
    #[regex(b"i[0-9]+", priority = 10)]
    IntegerType,
    #[token(b"ptr")]
    Ptr,
    #[regex(b", align [0-9]+")]
    CommaAlign,

    #[token(b",")]
    Comma,
    #[token(b"(")]
    OpenParen,
    #[token(b")")]
    CloseParen,
    #[token(b"[")]
    OpenBracket,
    #[token(b"]")]
    CloseBracket,
    #[token(b"{")]
    OpenBrace,
    #[token(b"}")]
    CloseBrace,
    #[token(b"<")]
    OpenAngle,
    #[token(b">")]
    CloseAngle,
    #[token(b"=")]
    Equals,
    #[token(b"*")]
    Star,
    #[token(b"!")]
    Bang,
    #[token(b"|")]
    Bar,
    #[token(b":")]
    Colon,
    #[token(b"...")]
    Dots,

    /// No pattern fits.
    Invalid,
}

impl Lexeme {
    /// The lexeme that `text` begins with, and its length.
    #[inline(always)]
    pub fn first(text: &[u8]) -> (Self, usize) {
        let mut lexer = Self::lexer(text);
        let lexeme: Self = lexer.next().and_then(Result::ok).unwrap_or(Self::Invalid);
        (lexeme, lexer.span().end)
    }
}

/// Takes the rest of a quoted string, and says whether there is a closing quote. Mangled names are long enough to repay
/// `memchr`.
fn finish_string(lexer: &mut Lexer<'_, Lexeme>) -> bool {
    memchr::memchr(b'"', lexer.remainder()).map(|length| lexer.bump(length + 1)).is_some()
}

fn string_or_label(lexer: &mut Lexer<'_, Lexeme>) -> Lexeme {
    if !finish_string(lexer) {
        return Lexeme::Invalid;
    }
    if !lexer.remainder().starts_with(b":") {
        return Lexeme::String;
    }
    lexer.bump(1);
    Lexeme::Label
}
