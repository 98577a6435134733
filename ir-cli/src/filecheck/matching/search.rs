//! Finds a pattern in text by POSIX's rule: the leftmost match, the longest of those, and in it each piece in turn as
//! long as it can be.
//!
//! The search takes a batch of starting positions and moves them through the pattern, a step at a time. Fixed text
//! filters the positions. A regular expression sweeps the text once for all of them, as a Thompson automaton. Each step
//! leaves a layer of reached positions, best first, each pointing at the one that it came from; where two ways meet,
//! the better one goes on. The last layer holds the match, and the pointers give its captures.
//!
//! Batches double along a line, so a search takes time in proportion to the text that it passes, times the size of the
//! pattern and a logarithm. Only a pattern that repeats its own capture can take longer.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::filecheck::syntax::regex::{ByteSet, Instruction, Regex};

const FIRST_BATCH_BYTES: usize = 32;

/// A piece of a pattern, with its variables filled in.
pub enum Step<'a> {
    Text(Cow<'a, [u8]>),
    Regex(&'a Regex),
    /// What the step with this index matched.
    Repeat(usize),
}

/// A position that a prefix of the pattern can end at.
#[derive(Clone, Copy)]
struct Reached {
    position: usize,
    /// Its index in [`Searcher::reached`] one step earlier. Within a layer, a lower index is the better way.
    from: usize,
    /// Where the match began.
    start: usize,
    /// Ways with different captures for a later [`Step::Repeat`] must not be merged, and are in different groups.
    group: usize,
}

/// A state of the automaton, and the index of the [`Reached`] that it set out from.
#[derive(Clone, Copy)]
struct Thread {
    state: usize,
    from: usize,
}

/// The memory that searches reuse.
#[derive(Default)]
pub struct Searcher {
    /// All layers, one after the other.
    reached: Vec<Reached>,
    /// A layer's indices, by group and position.
    entrances: Vec<usize>,
    threads: Vec<Thread>,
    next_threads: Vec<Thread>,
    forks: Vec<usize>,
    /// For each state, the value of `clock` when it was last entered.
    entered: Vec<u64>,
    clock: u64,
    boundaries: Vec<usize>,
}

impl Searcher {
    /// Finds the first match. Step `i` matched from the result's element `i` to its element `i + 1`.
    pub fn find(&mut self, steps: &[Step], text: &[u8]) -> Option<&[usize]> {
        self.boundaries.clear();
        let (needle_step, needle): (usize, Cow<[u8]>) = longest_fixed_text(steps);
        let finder = Finder::new(&needle);
        let mut hit: usize = finder.find(text)?;
        if steps.iter().all(|step| matches!(step, Step::Text(_))) {
            self.boundaries.push(hit);
            self.boundaries.extend(steps.iter().filter_map(Step::text).scan(hit, |end: &mut usize, fixed: &[u8]| {
                *end += fixed.len();
                Some(*end)
            }));
            return Some(&self.boundaries);
        }
        let can_span_lines: bool = steps.iter().any(Step::can_span_lines);
        let has_repeat: bool = steps.iter().any(|step| matches!(step, Step::Repeat(_)));
        let first_bytes: Option<ByteSet> = steps.first().and_then(Step::first_bytes);
        let (mut next, mut width): (usize, usize) = (0, FIRST_BATCH_BYTES);
        while next <= text.len() {
            if hit < next {
                hit = next + finder.find(&text[next..])?;
            }
            if needle_step == 0 {
                next = hit;
            } else if !can_span_lines {
                next += memchr::memrchr(b'\n', &text[next..hit]).map_or(0, |line_end| line_end + 1);
            }
            // Groups keep starts apart, so with a repeat a larger batch would save no work and take more memory.
            let mut batch: Range<usize> = next..next + if has_repeat { 1 } else { width };
            let line_end: Option<usize> = memchr::memchr(b'\n', &text[next..batch.end.min(text.len())]);
            (batch.end, width) = match line_end {
                Some(length) if !can_span_lines => (next + length + 1, FIRST_BATCH_BYTES),
                _ => (batch.end.min(text.len() + 1), (width * 2).min(text.len() + 1)),
            };
            next = batch.end;
            if self.try_starts(steps, text, batch.filter(|&start| may_begin(first_bytes, text, start))) {
                return Some(&self.boundaries);
            }
        }
        None
    }

    /// Looks for a match at any of `starts`, and fills in `boundaries` if there is one.
    fn try_starts(&mut self, steps: &[Step], text: &[u8], starts: impl Iterator<Item = usize>) -> bool {
        self.reached.clear();
        self.reached.extend(starts.map(|start| Reached { position: start, from: 0, start, group: 0 }));
        let mut layer: Range<usize> = 0..self.reached.len();
        for index in 0..steps.len() {
            if layer.is_empty() {
                return false;
            }
            self.take_step(steps, index, text, layer.clone());
            layer = layer.end..self.reached.len();
        }
        let rank = |&index: &usize| (self.reached[index].start, Reverse(self.reached[index].position));
        let Some(mut best) = layer.min_by_key(rank) else { return false };
        for _ in 0..=steps.len() {
            self.boundaries.push(self.reached[best].position);
            best = self.reached[best].from;
        }
        self.boundaries.reverse();
        true
    }

    /// Appends the layer that `steps[index]` makes of `layer`.
    fn take_step(&mut self, steps: &[Step], index: usize, text: &[u8], layer: Range<usize>) {
        let is_repeated = steps[index..].iter().any(|step| matches!(step, Step::Repeat(of) if *of == index));
        if is_repeated {
            layer.clone().for_each(|from| self.reached[from].group = from);
        }
        match &steps[index] {
            Step::Text(fixed) => layer.clone().for_each(|from| self.pass_over(fixed, text, from)),
            Step::Repeat(of) => layer.clone().for_each(|from| {
                let end: usize = (of + 1..index).fold(from, |way, _| self.reached[way].from);
                let captured: Range<usize> = self.reached[self.reached[end].from].position..self.reached[end].position;
                self.pass_over(&text[captured], text, from);
            }),
            Step::Regex(regex) => {
                self.run(regex, steps.get(index + 1).and_then(Step::first_bytes), text, layer.clone())
            }
        }
        if is_repeated {
            (layer.end..self.reached.len()).for_each(|way| self.reached[way].group = way);
        }
    }

    fn pass_over(&mut self, fixed: &[u8], text: &[u8], from: usize) {
        let before: Reached = self.reached[from];
        if text[before.position..].starts_with(fixed) {
            self.reached.push(Reached { position: before.position + fixed.len(), from, ..before });
        }
    }

    /// Appends the ends of `regex` from the positions in `layer`, if one of the `following` bytes comes next.
    fn run(&mut self, regex: &Regex, following: Option<ByteSet>, text: &[u8], layer: Range<usize>) {
        if self.entered.len() <= regex.code.len() {
            self.entered.resize(regex.code.len() + 1, 0);
        }
        let mut entrances: Vec<usize> = std::mem::take(&mut self.entrances);
        entrances.clear();
        entrances.extend(layer.clone());
        entrances.sort_unstable_by_key(|&way| (self.reached[way].group, self.reached[way].position));
        let mut rest: &[usize] = &entrances;
        while let Some(&first) = rest.first() {
            let size: usize = rest.partition_point(|&way| self.reached[way].group == self.reached[first].group);
            self.sweep(regex, following, text, rest.split_off(..size).unwrap_or_default());
        }
        self.entrances = entrances;
        self.reached[layer.end..].sort_unstable_by_key(|way| (way.from, Reverse(way.position)));
    }

    /// Runs the automaton over the text, letting a thread in at each of `entrances`. Threads stay sorted, best first.
    fn sweep(&mut self, regex: &Regex, following: Option<ByteSet>, text: &[u8], mut entrances: &[usize]) {
        let mut position: usize = 0;
        loop {
            if self.threads.is_empty() {
                let Some(&first) = entrances.first() else { return };
                position = self.reached[first].position;
            }
            while let [from, rest @ ..] = entrances
                && self.reached[*from].position == position
            {
                let place: usize = self.threads.partition_point(|thread| thread.from < *from);
                self.threads.insert(place, Thread { state: 0, from: *from });
                entrances = rest;
            }
            self.clock += 1;
            for index in 0..self.threads.len() {
                let thread: Thread = self.threads[index];
                if self.advance(regex, thread, text, position) && may_begin(following, text, position) {
                    self.reached.push(Reached { position, from: thread.from, ..self.reached[thread.from] });
                }
            }
            self.threads.clear();
            std::mem::swap(&mut self.threads, &mut self.next_threads);
            position += 1;
        }
    }

    /// Moves a thread over the byte at `position`. Returns whether it is the first to end the expression before it.
    #[inline]
    fn advance(&mut self, regex: &Regex, thread: Thread, text: &[u8], position: usize) -> bool {
        let mut has_ended = false;
        let mut next: Option<usize> = Some(thread.state);
        while let Some(state) = next.take().or_else(|| self.forks.pop()) {
            if std::mem::replace(&mut self.entered[state], self.clock) == self.clock {
                continue;
            }
            match regex.code.get(state) {
                None => has_ended = true,
                Some(Instruction::Byte(set)) if text.get(position).is_some_and(|&byte| set.contains(byte)) => {
                    self.next_threads.push(Thread { state: state + 1, ..thread });
                }
                Some(Instruction::Byte(_)) => {}
                Some(Instruction::Assert(anchor)) => next = anchor.holds(text, position).then_some(state + 1),
                Some(Instruction::Jump(distance)) => next = Some(state.wrapping_add_signed(*distance)),
                Some(Instruction::Fork(distance)) => {
                    self.forks.push(state.wrapping_add_signed(*distance));
                    next = Some(state + 1);
                }
            }
        }
        has_ended
    }
}

impl Step<'_> {
    /// The text of a fixed step.
    pub fn text(&self) -> Option<&[u8]> {
        if let Step::Text(text) = self { Some(text) } else { None }
    }

    /// The bytes that it can begin with, if that is known and it can't be empty.
    fn first_bytes(&self) -> Option<ByteSet> {
        match self {
            Step::Text(text) => text.first().map(|&byte| ByteSet::of([byte])),
            Step::Regex(regex) => regex.first_bytes,
            Step::Repeat(_) => None,
        }
    }

    fn can_span_lines(&self) -> bool {
        match self {
            Step::Text(text) => text.contains(&b'\n'),
            Step::Regex(regex) => regex.can_span_lines,
            Step::Repeat(_) => false,
        }
    }
}

#[inline]
fn may_begin(first_bytes: Option<ByteSet>, text: &[u8], position: usize) -> bool {
    first_bytes.is_none_or(|set| text.get(position).is_some_and(|&byte| set.contains(byte)))
}

/// The longest run of fixed steps, which every match holds: the index of its first step, and its text.
fn longest_fixed_text<'s>(steps: &'s [Step]) -> (usize, Cow<'s, [u8]>) {
    let (mut best, mut best_length, mut index): (Range<usize>, usize, usize) = (0..0, 0, 0);
    for run in steps.split(|step| step.text().is_none()) {
        let length: usize = run.iter().filter_map(Step::text).map(<[u8]>::len).sum();
        if length > best_length {
            (best, best_length) = (index..index + run.len(), length);
        }
        index += run.len() + 1;
    }
    match &steps[best.clone()] {
        [Step::Text(text)] => (best.start, Cow::Borrowed(text)),
        run => (best.start, Cow::Owned(run.iter().filter_map(Step::text).flatten().copied().collect())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filecheck::syntax::Cursor;
    use crate::filecheck::syntax::regex::Case;

    /// What each of `parts` matches, between bars. `=text` is fixed, `#n` repeats part n, and the rest are regexes.
    fn split(parts: &[&str], text: &str) -> Option<String> {
        let compile = |part: &&str| Regex::parse(Cursor::new(part.as_bytes(), 0..part.len()), Case::Exact).unwrap();
        let regexes: Vec<Regex> = parts.iter().map(compile).collect();
        let steps = parts.iter().zip(&regexes).map(|(part, regex)| match part.split_at(1) {
            ("=", fixed) => Step::Text(fixed.as_bytes().into()),
            ("#", index) => Step::Repeat(index.parse().unwrap()),
            _ => Step::Regex(regex),
        });
        let mut searcher = Searcher::default();
        let boundaries = searcher.find(&steps.collect::<Vec<_>>(), text.as_bytes())?;
        Some(boundaries.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn the_longest_alternative_wins() {
        assert_eq!(split(&["a|ab|abc"], "xabcd").unwrap(), "abc");
        assert_eq!(split(&["a|ab", "b?c"], "abc").unwrap(), "ab|c");
    }

    #[test]
    fn the_whole_match_comes_before_its_first_piece() {
        assert_eq!(split(&["a|ab", "(bcd)?"], "abcd").unwrap(), "a|bcd");
    }

    #[test]
    fn a_repeat_sees_every_way_to_capture() {
        assert_eq!(split(&["[a-z]+", ".*", "=,", "#0", "$"], "abc d,bc\n").unwrap(), "bc| d|,|bc|");
        assert_eq!(split(&["[0-9]+", "=,", "#0"], "1,2"), None);
    }

    #[test]
    fn only_a_class_that_names_it_matches_a_line_ending() {
        assert_eq!(split(&["=a", ".*", "=b"], "a\nb"), None);
        assert_eq!(split(&["=a", "[^x]*", "=b"], "a\nb"), None);
        assert_eq!(split(&["a[[:space:]]+", "=b"], "a\n\nb").unwrap(), "a\n\n|b");
    }

    #[test]
    fn a_long_line_that_nearly_matches_is_not_searched_from_each_byte() {
        assert_eq!(split(&["=a", ".*", "=a", ".*", "[b]"], &"a".repeat(100_000)), None);
    }
}
