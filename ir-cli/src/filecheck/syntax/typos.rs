//! Finds lines that were meant as directives and would be skipped in silence.
//!
//! ```text
//! ; CHECK-LABLE: @f        ; CHEKC-NEXT: ret        ; CHECK ret i32 %x
//! ```
//!
//! A false alarm breaks a test that FileCheck passes. So only the first word of a comment is looked at, and not if a
//! RUN line of the file names it or the line reads as a sentence.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::cursor::{Cursor, Fault};
use super::keyword::SUFFIXES;
use crate::filecheck::text::{is_blank, is_word_byte};

/// A shorter prefix is one slip away from too many other words.
const SHORTEST_CORRECTED_PREFIX: usize = 5;
const COMMENT_OPENERS: &[u8] = b";#/*";
/// Words that sentences have, and IR and assembly don't.
const PROSE_WORDS: &str = "a an the that this these those is are was were be been has have had does doesn't don't can \
    can't should must will would we it its they them there here below above for of in on with without when whether \
    which what how if but because only also no both all each line lines directive directives prefix prefixes \
    check checks tests cases not use uses match matches pattern patterns";

/// Looks for slips in the lines that hold no directive.
pub struct TypoFinder<'a> {
    text: &'a [u8],
    prefixes: &'a [&'a str],
    /// The words of the RUN lines, gathered for the first suspect.
    run_words: OnceCell<HashSet<&'a [u8]>>,
}

impl<'a> TypoFinder<'a> {
    pub fn new(text: &'a [u8], prefixes: &'a [&'a str]) -> TypoFinder<'a> {
        TypoFinder { text, prefixes, run_words: OnceCell::new() }
    }

    /// The slip in a line, if there is one.
    pub fn check(&self, mut line: Cursor) -> Option<Fault> {
        loop {
            // The line's first word, then the first of a comment after code.
            line.take_while(|byte| is_blank(byte) || COMMENT_OPENERS.contains(&byte));
            let word: Cursor = line.take_while(is_word_byte);
            if let Some(message) = self.judge(str::from_utf8(word.rest()).ok()?, line) {
                return Some(word.fault(message));
            }
            line.take_until(";").or_else(|| line.take_until("//"))?;
        }
    }

    fn judge(&self, word: &str, mut rest: Cursor) -> Option<String> {
        if !word.starts_with(|first: char| self.prefixes.iter().any(|prefix| prefix.starts_with(first))) {
            return None;
        }
        rest.eat("{LITERAL}");
        let (stem, suffix): (&str, &str) = split_suffix(word);
        if self.prefixes.contains(&stem) {
            return lacks_colon(stem, suffix, rest)
                .then(|| format!("`{word}` lacks its colon: did you mean `{word}:`?"));
        }
        if !rest.starts_with(":") {
            return None;
        }
        let meant: String = self.prefixes.iter().find_map(|prefix| {
            corrected_suffix(word, prefix).or_else(|| is_slip_of(stem, prefix).then(|| format!("{prefix}{suffix}")))
        })?;
        let is_named: bool = [word, stem].iter().any(|name| self.run_words().contains(name.as_bytes()));
        (!is_named).then(|| format!("`{word}` is no directive: did you mean `{meant}:`?"))
    }

    fn run_words(&self) -> &HashSet<&'a [u8]> {
        self.run_words.get_or_init(|| {
            let is_command = |line: &&[u8]| ["RUN:", "DEFINE:"].iter().any(|key| contains(line, key));
            let commands = self.text.split(|&byte| byte == b'\n').filter(is_command);
            commands.flat_map(|line| line.split(|&byte| !is_word_byte(byte))).collect()
        })
    }
}

/// Splits `CHECK-NEXT` into `CHECK` and `-NEXT`. Without a true suffix, the second part is empty.
fn split_suffix(word: &str) -> (&str, &str) {
    let plain = SUFFIXES.iter().find_map(|(suffix, _)| word.strip_suffix(suffix)?.strip_suffix('-'));
    let counted = || word.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix("-COUNT-");
    word.split_at(plain.or_else(counted).unwrap_or(word).len())
}

/// Whether a true keyword, followed by `rest` and not by a colon, was meant as a directive.
fn lacks_colon(prefix: &str, suffix: &str, mut rest: Cursor) -> bool {
    let is_word_end: bool = rest.peek().is_none_or(|byte| is_blank(byte) || byte == b';');
    rest.trim();
    let text = String::from_utf8_lossy(rest.rest());
    let has_block: bool = text.contains("{{") || text.contains("[[");
    let is_prose_word = |word: &str| {
        let word: &str = word.trim_start_matches('(').trim_end_matches([',', '.', ':', ')']);
        PROSE_WORDS.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
    };
    let is_prose: bool =
        !has_block && text.split_whitespace().nth(1).is_some() && text.split_whitespace().any(is_prose_word);
    match suffix {
        _ if !is_word_end || is_prose => false,
        _ if text.is_empty() => suffix == "-EMPTY",
        // A bare prefix such as `X86` begins many a remark.
        "" => prefix.contains("CHECK") || has_block || text.contains(['%', '@']),
        _ => true,
    }
}

/// The keyword that `word` comes close to, if it is `prefix` and a misspelled suffix.
fn corrected_suffix(word: &str, prefix: &str) -> Option<String> {
    let written: String = word.strip_prefix(prefix)?.trim_start_matches(['-', '_']).to_ascii_uppercase();
    let letters: &str = written.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['-', '_']);
    let is_near = |suffix: &str| strsim::osa_distance(letters, suffix) <= 1;
    if is_near("COUNT") {
        let count: &str = written[letters.len()..].trim_start_matches(['-', '_']);
        return Some(format!("{prefix}-COUNT-{}", if count.is_empty() { "<n>" } else { count }));
    }
    SUFFIXES.iter().find(|(suffix, _)| is_near(suffix)).map(|(suffix, _)| format!("{prefix}-{suffix}"))
}

/// Whether `word` is `prefix` with one slip of the fingers, and not a sibling such as `CHECK2` beside `CHECK1`.
fn is_slip_of(word: &str, prefix: &str) -> bool {
    let common: usize = word.bytes().zip(prefix.bytes()).take_while(|(left, right)| left == right).count();
    let is_letter = |text: &str| text.as_bytes().get(common).is_none_or(u8::is_ascii_alphabetic);
    prefix.len() >= SHORTEST_CORRECTED_PREFIX
        && common < prefix.len().min(SHORTEST_CORRECTED_PREFIX)
        && is_letter(word)
        && is_letter(prefix)
        && strsim::osa_distance(word, prefix) == 1
}

fn contains(text: &[u8], wanted: &str) -> bool {
    memchr::memmem::find(text, wanted.as_bytes()).is_some()
}
