//! Copies what is left of a callee into its caller.
//!
//! Blocks are copied in reverse postorder, so every operand but a phi's has been copied before its user. Folded
//! instructions and dead blocks are left out, and a block with one way in continues the block before it.

use ir_core::{
    Align, Allocation, Attr, AttrKind, AttrSet, Block, Body, Constant, ConstantKind, Context, DebugRecord, EntityRef,
    Flags, Global, Inst, InstData, Intrinsic, Md, Module, Name, Notes, Op, PackedOption, SignatureData, TailKind, Type,
    Value,
};
use smallvec::SmallVec;

use super::decide::{Site, is_candidate, is_local_address};
use super::locations::{self, Relocator};
use super::residue::{Callee, Fact, Residue};
use super::summary::Summary;
use super::unwind::{Exits, landing_pad};

/// The code to copy. Without a function, it takes all the call's operands as they are.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub function: Option<Global>,
    pub body: &'a Body,
    pub summary: &'a Summary,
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
    residue: Residue,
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
    /// Appends a copy of `from` to the caller, whose body this is.
    pub fn copy(&mut self, body: &mut Body, to: Destination<'_>, from: Template<'_>) -> Copied {
        let Site { call, block } = to.site;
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
        let has_dynamic_alloca: bool = self.scratch.residue.walk(callee, &arguments, i64::MAX).has_dynamic_alloca;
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
        Callee {
            module: self.to.module,
            function: self.from.function,
            body: self.from.body,
            cfg: &self.from.summary.cfg,
        }
    }
}

/// The frame.
impl Copy<'_> {
    /// Gives each parameter its value, which for `byval` is a new `alloca`.
    fn pass_arguments(&mut self) -> SmallVec<[Fact; 8]> {
        let params = self.from.body.params();
        let pass = |param: Inst| {
            let mut value: Value = self.body.operands(self.to.site.call)[param.index()];
            if let Some((ty, align)) = self.by_value(param) {
                let op = Op::Alloca(ty, Allocation::plain(self.context.preferred_align_of(ty).max(align)));
                let copy: Inst =
                    self.body.create(op, Type::PTR, Flags::NONE, &[self.context.int(Type::I32, 1).into()], &[]);
                self.body.notes_mut(copy).name = value.as_inst().map_or(Name::NONE, |it| self.body.notes(it).name);
                self.scratch.allocas.push(copy);
                self.scratch.scoped.push(copy);
                // A tail call could not be given its address.
                self.tail = TailKind::None;
                value = copy.into();
            }
            self.scratch.values[param.index()] = Some(value);
            value.as_constant().map_or(Fact::Unknown, Fact::Constant)
        };
        params.map(pass).collect()
    }

    /// The type and alignment of a `byval` parameter.
    fn by_value(&self, param: Inst) -> Option<(Type, Align)> {
        let signature: &SignatureData =
            self.context.signature_data(self.to.module.function(self.from.function?).signature);
        let attrs = self.context.attrs(signature.param(param.index()));
        Some((attrs.ty(AttrKind::ByVal)?, attrs.int(AttrKind::Align).and_then(Align::new).unwrap_or(Align::ONE)))
    }

    fn copy_by_value_arguments(&mut self) {
        for param in self.from.body.params() {
            let (Some((ty, _)), Some(copy)) = (self.by_value(param), self.value(param.into()).as_inst()) else {
                continue;
            };
            let Op::Alloca(_, Allocation { align, .. }) = self.body[copy].op else { continue };
            let size: Constant = self.context.int(Type::I64, self.context.store_size_of(ty).unwrap_or(0) as i64);
            let source: Value = self.body.operands(self.to.site.call)[param.index()];
            let call: Inst =
                self.call(Intrinsic::MemCpy, Type::VOID, &[copy.into(), source, size.into(), Constant::FALSE.into()]);
            if let Op::Call(plain, tail) = self.body[call].op {
                let aligned: AttrSet = self.context.attr_set(&[Attr::Int(AttrKind::Align, align.bytes())]);
                let data =
                    SignatureData { param_attrs: [aligned][..].into(), ..self.context.signature_data(plain).clone() };
                self.body.set_op(call, Op::Call(self.context.signature(&data), tail));
            }
        }
    }

    /// Copies the static `alloca`s, which belong in the caller's entry block.
    fn hoist_allocas(&mut self) {
        let (code, by_value_count): (&Body, usize) = (self.from.body, self.scratch.allocas.len());
        for &alloca in &code[code.entry()].insts {
            let Some(size) = self.scratch.residue.static_size(self.callee(), code.entry(), alloca) else { continue };
            let count: Option<Value> = self.scratch.residue.constant(code.operands(alloca)[0]).map(Value::from);
            let copy: Inst = self.body.create(code[alloca].op, code[alloca].ty, Flags::NONE, count.as_slice(), &[]);
            *self.body.notes_mut(copy) = Notes { location: Md::NULL, ..self.notes(alloca) };
            self.scratch.values[alloca.index()] = Some(copy.into());
            self.scratch.allocas.push(copy);
            let is_swifterror: bool = matches!(code[alloca].op, Op::Alloca(_, allocation) if allocation.swifterror);
            if size > 0 && !is_swifterror && self.from.summary.marked.binary_search(&alloca).is_err() {
                self.scratch.scoped.push(copy);
            }
        }
        self.scratch.allocas.rotate_left(by_value_count);
    }

    fn mark_lifetimes(&mut self, marker: Intrinsic) {
        for index in 0..if self.to.wants_lifetimes { self.scratch.scoped.len() } else { 0 } {
            self.call(marker, Type::VOID, &[self.scratch.scoped[index].into()]);
        }
    }

    /// Appends a call of an intrinsic.
    fn call(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Inst {
        let call: Inst =
            self.body.create_intrinsic_call(self.to.module, self.to.site.call, intrinsic, result, arguments);
        self.body[self.current].insts.push(call);
        call
    }
}

/// Blocks and instructions.
impl Copy<'_> {
    fn copy_block(&mut self, block: Block) {
        let code: &Body = self.from.body;
        (self.current, self.must_return) = (self.start_of(block), false);
        for &inst in &code[block].insts {
            let next: usize = self.body[self.current].insts.len();
            let holder_block: Block = self.current;
            let records: Vec<DebugRecord> = self.records(inst);
            match code[inst].op {
                _ if let Some(constant) = self.scratch.residue.constant(inst.into()) => {
                    self.define(inst, constant.into())
                }
                Op::Alloca(..) if self.scratch.residue.static_size(self.callee(), block, inst).is_some() => {}
                Op::Phi => self.copy_phi(block, inst),
                Op::Select if let Some(chosen) = self.chosen_by(inst) => self.define(inst, chosen),
                Op::Call(..) => self.copy_call(block, inst),
                Op::LandingPad(_) => self.copy_landing_pad(inst),
                op if op.is_terminator() => self.copy_terminator(block, inst),
                _ => drop(self.copy_plainly(inst)),
            }
            if !records.is_empty() {
                self.attach(records, holder_block, next);
            }
        }
        self.scratch.blocks[block.index()].end = self.current.into();
    }

    #[inline]
    fn copy_plainly(&mut self, inst: Inst) -> Inst {
        let code: &Body = self.from.body;
        let InstData { op, ty, flags, .. } = code[inst];
        let copy: Inst = self.body.create(op, ty, flags, code.operands(inst), code.targets(inst));
        for operand in self.body.operands_mut(copy) {
            if let Some(used) = operand.as_inst() {
                *operand = self.scratch.values[used.index()].expect("a definition is copied before its uses");
            }
        }
        self.append(inst, copy);
        copy
    }

    #[inline]
    fn append(&mut self, inst: Inst, copy: Inst) {
        *self.body.notes_mut(copy) = self.notes(inst);
        self.define(inst, copy.into());
        self.body[self.current].insts.push(copy);
    }

    fn chosen_by(&self, select: Inst) -> Option<Value> {
        let &[condition, if_true, if_false] = self.from.body.operands(select) else { return None };
        match self.value(condition).as_constant()? {
            Constant::TRUE => Some(self.value(if_true)),
            Constant::FALSE => Some(self.value(if_false)),
            _ => None,
        }
    }

    fn copy_phi(&mut self, block: Block, phi: Inst) {
        let (code, residue): (&Body, &Residue) = (self.from.body, &self.scratch.residue);
        let only_input = || code.pairs(phi).find(|&(_, source)| residue.is_edge_live(source, block));
        match (residue.entries(block) == 1).then(only_input).flatten() {
            Some((value, _)) => self.define(phi, self.value(value)),
            None => {
                let copy: Inst = self.body.create(Op::Phi, code[phi].ty, code[phi].flags, &[], &[]);
                self.append(phi, copy);
                self.scratch.phis.push((block, phi, copy));
            }
        }
    }

    fn fill_phis(&mut self) {
        let Copier { phis, residue, values, blocks, operands, targets, .. } = self.scratch;
        for (block, phi, copy) in phis.drain(..) {
            operands.clear();
            targets.clear();
            for (value, source) in self.from.body.pairs(phi).filter(|&(_, source)| residue.is_edge_live(source, block))
            {
                let is_repeat: bool =
                    std::mem::replace(&mut blocks[source.index()].named_by, copy.into()) == copy.into();
                // A folded terminator has one edge left, however many it had to this block.
                if !is_repeat || residue.taken(source).is_none() {
                    operands.extend(value.as_inst().map_or(Some(value), |inst| values[inst.index()]));
                    targets.extend(blocks[source.index()].end.expand());
                }
            }
            self.body.set_operands(copy, operands, targets);
        }
    }

    fn copy_call(&mut self, block: Block, call: Inst) {
        let (module, code): (&Module, &Body) = (self.to.module, self.from.body);
        let intrinsic: Option<Intrinsic> = module.called_intrinsic(code, call);
        // The scopes that it declares are not copied either.
        if intrinsic == Some(Intrinsic::NoAliasScopeDecl) {
            return;
        }
        let copy: Inst = self.copy_plainly(call);
        let Op::Call(signature, marker) = code[call].op else { return };
        let marker: TailKind = match (marker, self.tail) {
            (TailKind::NoTail, _) | (TailKind::MustTail, TailKind::MustTail) => marker,
            (TailKind::Tail | TailKind::MustTail, TailKind::Tail | TailKind::MustTail) => TailKind::Tail,
            _ => TailKind::None,
        };
        self.must_return |= marker == TailKind::MustTail;
        self.body.set_op(copy, Op::Call(signature, marker));
        if intrinsic.is_some() {
            return;
        }
        self.reconsider(call, copy);
        if let Some(pad) = self.to.pad.filter(|_| may_throw(module, self.body, copy)) {
            let next: Block = self.new_block(block, &[code.name_bytes(code.notes(call).name), b".noexc"]);
            self.scratch.operands.clear();
            self.scratch.operands.extend(self.body.operands(copy));
            self.body.rewrite(copy, Op::Invoke(signature), Flags::NONE, &self.scratch.operands, &[next, pad]);
            self.scratch.exits.invokes.push(std::mem::replace(&mut self.current, next));
        }
    }

    /// Lists a copied call for the next round if it has learnt anything by being copied.
    fn reconsider(&mut self, call: Inst, copy: Inst) {
        let (code, body): (&Body, &Body) = (self.from.body, self.body);
        let is_known = |body: &Body, value: Value| value.is_constant() || is_local_address(body, value);
        let mut operands = code.operands(call).iter().zip(body.operands(copy));
        let has_learnt: bool = is_candidate(self.to.module, body, copy)
            && match (self.from.function, code.callee(call).is_some_and(Value::is_constant)) {
                (None, is_direct) => is_direct,
                (Some(_), false) => true,
                (Some(_), true) => operands.any(|(&old, &new)| is_known(body, new) && !is_known(code, old)),
            };
        if has_learnt {
            self.scratch.sites.push(Site { call: copy, block: self.current });
        }
    }

    /// The unwinder stops only at a pad that wants the exception, so this one must also want what the caller's does.
    fn copy_landing_pad(&mut self, inst: Inst) {
        let copy: Inst = self.copy_plainly(inst);
        if let Some(outer) = self.to.pad.map(|pad| landing_pad(self.body, pad)) {
            let is_cleanup: bool = [copy, outer].iter().any(|&pad| self.body[pad].op == Op::LandingPad(true));
            let mut clauses: Vec<Value> = self.body.operands(copy).to_vec();
            clauses
                .extend(self.body.operands(outer).iter().filter(|clause| !self.body.operands(copy).contains(clause)));
            self.body.rewrite(copy, Op::LandingPad(is_cleanup), Flags::NONE, &clauses, &[]);
        }
    }

    fn copy_terminator(&mut self, block: Block, inst: Inst) {
        let code: &Body = self.from.body;
        let is_jump: bool = code[inst].op == Op::Br && code.operands(inst).is_empty();
        let only_target: Option<Block> = self.scratch.residue.taken(block).or(is_jump.then(|| code.targets(inst)[0]));
        match (code[inst].op, only_target, self.to.handler) {
            (_, Some(target), _) if self.scratch.residue.entries(target) == 1 => {
                self.scratch.blocks[target.index()].start = self.current.into();
            }
            (_, Some(target), _) => {
                let target: Block = self.start_of(target);
                self.jump(inst, target);
            }
            (Op::Ret, ..) if !self.must_return => {
                let value: Option<Value> = code.operands(inst).first().map(|&value| self.value(value));
                let notes: Notes = self.notes(inst);
                self.scratch.returns.push(Return { block: self.current, value, notes });
            }
            (Op::Resume, _, Some(handler)) => {
                self.scratch.exits.resumes.push((self.current, self.value(code.operands(inst)[0])));
                self.jump(inst, handler);
            }
            _ => {
                let copy: Inst = self.copy_plainly(inst);
                for (index, &target) in code.targets(inst).iter().enumerate() {
                    self.body.targets_mut(copy)[index] = self.start_of(target);
                }
                self.reconsider(inst, copy);
            }
        }
    }

    /// Appends a jump in place of one of the callee's terminators.
    fn jump(&mut self, terminator: Inst, target: Block) {
        let jump: Inst = self.body.create(Op::Br, Type::VOID, Flags::NONE, &[], &[target]);
        self.append(terminator, jump);
        if !self.from.body.operands(terminator).is_empty() {
            self.body.make_jump(self.context, jump, target);
        }
    }

    /// The copy of a block, which is made if there is none yet.
    fn start_of(&mut self, block: Block) -> Block {
        self.scratch.blocks[block.index()].start.expand().unwrap_or_else(|| {
            let name: &[u8] = self.from.body.name_bytes(self.from.body[block].name);
            let start: Block = self.new_block(block, &[name, if name.is_empty() { b"" } else { b".i" }]);
            self.scratch.blocks[block.index()].start = start.into();
            start
        })
    }

    fn new_block(&mut self, origin: Block, name: &[&[u8]]) -> Block {
        let block: Block = self.body.create_block();
        self.body[block].insts.reserve(self.from.body[origin].insts.len().min(64));
        self.body[block].name = self.fresh_name(name);
        self.scratch.new_blocks.push((self.from.summary.positions[origin.index()], block));
        block
    }

    /// Leads the returns to one block, and makes that the current one.
    fn join_returns(&mut self) -> Copied {
        let returns: Vec<Return> = std::mem::take(&mut self.scratch.returns);
        let mut result: Option<Value> = returns.first().and_then(|first| first.value);
        self.current = if let [only] = &returns[..] { only.block } else { self.body.create_block() };
        if returns.len() > 1 {
            for &Return { block, notes, .. } in &returns {
                let jump: Inst = self.body.create(Op::Br, Type::VOID, Flags::NONE, &[], &[self.current]);
                *self.body.notes_mut(jump) = Notes { attachments: ir_core::Attachments::NONE, ..notes };
                self.body[block].insts.push(jump);
            }
            if returns.iter().any(|other| other.value != result) {
                let (values, blocks): (Vec<Value>, Vec<Block>) =
                    returns.iter().filter_map(|it| Some((it.value?, it.block))).unzip();
                let call: Inst = self.to.site.call;
                let phi: Inst = self.body.create_like(call, Op::Phi, self.body[call].ty, Flags::NONE, &values, &blocks);
                self.body.notes_mut(phi).name = self.body.notes(call).name;
                self.body[self.current].insts.push(phi);
                result = Some(phi.into());
            }
        }
        let copied = Copied { end: self.current, result, returns: !returns.is_empty() };
        self.scratch.returns = returns;
        self.scratch.returns.clear();
        copied
    }

    /// Lays out the new blocks in the callee's order, with `end` last.
    fn lay_out(&mut self, end: Block) {
        self.scratch.new_blocks.sort_by_key(|&(position, _)| position);
        self.body
            .layout
            .extend(self.scratch.new_blocks.drain(..).map(|(_, block)| block).filter(|&block| block != end));
        if end != self.to.site.block {
            let name: &[u8] = self.from.function.map_or(b"dispatch", |callee| self.to.module.name(callee));
            self.body[end].name = self.fresh_name(&[name, b".exit"]);
            self.body.layout.push(end);
        }
        let Copier { residue, blocks, .. } = self.scratch;
        residue.live_blocks().iter().for_each(|block| blocks[block.index()] = BlockCopy::default());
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

    /// Puts records before the instruction at `index`. If there is none yet, a removed one holds them until the sweep.
    fn attach(&mut self, records: Vec<DebugRecord>, block: Block, index: usize) {
        if index == self.body[block].insts.len() {
            let holder: Inst = self.body.create(Op::Removed, Type::VOID, Flags::NONE, &[], &[]);
            self.body[block].insts.push(holder);
        }
        *self.body.records_mut(self.body[block].insts[index]) = records;
    }
}

/// Whether a call that is not of an intrinsic may throw.
fn may_throw(module: &Module, body: &Body, call: Inst) -> bool {
    let callee = body.callee(call).and_then(Value::as_constant).map(|callee| module.context.constant_kind(callee));
    module.may_unwind(body, call) && !matches!(callee, Some(ConstantKind::InlineAsm(asm)) if !asm.unwind)
}
