//! Picks the names out of printed IR, for what works on a module's text: messages, `ir-diff` and `ir-lit --update`.
//!
//! This is no parser. It takes any text, and its tokens put together are that text again.

/// A stretch of IR text. A name comes with its sigil, and with its quotes if it has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// `%name`: a value, a block or a type.
    Local(&'a str),
    /// `^name`: a type, where the printer was asked to mark them.
    MarkedType(&'a str),
    /// `@name`.
    Global(&'a str),
    /// `!12`.
    Metadata(&'a str),
    /// `#12`.
    AttributeGroup(&'a str),
    /// A string, with its quotes.
    String(&'a str),
    /// From `;` to the end of the text.
    Comment(&'a str),
    /// Anything between the others.
    Other(&'a str),
}

impl<'a> Token<'a> {
    /// The token as it is written.
    pub fn text(self) -> &'a str {
        use Token::*;
        let (Local(text) | MarkedType(text) | Global(text) | Metadata(text) | AttributeGroup(text) | String(text)
        | Comment(text) | Other(text)) = self;
        text
    }
}

/// The tokens of one line.
pub fn tokens(mut line: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let bytes: &[u8] = line.as_bytes();
        let run = |belongs: fn(u8) -> bool| 1 + bytes[1..].iter().take_while(|&&byte| belongs(byte)).count();
        let token: Token = match bytes {
            [] => return None,
            [b'%', ..] if let length @ 1.. = name_length(&bytes[1..]) => Token::Local(&line[..=length]),
            [b'^', ..] if let length @ 1.. = name_length(&bytes[1..]) => Token::MarkedType(&line[..=length]),
            [b'@', ..] if let length @ 1.. = name_length(&bytes[1..]) => Token::Global(&line[..=length]),
            [b'!', b'0'..=b'9', ..] => Token::Metadata(&line[..run(|byte| byte.is_ascii_digit())]),
            [b'#', b'0'..=b'9', ..] => Token::AttributeGroup(&line[..run(|byte| byte.is_ascii_digit())]),
            [b'"', ..] => Token::String(&line[..name_length(bytes)]),
            [b';', ..] => Token::Comment(line),
            _ => Token::Other(&line[..run(|byte| !matches!(byte, b'%' | b'^' | b'@' | b'!' | b'#' | b'"' | b';'))]),
        };
        line = &line[token.text().len()..];
        Some(token)
    })
}

/// A line less its comment.
pub fn without_comment(line: &str) -> &str {
    match tokens(line).last() {
        Some(Token::Comment(comment)) => &line[..line.len() - comment.len()],
        _ => line,
    }
}

/// A line with marked types as it is normally printed.
pub fn unmarked(line: &str) -> String {
    let parts = tokens(line).flat_map(|token| match token {
        Token::MarkedType(name) => ["%", &name[1..]],
        other => ["", other.text()],
    });
    parts.collect()
}

/// The name of the block that this line of a printed function begins.
pub fn block_label(line: &str) -> Option<&str> {
    let (label, rest): (&str, &str) = line.split_at(name_length(line.as_bytes()));
    (!label.is_empty() && rest.starts_with(':')).then_some(label)
}

/// The length of the word, number, name or string that `bytes` begin with; 1 for any other character.
pub fn token_length(bytes: &[u8]) -> usize {
    let sigil: usize = usize::from(matches!(bytes, [b'%' | b'@' | b'!' | b'#' | b'^', ..] | [b'c' | b'$', b'"', ..]));
    (sigil + name_length(&bytes[sigil..])).max(bytes.len().min(1))
}

/// The length of the bare or quoted name that `bytes` begin with.
fn name_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'"', rest @ ..] => memchr::memchr(b'"', rest).map_or(bytes.len(), |end| end + 2),
        _ => bytes.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte)).count(),
    }
}
