//! The register allocator.
//!
//! Instruction `i` has two program points: it reads at `2i` and writes at `2i + 1`. A virtual register's *interval* is
//! the set of points where it is live, as sorted ranges. For each point one word says which physical registers are
//! taken, so a single pass over an interval finds every register that it could have.
//!
//! 1. `liveness` builds the intervals, and marks the registers that the ABI and the instructions fix.
//! 2. `coalesce` joins intervals that a copy or a two-address instruction connects, hottest first.
//! 3. `assign` gives whole intervals a register: those that span blocks by weight, then the rest in order.
//! 4. `split` takes what is left. Such a value gets a frame slot, and a register wherever one is free and worth
//!    having; `region` decides that for block boundaries, so that loads and stores land in cold blocks. All of this
//!    code goes inside blocks, never on edges. An operand that needs a register when none is free evicts another value.
//! 5. `rewrite` puts the result into the instruction list.
//!
//! `checker` proves the result, in tests and under `-verify-machineinstrs`. Time is close to linear: each search has a
//! budget, beyond which values stay in memory or copies stay in place.

mod assign;
mod checker;
mod coalesce;
mod evict;
mod liveness;
mod occupancy;
mod region;
mod rewrite;
mod split;

use ir_core::Block;

use crate::mir::{Bank, Field, Function, MachineInst, Reg, RegSet, Role};

/// The end of a linked list.
const END: u32 = u32::MAX;

/// Program points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The points at which an operand of instruction `inst` must be in its place.
    #[inline]
    fn of_operand(inst: u32, role: Role) -> Self {
        match role {
            Role::Use => Self { start: 2 * inst, end: 2 * inst + 1 },
            Role::LateUse => Self { start: 2 * inst, end: 2 * inst + 2 },
            Role::Def => Self { start: 2 * inst + 1, end: 2 * inst + 2 },
        }
    }
}

/// One mention of a virtual register.
#[derive(Clone, Copy, Debug)]
struct Occurrence {
    inst: u32,
    block: Block,
    /// The next occurrence of the same interval.
    next: u32,
    field: Field,
    role: Role,
}

/// How an interval's liveness is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    /// Never mentioned.
    Unused,
    /// Written once, and read only later in the same block.
    Local,
    Global,
    /// A constant that spans blocks. It is made again rather than spilled.
    Constant,
    /// Too costly to work out, so it counts as live everywhere and is in memory between blocks.
    Unknown,
}

/// A virtual register, or after coalescing, all that were joined to it.
#[derive(Clone, Copy, Debug)]
struct Interval {
    /// The interval that this one was joined to, or itself.
    parent: u32,
    extent: Extent,
    /// Its spans are `spans[first_span..][..span_count]`.
    first_span: u32,
    span_count: u32,
    first_occurrence: u32,
    last_occurrence: u32,
    first_hint: u32,
    /// The summed frequency of its occurrences.
    weight: f32,
    /// The register that it has for its whole life.
    reg: Reg,
}

/// A copy or a tie that costs nothing if both ends get the same register.
#[derive(Clone, Copy, Debug)]
struct Affinity {
    first: Reg,
    second: Reg,
    weight: f32,
}

/// One end of an affinity that coalescing left.
#[derive(Clone, Copy, Debug)]
struct Hint {
    other: Reg,
    weight: f32,
    next: u32,
}

/// The order of the instructions that are inserted between two others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    StoreResult,
    RestoreBorrowed,
    StoreOperand,
    Load,
    SaveBorrowed,
    LoadBorrowed,
}

/// An instruction to insert before instruction `before`: a copy to or from a slot, or a constant made again.
#[derive(Clone, Copy, Debug)]
struct Insertion {
    before: u32,
    phase: Phase,
    inst: MachineInst,
    /// The constant that it makes, or [`Reg::NONE`].
    recomputes: Reg,
}

/// The allocator's working memory, which is reused from one function to the next.
#[derive(Default)]
pub(crate) struct Allocator {
    intervals: Vec<Interval>,
    spans: Vec<Span>,
    occurrences: Vec<Occurrence>,
    /// Copies between virtual registers, with their instructions.
    copies: Vec<(Affinity, u32)>,
    /// Two-address ties, and copies to and from physical registers.
    ties: Vec<Affinity>,
    hints: Vec<Hint>,
    /// For each instruction, the summed frequency of the calls from there on.
    calls_from: Vec<f64>,
    occupancy: [occupancy::Occupancy; 2],
    /// The physical registers that the function writes.
    written: RegSet,
    /// The intervals that are waiting to be split.
    waiting: std::collections::BinaryHeap<assign::Priority>,
    order: Vec<assign::Priority>,
    insertions: Vec<Insertion>,
    walk: liveness::Walk,
    splitter: split::Splitter,
}

/// Whether to prove an allocation right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checking {
    Off,
    On,
}

impl Allocator {
    /// Replaces every virtual register of `function`, and returns the physical registers that it then writes.
    pub fn allocate(&mut self, function: &mut Function, checking: Checking) -> RegSet {
        let original: Option<Function> = (checking == Checking::On).then(|| function.clone());
        self.insertions.clear();
        self.build_intervals(function);
        self.coalesce(function);
        self.assign_whole_intervals(function);
        self.split_waiting_intervals(function);
        self.insertions.sort_by_key(|insertion| (insertion.before, insertion.phase));
        self.substitute_registers(function);
        if let Some(Err(fault)) = original.map(|original| checker::check(&original, function, &self.insertions)) {
            panic!("wrong register allocation: {fault}");
        }
        self.splice_insertions(function);
        self.written
    }

    /// The interval that a virtual register now belongs to.
    #[inline]
    fn root(&mut self, mut index: u32) -> u32 {
        loop {
            let parent: u32 = self.intervals[index as usize].parent;
            if parent == index {
                return index;
            }
            let grandparent: u32 = self.intervals[parent as usize].parent;
            self.intervals[index as usize].parent = grandparent;
            index = grandparent;
        }
    }

    /// The interval that `reg` belongs to, if it is virtual.
    #[inline]
    fn root_of(&mut self, reg: Reg) -> Option<u32> {
        reg.virtual_index().map(|index| self.root(index as u32))
    }

    #[inline]
    fn span_indices(&self, interval: u32) -> std::ops::Range<usize> {
        let Interval { first_span, span_count, .. } = self.intervals[interval as usize];
        first_span as usize..(first_span + span_count) as usize
    }

    #[inline]
    fn spans_of(&self, interval: u32) -> &[Span] {
        &self.spans[self.span_indices(interval)]
    }

    /// An interval's occurrences. They are in program order until it is joined to another.
    fn occurrences_of(&self, interval: u32) -> impl Iterator<Item = &Occurrence> {
        let first: Option<&Occurrence> =
            self.occurrences.get(self.intervals[interval as usize].first_occurrence as usize);
        std::iter::successors(first, |occurrence| self.occurrences.get(occurrence.next as usize))
    }

    /// The registers of a bank that may be given out.
    fn allocatable(function: &Function, bank: Bank) -> u16 {
        let frame_pointer: Reg = if function.frame.frame_pointer { Reg::RBP } else { Reg::NONE };
        !(RegSet::from(Reg::RSP) | frame_pointer.into()).mask(bank)
    }
}
