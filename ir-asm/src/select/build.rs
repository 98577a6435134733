//! Appending machine instructions. Those that have a result put it in a new register, and give that.

use ir_core::{Block, Type};

use super::Selector;
use crate::mir::x86::{self, Alu, Condition, Encoding, Shift, Special};
use crate::mir::{Address, Bank, BlockInfo, Kind, MachineInst, Reg, Rm, Size};

/// The size of a legal integer or pointer type.
#[inline]
pub(super) fn size_of(ty: Type) -> Size {
    Size::holding(ty.int_bits().unwrap_or(64))
}

impl Selector<'_> {
    #[inline]
    pub(super) fn push(&mut self, kind: Kind, dst: Reg, src: Reg, rm: Rm) {
        self.out.insts.push(MachineInst { kind, dst, src, rm, location: self.location });
    }

    /// An instruction without operands.
    pub(super) fn push_bare(&mut self, kind: Kind) {
        self.push(kind, Reg::NONE, Reg::NONE, Rm::None);
    }

    /// An instruction that writes no register operand.
    #[inline]
    pub(super) fn effect(&mut self, encoding: Encoding, src: Reg, rm: impl Into<Rm>, immediate: i32) {
        self.push(Kind::Plain(encoding, immediate), Reg::NONE, src, rm.into());
    }

    /// An instruction whose result is in an integer register.
    #[inline]
    pub(super) fn int(&mut self, encoding: Encoding, src: Reg, rm: impl Into<Rm>, immediate: i32) -> Reg {
        let dst: Reg = self.out.new_reg(Bank::Int);
        self.push(Kind::Plain(encoding, immediate), dst, src, rm.into());
        dst
    }

    /// An instruction whose result is in an xmm register.
    #[inline]
    pub(super) fn xmm(&mut self, encoding: Encoding, src: Reg, rm: impl Into<Rm>, immediate: i32) -> Reg {
        let dst: Reg = self.out.new_reg(Bank::Xmm);
        self.push(Kind::Plain(encoding, immediate), dst, src, rm.into());
        dst
    }

    #[inline]
    pub(super) fn copy(&mut self, dst: Reg, src: Reg, size: Size) {
        self.push(Kind::Copy(size), dst, src, Rm::None);
    }

    /// Takes a value out of a physical register.
    pub(super) fn copy_of(&mut self, physical: Reg, size: Size) -> Reg {
        let dst: Reg = self.out.new_reg(physical.physical_bank());
        self.copy(dst, physical, size);
        dst
    }

    /// Puts the value in `src` into `dst`. If the last instruction has just made `src`, it makes `dst` instead, so the
    /// caller must have no other use for such a `src`.
    #[inline]
    pub(super) fn move_to(&mut self, dst: Reg, src: Reg, ty: Type) {
        if ty == Type::X86_FP80 {
            return self.copy_x87(dst, src);
        }
        let is_newest: bool =
            src.virtual_index().is_some_and(|index| index >= self.first_fresh && index + 1 == self.out.banks.len());
        match self.out.insts[self.sequence_start..].last_mut() {
            Some(last)
                if is_newest
                    && last.dst == src
                    && !last.registers()[1..].iter().any(|&read| read == dst || read == src) =>
            {
                last.dst = dst;
                self.out.banks.pop();
            }
            _ => self.copy(dst, src, size_of(ty)),
        }
    }

    /// A number in a new register. May change the flags.
    pub(super) fn number(&mut self, value: u64) -> Reg {
        let dst: Reg = self.out.new_reg(Bank::Int);
        self.push(Kind::number(value), dst, Reg::NONE, Rm::None);
        dst
    }

    /// `left op right`, where the order matters or is not worth choosing.
    #[inline]
    pub(super) fn alu(&mut self, alu: &Alu, size: Size, left: Reg, right: impl Into<Rm>) -> Reg {
        self.int(alu.reg_rm(size).tied(), left, right, 0)
    }

    /// `left op value`.
    #[inline]
    pub(super) fn alu_immediate(&mut self, alu: &Alu, size: Size, left: Reg, value: i32) -> Reg {
        self.int(alu.rm_immediate(size, value).tied(), left, Rm::None, value)
    }

    /// `left + right`, leaving no flags that can be used.
    pub(super) fn sum(&mut self, size: Size, left: Reg, right: impl Into<Rm>) -> Reg {
        self.int(x86::ADD.reg_rm(size).commutative().special(Special::Sum), left, right, 0)
    }

    /// `left + value`, leaving no flags that can be used.
    pub(super) fn sum_immediate(&mut self, size: Size, left: Reg, value: i32) -> Reg {
        self.int(x86::ADD.rm_immediate(size, value).tied().special(Special::Sum), left, Rm::None, value)
    }

    /// A one-operand instruction such as `neg`.
    pub(super) fn unary(&mut self, family: &x86::Family, size: Size, operand: Reg) -> Reg {
        self.int(Encoding::sized(family, size).tied(), operand, Rm::None, 0)
    }

    pub(super) fn shift(&mut self, shift: &Shift, size: Size, operand: Reg, count: u32) -> Reg {
        self.int(shift.by_immediate(size), operand, Rm::None, (count % size.bits()) as i32)
    }

    pub(super) fn lea(&mut self, size: Size, address: Address) -> Reg {
        let is_constant: bool = address.base == Reg::NONE && address.index == Reg::NONE;
        let special: Special = if is_constant { Special::Constant } else { Special::None };
        self.int(Encoding::sized(&x86::LEA, size).special(special), Reg::NONE, address, 0)
    }

    /// Loads `size` bits into a register that is zero above them.
    pub(super) fn load_int(&mut self, size: Size, from: impl Into<Rm>) -> Reg {
        self.int(x86::zero_extension(size), Reg::NONE, from, 0)
    }

    pub(super) fn store_int(&mut self, size: Size, address: Address, value: Reg) {
        self.effect(x86::MOV.rm_reg(size), value, address, 0);
    }

    pub(super) fn store_immediate(&mut self, size: Size, address: Address, value: i32) {
        self.effect(x86::MOV.rm_immediate(size, value), Reg::NONE, address, value);
    }

    /// Sets the flags by `left - value`.
    pub(super) fn compare_immediate(&mut self, size: Size, left: impl Into<Rm>, value: i32) {
        let special: Special = if value == 0 { Special::CompareZero } else { Special::None };
        self.effect(x86::CMP.rm_immediate(size, value).special(special), Reg::NONE, left, value);
    }

    /// 1 in the low byte if the flags meet the condition, and 0 if not.
    pub(super) fn flag(&mut self, condition: Condition) -> Reg {
        self.int(condition.set(), Reg::NONE, Rm::None, 0)
    }

    /// A machine block that runs `share` times as often as the current IR block.
    pub(super) fn new_block(&mut self, share: f32) -> Block {
        let current: BlockInfo = self.out.blocks[self.block];
        self.out.blocks.push(BlockInfo { frequency: current.frequency * share.max(f32::EPSILON), ..current })
    }

    /// Begins a block. The one before must have ended.
    pub(super) fn label(&mut self, block: Block) {
        self.push_bare(Kind::Label(block));
    }

    pub(super) fn jump(&mut self, target: Block) {
        self.push_bare(Kind::Jump(target));
    }

    /// Ends the block with a jump to `target`, and begins that.
    pub(super) fn fall_into(&mut self, target: Block) {
        self.jump(target);
        self.label(target);
    }

    /// Ends the block by going to `taken` if the flags meet the condition, which they do with this probability.
    pub(super) fn branch(&mut self, condition: Condition, probability: f32, taken: Block, other: Block) {
        let likelihood = (probability * f32::from(u16::MAX)) as u16;
        self.push_bare(Kind::Branch { condition, likelihood, targets: [taken, other] });
    }
}
