//! `float` and `double` arithmetic and conversions, in SSE registers.

use iced_x86::Code::{self, *};
use ir_core::{Inst, Op, Type, Value};

use super::Selector;
use super::build::size_of;
use super::operand::Extension;
use crate::mir::x86::Encoding;
use crate::mir::{Reg, Rm, Size};

/// The code for `float` or for `double`, whichever `ty` is.
fn for_type(ty: Type, single: Code, double: Code) -> Code {
    if ty == Type::FLOAT { single } else { double }
}

impl Selector<'_> {
    pub(super) fn select_float(&mut self, inst: Inst) -> Reg {
        let (op, ty, operands) = (self.body[inst].op, self.body[inst].ty, self.body.operands(inst));
        let code: Code = match op {
            Op::FAdd => for_type(ty, Addss_xmm_xmmm32, Addsd_xmm_xmmm64),
            Op::FSub => for_type(ty, Subss_xmm_xmmm32, Subsd_xmm_xmmm64),
            Op::FMul => for_type(ty, Mulss_xmm_xmmm32, Mulsd_xmm_xmmm64),
            Op::FDiv => for_type(ty, Divss_xmm_xmmm32, Divsd_xmm_xmmm64),
            Op::FNeg => return self.mask_sign(Xorps_xmm_xmmm128, operands[0], 0),
            Op::FpExt => return self.in_place(Encoding::of(Cvtss2sd_xmm_xmmm32), operands[0], 0),
            Op::FpTrunc => return self.in_place(Encoding::of(Cvtsd2ss_xmm_xmmm64), operands[0], 0),
            Op::SiToFp => return self.int_to_float(operands[0], ty),
            Op::FpToSi => return self.float_to_int(operands[0], size_of(ty)),
            _ => return self.refuse(format!("`{}` on this type", op.opcode().spelling())),
        };
        self.sse_binary(code, op, operands[0], operands[1])
    }

    /// A two-operand SSE instruction that does `op`.
    pub(super) fn sse_binary(&mut self, code: Code, op: Op, left: Value, right: Value) -> Reg {
        let is_commutative: bool = op.is(ir_core::Properties::COMMUTATIVE);
        let (left, right) = if is_commutative { self.best_order(left, right) } else { (left, right) };
        let (left, right) = (self.reg(left), self.rm(right));
        self.xmm(
            if is_commutative { Encoding::of(code).commutative() } else { Encoding::of(code).tied() },
            left,
            right,
            0,
        )
    }

    /// A one-operand scalar instruction. It keeps the rest of its destination, and would wait for whatever wrote that
    /// last, so it works on a copy of the operand.
    pub(super) fn in_place(&mut self, encoding: Encoding, operand: Value, immediate: i32) -> Reg {
        let operand: Reg = self.reg(operand);
        self.xmm(encoding.commutative(), operand, operand, immediate)
    }

    /// Combines a float with its sign bit, after `flip` has been xored into that mask.
    pub(super) fn mask_sign(&mut self, code: Code, operand: Value, flip: u128) -> Reg {
        let bits: u32 = self.context.scalar_bits(self.type_of(operand));
        let signs: u128 = (1..=128 / bits).fold(0, |signs: u128, element| signs | 1 << (element * bits - 1));
        let (operand, mask) = (self.reg(operand), self.pooled_bytes(&(signs ^ flip).to_le_bytes()));
        self.xmm(Encoding::of(code).tied(), operand, mask, 0)
    }

    pub(super) fn absolute_float(&mut self, operand: Value) -> Reg {
        self.mask_sign(Andps_xmm_xmmm128, operand, u128::MAX)
    }

    pub(super) fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Reg {
        let (magnitude, sign) = (self.absolute_float(magnitude), self.mask_sign(Andps_xmm_xmmm128, sign, 0));
        self.xmm(Encoding::of(Orps_xmm_xmmm128).commutative(), magnitude, sign, 0)
    }

    pub(super) fn square_root(&mut self, operand: Value) -> Reg {
        let ty: Type = self.type_of(operand);
        self.in_place(Encoding::of(for_type(ty, Sqrtss_xmm_xmmm32, Sqrtsd_xmm_xmmm64)), operand, 0)
    }

    /// Rounds with SSE4.1, in the way that `mode` says.
    pub(super) fn round(&mut self, operand: Value, mode: i32) -> Reg {
        let code: Code = for_type(self.type_of(operand), Roundss_xmm_xmmm32_imm8, Roundsd_xmm_xmmm64_imm8);
        self.in_place(Encoding::of(code).with_byte(), operand, mode)
    }

    fn int_to_float(&mut self, operand: Value, ty: Type) -> Reg {
        let size: Size = size_of(self.type_of(operand));
        let source: Rm =
            if size < Size::B32 { self.extended(operand, Extension::Sign, size).into() } else { self.rm(operand) };
        let code: Code = match size {
            Size::B64 => for_type(ty, Cvtsi2ss_xmm_rm64, Cvtsi2sd_xmm_rm64),
            _ => for_type(ty, Cvtsi2ss_xmm_rm32, Cvtsi2sd_xmm_rm32),
        };
        let blank: Reg = self.zero_xmm();
        self.xmm(Encoding::new(code, size.at_least_32()).tied(), blank, source, 0)
    }

    fn float_to_int(&mut self, operand: Value, size: Size) -> Reg {
        let code: Code = match size {
            Size::B64 => for_type(self.type_of(operand), Cvttss2si_r64_xmmm32, Cvttsd2si_r64_xmmm64),
            _ => for_type(self.type_of(operand), Cvttss2si_r32_xmmm32, Cvttsd2si_r32_xmmm64),
        };
        let operand: Rm = self.rm(operand);
        self.int(Encoding::new(code, size.at_least_32()), Reg::NONE, operand, 0)
    }
}
