//! Finds the stack slots of a function and every use of each, in one scan.

use ir_core::analysis::Grouped;
use ir_core::{Block, Body, Constant, Context, EntityRef, HashSet, Inst, Intrinsic, Module, Op, Type, Value};

use crate::facts::pointer::{alloca_size, constant_step};

/// An `alloca` in the entry block.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub alloca: Inst,
    pub ty: Type,
    /// Zero if it is unknown or huge, which leaves no room for any access but to the whole.
    pub size: u32,
    /// Its address is used in a way that is not understood.
    pub escapes: bool,
    /// Its address is stored in a slot, or goes into a phi or a select.
    pub is_held: bool,
    /// Something other than a load or store of its own type accesses it.
    pub has_partial_use: bool,
    pub is_read: bool,
}

impl Slot {
    /// Whether every access is among its uses.
    pub fn is_understood(&self) -> bool {
        !self.escapes && !self.is_held
    }

    pub fn is_promotable(&self) -> bool {
        self.is_understood() && !self.has_partial_use
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UseKind {
    Load,
    Store,
    /// A `memset`.
    Fill,
    /// The source of a `memcpy` or `memmove`.
    CopyFrom,
    /// The destination of one.
    CopyTo,
    LifetimeStart,
    /// A `getelementptr`, an unused cast or the end of a lifetime, which just goes when the slot does.
    Incidental,
}

/// An instruction that uses `size` bytes of a slot from `offset` on.
#[derive(Clone, Copy)]
pub(super) struct SlotUse {
    pub inst: Inst,
    pub block: Block,
    pub offset: u32,
    pub size: u32,
    pub kind: UseKind,
}

/// A pointer to a known place in a slot.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: usize,
    pub offset: i32,
}

#[derive(Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    /// For each instruction, one more than the slot that it points into, and the offset.
    places: Vec<(u32, i32)>,
    found: Vec<(u32, SlotUse)>,
    uses: Grouped<SlotUse>,
    /// Each slot whose address is stored in another, with that other.
    holders: Vec<(usize, usize)>,
    /// The casts of a slot's address to another pointer.
    casts: HashSet<Inst>,
    /// The phis and selects that have a slot's address as an input.
    pub merges: Vec<(Block, Inst)>,
}

/// Whether an instruction of the entry block makes a slot.
pub(super) fn is_candidate(body: &Body, inst: Inst) -> bool {
    matches!(body[inst].op, Op::Alloca(_, allocation) if !allocation.inalloca && !allocation.swifterror)
}

impl Slots {
    /// Scans `blocks`, which are all the blocks, in reverse postorder.
    pub fn scan(&mut self, module: &Module, body: &Body, blocks: &[Block]) {
        self.slots.clear();
        self.found.clear();
        self.holders.clear();
        self.casts.clear();
        self.merges.clear();
        self.places.clear();
        self.places.resize(body.inst_count() + 1, (0, 0));
        let context: &Context = &module.context;
        for &inst in body[blocks[0]].insts.iter().filter(|&&inst| is_candidate(body, inst)) {
            self.add_slot(context, body, inst);
        }
        for &block in blocks {
            for &inst in &body[block].insts {
                if self.mentions_slot(body, inst) && body[inst].op != Op::Phi {
                    self.classify(module, body, block, inst);
                }
            }
        }
        // A phi may name an address that is computed after it.
        for &block in blocks {
            for phi in body.phis(block) {
                if self.mentions_slot(body, phi) {
                    self.note_merge(body, block, phi);
                }
            }
        }
        self.escape_through_used_casts(body);
        self.uses.rebuild(self.slots.len(), self.found.iter().map(|&(slot, found)| (slot as usize, found)));
    }

    /// Each slot with its uses. The uses in one block are together and in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Slot, &[SlotUse])> {
        self.slots.iter().enumerate().map(|(index, slot)| (slot, self.uses.get(index)))
    }

    pub fn slot(&self, index: usize) -> &Slot {
        &self.slots[index]
    }

    /// Where a value points, if into a slot.
    #[inline]
    pub fn place(&self, value: Value) -> Option<Place> {
        let &(slot, offset) = self.places.get(value.as_inst()?.index())?;
        Some(Place { slot: slot.checked_sub(1)? as usize, offset })
    }

    /// Whether a slot that has been removed since the scan held the address of one that has no other obstacle.
    pub fn may_have_freed_more(&self, body: &Body) -> bool {
        self.holders
            .iter()
            .any(|&(held, holder)| !self.slots[held].escapes && body.is_removed(self.slots[holder].alloca))
    }

    fn add_slot(&mut self, context: &Context, body: &Body, alloca: Inst) {
        let Op::Alloca(element, _) = body[alloca].op else { return };
        let count: u64 = context.as_unsigned(body.operands(alloca)[0]).unwrap_or(1);
        let ty: Type = if count == 1 { element } else { context.array_type(element, count) };
        let size: u32 =
            alloca_size(context, body, alloca).and_then(|size| i32::try_from(size).ok()).unwrap_or(0) as u32;
        self.slots.push(Slot {
            alloca,
            ty,
            size,
            escapes: false,
            is_held: false,
            has_partial_use: false,
            is_read: false,
        });
        self.places[alloca.index()] = (self.slots.len() as u32, 0);
    }

    #[inline]
    fn mentions_slot(&self, body: &Body, inst: Inst) -> bool {
        body.has_operand(inst, |operand| self.places[operand.index_or(self.places.len() - 1)].0 != 0)
    }

    fn classify(&mut self, module: &Module, body: &Body, block: Block, inst: Inst) {
        let context: &Context = &module.context;
        let site = |kind: UseKind| SlotUse { inst, block, offset: 0, size: 0, kind };
        match (body[inst].op, body.operands(inst)) {
            (Op::Load(access), &[address]) if !access.volatile => {
                self.note_access(context, address, body[inst].ty, site(UseKind::Load));
            }
            (Op::Store(access), &[value, address]) if !access.volatile => {
                match (self.place(value), self.place(address)) {
                    (Some(held), Some(holder)) => {
                        self.slots[held.slot].is_held = true;
                        self.holders.push((held.slot, holder.slot));
                    }
                    _ => self.escape(value),
                }
                self.note_access(context, address, body.value_type(context, value), site(UseKind::Store));
            }
            (Op::GetElementPtr(_), &[base, ..]) => {
                let step: Option<i32> = constant_step(context, body, inst).and_then(|step| step.try_into().ok());
                match self.place(base).and_then(|place| Some((place.slot as u32, place.offset.checked_add(step?)?))) {
                    Some((slot, offset)) => {
                        self.places[inst.index()] = (slot + 1, offset);
                        self.found.push((slot, site(UseKind::Incidental)));
                    }
                    None => self.escape(base),
                }
            }
            (Op::AddrSpaceCast | Op::BitCast, &[address]) => {
                self.casts.insert(inst);
                self.found.extend(self.place(address).map(|place| (place.slot as u32, site(UseKind::Incidental))));
            }
            (Op::Select, _) => self.note_merge(body, block, inst),
            (op, operands) => {
                if !(matches!(op, Op::Call(..)) && self.classify_call(module, body, site(UseKind::Incidental))) {
                    operands.iter().for_each(|&operand| self.escape(operand));
                }
            }
        }
    }

    /// Notes the uses that a call makes, and returns whether it is one that is understood.
    fn classify_call(&mut self, module: &Module, body: &Body, site: SlotUse) -> bool {
        use Intrinsic::*;
        let context: &Context = &module.context;
        let Some(intrinsic) = module.called_intrinsic(body, site.inst) else { return false };
        let arguments: &[Value] = body.arguments(context, site.inst);
        match (intrinsic, arguments) {
            _ if arguments.len() + 1 != body.operands(site.inst).len() => return false,
            (LifetimeStart | LifetimeEnd, &[.., object]) => {
                let Some(Place { slot, offset: 0 }) = self.place(object) else { return false };
                // The older form, with a size, may concern only a part.
                let starts: bool = intrinsic == LifetimeStart && arguments.len() == 1;
                let kind: UseKind = if starts { UseKind::LifetimeStart } else { UseKind::Incidental };
                self.found.push((slot as u32, SlotUse { kind, ..site }));
            }
            (MemSet | MemCpy | MemMove, &[target, source, length, volatile]) if volatile == Constant::FALSE.into() => {
                let size: Option<u64> = context.as_unsigned(length);
                let slot_of = |pointer: Value| self.place(pointer).map(|place| place.slot);
                if slot_of(target) == slot_of(source) {
                    return false;
                }
                let kind: UseKind = if intrinsic == MemSet { UseKind::Fill } else { UseKind::CopyTo };
                self.note_range(target, size, SlotUse { kind, ..site });
                self.note_range(source, size, SlotUse { kind: UseKind::CopyFrom, ..site });
            }
            _ => return false,
        }
        true
    }

    #[inline]
    fn note_access(&mut self, context: &Context, address: Value, ty: Type, site: SlotUse) {
        let Some(Place { slot: index, offset }) = self.place(address) else { return };
        let slot: &mut Slot = &mut self.slots[index];
        if offset != 0 || ty != slot.ty {
            return self.note_range(address, context.store_size_of(ty), site);
        }
        slot.is_read |= site.kind == UseKind::Load;
        self.found.push((index as u32, SlotUse { size: slot.size, ..site }));
    }

    fn note_range(&mut self, address: Value, size: Option<u64>, site: SlotUse) {
        let Some(Place { slot: index, offset }) = self.place(address) else { return };
        let slot: &mut Slot = &mut self.slots[index];
        let end: Option<u64> = size.and_then(|size| size.checked_add(u64::try_from(offset).ok()?));
        let Some(end) = end.filter(|&end| end <= slot.size.into()) else { return self.escape(address) };
        slot.has_partial_use = true;
        slot.is_read |= matches!(site.kind, UseKind::Load | UseKind::CopyFrom);
        self.found.push((index as u32, SlotUse { offset: offset as u32, size: end as u32 - offset as u32, ..site }));
    }

    fn note_merge(&mut self, body: &Body, block: Block, merge: Inst) {
        for &input in body.operands(merge) {
            if let Some(place) = self.place(input) {
                self.slots[place.slot].is_held = true;
            }
        }
        self.merges.push((block, merge));
    }

    fn escape_through_used_casts(&mut self, body: &Body) {
        if self.casts.is_empty() {
            return;
        }
        for used in body.insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_inst()) {
            if self.casts.contains(&used) {
                self.escape(body.operands(used)[0]);
            }
        }
    }

    fn escape(&mut self, value: Value) {
        if let Some(place) = self.place(value) {
            self.slots[place.slot].escapes = true;
        }
    }
}
