//! The tokens and their patterns.
//!
//! A family of keywords is one token that carries its meaning, which keeps the grammar's tables small. A name takes the
//! `=` after it and a comma the attachment name after it, which settles what one token of lookahead could not.

use ir_core::{AttrKind, Convention, Flags, Opcode, TailKind, Type};
use logos::{Lexer, Logos};

use super::keyword::{self, Literal};
use super::{Span, blank_length, decimal};
use crate::limits::MAX_NESTING;

/// A token. The span of a name includes its sigil, and that of a string its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(utf8 = false, extras = u32)]
#[logos(subpattern name = br#"[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[^"]*""#)]
pub enum Token {
    /// Never produced. It only holds the patterns whose callbacks choose among the other tokens.
    #[regex(b"%(?&name)", |lexer| name(lexer, Token::Local, Token::LocalDefinition))]
    #[regex(b"@(?&name)", |lexer| name(lexer, Token::Global, Token::GlobalDefinition))]
    #[regex(br"\$(?&name)", |lexer| name(lexer, Token::ComdatName, Token::ComdatDefinition))]
    #[regex(b"![0-9]+", |lexer| name(lexer, Token::Node, Token::NodeDefinition))]
    #[regex(br"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*", |lexer| name(lexer, Token::MetadataName, Token::MetadataDefinition))]
    #[regex(br"\^[0-9]+", |lexer| name(lexer, Token::Summary, Token::SummaryDefinition))]
    #[regex(b"[a-zA-Z_][a-zA-Z_0-9]*", |lexer| keyword::classify(lexer.slice(), span(lexer)))]
    #[regex(b"i[0-9]+", integer_type, priority = 10)]
    Undecided,

    /// `%x`.
    Local(Span),
    /// `%x =`.
    LocalDefinition(Span),
    /// `@x`.
    Global(Span),
    GlobalDefinition(Span),
    /// `$x`.
    ComdatName(Span),
    ComdatDefinition(Span),
    /// `!7`.
    Node(Span),
    NodeDefinition(Span),
    /// `!dbg` or `!DILocation`.
    MetadataName(Span),
    MetadataDefinition(Span),
    /// `, !dbg`. The span is that of the name.
    Attachment(Span),
    /// `^7`, which belongs to a module summary.
    Summary(Span),
    SummaryDefinition(Span),
    /// `#7`.
    #[regex(b"#[0-9]+", |lexer| span(lexer))]
    Group(Span),
    /// `#dbg_value`.
    #[regex(b"#[a-z_]+", |lexer| span(lexer))]
    Record(Span),
    /// `entry:` or `line:`, with the colon.
    #[regex(br#"([-a-zA-Z$._0-9]+|"[^"]*"):"#, |lexer| span(lexer))]
    Label(Span),

    #[regex(b"-?[0-9]+", |lexer| span(lexer))]
    #[regex(b"[us]0x[0-9a-fA-F]+", |lexer| span(lexer))]
    Integer(Span),
    #[regex(br"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?", |lexer| span(lexer))]
    #[regex(b"0x[KLMHR]?[0-9a-fA-F]+", |lexer| span(lexer))]
    Float(Span),
    #[regex(br#""[^"]*""#, |lexer| span(lexer))]
    String(Span),
    /// `, align 4` as it is printed, which is common enough to repay a token of its own. The span is that of the number.
    #[regex(b", align [0-9]+", |lexer| Span { start: span(lexer).start + ", align ".len() as u32, ..span(lexer) })]
    CommaAlign(Span),

    /// A word that the grammar does not tell apart from others. Those that it does become the tokens below.
    Word(Span),
    /// A type that is one word, and that a value in memory can have.
    #[token(b"ptr", |_| Type::PTR)]
    Type(Type),
    Literal(Literal),
    Flag(Flags),
    Convention(Convention),
    Tail(TailKind),
    /// An attribute that is one word.
    FlagAttribute(AttrKind),
    TypeAttribute(AttrKind),
    /// An attribute with words or numbers in parentheses.
    ListAttribute(AttrKind),
    /// An attribute that LLVM has replaced by another.
    OlderAttribute(Span),
    Binary(Opcode),
    Cast(Opcode),
    Compare(Opcode),
    /// An opcode that only typed operands follow.
    Plain(Opcode),
    /// `extractvalue` or `insertvalue`.
    Member(Opcode),
    /// `cmpxchg` or `atomicrmw`.
    Update(Opcode),
    /// `catchpad` or `cleanuppad`.
    Pad(Opcode),
    /// `call`, `invoke` or `callbr`.
    Call(Opcode),
    /// `section`, `partition`, `code_model` or `gc`.
    StringProperty(Span),
    /// `prefix`, `prologue` or `personality`.
    ConstantProperty(Span),
    /// `global` or `constant`.
    Variable(Span),
    /// `alias` or `ifunc`.
    Indirect(Span),
    /// `dso_local_equivalent` or `no_cfi`.
    GlobalWrapper(Span),
    AddrSpace,
    Align,
    Alloca,
    Asm,
    Attributes,
    BlockAddress,
    Br,
    C,
    CatchRet,
    CatchSwitch,
    Cc,
    /// `catch` or `filter`.
    Clause(Span),
    CleanupRet,
    Comdat,
    Declare,
    Define,
    Distinct,
    Fence,
    GetElementPtr,
    IndirectBr,
    Initializes,
    InRange,
    LabelType,
    LandingPad,
    Load,
    MetadataType,
    Module,
    Phi,
    PtrAuth,
    Range,
    Ret,
    SourceFilename,
    Splat,
    Store,
    Switch,
    SyncScope,
    Target,
    To,
    TypeKeyword,
    Unreachable,
    Unwind,
    UseListOrder,
    VaArg,
    Void,
    X,

    #[token(b",", comma)]
    Comma,
    #[token(b"(", |lexer| open(lexer, Token::OpenParen))]
    OpenParen,
    #[token(b")", close)]
    CloseParen,
    #[token(b"[", |lexer| open(lexer, Token::OpenBracket))]
    OpenBracket,
    #[token(b"]", close)]
    CloseBracket,
    #[token(b"{", |lexer| open(lexer, Token::OpenBrace))]
    OpenBrace,
    #[token(b"}", close)]
    CloseBrace,
    #[token(b"<", |lexer| open(lexer, Token::OpenAngle))]
    OpenAngle,
    #[token(b">", close)]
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

    /// Text that is no token.
    Invalid,
    /// An integer type whose width is out of range.
    InvalidWidth,
    /// A bracket that is nested beyond the limit.
    TooDeep,
}

#[inline]
pub(super) fn span(lexer: &Lexer<'_, Token>) -> Span {
    Span { start: lexer.span().start as u32, end: lexer.span().end as u32 }
}

#[inline]
fn name(lexer: &mut Lexer<'_, Token>, used: impl Fn(Span) -> Token, defined: impl Fn(Span) -> Token) -> Token {
    let (name, rest): (Span, &[u8]) = (span(lexer), lexer.remainder());
    let blank: usize = blank_length(rest);
    if rest.get(blank) != Some(&b'=') {
        return used(name);
    }
    lexer.bump(blank + 1);
    defined(name)
}

#[inline]
fn comma(lexer: &mut Lexer<'_, Token>) -> Token {
    let rest: &[u8] = lexer.remainder();
    let blank: usize = blank_length(rest);
    let [b'!', after @ ..] = &rest[blank..] else { return Token::Comma };
    if after.first().is_none_or(u8::is_ascii_digit) {
        return Token::Comma;
    }
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_' | b'\\');
    let (name, after): (&[u8], &[u8]) = after.split_at(after.iter().take_while(is_in_name).count());
    // In `, !DIExpression()` the comma separates the members of a list.
    if name.is_empty() || after.get(blank_length(after)) == Some(&b'(') {
        return Token::Comma;
    }
    let start: u32 = span(lexer).end + blank as u32;
    lexer.bump(blank + 1 + name.len());
    Token::Attachment(Span { start, end: span(lexer).end })
}

#[inline]
fn integer_type(lexer: &mut Lexer<'_, Token>) -> Token {
    match decimal(&lexer.slice()[1..]) {
        Some(bits) if (1..=Type::MAX_INT_BITS.into()).contains(&bits) => Token::Type(Type::int(bits as u32)),
        _ => Token::InvalidWidth,
    }
}

/// The lexer's `extras` count the open brackets.
#[inline]
fn open(lexer: &mut Lexer<'_, Token>, bracket: Token) -> Token {
    lexer.extras += 1;
    if lexer.extras > MAX_NESTING { Token::TooDeep } else { bracket }
}

#[inline]
fn close(lexer: &mut Lexer<'_, Token>) {
    lexer.extras = lexer.extras.saturating_sub(1);
}
