//! POSIX extended regular expressions, compiled to the instructions of a Thompson automaton.
//!
//! The regex crate won't do here: POSIX wants the longest match where Perl's rules take the first alternative, and a
//! check file has thousands of expressions that each run once over a few bytes, so compiling must cost next to nothing.
//! `.` and a negated class don't match a line ending; `^` and `$` match at one.

use super::cursor::{Cursor, Parsed};

/// POSIX's `RE_DUP_MAX`.
const MOST_REPEATS: usize = 255;
const MOST_NESTING: usize = 200;
const MOST_INSTRUCTIONS: usize = 200_000;

/// A set of bytes.
#[derive(Clone, Copy, Default)]
pub struct ByteSet([u64; 4]);

/// A condition on the bytes at either side of a position.
#[derive(Clone, Copy)]
pub enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

/// One state. Jumps are relative, so that a repeated piece of code is a plain copy.
#[derive(Clone, Copy)]
pub enum Instruction {
    /// Consumes a byte of the set.
    Byte(ByteSet),
    /// Goes on only where the anchor holds.
    Assert(Anchor),
    /// Goes on both with the next instruction and at the target.
    Fork(isize),
    Jump(isize),
}

/// A compiled expression. Running off the end of the code is a match.
pub struct Regex {
    pub code: Vec<Instruction>,
    /// The bytes that a match can begin with, unless it can be empty.
    pub first_bytes: Option<ByteSet>,
    pub can_span_lines: bool,
}

/// Whether letters match their other case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Exact,
    Ignored,
}

impl Regex {
    pub fn parse(source: Cursor, case: Case) -> Parsed<Regex> {
        let mut compiler = Compiler { source, case, code: Vec::new() };
        compiler.alternatives(0)?;
        if !compiler.source.is_empty() {
            return Err(compiler.source.fault("this `)` closes nothing; write `\\)` to match one"));
        }
        let code: Vec<Instruction> = compiler.code;
        let can_span_lines = code.iter().any(|state| matches!(state, Instruction::Byte(set) if set.contains(b'\n')));
        Ok(Regex { first_bytes: first_bytes(&code), can_span_lines, code })
    }
}

struct Compiler<'a> {
    source: Cursor<'a>,
    case: Case,
    code: Vec<Instruction>,
}

impl Compiler<'_> {
    fn alternatives(&mut self, depth: usize) -> Parsed {
        let mut jumps_to_end: Vec<usize> = Vec::new();
        loop {
            let start: usize = self.code.len();
            self.sequence(depth)?;
            if !self.source.eat("|") {
                break;
            }
            self.code.insert(start, Instruction::Fork(self.distance_from(start) + 2));
            jumps_to_end.push(self.code.len());
            self.code.push(Instruction::Jump(0));
        }
        for jump in jumps_to_end {
            self.code[jump] = Instruction::Jump(self.distance_from(jump));
        }
        Ok(())
    }

    fn sequence(&mut self, depth: usize) -> Parsed {
        let is_end = |source: &Cursor| matches!(source.peek(), None | Some(b'|' | b')'));
        if is_end(&self.source) {
            return Err(self.source.fault("a regular expression, and each of its alternatives, can't be empty"));
        }
        while !is_end(&self.source) {
            let (start, is_caret): (usize, bool) = (self.code.len(), self.source.starts_with("^"));
            self.atom(depth)?;
            if !is_caret && self.is_at_repetition() {
                self.repetition(start)?;
            }
        }
        Ok(())
    }

    fn atom(&mut self, depth: usize) -> Parsed {
        let at: Cursor = self.source;
        if self.is_at_repetition() {
            return Err(at.fault("there is nothing here to repeat; write `\\` before the character to match it"));
        }
        let instruction: Instruction = match self.source.next_byte() {
            Some(b'(') => return self.group(at, depth),
            Some(b'^') => Instruction::Assert(Anchor::LineStart),
            Some(b'$') => Instruction::Assert(Anchor::LineEnd),
            Some(b'.') => Instruction::Byte(ByteSet::default().others_on_a_line()),
            Some(b'[') if self.source.eat("[:<:]]") => Instruction::Assert(Anchor::WordStart),
            Some(b'[') if self.source.eat("[:>:]]") => Instruction::Assert(Anchor::WordEnd),
            Some(b'[') => Instruction::Byte(self.bracket(at)?),
            Some(b'\\') => match self.source.next_byte() {
                Some(b'1'..=b'9') => return Err(at.fault("write a back reference as `[[NAME:...]]` and `[[NAME]]`")),
                Some(byte) => Instruction::Byte(self.with_case(ByteSet::of([byte]))),
                None => return Err(at.fault("a regular expression can't end in `\\`")),
            },
            byte => Instruction::Byte(self.with_case(ByteSet::of(byte))),
        };
        self.code.push(instruction);
        Ok(())
    }

    fn group(&mut self, opening: Cursor, depth: usize) -> Parsed {
        if depth == MOST_NESTING {
            return Err(opening.fault(format!("parentheses nest more than {MOST_NESTING} deep")));
        }
        if !self.source.is_empty() && !self.source.starts_with(")") {
            self.alternatives(depth + 1)?;
        }
        if self.source.eat(")") {
            Ok(())
        } else {
            Err(opening.fault("this `(` is not closed; write `\\(` to match one"))
        }
    }

    fn is_at_repetition(&self) -> bool {
        matches!(self.source.rest(), [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    /// Reads `*`, `+`, `?` or a count, and repeats the code from `start` on.
    fn repetition(&mut self, start: usize) -> Parsed {
        let at: Cursor = self.source;
        let (least, most): (usize, Option<usize>) = match self.source.next_byte() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.counts().ok_or_else(|| {
                at.fault("expected `{n}`, `{n,}` or `{n,m}` with n <= m <= 255; before `}}`, put it in parentheses")
            })?,
        };
        let body: Vec<Instruction> = self.code.split_off(start);
        if start + body.len() * most.unwrap_or(least) > MOST_INSTRUCTIONS {
            return Err(at.fault(format!("the regular expression grows to over {MOST_INSTRUCTIONS} states")));
        }
        let length: isize = body.len() as isize;
        (0..least).for_each(|_| self.code.extend(&body));
        for _ in least..most.unwrap_or(1) {
            self.code.push(Instruction::Fork(length + 1 + isize::from(most.is_none())));
            self.code.extend(&body);
        }
        if most.is_none() {
            self.code.push(Instruction::Fork(-length));
        }
        Ok(())
    }

    fn counts(&mut self) -> Option<(usize, Option<usize>)> {
        let least: usize = self.source.take_count()?;
        let most: Option<usize> = if self.source.eat(",") { self.source.take_count() } else { Some(least) };
        (self.source.eat("}") && (least..=MOST_REPEATS).contains(&most.unwrap_or(least))).then_some((least, most))
    }

    /// Reads a bracket expression, after its `[`.
    fn bracket(&mut self, opening: Cursor) -> Parsed<ByteSet> {
        let is_negated: bool = self.source.eat("^");
        let mut set = ByteSet::default();
        if let Some(first @ (b']' | b'-')) = self.source.peek() {
            self.source.next_byte();
            set = ByteSet::of([first]);
        }
        while !self.source.eat("]") {
            if self.source.is_empty() {
                return Err(opening.fault("this `[` is not closed; write `\\[` to match one"));
            }
            set = set.union(self.bracket_item()?);
        }
        set = self.with_case(set);
        Ok(if is_negated { set.others_on_a_line() } else { set })
    }

    fn bracket_item(&mut self) -> Parsed<ByteSet> {
        let at: Cursor = self.source;
        if self.source.eat("[:") {
            let class = self.source.take_until(":]").and_then(|name| named_class(name.rest()));
            return class.ok_or_else(|| at.fault("unknown character class"));
        }
        if self.source.starts_with("-") && !self.source.starts_with("-]") {
            return Err(at.fault("a `-` that is no range must come first or last in its brackets"));
        }
        let low: u8 = self.bracket_byte()?;
        let high: u8 = if !self.source.starts_with("-]") && self.source.eat("-") { self.bracket_byte()? } else { low };
        if low <= high { Ok(ByteSet::of(low..=high)) } else { Err(at.fault("this range runs backwards")) }
    }

    /// Reads `c`, `[.c.]` or `[=c=]`.
    fn bracket_byte(&mut self) -> Parsed<u8> {
        let (length, byte): (usize, u8) = match self.source.rest() {
            [b'[', b'.', byte, b'.', b']', ..] | [b'[', b'=', byte, b'=', b']', ..] => (5, *byte),
            [] | [b'[', b'.' | b'=', ..] => return Err(self.source.fault("expected one character")),
            [byte, ..] => (1, *byte),
        };
        self.source.take(length);
        Ok(byte)
    }

    fn with_case(&self, set: ByteSet) -> ByteSet {
        if self.case == Case::Exact {
            return set;
        }
        let letters = (b'a'..=b'z').map(|lower: u8| [lower, lower.to_ascii_uppercase()]);
        set.union(ByteSet::of(letters.filter(|cases| cases.iter().any(|&letter| set.contains(letter))).flatten()))
    }

    fn distance_from(&self, index: usize) -> isize {
        (self.code.len() - index) as isize
    }
}

fn named_class(name: &[u8]) -> Option<ByteSet> {
    let has: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    };
    Some(ByteSet::of((0..128).filter(has)))
}

fn first_bytes(code: &[Instruction]) -> Option<ByteSet> {
    let mut bytes = ByteSet::default();
    let mut is_seen: Vec<bool> = vec![false; code.len()];
    let mut pending: Vec<usize> = vec![0];
    while let Some(state) = pending.pop() {
        if std::mem::replace(is_seen.get_mut(state)?, true) {
            continue;
        }
        match code[state] {
            Instruction::Byte(set) => bytes = bytes.union(set),
            Instruction::Assert(_) => pending.push(state + 1),
            Instruction::Fork(distance) => pending.extend([state + 1, state.wrapping_add_signed(distance)]),
            Instruction::Jump(distance) => pending.push(state.wrapping_add_signed(distance)),
        }
    }
    Some(bytes)
}

impl ByteSet {
    pub fn of(bytes: impl IntoIterator<Item = u8>) -> ByteSet {
        let mut set = ByteSet::default();
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte / 64)] |= 1 << (byte % 64));
        set
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    fn union(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    fn others_on_a_line(self) -> ByteSet {
        ByteSet(self.union(ByteSet::of([b'\n'])).0.map(|word| !word))
    }
}

impl Anchor {
    /// Whether the anchor holds before `text[position]`. The ends of `text` count as the ends of lines.
    pub fn holds(self, text: &[u8], position: usize) -> bool {
        let (before, after): (Option<&u8>, Option<&u8>) = (text[..position].last(), text.get(position));
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match self {
            Anchor::LineStart => before.is_none_or(|&byte| byte == b'\n'),
            Anchor::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
            Anchor::WordStart => !is_word(before) && is_word(after),
            Anchor::WordEnd => is_word(before) && !is_word(after),
        }
    }
}
