//! Which registers of one bank are taken at each program point.

use wide::u16x8;

use super::Span;

/// How many points one word of the summary covers.
const CHUNK: usize = 64;
const WINDOW: usize = 16;
/// A window onto this keeps as many points as it has entries left of the middle.
const PREFIX_MASKS: [u16; 2 * WINDOW] = {
    let mut masks: [u16; 2 * WINDOW] = [0; 2 * WINDOW];
    masks.split_at_mut(WINDOW).0.copy_from_slice(&[u16::MAX; WINDOW]);
    masks
};

/// Who holds a register at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    /// The ABI or an instruction fixes it.
    Fixed,
    /// This interval, whole or a piece of it.
    Interval(u32),
}

/// A mask of taken registers for each point, with a summary that makes long spans quick to test.
#[derive(Default)]
pub(super) struct Occupancy {
    taken: Vec<u16>,
    /// The union of each chunk of `taken`.
    summary: Vec<u16>,
    /// The registers that are never given out.
    reserved: u16,
    /// Claims that `holders` does not show yet. Most functions never ask who holds a register.
    unrecorded: Vec<(Span, u32, u32)>,
    /// For each register and point, one more than the interval that claimed it last, or zero.
    holders: Vec<u32>,
}

impl Occupancy {
    /// Starts afresh with `points` points, all free but for the registers outside `allocatable`.
    pub fn reset(&mut self, points: usize, allocatable: u16) {
        self.taken.clear();
        self.taken.resize((points + WINDOW).next_multiple_of(CHUNK), 0);
        self.reserved = !allocatable;
        self.unrecorded.clear();
        self.holders.clear();
    }

    /// Sets the registers that are fixed at a point. Call [`Self::summarize`] after the last one.
    #[inline]
    pub fn fix(&mut self, point: u32, registers: u16) {
        self.taken[point as usize] = registers;
    }

    pub fn summarize(&mut self) {
        self.summary.clear();
        self.summary.extend(self.taken.chunks_exact(CHUNK).map(union));
    }

    /// Those of `wanted` that are free at every point of `span`.
    #[inline]
    pub fn free(&self, span: Span, wanted: u16) -> u16 {
        let (start, end) = (span.start as usize, span.end as usize);
        let wanted: u16 = wanted & !self.reserved;
        if let Some(window) = self.taken[start..].first_chunk::<WINDOW>().filter(|_| end <= start + WINDOW) {
            // Most spans are short, and a window of fixed length takes no loop.
            let inside: &[u16] = &PREFIX_MASKS[WINDOW - end.saturating_sub(start)..][..WINDOW];
            let [taken, inside] = [&window[..], inside].map(bytemuck::cast_slice::<u16, [u16; 8]>);
            let half = |index: usize| u16x8::from_array(taken[index]) & u16x8::from_array(inside[index]);
            let [low, high]: [u64; 2] = bytemuck::cast(half(0) | half(1));
            let quarters: u64 = low | high | (low | high) >> 32;
            return wanted & !((quarters | quarters >> 16) as u16);
        }
        if end <= start + 2 * CHUNK {
            return wanted & !union(self.taken.get(start..end).unwrap_or_default());
        }
        let (first_chunk, last_chunk) = (start.div_ceil(CHUNK), end / CHUNK);
        let ends: u16 = union(&self.taken[start..first_chunk * CHUNK]) | union(&self.taken[last_chunk * CHUNK..end]);
        let mut chunks = self.summary[first_chunk..last_chunk].chunks(CHUNK);
        chunks.try_fold(wanted & !ends, |free, chunk| (free != 0).then(|| free & !union(chunk))).unwrap_or(0)
    }

    /// Gives register `number` to `interval` over a span where it is free.
    #[inline]
    pub fn claim(&mut self, span: Span, number: u32, interval: u32) {
        let (start, end) = (span.start as usize, span.end as usize);
        if start < end {
            self.taken[start..end].iter_mut().for_each(|taken| *taken |= 1 << number);
            self.summary[start / CHUNK..end.div_ceil(CHUNK)].iter_mut().for_each(|taken| *taken |= 1 << number);
            self.unrecorded.push((span, number, interval));
        }
    }

    /// Takes back what [`Self::claim`] gave.
    pub fn release(&mut self, span: Span, number: u32) {
        let (start, end) = (span.start as usize, span.end as usize);
        self.taken[start..end].iter_mut().for_each(|taken| *taken &= !(1 << number));
        for chunk in start / CHUNK..end.div_ceil(CHUNK) {
            self.summary[chunk] = union(&self.taken[chunk * CHUNK..][..CHUNK]);
        }
    }

    /// Who holds register `number` at a point.
    pub fn holder(&mut self, point: u32, number: u32) -> Option<Holder> {
        let points: usize = self.taken.len();
        self.holders.resize(16 * points, 0);
        for (span, number, interval) in self.unrecorded.drain(..) {
            self.holders[number as usize * points..][span.start as usize..span.end as usize].fill(interval + 1);
        }
        let stored: u32 = self.holders[number as usize * points + point as usize];
        let holder: Holder = stored.checked_sub(1).map_or(Holder::Fixed, Holder::Interval);
        ((self.taken[point as usize] | self.reserved) & 1 << number != 0).then_some(holder)
    }
}

#[inline]
fn union(masks: &[u16]) -> u16 {
    masks.iter().fold(0, |union, mask| union | mask)
}
