//! Puts the allocator's decisions into the instruction list.

use super::{Allocator, Insertion};
use crate::mir::{Function, Kind, MachineInst, Reg};

impl Allocator {
    /// Replaces the virtual registers that were not split. Splitting has replaced the others.
    pub(super) fn substitute_registers(&mut self, function: &mut Function) {
        for interval in 0..self.intervals.len() as u32 {
            let reg: Reg = self.intervals[interval as usize].reg;
            if reg != Reg::NONE {
                for occurrence in self.occurrences_of(interval) {
                    function.insts[occurrence.inst as usize].set_register(occurrence.field, reg);
                }
            }
        }
    }

    /// Adds the loads and stores, and drops the instructions that do nothing.
    pub(super) fn splice_insertions(&mut self, function: &mut Function) {
        let mut insertions = self.insertions.iter().peekable();
        self.spare.clear();
        for info in function.blocks.values_mut() {
            let start = self.spare.len() as u32;
            for index in info.start..info.end {
                let inst: &MachineInst = &function.insts[index as usize];
                while let Some(Insertion { inst: inserted, .. }) = insertions.next_if(|next| next.before == index) {
                    self.spare.push(MachineInst { location: inst.location, ..*inserted });
                }
                match inst.kind {
                    Kind::Nothing | Kind::Undefined => {}
                    Kind::Copy(_) if inst.dst == inst.src => {}
                    _ => self.spare.push(*inst),
                }
            }
            (info.start, info.end) = (start, self.spare.len() as u32);
        }
        std::mem::swap(&mut function.insts, &mut self.spare);
    }
}
