//! Hands allocated machine code to the assembler: lays out the frame and the blocks, then walks them in order.

mod frame;
mod inline_asm;
mod instruction;
mod layout;
mod vex;

use iced_x86::{Code, Instruction};
use ir_core::{Block, Context, EntityRef, HashSet, Md};

pub(crate) use frame::{Frame, FrameOptions, PAGE};
pub(crate) use layout::{Layout, Ordering};

use crate::assembler::{Assembler, Label};
use crate::mir::x86::{self, Condition};
use crate::mir::{CallId, Callee, Function, Kind, MachineInst, Reg, Rm, Size};
use crate::target::Features;

/// A block that ends in an indirect jump is copied to its predecessors if it has at most this many instructions, so
/// that each gets its own prediction.
const MAX_DISPATCH_COPY: usize = 10;
/// The same for a block that returns, counting its epilogue.
const MAX_RETURN_COPY: usize = 3;
const NOTRACK_PREFIX: u64 = 0x3e;

/// One function on its way to the assembler.
struct Emitter<'a> {
    context: &'a Context,
    function: &'a Function,
    frame: &'a Frame,
    assembler: &'a mut Assembler,
    labels: &'a [Label],
    features: Features,
    location: Md,
    /// The register whose value at this size the zero and sign flags describe.
    flags_describe: Option<(Reg, Size)>,
}

/// Emits `function`, whose blocks `layout` has put in order.
pub(crate) fn emit(
    context: &Context,
    function: &Function,
    frame: &Frame,
    layout: &Layout,
    features: Features,
    assembler: &mut Assembler,
) {
    let labels: Vec<Label> = function.blocks.keys().map(|_| assembler.new_label()).collect();
    let mut emitter = Emitter {
        context,
        function,
        frame,
        assembler,
        labels: &labels,
        features,
        location: Md::NULL,
        flags_describe: None,
    };
    emitter.prologue();
    let branch_targets: HashSet<Block> =
        if frame.options.tracks_branches { indirect_targets(function).collect() } else { HashSet::default() };
    for (position, &block) in layout.order.iter().enumerate() {
        if layout.is_aligned(block) {
            emitter.assembler.align(4, 15);
        }
        emitter.assembler.bind(labels[block.index()]);
        meaning(&function.table_labels, block).for_each(|label| emitter.assembler.bind(label));
        meaning(&function.address_labels, block).for_each(|label| emitter.assembler.bind_block_address(label));
        if branch_targets.contains(&block) {
            emitter.bare(Code::Endbr64);
        }
        emitter.flags_describe = None;
        emitter.block(block, layout.order.get(position + 1).copied());
    }
}

/// The blocks that a jump table, a `blockaddress` or the unwinder leads to.
fn indirect_targets(function: &Function) -> impl Iterator<Item = Block> {
    let pads = function.blocks.keys().filter_map(|block| match function.terminator(block).kind {
        Kind::Invoke(_, [_, pad]) => Some(pad),
        _ => None,
    });
    let in_tables = function.table_labels.iter().map(|entry| entry.1);
    pads.chain(in_tables).chain(function.address_labels.iter().map(|entry| entry.1))
}

/// Those of `labels`, which are sorted by block, that mean `block`.
fn meaning<T: Copy>(labels: &[(T, Block)], block: Block) -> impl Iterator<Item = T> {
    let from_here = labels[labels.partition_point(|entry| entry.1 < block)..].iter();
    from_here.take_while(move |entry| entry.1 == block).map(|entry| entry.0)
}

impl Emitter<'_> {
    /// Emits a block's instructions, given the block that comes next.
    fn block(&mut self, block: Block, next: Option<Block>) {
        let insts: &[MachineInst] = &self.function.insts[self.function.blocks[block].insts()][1..];
        for (index, inst) in insts.iter().enumerate() {
            if inst.location != self.location && !inst.location.is_null() {
                self.location = inst.location;
                self.assembler.location(inst.location);
            }
            match inst.kind {
                Kind::Plain(encoding, immediate) => self.plain(encoding, inst, immediate),
                Kind::Copy(size) => self.copy(inst.dst, inst.src, size),
                Kind::Number(0, 0) if inst.dst.is_physical() => self.clear(inst.dst),
                Kind::Number(low, high) | Kind::NumberKeepingFlags(low, high) => {
                    self.number(inst.dst, u64::from(high) << 32 | u64::from(low));
                }
                Kind::Call(call) => {
                    self.call(call, inst, Code::Call_rel32_64, Code::Call_rm64);
                    self.come_back(call);
                }
                Kind::Jump(target) if Some(target) != next && self.is_worth_copying(target) => self.block(target, next),
                Kind::Jump(target) => self.jump(target, next),
                Kind::Branch { condition, likelihood, targets } => self.branch(condition, likelihood, targets, next),
                Kind::JumpIndirect(_) => self.transfer(Code::Jmp_rm64, inst),
                Kind::Invoke(call, targets) => self.invoke(call, inst, targets, next),
                Kind::CallBranch(call, list) => {
                    let targets: &[Block] = &self.function.target_lists[list];
                    self.assembly(call, targets);
                    self.jump(targets[0], next);
                }
                Kind::TailCall(call) => {
                    self.leave(next, |emitter| emitter.call(call, inst, Code::Jmp_rel32_64, Code::Jmp_rm64));
                }
                Kind::Return(results) => self.leave(next, |emitter| emitter.return_to_caller(results)),
                // Nothing need follow a call that does not return. Otherwise a label would run into other code.
                Kind::Unreachable if matches!(insts[..index].last(), Some(MachineInst { kind: Kind::Call(_), .. })) => {
                }
                Kind::Unreachable => self.bare(Code::Ud2),
                Kind::Label(_) | Kind::Nothing | Kind::Undefined => {}
            }
        }
    }

    fn is_worth_copying(&self, block: Block) -> bool {
        let insts: &[MachineInst] = &self.function.insts[self.function.blocks[block].insts()][1..];
        let is_simple = |inst: &MachineInst| matches!(inst.kind, Kind::Plain(..) | Kind::Copy(_) | Kind::Number(..));
        let is_short: bool = match self.function.terminator(block).kind {
            Kind::JumpIndirect(_) => insts.len() <= MAX_DISPATCH_COPY,
            Kind::Return(_) => insts.len() + self.frame.epilogue_length() <= MAX_RETURN_COPY,
            _ => false,
        };
        is_short && insts[..insts.len() - 1].iter().all(is_simple)
    }

    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            self.assembler.jump(None, self.labels[target.index()]);
        }
    }

    fn branch(&mut self, condition: Condition, likelihood: u16, [first, second]: [Block; 2], next: Option<Block>) {
        let keeps_order: bool = Some(second) == next || (Some(first) != next && likelihood > u16::MAX / 2);
        let (condition, taken, other) =
            if keeps_order { (condition, first, second) } else { (condition.inverse(), second, first) };
        if taken != other {
            self.assembler.jump(Some(condition.jump()), self.labels[taken.index()]);
        }
        self.jump(other, next);
    }

    fn call(&mut self, call: CallId, inst: &MachineInst, direct: Code, indirect: Code) {
        self.flags_describe = None;
        match self.function.calls[call].callee {
            Callee::Direct(reference) => {
                let mut instruction: Instruction = instruction::of_code(direct);
                instruction.set_op0_kind(iced_x86::OpKind::NearBranch64);
                self.assembler.emit_referring(&instruction, reference);
            }
            Callee::Assembly(_) => self.assembly(call, &[]),
            Callee::Indirect => self.transfer(indirect, inst),
            Callee::Untracked => {
                self.assembler.content().number(1, NOTRACK_PREFIX);
                self.transfer(indirect, inst);
            }
            Callee::ThreadLocal(variable) => self.assembler.tls_address_call(variable),
        }
    }

    /// What must stand at the return address of a call.
    fn come_back(&mut self, call: CallId) {
        // `longjmp` comes back by an indirect jump.
        if self.function.frame.returns_twice && self.frame.options.tracks_branches {
            self.bare(Code::Endbr64);
        }
        if let popped @ 1.. = i32::from(self.function.calls[call].popped) {
            self.encode(x86::SUB.rm_immediate(Size::B64, popped), Reg::RSP, Reg::NONE, Rm::None, popped);
        }
    }

    fn invoke(&mut self, call: CallId, inst: &MachineInst, [normal, unwind]: [Block; 2], next: Option<Block>) {
        let start: Label = self.assembler.label_here();
        self.call(call, inst, Code::Call_rel32_64, Code::Call_rm64);
        let end: Label = self.assembler.label_here();
        self.come_back(call);
        if let Some((clauses, is_cleanup)) = &self.function.calls[call].handler {
            self.assembler.call_site(start, end, self.labels[unwind.index()], clauses, *is_cleanup);
        }
        self.jump(normal, next);
    }
}
