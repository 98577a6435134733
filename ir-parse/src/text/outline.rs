//! Cuts a module's text into pieces that can be parsed apart: one for each top-level entity, or run of metadata.
//!
//! [`Outline::by_tokens`] is right for any layout. [`Outline::by_lines`] is a guess that looks at little of the text
//! and assumes the printer's layout. If all of its pieces parse, it was right: the first piece starts between two
//! tokens, and a piece that is a whole entity ends between two tokens as well.

use memchr::memmem::Finder;

use super::lexer::{Span, Token, Tokens, token_at};
use super::{Fallible, syntax_error};

/// About how much numbered metadata goes into one piece.
const METADATA_PIECE_BYTES: u32 = 64 * 1024;

/// The text of one entity, with any comments after it.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub span: Span,
    /// The name that it defines, with its sigil.
    pub name: Span,
}

/// The sorts of piece, which are read in different stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Settings,
    Types,
    Comdats,
    Groups,
    Nodes,
    NamedMetadata,
    Globals,
    UseOrders,
    /// ThinLTO's summary of the module, which says nothing about the IR and is not read.
    Summary,
}

/// The pieces of a text by section, each in source order.
#[derive(Default)]
pub struct Outline {
    sections: [Vec<Piece>; Section::Summary as usize + 1],
    /// The section of the last piece.
    last: Option<Section>,
}

impl Outline {
    pub fn pieces(&self, section: Section) -> &[Piece] {
        &self.sections[section as usize]
    }

    /// Takes each line that is not blank or a comment for the start of an entity, and skips from `define` to the next
    /// line that begins with `}`. Gives up at any other line.
    pub fn by_lines(source: &[u8], text: Span) -> Option<Self> {
        let (mut outline, body_end) = (Self::default(), Finder::new(b"\n}"));
        let mut line: Option<u32> = Tokens::new(source, text).next().map(|(first, ..)| first);
        while let Some(start) = line {
            let (span, rest): (Span, &[u8]) = (Span { start, ..text }, &source[start as usize..]);
            line = match rest {
                [] | [b'\n' | b'\r' | b';', ..] => next_line(source, start),
                _ if is_node(source, start) => {
                    // Metadata is not looked at line by line, as long as a jump lands on more of it.
                    let is_new: bool = outline.begin(Section::Nodes, span, Span::default());
                    let far: Option<u32> =
                        is_new.then(|| next_line(source, start.saturating_add(METADATA_PIECE_BYTES))).flatten();
                    far.filter(|&far| is_node(source, far)).or_else(|| next_line(source, start))
                }
                _ => {
                    let (section, name): (Section, Span) = line_opens(source, span)?;
                    outline.begin(section, span, name);
                    next_line(
                        source,
                        if rest.starts_with(b"define") { start + body_end.find(rest)? as u32 + 1 } else { start },
                    )
                }
            };
        }
        Some(outline)
    }

    /// Finds the tokens that begin entities. Reports text that is no token, and a text that ends inside brackets.
    pub fn by_tokens(source: &[u8], text: Span) -> Fallible<Self> {
        let (mut outline, mut tokens) = (Self::default(), Tokens::new(source, text));
        while let Some((start, token, end)) = tokens.next() {
            let opened: Option<(Section, Span)> = match token {
                Token::Invalid | Token::InvalidWidth | Token::TooDeep => {
                    return Err(syntax_error::invalid_token(source, Span { start, end }, token));
                }
                Token::Define | Token::Declare => Some((Section::Globals, Span::default())),
                Token::UseListOrder if tokens.depth > 0 => None,
                Token::Global(name) => {
                    outline.name_function(name);
                    None
                }
                _ => opens(token, &tokens),
            };
            match opened {
                Some((section, name)) => {
                    outline.begin(section, Span { start, end: text.end }, name);
                    tokens.depth = 0;
                }
                None if outline.last.is_none() => {
                    return Err(syntax_error::not_an_entity(source, Span { start, end }, token));
                }
                None => {}
            }
        }
        match outline.last.and_then(|section| outline.pieces(section).last()) {
            Some(last) if tokens.depth > 0 => Err(syntax_error::truncated(source, last)),
            _ => Ok(outline),
        }
    }

    /// Ends the last piece and begins one, unless the two are short runs of metadata. Says whether it did.
    fn begin(&mut self, section: Section, span: Span, name: Span) -> bool {
        let continues_nodes: bool = section == Section::Nodes && self.last == Some(section);
        if let Some(last) = self.last_piece() {
            if continues_nodes && span.start - last.span.start < METADATA_PIECE_BYTES {
                return false;
            }
            last.span.end = span.start;
        }
        self.sections[section as usize].push(Piece { span, name });
        self.last = Some(section);
        true
    }

    /// Gives the last piece a name if it is a function without one.
    fn name_function(&mut self, name: Span) {
        if self.last == Some(Section::Globals)
            && let Some(function) = self.last_piece().filter(|piece| piece.name == Span::default())
        {
            function.name = name;
        }
    }

    fn last_piece(&mut self) -> Option<&mut Piece> {
        self.sections[self.last? as usize].last_mut()
    }
}

fn next_line(source: &[u8], from: u32) -> Option<u32> {
    memchr::memchr(b'\n', source.get(from as usize..)?).map(|length| from + length as u32 + 1)
}

fn is_node(source: &[u8], line: u32) -> bool {
    matches!(source[line as usize..], [b'!', b'0'..=b'9', ..])
}

/// The section and the name of the entity at the very start of `rest`. A summary is never parsed, so nothing would show
/// a wrong guess at where it ends.
fn line_opens(source: &[u8], rest: Span) -> Option<(Section, Span)> {
    let mut tokens = Tokens::new(source, rest);
    match tokens.next().filter(|&(start, ..)| start == rest.start)?.1 {
        Token::Define | Token::Declare => {
            let name: u32 = rest.start + memchr::memchr2(b'@', b'\n', rest.of(source))? as u32;
            (source[name as usize] == b'@')
                .then(|| (Section::Globals, token_at(source, name)))
                .filter(|(_, name)| name.end > name.start + 1)
        }
        token => opens(token, &tokens).filter(|&(section, _)| section != Section::Summary),
    }
}

/// The section and the name of the entity, other than a function, that `token` begins if `after` follows it.
fn opens(token: Token, after: &Tokens<'_>) -> Option<(Section, Span)> {
    let next = || after.clone().next().map(|(_, next, _)| next);
    Some(match token {
        Token::GlobalDefinition(name) => (Section::Globals, name),
        Token::LocalDefinition(name) if next() == Some(Token::TypeKeyword) => (Section::Types, name),
        Token::ComdatDefinition(name) => (Section::Comdats, name),
        Token::NodeDefinition(name) => (Section::Nodes, name),
        Token::MetadataDefinition(name) => (Section::NamedMetadata, name),
        Token::SummaryDefinition(name) => (Section::Summary, name),
        Token::Attributes => (Section::Groups, Span::default()),
        Token::UseListOrder => (Section::UseOrders, Span::default()),
        Token::SourceFilename | Token::Module => (Section::Settings, Span::default()),
        Token::Target if next() != Some(Token::OpenParen) => (Section::Settings, Span::default()),
        _ => return None,
    })
}
