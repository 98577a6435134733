//! Puts the allocator's decisions into the instruction list.

use super::Allocator;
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

    /// Adds the loads and stores, and drops the instructions that do nothing. Works in place, from the end.
    pub(super) fn splice_insertions(&mut self, function: &mut Function) {
        let insts: &mut Vec<MachineInst> = &mut function.insts;
        insts.resize(insts.len() + self.insertions.len(), MachineInst::new(Kind::Nothing));
        let mut filled_from: usize = insts.len();
        for info in function.blocks.values_mut().rev() {
            let end: usize = filled_from;
            for index in (info.start..info.end).rev() {
                let inst: MachineInst = insts[index as usize];
                let mut prepend = |inst: MachineInst| {
                    filled_from -= 1;
                    insts[filled_from] = inst;
                };
                match inst.kind {
                    Kind::Nothing | Kind::Undefined => {}
                    Kind::Copy(_) if inst.dst == inst.src => {}
                    _ => prepend(inst),
                }
                while let Some(insertion) = self.insertions.pop_if(|insertion| insertion.before == index) {
                    prepend(MachineInst { location: inst.location, ..insertion.inst });
                }
            }
            (info.start, info.end) = (filled_from as u32, end as u32);
        }
        insts.drain(..filled_from);
        for info in function.blocks.values_mut() {
            (info.start, info.end) = (info.start - filled_from as u32, info.end - filled_from as u32);
        }
    }
}
