//! Single x86 instructions within legal IR, and the simplest operations on whole registers.

use iced_x86::Code::{self, *};
use ir_core::{ConstantKind, Context, Flags, Op, Type, Value, zero_extend};

use super::XMM;
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::mir::x86::Condition;
use crate::target::Features;

/// How an instruction takes its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operands {
    /// The result replaces the first; a second, if any, may be in memory.
    Tied,
    /// As `Tied`, and the two may change places.
    Commutative,
    /// As `Tied`, and both must be in registers.
    TiedRegisters,
    /// The result has a register of its own, and the last may be in memory.
    Separate,
    /// As `Separate`, but it is the first of two that may be in memory.
    MemoryFirst,
    /// The result has a register of its own, and so must the only operand.
    InRegister,
    /// As `Tied`, and a third is in `xmm0`.
    TiedWithXmm0,
    /// A fused multiply-add: the addend, which the result replaces, and the factors, of which the last is in `xmm0`.
    Fused,
    /// Two strings, and then their lengths if it takes any, which go in `eax` and `edx`.
    Search(Outcome),
}

/// Which of the results of a search is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Index,
    Mask,
    Flag(Condition),
}

impl Operands {
    /// Each that is used, so that a number can stand for it.
    const ALL: [Self; 15] = [
        Self::Tied,
        Self::Commutative,
        Self::TiedRegisters,
        Self::Separate,
        Self::MemoryFirst,
        Self::InRegister,
        Self::TiedWithXmm0,
        Self::Fused,
        Self::Search(Outcome::Index),
        Self::Search(Outcome::Mask),
        Self::Search(Outcome::Flag(Condition::Above)),
        Self::Search(Outcome::Flag(Condition::Below)),
        Self::Search(Outcome::Flag(Condition::Overflow)),
        Self::Search(Outcome::Flag(Condition::Sign)),
        Self::Search(Outcome::Flag(Condition::Equal)),
    ];
}

/// An x86 instruction that has no effect but its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Native {
    pub code: Code,
    pub operands: Operands,
    pub immediate: Option<u8>,
}

impl Native {
    /// Stands for such an instruction: its first operand describes it, and the rest are its own. It is pure, as they
    /// are, and no real `shufflevector` is left in legal IR.
    pub const OP: Op = Op::ShuffleVector;

    pub(super) const fn new(code: Code, operands: Operands) -> Self {
        Self { code, operands, immediate: None }
    }

    pub(super) const fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    fn description(self) -> i64 {
        let [low, high] = (self.code as u16).to_le_bytes();
        let (has_immediate, immediate) = (self.immediate.is_some().into(), self.immediate.unwrap_or(0));
        let operands: usize =
            Operands::ALL.iter().position(|&operands| operands == self.operands).expect("all are listed");
        i64::from_le_bytes([low, high, operands as u8, has_immediate, immediate, 0, 0, 0])
    }

    /// The instruction that the first operand of a [`Self::OP`] describes.
    pub fn described_by(context: &Context, description: Value) -> Self {
        let [low, high, operands, has_immediate, immediate, ..] =
            context.as_unsigned(description).expect("a description").to_le_bytes();
        Self {
            code: Code::try_from(usize::from(u16::from_le_bytes([low, high]))).expect("a code"),
            operands: Operands::ALL[usize::from(operands)],
            immediate: (has_immediate != 0).then_some(immediate),
        }
    }
}

/// One code for each width of lane from 8 to 64 bits.
pub(super) type Family = [Code; 4];

pub(super) const UNPACK_LOW: Family =
    [Punpcklbw_xmm_xmmm128, Punpcklwd_xmm_xmmm128, Punpckldq_xmm_xmmm128, Punpcklqdq_xmm_xmmm128];
pub(super) const UNPACK_HIGH: Family =
    [Punpckhbw_xmm_xmmm128, Punpckhwd_xmm_xmmm128, Punpckhdq_xmm_xmmm128, Punpckhqdq_xmm_xmmm128];

/// The entry for lanes of this width.
pub(super) fn for_width<T: Copy>(entries: &[T; 4], bits: u32) -> T {
    entries[bits.ilog2() as usize - 3]
}

/// The register that has `value` in every lane of this width.
pub(super) fn repeated(bits: u32, value: u64) -> u128 {
    u128::MAX / u128::from(zero_extend(u64::MAX, bits)) * u128::from(zero_extend(value, bits))
}

impl Legalizer<'_> {
    pub(super) fn native(&mut self, native: Native, ty: Type, operands: &[Value]) -> Value {
        let description: Value = self.int(Type::I64, native.description());
        let operands: Parts = std::iter::once(description).chain(operands.iter().copied()).collect();
        self.append(Native::OP, ty, Flags::NONE, &operands, &[]).into()
    }

    /// `left * right + addend` with one rounding, if the function has an instruction for that on this type.
    pub(in crate::legalize) fn fused_multiply_add(&mut self, [left, right, addend]: [Value; 3]) -> Option<Value> {
        let ty: Type = self.type_of(left);
        let [scalar, packed]: [Code; 2] = match self.context.scalar_type(ty) {
            _ if !self.has(Features::FMA) => return None,
            Type::FLOAT => [VEX_Vfmadd231ss_xmm_xmm_xmmm32, VEX_Vfmadd231ps_xmm_xmm_xmmm128],
            Type::DOUBLE => [VEX_Vfmadd231sd_xmm_xmm_xmmm64, VEX_Vfmadd231pd_xmm_xmm_xmmm128],
            _ => return None,
        };
        Some(match self.shape(ty) {
            Shape::Legal => self.native(Native::new(scalar, Operands::Fused), ty, &[addend, right, left]),
            Shape::Packed => self.fused_on_registers(packed, [left, right, addend]),
            _ => return None,
        })
    }

    pub(super) fn fused_on_registers(&mut self, code: Code, [left, right, addend]: [Value; 3]) -> Value {
        self.per_register(self.type_of(left), [addend, right, left], |legalizer, parts| {
            legalizer.native(Native::new(code, Operands::Fused), XMM, &parts)
        })
    }

    /// The instruction that made a register, and its operands.
    pub(super) fn native_source(&self, register: Value) -> Option<(Native, &[Value])> {
        let inst = register.as_inst().filter(|&inst| self.body[inst].op == Native::OP)?;
        let (&description, operands) = self.body.operands(inst).split_first()?;
        Some((Native::described_by(self.context, description), operands))
    }

    pub(super) fn sse(&mut self, code: Code, left: Value, right: Value) -> Value {
        self.native(Native::new(code, Operands::Tied), XMM, &[left, right])
    }

    pub(super) fn sse_commutative(&mut self, code: Code, left: Value, right: Value) -> Value {
        self.native(Native::new(code, Operands::Commutative), XMM, &[left, right])
    }

    pub(super) fn sse_unary(&mut self, code: Code, operand: Value) -> Value {
        self.native(Native::new(code, Operands::Separate), XMM, &[operand])
    }

    /// An instruction that changes its first operand as an immediate says.
    pub(super) fn sse_with(&mut self, code: Code, operands: &[Value], immediate: u32) -> Value {
        self.native(Native::new(code, Operands::Tied).with(immediate as u8), XMM, operands)
    }

    /// `pshufd`, or one of its like.
    pub(super) fn sse_permute(&mut self, code: Code, operand: Value, order: u8) -> Value {
        self.native(Native::new(code, Operands::Separate).with(order), XMM, &[operand])
    }

    pub(super) fn register(&self, bits: u128) -> Value {
        self.context.float(XMM, bits).into()
    }

    /// The bits of a register or a scalar, if it is a number. An undefined one is zero.
    pub(super) fn constant_bits(&self, value: Value) -> Option<u128> {
        match self.context.constant_kind(value.as_constant()?) {
            ConstantKind::Int(bits) => Some(bits.into()),
            ConstantKind::Float(bits) => Some(bits),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
            _ => None,
        }
    }

    /// Moves a scalar into the lowest lane of a register, or out of it. What is above the scalar is junk.
    pub(super) fn move_lowest(&mut self, value: Value, ty: Type) -> Value {
        match self.constant_bits(value) {
            Some(bits) if ty == XMM => self.register(bits),
            _ => self.append(Op::BitCast, ty, Flags::NONE, &[value], &[]).into(),
        }
    }

    pub(super) fn and_registers(&mut self, left: Value, right: Value) -> Value {
        match (self.constant_bits(left), self.constant_bits(right)) {
            (Some(left), Some(right)) => self.register(left & right),
            (Some(0), _) | (_, Some(u128::MAX)) => left,
            (_, Some(0)) | (Some(u128::MAX), _) => right,
            _ => self.sse_commutative(Pand_xmm_xmmm128, left, right),
        }
    }

    pub(super) fn or_registers(&mut self, left: Value, right: Value) -> Value {
        match (self.constant_bits(left), self.constant_bits(right)) {
            (Some(0), _) => right,
            (_, Some(0)) => left,
            _ => self.sse_commutative(Por_xmm_xmmm128, left, right),
        }
    }

    /// Flips the bits of a register that are set in `bits`.
    pub(super) fn flip(&mut self, register: Value, bits: u128) -> Value {
        match self.constant_bits(register) {
            Some(own) => self.register(own ^ bits),
            None => self.sse_commutative(Pxor_xmm_xmmm128, register, self.register(bits)),
        }
    }

    /// The register that `register` is the complement of, if it was made so.
    pub(super) fn complemented(&self, register: Value) -> Option<Value> {
        match self.native_source(register)? {
            (Native { code: Pxor_xmm_xmmm128, .. }, &[inner, ones]) if self.constant_bits(ones) == Some(u128::MAX) => {
                Some(inner)
            }
            _ => None,
        }
    }

    /// The bits of `if_set` where `mask` has ones, and those of `if_clear` elsewhere.
    pub(super) fn blend(&mut self, mask: Value, if_set: Value, if_clear: Value) -> Value {
        let (mask, if_set, if_clear) =
            self.complemented(mask).map_or((mask, if_set, if_clear), |opposite| (opposite, if_clear, if_set));
        let taken: Value = self.and_registers(mask, if_set);
        let kept: Value = match self.constant_bits(mask) {
            _ if self.context.is_zero(if_clear) => if_clear,
            Some(bits) => self.and_registers(if_clear, self.register(!bits)),
            None => self.sse(Pandn_xmm_xmmm128, mask, if_clear),
        };
        self.or_registers(taken, kept)
    }
}
