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

/// A word of at most this many bytes is looked up as one number.
const SHORT: usize = size_of::<u128>();

struct Table {
    short: HashMap<u128, Token>,
    long: HashMap<&'static [u8], Token>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let short = keywords()
        .filter(|(word, _)| word.len() <= SHORT)
        .map(|(word, token)| (pack(word.as_bytes(), word.len()), token));
    let long = keywords().filter(|(word, _)| word.len() > SHORT).map(|(word, token)| (word.as_bytes(), token));
    Table { short: short.collect(), long: long.collect() }
});

/// The token for the word at `span`.
#[inline(always)]
pub(super) fn classify(source: &[u8], span: Span) -> Token {
    let word: &[u8] = span.of(source);
    let found: Option<&Token> = match word.len() {
        length @ ..=SHORT => TABLE.short.get(&pack(&source[span.start as usize..], length)),
        _ => TABLE.long.get(word),
    };
    match (found, word) {
        (Some(&token), _) => token,
        (None, [b'c', b'c', digits @ ..]) if let Some(convention) = numbered_convention(digits) => {
            Token::Convention(convention)
        }
        (None, _) => Token::Word(span),
    }
}

/// The first `length` bytes of `text` as a number.
#[inline(always)]
fn pack(text: &[u8], length: usize) -> u128 {
    match text.first_chunk::<SHORT>() {
        Some(&chunk) => u128::from_le_bytes(chunk) & u128::MAX >> (8 * (SHORT - length)),
        None => text[..length].iter().rev().fold(0, |packed: u128, &byte| packed << 8 | u128::from(byte)),
    }
}

/// `cc10`.
fn numbered_convention(digits: &[u8]) -> Option<Convention> {
    decimal(digits)?.try_into().ok().map(Convention)
}

/// Every word that has a token of its own, with that token.
pub fn keywords() -> impl Iterator<Item = (&'static str, Token)> {
    let opcodes = Opcode::ALL.iter().filter_map(|&opcode| Some((opcode.spelling(), opcode_token(opcode)?)));
    let attributes = AttrKind::ALL.iter().map(|&kind| (kind.spelling(), attribute_token(kind)));
    let floats = FloatKind::ALL.iter().map(|&kind| (kind.spelling(), Token::Type(Type::float(kind))));
    let primitives = Primitive::ALL.iter().map(|&primitive| (primitive.spelling(), primitive_token(primitive)));
    let flags = Flags::SPELLINGS.into_iter().map(|(word, flags)| (word, Token::Flag(flags)));
    let conventions = Convention::SPELLINGS.iter().map(|&(word, number)| (word, Token::Convention(Convention(number))));
    let tails = TailKind::ALL[1..].iter().map(|&kind| (kind.spelling(), Token::Tail(kind)));
    let fixed = opcodes.chain(attributes).chain(floats).chain(primitives).chain(flags).chain(conventions).chain(tails);
    let families = FAMILIES.iter().flat_map(|&(words, token)| words.iter().map(move |&word| (word, token)));
    fixed.chain(SINGLES.iter().copied()).chain(families)
}

/// The lower-case words that mean something in some place, but have no token of their own.
pub fn plain_words() -> impl Iterator<Item = &'static str> {
    macro_rules! spellings {
        ($($table:ident),*) => {
            std::iter::empty()$(.chain(ir_core::$table::ALL.iter().map(|word| word.spelling())))*
        };
    }
    let of_globals =
        spellings!(Linkage, Visibility, DllStorage, TlsModel, UnnamedAddr, ComdatSelection, SanitizerOption);
    let of_instructions = spellings!(IntPredicate, FloatPredicate, Ordering, RmwOp, MemoryAccess);
    of_globals.chain(of_instructions).chain(PLAIN.split(' '))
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

/// The plain words that are in none of ir-core's tables.
const PLAIN: &str = "triple datalayout opaque vscale dso_local dso_preemptable thread_local externally_initialized \
    riscv_vls_cc sideeffect inteldialect atomic volatile cleanup within from caller sync async \
    address address_is_null provenance read_provenance \
    all nan snan qnan inf pinf zero nzero pzero nsub psub norm nnorm pnorm";

/// Words that share a token, which the reader tells apart by their text.
const FAMILIES: &[(&[&str], Token)] = &[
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
