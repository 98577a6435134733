//! The shape of a statement: its text, less the names that differ from one statement to the next.

use wide::u8x16;

use crate::text::lexer::{Name, Span, skip_blanks, token_at};
use crate::text::symbols::Symbols;

/// What stands in a shape's text for the name of a value or block, for that of a global, and for a location's number.
pub(super) const LOCAL: u8 = 1;
pub(super) const GLOBAL: u8 = 2;
pub(super) const LOCATION: u8 = 3;
const BEFORE_LOCATION: &[u8] = b"!dbg ";
/// The words that LLVM prints at the start of a line within an instruction.
const CONTINUATIONS: [&[u8]; 5] = [b"to ", b"cleanup\n", b"cleanup,", b"catch ", b"filter "];

/// As many bytes as are searched, copied, hashed and compared at once.
pub(super) type Chunk = [u8; 16];

/// Two statements of one shape are the same tokens, but for those in the holes.
#[derive(Default)]
pub(in crate::text::reader) struct Shape {
    pub text: Vec<u8>,
    /// The tokens that were left out, in order.
    pub holes: Vec<Span>,
    /// The name before `=`.
    pub result: Option<Span>,
}

impl Shape {
    /// Takes the shape of the statement at `start`, and returns where that ends.
    #[inline]
    pub fn scan(&mut self, source: &[u8], start: usize, symbols: &Symbols<'_>) -> Option<usize> {
        self.text.clear();
        self.holes.clear();
        self.result = (source[start] == b'%')
            .then(|| name_at(source, start))
            .filter(|name| source[name.end as usize..].starts_with(b" = "));
        let mut at: usize = self.result.map_or(start, |name| name.end as usize + " = ".len());
        loop {
            at = self.copy_until(source, at, b"%@!\"\n");
            at = match source.get(at) {
                Some(b'%') => match name_at(source, at) {
                    name if names_type(source, name, symbols) => self.copy(source, at, name.end as usize),
                    name => self.leave_out(name, LOCAL)?,
                },
                Some(b'@') => self.leave_out(token_at(source, at as u32), GLOBAL)?,
                Some(b'!') => self.attachments(source, at)?,
                Some(b'"') => self.copy(source, at, at + 2 + memchr::memchr(b'"', &source[at + 1..])?),
                _ => match continuation(source, at) {
                    Some(next) => self.copy(source, at, next),
                    None => break,
                },
            };
        }
        self.text.extend_from_slice(&[b' '; size_of::<Chunk>()]);
        Some(at)
    }

    /// The text, filled up with spaces.
    #[inline]
    pub fn chunks(&self) -> &[Chunk] {
        self.text.as_chunks().0
    }

    /// Takes the rest of a line from its first `!` on, where only a location is left out.
    #[inline]
    fn attachments(&mut self, source: &[u8], mut at: usize) -> Option<usize> {
        if let Some([b'!', b'0'..=b'9', ..]) = source[at..].strip_prefix(BEFORE_LOCATION) {
            self.text.extend_from_slice(BEFORE_LOCATION);
            at = self.leave_out(name_at(source, at + BEFORE_LOCATION.len()), LOCATION)?;
        }
        Some(self.copy_until(source, at, b"\n"))
    }

    /// Copies up to the first of `stops`, which include the end of a line, and returns where that is.
    #[inline(always)]
    fn copy_until<const COUNT: usize>(&mut self, source: &[u8], mut at: usize, stops: &[u8; COUNT]) -> usize {
        loop {
            let chunk: Chunk = source[at..].first_chunk().copied().unwrap_or_else(|| padded(&source[at..]));
            let found = |stop: &u8| u8x16::from_array(chunk).simd_eq(u8x16::splat(*stop));
            let stopped: u32 = stops.iter().map(found).fold(u8x16::splat(0), |all, one| all | one).to_bitmask();
            self.text.extend_from_slice(&chunk);
            if stopped != 0 {
                let length = stopped.trailing_zeros() as usize;
                self.text.truncate(self.text.len() - chunk.len() + length);
                return at + length;
            }
            at += chunk.len();
        }
    }

    #[inline]
    fn copy(&mut self, source: &[u8], start: usize, end: usize) -> usize {
        self.text.extend_from_slice(&source[start..end]);
        end
    }

    /// Makes a hole of a token, if there is a name after its sigil.
    #[inline(always)]
    fn leave_out(&mut self, token: Span, mark: u8) -> Option<usize> {
        self.text.push(mark);
        self.holes.push(token);
        (token.end > token.start + 1).then_some(token.end as usize)
    }
}

#[cold]
fn padded(rest: &[u8]) -> Chunk {
    std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b'\n'))
}

/// The token at `sigil`. Most are numbers, which are too short to repay a call of the lexer.
#[inline(always)]
fn name_at(source: &[u8], sigil: usize) -> Span {
    match source[sigil + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => token_at(source, sigil as u32),
        digits => Span { start: sigil as u32, end: (sigil + 1 + digits) as u32 },
    }
}

/// Whether a name is a type's. Numbered types are too rare to look for: a statement with one is not remembered.
#[inline(always)]
fn names_type(source: &[u8], name: Span, symbols: &Symbols<'_>) -> bool {
    let text: &[u8] = &name.of(source)[1..];
    !text.first().is_none_or(u8::is_ascii_digit)
        && Name::decode(text).is_ok_and(|name| symbols.types.contains_key(&name))
}

/// Where the instruction goes on after the line that ends at `end`, if it does.
#[inline(always)]
fn continuation(source: &[u8], end: usize) -> Option<usize> {
    if !matches!(source[end..], [_, _, _, b' ', ..] | [_, b'\t', b' ', ..]) {
        return None;
    }
    let next: usize = skip_blanks(source, end);
    CONTINUATIONS.iter().any(|word| source[next..].starts_with(word)).then_some(next)
}

/// Where the line that holds `start` ends.
pub(super) fn line_end(source: &[u8], start: usize) -> usize {
    memchr::memchr(b'\n', &source[start..]).map_or(source.len(), |length| start + length)
}
