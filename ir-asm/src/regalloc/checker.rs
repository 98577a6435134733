//! Proves an allocation right by running it symbolically, with no knowledge of how it was made.
//!
//! A state says which of the original registers' current values each location holds. Where paths meet, only what
//! holds on all of them remains. Once the states are stable, every operand must be found where its instruction looks
//! for it, and no instruction may overwrite something that it has yet to read.

use std::collections::BTreeSet;

use ir_core::{Block, EntityRef, HashSet};

use super::Insertion;
use crate::mir::{Field, Function, Kind, MachineInst, Reg, Role};

/// Pairs of a location and an original register whose value it holds, indexed both ways.
#[derive(Clone, Default)]
struct State {
    by_location: BTreeSet<(Reg, Reg)>,
    by_value: BTreeSet<(Reg, Reg)>,
}

fn partners(pairs: &BTreeSet<(Reg, Reg)>, key: Reg) -> Vec<Reg> {
    pairs.range((key, Reg::RAX)..=(key, Reg::NONE)).map(|pair| pair.1).collect()
}

impl State {
    fn add(&mut self, location: Reg, value: Reg) {
        self.by_location.insert((location, value));
        self.by_value.insert((value, location));
    }

    fn forget(&mut self, location: Reg, value: Reg) {
        self.by_location.remove(&(location, value));
        self.by_value.remove(&(value, location));
    }

    fn overwrite(&mut self, location: Reg, values: &[Reg]) {
        partners(&self.by_location, location).into_iter().for_each(|value| self.forget(location, value));
        values.iter().for_each(|&value| self.add(location, value));
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        self.overwrite(to, &partners(&self.by_location, from));
    }

    /// Gives an original register a new value, which `locations` hold.
    fn define(&mut self, value: Reg, locations: &[Reg]) {
        partners(&self.by_value, value).into_iter().for_each(|location| self.forget(location, value));
        locations.iter().for_each(|&location| self.add(location, value));
    }

    /// Keeps the pairs that `keep` accepts, and returns whether any went.
    fn retain(&mut self, keep: impl Fn(Reg, Reg) -> bool) -> bool {
        let before: usize = self.by_location.len();
        self.by_location.retain(|&(location, value)| keep(location, value));
        self.by_value.retain(|&(value, location)| keep(location, value));
        self.by_location.len() != before
    }
}

struct Checker<'a> {
    original: &'a Function,
    allocated: &'a Function,
    insertions: &'a [Insertion],
}

/// Checks `allocated`, which is `original` instruction for instruction, together with the sorted `insertions`.
pub(super) fn check(original: &Function, allocated: &Function, insertions: &[Insertion]) -> Result<(), String> {
    let checker = Checker { original, allocated, insertions };
    let crossing: HashSet<Reg> = checker.values_read_from_other_blocks();
    let mut states: Vec<Option<State>> = vec![None; original.blocks.len()];
    let mut at_entry = State::default();
    (!crate::mir::RegSet::EMPTY).iter().for_each(|reg| at_entry.add(reg, reg));
    states[0] = Some(at_entry);
    // States only shrink, so a fault that shows early would show at the end too.
    let mut pending: BTreeSet<Block> = BTreeSet::from([Block::new(0)]);
    while let Some(block) = pending.pop_first() {
        let mut state: State = states[block.index()].clone().unwrap_or_default();
        checker.run_block(block, &mut state).map_err(|fault| format!("in {block}, {fault}"))?;
        state.retain(|_, value| value.is_physical() || crossing.contains(&value));
        for &successor in original.successors(block) {
            let has_changed: bool = match &mut states[successor.index()] {
                Some(known) => known.retain(|location, value| state.by_location.contains(&(location, value))),
                unknown => unknown.replace(state.clone()).is_none(),
            };
            pending.extend(has_changed.then_some(successor));
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn values_read_from_other_blocks(&self) -> HashSet<Reg> {
        let mut crossing: HashSet<Reg> = HashSet::default();
        for info in self.original.blocks.values() {
            let mut defined: HashSet<Reg> = HashSet::default();
            for inst in &self.original.insts[info.insts()] {
                crossing.extend(inst.registers()[1..].iter().filter(|reg| !defined.contains(*reg)));
                defined.insert(inst.dst);
            }
        }
        crossing
    }

    fn run_block(&self, block: Block, state: &mut State) -> Result<(), String> {
        let insts = self.original.blocks[block].insts();
        let first: usize = self.insertions.partition_point(|insertion| (insertion.before as usize) < insts.start);
        let mut insertions = self.insertions[first..].iter().peekable();
        for index in insts {
            while let Some(insertion) = insertions.next_if(|insertion| insertion.before as usize == index) {
                match insertion.recomputes {
                    Reg::NONE => state.copy(insertion.inst.dst, insertion.inst.src),
                    constant => state.overwrite(insertion.inst.dst, &[constant]),
                }
            }
            let (before, after) = (&self.original.insts[index], &self.allocated.insts[index]);
            self.run_inst(before, after, state).map_err(|fault| format!("`{before}` became `{after}`, but {fault}"))?;
        }
        Ok(())
    }

    fn run_inst(&self, before: &MachineInst, after: &MachineInst, state: &mut State) -> Result<(), String> {
        if after.kind == Kind::Nothing {
            // A joined copy, or a constant that is made again where it is needed.
            state.define(before.dst, &partners(&state.by_value, before.src));
            return Ok(());
        }
        let (reads, writes) = self.original.implicit_registers(before);
        let explicit = before.operands().into_iter().zip(after.registers());
        let implicit = reads.iter().map(|reg| ((Field::Src, reg, Role::Use), reg));
        for ((field, value, role), location) in explicit.chain(implicit) {
            if matches!(value, Reg::NONE | Reg::RSP) || (value == Reg::RBP && self.original.frame.frame_pointer) {
                continue;
            }
            let is_allowed_slot: bool = location.slot().is_some() && after.accepts_slot(field);
            let is_right_bank: bool = location.is_physical() && location.physical_bank() == self.original.bank(value);
            if !is_allowed_slot && !is_right_bank {
                return Err(format!("{value} can't be in {location}"));
            }
            if role != Role::Def && !state.by_location.contains(&(location, value)) {
                return Err(format!("{location} does not hold {value}"));
            }
            if (role == Role::LateUse && location == after.dst) || (role == Role::Def && writes.contains(location)) {
                return Err(format!("{location} is overwritten too early"));
            }
        }
        for reg in writes.iter() {
            state.overwrite(reg, &[]);
            state.define(reg, &[reg]);
        }
        if let Kind::Copy(_) = before.kind {
            state.copy(after.dst, after.src);
        } else if before.dst != Reg::NONE {
            state.overwrite(after.dst, &[]);
        }
        if before.dst != Reg::NONE {
            state.define(before.dst, &[after.dst]);
        }
        Ok(())
    }
}
