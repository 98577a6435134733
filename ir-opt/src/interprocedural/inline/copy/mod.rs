//! Copies what is left of a callee into its caller.
//!
//! Blocks are copied in reverse postorder, so every operand but a phi's has been copied before its user. Folded
//! instructions and dead blocks are left out, and a block with one way in continues the block before it.

mod code;
mod frame;

use ir_core::analysis::Cfg;
use ir_core::{
    Block, Body, Context, DebugRecord, EntityRef, Global, Inst, Intrinsic, Module, Name, Notes, Op, PackedOption,
    TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::decide::Site;
use super::locations::{self, Relocator};
use super::residue::{Callee, Estimate, Fact, Residue};
use super::summary::{Details, Summary};
use super::unwind::Exits;

/// The code to copy. Without a function, it takes all the call's operands as they are.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub function: Option<Global>,
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub details: &'a Details,
    /// The estimate for unknown arguments.
    pub general: Estimate,
    /// Its target features are not the caller's.
    pub features_differ: bool,
}

impl<'a> Template<'a> {
    pub fn new(module: &Module, function: Option<Global>, body: &'a Body, summary: &'a Summary) -> Self {
        let details: &Details = summary.details(module, function, body);
        Self { function, body, cfg: &summary.cfg, details, general: summary.estimate, features_differ: false }
    }
}

/// Where a copy goes: after a call that is the last in its block, which is the last in the layout.
#[derive(Clone, Copy)]
pub(super) struct Destination<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub site: Site,
    /// Where new invokes unwind to.
    pub pad: Option<Block>,
    /// Where a `resume` goes.
    pub handler: Option<Block>,
    pub wants_lifetimes: bool,
}

/// How a copy ends.
pub(super) struct Copied {
    /// The block, still without a terminator, in which the caller goes on.
    pub end: Block,
    pub result: Option<Value>,
    /// If not, `end` is unreachable.
    pub returns: bool,
}

/// Where a block of the callee went.
#[derive(Clone, Copy, Default)]
struct BlockCopy {
    start: PackedOption<Block>,
    end: PackedOption<Block>,
    /// The last phi that was given a pair for it.
    named_by: PackedOption<Inst>,
}

/// A `ret` of the callee.
struct Return {
    block: Block,
    value: Option<Value>,
    notes: Notes,
}

/// Scratch, and the by-products of the last copy.
#[derive(Default)]
pub(super) struct Copier {
    /// The new `alloca`s, which are in no block yet.
    pub allocas: Vec<Inst>,
    /// The copied calls about which more is known than in the callee.
    pub sites: Vec<Site>,
    pub exits: Exits,
    /// Each run of copied debug records, with the block and index of the instruction that it is to stand before.
    records: Vec<(Block, usize, Vec<DebugRecord>)>,
    pub residue: Residue,
    relocator: Relocator,
    values: Vec<Option<Value>>,
    blocks: Vec<BlockCopy>,
    /// Each new block, with the layout position of the callee's block that it comes from.
    new_blocks: Vec<(u32, Block)>,
    /// Each phi's block and itself in the callee, and its copy.
    phis: Vec<(Block, Inst, Inst)>,
    returns: Vec<Return>,
    /// The new `alloca`s that get lifetime markers.
    scoped: Vec<Inst>,
    operands: Vec<Value>,
    targets: Vec<Block>,
}

/// One copy in progress.
struct Copy<'a> {
    scratch: &'a mut Copier,
    body: &'a mut Body,
    context: &'a Context,
    to: Destination<'a>,
    from: Template<'a>,
    /// The block that is being filled.
    current: Block,
    /// The strongest tail marker that a copied call may keep.
    tail: TailKind,
    /// Whether the block that is being copied has a `musttail` call that stays one.
    must_return: bool,
}

impl Copier {
    /// Puts the debug records of the copies in place, once the blocks are complete.
    pub fn attach_records(&mut self, body: &mut Body) {
        for (block, index, records) in self.records.drain(..).rev() {
            body.records_mut(body[block].insts[index]).splice(0..0, records);
        }
    }

    /// Appends a copy of `from` to the caller, whose body this is.
    pub fn copy(&mut self, body: &mut Body, to: Destination<'_>, from: Template<'_>) -> Copied {
        let Site { call, block, .. } = to.site;
        self.relocator.begin(
            to.module,
            to.function,
            locations::of_call(to.module, to.function, body, call),
            from.function,
        );
        // Debug records may mention values that are never copied, so for them nothing may be left from before.
        if from.body.has_records() {
            self.values.clear();
        }
        self.values.resize(self.values.len().max(from.body.inst_count()), None);
        self.blocks.resize(self.blocks.len().max(from.body.block_count()), BlockCopy::default());
        let tail: TailKind = if let Op::Call(_, tail) = body[call].op { tail } else { TailKind::None };
        Copy { scratch: self, body, context: &to.module.context, to, from, current: block, tail, must_return: false }
            .run()
    }
}

impl<'a> Copy<'a> {
    fn run(mut self) -> Copied {
        let arguments: SmallVec<[Fact; 8]> = self.pass_arguments();
        let callee: Callee<'_> = self.callee();
        let has_dynamic_alloca: bool =
            self.scratch.residue.prepare_copy(callee, &arguments, self.from.general).has_dynamic_alloca;
        let stack: Option<Inst> = has_dynamic_alloca.then(|| self.call(Intrinsic::StackSave, Type::PTR, &[]));
        if let Some(stack) = stack {
            self.body.notes_mut(stack).name = self.fresh_name(&[b"savedstack"]);
        }
        self.hoist_allocas();
        self.mark_lifetimes(Intrinsic::LifetimeStart);
        self.copy_by_value_arguments();

        self.scratch.blocks[self.from.body.entry().index()].start = self.current.into();
        for index in 0..self.scratch.residue.live_blocks().len() {
            self.copy_block(self.scratch.residue.live_blocks()[index]);
        }
        self.fill_phis();
        let copied: Copied = self.join_returns();
        self.lay_out(copied.end);
        self.mark_lifetimes(Intrinsic::LifetimeEnd);
        self.scratch.scoped.clear();
        if let Some(stack) = stack {
            self.call(Intrinsic::StackRestore, Type::VOID, &[stack.into()]);
        }
        copied
    }

    fn callee(&self) -> Callee<'a> {
        Callee { module: self.to.module, function: self.from.function, body: self.from.body, cfg: self.from.cfg }
    }
}

/// Values, names and debug info.
impl Copy<'_> {
    #[inline]
    fn define(&mut self, inst: Inst, value: Value) {
        self.scratch.values[inst.index()] = Some(value);
    }

    /// What a value of the callee has become; poison if it has not been copied, which only a debug record can see.
    #[inline]
    fn value(&self, value: Value) -> Value {
        let Some(inst) = value.as_inst() else { return value };
        self.scratch.values[inst.index()].unwrap_or_else(|| self.context.poison(self.from.body[inst].ty).into())
    }

    #[inline]
    fn notes(&mut self, inst: Inst) -> Notes {
        let Notes { name, offset, location, attachments } = *self.from.body.notes(inst);
        Notes {
            name: if name == Name::NONE { name } else { self.body.add_name(&[self.from.body.name_bytes(name), b".i"]) },
            offset,
            location: self.scratch.relocator.location(self.context, location),
            attachments: self.scratch.relocator.attachments(self.context, attachments),
        }
    }

    /// A name for something new, unless the front end has chosen to do without names.
    fn fresh_name(&mut self, parts: &[&[u8]]) -> Name {
        if self.body.has_names() || self.from.body.has_names() { self.body.add_name(parts) } else { Name::NONE }
    }

    /// Copies of the debug records before an instruction.
    #[inline]
    fn records(&mut self, inst: Inst) -> Vec<DebugRecord> {
        if !self.scratch.relocator.keeps_lines() {
            return Vec::new();
        }
        let mut records: Vec<DebugRecord> = self.from.body.records(inst).to_vec();
        for record in &mut records {
            record.values_mut().for_each(|value| *value = self.value(*value));
            record.location = self.scratch.relocator.location(self.context, record.location);
            if let Some(assignment) = &mut record.assignment {
                assignment.id = self.scratch.relocator.assignment(self.context, assignment.id);
            }
        }
        records
    }
}
