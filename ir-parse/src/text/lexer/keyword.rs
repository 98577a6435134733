//! Which token each word is, gathered from ir-core's tables of spellings.

use std::sync::LazyLock;

use ir_core::{
    AttrKind, AttrShape, Convention, Flags, FloatKind, HashMap, Opcode, Primitive, Properties, TailKind, Type,
};

use super::{Span, Token, decimal};

/// A constant that is one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    True,
    False,
    Null,
    None,
    Undef,
    Poison,
    ZeroInitializer,
}

#[derive(Clone, Copy)]
enum Meaning {
    Fixed(Token),
    Spanned(fn(Span) -> Token),
}

static KEYWORDS: LazyLock<HashMap<&'static [u8], Meaning>> =
    LazyLock::new(|| meanings().map(|(word, meaning)| (word.as_bytes(), meaning)).collect());

/// The token for a word.
#[inline]
pub(super) fn classify(word: &[u8], span: Span) -> Token {
    match KEYWORDS.get(word) {
        Some(Meaning::Fixed(token)) => *token,
        Some(Meaning::Spanned(token)) => token(span),
        None => numbered_convention(word).map_or(Token::Word(span), Token::Convention),
    }
}

/// Every word that has a token of its own, with that token.
pub fn keywords() -> impl Iterator<Item = (&'static str, Token)> {
    meanings().map(|(word, meaning)| match meaning {
        Meaning::Fixed(token) => (word, token),
        Meaning::Spanned(token) => (word, token(Span::default())),
    })
}

/// `cc10`.
fn numbered_convention(word: &[u8]) -> Option<Convention> {
    decimal(word.strip_prefix(b"cc")?)?.try_into().ok().map(Convention)
}

fn meanings() -> impl Iterator<Item = (&'static str, Meaning)> {
    let opcodes = Opcode::ALL.iter().filter_map(|&opcode| Some((opcode.spelling(), opcode_token(opcode)?)));
    let attributes = AttrKind::ALL.iter().map(|&kind| (kind.spelling(), attribute_token(kind)));
    let floats = FloatKind::ALL.iter().map(|&kind| (kind.spelling(), Token::Type(Type::float(kind))));
    let primitives = Primitive::ALL.iter().map(|&primitive| (primitive.spelling(), primitive_token(primitive)));
    let flags = Flags::SPELLINGS.into_iter().map(|(word, flags)| (word, Token::Flag(flags)));
    let conventions = Convention::SPELLINGS.iter().map(|&(word, number)| (word, Token::Convention(Convention(number))));
    let tails = TailKind::ALL[1..].iter().map(|&kind| (kind.spelling(), Token::Tail(kind)));
    let fixed = opcodes.chain(attributes).chain(floats).chain(primitives).chain(flags).chain(conventions).chain(tails);
    let spanned =
        FAMILIES.iter().flat_map(|&(words, token)| words.iter().map(move |&word| (word, Meaning::Spanned(token))));
    fixed.chain(SINGLES.iter().copied()).map(|(word, token)| (word, Meaning::Fixed(token))).chain(spanned)
}

fn opcode_token(opcode: Opcode) -> Option<Token> {
    Some(match opcode {
        Opcode::Param | Opcode::Removed => return None,
        Opcode::Ret => Token::Ret,
        Opcode::Br => Token::Br,
        Opcode::Switch => Token::Switch,
        Opcode::IndirectBr => Token::IndirectBr,
        Opcode::Unreachable => Token::Unreachable,
        Opcode::CatchSwitch => Token::CatchSwitch,
        Opcode::CatchRet => Token::CatchRet,
        Opcode::CleanupRet => Token::CleanupRet,
        Opcode::Alloca => Token::Alloca,
        Opcode::Load => Token::Load,
        Opcode::Store => Token::Store,
        Opcode::Fence => Token::Fence,
        Opcode::GetElementPtr => Token::GetElementPtr,
        Opcode::Phi => Token::Phi,
        Opcode::VaArg => Token::VaArg,
        Opcode::LandingPad => Token::LandingPad,
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => Token::Call(opcode),
        Opcode::CmpXchg | Opcode::AtomicRmw => Token::Update(opcode),
        Opcode::ExtractValue | Opcode::InsertValue => Token::Member(opcode),
        Opcode::ICmp | Opcode::FCmp => Token::Compare(opcode),
        Opcode::CatchPad | Opcode::CleanupPad => Token::Pad(opcode),
        _ if opcode.properties().contains(Properties::BINARY) => Token::Binary(opcode),
        _ if opcode.properties().contains(Properties::CAST) => Token::Cast(opcode),
        _ => Token::Plain(opcode),
    })
}

fn attribute_token(kind: AttrKind) -> Token {
    match (kind, kind.shape()) {
        (AttrKind::Align, _) => Token::Align,
        (AttrKind::Range, _) => Token::Range,
        (_, AttrShape::Ranges) => Token::Initializes,
        (_, AttrShape::Flag) => Token::FlagAttribute(kind),
        (_, AttrShape::Type) => Token::TypeAttribute(kind),
        (_, AttrShape::Int) => Token::ListAttribute(kind),
    }
}

fn primitive_token(primitive: Primitive) -> Token {
    match primitive {
        Primitive::Void => Token::Void,
        Primitive::Label => Token::LabelType,
        Primitive::Metadata => Token::MetadataType,
        Primitive::Token | Primitive::X86Amx => Token::Type(Type::primitive(primitive)),
    }
}

/// Words that share a token, which the reader tells apart by their text.
type Family = (&'static [&'static str], fn(Span) -> Token);

const FAMILIES: &[Family] = &[
    (&["nocapture", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"], Token::OlderAttribute),
    (&["section", "partition", "code_model", "gc"], Token::StringProperty),
    (&["prefix", "prologue", "personality"], Token::ConstantProperty),
    (&["global", "constant"], Token::Variable),
    (&["alias", "ifunc"], Token::Indirect),
    (&["dso_local_equivalent", "no_cfi"], Token::GlobalWrapper),
    (&["catch", "filter"], Token::Clause),
];

const SINGLES: &[(&str, Token)] = &[
    ("true", Token::Literal(Literal::True)),
    ("false", Token::Literal(Literal::False)),
    ("null", Token::Literal(Literal::Null)),
    ("none", Token::Literal(Literal::None)),
    ("undef", Token::Literal(Literal::Undef)),
    ("poison", Token::Literal(Literal::Poison)),
    ("zeroinitializer", Token::Literal(Literal::ZeroInitializer)),
    ("addrspace", Token::AddrSpace),
    ("asm", Token::Asm),
    ("attributes", Token::Attributes),
    ("blockaddress", Token::BlockAddress),
    ("c", Token::C),
    ("cc", Token::Cc),
    ("comdat", Token::Comdat),
    ("declare", Token::Declare),
    ("define", Token::Define),
    ("distinct", Token::Distinct),
    ("inrange", Token::InRange),
    ("module", Token::Module),
    ("ptrauth", Token::PtrAuth),
    ("source_filename", Token::SourceFilename),
    ("splat", Token::Splat),
    ("syncscope", Token::SyncScope),
    ("target", Token::Target),
    ("to", Token::To),
    ("type", Token::TypeKeyword),
    ("unwind", Token::Unwind),
    ("uselistorder", Token::UseListOrder),
    ("uselistorder_bb", Token::UseListOrder),
    ("x", Token::X),
];
