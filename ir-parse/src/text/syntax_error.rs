//! Words for syntax errors: what was expected, what was found, and the likely cause.

use ir_core::{Diagnostic, Opcode, Type, suggest};
use lalrpop_util::ParseError;

use super::lexer::{Span, Token, Tokens, keywords, token_at};
use super::outline::Piece;
use super::{Fault, error, unsupported};
use crate::limits::MAX_NESTING;

/// A token is quoted in a message up to this many characters.
const MOST_QUOTED: usize = 40;

/// Words that LLVM has removed, and what to write instead.
const REMOVED: &[(&str, &str)] = &[
    ("x86_mmx", "write `<1 x i64>`"),
    ("deplibs", "list the libraries in `!llvm.dependent-libraries`"),
    ("linker_private", "write `private`"),
    ("linker_private_weak", "write `private`"),
    ("malloc", "call `@malloc`"),
    ("free", "call `@free`"),
    ("getresult", "write `extractvalue`"),
    ("hhvmcc", "write `cc 81`"),
];

/// What to call a set of expected tokens, by one that only it has, and the others that it includes. The first that fits
/// takes its tokens away from the later ones.
const CONSTRUCTS: &[(&str, &str, &str)] = &[
    ("define", "a definition or a declaration", "*"),
    (
        "unreachable",
        "an instruction",
        "%name =|, !name|#record|label:|uselistorder|binary|cast|compare|plain|member|update|pad|call|tail|getelementptr|phi|va_arg|alloca|load|store|fence|ret|br|switch|indirectbr|landingpad|catchswitch|catchret|cleanupret",
    ),
    (
        "splat",
        "a value",
        "%name|@name|integer|float|literal|c|[|<|{|blockaddress|global wrapper|asm|cast|getelementptr|binary|plain|compare|member|ptrauth|(|*|addrspace",
    ),
    ("!number", "metadata", "!|!name|literal"),
    ("simple type", "a type", "%name|[|<|{|target|void|metadata|label|word|flag|convention|cc|addrspace|!name"),
    (
        "initializes",
        "an attribute",
        "flag attribute|type attribute|list attribute|older attribute|align|range|string|#number|word",
    ),
    ("*", "", "(|addrspace"),
    (", align", "", ", !name"),
];

/// The terminals that don't stand for themselves.
const TERMINALS: &[(&str, &str)] = &[
    ("%name", "a name with `%`"),
    ("@name", "a name with `@`"),
    ("$name", "a name with `$`"),
    ("!name", "a name with `!`"),
    ("!number =", "another metadata definition"),
    (", !name", "an attachment"),
    ("#number", "an attribute group, such as `#0`"),
    ("label:", "a field"),
    ("integer", "an integer"),
    ("string", "a string"),
    ("word", "a keyword"),
    ("literal", "a constant"),
    ("flag", "a flag"),
    ("variable", "`global`, `constant`"),
    ("indirect", "`alias`, `ifunc`"),
    ("string property", "`section`"),
    ("constant property", "`personality`"),
    ("clause", "`catch`, `filter`"),
    ("binary", "an operation"),
    ("flag attribute", "an attribute"),
];

/// The diagnostic for a piece that the grammar has rejected.
#[cold]
pub fn explain(source: &[u8], piece: Span, failure: ParseError<u32, Token, Fault>) -> Fault {
    match failure {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token: (start, token, end), expected } => {
            unexpected(source, piece, Span { start, end }, token, &expected)
        }
        ParseError::ExtraToken { token: (start, token, end) } => not_an_entity(source, Span { start, end }, token),
        ParseError::UnrecognizedEof { expected, .. } if piece.end as usize != source.len() => {
            let fault: Fault = expected_but_found(source, token_at(source, piece.end), &describe(&expected));
            fault.with_label(piece.start, "this is not finished").into()
        }
        ParseError::UnrecognizedEof { location, expected } => {
            error(location, format!("expected {}, but the file ends here", describe(&expected)))
        }
        ParseError::InvalidToken { location } => invalid_token(source, token_at(source, location), Token::Invalid),
    }
}

fn unexpected(source: &[u8], piece: Span, span: Span, token: Token, expected: &[String]) -> Fault {
    let expects = |terminal: &str| expected.iter().any(|quoted| quoted.trim_matches('"') == terminal);
    let before: Option<Token> =
        Tokens::new(source, Span { end: span.start, ..piece }).last().map(|(_, token, _)| token);
    let what: String = describe(expected);
    let fault: Fault = match token {
        _ if expected.is_empty() => return not_an_entity(source, span, token),
        Token::Compare(opcode) | Token::Member(opcode) if expects("splat") => {
            return removed_expression(span.start, opcode);
        }
        Token::InRange if expects("simple type") => {
            let note = "write the bytes around the result that may be accessed: `getelementptr inrange(-16, 8) (...)`";
            return error(span.start, "LLVM no longer has `inrange` on an index").with_note(note).into();
        }
        Token::Word(_) => {
            let starts_instruction: bool = expects("unreachable") || matches!(before, Some(Token::LocalDefinition(_)));
            let fits = |&(_, token): &(&str, Token)| !starts_instruction || is_opcode(token);
            unknown_word(source, span, &what, keywords().filter(fits).map(|(word, _)| word))
        }
        _ => expected_but_found(source, span, &what),
    };
    match likely_cause(source, before, token, &expects) {
        Some(note) => fault.with_note(note).into(),
        None => fault,
    }
}

/// Recognizes the slips that people make, and older syntax, by the tokens on both sides of the error.
fn likely_cause(source: &[u8], before: Option<Token>, found: Token, expects: &dyn Fn(&str) -> bool) -> Option<String> {
    let is_value: bool = matches!(found, Token::Integer(_) | Token::Float(_) | Token::Literal(_) | Token::Global(_));
    Some(match (before?, found) {
        (_, Token::Word(word)) if expects("splat") || expects("%name") && !expects("simple type") => {
            format!("a local name is written `%{0}`, and a global one `@{0}`", word.text(source))
        }
        (Token::LocalDefinition(_), _) if is_value || matches!(found, Token::Local(_) | Token::Type(_)) => {
            "a name stands for the result of an instruction: to use a constant or another value, write it in its place"
                .into()
        }
        (Token::Comma, Token::Type(_)) if expects("splat") => {
            "the two operands share one type, which is written once".into()
        }
        _ if is_value && expects("simple type") => "a value needs its type before it, as in `i32 7`".into(),
        (_, Token::Local(_)) if expects("label") && !expects("simple type") => {
            "a block is written `label %name`".into()
        }
        (_, Token::Local(_) | Token::Global(_)) if expects("*") && expects(",") => {
            "`load` and `getelementptr` name a type and then a pointer, as in `load i32, ptr %p`".into()
        }
        (Token::TypeAttribute(kind), _) => format!("write the type that is pointed to: `{}(<type>)`", kind.spelling()),
        (_, Token::String(_)) if expects("c") => "a string constant is written `c\"...\"`".into(),
        _ => return None,
    })
}

fn is_opcode(token: Token) -> bool {
    keywords().any(|(word, other)| other == token && (Opcode::from_spelling(word).is_some() || word == "tail"))
}

/// The grammar's list of expected terminals, in a few words.
fn describe(expected: &[String]) -> String {
    let mut rest: Vec<&str> = expected.iter().map(|quoted| quoted.trim_matches('"')).collect();
    let mut parts: Vec<String> = Vec::new();
    for &(marker, construct, included) in CONSTRUCTS {
        if rest.contains(&marker) {
            rest.retain(|&terminal| terminal != marker && !included.split('|').any(|other| other == terminal));
            parts.extend((!construct.is_empty()).then(|| construct.to_owned()));
        }
    }
    for terminal in rest {
        let words: Option<&str> = TERMINALS.iter().find(|entry| entry.0 == terminal).map(|entry| entry.1);
        parts.push(words.map_or_else(|| format!("`{terminal}`"), str::to_owned));
    }
    match &parts[..] {
        [] => "nothing more".to_owned(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} or {last}", most.join(", ")),
    }
}

fn expected_but_found(source: &[u8], span: Span, what: &str) -> Fault {
    let found: String = span.text(source).chars().take_while(|&letter| letter != '\n').take(MOST_QUOTED).collect();
    error(span.start, format!("expected {what}, found `{found}`"))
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
    let (fault, word): (Fault, _) = (expected_but_found(source, span, what), span.text(source));
    if let Some((_, fix)) = REMOVED.iter().find(|(removed, _)| *removed == word) {
        return fault.with_note(format!("LLVM no longer has `{word}`: {fix}")).into();
    }
    let own: Option<&str> = suggest(&word, known.into_iter().filter(|known| !known.is_empty()));
    match own
        .or_else(|| suggest(&word, keywords().map(|(keyword, _)| keyword).chain(["ptr"])))
        .filter(|&meant| meant != word)
    {
        Some(meant) => fault.with_note(format!("did you mean `{meant}`?")).into(),
        None => fault,
    }
}

/// A token at the top level that begins nothing.
#[cold]
pub fn not_an_entity(source: &[u8], span: Span, token: Token) -> Fault {
    let what: &str = "a definition or a declaration";
    match token {
        Token::Word(_) => unknown_word(source, span, what, ["define", "declare", "attributes", "target"]),
        _ if is_opcode(token) || matches!(token, Token::LocalDefinition(_) | Token::Label(_)) => {
            expected_but_found(source, span, what)
                .with_note("instructions belong between the braces of a `define`")
                .into()
        }
        _ => expected_but_found(source, span, what),
    }
}

/// Text that the lexer has refused.
#[cold]
pub fn invalid_token(source: &[u8], span: Span, token: Token) -> Fault {
    let fault = |message: &str, note: &str| -> Fault { error(span.start, message).with_note(note).into() };
    match (token, &source[span.start as usize..]) {
        (Token::TooDeep, _) => unsupported(span.start, format!("brackets may nest at most {MAX_NESTING} deep")),
        (Token::InvalidWidth, _) => {
            error(span.start, format!("an integer type has from 1 to {} bits", Type::MAX_INT_BITS))
        }
        (_, [b'"', ..] | [b'%' | b'@' | b'$', b'"', ..]) => fault(
            "this string has no closing quote",
            "is the file cut short? A quote inside a string is written `\\22`",
        ),
        (_, [b'/', b'*', ..]) => error(span.start, "this comment has no closing `*/`"),
        (_, [b'/', b'/', ..] | [b'#', b' ', ..]) => {
            fault("this is not a comment in LLVM IR", "a comment begins with `;`")
        }
        (_, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => fault("this file is in UTF-16", "save it as UTF-8"),
        (_, [b'%' | b'@' | b'#' | b'-']) => fault("the file ends inside a name or number", "is it cut short?"),
        (_, rest) => {
            let first: Option<char> =
                rest[..rest.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            match first.filter(|letter| !letter.is_control()) {
                Some(letter) => {
                    error(span.start, format!("unexpected character `{letter}` (U+{:04X})", u32::from(letter)))
                }
                None => {
                    fault(&format!("unexpected byte 0x{:02X}", rest.first().unwrap_or(&0)), "this is not LLVM IR text")
                }
            }
        }
    }
}

/// The text ends inside the brackets of its `last` piece.
#[cold]
pub fn truncated(source: &[u8], last: &Piece) -> Fault {
    let mut open: Vec<(u32, Token)> = Vec::new();
    let mut end: u32 = last.span.start;
    for (start, token, token_end) in Tokens::new(source, last.span) {
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::OpenAngle => open.push((start, token)),
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace | Token::CloseAngle => drop(open.pop()),
            _ => {}
        }
        end = token_end;
    }
    let diagnostic = Diagnostic::error("the file ends in the middle of a definition").at(end);
    let diagnostic: Diagnostic = diagnostic.with_label(open.first().map(|&(at, _)| at), "this is never closed");
    diagnostic.with_note("if a program wrote the file, it may have failed or been stopped before the end").into()
}
