//! What lives on the stack: allocas, variable arguments, and the chain of frames.

use ir_core::{Align, AttrKind, EntityRef, Inst, Intrinsic, Op, Type, Value};

use super::Selector;
use super::operand::Extension;
use crate::abi::{INT_ARGUMENTS, STACK_ALIGN, Stack, XMM_ARGUMENT_COUNT, bank_of};
use crate::emit::PAGE;
use crate::mir::x86::{self, Condition};
use crate::mir::{Address, Anchor, Bank, Kind, Reg, Rm, Size, SlotPurpose};

const VA_LIST_SIZE: u64 = 24;
/// The offsets in a `va_list` of its four fields.
const NEXT_INT: i32 = 0;
const NEXT_XMM: i32 = 4;
const NEXT_ON_STACK: i32 = 8;
const SAVE_AREA: i32 = 16;
/// Where the saved integer registers end in the save area, and where the xmm registers after them do.
const SAVED_INTS_END: i32 = 8 * INT_ARGUMENTS.len() as i32;
const SAVED_XMMS_END: i32 = SAVED_INTS_END + 16 * XMM_ARGUMENT_COUNT as i32;
/// The deepest frame whose address can be asked for.
const MAX_FRAME_DEPTH: u64 = 1024;

impl Selector<'_> {
    /// The size and alignment of an `alloca` that has a fixed place in the frame.
    fn static_extent(&self, inst: Inst) -> Option<(u64, Align)> {
        let Op::Alloca(ty, allocation) = self.body[inst].op else { return None };
        let count: u64 = self
            .context
            .as_unsigned(self.body.operands(inst)[0])
            .filter(|_| self.state(inst).block == self.body.entry())?;
        Some((self.context.size_of(ty)?.saturating_mul(count).max(1), allocation.align))
    }

    /// Whether an instruction's value is a fixed distance from the stack or frame pointer.
    pub(super) fn is_static_alloca(&self, inst: Inst) -> bool {
        self.static_extent(inst).is_some_and(|(_, align)| align <= STACK_ALIGN)
    }

    /// The place in the frame that a static `alloca` or a `byval` parameter points to.
    #[inline]
    pub(super) fn frame_address(&mut self, inst: Inst) -> Option<Address> {
        if self.body[inst].op == Op::Param {
            return self.entry.copied_params.get(&inst).map(|&offset| Address::anchored(Anchor::INCOMING).plus(offset));
        }
        let slot: Anchor = self.state(inst).home.slot().or_else(|| {
            let (size, align) = self.static_extent(inst).filter(|&(_, align)| align <= STACK_ALIGN)?;
            let slot: Anchor = self.alloca_slot(inst, size, align);
            self.scratch.values[inst.index()].home = Reg::in_slot(slot);
            Some(slot)
        })?;
        Some(Address::anchored(slot))
    }

    fn alloca_slot(&mut self, alloca: Inst, size: u64, align: Align) -> Anchor {
        let lifetime = self.entry.lifetimes.get(&alloca).cloned().unwrap_or(SlotPurpose::ALWAYS);
        self.out.new_slot(size, align, SlotPurpose::Local(lifetime))
    }

    /// An `alloca` whose address must be computed: one that is aligned more than the stack is, or one that is dynamic.
    pub(super) fn select_alloca(&mut self, inst: Inst) -> Reg {
        let Op::Alloca(ty, allocation) = self.body[inst].op else { unreachable!("not an `alloca`") };
        let (Some(element_size), Ok(align)) =
            (self.context.size_of(ty), i32::try_from(allocation.align.max(STACK_ALIGN).bytes()))
        else {
            return self.refuse("an `alloca` of a scalable type, or aligned to more than 1 GiB");
        };
        let slack: i32 = align - STACK_ALIGN.bytes() as i32;
        let start: Address = match self.static_extent(inst) {
            Some((size, _)) => {
                Address::anchored(self.alloca_slot(inst, size.saturating_add(slack as u64), STACK_ALIGN))
            }
            None => {
                let count: Reg = self.extended(self.body.operands(inst)[0], Extension::Zero, Size::B64);
                let size: Reg =
                    if element_size == 1 { count } else { self.multiply_by(Size::B64, count, element_size as i64) };
                let padded: Reg = self.sum_immediate(Size::B64, size, align - 1);
                let rounded: Reg = self.alu_immediate(&x86::AND, Size::B64, padded, -(STACK_ALIGN.bytes() as i32));
                self.grow_stack(rounded);
                Address::anchored(Anchor::ABOVE_OUTGOING)
            }
        };
        // Not `lea` as a constant: a dynamic address is only right here.
        let address: Reg = self.int(x86::Encoding::sized(&x86::LEA, Size::B64), Reg::NONE, start.plus(slack), 0);
        if slack == 0 { address } else { self.alu_immediate(&x86::AND, Size::B64, address, -align) }
    }

    pub(super) fn need_moving_stack(&mut self) {
        (self.out.frame.dynamic, self.out.frame.frame_pointer) = (true, true);
    }

    fn grow_stack(&mut self, bytes: Reg) {
        self.need_moving_stack();
        let top: Reg = self.copy_of(Reg::RSP, Size::B64);
        let new_top: Reg = self.alu(&x86::SUB, Size::B64, top, bytes);
        if self.input.settings.probes {
            let (test, probe, done) = (self.new_block(2.0), self.new_block(1.0), self.new_block(1.0));
            self.fall_into(test);
            self.effect(x86::CMP.reg_rm(Size::B64), Reg::RSP, new_top, 0);
            self.branch(Condition::Above, 0.5, probe, done);
            self.label(probe);
            self.effect(x86::OR.rm_immediate(Size::B64, 0), Reg::NONE, Address::of(Reg::RSP), 0);
            self.push(Kind::Plain(x86::SUB.rm_immediate(Size::B64, PAGE), PAGE), Reg::RSP, Reg::NONE, Rm::None);
            self.jump(test);
            self.label(done);
        }
        self.copy(Reg::RSP, new_top, Size::B64);
    }

    /// `llvm.frameaddress` or `llvm.returnaddress`.
    pub(super) fn select_frame_walk(&mut self, intrinsic: Intrinsic, depth: Value) -> Reg {
        let Some(depth @ ..=MAX_FRAME_DEPTH) = self.context.as_unsigned(depth) else {
            return self.refuse("the address of a frame more than 1,024 calls away");
        };
        if intrinsic == Intrinsic::ReturnAddress && depth == 0 {
            return self.load_int(Size::B64, Address::anchored(Anchor::INCOMING).plus(-8));
        }
        self.out.frame.frame_pointer = true;
        let own: Reg = self.copy_of(Reg::RBP, Size::B64);
        let frame: Reg = (0..depth).fold(own, |frame, _| self.load_int(Size::B64, Address::of(frame)));
        if intrinsic == Intrinsic::FrameAddress { frame } else { self.load_int(Size::B64, Address::of(frame).plus(8)) }
    }

    /// Whether a `va_list` is only a pointer to the next word on the stack.
    fn has_windows_lists(&self) -> bool {
        self.entry.arguments.rules.stack == Stack::Windows
    }

    pub(super) fn select_va_copy(&mut self, to: Value, from: Value) {
        let (to, from) = (self.address(to), self.address(from));
        self.copy_in_line(to, from, if self.has_windows_lists() { 8 } else { VA_LIST_SIZE });
    }

    pub(super) fn select_va_start(&mut self, list: Value) {
        let (list, named) = (self.address(list), self.entry.arguments);
        if self.has_windows_lists() {
            self.entry.save_area = Some(Address::anchored(Anchor::INCOMING));
            let first: Reg = self.lea(Size::B64, Address::anchored(Anchor::INCOMING).plus(8 * named.ints_used as i32));
            return self.store_int(Size::B64, list, first);
        }
        let save_area: Address = self.entry.save_area.unwrap_or_else(|| self.scratch_slot(SAVED_XMMS_END as u64));
        self.entry.save_area = Some(save_area);
        self.store_immediate(Size::B32, list.plus(NEXT_INT), 8 * named.ints_used as i32);
        self.store_immediate(Size::B32, list.plus(NEXT_XMM), SAVED_INTS_END + 16 * named.xmms_used as i32);
        for (field, address) in
            [(NEXT_ON_STACK, Address::anchored(Anchor::INCOMING).plus(named.stack_size as i32)), (SAVE_AREA, save_area)]
        {
            let address: Reg = self.lea(Size::B64, address);
            self.store_int(Size::B64, list.plus(field), address);
        }
    }

    /// Stores the argument registers that no named parameter took, if the function reads its variable arguments.
    pub(super) fn save_variable_arguments(&mut self) {
        let (Some(area), named) = (self.entry.save_area, self.entry.arguments) else { return };
        for (index, &reg) in (0..).zip(named.rules.int_arguments).skip(named.ints_used) {
            self.store_int(Size::B64, area.plus(8 * index), reg);
        }
        let avoids_floats: bool = self.input.module.function_attrs(self.input.function).has(AttrKind::NoImplicitFloat);
        if !avoids_floats && !self.has_windows_lists() {
            for number in named.xmms_used..XMM_ARGUMENT_COUNT {
                self.store(
                    Type::FP128,
                    area.plus(SAVED_INTS_END + 16 * number as i32),
                    Reg::physical(Bank::Xmm, number),
                );
            }
        }
    }

    pub(super) fn select_va_arg(&mut self, list: Value, ty: Type) -> Reg {
        if self.has_windows_lists() {
            return self.refuse("`va_arg` in a `win64cc` function");
        }
        let list = Address::of(self.reg(list));
        let (place, done) = (self.out.new_reg(Bank::Int), self.new_block(1.0));
        if ty != Type::X86_FP80 {
            let (field, end, step) =
                if bank_of(ty) == Bank::Int { (NEXT_INT, SAVED_INTS_END, 8) } else { (NEXT_XMM, SAVED_XMMS_END, 16) };
            let (in_register, on_stack) = (self.new_block(0.75), self.new_block(0.25));
            let offset: Reg = self.load_int(Size::B32, list.plus(field));
            self.compare_immediate(Size::B32, offset, end);
            self.branch(Condition::Below, 0.75, in_register, on_stack);
            self.label(in_register);
            self.effect(x86::ADD.rm_immediate(Size::B32, step), Reg::NONE, list.plus(field), step);
            let saved: Reg = self.sum(Size::B64, offset, list.plus(SAVE_AREA));
            self.move_to(place, saved, Type::PTR);
            self.jump(done);
            self.label(on_stack);
        }
        let size: i32 = if self.context.scalar_bits(ty) > 64 { 16 } else { 8 };
        let next: Reg = self.load_int(Size::B64, list.plus(NEXT_ON_STACK));
        let padded: Reg = self.sum_immediate(Size::B64, next, size - 1);
        let aligned: Reg = self.alu_immediate(&x86::AND, Size::B64, padded, -size);
        let after: Reg = self.sum_immediate(Size::B64, aligned, size);
        self.store_int(Size::B64, list.plus(NEXT_ON_STACK), after);
        self.copy(place, aligned, Size::B64);
        self.fall_into(done);
        self.load(ty, Address::of(place))
    }
}
