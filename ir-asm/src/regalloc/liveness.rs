//! Builds the intervals.
//!
//! One backward scan lists each virtual register's occurrences and marks the fixed registers. A value that stays in
//! its block is then done. For any other, a walk from its uses back to its definitions finds the blocks it lives in.

use ir_core::analysis::Grouped;
use ir_core::{Block, EntityRef};

use super::{Affinity, Allocator, END, Extent, Interval, Occurrence, Span};
use crate::mir::x86::Form;
use crate::mir::{Bank, BlockInfo, Function, Kind, MachineInst, Reg, RegSet, Rm, Role};

/// The blocks that all walks together may visit, for each instruction of the function.
const VISITS_PER_INST: usize = 64;
/// The blocks that one walk may visit once that budget is spent.
const VISITS_WHEN_SPENT: usize = 16;
/// Added to each occurrence's frequency, because spill code takes space even where it never runs.
const SIZE_WEIGHT: f32 = 0.02;

/// For one block, the last virtual register that each fact held for.
#[derive(Clone, Copy)]
struct Marks {
    listed: u32,
    defines: u32,
    live_in: u32,
    live_out: u32,
}

/// The working memory of the walks.
#[derive(Default)]
pub(super) struct Walk {
    predecessors: Grouped<Block>,
    marks: Vec<Marks>,
    /// The blocks where the current register occurs or is live.
    blocks: Vec<Block>,
    pending: Vec<Block>,
}

impl Allocator {
    pub(super) fn build_intervals(&mut self, function: &Function) {
        self.scan(function);
        self.spans.clear();
        let mut budget: usize = VISITS_PER_INST * function.insts.len();
        let mut is_prepared: bool = false;
        for index in 0..self.intervals.len() as u32 {
            let interval: Interval = self.intervals[index as usize];
            let Some(&first) = self.occurrences.get(interval.first_occurrence as usize) else { continue };
            let first_span = self.spans.len() as u32;
            let extent: Extent = if interval.extent == Extent::Local && first.role == Role::Def {
                self.spans.push(self.local_span(&interval));
                Extent::Local
            } else {
                if !std::mem::replace(&mut is_prepared, true) {
                    self.walk.prepare(function);
                }
                let extent: Extent = self.build_global(function, index, budget.max(VISITS_WHEN_SPENT));
                budget = budget.saturating_sub(self.walk.blocks.len());
                extent
            };
            let span_count: u32 = self.spans.len() as u32 - first_span;
            self.intervals[index as usize] = Interval { extent, first_span, span_count, ..interval };
        }
    }

    fn local_span(&self, interval: &Interval) -> Span {
        let first: Occurrence = self.occurrences[interval.first_occurrence as usize];
        let last: Occurrence = self.occurrences[interval.last_occurrence as usize];
        Span { start: Span::of_operand(first.inst, first.role).start, end: Span::of_operand(last.inst, last.role).end }
    }

    fn scan(&mut self, function: &Function) {
        self.intervals.clear();
        self.intervals.extend((0..function.banks.len() as u32).map(|parent| Interval {
            parent,
            extent: Extent::Unused,
            first_span: 0,
            span_count: 0,
            first_occurrence: END,
            last_occurrence: END,
            first_hint: END,
            weight: 0.0,
            reg: Reg::NONE,
        }));
        self.occurrences.clear();
        self.occurrences.reserve(2 * function.insts.len());
        self.copies.clear();
        self.ties.clear();
        self.calls_from.clear();
        self.calls_from.resize(function.insts.len() + 1, 0.0);
        self.written = RegSet::EMPTY;
        for bank in [Bank::Int, Bank::Xmm] {
            self.occupancy[bank as usize].reset(2 * function.insts.len(), Self::allocatable(function, bank));
        }
        for (block, info) in function.blocks.iter().rev() {
            self.scan_block(function, block, info);
        }
        self.occupancy.iter_mut().for_each(|occupancy| occupancy.summarize());
    }

    fn scan_block(&mut self, function: &Function, block: Block, info: &BlockInfo) {
        let weight: f32 = info.frequency + SIZE_WEIGHT;
        let mut live = RegSet::EMPTY;
        for index in (info.start..info.end).rev() {
            let inst: &MachineInst = &function.insts[index as usize];
            let (mut reads, mut writes) = function.implicit_registers(inst);
            let mut late_reads = RegSet::EMPTY;
            // Late uses come before the others, so that the last occurrence in a list is the one that ends last.
            let [dst, src, base, scaled] = inst.operands();
            for (field, reg, role) in [dst, scaled, base, src] {
                match (reg.virtual_index(), role) {
                    (Some(interval), _) => {
                        self.record(interval, Occurrence { inst: index, block, next: END, field, role }, weight)
                    }
                    (None, Role::Def) => writes |= reg.into(),
                    (None, Role::Use) => reads |= reg.into(),
                    (None, Role::LateUse) => late_reads |= reg.into(),
                }
            }
            self.fix(2 * index + 1, live | writes | late_reads);
            live = live & !writes | reads | late_reads;
            self.fix(2 * index, live);
            self.written |= writes;
            self.record_affinities(inst, index, weight);
            let is_call: bool = matches!(inst.kind, Kind::Call(_) | Kind::Invoke(..));
            let here: f64 = if is_call { info.frequency.into() } else { 0.0 };
            self.calls_from[index as usize] = self.calls_from[index as usize + 1] + here;
        }
    }

    #[inline]
    fn fix(&mut self, point: u32, registers: RegSet) {
        if registers != RegSet::EMPTY {
            for bank in [Bank::Int, Bank::Xmm] {
                self.occupancy[bank as usize].fix(point, registers.mask(bank));
            }
        }
    }

    /// Puts an occurrence at the front of its interval's list.
    #[inline]
    fn record(&mut self, interval: usize, occurrence: Occurrence, weight: f32) {
        let interval: &mut Interval = &mut self.intervals[interval];
        let position = self.occurrences.len() as u32;
        match self.occurrences.get(interval.first_occurrence as usize) {
            None => (interval.extent, interval.last_occurrence) = (Extent::Local, position),
            Some(later) if later.block != occurrence.block || later.role == Role::Def => {
                interval.extent = Extent::Global
            }
            Some(_) => {}
        }
        self.occurrences.push(Occurrence { next: interval.first_occurrence, ..occurrence });
        interval.first_occurrence = position;
        interval.weight += weight;
    }

    #[inline]
    fn record_affinities(&mut self, inst: &MachineInst, index: u32, weight: f32) {
        let affinity = Affinity { first: inst.dst, second: inst.src, weight };
        match (inst.kind, inst.form(), inst.rm) {
            (Kind::Copy(_), ..) if inst.dst.is_physical() || inst.src.is_physical() => self.ties.push(affinity),
            (Kind::Copy(_), ..) => self.copies.push((affinity, index)),
            // Ties are tried last to first, so `src` gets its chance before `rm`.
            (_, Form::Commutative, Rm::Reg(second)) => self.ties.extend([Affinity { second, ..affinity }, affinity]),
            (_, Form::Tied | Form::Commutative, _) => self.ties.push(affinity),
            _ => {}
        }
    }

    /// Appends the spans of an interval that is not local, visiting at most `limit` blocks.
    fn build_global(&mut self, function: &Function, interval: u32, limit: usize) -> Extent {
        let mut walk: Walk = std::mem::take(&mut self.walk);
        let is_known: bool = walk.find_blocks(interval, self.occurrences_of(interval), limit);
        if is_known {
            self.append_spans(function, interval, &walk);
        }
        self.walk = walk;
        if !is_known {
            return Extent::Unknown;
        }
        let mut definitions = self.occurrences_of(interval).filter(|occurrence| occurrence.role == Role::Def);
        match (definitions.next(), definitions.next()) {
            (Some(only), None) if function.insts[only.inst as usize].recomputation().is_some() => Extent::Constant,
            _ => Extent::Global,
        }
    }

    fn append_spans(&mut self, function: &Function, interval: u32, walk: &Walk) {
        let first_span: usize = self.spans.len();
        let mut push = |span: Span| match self.spans[first_span..].last_mut() {
            _ if span.start == span.end => {}
            Some(last) if last.end >= span.start => last.end = span.end,
            _ => self.spans.push(span),
        };
        let mut next: u32 = self.intervals[interval as usize].first_occurrence;
        for &block in &walk.blocks {
            let info: &BlockInfo = &function.blocks[block];
            let mut span = Span { start: 2 * info.start, end: 2 * info.start };
            while let Some(occurrence) = self.occurrences.get(next as usize).filter(|next| next.block == block) {
                let needed = Span::of_operand(occurrence.inst, occurrence.role);
                if occurrence.role == Role::Def {
                    push(std::mem::replace(&mut span, needed));
                }
                span.end = span.end.max(needed.end);
                next = occurrence.next;
            }
            if walk.marks[block.index()].live_out == interval {
                span.end = 2 * info.end;
            }
            push(span);
        }
    }
}

impl Walk {
    fn prepare(&mut self, function: &Function) {
        let blocks = (0..function.blocks.len()).map(Block::new);
        let edges = blocks.flat_map(|from| function.successors(from).iter().map(move |to| (to.index(), from)));
        self.predecessors.rebuild(function.blocks.len(), edges);
        self.marks.clear();
        self.marks.resize(function.blocks.len(), Marks { listed: END, defines: END, live_in: END, live_out: END });
    }

    /// Lists in order the blocks where an interval occurs or is live, unless it is live in more than `limit`.
    fn find_blocks<'a>(
        &mut self,
        interval: u32,
        occurrences: impl Iterator<Item = &'a Occurrence>,
        limit: usize,
    ) -> bool {
        self.blocks.clear();
        self.pending.clear();
        for occurrence in occurrences {
            let marks: &mut Marks = &mut self.marks[occurrence.block.index()];
            if std::mem::replace(&mut marks.listed, interval) != interval {
                self.blocks.push(occurrence.block);
                if occurrence.role != Role::Def {
                    marks.live_in = interval;
                    self.pending.push(occurrence.block);
                }
            }
            if occurrence.role == Role::Def {
                marks.defines = interval;
            }
        }
        let limit: usize = limit + self.blocks.len();
        while let Some(block) = self.pending.pop() {
            for &predecessor in self.predecessors.get(block.index()) {
                let marks: &mut Marks = &mut self.marks[predecessor.index()];
                marks.live_out = interval;
                if std::mem::replace(&mut marks.listed, interval) != interval {
                    self.blocks.push(predecessor);
                }
                if marks.defines != interval && std::mem::replace(&mut marks.live_in, interval) != interval {
                    self.pending.push(predecessor);
                }
                if self.blocks.len() > limit {
                    return false;
                }
            }
        }
        self.sort_blocks(interval);
        true
    }

    fn sort_blocks(&mut self, interval: u32) {
        let bounds = |(low, high): (usize, usize), block: &Block| (low.min(block.index()), high.max(block.index()));
        let (low, high) = self.blocks.iter().fold((usize::MAX, 0), bounds);
        if high - low > 8 * self.blocks.len() {
            return self.blocks.sort_unstable();
        }
        self.blocks.clear();
        self.blocks.extend((low..=high).filter(|&block| self.marks[block].listed == interval).map(Block::new));
    }
}
