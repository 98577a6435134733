//! Gives a register to each interval that can keep one for its whole life.

use super::{Allocator, Extent, Hint, Interval, Span};
use crate::mir::{Bank, Function, Reg, RegSet};

/// A callee-saved register costs a push and a pop on every entry. A value that lives across calls which together run
/// less often than this is saved around those calls instead.
const CALLS_WORTH_SAVING: f64 = 0.2;
/// The least weight for which a constant gets a callee-saved register that nothing else uses.
const CONSTANT_WORTH_SAVING: f32 = 16.0;
const HINTS_CONSIDERED: usize = 8;

/// An interval in a queue. The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority {
    rank: u32,
    pub interval: std::cmp::Reverse<u32>,
}

impl Allocator {
    pub(super) fn assign_whole_intervals(&mut self, function: &Function) {
        let mut order: Vec<Priority> = std::mem::take(&mut self.order);
        for extent in [Extent::Global, Extent::Local, Extent::Constant] {
            let roots = (0..self.intervals.len() as u32).filter(|&index| {
                let interval: &Interval = &self.intervals[index as usize];
                interval.parent == index && interval.extent == extent
            });
            order.clear();
            if extent == Extent::Local {
                // Selection ran backward, so this is about the order of the code, in which locals pack best.
                order.extend(roots.rev().map(|interval| Priority { rank: 0, interval: std::cmp::Reverse(interval) }));
            } else {
                order.extend(roots.map(|interval| self.priority(interval)));
                order.sort_unstable_by(|first, second| second.cmp(first));
            }
            for priority in &order {
                if !self.try_whole(function, priority.interval.0) {
                    self.wait_for_split(priority.interval.0);
                }
            }
        }
        self.order = order;
        for interval in 0..self.intervals.len() as u32 {
            if self.intervals[interval as usize].extent == Extent::Unknown {
                self.wait_for_split(interval);
            }
        }
    }

    /// Locals go first, because they show where registers are really short.
    fn priority(&self, interval: u32) -> Priority {
        let Interval { extent, weight, .. } = self.intervals[interval as usize];
        let rank: u32 = match extent {
            Extent::Local => u32::MAX,
            Extent::Constant => weight.to_bits() / 2,
            // The bits of a positive float are in its order.
            _ => weight.to_bits() / 2 + (1 << 31),
        };
        Priority { rank, interval: std::cmp::Reverse(interval) }
    }

    pub(super) fn wait_for_split(&mut self, interval: u32) {
        let priority: Priority = self.priority(interval);
        self.waiting.push(priority);
    }

    /// Gives `interval` a register for its whole life, if one is free and worth its cost.
    pub(super) fn try_whole(&mut self, function: &Function, interval: u32) -> bool {
        let bank: Bank = function.banks[interval as usize];
        let occupancy = &self.occupancy[bank as usize];
        let narrow = |free: u16, span: &Span| Some(occupancy.free(*span, free)).filter(|&free| free != 0);
        let Some(free) = self.spans_of(interval).iter().try_fold(u16::MAX, narrow) else { return false };
        if free & !self.unsaved(function, bank) == 0 && !self.is_worth_saving(interval) {
            return false;
        }
        let reg: Reg = self.choose(function, interval, free);
        for span in self.span_indices(interval) {
            self.occupancy[bank as usize].claim(self.spans[span], reg.number(), interval);
        }
        self.intervals[interval as usize].reg = reg;
        self.written |= reg.into();
        true
    }

    /// The callee-saved registers that the function does not yet have to save.
    #[inline]
    pub(super) fn unsaved(&self, function: &Function, bank: Bank) -> u16 {
        (function.frame.preserved & !self.written).mask(bank)
    }

    /// Whether an interval is worth a callee-saved register that nothing else uses.
    pub(super) fn is_worth_saving(&self, interval: u32) -> bool {
        let Interval { extent, weight, .. } = self.intervals[interval as usize];
        if extent == Extent::Constant {
            return weight >= CONSTANT_WORTH_SAVING;
        }
        let calls_in = |span: &Span| self.calls_from[span.start as usize / 2] - self.calls_from[span.end as usize / 2];
        let calls: f64 = self.spans_of(interval).iter().map(calls_in).sum();
        calls == 0.0 || calls >= CALLS_WORTH_SAVING
    }

    /// The best of the `free` registers for an interval: one that saves a copy, or else the cheapest.
    #[inline]
    pub(super) fn choose(&mut self, function: &Function, interval: u32, free: u16) -> Reg {
        let bank: Bank = function.banks[interval as usize];
        let mut best: (f32, Reg) = (0.0, Reg::NONE);
        let mut next: u32 = self.intervals[interval as usize].first_hint;
        for _ in 0..HINTS_CONSIDERED {
            let Some(&Hint { other, weight, next: following }) = self.hints.get(next as usize) else { break };
            let wanted: Reg = self.root_of(other).map_or(other, |root| self.intervals[root as usize].reg);
            if weight > best.0 && RegSet::from_mask(bank, free).contains(wanted) {
                best = (weight, wanted);
            }
            next = following;
        }
        if best.1 != Reg::NONE {
            return best.1;
        }
        let caller_saved: u16 = free & !function.frame.preserved.mask(bank);
        let already_saved: u16 = free & !self.unsaved(function, bank);
        let cheapest: u16 = [caller_saved, already_saved].into_iter().find(|&mask| mask != 0).unwrap_or(free);
        Reg::physical(bank, cheapest.trailing_zeros())
    }
}
