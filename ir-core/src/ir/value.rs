//! The ids of instructions, blocks, globals and constants, and [`Value`], which is any operand.
//!
//! ```text
//! 0nnn....   the result of instruction n, or parameter n
//! 1000 n     interned constant n
//! 1001 n     the address of global n, in address space 0
//! 1010 n     i1 n       (1011 is i8, 1100 is i16, 1101 is i32, 1110 is i64; n is signed)
//! 1111 0     ptr null
//! ```
//! So most operands are understood without looking anything up.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, entity_impl};

use crate::Type;

/// An instruction or a parameter of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block of one function. It has the top bit set, so that among a body's operands it is no instruction's id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Block(u32);

const BLOCK_TAG: u32 = 1 << 31;

impl Block {
    #[inline]
    pub const fn from_u32(index: u32) -> Self {
        Self(index | BLOCK_TAG)
    }

    #[inline]
    pub const fn as_u32(self) -> u32 {
        self.0 & !BLOCK_TAG
    }
}

impl EntityRef for Block {
    #[inline]
    fn new(index: usize) -> Self {
        Self::from_u32(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.as_u32() as usize
    }
}

impl ReservedValue for Block {
    #[inline]
    fn reserved_value() -> Self {
        Self(0)
    }

    #[inline]
    fn is_reserved_value(&self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "block{}", self.as_u32())
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A global variable, function, alias or ifunc. Module order comes from [`crate::Module::globals`], not from ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global(u32);
entity_impl!(Global, "global");

const TAG_SHIFT: u32 = 28;
const PAYLOAD_MASK: u32 = (1 << TAG_SHIFT) - 1;
const INTERNED_TAG: u32 = 0b1000;
const GLOBAL_TAG: u32 = 0b1001;
const FIRST_INT_TAG: u32 = 0b1010;
const NULL_TAG: u32 = 0b1111;
const SMALL_INT_TYPES: [Type; 5] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64];

/// A constant. Equal constants have equal ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) u32);

impl Constant {
    pub const NULL: Self = Self::pack(NULL_TAG, 0);
    pub const FALSE: Self = Self::pack(FIRST_INT_TAG, 0);
    pub const TRUE: Self = Self::pack(FIRST_INT_TAG, u32::MAX);

    const fn pack(tag: u32, payload: u32) -> Self {
        Self(tag << TAG_SHIFT | payload & PAYLOAD_MASK)
    }

    /// `true` or `false`.
    pub const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    pub(crate) fn interned(index: u32) -> Self {
        assert!(index <= PAYLOAD_MASK, "too many constants");
        Self::pack(INTERNED_TAG, index)
    }

    pub(crate) fn global(global: Global) -> Self {
        Self::pack(GLOBAL_TAG, global.0)
    }

    /// The integer that is `value` when sign-extended, if an id can hold it.
    #[inline]
    pub(crate) fn small_int(ty: Type, value: i64) -> Option<Self> {
        let position = SMALL_INT_TYPES.iter().position(|&small| small == ty)? as u32;
        let limit: i64 = 1 << (TAG_SHIFT - 1);
        (-limit..limit).contains(&value).then_some(Self::pack(FIRST_INT_TAG + position, value as u32))
    }

    /// For a constant that is stored in the context, a key for dense side tables. Nothing may be ordered by it.
    #[inline]
    pub fn table_index(self) -> Option<usize> {
        (self.0 >> TAG_SHIFT == INTERNED_TAG).then_some((self.0 & PAYLOAD_MASK) as usize)
    }

    #[inline]
    pub(crate) fn as_plain_global(self) -> Option<Global> {
        (self.0 >> TAG_SHIFT == GLOBAL_TAG).then_some(Global(self.0 & PAYLOAD_MASK))
    }

    /// The type and the sign-extended value of an integer that the id holds.
    #[inline]
    pub(crate) fn as_small_int(self) -> Option<(Type, i64)> {
        let ty: Type = *SMALL_INT_TYPES.get((self.0 >> TAG_SHIFT).wrapping_sub(FIRST_INT_TAG) as usize)?;
        Some((ty, i64::from((self.0 << (32 - TAG_SHIFT)) as i32 >> (32 - TAG_SHIFT))))
    }
}

impl fmt::Debug for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_small_int(), self.as_plain_global(), self.table_index()) {
            (Some((ty, value)), ..) => write!(formatter, "{ty:?} {value}"),
            (_, Some(global), _) => write!(formatter, "{global:?}"),
            (.., Some(index)) => write!(formatter, "constant{index}"),
            _ => formatter.write_str("null"),
        }
    }
}

/// An operand: an instruction's result, a parameter, or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Value(u32);

/// A [`Value`], taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(Inst),
    Constant(Constant),
}

impl Value {
    pub(crate) const RESERVED: Self = Self(u32::MAX);

    #[inline]
    pub fn kind(self) -> ValueKind {
        if self.is_constant() { ValueKind::Constant(Constant(self.0)) } else { ValueKind::Inst(Inst(self.0)) }
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 >> 31 != 0
    }

    /// Whether this is a constant other than a small integer or null.
    #[inline]
    pub fn is_global_or_interned(self) -> bool {
        matches!(self.0 >> TAG_SHIFT, INTERNED_TAG | GLOBAL_TAG)
    }

    /// The index of its instruction, or `spare` for a constant or a later instruction. A table with a spare entry is
    /// then used without a branch, which could not be predicted.
    #[inline]
    pub fn index_or(self, spare: usize) -> usize {
        (self.0 as usize).min(spare)
    }

    /// The instruction or parameter that this is.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (!self.is_constant()).then_some(Inst(self.0))
    }

    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        self.is_constant().then_some(Constant(self.0))
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0)
    }
}

impl From<Constant> for Value {
    #[inline]
    fn from(constant: Constant) -> Self {
        Self(constant.0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            ValueKind::Inst(inst) => inst.fmt(formatter),
            ValueKind::Constant(constant) => constant.fmt(formatter),
        }
    }
}
