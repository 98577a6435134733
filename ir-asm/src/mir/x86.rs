//! The x86 instructions that selection uses, as iced-x86 codes with the shape of their operands.
//!
//! iced can describe any code's operands, but building that table takes longer than compiling a small file.

use iced_x86::Code::{self, *};
use iced_x86::ConditionCode;
use ir_core::Intrinsic;

use super::{Reg, RegSet, Size};

/// How `dst`, `src` and `rm` become an x86 instruction's operands. An immediate comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `op dst, src, rm`, less those that are absent.
    Plain,
    /// `op rm, src`.
    Reversed,
    /// `op dst, rm, src`.
    SourceLast,
    /// `mov dst, src` if they differ, then `op dst, rm`.
    Tied,
    /// As `Tied`, and `src` and `rm` may change places.
    Commutative,
}

/// How an immediate is stored and extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Immediate {
    None,
    /// One byte that is not extended.
    Byte,
    /// One byte, sign-extended to the operation's size.
    Short,
    /// The operation's size, up to four bytes.
    Full,
}

/// What else there is to know about an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    None,
    /// It has no register operands, gives the same value wherever it stands, and leaves the flags alone.
    Constant,
    /// As `Constant`, and `dst` is both of its operands, whose value does not matter.
    SelfOperands,
    /// An addition whose flags nobody reads, so it can be a `lea`.
    Sum,
    /// A comparison of `rm` with zero.
    CompareZero,
    /// As `CompareZero`, and only the zero and sign flags are read, so the flags of the instruction before may do.
    TestZero,
    /// The last operand is `cl`.
    CountInCl,
    /// `rdx` becomes the sign of `rax`.
    SpreadSign,
    /// Reads `rax`, and writes `rdx` and `rax`.
    Multiply,
    /// Reads and writes `rdx` and `rax`.
    Divide,
    /// Writes `rdx` and `rax`.
    Counter,
    /// Reads `rcx`, and writes `rdx` and `rax`.
    NumberedCounter,
    /// The last operand is `xmm0`, though it is not written out.
    ReadsXmm0,
    /// The operand after `dst` is `xmm0`.
    FactorInXmm0,
    /// It moves the lane that its immediate names into or out of `src`, which is a `ymm` or `zmm` register.
    Lane,
    /// The operand besides memory is the mask register whose number stands in place of an immediate.
    Mask,
    /// An SSE4.2 search, which writes `rcx` or `xmm0`.
    Search,
    /// As `Search`, and reads `rdx` and `rax`.
    SearchWithLengths,
    Locked,
    /// Locked, and reads and writes `rax`.
    LockedRax,
    /// The operands are these x87 registers.
    St0,
    St0St1,
    St1St0,
}

impl Special {
    /// The registers that it reads and writes without their being operands.
    #[inline]
    pub fn implicit_registers(self) -> (RegSet, RegSet) {
        const RAX: RegSet = RegSet::of(&[Reg::RAX]);
        const RCX_XMM0: RegSet = RegSet::of(&[Reg::RCX, Reg::XMM0]);
        const RDX_RAX: RegSet = RegSet::of(&[Reg::RAX, Reg::RDX]);
        match self {
            // Claiming to write `rcx` keeps `dst` out of it.
            Self::CountInCl => (Reg::RCX.into(), Reg::RCX.into()),
            Self::SpreadSign => (RAX, Reg::RDX.into()),
            Self::Multiply => (RAX, RDX_RAX),
            Self::Divide => (RDX_RAX, RDX_RAX),
            Self::Counter => (RegSet::EMPTY, RDX_RAX),
            Self::NumberedCounter => (Reg::RCX.into(), RDX_RAX),
            Self::ReadsXmm0 | Self::FactorInXmm0 => (Reg::XMM0.into(), Reg::XMM0.into()),
            Self::Search => (RegSet::EMPTY, RCX_XMM0),
            Self::SearchWithLengths => (RDX_RAX, RCX_XMM0),
            Self::LockedRax => (RAX, RAX),
            _ => (RegSet::EMPTY, RegSet::EMPTY),
        }
    }
}

/// An x86 instruction without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub code: Code,
    pub form: Form,
    /// The size of `dst` and `src`, where they are integer registers.
    pub size: Size,
    /// The size of `rm`, where it is an integer register.
    pub rm_size: Size,
    pub immediate: Immediate,
    /// Memory may replace a register in `rm`.
    pub accepts_memory: bool,
    pub special: Special,
}

impl Encoding {
    pub const fn new(code: Code, size: Size) -> Self {
        let (form, immediate, special) = (Form::Plain, Immediate::None, Special::None);
        Self { code, form, size, rm_size: size, immediate, accepts_memory: true, special }
    }

    /// An instruction that has no integer register operand, or only 32-bit ones.
    pub const fn of(code: Code) -> Self {
        Self::new(code, Size::B32)
    }

    /// The member of a family that has this size.
    #[inline]
    pub const fn sized(family: &Family, size: Size) -> Self {
        Self::new(family[size as usize], size)
    }

    pub const fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub const fn tied(self) -> Self {
        self.form(Form::Tied)
    }

    pub const fn commutative(self) -> Self {
        self.form(Form::Commutative)
    }

    pub const fn reversed(self) -> Self {
        self.form(Form::Reversed)
    }

    pub const fn immediate(self, immediate: Immediate) -> Self {
        Self { immediate, ..self }
    }

    /// With a one-byte immediate.
    pub const fn with_byte(self) -> Self {
        self.immediate(Immediate::Byte)
    }

    pub const fn special(self, special: Special) -> Self {
        Self { special, ..self }
    }

    pub const fn register_only(self) -> Self {
        Self { accepts_memory: false, ..self }
    }
}

/// One code for each [`Size`].
pub(crate) type Family = [Code; 4];

/// The forms of a two-operand integer instruction.
pub(crate) struct Alu {
    reg_rm: Family,
    rm_reg: Family,
    rm_full: Family,
    rm_short: Family,
}

impl Alu {
    /// `op reg, rm`.
    #[inline]
    pub const fn reg_rm(&self, size: Size) -> Encoding {
        Encoding::sized(&self.reg_rm, size)
    }

    /// `op rm, src`.
    #[inline]
    pub const fn rm_reg(&self, size: Size) -> Encoding {
        Encoding::sized(&self.rm_reg, size).reversed()
    }

    /// `op rm, value`, in its shortest form.
    #[inline]
    pub fn rm_immediate(&self, size: Size, value: i32) -> Encoding {
        if i8::try_from(value).is_ok() && self.rm_short[size as usize] != INVALID {
            return Encoding::sized(&self.rm_short, size).immediate(Immediate::Short);
        }
        Encoding::sized(&self.rm_full, size).immediate(Immediate::Full)
    }
}

const NO_FAMILY: Family = [INVALID; 4];

pub(crate) const ADD: Alu = Alu {
    reg_rm: [Add_r8_rm8, Add_r16_rm16, Add_r32_rm32, Add_r64_rm64],
    rm_reg: [Add_rm8_r8, Add_rm16_r16, Add_rm32_r32, Add_rm64_r64],
    rm_full: [Add_rm8_imm8, Add_rm16_imm16, Add_rm32_imm32, Add_rm64_imm32],
    rm_short: [INVALID, Add_rm16_imm8, Add_rm32_imm8, Add_rm64_imm8],
};
pub(crate) const SUB: Alu = Alu {
    reg_rm: [Sub_r8_rm8, Sub_r16_rm16, Sub_r32_rm32, Sub_r64_rm64],
    rm_reg: [Sub_rm8_r8, Sub_rm16_r16, Sub_rm32_r32, Sub_rm64_r64],
    rm_full: [Sub_rm8_imm8, Sub_rm16_imm16, Sub_rm32_imm32, Sub_rm64_imm32],
    rm_short: [INVALID, Sub_rm16_imm8, Sub_rm32_imm8, Sub_rm64_imm8],
};
pub(crate) const ADC: Alu = Alu {
    reg_rm: [INVALID, INVALID, Adc_r32_rm32, Adc_r64_rm64],
    rm_reg: NO_FAMILY,
    rm_full: [INVALID, INVALID, Adc_rm32_imm32, Adc_rm64_imm32],
    rm_short: [INVALID, INVALID, Adc_rm32_imm8, Adc_rm64_imm8],
};
pub(crate) const SBB: Alu = Alu {
    reg_rm: [INVALID, INVALID, Sbb_r32_rm32, Sbb_r64_rm64],
    rm_reg: NO_FAMILY,
    rm_full: [INVALID, INVALID, Sbb_rm32_imm32, Sbb_rm64_imm32],
    rm_short: [INVALID, INVALID, Sbb_rm32_imm8, Sbb_rm64_imm8],
};
pub(crate) const AND: Alu = Alu {
    reg_rm: [And_r8_rm8, And_r16_rm16, And_r32_rm32, And_r64_rm64],
    rm_reg: [And_rm8_r8, And_rm16_r16, And_rm32_r32, And_rm64_r64],
    rm_full: [And_rm8_imm8, And_rm16_imm16, And_rm32_imm32, And_rm64_imm32],
    rm_short: [INVALID, And_rm16_imm8, And_rm32_imm8, And_rm64_imm8],
};
pub(crate) const OR: Alu = Alu {
    reg_rm: [Or_r8_rm8, Or_r16_rm16, Or_r32_rm32, Or_r64_rm64],
    rm_reg: [Or_rm8_r8, Or_rm16_r16, Or_rm32_r32, Or_rm64_r64],
    rm_full: [Or_rm8_imm8, Or_rm16_imm16, Or_rm32_imm32, Or_rm64_imm32],
    rm_short: [INVALID, Or_rm16_imm8, Or_rm32_imm8, Or_rm64_imm8],
};
pub(crate) const XOR: Alu = Alu {
    reg_rm: [Xor_r8_rm8, Xor_r16_rm16, Xor_r32_rm32, Xor_r64_rm64],
    rm_reg: [Xor_rm8_r8, Xor_rm16_r16, Xor_rm32_r32, Xor_rm64_r64],
    rm_full: [Xor_rm8_imm8, Xor_rm16_imm16, Xor_rm32_imm32, Xor_rm64_imm32],
    rm_short: [INVALID, Xor_rm16_imm8, Xor_rm32_imm8, Xor_rm64_imm8],
};
pub(crate) const CMP: Alu = Alu {
    reg_rm: [Cmp_r8_rm8, Cmp_r16_rm16, Cmp_r32_rm32, Cmp_r64_rm64],
    rm_reg: [Cmp_rm8_r8, Cmp_rm16_r16, Cmp_rm32_r32, Cmp_rm64_r64],
    rm_full: [Cmp_rm8_imm8, Cmp_rm16_imm16, Cmp_rm32_imm32, Cmp_rm64_imm32],
    rm_short: [INVALID, Cmp_rm16_imm8, Cmp_rm32_imm8, Cmp_rm64_imm8],
};
pub(crate) const MOV: Alu = Alu {
    reg_rm: [Mov_r8_rm8, Mov_r16_rm16, Mov_r32_rm32, Mov_r64_rm64],
    rm_reg: [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64],
    rm_full: [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32],
    rm_short: NO_FAMILY,
};
pub(crate) const TEST: Alu = Alu {
    reg_rm: NO_FAMILY,
    rm_reg: [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64],
    rm_full: [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32],
    rm_short: NO_FAMILY,
};
/// Its immediate forms are `dst = rm * value`.
pub(crate) const IMUL: Alu = Alu {
    reg_rm: [INVALID, Imul_r16_rm16, Imul_r32_rm32, Imul_r64_rm64],
    rm_reg: NO_FAMILY,
    rm_full: [INVALID, Imul_r16_rm16_imm16, Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
    rm_short: [INVALID, Imul_r16_rm16_imm8, Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
};

/// The forms of a shift or rotation.
pub(crate) struct Shift {
    by_immediate: Family,
    by_cl: Family,
    /// The BMI2 form, which takes its count from any register.
    pub by_register: Family,
}

impl Shift {
    pub const fn by_immediate(&self, size: Size) -> Encoding {
        Encoding::sized(&self.by_immediate, size).tied().with_byte()
    }

    pub const fn by_cl(&self, size: Size) -> Encoding {
        Encoding::sized(&self.by_cl, size).tied().special(Special::CountInCl)
    }
}

pub(crate) const SHL: Shift = Shift {
    by_immediate: [Shl_rm8_imm8, Shl_rm16_imm8, Shl_rm32_imm8, Shl_rm64_imm8],
    by_cl: [Shl_rm8_CL, Shl_rm16_CL, Shl_rm32_CL, Shl_rm64_CL],
    by_register: [INVALID, INVALID, VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64],
};
pub(crate) const SHR: Shift = Shift {
    by_immediate: [Shr_rm8_imm8, Shr_rm16_imm8, Shr_rm32_imm8, Shr_rm64_imm8],
    by_cl: [Shr_rm8_CL, Shr_rm16_CL, Shr_rm32_CL, Shr_rm64_CL],
    by_register: [INVALID, INVALID, VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64],
};
pub(crate) const SAR: Shift = Shift {
    by_immediate: [Sar_rm8_imm8, Sar_rm16_imm8, Sar_rm32_imm8, Sar_rm64_imm8],
    by_cl: [Sar_rm8_CL, Sar_rm16_CL, Sar_rm32_CL, Sar_rm64_CL],
    by_register: [INVALID, INVALID, VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64],
};
pub(crate) const ROL: Shift = Shift {
    by_immediate: [Rol_rm8_imm8, Rol_rm16_imm8, Rol_rm32_imm8, Rol_rm64_imm8],
    by_cl: [Rol_rm8_CL, Rol_rm16_CL, Rol_rm32_CL, Rol_rm64_CL],
    by_register: NO_FAMILY,
};
pub(crate) const ROR: Shift = Shift {
    by_immediate: [Ror_rm8_imm8, Ror_rm16_imm8, Ror_rm32_imm8, Ror_rm64_imm8],
    by_cl: [Ror_rm8_CL, Ror_rm16_CL, Ror_rm32_CL, Ror_rm64_CL],
    by_register: NO_FAMILY,
};
pub(crate) const SHLD: Shift = Shift {
    by_immediate: [INVALID, INVALID, Shld_rm32_r32_imm8, Shld_rm64_r64_imm8],
    by_cl: [INVALID, INVALID, Shld_rm32_r32_CL, Shld_rm64_r64_CL],
    by_register: NO_FAMILY,
};
pub(crate) const SHRD: Shift = Shift {
    by_immediate: [INVALID, INVALID, Shrd_rm32_r32_imm8, Shrd_rm64_r64_imm8],
    by_cl: [INVALID, INVALID, Shrd_rm32_r32_CL, Shrd_rm64_r64_CL],
    by_register: NO_FAMILY,
};

pub(crate) const NEG: Family = [Neg_rm8, Neg_rm16, Neg_rm32, Neg_rm64];
pub(crate) const NOT: Family = [Not_rm8, Not_rm16, Not_rm32, Not_rm64];
pub(crate) const INC: Family = [Inc_rm8, Inc_rm16, Inc_rm32, Inc_rm64];
pub(crate) const DEC: Family = [Dec_rm8, Dec_rm16, Dec_rm32, Dec_rm64];
pub(crate) const MUL_WIDE: Family = [Mul_rm8, Mul_rm16, Mul_rm32, Mul_rm64];
pub(crate) const IMUL_WIDE: Family = [Imul_rm8, Imul_rm16, Imul_rm32, Imul_rm64];
pub(crate) const XCHG: Family = [Xchg_rm8_r8, Xchg_rm16_r16, Xchg_rm32_r32, Xchg_rm64_r64];
pub(crate) const XADD: Family = [Xadd_rm8_r8, Xadd_rm16_r16, Xadd_rm32_r32, Xadd_rm64_r64];
pub(crate) const CMPXCHG: Family = [Cmpxchg_rm8_r8, Cmpxchg_rm16_r16, Cmpxchg_rm32_r32, Cmpxchg_rm64_r64];
pub(crate) const DIV: Family = [INVALID, INVALID, Div_rm32, Div_rm64];
pub(crate) const IDIV: Family = [INVALID, INVALID, Idiv_rm32, Idiv_rm64];
pub(crate) const SPREAD_SIGN: Family = [INVALID, INVALID, Cdq, Cqo];
pub(crate) const LEA: Family = [INVALID, INVALID, Lea_r32_m, Lea_r64_m];
pub(crate) const BT: Family = [INVALID, INVALID, Bt_rm32_r32, Bt_rm64_r64];
pub(crate) const BSF: Family = [INVALID, INVALID, Bsf_r32_rm32, Bsf_r64_rm64];
pub(crate) const BSR: Family = [INVALID, INVALID, Bsr_r32_rm32, Bsr_r64_rm64];
pub(crate) const TZCNT: Family = [INVALID, INVALID, Tzcnt_r32_rm32, Tzcnt_r64_rm64];
pub(crate) const LZCNT: Family = [INVALID, INVALID, Lzcnt_r32_rm32, Lzcnt_r64_rm64];
pub(crate) const POPCNT: Family = [INVALID, INVALID, Popcnt_r32_rm32, Popcnt_r64_rm64];
pub(crate) const BSWAP: Family = [INVALID, INVALID, Bswap_r32, Bswap_r64];
/// From an integer register or memory to an xmm register, and back.
pub(crate) const MOVD_IN: Family = [INVALID, INVALID, Movd_xmm_rm32, Movq_xmm_rm64];
pub(crate) const MOVD_OUT: Family = [INVALID, INVALID, Movd_rm32_xmm, Movq_rm64_xmm];

/// Loads or copies `from` bits and clears the rest of the register.
#[inline]
pub(crate) const fn zero_extension(from: Size) -> Encoding {
    match from {
        Size::B8 => Encoding { rm_size: from, ..Encoding::of(Movzx_r32_rm8) },
        Size::B16 => Encoding { rm_size: from, ..Encoding::of(Movzx_r32_rm16) },
        Size::B32 | Size::B64 => MOV.reg_rm(from),
    }
}

/// Loads or copies `from` bits and extends their sign to 32 or 64.
pub(crate) const fn sign_extension(from: Size, to: Size) -> Encoding {
    let code: Code = match (from, to) {
        (Size::B8, Size::B64) => Movsx_r64_rm8,
        (Size::B16, Size::B64) => Movsx_r64_rm16,
        (Size::B32, Size::B64) => Movsxd_r64_rm32,
        (Size::B8, _) => Movsx_r32_rm8,
        (Size::B16, _) => Movsx_r32_rm16,
        _ => return MOV.reg_rm(from),
    };
    Encoding { rm_size: from, ..Encoding::new(code, if matches!(to, Size::B64) { to } else { Size::B32 }) }
}

/// The immediate with which the SSE4.1 rounding instructions do what an intrinsic does.
pub(crate) fn rounding_mode(intrinsic: Intrinsic) -> Option<u8> {
    match intrinsic {
        Intrinsic::RoundEven => Some(0b1000),
        Intrinsic::Floor => Some(0b1001),
        Intrinsic::Ceil => Some(0b1010),
        Intrinsic::Trunc => Some(0b1011),
        Intrinsic::Rint => Some(0b0100),
        Intrinsic::NearbyInt => Some(0b1100),
        _ => None,
    }
}

/// A condition on the flags, in the machine's order, where neighbours are each other's inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

/// For each condition: itself, its jump, its `set` and its 32- and 64-bit `cmov`.
const CONDITIONS: [(Condition, ConditionCode, Code, Code, Code); 16] = [
    (Condition::Overflow, ConditionCode::o, Seto_rm8, Cmovo_r32_rm32, Cmovo_r64_rm64),
    (Condition::NoOverflow, ConditionCode::no, Setno_rm8, Cmovno_r32_rm32, Cmovno_r64_rm64),
    (Condition::Below, ConditionCode::b, Setb_rm8, Cmovb_r32_rm32, Cmovb_r64_rm64),
    (Condition::AboveOrEqual, ConditionCode::ae, Setae_rm8, Cmovae_r32_rm32, Cmovae_r64_rm64),
    (Condition::Equal, ConditionCode::e, Sete_rm8, Cmove_r32_rm32, Cmove_r64_rm64),
    (Condition::NotEqual, ConditionCode::ne, Setne_rm8, Cmovne_r32_rm32, Cmovne_r64_rm64),
    (Condition::BelowOrEqual, ConditionCode::be, Setbe_rm8, Cmovbe_r32_rm32, Cmovbe_r64_rm64),
    (Condition::Above, ConditionCode::a, Seta_rm8, Cmova_r32_rm32, Cmova_r64_rm64),
    (Condition::Sign, ConditionCode::s, Sets_rm8, Cmovs_r32_rm32, Cmovs_r64_rm64),
    (Condition::NoSign, ConditionCode::ns, Setns_rm8, Cmovns_r32_rm32, Cmovns_r64_rm64),
    (Condition::Parity, ConditionCode::p, Setp_rm8, Cmovp_r32_rm32, Cmovp_r64_rm64),
    (Condition::NoParity, ConditionCode::np, Setnp_rm8, Cmovnp_r32_rm32, Cmovnp_r64_rm64),
    (Condition::Less, ConditionCode::l, Setl_rm8, Cmovl_r32_rm32, Cmovl_r64_rm64),
    (Condition::GreaterOrEqual, ConditionCode::ge, Setge_rm8, Cmovge_r32_rm32, Cmovge_r64_rm64),
    (Condition::LessOrEqual, ConditionCode::le, Setle_rm8, Cmovle_r32_rm32, Cmovle_r64_rm64),
    (Condition::Greater, ConditionCode::g, Setg_rm8, Cmovg_r32_rm32, Cmovg_r64_rm64),
];

impl Condition {
    pub const fn inverse(self) -> Self {
        CONDITIONS[self as usize ^ 1].0
    }

    /// The condition that a jump tests.
    pub fn of_jump(code: ConditionCode) -> Option<Self> {
        CONDITIONS.iter().find(|row| row.1 == code).map(|row| row.0)
    }

    pub const fn jump(self) -> ConditionCode {
        CONDITIONS[self as usize].1
    }

    /// `setcc dst`.
    pub const fn set(self) -> Encoding {
        Encoding::new(CONDITIONS[self as usize].2, Size::B8)
    }

    /// `dst` becomes `rm` if the condition holds, and `src` if not. Narrow values move as 32 bits.
    pub const fn choose(self, size: Size) -> Encoding {
        match size {
            Size::B64 => Encoding::new(CONDITIONS[self as usize].4, size).tied(),
            _ => Encoding::of(CONDITIONS[self as usize].3).tied(),
        }
    }
}

/// The immediate with which `cmpps` and its like make this comparison, if they can without changing the sides.
pub(crate) fn float_comparison(predicate: ir_core::FloatPredicate) -> Option<u8> {
    use ir_core::FloatPredicate::*;
    (0..).zip([Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]).find(|&(_, known)| known == predicate).map(|(number, _)| number)
}
