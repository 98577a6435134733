//! Faults that show before parsing: text that is no token, and a text that is cut short.

use ir_core::{Diagnostic, Type};

use crate::limits::MAX_NESTING;
use crate::text::lexer::{Span, Token, Tokens};
use crate::text::outline::Piece;
use crate::text::{Fault, error, unsupported};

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
