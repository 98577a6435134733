//! The positions that wait to be evaluated, handed out in ascending sweeps.

use std::ops::Range;

/// A position that is added behind the sweep waits for the next one.
#[derive(Default)]
pub(super) struct Agenda {
    bits: Vec<u64>,
    /// What is left of this sweep.
    ahead: Range<u32>,
    /// The next sweep.
    behind: Option<Range<u32>>,
}

impl Agenda {
    pub fn reset(&mut self, position_count: usize) {
        self.bits.clear();
        self.bits.resize(position_count.div_ceil(64), 0);
        (self.ahead, self.behind) = (0..0, None);
    }

    #[inline]
    pub fn add_all(&mut self, Range { start, end }: Range<u32>) {
        let mut position: u32 = start;
        while position < end {
            let count: u32 = (end - position).min(64 - position % 64);
            self.bits[position as usize / 64] |= u64::MAX >> (64 - count) << (position % 64);
            position += count;
        }
        if end > self.ahead.start.max(start) {
            self.ahead.end = self.ahead.end.max(end);
        }
        let missed: Range<u32> = start..end.min(self.ahead.start);
        if !missed.is_empty() {
            let earlier: Range<u32> = self.behind.take().unwrap_or(missed.clone());
            self.behind = Some(earlier.start.min(missed.start)..earlier.end.max(missed.end));
        }
    }

    #[inline]
    pub fn next(&mut self) -> Option<u32> {
        loop {
            if self.ahead.is_empty() {
                self.ahead = self.behind.take()?;
            }
            let (word, bit): (usize, u32) = (self.ahead.start as usize / 64, self.ahead.start % 64);
            let waiting: u64 = self.bits[word] >> bit;
            if waiting == 0 {
                self.ahead.start += 64 - bit;
                continue;
            }
            let position: u32 = self.ahead.start + waiting.trailing_zeros();
            self.bits[word] &= !(1 << (position % 64));
            self.ahead.start = position + 1;
            return Some(position);
        }
    }
}
