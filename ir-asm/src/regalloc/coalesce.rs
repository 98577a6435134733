//! Joins intervals that want the same register and are never live together, so that the copy between them goes.

use super::{Affinity, Allocator, Extent, Hint, Interval, Span};
use crate::mir::{Function, Kind, MachineInst, Reg};

/// The spans that all joins together may look at or copy, for each instruction of the function.
const SPANS_PER_INST: usize = 32;
/// A join of this few spans is always tried.
const FEW_SPANS: usize = 16;

impl Allocator {
    pub(super) fn coalesce(&mut self, function: &mut Function) {
        self.hints.clear();
        // After a second return from `setjmp` a slot must still hold its value, so no other value may share it.
        let may_join: bool = !function.frame.returns_twice;
        let mut budget: usize = SPANS_PER_INST * function.insts.len();
        let mut copies: Vec<(Affinity, u32)> = std::mem::take(&mut self.copies);
        let mut ties: Vec<Affinity> = std::mem::take(&mut self.ties);
        if may_join {
            copies.sort_by(|first, second| second.0.weight.total_cmp(&first.0.weight));
            copies.retain(|&(copy, inst)| {
                let is_joined: bool = self.join(copy, &mut budget);
                if is_joined {
                    function.insts[inst as usize] = MachineInst::new(Kind::Nothing);
                }
                !is_joined
            });
            ties.reverse();
            ties.retain(|&tie| !self.join(tie, &mut budget));
        }
        for &Affinity { first, second, weight } in copies.iter().map(|(copy, _)| copy).chain(&ties) {
            self.add_hint(first, second, weight);
            self.add_hint(second, first, weight);
        }
        (self.copies, self.ties) = (copies, ties);
    }

    #[inline]
    fn add_hint(&mut self, reg: Reg, other: Reg, weight: f32) {
        if let Some(root) = self.root_of(reg) {
            let next: u32 = std::mem::replace(&mut self.intervals[root as usize].first_hint, self.hints.len() as u32);
            self.hints.push(Hint { other, weight, next });
        }
    }

    /// Tries to make both ends one interval, and returns whether they are.
    fn join(&mut self, affinity: Affinity, budget: &mut usize) -> bool {
        let (Some(first), Some(second)) = (self.root_of(affinity.first), self.root_of(affinity.second)) else {
            return false;
        };
        if first == second {
            return true;
        }
        let is_joinable = |root: u32| matches!(self.intervals[root as usize].extent, Extent::Local | Extent::Global);
        let is_larger: bool = self.spans_of(first).len() >= self.spans_of(second).len();
        let (large, small) = if is_larger { (first, second) } else { (second, first) };
        if !is_joinable(large) || !is_joinable(small) || !self.join_spans(large, small, budget) {
            return false;
        }
        let absorbed: Interval = self.intervals[small as usize];
        self.intervals[small as usize].parent = large;
        let joined: &mut Interval = &mut self.intervals[large as usize];
        self.occurrences[joined.last_occurrence as usize].next = absorbed.first_occurrence;
        joined.last_occurrence = absorbed.last_occurrence;
        joined.weight += absorbed.weight;
        if absorbed.extent == Extent::Global || joined.span_count > 1 {
            joined.extent = Extent::Global;
        }
        true
    }

    /// Adds the spans of `small` to those of `large`, unless they overlap or that costs too much.
    fn join_spans(&mut self, large: u32, small: u32, budget: &mut usize) -> bool {
        let mut afford =
            |spans: usize| spans <= FEW_SPANS || budget.checked_sub(spans).map(|left| *budget = left).is_some();
        let (targets, additions) = (self.span_indices(large), self.span_indices(small));
        if !afford(additions.len()) {
            return false;
        }
        let mut all_touch: bool = true;
        for &span in &self.spans[additions.clone()] {
            let (before, after) = neighbours(&self.spans[targets.clone()], span);
            if after.first().is_some_and(|next| next.start < span.end) {
                return false;
            }
            let touches: bool = before.last().is_some_and(|previous| previous.end == span.start);
            all_touch &= touches || after.first().is_some_and(|next| next.start == span.end);
        }
        if all_touch {
            additions.for_each(|addition| self.extend_neighbour(targets.clone(), self.spans[addition]));
            return true;
        }
        if !afford(targets.len() + additions.len()) {
            return false;
        }
        let first_span: usize = self.spans.len();
        self.spans.extend_from_within(targets);
        self.spans.extend_from_within(additions);
        // The stable sort sees two sorted runs, and merges them.
        self.spans[first_span..].sort_by_key(|span| span.start);
        let span_count: usize = fuse_adjacent(&mut self.spans[first_span..]);
        self.spans.truncate(first_span + span_count);
        let joined: &mut Interval = &mut self.intervals[large as usize];
        (joined.first_span, joined.span_count) = (first_span as u32, span_count as u32);
        true
    }

    /// Grows the span among `targets` that `span` touches.
    fn extend_neighbour(&mut self, targets: std::ops::Range<usize>, span: Span) {
        let spans: &mut [Span] = &mut self.spans[targets];
        let position: usize = neighbours(spans, span).0.len();
        match spans[..position].last_mut() {
            Some(previous) if previous.end == span.start => previous.end = span.end,
            _ => spans[position].start = span.start,
        }
    }
}

/// The spans that end before `span` begins, and the rest.
fn neighbours(spans: &[Span], span: Span) -> (&[Span], &[Span]) {
    spans.split_at(spans.partition_point(|other| other.end <= span.start))
}

/// Makes one span of each run that has no gaps, moves these to the front, and returns their number.
fn fuse_adjacent(spans: &mut [Span]) -> usize {
    let mut last: usize = 0;
    for index in 1..spans.len() {
        if spans[last].end == spans[index].start {
            spans[last].end = spans[index].end;
        } else {
            last += 1;
            spans[last] = spans[index];
        }
    }
    last + 1
}
