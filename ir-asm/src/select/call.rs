//! Calls, invokes and tail calls.

use ir_core::analysis::CallAttrs;
use ir_core::{
    AttrKind, AttrSetData, Block, Constant, ConstantKind, Global, Inst, Op, SignatureData, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::Selector;
use super::intrinsic::gives_no_code;
use super::operand::Extension;
use crate::abi::{self, Arguments, CALLEE_SAVED, INT_ARGUMENTS, Place, ResultPlaces};
use crate::assembler::{Reach, Reference, Referent};
use crate::mir::{Address, Anchor, CallInfo, Callee, Kind, Reg, RegSet, Rm, Size};

/// A value that goes into a physical register, and how it is extended to 32 bits on the way.
pub(super) type RegisterMove = (Reg, Value, Option<Extension>);

/// Where a call's arguments go.
struct Plan {
    places: SmallVec<[(Place, Option<Extension>); 8]>,
    arguments: Arguments,
}

impl<'a> Selector<'a> {
    pub(super) fn select_call(&mut self, inst: Inst) -> Reg {
        if let Some(intrinsic) = self.input.module.called_intrinsic(self.body, inst) {
            return self.select_intrinsic(inst, intrinsic);
        }
        if let Some(asm) = self.called_assembly(inst) {
            self.select_assembly(inst, asm);
            return Reg::NONE;
        }
        if matches!(self.body[inst].op, Op::Call(_, TailKind::MustTail)) {
            return self.refuse("a `musttail` call whose result is returned through memory or in another form");
        }
        if let Some((call, target)) = self.prepare_call(inst, Address::of(Reg::RSP)) {
            self.push_call(call, target);
            self.take_results(inst);
        }
        Reg::NONE
    }

    pub(super) fn select_invoke(&mut self, inst: Inst) {
        let &[normal, unwind] = self.body.targets(inst) else { unreachable!("an invoke has two targets") };
        match (self.input.module.called_intrinsic(self.body, inst), self.landing_pad(unwind)) {
            (Some(intrinsic), _) if gives_no_code(intrinsic) => self.go_to(normal),
            (Some(_), _) => _ = self.refuse_intrinsic(inst),
            (None, Some(pad)) => self.invoke_with_pad(inst, pad, [normal, unwind]),
            (None, None) => _ = self.refuse("funclet exception handling"),
        }
    }

    fn invoke_with_pad(&mut self, inst: Inst, pad: Inst, [normal, unwind]: [Block; 2]) {
        let Some((mut call, target)) = self.prepare_call(inst, Address::of(Reg::RSP)) else { return };
        let clauses: Vec<Constant> = self.body.operands(pad).iter().filter_map(|clause| clause.as_constant()).collect();
        call.handler = Some((clauses, self.body[pad].op == Op::LandingPad(true)));
        // The unwinder brings the exception in these, and restores only what the C convention preserves.
        call.clobbers |= !CALLEE_SAVED;
        self.out.frame.makes_calls = true;
        let (returned, unwound) =
            (self.new_block(1.0), self.edge(unwind, self.input.profile.probability(self.block, 1)));
        let call = self.out.calls.push(call);
        self.push(Kind::Invoke(call, [returned, unwound]), Reg::NONE, Reg::NONE, target);
        self.label(returned);
        // The phis that come next may be the only users of the result.
        for input in self.phi_inputs(normal) {
            if self.without_aliases(input.value) == inst.into() {
                self.home(inst);
            }
        }
        self.take_results(inst);
        self.go_to(normal);
    }

    pub(super) fn push_call(&mut self, call: CallInfo, target: Rm) {
        self.out.frame.makes_calls = true;
        let call = self.out.calls.push(call);
        self.push(Kind::Call(call), Reg::NONE, Reg::NONE, target);
    }

    /// Calls a function of the C library that takes integers and pointers, and ignores its result.
    pub(super) fn call_runtime(&mut self, name: &str, arguments: &[Reg]) {
        let function: Global = crate::legalize::runtime_function(self.input.module, name);
        let registers: &[Reg] = &INT_ARGUMENTS[..arguments.len()];
        registers.iter().zip(arguments).for_each(|(&reg, &argument)| self.copy(reg, argument, Size::B64));
        self.push_call(
            CallInfo {
                callee: self.direct(function),
                reads: RegSet::of(registers),
                clobbers: !CALLEE_SAVED,
                handler: None,
            },
            Rm::None,
        );
    }

    fn direct(&self, function: Global) -> Callee {
        let reach: Reach =
            if self.input.target.is_local(self.input.module, function) { Reach::Relative } else { Reach::Plt };
        Callee::Direct(Reference { referent: Referent::Global(function), addend: 0, reach })
    }

    fn call_attrs(&self, inst: Inst) -> CallAttrs<'a> {
        self.input.module.call_attrs(self.body, inst).expect("a call")
    }

    fn call_signature(&self, inst: Inst) -> &'a SignatureData {
        self.context.signature_data(self.body[inst].op.signature().expect("a call"))
    }

    fn plan(&self, inst: Inst) -> Result<Plan, String> {
        let (attrs, mut plan) =
            (self.call_attrs(inst), Plan { places: SmallVec::new(), arguments: Arguments::default() });
        for (index, &argument) in self.body.arguments(self.context, inst).iter().enumerate() {
            let attrs: &AttrSetData = abi::passing_attrs(attrs.param_attrs(index));
            let extensions = [(AttrKind::SignExt, Extension::Sign), (AttrKind::ZeroExt, Extension::Zero)];
            let ty: Type = self.type_of(argument);
            let extension = extensions
                .into_iter()
                .find(|&(kind, _)| attrs.has(kind) && ty.is_int())
                .map(|(_, extension)| extension);
            plan.places.push((plan.arguments.next(self.context, ty, attrs)?, extension));
        }
        Ok(plan)
    }

    /// Puts the arguments in place, with those for the stack at `stack`, and gives the call and its operand.
    fn prepare_call(&mut self, inst: Inst, stack: Address) -> Option<(CallInfo, Rm)> {
        self.try_prepare_call(inst, stack).map_err(|what| self.refuse(what)).ok()
    }

    fn try_prepare_call(&mut self, inst: Inst, stack: Address) -> Result<(CallInfo, Rm), String> {
        let (signature, plan) = (self.call_signature(inst), self.plan(inst)?);
        let callee: Value = self.body.callee(inst).expect("a call");
        if let Some(bundle) = signature.bundles.first() {
            return Err(format!("the operand bundle \"{}\"", String::from_utf8_lossy(self.context.bytes(bundle.tag))));
        }
        if self.called_assembly(inst).is_some() {
            return Err("an `invoke` of inline assembly".into());
        }
        let results: RegSet = abi::registers_of(&self.result_places(self.body[inst].ty));
        let clobbers: RegSet = !abi::preserved(signature.convention)? | results | Reg::RAX.into();
        self.out.frame.returns_twice |= self.call_attrs(inst).has(AttrKind::ReturnsTwice);
        if stack.anchor == Anchor::NONE {
            self.out.frame.outgoing = self.out.frame.outgoing.max(plan.arguments.stack_size);
        }

        let mut moves: SmallVec<[RegisterMove; 8]> = SmallVec::new();
        for (&value, &(place, extension)) in self.body.arguments(self.context, inst).iter().zip(&plan.places) {
            match place {
                Place::Register(reg) => moves.push((reg, value, extension)),
                _ => self.pass_on_stack(value, place, extension, stack)?,
            }
        }
        let function: Option<Global> =
            self.context.as_global(callee).filter(|&global| self.input.module[global].thread_local.is_none());
        let target: Rm = if function.is_some() { Rm::None } else { self.rm(callee) };
        let mut reads: RegSet = self.fill_registers(&moves);
        if self.context.function_parts(signature.ty).variadic {
            self.push(Kind::number(plan.arguments.xmms_used.into()), Reg::RAX, Reg::NONE, Rm::None);
            reads |= Reg::RAX.into();
        }
        Ok((
            CallInfo {
                callee: function.map_or(Callee::Indirect, |function| self.direct(function)),
                reads,
                clobbers,
                handler: None,
            },
            target,
        ))
    }

    fn pass_on_stack(
        &mut self,
        value: Value,
        place: Place,
        extension: Option<Extension>,
        stack: Address,
    ) -> Result<(), String> {
        match (place, extension) {
            (Place::Stack(offset), None) => self.store_value(stack.plus(offset), value),
            (Place::Stack(offset), Some(extension)) => {
                let extended: Reg = self.extended(value, extension, Size::B32);
                self.store_int(Size::B64, stack.plus(offset), extended);
            }
            (Place::Copied { offset, size }, _) => match self.address(value) {
                from if from == stack.plus(offset) => {}
                _ if stack.anchor == Anchor::INCOMING => {
                    return Err("a `musttail` call that passes another `byval` argument than it got".into());
                }
                from => self.copy_memory(stack.plus(offset), from, size),
            },
            (Place::Register(_) | Place::X87, _) => {}
        }
        Ok(())
    }

    /// Puts values into physical registers, and gives the set of those.
    pub(super) fn fill_registers(&mut self, moves: &[RegisterMove]) -> RegSet {
        // The address of a thread-local variable may take a call, which no register that is filled would survive.
        let prepare = |&(_, value, _): &RegisterMove| {
            let constant: Constant = self.without_aliases(value).as_constant()?;
            let may_call: bool = match self.context.constant_kind(constant) {
                ConstantKind::Global(global) => self.input.module[global].thread_local.is_some(),
                kind => matches!(kind, ConstantKind::Expr(_)),
            };
            may_call.then(|| self.make_constant(constant))
        };
        let prepared: SmallVec<[Option<Reg>; 8]> = moves.iter().map(prepare).collect();
        let mut filled = RegSet::EMPTY;
        for (&(reg, value, extension), prepared) in moves.iter().zip(prepared) {
            let ty: Type = self.type_of(value);
            match (extension.filter(|_| super::build::size_of(ty) < Size::B32), prepared) {
                (Some(extension), _) => {
                    let extended: Reg = self.extended(value, extension, Size::B32);
                    self.move_to(reg, extended, Type::I32);
                }
                (None, Some(prepared)) => self.move_to(reg, prepared, ty),
                (None, None) => self.move_value_to(reg, value, ty),
            }
            filled |= reg.into();
        }
        filled
    }

    fn take_results(&mut self, inst: Inst) {
        let ty: Type = self.body[inst].ty;
        let places: ResultPlaces = self.result_places(ty);
        let attrs: &AttrSetData = abi::passing_attrs(self.call_attrs(inst).result_attrs());
        for (index, (ty, place)) in (0..).zip(self.result_types(ty).into_iter().zip(places)) {
            match (place, self.needed_result(inst, index)) {
                (Place::Register(reg), Some(home)) => self.receive(home, reg, ty, attrs),
                (Place::X87, Some(home)) => {
                    let value: Reg = self.pop_x87();
                    self.move_to(home, value, ty);
                }
                (Place::X87, None) => self.discard_x87(),
                _ => {}
            }
        }
    }

    /// The index of the call in `block` that can be a jump, because the function returns its result straight away.
    pub(super) fn find_tail_call(&self, block: Block) -> Option<usize> {
        let (&terminator, rest) = self.body[block].insts.split_last()?;
        if !matches!(self.body[terminator].op, Op::Ret | Op::Br) {
            return None;
        }
        let index: usize = rest.iter().rposition(|&inst| !self.is_silent(inst))?;
        let Op::Call(_, kind @ (TailKind::Tail | TailKind::MustTail)) = self.body[rest[index]].op else { return None };
        let is_plain_call: bool = self.input.module.called_intrinsic(self.body, rest[index]).is_none();
        let is_wanted = || kind == TailKind::MustTail || self.is_cheap_tail_call(rest[index]);
        (is_plain_call && self.returns_result_of(terminator, rest[index]) && is_wanted()).then_some(index)
    }

    /// Whether an instruction between a call and a return is no obstacle to a tail call.
    fn is_silent(&self, inst: Inst) -> bool {
        matches!(self.body[inst].op, Op::ExtractValue | Op::Phi)
            || self.input.module.called_intrinsic(self.body, inst).is_some_and(gives_no_code)
    }

    /// Whether `terminator` returns what `call` does, itself or by way of a block that only returns.
    fn returns_result_of(&self, terminator: Inst, call: Inst) -> bool {
        let mut values: SmallVec<[Value; 4]> = self.body.operands(terminator).into();
        if self.body[terminator].op == Op::Br {
            let &[next] = self.body.targets(terminator) else { return false };
            let (&last, rest) = self.body[next].insts.split_last().expect("a terminator");
            if self.body[last].op != Op::Ret || rest.len() > 8 || !rest.iter().all(|&inst| self.is_silent(inst)) {
                return false;
            }
            let inputs = self.phi_inputs(next);
            let incoming = |&value: &Value| {
                inputs.iter().find(|input| value == input.phi.into()).map_or(value, |input| input.value)
            };
            values = self.body.operands(last).iter().map(incoming).collect();
        }
        let is_result = |(index, &value): (u64, &Value)| match value
            .as_inst()
            .map(|inst| (self.body[inst].op, self.body.operands(inst)))
        {
            Some((Op::ExtractValue, &[tuple, member])) => {
                tuple == call.into() && self.context.as_unsigned(member) == Some(index)
            }
            _ => value == call.into() && index == 0,
        };
        let own_types = self.result_types(self.context.function_parts(self.own_signature().ty).result);
        let types = self.result_types(self.body[call].ty);
        (0..).zip(&values).all(is_result)
            && (types == own_types || (own_types.is_empty() && !types.contains(&Type::X86_FP80)))
    }

    /// Whether a call marked `tail` can be a jump with no more work than putting its arguments in registers.
    fn is_cheap_tail_call(&self, call: Inst) -> bool {
        let own_attrs: &AttrSetData = self.input.module.function_attrs(self.input.function);
        let (own, other) = (self.own_signature(), self.call_signature(call));
        let extends_alike = |kind: AttrKind| {
            !self.context.attrs(own.result_attrs).has(kind)
                || self.call_attrs(call).result_attrs().any(|attrs| attrs.has(kind))
        };
        self.input.options.level > 0
            && own_attrs.string(self.context, "disable-tail-calls") != Some(b"true")
            && self.called_assembly(call).is_none()
            && [own, other].iter().all(|signature| abi::preserved(signature.convention) == Ok(CALLEE_SAVED))
            && (self.entry.result_pointer.is_none() && self.entry.guard.is_none())
            && (extends_alike(AttrKind::ZeroExt) && extends_alike(AttrKind::SignExt))
            && !self.call_attrs(call).has(AttrKind::ReturnsTwice)
            && self.plan(call).is_ok_and(|plan| plan.arguments.stack_size == 0)
    }

    pub(super) fn select_tail_call(&mut self, inst: Inst) {
        let is_thunk: bool = self.context.function_parts(self.own_signature().ty).variadic;
        if matches!(self.body[inst].op, Op::Call(_, TailKind::MustTail))
            && (is_thunk || self.out.frame.preserved != CALLEE_SAVED)
        {
            self.refuse("a `musttail` call from a variadic or `preserve_most` function");
        }
        self.check_guard();
        let Some((mut call, mut target)) = self.prepare_call(inst, Address::anchored(Anchor::INCOMING)) else { return };
        // The epilogue restores the saved registers and gives up the frame, so the target can be in neither.
        if target != Rm::None {
            let address: Reg = self.load_int(Size::B64, target);
            self.move_to(Reg::R11, address, Type::PTR);
            (target, call.reads) = (Reg::R11.into(), call.reads | Reg::R11.into());
        }
        let call = self.out.calls.push(call);
        self.push(Kind::TailCall(call), Reg::NONE, Reg::NONE, target);
    }
}
