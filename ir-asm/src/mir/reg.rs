//! Registers: physical, virtual, and the frame slots that stand in for them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use super::Anchor;

/// The two kinds of register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Bank {
    #[default]
    Int,
    /// Floats and vectors.
    Xmm,
}

/// The width of an operation on integer registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    B8,
    B16,
    B32,
    B64,
}

impl Size {
    /// The smallest size that holds `bits` bits, or the largest there is.
    #[inline]
    pub const fn holding(bits: u32) -> Self {
        match bits {
            ..=8 => Self::B8,
            9..=16 => Self::B16,
            17..=32 => Self::B32,
            _ => Self::B64,
        }
    }

    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The size to compute in when junk above the result does no harm.
    pub fn at_least_32(self) -> Self {
        self.max(Self::B32)
    }
}

/// A physical register, a virtual one, a frame slot that holds a register's value, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(u32);

impl Reg {
    pub const XMM0: Self = Self::physical(Bank::Xmm, 0);
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);
    pub const NONE: Self = Self(u32::MAX);

    const FIRST_VIRTUAL: u32 = 32;
    const FIRST_SLOT: u32 = 1 << 31;

    /// The physical register with this number in its bank.
    #[inline]
    pub const fn physical(bank: Bank, number: u32) -> Self {
        Self(bank as u32 * 16 + number)
    }

    #[inline]
    pub const fn virtual_at(index: usize) -> Self {
        Self(index as u32 + Self::FIRST_VIRTUAL)
    }

    pub fn in_slot(slot: Anchor) -> Self {
        Self(slot.as_u32() + Self::FIRST_SLOT)
    }

    #[inline]
    pub const fn is_physical(self) -> bool {
        self.0 < Self::FIRST_VIRTUAL
    }

    #[inline]
    pub fn virtual_index(self) -> Option<usize> {
        (Self::FIRST_VIRTUAL..Self::FIRST_SLOT).contains(&self.0).then(|| (self.0 - Self::FIRST_VIRTUAL) as usize)
    }

    #[inline]
    pub fn slot(self) -> Option<Anchor> {
        (Self::FIRST_SLOT..Self::NONE.0).contains(&self.0).then(|| Anchor::from_u32(self.0 - Self::FIRST_SLOT))
    }

    /// The bank of a physical register.
    #[inline]
    pub const fn physical_bank(self) -> Bank {
        if self.0 < 16 { Bank::Int } else { Bank::Xmm }
    }

    /// A physical register's number in its bank.
    #[inline]
    pub const fn number(self) -> u32 {
        self.0 % 16
    }
}

/// A set of physical registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegSet(u32);

impl RegSet {
    pub const EMPTY: Self = Self(0);

    pub const fn of(regs: &[Reg]) -> Self {
        match regs {
            [] => Self::EMPTY,
            [first, rest @ ..] => Self(1 << first.0 | Self::of(rest).0),
        }
    }

    /// The registers of one bank whose numbers are the bits of `mask`.
    #[inline]
    pub const fn from_mask(bank: Bank, mask: u16) -> Self {
        Self((mask as u32) << (bank as u32 * 16))
    }

    /// As [`Self::from_mask`], for both banks.
    pub const fn from_masks(ints: u16, xmms: u16) -> Self {
        Self(ints as u32 | (xmms as u32) << 16)
    }

    /// A bit for each member in one bank.
    #[inline]
    pub const fn mask(self, bank: Bank) -> u16 {
        (self.0 >> (bank as u32 * 16)) as u16
    }

    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        reg.is_physical() && self.0 & 1 << reg.0 != 0
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Reg> {
        (0..Reg::FIRST_VIRTUAL).map(Reg).filter(move |&reg| self.contains(reg))
    }

    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }
}

impl From<Reg> for RegSet {
    /// The set of a physical register; empty for anything else.
    #[inline]
    fn from(reg: Reg) -> Self {
        Self(1u32.checked_shl(reg.0).unwrap_or(0))
    }
}

impl BitOr for RegSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for RegSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
