//! Copies blocks and instructions, and joins the returns.

use ir_core::{
    Block, Body, Constant, ConstantKind, DebugRecord, EntityRef, Flags, Inst, InstData, Intrinsic, Module, Notes, Op,
    TailKind, Type, Value,
};

use crate::interprocedural::inline::decide::{Site, is_candidate, is_local_address};
use crate::interprocedural::inline::residue::Residue;
use crate::interprocedural::inline::unwind::landing_pad;

use super::{BlockCopy, Copied, Copier, Copy, Return};

impl Copy<'_> {
    pub(super) fn copy_block(&mut self, block: Block) {
        let code: &Body = self.from.body;
        (self.current, self.must_return) = (self.start_of(block), false);
        for &inst in &code[block].insts {
            let records: Vec<DebugRecord> = self.records(inst);
            if !records.is_empty() {
                self.scratch.records.push((self.current, self.body[self.current].insts.len(), records));
            }
            match code[inst].op {
                _ if let Some(constant) = self.scratch.residue.constant(inst.into()) => {
                    self.define(inst, constant.into())
                }
                Op::Alloca(..) if self.scratch.residue.static_size(self.callee(), block, inst).is_some() => {}
                Op::Phi => self.copy_phi(block, inst),
                Op::Select if let Some(chosen) = self.chosen_by(inst) => self.define(inst, chosen),
                Op::GetElementPtr(_) if let Some(base) = self.unmoved_base(inst) => self.define(inst, base),
                Op::Call(..) => self.copy_call(block, inst),
                Op::LandingPad(_) => self.copy_landing_pad(inst),
                op if op.is_terminator() => self.copy_terminator(block, inst),
                _ => drop(self.copy_plainly(inst)),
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

    /// The base of a `getelementptr` that adds nothing, as one for a first field does.
    fn unmoved_base(&self, address: Inst) -> Option<Value> {
        let (&base, indices) = self.from.body.operands(address).split_first()?;
        let is_zero = |&index: &Value| self.context.as_unsigned(index) == Some(0);
        (self.from.body[address].ty.is_ptr() && indices.iter().all(is_zero)).then(|| self.value(base))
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

    pub(super) fn fill_phis(&mut self) {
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
                (Some(_), is_direct) if !is_direct || self.from.features_differ => true,
                (Some(_), _) => operands.any(|(&old, &new)| is_known(body, new) && !is_known(code, old)),
            };
        if has_learnt {
            self.scratch.sites.push(Site { call: copy, block: self.current, ..self.to.site });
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
        self.scratch.new_blocks.push((self.from.details.positions[origin.index()], block));
        block
    }

    /// Leads the returns to one block, and makes that the current one.
    pub(super) fn join_returns(&mut self) -> Copied {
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
    pub(super) fn lay_out(&mut self, end: Block) {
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

/// Whether a call that is not of an intrinsic may throw.
fn may_throw(module: &Module, body: &Body, call: Inst) -> bool {
    let callee = body.callee(call).and_then(Value::as_constant).map(|callee| module.context.constant_kind(callee));
    module.may_unwind(body, call) && !matches!(callee, Some(ConstantKind::InlineAsm(asm)) if !asm.unwind)
}
