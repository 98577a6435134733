//! The likely causes of syntax errors: slips that people make, habits from other languages, and older syntax.

use ir_core::suggest;

use super::expected::Expected;
use crate::text::lexer::{Span, Token};

/// Words that LLVM has removed, and what to do instead.
const REMOVED: [(&str, &str); 8] = [
    ("x86_mmx", "write `<1 x i64>`"),
    ("deplibs", "list the libraries in `!llvm.dependent-libraries`"),
    ("linker_private", "write `private`"),
    ("linker_private_weak", "write `private`"),
    ("malloc", "call `@malloc`"),
    ("free", "call `@free`"),
    ("getresult", "write `extractvalue`"),
    ("unwind", "write `resume`"),
];

/// Words from other languages, and how LLVM IR says the same.
const FOREIGN: [(&[&str], &str); 17] = [
    (&["return"], "`ret`"),
    (&["goto", "jmp", "jump", "branch"], "`br`"),
    (&["cmp"], "`icmp` or `fcmp`"),
    (&["div"], "`sdiv`, `udiv` or `fdiv`"),
    (&["rem", "mod"], "`srem`, `urem` or `frem`"),
    (&["shr", "sar"], "`lshr` or `ashr`"),
    (&["not"], "`xor` with -1"),
    (&["neg"], "`sub` from 0, or `fneg`"),
    (&["gep"], "`getelementptr`"),
    (&["lt", "le", "gt", "ge"], "`s` or `u` before it to compare integers, and `o` or `u` to compare floats"),
    (&["bool"], "`i1`"),
    (&["char", "u8"], "`i8`"),
    (&["short", "u16"], "`i16`"),
    (&["int", "unsigned", "u32"], "`i32`"),
    (&["long", "u64", "usize", "size_t"], "`i64`"),
    (&["f32"], "`float`"),
    (&["f64"], "`double`"),
];

/// What was probably meant by `word`, which is none of `known`.
pub fn of_word<'w>(word: &str, known: impl IntoIterator<Item = &'w str>) -> Option<String> {
    if let Some((_, fix)) = REMOVED.iter().find(|(removed, _)| *removed == word) {
        return Some(format!("LLVM no longer has `{word}`: {fix}"));
    }
    if let Some((_, own)) = FOREIGN.iter().find(|(words, _)| words.contains(&word)) {
        return Some(format!("in LLVM IR, write {own}"));
    }
    let meant: &str = suggest(word, known.into_iter().filter(|known| known.len() > 1))?;
    (meant != word && word.len() > 1).then(|| format!("did you mean `{meant}`?"))
}

/// The place of a syntax error.
pub struct Site<'a> {
    pub source: &'a [u8],
    pub before: (Token, Span),
    pub found: (Token, Span),
    pub expected: &'a Expected<'a>,
}

/// Recognizes a cause by the tokens on both sides of the error.
pub fn of_site(site: &Site<'_>) -> Option<String> {
    let (Site { source, expected, .. }, (before, before_span), (found, span)) = (site, site.before, site.found);
    let is_value: bool = matches!(found, Token::Integer(_) | Token::Float(_) | Token::Literal(_) | Token::Global(_));
    let note: &str = match (before, found) {
        (Token::Integer(_), Token::Word(_)) if before_span.end == span.start && span.of(source)[0] | 0x20 == b'e' => {
            "a float needs a decimal point before its exponent, as in `1.0e5`"
        }
        (_, Token::Word(_) | Token::Unwind) => return of_misplaced_word(site),
        (Token::LocalDefinition(_), _) if is_value || matches!(found, Token::Local(_) | Token::Type(_)) => {
            "only an instruction's result has a name: write a constant or another value in the places that use it"
        }
        (Token::Comma, Token::Type(_)) if expected.has_value() => {
            "the two operands share one type, which is written once"
        }
        (_, Token::Global(_)) if expected.has("convention") => {
            "write the type of the result, or `void`, before the name"
        }
        (_, Token::Local(_) | Token::Global(_)) if expected.has("addrspace") && expected.has(",") => {
            "`load` and `getelementptr` name a type and then a pointer, as in `load i32, ptr %p`"
        }
        _ if is_value && expected.has_type() => "a value needs its type before it, as in `i32 7`",
        (_, Token::Local(_)) if expected.has("label") => "a block is written `label %name`",
        (Token::TypeAttribute(kind), _) => {
            return Some(format!("write the type that is pointed to: `{}(<type>)`", kind.spelling()));
        }
        (_, Token::String(_)) if expected.has_value() => "a string constant is written `c\"...\"`",
        (_, Token::MetadataType) if expected.has("!") => "LLVM no longer writes `metadata` before a node: leave it out",
        (_, Token::OpenBrace) if expected.has("constant property") => "a function with a body begins with `define`",
        _ if expected.has("constant property") && expected.has("{") => "the body of a `define` begins with `{`",
        _ => return None,
    };
    Some(note.to_owned())
}

fn of_misplaced_word(Site { source, found: (_, span), expected, .. }: &Site<'_>) -> Option<String> {
    let word = span.text(source);
    let is_whole_line: bool = matches!(source[span.end as usize..], [b'\n' | b'\r', ..]);
    of_word(&word, expected.words()).or_else(|| match () {
        _ if expected.has_instruction() => is_whole_line.then(|| format!("a label ends in a colon: `{word}:`")),
        _ if expected.has_type() => None,
        _ if expected.has("%name") => Some(format!("a local name is written `%{word}`")),
        _ => expected.has("@name").then(|| format!("a global name is written `@{word}`")),
    })
}
