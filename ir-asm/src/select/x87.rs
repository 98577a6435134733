//! `x86_fp80`. Values live in frame slots, and the x87 stack is empty between IR instructions.

use iced_x86::Code::{self, *};
use ir_core::{Constant, Inst, Op, Type, Value};

use super::Selector;
use super::operand::Extension;
use crate::mir::x86::{self, Encoding, Special};
use crate::mir::{Address, Reg, Rm, Size};

/// The bits of the control word that make conversions round toward zero.
const ROUND_TOWARD_ZERO: i32 = 0xc00;

fn slot_address(slot: Reg) -> Address {
    // Anything but a slot is the dummy of a refused instruction.
    slot.slot().map_or(Address::ZERO, Address::anchored)
}

impl Selector<'_> {
    /// An operation whose result or operand is an `x86_fp80`.
    pub(super) fn select_x87(&mut self, inst: Inst) -> Reg {
        let (op, ty, operands) = (self.body[inst].op, self.body[inst].ty, self.body.operands(inst));
        let code: Code = match op {
            Op::FAdd => Faddp_sti_st0,
            Op::FSub => Fsubp_sti_st0,
            Op::FMul => Fmulp_sti_st0,
            Op::FDiv => Fdivp_sti_st0,
            Op::FNeg => return self.x87_unary(Fchs, operands[0]),
            Op::FpExt | Op::SiToFp => return self.convert_to_x87(operands[0]),
            Op::FpTrunc | Op::FpToSi => return self.convert_from_x87(operands[0], ty),
            _ => return self.refuse(format!("`{}` on `x86_fp80`", op.opcode().spelling())),
        };
        operands.iter().for_each(|&operand| self.push_x87(operand));
        self.x87(code, Special::St1St0);
        self.pop_x87()
    }

    pub(super) fn x87_unary(&mut self, code: Code, operand: Value) -> Reg {
        self.push_x87(operand);
        self.x87(code, Special::None);
        self.pop_x87()
    }

    /// Sets the flags as `ucomisd` would.
    pub(super) fn compare_x87(&mut self, left: Value, right: Value) {
        self.push_x87(right);
        self.push_x87(left);
        self.x87(Fucomip_st0_sti, Special::St0St1);
        self.discard_x87();
    }

    fn convert_to_x87(&mut self, operand: Value) -> Reg {
        let (ty, slot) = (self.type_of(operand), self.scratch_slot(8));
        let (ty, value, code) = match ty {
            Type::FLOAT => (ty, self.reg(operand), Fld_m32fp),
            Type::DOUBLE => (ty, self.reg(operand), Fld_m64fp),
            _ => (Type::I64, self.extended(operand, Extension::Sign, Size::B64), Fild_m64int),
        };
        self.store(ty, slot, value);
        self.x87_memory(code, slot);
        self.pop_x87()
    }

    fn convert_from_x87(&mut self, operand: Value, ty: Type) -> Reg {
        let slot: Address = self.scratch_slot(16);
        self.push_x87(operand);
        match ty {
            Type::FLOAT => self.x87_memory(Fstp_m32fp, slot),
            Type::DOUBLE => self.x87_memory(Fstp_m64fp, slot),
            _ => {
                let (saved, changed) = (slot.plus(8), slot.plus(10));
                self.x87_memory(Fnstcw_m2byte, saved);
                let control: Reg = self.load_int(Size::B16, saved);
                let control: Reg = self.alu_immediate(&x86::OR, Size::B32, control, ROUND_TOWARD_ZERO);
                self.store_int(Size::B16, changed, control);
                self.x87_memory(Fldcw_m2byte, changed);
                self.x87_memory(Fistp_m64int, slot);
                self.x87_memory(Fldcw_m2byte, saved);
            }
        }
        self.load(ty, slot)
    }

    /// The rounding mode as `FLT_ROUNDS` numbers it. `fesetround` keeps the x87's and SSE's the same.
    pub(super) fn rounding_mode(&mut self) -> Reg {
        /// Two bits for each of the machine's modes, lowest first: to nearest, down, up, toward zero.
        const C_MODES: u64 = 0b00_10_11_01;
        let slot: Address = self.scratch_slot(2);
        self.x87_memory(Fnstcw_m2byte, slot);
        let control: Reg = self.load_int(Size::B16, slot);
        let mode: Reg = self.alu_immediate(&x86::AND, Size::B32, control, ROUND_TOWARD_ZERO);
        let (position, modes) = (self.shift(&x86::SHR, Size::B32, mode, 9), self.number(C_MODES));
        self.copy(Reg::RCX, position, Size::B32);
        let shifted: Reg = self.int(x86::SHR.by_cl(Size::B32), modes, Rm::None, 0);
        self.alu_immediate(&x86::AND, Size::B32, shifted, 0b11)
    }

    pub(super) fn x87_constant(&mut self, constant: Constant) -> Reg {
        self.push_x87(constant.into());
        self.pop_x87()
    }

    pub(super) fn copy_x87(&mut self, dst: Reg, src: Reg) {
        // A slot that has just been filled for this alone need not be.
        let is_newest: bool = src.slot() == self.entry.newest_x87_slot;
        match self.out.insts[self.sequence_start..].last_mut() {
            Some(last) if is_newest && last.rm == slot_address(src).into() => last.rm = slot_address(dst).into(),
            _ => {
                self.push_x87_slot(src);
                self.pop_x87_to(slot_address(dst));
            }
        }
    }

    pub(super) fn push_x87(&mut self, value: Value) {
        let address: Option<Address> = match (self.foldable_load(value), self.without_aliases(value).as_constant()) {
            (Some(pointer), _) => Some(self.address(pointer)),
            (_, Some(constant)) => self.pooled(constant),
            _ => Some(slot_address(self.reg(value))),
        };
        match address {
            Some(address) => self.push_x87_from(address),
            None => _ = self.refuse("an `x86_fp80` constant that depends on an address"),
        }
    }

    pub(super) fn push_x87_slot(&mut self, slot: Reg) {
        self.push_x87_from(slot_address(slot));
    }

    pub(super) fn push_x87_from(&mut self, address: Address) {
        self.x87_memory(Fld_m80fp, address);
    }

    /// Pops into a new slot.
    pub(super) fn pop_x87(&mut self) -> Reg {
        let slot: Address = self.scratch_slot(16);
        self.entry.newest_x87_slot = Some(slot.anchor);
        self.pop_x87_to(slot);
        Reg::in_slot(slot.anchor)
    }

    pub(super) fn pop_x87_to(&mut self, address: Address) {
        self.x87_memory(Fstp_m80fp, address);
    }

    pub(super) fn discard_x87(&mut self) {
        self.x87(Fstp_sti, Special::St0);
    }

    fn x87(&mut self, code: Code, operands: Special) {
        self.effect(Encoding::of(code).special(operands), Reg::NONE, Rm::None, 0);
    }

    pub(super) fn x87_memory(&mut self, code: Code, address: Address) {
        self.effect(Encoding::of(code), Reg::NONE, address, 0);
    }
}
