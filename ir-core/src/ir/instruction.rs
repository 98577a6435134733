//! What a body stores for each instruction: the data that passes read all the time, and the notes that they don't.

use std::num::NonZeroU32;
use std::ops::Range;

use crate::{Attachments, Flags, Md, Op, Type};

/// An instruction. Its operands and targets are in its body's pool.
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub op: Op,
    /// The result type, `void` if there is no result.
    pub ty: Type,
    pub flags: Flags,
    target_count: u16,
    start: u32,
    operand_count: u32,
}

impl InstData {
    /// The most targets of an `indirectbr`, `callbr` or `catchswitch`. A `phi` or `switch` has no limit.
    pub const MAX_UNPAIRED_TARGETS: usize = Self::ONE_TARGET_PER_OPERAND as usize - 1;
    const ONE_TARGET_PER_OPERAND: u16 = u16::MAX;

    #[inline]
    pub(crate) fn new(op: Op, ty: Type, flags: Flags) -> Self {
        Self { op, ty, flags, target_count: 0, start: 0, operand_count: 0 }
    }

    /// Says that the pool holds the operands at `start`, and the targets after them.
    #[inline]
    pub(crate) fn place(&mut self, start: usize, operands: usize, targets: usize) {
        assert!(targets == operands || targets <= Self::MAX_UNPAIRED_TARGETS, "too many targets");
        self.start = start as u32;
        self.operand_count = operands as u32;
        self.target_count = if targets == operands { Self::ONE_TARGET_PER_OPERAND } else { targets as u16 };
    }

    #[inline]
    pub(crate) fn operand_range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.operand_count as usize
    }

    #[inline]
    pub(crate) fn target_range(&self) -> Range<usize> {
        let paired: bool = self.target_count == Self::ONE_TARGET_PER_OPERAND;
        let start: usize = self.operand_range().end;
        start..start + if paired { self.operand_count as usize } else { self.target_count.into() }
    }
}

/// A byte offset in the source text, or nothing for what was made by a pass or read from the binary form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset(Option<NonZeroU32>);

impl Offset {
    pub const NONE: Self = Self(None);

    #[inline]
    pub const fn new(offset: u32) -> Self {
        Self(NonZeroU32::new(offset.wrapping_add(1)))
    }

    pub fn get(self) -> Option<u32> {
        self.0.map(|stored| stored.get() - 1)
    }
}

impl From<Offset> for Option<u32> {
    fn from(offset: Offset) -> Self {
        offset.get()
    }
}

/// The name of a value or block, kept by its body. Names need not be unique: the printer makes them so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name(pub(crate) u32);

impl Name {
    /// For a value or block that is printed as a number.
    pub const NONE: Self = Self(0);
}

/// What an instruction has besides its meaning.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notes {
    pub name: Name,
    pub offset: Offset,
    /// The `!dbg` attachment, or [`Md::NULL`].
    pub location: Md,
    /// The other attachments.
    pub attachments: Attachments,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_stay_small() {
        assert_eq!(size_of::<Op>(), 8);
        assert_eq!(size_of::<InstData>(), 24);
        assert_eq!(size_of::<Notes>(), 16);
    }
}
