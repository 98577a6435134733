//! The tokens that the grammar sees.
//!
//! A family of keywords is one token that carries its meaning, which keeps the grammar's tables small. A name takes the
//! `=` after it and a comma the attachment name after it, which settles what one token of lookahead could not. The
//! commonest pairs are also one token when a single space parts them, since each token costs the parser a step.

use ir_core::{AttrKind, Convention, Flags, Opcode, TailKind, Type};

use super::{Literal, Span};

/// A token. The span of a name includes its sigil, and that of a string its quotes.
#[derive(Clone, Copy, Debug, PartialEq)]
// With a one-byte tag the payloads are copied in overlapping parts, and the stalls that follow cost a quarter of the
// time.
#[repr(u32)]
pub enum Token {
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
    /// `, !dbg !7`, which begins at the name. The span is that of the node.
    NumberedAttachment(Span),
    /// `^7`, which belongs to a module summary.
    Summary(Span),
    SummaryDefinition(Span),
    /// `#7`.
    Group(Span),
    /// `#dbg_value`.
    Record(Span),
    /// `entry:` or `line:`, with the colon.
    Label(Span),
    /// `line: 7`. The span is that of the integer.
    IntegerField(Span),
    /// `scope: !7`. The span is that of the node.
    NodeField(Span),

    Integer(Span),
    Float(Span),
    String(Span),
    /// `, align 4`. The span is that of the number.
    CommaAlign(Span),

    /// A word that the grammar does not tell apart from others. Those that it does become the tokens below.
    Word(Span),
    /// A type that is one word, and that a value in memory can have.
    Type(Type),
    /// `i32 %x`, with where the name begins.
    TypedLocal(Type, u32),
    /// `i32 7`, with where the integer begins.
    TypedInteger(Type, u32),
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
    OlderAttribute,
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
    StringProperty,
    /// `prefix`, `prologue` or `personality`.
    ConstantProperty,
    /// `global` or `constant`.
    Variable,
    /// `alias` or `ifunc`.
    Indirect,
    /// `dso_local_equivalent` or `no_cfi`.
    GlobalWrapper,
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
    Clause,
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

    Comma,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    OpenAngle,
    CloseAngle,
    Equals,
    Star,
    Bang,
    Bar,
    Colon,
    Dots,

    /// Not in the text: what follows is only a function's header.
    Header,
    /// Not in the text: what follows is only some statements.
    Statements,
    /// Text that is no token.
    Invalid,
    /// An integer type whose width is out of range.
    InvalidWidth,
    /// A bracket that is nested beyond the limit.
    TooDeep,
}

impl Token {
    /// The one or two plain tokens that a token between two offsets stands for.
    pub fn take_apart((start, token, end): (u32, Self, u32)) -> impl Iterator<Item = (u32, Self, u32)> {
        let first = |second_start: u32| Span { start, end: second_start - 1 };
        let halves: Option<(Self, u32, Self)> = match token {
            Self::TypedLocal(ty, at) => Some((Self::Type(ty), at, Self::Local(Span { start: at, end }))),
            Self::TypedInteger(ty, at) => Some((Self::Type(ty), at, Self::Integer(Span { start: at, end }))),
            Self::IntegerField(value) => Some((Self::Label(first(value.start)), value.start, Self::Integer(value))),
            Self::NodeField(node) => Some((Self::Label(first(node.start)), node.start, Self::Node(node))),
            Self::NumberedAttachment(node) => Some((Self::Attachment(first(node.start)), node.start, Self::Node(node))),
            _ => None,
        };
        let tokens = match halves {
            Some((first, at, second)) => [Some((start, first, at - 1)), Some((at, second, end))],
            None => [Some((start, token, end)), None],
        };
        tokens.into_iter().flatten()
    }
}
