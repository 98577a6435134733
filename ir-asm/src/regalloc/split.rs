//! Splits an interval that can't keep one register into pieces that can, with a frame slot in between.
//!
//! `region` says where the value is at each block boundary. Inside a block it stays in its register for as long as
//! that is free, and an occurrence that finds it in memory uses the slot directly or loads it. The slot is written
//! either after each definition or wherever the value leaves a register, whichever runs less often.

use ir_core::{Align, Block, EntityRef};

use super::region::{LiveBlock, Regions, Side};
use super::{Allocator, Extent, Insertion, Occurrence, Phase, Span};
use crate::mir::{Bank, BlockInfo, Function, Kind, MachineInst, Reg, Role, SlotPurpose};

/// How many later occurrences the choice of a register looks at.
const LOOKAHEAD: usize = 8;
/// Added to a store's frequency, for the space that it takes.
const STORE_SIZE_WEIGHT: f32 = 0.02;

/// The occurrences of the value that one instruction reads, or the one that it writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub inst: u32,
    pub span: Span,
    is_def: bool,
    /// This part of the splitter's sorted occurrences.
    occurrences: (u32, u32),
}

/// A stretch of one block during which the value is in one register.
#[derive(Clone, Copy, Debug)]
struct Piece {
    reg: Reg,
    span: Span,
    /// The slot may be out of date.
    is_dirty: bool,
    /// The instruction that wrote the register, if that was within the piece.
    written_by: Option<u32>,
    /// The latest place where the register can be stored.
    last_chance: (u32, Phase),
}

/// What becomes of the value when a piece ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Afterwards {
    Dead,
    InSlot,
    /// The next block finds it in the same register.
    InRegister,
}

/// One way to keep the slot up to date.
#[derive(Default)]
struct Stores {
    places: Vec<(u32, Phase, Reg)>,
    cost: f32,
}

/// The working memory for one interval at a time.
#[derive(Default)]
pub(super) struct Splitter {
    regions: Regions,
    occurrences: Vec<Occurrence>,
    sites: Vec<Site>,
    blocks: Vec<LiveBlock>,
    at_definitions: Stores,
    at_departures: Stores,
}

/// The splitting of one interval.
struct Split<'a> {
    allocator: &'a mut Allocator,
    function: &'a mut Function,
    work: &'a mut Splitter,
    interval: u32,
    bank: Bank,
    /// The registers that are worth having for more than one instruction.
    wanted: u16,
    /// Its slot, once it has one.
    slot: Reg,
    /// For a constant, the instruction that makes it.
    recipe: Option<MachineInst>,
}

impl Allocator {
    pub(super) fn split_waiting_intervals(&mut self, function: &mut Function) {
        if self.waiting.is_empty() {
            return;
        }
        let mut work: Splitter = std::mem::take(&mut self.splitter);
        work.regions.reset();
        while let Some(priority) = self.waiting.pop() {
            let interval: u32 = priority.interval.0;
            // An eviction may have made room since it last tried.
            if self.intervals[interval as usize].extent != Extent::Unknown && self.try_whole(function, interval) {
                continue;
            }
            let bank: Bank = function.banks[interval as usize];
            let wanted: u16 = if self.is_worth_saving(interval) { u16::MAX } else { !self.unsaved(function, bank) };
            let (allocator, work) = (&mut *self, &mut work);
            Split { allocator, function, work, interval, bank, wanted, slot: Reg::NONE, recipe: None }.run();
        }
        self.splitter = work;
    }
}

impl Split<'_> {
    fn run(&mut self) {
        self.find_sites();
        self.find_blocks();
        let has_regions: bool = !matches!(self.extent(), Extent::Local | Extent::Unknown);
        if has_regions {
            let choose = |free: u16| self.allocator.choose(self.function, self.interval, free).number();
            self.work.regions.solve(self.function, &self.work.blocks, choose);
        }
        for index in 0..self.work.blocks.len() {
            let mut place = |side: Side| has_regions.then(|| self.work.regions.register_at(index, side)).flatten();
            let (entry, exit) = (place(Side::Entry), place(Side::Exit));
            let register = |number: u32| Reg::physical(self.bank, number);
            self.split_block(self.work.blocks[index], entry.map(register), exit.map(register));
        }
        self.insert_stores();
    }

    fn extent(&self) -> Extent {
        self.allocator.intervals[self.interval as usize].extent
    }

    fn free(&self, start: u32, end: u32, wanted: u16) -> u16 {
        self.allocator.occupancy[self.bank as usize].free(Span { start, end }, wanted)
    }

    fn find_sites(&mut self) {
        if self.extent() == Extent::Constant {
            let definition = self.allocator.occurrences_of(self.interval).find(|found| found.role == Role::Def);
            let inst: Option<&mut MachineInst> = definition.map(|found| &mut self.function.insts[found.inst as usize]);
            self.recipe =
                inst.and_then(|inst| std::mem::replace(inst, MachineInst::new(Kind::Nothing)).recomputation());
        }
        let Splitter { occurrences, sites, .. } = self.work;
        let remains = |occurrence: &&Occurrence| self.function.insts[occurrence.inst as usize].kind != Kind::Nothing;
        occurrences.clear();
        occurrences.extend(self.allocator.occurrences_of(self.interval).filter(remains));
        occurrences.sort_unstable_by_key(|occurrence| (occurrence.inst, occurrence.role));
        sites.clear();
        for (index, occurrence) in (0..).zip(occurrences.iter()) {
            let (span, is_def) = (Span::of_operand(occurrence.inst, occurrence.role), occurrence.role == Role::Def);
            match sites.last_mut() {
                Some(site) if site.span.start == span.start => {
                    (site.span.end, site.occurrences.1) = (span.end, index + 1)
                }
                _ => sites.push(Site { inst: occurrence.inst, span, is_def, occurrences: (index, index + 1) }),
            }
        }
    }

    /// Lists the blocks that the value is live in, or if that is unknown, those where it occurs.
    fn find_blocks(&mut self) {
        self.work.blocks.clear();
        if self.extent() == Extent::Unknown {
            for index in 0..self.work.occurrences.len() {
                self.add_block(self.work.occurrences[index].block, [true, true]);
            }
            return;
        }
        for index in self.allocator.span_indices(self.interval) {
            let span: Span = self.allocator.spans[index];
            let infos: &[BlockInfo] = self.function.blocks.values().as_slice();
            for block in (infos.partition_point(|info| 2 * info.end <= span.start)..infos.len()).map(Block::new) {
                let info: BlockInfo = self.function.blocks[block];
                if 2 * info.start >= span.end {
                    break;
                }
                self.add_block(block, [span.start <= 2 * info.start, span.end >= 2 * info.end]);
            }
        }
    }

    fn add_block(&mut self, block: Block, live: [bool; 2]) {
        if let Some(last) = self.work.blocks.last_mut().filter(|last| last.block == block) {
            last.live[Side::Exit as usize] = live[Side::Exit as usize];
            return;
        }
        let info: BlockInfo = self.function.blocks[block];
        let first: u32 = self.work.blocks.last().map_or(0, |previous| previous.sites.1);
        let rest: &[Site] = &self.work.sites[first as usize..];
        let sites: &[Site] = &rest[..rest.iter().take_while(|site| site.inst < info.end).count()];
        let (start, end) = (2 * info.start, 2 * info.end);
        let free: [u16; 2] = match (sites.first(), sites.last()) {
            _ if matches!(self.extent(), Extent::Local | Extent::Unknown) => [0; 2],
            (Some(first), Some(last)) => {
                [self.free(start, first.span.end, self.wanted), self.free(last.span.start, end, self.wanted)]
            }
            _ => [self.free(start, end, self.wanted); 2],
        };
        let (loadable, sites) = (self.free(end - 2, end, self.wanted), (first, first + sites.len() as u32));
        self.work.blocks.push(LiveBlock { block, frequency: info.frequency, live, free, loadable, sites });
    }

    fn split_block(&mut self, block: LiveBlock, entry: Option<Reg>, exit: Option<Reg>) {
        let info: BlockInfo = self.function.blocks[block.block];
        // Most blocks only pass the value on.
        match entry.filter(|entry| block.free[0] & 1 << entry.number() != 0) {
            _ if block.has_sites() || entry != exit => {}
            Some(reg) => return self.claim(reg, Span { start: 2 * info.start, end: 2 * info.end }),
            None if entry.is_none() => return,
            None => {}
        }
        let span = Span { start: 2 * info.start, end: 2 * info.start };
        let last_chance: (u32, Phase) = (info.start + 1, Phase::StoreResult);
        let mut piece: Option<Piece> =
            entry.map(|reg| Piece { reg, span, is_dirty: true, written_by: None, last_chance });
        for index in block.sites.0..block.sites.1 {
            let site: Site = self.work.sites[index as usize];
            let previous: Option<Reg> = piece.map(|piece| piece.reg);
            piece = piece.and_then(|piece| match self.extended(piece, site.span.end) {
                Some(longer) if !site.is_def => Some(Piece { last_chance: (site.inst, Phase::StoreOperand), ..longer }),
                _ => self.close(piece, if site.is_def { Afterwards::Dead } else { Afterwards::InSlot }, &block),
            });
            match piece {
                Some(piece) => self.place(site, piece.reg),
                None => piece = self.open(index, &block, previous, exit),
            }
        }

        let reaching: Option<Piece> =
            piece.filter(|piece| Some(piece.reg) == exit).and_then(|piece| self.extended(piece, 2 * info.end));
        if let Some(piece) = reaching {
            self.close(piece, Afterwards::InRegister, &block);
            return;
        }
        let afterwards: Afterwards =
            if block.live[Side::Exit as usize] { Afterwards::InSlot } else { Afterwards::Dead };
        piece.and_then(|piece| self.close(piece, afterwards, &block));
        if let Some(reg) = exit {
            self.load(reg, info.end - 1, Phase::Load);
            self.claim(reg, Span { start: 2 * info.end - 2, end: 2 * info.end });
        }
    }

    /// The piece made to last until `end`, if its register is free for so long.
    fn extended(&self, piece: Piece, end: u32) -> Option<Piece> {
        let is_free: bool = self.free(piece.span.end, end, 1 << piece.reg.number()) != 0;
        is_free.then_some(Piece { span: Span { end, ..piece.span }, ..piece })
    }

    /// Finds a place for the site at `index`, and returns the piece that this begins, if any.
    fn open(&mut self, index: u32, block: &LiveBlock, previous: Option<Reg>, exit: Option<Reg>) -> Option<Piece> {
        let site: Site = self.work.sites[index as usize];
        let (mut free, mut reaches_on) = self.longest_lasting(index, block, exit, self.wanted);
        if !reaches_on && self.accepts_slot(site) {
            let slot: Reg = self.slot();
            self.place(site, slot);
            return None;
        }
        if free == 0 {
            (free, reaches_on) = self.longest_lasting(index, block, exit, u16::MAX);
        }
        if free == 0 && !reaches_on {
            if let Some(borrowed) = self.allocator.make_room(self.function, self.bank, site) {
                self.use_borrowed(site, borrowed);
                return None;
            }
            (free, _) = self.longest_lasting(index, block, exit, u16::MAX);
        }
        let kept: Option<Reg> = previous.filter(|previous| free & 1 << previous.number() != 0);
        let reg: Reg = kept.unwrap_or_else(|| self.allocator.choose(self.function, self.interval, free));
        self.place(site, reg);
        if site.is_def {
            let last_chance: (u32, Phase) = (site.inst + 1, Phase::StoreResult);
            return Some(Piece { reg, span: site.span, is_dirty: true, written_by: Some(site.inst), last_chance });
        }
        self.load(reg, site.inst, Phase::Load);
        Some(Piece {
            reg,
            span: site.span,
            is_dirty: false,
            written_by: None,
            last_chance: (site.inst, Phase::StoreOperand),
        })
    }

    /// The registers that are free at a site and stay free for the most sites after it, and whether they serve more
    /// than that one site.
    fn longest_lasting(&self, index: u32, block: &LiveBlock, exit: Option<Reg>, wanted: u16) -> (u16, bool) {
        let sites: &[Site] = &self.work.sites[index as usize..block.sites.1 as usize];
        let mut free: u16 = self.free(sites[0].span.start, sites[0].span.end, wanted);
        let mut reaches_on: bool = false;
        for (count, pair) in sites.windows(2).enumerate() {
            let is_same_value: bool = !pair[1].is_def || pair[1].inst == pair[0].inst;
            let further: u16 = if is_same_value { self.free(pair[0].span.end, pair[1].span.end, free) } else { 0 };
            if further == 0 || count == LOOKAHEAD {
                return (free, reaches_on);
            }
            (free, reaches_on) = (further, reaches_on || !pair[1].is_def);
        }
        let (last, end) = (sites[sites.len() - 1].span.end, 2 * self.function.blocks[block.block].end);
        match exit.map_or(0, |exit| self.free(last, end, free & 1 << exit.number())) {
            0 => (free, reaches_on),
            exit => (exit, true),
        }
    }

    fn accepts_slot(&self, site: Site) -> bool {
        let (inst, first) = (&self.function.insts[site.inst as usize], site.occurrences.0);
        self.recipe.is_none()
            && site.occurrences.1 == first + 1
            && inst.accepts_slot(self.work.occurrences[first as usize].field)
    }

    /// Serves one site with a register that another value has lent for this instruction.
    fn use_borrowed(&mut self, site: Site, reg: Reg) {
        self.place(site, reg);
        if site.is_def {
            self.store(reg, site.inst + 1, Phase::StoreResult);
        } else {
            self.load(reg, site.inst, Phase::LoadBorrowed);
        }
    }

    /// Ends a piece, and notes the stores that it calls for. Gives no piece, to suit the caller's chains.
    fn close(&mut self, piece: Piece, afterwards: Afterwards, block: &LiveBlock) -> Option<Piece> {
        self.claim(piece.reg, piece.span);
        let note = |stores: &mut Stores, (before, phase): (u32, Phase)| {
            stores.places.push((before, phase, piece.reg));
            stores.cost += block.frequency + STORE_SIZE_WEIGHT;
        };
        if let Some(inst) = piece.written_by.filter(|_| afterwards != Afterwards::Dead) {
            note(&mut self.work.at_definitions, (inst + 1, Phase::StoreResult));
        }
        if piece.is_dirty && afterwards == Afterwards::InSlot {
            note(&mut self.work.at_departures, piece.last_chance);
        }
        None
    }

    fn claim(&mut self, reg: Reg, span: Span) {
        self.allocator.occupancy[self.bank as usize].claim(span, reg.number(), self.interval);
        self.allocator.written |= reg.into();
    }

    fn place(&mut self, site: Site, location: Reg) {
        for occurrence in &self.work.occurrences[site.occurrences.0 as usize..site.occurrences.1 as usize] {
            self.function.insts[site.inst as usize].set_register(occurrence.field, location);
        }
    }

    fn insert_stores(&mut self) {
        let mut stores: [Stores; 2] = [&mut self.work.at_definitions, &mut self.work.at_departures].map(std::mem::take);
        // After a second return from `setjmp` the slot must be right whatever path was taken since the first.
        let departures_win: bool = stores[1].cost < stores[0].cost && !self.function.frame.returns_twice;
        if self.recipe.is_none() {
            stores[usize::from(departures_win)]
                .places
                .iter()
                .for_each(|&(before, phase, reg)| self.store(reg, before, phase));
        }
        for stores in &mut stores {
            stores.places.clear();
            stores.cost = 0.0;
        }
        [self.work.at_definitions, self.work.at_departures] = stores;
    }

    fn load(&mut self, reg: Reg, before: u32, phase: Phase) {
        let (inst, recomputes) = match self.recipe {
            Some(recipe) => (MachineInst { dst: reg, ..recipe }, recipe.dst),
            None => (MachineInst::copy(reg, self.slot()), Reg::NONE),
        };
        self.allocator.insertions.push(Insertion { before, phase, inst, recomputes });
    }

    fn store(&mut self, reg: Reg, before: u32, phase: Phase) {
        let inst = MachineInst::copy(self.slot(), reg);
        self.allocator.insertions.push(Insertion { before, phase, inst, recomputes: Reg::NONE });
    }

    fn slot(&mut self) -> Reg {
        if self.slot == Reg::NONE {
            let spans: &[Span] = self.allocator.spans_of(self.interval);
            let lifetime: Option<Span> =
                spans.first().zip(spans.last()).map(|(first, last)| Span { end: last.end, ..*first });
            self.slot = spill_slot(self.function, self.bank, lifetime);
        }
        self.slot
    }
}

/// A new slot for a register of `bank`, in use during `lifetime` or else throughout.
pub(super) fn spill_slot(function: &mut Function, bank: Bank, lifetime: Option<Span>) -> Reg {
    let size: u64 = if bank == Bank::Int { 8 } else { 16 };
    let lifetime = lifetime.map_or(SlotPurpose::ALWAYS, |span| span.start..span.end);
    Reg::in_slot(function.new_slot(size, Align::at_least(size), SlotPurpose::Spill(lifetime)))
}
