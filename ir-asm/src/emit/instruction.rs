//! Turns one allocated machine instruction into iced-x86's.

use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

use super::Emitter;
use super::vex::{self, Vex};
use crate::assembler::{Reach, Reference};
use crate::mir::x86::{self, Encoding, Form, Immediate, Special};
use crate::mir::{Address, AnchorData, Bank, MachineInst, Reg, Rm, Size};
use crate::target::Features;

/// The integer registers at each size, then the xmm registers.
const REGISTERS: [[Register; 16]; 5] = {
    use Register::*;
    [
        [AL, CL, DL, BL, SPL, BPL, SIL, DIL, R8L, R9L, R10L, R11L, R12L, R13L, R14L, R15L],
        [AX, CX, DX, BX, SP, BP, SI, DI, R8W, R9W, R10W, R11W, R12W, R13W, R14W, R15W],
        [EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, R8D, R9D, R10D, R11D, R12D, R13D, R14D, R15D],
        [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15],
        [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15],
    ]
};

/// iced's name for a physical register at a size; no register for [`Reg::NONE`].
#[inline]
pub(super) fn register(reg: Reg, size: Size) -> Register {
    match reg.physical_bank() {
        _ if reg == Reg::NONE => Register::None,
        Bank::Int => REGISTERS[size as usize][reg.number() as usize],
        Bank::Xmm => REGISTERS[4][reg.number() as usize],
    }
}

#[inline]
pub(super) fn of_code(code: Code) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    instruction
}

/// An instruction whose operands are being added.
struct Builder {
    instruction: Instruction,
    operand_count: u32,
    reference: Option<Reference>,
}

impl Builder {
    #[inline]
    fn register(&mut self, register: Register) {
        if register != Register::None {
            self.instruction.set_op_register(self.operand_count, register);
            self.add(OpKind::Register);
        }
    }

    #[inline]
    fn add(&mut self, kind: OpKind) {
        self.instruction.set_op_kind(self.operand_count, kind);
        self.operand_count += 1;
    }

    #[inline]
    fn immediate(&mut self, encoding: Encoding, value: i32) {
        let kind: OpKind = match (encoding.immediate, encoding.size) {
            (Immediate::None, _) => return,
            (Immediate::Byte, _) | (_, Size::B8) => OpKind::Immediate8,
            (Immediate::Short, Size::B16) => OpKind::Immediate8to16,
            (Immediate::Short, Size::B32) => OpKind::Immediate8to32,
            (Immediate::Short, Size::B64) => OpKind::Immediate8to64,
            (Immediate::Full, Size::B16) => OpKind::Immediate16,
            (Immediate::Full, Size::B32) => OpKind::Immediate32,
            (Immediate::Full, Size::B64) => OpKind::Immediate32to64,
        };
        self.add(kind);
        self.instruction.set_immediate_i32(self.operand_count - 1, value);
    }
}

impl Emitter<'_> {
    pub(super) fn plain(&mut self, encoding: Encoding, inst: &MachineInst, immediate: i32) {
        let (dst, src, rm) = (inst.dst, inst.src, inst.rm);
        match (encoding.form, encoding.special, rm) {
            (_, Special::TestZero, Rm::Reg(reg)) if self.flags_describe == Some((reg, encoding.size)) => {}
            (_, Special::TestZero | Special::CompareZero, Rm::Reg(reg)) if reg.is_physical() => {
                self.encode(x86::TEST.rm_reg(encoding.size), Reg::NONE, reg, rm, 0);
            }
            (Form::Commutative, _, Rm::Reg(other)) if other == dst => {
                self.encode(encoding, dst, Reg::NONE, src.into(), immediate)
            }
            (_, Special::Mask, Rm::Memory(slot)) => self.move_mask(encoding, Register::K0 + immediate, slot),
            (_, Special::Lane, _) => self.move_lane(encoding.code, inst, immediate),
            (Form::Tied, Special::FactorInXmm0, _) => {
                if dst != src {
                    self.copy(dst, src, encoding.size);
                }
                self.encode(encoding, dst, Reg::XMM0, rm, immediate);
            }
            (_, Special::SelfOperands, _) => self.encode(encoding, dst, Reg::NONE, dst.into(), 0),
            (_, Special::Sum, _) if self.emit_short_sum(encoding.size, inst, immediate) => {}
            (Form::Tied | Form::Commutative, ..)
                if src.is_physical()
                    && let Some(Vex { code, is_three_address: true }) = self.vex_form(encoding.code, rm) =>
            {
                self.encode(Encoding { code, form: Form::Plain, ..encoding }, dst, src, rm, immediate);
            }
            (Form::Tied | Form::Commutative, ..) => {
                if dst != src {
                    self.copy(dst, src, encoding.size);
                }
                self.encode(encoding, dst, Reg::NONE, rm, immediate);
            }
            _ => self.encode(encoding, dst, src, rm, immediate),
        }
    }

    /// What stands for an SSE instruction in a function that has AVX.
    #[inline]
    fn vex_form(&self, code: Code, rm: Rm) -> Option<Vex> {
        match rm {
            _ if !self.features.contains(Features::AVX) => None,
            Rm::Reg(reg) if reg.slot().is_some() => vex::on_memory(code),
            Rm::Memory(_) => vex::on_memory(code),
            _ => vex::on_registers(code),
        }
    }

    /// Inserts `rm` into `src` if there is one, or else extracts from `src` into `dst`.
    fn move_lane(&mut self, code: Code, inst: &MachineInst, lane: i32) {
        let wide: Register = (if lane == 1 { Register::YMM0 } else { Register::ZMM0 }) + inst.src.number();
        let instruction = match inst.rm {
            Rm::Reg(value) => Instruction::with4(code, wide, wide, register(value, Size::B64), lane),
            _ => Instruction::with3(code, register(inst.dst, Size::B64), wide, lane),
        };
        self.assembler.emit(&instruction.expect("the operands fit"));
    }

    fn move_mask(&mut self, encoding: Encoding, mask: Register, slot: Address) {
        let mut builder = Builder { instruction: of_code(encoding.code), operand_count: 0, reference: None };
        let [before, after] =
            if encoding.form == Form::Reversed { [Register::None, mask] } else { [mask, Register::None] };
        builder.register(before);
        self.add_memory(&mut builder, slot);
        builder.register(after);
        self.assembler.emit(&builder.instruction);
    }

    /// Emits an addition as `lea`, `inc` or `dec` where that is shorter, and returns whether it did.
    fn emit_short_sum(&mut self, size: Size, inst: &MachineInst, immediate: i32) -> bool {
        let (dst, src) = (inst.dst, inst.src);
        let (family, rm): (&x86::Family, Rm) = match (inst.rm, immediate) {
            (Rm::None, 1) if dst == src => (&x86::INC, Rm::None),
            (Rm::None, -1) if dst == src => (&x86::DEC, Rm::None),
            _ if dst == src || !src.is_physical() => return false,
            (Rm::None, _) => (&x86::LEA, Address::of(src).plus(immediate).into()),
            (Rm::Reg(other), _) if other.is_physical() => (&x86::LEA, Address::indexed(src, other, 1).into()),
            _ => return false,
        };
        self.encode(Encoding::sized(family, size), dst, Reg::NONE, rm, 0);
        true
    }

    /// A move between two registers of one bank, or between a register and a slot, which always holds all of it.
    pub(super) fn copy(&mut self, dst: Reg, src: Reg, size: Size) {
        let flags_describe = self.flags_describe.filter(|&(reg, _)| reg != dst);
        match (dst.is_physical(), if dst.is_physical() { dst } else { src }.physical_bank()) {
            (true, Bank::Int) => self.encode(x86::MOV.reg_rm(size.at_least_32()), dst, Reg::NONE, src.into(), 0),
            (false, Bank::Int) => self.encode(x86::MOV.rm_reg(Size::B64), Reg::NONE, src, dst.into(), 0),
            (true, Bank::Xmm) => self.encode(Encoding::of(Code::Movaps_xmm_xmmm128), dst, Reg::NONE, src.into(), 0),
            (false, Bank::Xmm) => {
                self.encode(Encoding::of(Code::Movaps_xmmm128_xmm).reversed(), Reg::NONE, src, dst.into(), 0)
            }
        }
        self.flags_describe = flags_describe;
    }

    /// Sets a register to zero in the shortest way, which may change the flags.
    pub(super) fn clear(&mut self, dst: Reg) {
        self.encode(x86::XOR.reg_rm(Size::B32), dst, Reg::NONE, dst.into(), 0);
    }

    /// Loads a number into an integer register or a slot, without changing the flags.
    pub(super) fn number(&mut self, dst: Reg, value: u64) {
        if dst.is_physical() && u32::try_from(value).is_ok() {
            self.encode(
                Encoding::of(Code::Mov_r32_imm32).immediate(Immediate::Full),
                dst,
                Reg::NONE,
                Rm::None,
                value as i32,
            );
        } else if let Ok(value) = i32::try_from(value as i64) {
            self.encode(x86::MOV.rm_immediate(Size::B64, value), Reg::NONE, Reg::NONE, dst.into(), value);
        } else {
            let mut instruction: Instruction = of_code(Code::Mov_r64_imm64);
            instruction.set_op0_register(register(dst, Size::B64));
            instruction.set_op1_kind(OpKind::Immediate64);
            instruction.set_immediate64(value);
            self.assembler.emit(&instruction);
            self.flags_describe = None;
        }
    }

    /// An indirect call or jump.
    pub(super) fn transfer(&mut self, code: Code, inst: &MachineInst) {
        self.encode(Encoding::new(code, Size::B64), Reg::NONE, Reg::NONE, inst.rm, 0);
    }

    /// An instruction without operands.
    pub(super) fn bare(&mut self, code: Code) {
        self.assembler.emit(&of_code(code));
    }

    /// Emits exactly one instruction.
    pub(super) fn encode(&mut self, encoding: Encoding, dst: Reg, src: Reg, rm: Rm, immediate: i32) {
        let mut builder = Builder { instruction: of_code(encoding.code), operand_count: 0, reference: None };
        let is_source_last: bool = matches!(encoding.form, Form::Reversed | Form::SourceLast);
        builder.register(register(dst, encoding.size));
        if let Some(vex) = self.vex_form(encoding.code, rm) {
            builder.instruction.set_code(vex.code);
            builder.register(register(if vex.is_three_address { dst } else { Reg::NONE }, encoding.size));
        }
        if !is_source_last {
            builder.register(register(src, encoding.size));
        }
        match rm {
            Rm::Memory(address) => self.add_memory(&mut builder, address),
            Rm::Reg(reg) => match reg.slot() {
                Some(slot) => self.add_memory(&mut builder, Address::anchored(slot)),
                None => builder.register(register(reg, encoding.rm_size)),
            },
            Rm::None => {}
        }
        if is_source_last {
            builder.register(register(src, encoding.size));
        }
        match encoding.special {
            Special::CountInCl => builder.register(Register::CL),
            Special::St0 => builder.register(Register::ST0),
            Special::St0St1 => {
                [Register::ST0, Register::ST1].into_iter().for_each(|register| builder.register(register))
            }
            Special::St1St0 => {
                [Register::ST1, Register::ST0].into_iter().for_each(|register| builder.register(register))
            }
            Special::Locked | Special::LockedRax => builder.instruction.set_has_lock_prefix(true),
            _ => {}
        }
        builder.immediate(encoding, immediate);
        match builder.reference {
            Some(reference) => self.assembler.emit_referring(&builder.instruction, reference),
            None => self.assembler.emit(&builder.instruction),
        }
        use Mnemonic::{Add, And, Dec, Inc, Neg, Or, Sub, Xor};
        let sets_flags: bool = matches!(encoding.code.mnemonic(), Add | Sub | And | Or | Xor | Neg | Inc | Dec);
        self.flags_describe = sets_flags.then_some((dst, encoding.size));
    }

    #[inline]
    fn add_memory(&self, builder: &mut Builder, address: Address) {
        let (mut base, mut displacement) = (register(address.base, Size::B64), i64::from(address.displacement));
        match self.function.anchors[address.anchor] {
            AnchorData::None => {}
            AnchorData::Segment(segment) => builder.instruction.set_segment_prefix(segment),
            AnchorData::Symbol(reference) => {
                let addend: i64 = reference.addend + std::mem::take(&mut displacement);
                builder.reference = Some(Reference { addend, ..reference });
                base = if matches!(reference.reach, Reach::TpOffset) { base } else { Register::RIP };
            }
            AnchorData::Incoming | AnchorData::AboveOutgoing | AnchorData::Slot(_) => {
                let place: Address = self.frame.address(address.anchor);
                base = register(place.base, Size::B64);
                displacement += i64::from(place.displacement);
            }
        }
        let is_long: bool = builder.reference.is_some() || base == Register::None;
        let instruction: &mut Instruction = &mut builder.instruction;
        instruction.set_memory_base(base);
        instruction.set_memory_index(register(address.index, Size::B64));
        instruction.set_memory_index_scale(address.scale.into());
        instruction.set_memory_displacement64(displacement as u64);
        // iced takes 1 to mean as short as will do, and 8 to mean four bytes in a 64-bit address.
        instruction.set_memory_displ_size(if is_long { 8 } else { u32::from(displacement != 0) });
        builder.add(OpKind::Memory);
    }
}
