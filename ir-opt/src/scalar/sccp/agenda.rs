//! The positions that wait to be evaluated, handed out in ascending sweeps.

/// A position that is added behind the sweep waits for the next one.
#[derive(Default)]
pub(super) struct Agenda {
    bits: Vec<u64>,
    /// What is left of this sweep.
    ahead: std::ops::Range<u32>,
    /// The first and last position of the next sweep.
    behind: Option<(u32, u32)>,
}

impl Agenda {
    pub fn reset(&mut self, position_count: usize) {
        self.bits.clear();
        self.bits.resize(position_count.div_ceil(64), 0);
        (self.ahead, self.behind) = (0..0, None);
    }

    #[inline]
    pub fn add(&mut self, position: u32) {
        self.bits[position as usize / 64] |= 1 << (position % 64);
        if position >= self.ahead.start {
            self.ahead.end = self.ahead.end.max(position + 1);
        } else {
            self.behind = Some(
                self.behind.map_or((position, position), |(first, last)| (first.min(position), last.max(position))),
            );
        }
    }

    #[inline]
    pub fn next(&mut self) -> Option<u32> {
        loop {
            if self.ahead.is_empty() {
                let (first, last) = self.behind.take()?;
                self.ahead = first..last + 1;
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
