//! One machine instruction. All have the same four places for registers, so the allocator needs no table of opcodes.

use ir_core::{Block, Md};

use super::x86::{Condition, Encoding, Form, Special};
use super::{Anchor, CallId, Reg, RegSet, Size, TargetsId};

/// `anchor + base + index * scale + displacement`. Any part may be absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub base: Reg,
    pub index: Reg,
    pub scale: u8,
    pub displacement: i32,
    /// An anchor in the frame excludes a base, and one relative to `rip` excludes an index too.
    pub anchor: Anchor,
}

impl Address {
    pub const ZERO: Self = Self { base: Reg::NONE, index: Reg::NONE, scale: 1, displacement: 0, anchor: Anchor::NONE };

    pub const fn of(base: Reg) -> Self {
        Self { base, ..Self::ZERO }
    }

    pub const fn anchored(anchor: Anchor) -> Self {
        Self { anchor, ..Self::ZERO }
    }

    /// `base + index * scale`.
    pub const fn indexed(base: Reg, index: Reg, scale: u8) -> Self {
        Self { base, index, scale, ..Self::ZERO }
    }

    /// The address `bytes` further on.
    pub const fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }
}

/// The operand that may be a register or memory. As a register it is only ever read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rm {
    None,
    Reg(Reg),
    Memory(Address),
}

impl From<Reg> for Rm {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<Address> for Rm {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Label(Block),
    /// What is left of an instruction that the allocator made needless.
    Nothing,
    /// One x86 instruction and its immediate.
    Plain(Encoding, i32),
    /// `dst = src`. With a size below 64 bits, the upper half may be kept or cleared.
    Copy(Size),
    /// `dst` becomes the number with these low and high halves. May change the flags.
    Number(u32, u32),
    /// As `Number`, and leaves the flags alone.
    NumberKeepingFlags(u32, u32),
    /// `dst` has a value from here on, and any will do.
    Undefined,
    Call(CallId),

    Jump(Block),
    /// To the first target if the condition holds, which it does `likelihood` times in 65,535.
    Branch {
        condition: Condition,
        likelihood: u16,
        targets: [Block; 2],
    },
    /// To the address in `rm`.
    JumpIndirect(TargetsId),
    /// A call, then the first target; the second receives an exception.
    Invoke(CallId, [Block; 2]),
    /// Inline assembly, which runs on into the first target or jumps to another.
    CallBranch(CallId, TargetsId),
    TailCall(CallId),
    /// With the results in these registers.
    Return(RegSet),
    Unreachable,
}

impl Kind {
    pub const fn number(value: u64) -> Self {
        Self::Number(value as u32, (value >> 32) as u32)
    }
}

/// The places for registers in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Dst,
    Src,
    /// `rm` as a register, or the base of its address.
    Base,
    Index,
}

/// When an instruction needs an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Read before anything is written, so `dst` may take its register.
    Use,
    /// Read after `dst` is first written.
    LateUse,
    Def,
}

/// One machine instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MachineInst {
    pub kind: Kind,
    pub dst: Reg,
    pub src: Reg,
    pub rm: Rm,
    /// The debug location of the IR that it came from.
    pub location: Md,
}

impl MachineInst {
    /// An instruction without operands.
    #[inline]
    pub const fn new(kind: Kind) -> Self {
        Self { kind, dst: Reg::NONE, src: Reg::NONE, rm: Rm::None, location: Md::NULL }
    }

    pub const fn copy(dst: Reg, src: Reg) -> Self {
        Self { dst, src, ..Self::new(Kind::Copy(Size::B64)) }
    }

    /// The registers in the places `Dst`, `Src`, `Base` and `Index`; [`Reg::NONE`] for an empty one.
    #[inline]
    pub fn registers(&self) -> [Reg; 4] {
        match self.rm {
            Rm::None => [self.dst, self.src, Reg::NONE, Reg::NONE],
            Rm::Reg(reg) => [self.dst, self.src, reg, Reg::NONE],
            Rm::Memory(address) => [self.dst, self.src, address.base, address.index],
        }
    }

    /// Each place with its register and role, `Dst` first. Empty places are included.
    #[inline]
    pub fn operands(&self) -> [(Field, Reg, Role); 4] {
        let [dst, src, base, index] = self.registers();
        // A tied instruction is `mov dst, src` and then the operation, unless its two registers can change places.
        let rm_role: Role = match (self.form(), self.rm) {
            (Form::Tied, _) | (Form::Commutative, Rm::Memory(_)) => Role::LateUse,
            _ => Role::Use,
        };
        [
            (Field::Dst, dst, Role::Def),
            (Field::Src, src, Role::Use),
            (Field::Base, base, rm_role),
            (Field::Index, index, rm_role),
        ]
    }

    #[inline]
    pub fn set_register(&mut self, field: Field, reg: Reg) {
        match (field, &mut self.rm) {
            (Field::Dst, _) => self.dst = reg,
            (Field::Src, _) => self.src = reg,
            (Field::Base, Rm::Reg(old) | Rm::Memory(Address { base: old, .. }))
            | (Field::Index, Rm::Memory(Address { index: old, .. })) => *old = reg,
            (Field::Base | Field::Index, _) => {}
        }
    }

    #[inline]
    pub fn form(&self) -> Form {
        if let Kind::Plain(encoding, _) = self.kind { encoding.form } else { Form::Plain }
    }

    /// Whether a frame slot can stand in this place instead of a register, given what stands in the others.
    pub fn accepts_slot(&self, field: Field) -> bool {
        match (field, self.kind) {
            (Field::Dst, Kind::Copy(_)) => self.src.slot().is_none(),
            (Field::Src, Kind::Copy(_)) => self.dst.slot().is_none(),
            (Field::Dst, Kind::Undefined) => true,
            (Field::Dst, Kind::Number(low, high)) => high as i32 == low as i32 >> 31,
            (Field::Src, Kind::Plain(encoding, _)) => matches!(encoding.form, Form::Tied | Form::Commutative),
            (Field::Base, Kind::Plain(encoding, _)) => encoding.accepts_memory && matches!(self.rm, Rm::Reg(_)),
            (Field::Base, _) => matches!(self.rm, Rm::Reg(_)),
            _ => false,
        }
    }

    /// The same instruction in a form that can be put anywhere to make its value again, if it has one.
    pub fn recomputation(&self) -> Option<Self> {
        match self.kind {
            Kind::Number(low, high) | Kind::NumberKeepingFlags(low, high) => {
                Some(Self { kind: Kind::NumberKeepingFlags(low, high), ..*self })
            }
            Kind::Plain(encoding, _) if matches!(encoding.special, Special::Constant | Special::SelfOperands) => {
                Some(*self)
            }
            _ => None,
        }
    }
}
