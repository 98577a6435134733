//! Makes room for an operand that must be in a register when every one is taken.
//!
//! A value that is only passing through the instruction gives way. If it has its register for its whole life, it loses
//! it and waits to be split. If every such value is split already, one lends its register for this instruction.

use super::occupancy::Holder;
use super::split::{Site, spill_slot};
use super::{Allocator, Extent, Insertion, Phase, Span};
use crate::mir::{Bank, Function, MachineInst, Reg};

/// A value with more occurrences than this is taken to be used everywhere.
const OCCURRENCES_CONSIDERED: usize = 64;
/// The distance, in instructions, at which an occurrence counts half.
const NEARBY: f32 = 8.0;

impl Allocator {
    /// Frees a register at `site`, or else returns one that is saved and restored around it.
    pub(super) fn make_room(&mut self, function: &mut Function, bank: Bank, site: Site) -> Option<Reg> {
        let mut victim: Option<(f32, u32)> = None;
        let mut lender: Option<Reg> = None;
        for number in 0..16 {
            let reg = Reg::physical(bank, number);
            let Some(interval) = self.passing_through(function, reg, site.inst) else { continue };
            if self.intervals[interval as usize].reg == Reg::NONE {
                lender = Some(reg);
                continue;
            }
            let cost: f32 = self.eviction_cost(function, interval, site.inst);
            victim = victim.filter(|&(least, _)| least <= cost).or(Some((cost, interval)));
        }
        if let Some((_, interval)) = victim {
            let reg: Reg = std::mem::replace(&mut self.intervals[interval as usize].reg, Reg::NONE);
            for span in self.span_indices(interval) {
                self.occupancy[bank as usize].release(self.spans[span], reg.number());
            }
            self.wait_for_split(interval);
            return None;
        }
        let reg: Reg = lender.expect("no instruction needs every register");
        // The slot is in use from before this instruction's operands are loaded until after its result is stored.
        let slot: Reg = spill_slot(function, bank, Some(Span { start: 2 * site.inst - 1, end: 2 * site.inst + 3 }));
        for (before, phase, inst) in [
            (site.inst, Phase::SaveBorrowed, MachineInst::copy(slot, reg)),
            (site.inst + 1, Phase::RestoreBorrowed, MachineInst::copy(reg, slot)),
        ] {
            self.insertions.push(Insertion { before, phase, inst, recomputes: Reg::NONE });
        }
        Some(reg)
    }

    /// The interval that holds `reg` across an instruction without being its operand.
    fn passing_through(&mut self, function: &Function, reg: Reg, inst: u32) -> Option<u32> {
        let occupancy = &mut self.occupancy[reg.physical_bank() as usize];
        let holder: Holder = occupancy.holder(2 * inst, reg.number())?;
        let Holder::Interval(interval) = holder else { return None };
        let stays: bool = occupancy.holder(2 * inst + 1, reg.number()) == Some(holder);
        let operands: [Reg; 4] = function.insts[inst as usize].registers();
        let is_operand: bool =
            operands.into_iter().any(|operand| operand == reg || self.root_of(operand) == Some(interval));
        (stays && !is_operand).then_some(interval)
    }

    /// How much an interval is used around an instruction.
    fn eviction_cost(&self, function: &Function, interval: u32, inst: u32) -> f32 {
        let mut occurrences = self.occurrences_of(interval);
        let nearby = occurrences.by_ref().take(OCCURRENCES_CONSIDERED).map(|occurrence| {
            function.blocks[occurrence.block].frequency / (NEARBY + occurrence.inst.abs_diff(inst) as f32)
        });
        let cost: f32 = nearby.sum();
        match self.intervals[interval as usize] {
            heavy if occurrences.next().is_some() => cost + heavy.weight / (NEARBY * OCCURRENCES_CONSIDERED as f32),
            constant if constant.extent == Extent::Constant => cost / 4.0,
            _ => cost,
        }
    }
}
