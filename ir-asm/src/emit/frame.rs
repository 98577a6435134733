//! The frame: where each slot is, and the prologue and epilogue with their unwind rows.
//!
//! ```text
//! stack arguments        <- the canonical frame address, a multiple of 16
//! return address
//! saved rbp              <- rbp, if there is a frame pointer
//! saved registers
//! slots                  (the small ones nearest to the register that addresses them)
//! outgoing arguments     <- rsp
//! ```
//! No slot is aligned to more than 16 bytes: selection rounds such addresses itself. The stack is realigned only if an
//! attribute asks for that, and then the slots are reached from `rsp` although there is a frame pointer.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::ops::Range;

use iced_x86::{Code, ConditionCode, Register};
use ir_core::layout::align_up;
use ir_core::{Align, Block, EntityRef};

use super::Emitter;
use super::instruction::register;
use crate::abi::STACK_ALIGN;
use crate::assembler::{Label, Unwind};
use crate::mir::x86::{self, Encoding};
use crate::mir::{Address, Anchor, AnchorData, Bank, FrameNeeds, Function, Reg, RegSet, Rm, Size, SlotPurpose};

/// The bytes below `rsp` that signal handlers leave alone.
const RED_ZONE: u64 = 128;
pub(crate) const PAGE: i32 = 4096;
/// Leaves room in a 32-bit displacement for an offset into a slot.
const MAX_SIZE: u64 = 1 << 30;
/// Above the rank of any spill slot.
const LOCALS_RANK: u32 = 8;

/// What the function's attributes ask of its frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameOptions {
    pub red_zone: bool,
    /// Touch each page of a large frame in turn, so that a guard page can't be skipped.
    pub probes: bool,
    /// What the prologue rounds `rsp` down to.
    pub realignment: Option<Align>,
    /// The registers that a return clears, unless the caller wants their values.
    pub cleared: RegSet,
    /// Whatever an indirect branch may reach begins with `endbr64`.
    pub tracks_branches: bool,
}

/// A laid-out frame.
#[derive(Default)]
pub(crate) struct Frame {
    /// The registers that are pushed after the frame pointer.
    saved: RegSet,
    /// The xmm registers that are saved, and their slots.
    saved_xmms: Vec<(Reg, Anchor)>,
    has_frame_pointer: bool,
    pub(super) options: FrameOptions,
    /// What the prologue subtracts from `rsp` after the pushes.
    size: u32,
    /// For each anchor in the frame, its distance from the register that it is reached from.
    offsets: Vec<i32>,
    slots: Vec<Tenant>,
    areas: Vec<Area>,
}

/// A slot, and the area that it uses from `start` to `end`. Only slots of one rank share an area.
struct Tenant {
    rank: u32,
    start: u32,
    end: u32,
    anchor: Anchor,
    size: u64,
    align: Align,
    area: usize,
}

/// The memory of one or more slots.
#[derive(Default)]
struct Area {
    size: u64,
    align: Align,
    /// Counts up from the bottom of the frame, or with a frame pointer, down from the canonical frame address.
    position: u64,
}

impl Frame {
    /// Lays out the frame of a function that writes these registers.
    pub fn lay_out(&mut self, function: &mut Function, written: RegSet, options: FrameOptions) -> Result<(), String> {
        let needs = function.frame;
        if needs.dynamic && options.realignment.is_some() {
            return Err("a realigned stack in a function whose frame has no fixed size".into());
        }
        (self.has_frame_pointer, self.options) = (needs.frame_pointer, options);
        self.choose_saved(function, written);
        self.share_slots(function);

        let outgoing: u64 = align_up(needs.outgoing, STACK_ALIGN);
        let pushed: u64 = self.pushed().into();
        let slots_end: u64 = self.place_areas(if self.grows_down() { pushed } else { outgoing });
        let mut whole: u64 = slots_end.saturating_add(if self.grows_down() { outgoing } else { pushed });
        if needs.makes_calls || needs.dynamic || !self.areas.is_empty() {
            whole = align_up(whole, STACK_ALIGN);
        }
        if whole > MAX_SIZE {
            return Err("a frame of more than 1 GiB".into());
        }
        let below_pushes: u64 = whole - pushed;
        let stays_in_red_zone: bool =
            options.red_zone && !needs.makes_calls && !needs.dynamic && below_pushes <= RED_ZONE;
        self.size = if stays_in_red_zone { 0 } else { below_pushes as u32 };

        // Both are measured down from the canonical frame address.
        let grows_down: bool = self.grows_down();
        let base: i32 = if grows_down { 16 } else { (self.pushed() + self.size) as i32 };
        let depth = |position: u64| if grows_down { position } else { whole - position } as i32;
        self.offsets.clear();
        self.offsets.resize(function.anchors.len(), 0);
        self.offsets[Anchor::INCOMING.index()] = if needs.frame_pointer { 16 } else { base };
        self.offsets[Anchor::ABOVE_OUTGOING.index()] = outgoing as i32;
        for slot in &self.slots {
            self.offsets[slot.anchor.index()] = base - depth(self.areas[slot.area].position);
        }
        Ok(())
    }

    fn choose_saved(&mut self, function: &mut Function, written: RegSet) {
        let frame_pointer: Reg = if self.has_frame_pointer { Reg::RBP } else { Reg::NONE };
        let for_probes: Reg = if self.options.probes { Reg::R11 } else { Reg::NONE };
        let saved: RegSet =
            (written | for_probes.into()) & function.frame.preserved & !(RegSet::from(Reg::RSP) | frame_pointer.into());
        self.saved = saved & RegSet::from_mask(Bank::Int, u16::MAX);
        self.saved_xmms.clear();
        if saved != self.saved {
            let mut slot = || function.new_slot(16, STACK_ALIGN, SlotPurpose::Spill(SlotPurpose::ALWAYS));
            self.saved_xmms.extend((saved & !self.saved).iter().map(|reg| (reg, slot())));
        }
    }

    /// Whether the slots are reached from `rbp`, and so begin at the top of the frame.
    fn grows_down(&self) -> bool {
        self.has_frame_pointer && self.options.realignment.is_none()
    }

    /// The bytes from the canonical frame address to the last push.
    fn pushed(&self) -> u32 {
        8 * (1 + u32::from(self.has_frame_pointer) + self.saved.len())
    }

    /// Gives each slot the memory of a similar one whose time is over, or else an area of its own.
    fn share_slots(&mut self, function: &Function) {
        self.areas.clear();
        self.slots.clear();
        for (anchor, data) in &function.anchors {
            let AnchorData::Slot(slot) = data else { continue };
            let size_class: u32 = slot.size.max(2).ilog2() + u32::from(!slot.size.is_power_of_two());
            // Small slots come first, except that the guard must lie between the locals and the return address.
            let (rank, time) = match slot.purpose.clone() {
                SlotPurpose::Guard => (if self.grows_down() { 0 } else { u32::MAX }, SlotPurpose::ALWAYS),
                SlotPurpose::Spill(time) => (size_class, time),
                SlotPurpose::Local(time) => (LOCALS_RANK + size_class, time),
            };
            let Range { start, end } = if function.frame.returns_twice { SlotPurpose::ALWAYS } else { time };
            self.slots.push(Tenant { rank, start, end, anchor, size: slot.size, align: slot.align, area: 0 });
        }
        self.slots.sort_by_key(|slot| (slot.rank, slot.start));
        let mut busy_until: BinaryHeap<Reverse<(u32, usize)>> = BinaryHeap::new();
        for similar in self.slots.chunk_by_mut(|first, second| first.rank == second.rank) {
            busy_until.clear();
            for slot in similar {
                let vacated = busy_until.peek_mut().filter(|earliest| earliest.0.0 <= slot.start).map(PeekMut::pop);
                slot.area = vacated.map_or(self.areas.len(), |Reverse((_, area))| area);
                self.areas.extend(vacated.is_none().then(Area::default));
                let area: &mut Area = &mut self.areas[slot.area];
                (area.size, area.align) = (area.size.max(slot.size), area.align.max(slot.align));
                busy_until.extend((slot.end != u32::MAX).then_some(Reverse((slot.end, slot.area))));
            }
        }
    }

    /// Positions the areas from `start` on, and returns where they end.
    fn place_areas(&mut self, start: u64) -> u64 {
        let grows_down: bool = self.grows_down();
        self.areas.iter_mut().fold(start, |end, area| {
            area.position = align_up(if grows_down { end.saturating_add(area.size) } else { end }, area.align);
            if grows_down { area.position } else { area.position.saturating_add(area.size) }
        })
    }

    /// Where an anchor in the frame is.
    #[inline]
    pub(super) fn address(&self, anchor: Anchor) -> Address {
        let is_from_top: bool = match anchor {
            Anchor::INCOMING => self.has_frame_pointer,
            _ => self.grows_down() && anchor != Anchor::ABOVE_OUTGOING,
        };
        Address::of(if is_from_top { Reg::RBP } else { Reg::RSP }).plus(self.offsets[anchor.index()])
    }

    /// About how many instructions the epilogue has before its `ret`.
    pub(super) fn epilogue_length(&self) -> usize {
        self.pushed() as usize / 8 - 1 + usize::from(self.size != 0) + self.saved_xmms.len()
    }
}

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) {
        let frame: &Frame = self.frame;
        let push = Encoding::new(Code::Push_r64, Size::B64);
        if frame.has_frame_pointer {
            self.encode(push, Reg::NONE, Reg::RBP, Rm::None, 0);
            self.assembler.unwind(Unwind::CfaOffset(16));
            self.assembler.unwind(Unwind::Saved(Register::RBP, 16));
            self.copy(Reg::RBP, Reg::RSP, Size::B64);
            self.assembler.unwind(Unwind::Cfa(Register::RBP, 16));
        }
        let depths = (frame.pushed() - 8 * frame.saved.len() + 8..).step_by(8);
        for (reg, depth) in frame.saved.iter().zip(depths.clone()) {
            self.encode(push, Reg::NONE, reg, Rm::None, 0);
            self.frame_row(Unwind::CfaOffset(depth));
        }
        // A register keeps its value until the body runs, so these rows can wait, and share one advance.
        for (reg, depth) in frame.saved.iter().zip(depths) {
            self.assembler.unwind(Unwind::Saved(register(reg, Size::B64), depth));
        }
        let mut left = frame.size as i32;
        if frame.options.probes && left > PAGE {
            self.probe_pages(left - left % PAGE);
            left %= PAGE;
        }
        if left != 0 {
            self.encode(x86::SUB.rm_immediate(Size::B64, left), Reg::RSP, Reg::NONE, Rm::None, left);
            self.frame_row(Unwind::CfaOffset(frame.pushed() + frame.size));
        }
        if let Some(mask) = frame.options.realignment.map(|align| -(align.bytes() as i32)) {
            self.encode(x86::AND.rm_immediate(Size::B64, mask), Reg::RSP, Reg::NONE, Rm::None, mask);
        }
        frame.saved_xmms.iter().for_each(|&(reg, slot)| self.copy(Reg::in_slot(slot), reg, Size::B64));
    }

    /// Moves `rsp` down by whole pages, touching each.
    fn probe_pages(&mut self, bytes: i32) {
        let depth: u32 = self.frame.pushed() + bytes as u32;
        self.encode(
            Encoding::sized(&x86::LEA, Size::B64),
            Reg::R11,
            Reg::NONE,
            Address::of(Reg::RSP).plus(-bytes).into(),
            0,
        );
        self.frame_row(Unwind::Cfa(Register::R11, depth));
        let again: Label = self.assembler.label_here();
        self.encode(x86::SUB.rm_immediate(Size::B64, PAGE), Reg::RSP, Reg::NONE, Rm::None, PAGE);
        self.encode(x86::MOV.rm_immediate(Size::B64, 0), Reg::NONE, Reg::NONE, Address::of(Reg::RSP).into(), 0);
        self.encode(x86::CMP.reg_rm(Size::B64), Reg::NONE, Reg::RSP, Reg::R11.into(), 0);
        self.assembler.jump(Some(ConditionCode::ne), again);
        self.frame_row(Unwind::Cfa(Register::RSP, depth));
    }

    /// Adds an unwind row that a frame pointer would make needless.
    fn frame_row(&mut self, row: Unwind) {
        if !self.frame.has_frame_pointer {
            self.assembler.unwind(row);
        }
    }

    /// The last instructions of a function that has its results in these registers.
    pub(super) fn return_to_caller(&mut self, results: RegSet) {
        let needs: FrameNeeds = self.function.frame;
        if self.frame.options.cleared != RegSet::EMPTY {
            for reg in (self.frame.options.cleared & !(needs.preserved | results)).iter() {
                match reg.physical_bank() {
                    Bank::Int => self.clear(reg),
                    Bank::Xmm => self.encode(Encoding::of(Code::Xorps_xmm_xmmm128), reg, Reg::NONE, reg.into(), 0),
                }
            }
        }
        match needs.popped {
            0 => self.bare(Code::Retnq),
            bytes => {
                let pop = Encoding::new(Code::Retnq_imm16, Size::B16).immediate(x86::Immediate::Full);
                self.encode(pop, Reg::NONE, Reg::NONE, Rm::None, bytes.into());
            }
        }
    }

    /// Takes the frame down and calls `transfer`, leaving the unwind rows right for the block that comes `next`.
    pub(super) fn leave(&mut self, next: Option<Block>, transfer: impl FnOnce(&mut Self)) {
        let frame: &Frame = self.frame;
        let must_restore_rows: bool = next.is_some() && frame.epilogue_length() != 0;
        if must_restore_rows {
            self.assembler.unwind(Unwind::RememberState);
        }
        frame.saved_xmms.iter().for_each(|&(reg, slot)| self.copy(reg, Reg::in_slot(slot), Size::B64));
        let mut depth: u32 = frame.pushed();
        if self.function.frame.dynamic || frame.options.realignment.is_some() {
            let last_push: Address = Address::of(Reg::RBP).plus(16 - depth as i32);
            self.encode(Encoding::sized(&x86::LEA, Size::B64), Reg::RSP, Reg::NONE, last_push.into(), 0);
        } else if frame.size != 0 {
            let size = frame.size as i32;
            self.encode(x86::ADD.rm_immediate(Size::B64, size), Reg::RSP, Reg::NONE, Rm::None, size);
            self.frame_row(Unwind::CfaOffset(depth));
        }
        let pop = Encoding::new(Code::Pop_r64, Size::B64);
        for reg in frame.saved.iter().rev() {
            self.encode(pop, reg, Reg::NONE, Rm::None, 0);
            depth -= 8;
            self.frame_row(Unwind::CfaOffset(depth));
        }
        if frame.has_frame_pointer {
            self.encode(pop, Reg::RBP, Reg::NONE, Rm::None, 0);
            self.assembler.unwind(Unwind::Cfa(Register::RSP, 8));
        }
        transfer(self);
        if must_restore_rows {
            self.assembler.unwind(Unwind::RestoreState);
        }
    }
}
