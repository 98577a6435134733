//! Guesses which line a failed directive was meant to match: the one that shares the most pairs of neighbouring bytes
//! with its fixed text, for their lengths (Dice's coefficient).

use std::ops::Range;

use foldhash::HashSet;

use crate::filecheck::matching::{Finding, Verdict};
use crate::filecheck::syntax::Kind;
use crate::filecheck::text::Text;

/// How far past the start of the search to look.
const MOST_BYTES: usize = 256 * 1024;
/// Below this, a line is no more like the pattern than any other.
const LEAST_LIKENESS: f64 = 0.3;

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
    // NEXT and SAME can mean only the rest of this line, or the next.
    let most_lines: usize = if matches!(finding.directive.kind, Kind::Next | Kind::Same) { 2 } else { usize::MAX };
    let (mut best, mut best_likeness): (Option<Range<usize>>, f64) = (None, LEAST_LIKENESS);
    let mut offset: usize = start;
    for line in input.bytes()[start..end.min(start + MOST_BYTES)].split(|&byte| byte == b'\n').take(most_lines) {
        let text: &[u8] = line.trim_ascii();
        let shared: usize = text.windows(2).filter(|pair| pairs.contains(pair)).count().min(pattern.len());
        let likeness: f64 = 2.0 * shared as f64 / (pattern.len() + text.len()).saturating_sub(2).max(1) as f64;
        if likeness > best_likeness {
            let first: usize = offset + line.len() - line.trim_ascii_start().len();
            (best, best_likeness) = (Some(first..first + text.len()), likeness);
        }
        offset += line.len() + 1;
    }
    best
}
