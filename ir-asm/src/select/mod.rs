//! Instruction selection: legal IR to machine instructions over virtual registers.
//!
//! Blocks and their instructions are visited backward, so a value's users come before it. A user either absorbs an
//! operand (as an addressing mode, an immediate, a memory operand or a condition) or asks for it in a register. An
//! instruction that nobody asked for, and that has no effect, gives no code.
//!
//! A value narrower than its register has junk above it, except that an `i1` fills the low byte with 0 or 1. An
//! `x86_fp80` lives in a frame slot, which stands where its register would.

mod address;
mod atomic;
mod bits;
mod build;
mod call;
mod compare;
mod constant;
mod control;
mod divide;
mod edge;
mod entry;
mod float;
mod inline_asm;
mod integer;
mod intrinsic;
mod lanes;
mod lifetime;
mod memory;
mod native;
mod operand;
mod stack;
mod switch;
mod tail_call;
mod x87;

use ir_core::analysis::Cfg;
use ir_core::{Block, Body, Context, EntityRef, Global, HashMap, Inst, Md, Module, Op, Properties, Type, Value};

use crate::Options;
use crate::abi::bank_of;
use crate::assembler::Assembler;
use crate::codegen::Refusal;
use crate::legalize::{Interface, Native};
use crate::mir::{BlockInfo, Function, Kind, MachineInst, Reg};
use crate::profile::Profile;
use crate::target::{Features, Settings, Target};

/// What selection knows about one IR instruction.
#[derive(Clone, Copy)]
struct ValueState {
    /// Its register or slot, once it has one.
    home: Reg,
    uses: u32,
    /// Two instructions have the same epoch if they are in one block with no write to memory between them.
    epoch: u32,
    block: Block,
    /// Some user wants it in its home.
    is_needed: bool,
}

/// Working memory, which is reused from one function to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    values: Vec<ValueState>,
    /// The homes of the members of instructions that have several results.
    members: HashMap<(Inst, u32), Reg>,
    edges: edge::Edges,
    hoisted: constant::Hoisted,
}

/// All that selection reads.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub options: &'a Options,
    pub function: Global,
    pub settings: &'a Settings,
    pub body: &'a Body,
    pub interface: &'a Interface,
    pub cfg: &'a Cfg,
    pub profile: &'a Profile,
}

/// The selection of one function.
struct Selector<'a> {
    input: Input<'a>,
    context: &'a Context,
    body: &'a Body,
    scratch: &'a mut Scratch,
    out: &'a mut Function,
    assembler: &'a mut Assembler,
    entry: entry::Entry,
    /// The IR block that is being selected, and the epoch and debug location of the instruction.
    block: Block,
    epoch: u32,
    location: Md,
    /// The length of `out.insts` and the number of virtual registers when the instruction's selection began.
    sequence_start: usize,
    first_fresh: usize,
    /// Why the instruction can't be compiled. Helpers note it here and carry on with a dummy operand.
    refusal: Option<String>,
}

/// Fills `out` with the machine code of a legalized function.
pub(crate) fn select<'a>(
    input: Input<'a>,
    scratch: &'a mut Scratch,
    out: &'a mut Function,
    assembler: &'a mut Assembler,
) -> Result<(), Refusal> {
    let (context, body) = (&input.module.context, input.body);
    out.reset();
    // Growing by doubling would leave as much memory again behind it.
    out.insts.reserve(2 * (body.inst_count() + body.block_count()));
    let mut selector = Selector {
        input,
        context,
        body,
        scratch,
        out,
        assembler,
        entry: entry::Entry::default(),
        block: body.entry(),
        epoch: 0,
        location: Md::NULL,
        sequence_start: 0,
        first_fresh: 0,
        refusal: None,
    };
    selector.survey();
    selector.plan_entry().map_err(|what| Refusal { what, place: None })?;
    for &block in input.cfg.reverse_postorder().iter().rev() {
        selector.select_block(block)?;
    }
    selector.label_address_taken_blocks();
    out.insts.reverse();
    out.number_blocks();
    Ok(())
}

impl Selector<'_> {
    /// Counts uses, numbers the epochs, and makes a machine block for each IR block.
    fn survey(&mut self) {
        let (body, profile) = (self.body, self.input.profile);
        let blank = ValueState { home: Reg::NONE, uses: 0, epoch: 0, block: body.entry(), is_needed: false };
        let values: &mut Vec<ValueState> = &mut self.scratch.values;
        values.clear();
        let spare: usize = body.inst_count();
        values.resize(spare + 1, blank);
        let mut epoch: u32 = 0;
        for &block in self.input.cfg.reverse_postorder() {
            epoch += 1;
            for &inst in &body[block].insts {
                (values[inst.index()].epoch, values[inst.index()].block) = (epoch, block);
                body.for_each_operand(inst, |used| values[used.index_or(spare)].uses += 1);
                epoch += u32::from(match body[inst].op {
                    Op::Load(access) => !access.is_plain(),
                    op => op.is(Properties::WRITES),
                });
            }
        }
        for block in (0..body.block_count()).map(Block::new) {
            self.out.blocks.push(BlockInfo {
                frequency: profile.frequency(block),
                cold: profile.is_cold(block),
                ..BlockInfo::default()
            });
        }
        self.scratch.members.clear();
        self.scratch.hoisted.clear();
        self.scratch.edges.survey(body, self.input.cfg);
    }

    fn select_block(&mut self, block: Block) -> Result<(), Refusal> {
        self.block = block;
        let insts: &[Inst] = &self.body[block].insts;
        let tail_call: Option<usize> = self.find_tail_call(block);
        let (&last, rest) =
            insts[..tail_call.map_or(insts.len(), |index| index + 1)].split_last().expect("a terminator");
        self.in_sequence(last, |selector| match tail_call {
            Some(_) => selector.select_tail_call(last),
            None => selector.select_terminator(last),
        })?;
        self.in_sequence(last, Self::define_hoisted_constants)?;
        for &inst in rest.iter().rev() {
            if self.scratch.values[inst.index()].is_needed || !self.input.module.is_removable(self.body, inst) {
                self.in_sequence(inst, |selector| selector.select_inst(inst))?;
            }
        }
        if block == self.body.entry() {
            self.in_sequence(insts[0], Self::select_entry)?;
        }
        self.out.insts.push(MachineInst::new(Kind::Label(block)));
        Ok(())
    }

    /// Lets `select` append code for `inst` in forward order, and turns that round to match the backward walk.
    #[inline]
    fn in_sequence(&mut self, inst: Inst, select: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        (self.epoch, self.location) = (self.scratch.values[inst.index()].epoch, self.body.notes(inst).location);
        (self.sequence_start, self.first_fresh) = (self.out.insts.len(), self.out.banks.len());
        select(self);
        self.out.insts[self.sequence_start..].reverse();
        self.refusal.take().map_or(Ok(()), |what| Err(Refusal { what, place: Some((self.block, inst)) }))
    }

    /// Notes that the current instruction can't be compiled, and gives a register to carry on with.
    #[cold]
    fn refuse(&mut self, what: impl Into<String>) -> Reg {
        self.refusal.get_or_insert_with(|| what.into());
        Reg::RAX
    }

    fn select_inst(&mut self, inst: Inst) {
        let result: Reg = self.compute(inst);
        let ValueState { home, is_needed, .. } = self.scratch.values[inst.index()];
        if is_needed && result != Reg::NONE {
            self.move_to(home, result, self.body[inst].ty);
        }
    }

    /// Appends the code of an instruction, and gives the register that then holds its result. Gives [`Reg::NONE`] if
    /// there is no result, or if it is in its home already.
    fn compute(&mut self, inst: Inst) -> Reg {
        let (op, ty, operands): (Op, Type, &[Value]) =
            (self.body[inst].op, self.body[inst].ty, self.body.operands(inst));
        match op {
            Op::Load(_) => return self.select_load(inst),
            Op::Store(access) => self.select_store(operands[0], operands[1], access),
            Op::GetElementPtr(_) => return self.select_gep(inst),
            Op::Call(..) => return self.select_call(inst),
            Op::Alloca(..) => return self.select_alloca(inst),
            Op::Select => return self.select_select(inst),
            Op::Freeze | Op::BitCast | Op::AddrSpaceCast => return self.select_reinterpretation(operands[0], ty),
            Op::ExtractValue => return self.reg(inst.into()),
            Op::Fence(ordering, scope) => self.select_fence(ordering, scope),
            Op::CmpXchg(_) => self.select_compare_exchange(inst),
            Op::AtomicRmw(operation, _) => return self.select_atomic_update(inst, operation),
            Op::VaArg => return self.select_va_arg(operands[0], ty),
            // Their homes are written on the edges that lead here.
            Op::Phi | Op::LandingPad(_) | Op::Removed => {}
            _ if op == Native::OP => return self.select_native(inst),
            Op::ICmp(_) | Op::FCmp(_) => return self.select_comparison(inst),
            _ if ty.is_struct() => self.select_multiword(inst),
            _ if op.is(Properties::PURE) => {
                let types: [Type; 2] = [ty, self.type_of(operands[0])];
                return match types.map(bank_of) {
                    _ if types.contains(&Type::X86_FP80) => self.select_x87(inst),
                    [crate::mir::Bank::Int, crate::mir::Bank::Int] => self.select_integer(inst),
                    _ => self.select_float(inst),
                };
            }
            _ => return self.refuse(format!("the instruction `{}`", op.opcode().spelling())),
        }
        Reg::NONE
    }

    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.body.value_type(self.context, value)
    }

    #[inline]
    fn has(&self, features: Features) -> bool {
        self.input.settings.features.contains(features)
    }
}
