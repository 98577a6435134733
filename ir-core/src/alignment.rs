//! Lines up two sequences, for the tools and dumps that compare listings.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// An index into the old sequence and one into the new.
pub type Match = (usize, usize);

/// The elements that the sequences have in common, in order.
///
/// This is Myers's algorithm with a cap on its search: fast on any input, and the best answer unless they differ a lot.
pub fn matches<T: Hash + Eq + Default>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> Vec<Match> {
    let mut input: InternedInput<T> = InternedInput::default();
    input.update_before(old);
    input.update_after(new);
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept_old = (0..input.before.len()).filter(|&index| !diff.is_removed(index as u32));
    kept_old.zip((0..input.after.len()).filter(|&index| !diff.is_added(index as u32))).collect()
}

/// The stretches before, between and after `matches` in sequences of these lengths. One side of a gap may be empty.
pub fn gaps(matches: &[Match], lengths: Match) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let starts = [(0, 0)].into_iter().chain(matches.iter().map(|&(old, new)| (old + 1, new + 1)));
    let ends = matches.iter().copied().chain([lengths]);
    starts.zip(ends).filter(|(start, end)| start != end).map(|(start, end)| (start.0..end.0, start.1..end.1))
}
