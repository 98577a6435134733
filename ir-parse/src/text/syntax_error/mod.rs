//! Words for syntax errors: what was expected, what was found, and the likely cause.

mod causes;
mod expected;
mod lexical;

pub use lexical::{invalid_token, truncated};

use ir_core::Opcode;
use lalrpop_util::ParseError;

use super::lexer::{Span, Token, Tokens, keywords, plain_words, token_at};
use super::{Fault, error};
use causes::Site;
use expected::Expected;

/// A token is quoted in a message up to this many characters.
const MOST_QUOTED: usize = 40;

/// The tokens of a piece for a second parse, which fails at the very token that is wrong. Joined tokens are taken
/// apart, and a word that no place takes is invalid, where the first parse would take it for a keyword and fail later.
pub fn exact_tokens(source: &[u8], piece: Span) -> impl Iterator<Item = (u32, Token, u32)> {
    let is_unknown =
        |word: &[u8]| !word[0].is_ascii_uppercase() && !plain_words().any(|plain| plain.as_bytes() == word);
    Tokens::new(source, piece).flat_map(Token::take_apart).map(move |(start, token, end)| match token {
        Token::Word(word) if is_unknown(word.of(source)) => (start, Token::Invalid, end),
        _ => (start, token, end),
    })
}

/// The diagnostic for a piece that the grammar has rejected.
#[cold]
pub fn explain(source: &[u8], piece: Span, failure: ParseError<u32, Token, Fault>) -> Fault {
    match failure {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            unexpected(source, piece, Span { start, end }, &Expected::new(&expected))
        }
        ParseError::ExtraToken { token: (start, token, end) } => not_an_entity(source, Span { start, end }, token),
        ParseError::UnrecognizedEof { expected, location } => {
            unfinished(source, piece, location, &Expected::new(&expected))
        }
        ParseError::InvalidToken { location } => invalid_token(source, token_at(source, location), Token::Invalid),
    }
}

fn unexpected(source: &[u8], piece: Span, span: Span, expected: &Expected<'_>) -> Fault {
    let last_in = |stretch: Span| {
        let last: Option<(u32, Token, u32)> = Tokens::new(source, stretch).flat_map(Token::take_apart).last();
        last.map_or((Token::Invalid, stretch), |(start, token, end)| (token, Span { start, end }))
    };
    let site =
        Site { source, before: last_in(Span { end: span.start, ..piece }), found: (last_in(span).0, span), expected };
    match site.found.0 {
        token if expected.is_empty() => not_an_entity(source, span, token),
        Token::Compare(opcode) | Token::Member(opcode) if expected.has_value() => {
            removed_expression(span.start, opcode)
        }
        Token::InRange if expected.has_type() => {
            let note = "write the bytes around the result that may be accessed: `getelementptr inrange(-16, 8) (...)`";
            error(span.start, "LLVM no longer has `inrange` on an index").with_note(note).into()
        }
        _ => with_cause(expected_but_found(source, span, &expected.describe()), causes::of_site(&site)),
    }
}

/// The piece ends too early. `end` is where its last token does.
fn unfinished(source: &[u8], piece: Span, end: u32, expected: &Expected<'_>) -> Fault {
    let what: String =
        if expected.has_instruction() && expected.has("}") { "`}`".to_owned() } else { expected.describe() };
    if piece.end as usize == source.len() {
        return error(end, format!("expected {what}, but the file ends here")).with_note("is it cut short?").into();
    }
    expected_but_found(source, token_at(source, piece.end), &what)
        .with_label(piece.start, "this is not finished")
        .into()
}

#[cold]
pub fn removed_expression(at: u32, opcode: Opcode) -> Fault {
    let name: &str = opcode.spelling();
    let note: String = format!("compute the value before its use with the instruction `{name}`, or write its result");
    error(at, format!("LLVM no longer has `{name}` as a constant expression")).with_note(note).into()
}

/// The word at `span` is none of `known`.
#[cold]
pub fn unknown_word<'w>(source: &[u8], span: Span, what: &str, known: impl IntoIterator<Item = &'w str>) -> Fault {
    let (word, any_keyword) = (span.text(source), keywords().map(|(keyword, _)| keyword));
    let cause: Option<String> = causes::of_word(&word, known).or_else(|| causes::of_word(&word, any_keyword));
    with_cause(expected_but_found(source, span, what), cause)
}

/// A token at the top level that begins nothing.
#[cold]
pub fn not_an_entity(source: &[u8], span: Span, token: Token) -> Fault {
    let word = span.text(source);
    let cause: Option<String> = match token {
        _ if matches!(&*word, "#include" | "#define" | "int" | "void" | "static" | "typedef") => {
            Some("if this is C or C++, turn it into LLVM IR with `clang -S -emit-llvm`".to_owned())
        }
        _ if matches!(token, Token::LocalDefinition(_) | Token::Label(_)) || Opcode::from_spelling(&word).is_some() => {
            Some("instructions belong between the braces of a `define`".to_owned())
        }
        _ => causes::of_word(&word, ["define", "declare", "attributes", "target", "source_filename"]),
    };
    with_cause(expected_but_found(source, span, "a definition or a declaration"), cause)
}

fn expected_but_found(source: &[u8], span: Span, what: &str) -> Fault {
    let found: String = span.text(source).chars().take_while(|&letter| letter != '\n').take(MOST_QUOTED).collect();
    error(span.start, format!("expected {what}, found `{found}`"))
}

fn with_cause(mut fault: Fault, cause: Option<String>) -> Fault {
    fault.notes.extend(cause);
    fault
}
