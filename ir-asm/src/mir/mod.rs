//! Machine code before encoding: x86-64 instructions in three-address form, over virtual registers.
//!
//! A function is one list of instructions. Each block begins with a [`Kind::Label`] and ends with its only terminator,
//! which defines no virtual register. There are no phis, so a virtual register may be written in several places.
//! Physical registers appear where the machine or the ABI fixes them, and never stay live from one block to the next,
//! except as what a call leaves behind.

mod display;
mod inst;
mod reg;
pub(crate) mod x86;

use std::ops::Range;

use iced_x86::Register;
use ir_core::{Align, Block, Constant, EntityRef, InlineAsm, Offset, PrimaryMap, Symbol, entity_impl};

pub(crate) use inst::*;
pub(crate) use reg::*;

use crate::assembler::{Label, Reference};
use crate::inline_asm::Argument;

/// A base of addresses whose value is known only when the frame is laid out or the program is linked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Anchor(u32);
entity_impl!(Anchor, "anchor");

impl Anchor {
    pub const NONE: Self = Self(0);
    pub const INCOMING: Self = Self(1);
    pub const ABOVE_OUTGOING: Self = Self(2);
    pub const THREAD: Self = Self(3);
    pub const GS: Self = Self(4);
}

/// What an [`Anchor`] stands for.
#[derive(Clone, Debug)]
pub(crate) enum AnchorData {
    None,
    /// The arguments that this function was passed on the stack.
    Incoming,
    /// The lowest address above the arguments that this function passes on the stack.
    AboveOutgoing,
    /// The base of `fs`, which is the thread's control block, or of `gs`.
    Segment(Register),
    Slot(Slot),
    Symbol(Reference),
}

/// A piece of the frame.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub size: u64,
    /// At most 16 bytes.
    pub align: Align,
    pub purpose: SlotPurpose,
}

/// What a slot holds, which decides its place in the frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SlotPurpose {
    /// A register's value, during these program points. Spills whose times don't overlap share their memory.
    Spill(Range<u32>),
    /// An `alloca` or a temporary, during these epochs of selection. These share their memory among themselves.
    Local(Range<u32>),

    /// The stack protector's copy of the guard, above every local.
    Guard,
}

impl SlotPurpose {
    /// The time of a slot that is never free for another use.
    pub const ALWAYS: Range<u32> = 0..u32::MAX;
}

/// A block's place in the instruction list, and how often it runs for each call of the function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlockInfo {
    /// The index of its label.
    pub start: u32,
    /// The index after its terminator.
    pub end: u32,
    pub frequency: f32,
    /// It only runs when something has gone wrong.
    pub cold: bool,
}

impl BlockInfo {
    pub fn insts(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A call of any kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CallId(u32);
entity_impl!(CallId, "call");

/// What a call jumps to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Direct(Reference),
    /// The instruction's `rm` operand.
    Indirect,
    /// The same, where the target need not begin with `endbr64`.
    Untracked,
    /// `__tls_get_addr`, for this variable.
    ThreadLocal(ir_core::Global),
    /// Nothing: this text stands in place of the call.
    Assembly(AssemblyId),
}

/// A call of inline assembly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct AssemblyId(u32);
entity_impl!(AssemblyId, "asm");

/// Inline assembly and what its text calls `$0`, `$1` and so on.
#[derive(Clone, Debug)]
pub(crate) struct Assembly {
    pub asm: InlineAsm,
    pub operands: Vec<AssemblyOperand>,
    /// A number that no other call in the module has.
    pub unique: u64,
    pub offset: Offset,
}

/// An operand of inline assembly.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AssemblyOperand {
    Known(Argument),
    InFrame(Address),
    /// The block that has this index among the targets of a [`Kind::CallBranch`].
    Target(usize),
}

/// The details of a call.
#[derive(Clone, Debug)]
pub(crate) struct CallInfo {
    pub callee: Callee,
    pub reads: RegSet,
    /// Includes the results.
    pub clobbers: RegSet,
    /// For an invoke, the clauses of its landing pad and whether that is a cleanup.
    pub handler: Option<(Vec<Constant>, bool)>,
    /// The bytes of arguments that the callee takes off the stack.
    pub popped: u16,
}

impl CallInfo {
    pub fn new(callee: Callee, reads: RegSet, clobbers: RegSet) -> Self {
        Self { callee, reads, clobbers, handler: None, popped: 0 }
    }
}

/// A list of the blocks that an indirect jump may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TargetsId(u32);
entity_impl!(TargetsId, "targets");

/// What the prologue and epilogue must provide.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FrameNeeds {
    /// The most bytes of arguments that a call passes on the stack.
    pub outgoing: u64,
    pub makes_calls: bool,
    /// The stack pointer moves after the prologue.
    pub dynamic: bool,
    pub frame_pointer: bool,
    /// It calls `setjmp` or the like, so control may come back to an earlier point with the frame as it is later.
    pub returns_twice: bool,
    /// The registers that the caller expects to find unchanged.
    pub preserved: RegSet,
    /// The bytes of arguments that this function takes off the stack.
    pub popped: u16,
}

/// One function's machine code.
#[derive(Clone, Default)]
pub(crate) struct Function {
    pub insts: Vec<MachineInst>,
    /// After [`Self::number_blocks`], in the order of `insts`, entry first.
    pub blocks: PrimaryMap<Block, BlockInfo>,
    /// The bank of each virtual register.
    pub banks: Vec<Bank>,
    pub anchors: PrimaryMap<Anchor, AnchorData>,
    pub calls: PrimaryMap<CallId, CallInfo>,
    pub assemblies: PrimaryMap<AssemblyId, Assembly>,
    pub target_lists: PrimaryMap<TargetsId, Vec<Block>>,
    /// Labels that jump tables hold, and the blocks that they mean.
    pub table_labels: Vec<(Label, Block)>,
    /// The labels of `blockaddress` constants, and the blocks that they mean.
    pub address_labels: Vec<(Symbol, Block)>,
    pub frame: FrameNeeds,
}

impl Function {
    /// Empties the function, keeping its memory.
    pub fn reset(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.banks.clear();
        self.anchors.clear();
        self.calls.clear();
        self.assemblies.clear();
        self.target_lists.clear();
        self.table_labels.clear();
        self.address_labels.clear();
        self.frame = FrameNeeds::default();
        for fixed in [AnchorData::None, AnchorData::Incoming, AnchorData::AboveOutgoing] {
            self.anchors.push(fixed);
        }
        for segment in [Register::FS, Register::GS] {
            self.anchors.push(AnchorData::Segment(segment));
        }
    }

    #[inline]
    pub fn new_reg(&mut self, bank: Bank) -> Reg {
        self.banks.push(bank);
        Reg::virtual_at(self.banks.len() - 1)
    }

    pub fn new_slot(&mut self, size: u64, align: Align, purpose: SlotPurpose) -> Anchor {
        self.anchors.push(AnchorData::Slot(Slot { size, align, purpose }))
    }

    /// The bank of a virtual or physical register.
    #[inline]
    pub fn bank(&self, reg: Reg) -> Bank {
        reg.virtual_index().map_or(reg.physical_bank(), |index| self.banks[index])
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> &MachineInst {
        &self.insts[self.blocks[block].end as usize - 1]
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        match &self.terminator(block).kind {
            Kind::Jump(target) => std::slice::from_ref(target),
            Kind::Branch { targets, .. } | Kind::Invoke(_, targets) => targets,
            Kind::JumpIndirect(list) | Kind::CallBranch(_, list) => &self.target_lists[*list],
            _ => &[],
        }
    }

    /// Replaces each mention of a block, except in its own label, by what `map` gives for it.
    pub fn redirect(&mut self, map: impl Fn(Block) -> Block) {
        let replace = |block: &mut Block| *block = map(*block);
        for info in self.blocks.values() {
            match &mut self.insts[info.end as usize - 1].kind {
                Kind::Jump(target) => replace(target),
                Kind::Branch { targets, .. } | Kind::Invoke(_, targets) => targets.iter_mut().for_each(replace),
                _ => {}
            }
        }
        self.target_lists.values_mut().flatten().for_each(replace);
        self.table_labels.iter_mut().for_each(|(_, block)| replace(block));
        self.address_labels.iter_mut().for_each(|(_, block)| replace(block));
    }

    /// Numbers the blocks in the order of their labels, drops those that have none, and finds their bounds.
    pub fn number_blocks(&mut self) {
        let old: PrimaryMap<Block, BlockInfo> = std::mem::take(&mut self.blocks);
        let mut numbers: Vec<Block> = vec![Block::new(0); old.len()];
        self.blocks.reserve(old.len());
        for (index, inst) in self.insts.iter_mut().enumerate() {
            if let Kind::Label(block) = &mut inst.kind {
                numbers[block.index()] = self.blocks.push(BlockInfo { start: index as u32, ..old[*block] });
                *block = numbers[block.index()];
            }
        }
        let mut end = self.insts.len() as u32;
        for info in self.blocks.values_mut().rev() {
            info.end = std::mem::replace(&mut end, info.start);
        }
        self.redirect(|block| numbers[block.index()]);
    }

    /// The physical registers that an instruction reads and writes without naming them.
    #[inline]
    pub fn implicit_registers(&self, inst: &MachineInst) -> (RegSet, RegSet) {
        match inst.kind {
            Kind::Plain(encoding, _) => encoding.special.implicit_registers(),
            Kind::Call(call) | Kind::Invoke(call, _) | Kind::CallBranch(call, _) => {
                (self.calls[call].reads, self.calls[call].clobbers)
            }
            Kind::TailCall(call) => (self.calls[call].reads, RegSet::EMPTY),
            Kind::Return(results) => (results, RegSet::EMPTY),
            _ => (RegSet::EMPTY, RegSet::EMPTY),
        }
    }
}
