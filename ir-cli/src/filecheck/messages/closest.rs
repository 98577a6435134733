//! Guesses which line a failed directive was meant to match: the one that shares the most pairs of neighbouring bytes
//! with its fixed text, for their lengths (Dice's coefficient).

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashSet;

use crate::filecheck::matching::{Finding, Verdict};
use crate::filecheck::syntax::Kind;
use crate::filecheck::text::Text;

/// How far past the start of the search to look.
const MOST_BYTES: usize = 256 * 1024;
/// Below this, a line is no more like the pattern than any other.
const LEAST_LIKENESS_PERCENT: usize = 30;

/// The line that a directive which found no match, or a misplaced one, comes closest to.
pub fn line(finding: &Finding, input: &Text) -> Option<Range<usize>> {
    let (start, end): (usize, usize) = match (&finding.verdict, finding.directive.kind) {
        (_, Kind::Empty) => return None,
        (Verdict::Missing { .. }, _) => (finding.span.start, finding.span.end),
        (Verdict::Misplaced { previous_end }, _) => (*previous_end, finding.span.start),
        _ => return None,
    };
    let pattern: &[u8] = finding.expansion.text.trim_ascii();
    let pairs: HashSet<&[u8]> = pattern.windows(2).collect();
    let lines = input.bytes()[start..end.min(start + MOST_BYTES)].split(|&byte| byte == b'\n');
    let mut lines = lines.scan(start, |next: &mut usize, line: &[u8]| {
        let first: usize = *next + line.len() - line.trim_ascii_start().len();
        *next += line.len() + 1;
        Some(first..first + line.trim_ascii().len())
    });
    let likeness = |line: &Range<usize>| {
        let shared: usize = input.bytes()[line.clone()].windows(2).filter(|pair| pairs.contains(pair)).count();
        200 * shared.min(pattern.len()) / (pattern.len() + line.len()).saturating_sub(2).max(1)
    };
    match finding.directive.kind {
        // These two can have meant only one line.
        Kind::Same => lines.next(),
        Kind::Next => lines.nth(1),
        _ => lines.min_by_key(|line| Reverse(likeness(line))).filter(|line| likeness(line) >= LEAST_LIKENESS_PERCENT),
    }
    .filter(|line| !line.is_empty())
}
