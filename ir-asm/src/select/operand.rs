//! IR values as operands: in a register, in memory or as an immediate, extended if need be.

use ir_core::{Align, ConstantKind, EntityRef, Inst, Op, Type, Value, ValueKind};

use super::build::size_of;
use super::{Selector, ValueState};
use crate::abi::bank_of;
use crate::mir::{Address, Bank, Reg, Rm, Size, SlotPurpose, x86};

/// How many casts in a row are seen through, so that a long chain costs no more than its length.
const MAX_ALIASES: usize = 4;
const MAX_PHI_INPUTS_EXAMINED: usize = 4;

/// What fills the bits above a narrow integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extension {
    Zero,
    Sign,
}

impl Selector<'_> {
    #[inline]
    pub(super) fn state(&self, inst: Inst) -> ValueState {
        self.scratch.values[inst.index()]
    }

    /// A register that holds `value`. Making a constant may change the flags.
    #[inline]
    pub(super) fn reg(&mut self, value: Value) -> Reg {
        match self.without_aliases(value).kind() {
            ValueKind::Constant(constant) => self.constant_reg(constant),
            ValueKind::Inst(inst) => self.inst_reg(inst),
        }
    }

    fn inst_reg(&mut self, inst: Inst) -> Reg {
        match self.body[inst].op {
            Op::ExtractValue => {
                let operands: &[Value] = self.body.operands(inst);
                let (tuple, index) =
                    operands[0].as_inst().zip(self.context.as_unsigned(operands[1])).expect("a legal `extractvalue`");
                self.member_home(tuple, index as u32)
            }
            Op::Alloca(..) | Op::Param if let Some(address) = self.frame_address(inst) => self.lea(Size::B64, address),
            _ => self.home(inst),
        }
    }

    /// The register or slot that an instruction's result goes to, which is needed from now on.
    #[inline]
    pub(super) fn home(&mut self, inst: Inst) -> Reg {
        if !self.state(inst).is_needed {
            let home: Reg = self.new_home(self.body[inst].ty);
            let state: &mut ValueState = &mut self.scratch.values[inst.index()];
            (state.home, state.is_needed) = (home, true);
        }
        self.state(inst).home
    }

    /// A new register or slot for a value of this type.
    #[inline]
    pub(super) fn new_home(&mut self, ty: Type) -> Reg {
        if ty == Type::X86_FP80 { Reg::in_slot(self.scratch_slot(16).anchor) } else { self.out.new_reg(bank_of(ty)) }
    }

    /// The home of one result of an instruction that has several.
    pub(super) fn member_home(&mut self, tuple: Inst, index: u32) -> Reg {
        if let Some(home) = self.needed_result(tuple, index) {
            return home;
        }
        let home: Reg = self.new_home(self.context.member_type(self.body[tuple].ty, index.into()).unwrap_or(Type::I64));
        self.scratch.values[tuple.index()].is_needed = true;
        self.scratch.members.insert((tuple, index), home);
        home
    }

    /// The home of an instruction's only result or of one of several, if anything needs it.
    pub(super) fn needed_result(&self, inst: Inst, index: u32) -> Option<Reg> {
        match self.state(inst) {
            ValueState { is_needed: false, .. } => None,
            _ if self.body[inst].ty.is_struct() => self.scratch.members.get(&(inst, index)).copied(),
            state => Some(state.home),
        }
    }

    /// Gives one of an instruction's results its value, if anything needs it.
    pub(super) fn set_result(&mut self, inst: Inst, index: u32, value: Reg, ty: Type) {
        if let Some(home) = self.needed_result(inst, index) {
            self.move_to(home, value, ty);
        }
    }

    /// The value whose register serves for `value` too, because the casts between them need no code.
    #[inline]
    pub(super) fn without_aliases(&self, mut value: Value) -> Value {
        for _ in 0..MAX_ALIASES {
            match value.as_inst().and_then(|inst| self.alias_source(inst)) {
                Some(source) => value = source,
                None => break,
            }
        }
        value
    }

    #[inline]
    fn alias_source(&self, inst: Inst) -> Option<Value> {
        let (ty, source) = (self.body[inst].ty, || self.body.operands(inst)[0]);
        let is_free: bool = match self.body[inst].op {
            Op::Trunc | Op::PtrToInt | Op::PtrToAddr => ty.is_int() && ty != Type::I1,
            Op::IntToPtr => self.type_of(source()) == Type::I64,
            Op::BitCast => ty != Type::X86_FP80 && bank_of(ty) == bank_of(self.type_of(source())),
            Op::Freeze => ty != Type::I1,
            Op::ZExt => !source().is_constant() && self.is_zero_extended(source()),
            _ => false,
        };
        is_free.then(source)
    }

    /// Whether the register of an integer is sure to be zero above it.
    pub(super) fn is_zero_extended(&self, value: Value) -> bool {
        match value.as_inst() {
            Some(phi) if self.body[phi].op == Op::Phi => {
                let inputs: &[Value] = self.body.operands(phi);
                inputs.len() <= MAX_PHI_INPUTS_EXAMINED && inputs.iter().all(|&input| self.is_made_zero_extended(input))
            }
            _ => self.is_made_zero_extended(value),
        }
    }

    /// The selection of each instruction that this accepts must keep the promise.
    fn is_made_zero_extended(&self, value: Value) -> bool {
        let Some(inst) = value.as_inst() else { return self.context.as_unsigned(value).is_some() };
        let ty: Type = self.body[inst].ty;
        match self.body[inst].op {
            _ if !ty.is_int() => false,
            Op::Load(_) | Op::ZExt | Op::LShr => true,
            Op::And if self.context.as_unsigned(self.body.operands(inst)[1]).is_some() => true,
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::AShr | Op::SExt | Op::Select => {
                ty == Type::I32
            }
            _ => false,
        }
    }

    /// The instruction that `value` is, if the current one may as well absorb it: it has no other use, and is in this
    /// block, so that no work moves into a loop.
    #[inline]
    pub(super) fn absorbable(&self, value: Value) -> Option<Inst> {
        value
            .as_inst()
            .filter(|&inst| matches!(self.state(inst), ValueState { uses: 1, block, .. } if block == self.block))
    }

    /// The operands of `value`, if it is an absorbable instruction with this operation.
    #[inline]
    pub(super) fn absorbable_operands(&self, value: Value, op: Op) -> Option<[Value; 2]> {
        let inst: Inst = self.absorbable(value).filter(|&inst| self.body[inst].op == op)?;
        self.body.operands(inst).try_into().ok()
    }

    /// The address that `value` is loaded from, if that load can be part of the current instruction.
    #[inline]
    pub(super) fn foldable_load(&self, value: Value) -> Option<Value> {
        let inst: Inst = value.as_inst()?;
        let Op::Load(access) = self.body[inst].op else { return None };
        let state: ValueState = self.state(inst);
        let is_aligned: bool = access.align.bytes() >= 16 || self.body[inst].ty != Type::FP128;
        (state.uses == 1 && state.epoch == self.epoch && access.is_plain() && is_aligned)
            .then(|| self.body.operands(inst)[0])
    }

    /// `value` as an operand that is read at exactly its own size: in memory if that saves an instruction.
    #[inline]
    pub(super) fn rm(&mut self, value: Value) -> Rm {
        if let Some(pointer) = self.foldable_load(value) {
            return self.address(pointer).into();
        }
        match value.as_constant() {
            Some(constant) if let Some(address) = self.constant_operand(constant) => address.into(),
            _ => self.reg(value).into(),
        }
    }

    /// An integer as an operand that is read at `size`, which may be more than its own.
    #[inline]
    pub(super) fn rm_at(&mut self, value: Value, size: Size) -> Rm {
        if size_of(self.type_of(value)) >= size { self.rm(value) } else { self.reg(value).into() }
    }

    /// The operands of a commutative operation, in the order that lets the most be absorbed on the right.
    #[inline]
    pub(super) fn best_order(&self, left: Value, right: Value) -> (Value, Value) {
        let is_better_swapped: bool = !right.is_constant()
            && (left.is_constant() || (self.foldable_load(left).is_some() && self.foldable_load(right).is_none()));
        if is_better_swapped { (right, left) } else { (left, right) }
    }

    /// An integer or pointer constant that fits an immediate, sign-extended; `true` is 1.
    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let constant = value.as_constant()?;
        match self.context.as_signed(constant) {
            Some(number) if self.context.constant_type(constant) == Type::I1 => Some(i32::from(number != 0)),
            Some(number) => number.try_into().ok(),
            None => {
                let is_blank: bool = matches!(
                    self.context.constant_kind(constant),
                    ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison
                );
                (is_blank && bank_of(self.context.constant_type(constant)) == Bank::Int).then_some(0)
            }
        }
    }

    /// A register that holds an integer extended to `size`, or to 32 bits if that is more.
    pub(super) fn extended(&mut self, value: Value, extension: Extension, size: Size) -> Reg {
        let (ty, size) = (self.type_of(value), size.at_least_32());
        let from: Size = size_of(ty);
        if from >= size || (extension == Extension::Zero && self.is_zero_extended(value)) {
            return self.reg(value);
        }
        match (extension, self.context.as_signed(value)) {
            (Extension::Sign, Some(number)) => self.number(ir_core::zero_extend(number as u64, size.bits())),
            (Extension::Sign, None) if ty == Type::I1 => {
                let bit: Reg = self.extended(value, Extension::Zero, size);
                self.unary(&x86::NEG, size, bit)
            }
            (Extension::Sign, None) => {
                let narrow: Rm = self.rm(value);
                self.int(x86::sign_extension(from, size), Reg::NONE, narrow, 0)
            }
            (Extension::Zero, _) => {
                let narrow: Rm = self.rm(value);
                self.load_int(from, narrow)
            }
        }
    }

    /// A new piece of the frame for passing a value through memory.
    pub(super) fn scratch_slot(&mut self, size: u64) -> Address {
        Address::anchored(self.out.new_slot(
            size,
            Align::at_least(size.min(16)),
            SlotPurpose::Local(SlotPurpose::ALWAYS),
        ))
    }
}
