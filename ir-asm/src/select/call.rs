//! Calls and invokes.

use ir_core::analysis::CallAttrs;
use ir_core::{
    AttrKind, AttrSetData, Block, Constant, ConstantKind, Global, Inst, Op, SignatureData, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::Selector;
use super::intrinsic::gives_no_code;
use super::operand::Extension;
use crate::abi::{self, Arguments, CALLEE_SAVED, INT_ARGUMENTS, Place, ResultPlaces, Stack};
use crate::assembler::{Reach, Reference, Referent};
use crate::mir::x86::{self, Encoding};
use crate::mir::{Address, Anchor, Bank, CallInfo, Callee, Kind, Reg, RegSet, Rm, Size};
use crate::target::Features;

/// A value that goes into a physical register, and how it is extended to 32 bits on the way.
pub(super) type RegisterMove = (Reg, Value, Option<Extension>);

/// Where a call's arguments go.
pub(super) struct Plan {
    places: SmallVec<[(Place, Option<Extension>); 8]>,
    pub arguments: Arguments,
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
            _ if self.called_assembly(inst).is_some() => _ = self.refuse("an `invoke` of inline assembly"),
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
        self.push_call(CallInfo::new(self.direct(function), RegSet::of(registers), !CALLEE_SAVED), Rm::None);
    }

    fn direct(&self, function: Global) -> Callee {
        let reach: Reach =
            if self.input.target.is_local(self.input.module, function) { Reach::Relative } else { Reach::Plt };
        Callee::Direct(Reference { referent: Referent::Global(function), addend: 0, reach })
    }

    pub(super) fn call_attrs(&self, inst: Inst) -> CallAttrs<'a> {
        self.input.module.call_attrs(self.body, inst).expect("a call")
    }

    pub(super) fn call_signature(&self, inst: Inst) -> &'a SignatureData {
        self.context.signature_data(self.body[inst].op.signature().expect("a call"))
    }

    pub(super) fn plan(&self, inst: Inst) -> Result<Plan, String> {
        let arguments: Arguments = Arguments::new(self.context, self.call_signature(inst))?;
        let (attrs, mut plan) = (self.call_attrs(inst), Plan { places: SmallVec::new(), arguments });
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
    pub(super) fn prepare_call(&mut self, inst: Inst, stack: Address) -> Option<(CallInfo, Rm)> {
        self.try_prepare_call(inst, stack).map_err(|what| self.refuse(what)).ok()
    }

    fn try_prepare_call(&mut self, inst: Inst, stack: Address) -> Result<(CallInfo, Rm), String> {
        let (signature, plan) = (self.call_signature(inst), self.plan(inst)?);
        let callee: Value = self.body.callee(inst).expect("a call");
        abi::check_bundles(self.context, signature)?;
        self.out.frame.returns_twice |= self.call_attrs(inst).has(AttrKind::ReturnsTwice);
        let arguments: &[Value] = self.body.arguments(self.context, inst);
        let mut staged: Vec<Option<Address>> = Vec::new();
        match stack.anchor {
            Anchor::NONE => self.make_room(&plan.arguments),
            _ if plan.arguments.stack_size > 0 => staged = self.stage_copies(arguments, &plan),
            _ => {}
        }

        let mut moves: SmallVec<[RegisterMove; 8]> = SmallVec::new();
        for (index, (&value, &(place, extension))) in arguments.iter().zip(&plan.places).enumerate() {
            match (place, staged.get(index).copied().flatten()) {
                (Place::Register(reg), _) => moves.push((reg, value, extension)),
                (Place::Copied { offset, size }, Some(copy)) => self.copy_memory(stack.plus(offset), copy, size),
                _ => self.pass_on_stack(value, place, extension, stack),
            }
        }
        let function: Option<Global> =
            self.context.as_global(callee).filter(|&global| self.input.module[global].thread_local.is_none());
        let target: Rm = if function.is_some() { Rm::None } else { self.rm(callee) };
        let mut reads: RegSet = self.fill_registers(&moves);
        if plan.arguments.has_lanes {
            self.fill_lanes(arguments.iter().zip(plan.places.iter().map(|entry| &entry.0)));
        }
        if plan.arguments.is_variadic() {
            reads |= self.announce_floats(&plan.arguments, reads);
        }
        let callee: Callee = match function {
            Some(function) => self.direct(function),
            None if self.input.target.tracks_branches && self.call_attrs(inst).has(AttrKind::NoCfCheck) => {
                Callee::Untracked
            }
            None => Callee::Indirect,
        };
        let results: RegSet = abi::registers_of(&self.result_places(signature));
        let clobbers: RegSet = !plan.arguments.rules.preserved | results | Reg::RAX.into();
        Ok((CallInfo { popped: plan.arguments.popped() as u16, ..CallInfo::new(callee, reads, clobbers) }, target))
    }

    /// Sees to it that the stack is large enough for a call's arguments, and aligned for them.
    fn make_room(&mut self, arguments: &Arguments) {
        self.out.frame.outgoing = self.out.frame.outgoing.max(arguments.stack_size.max(arguments.popped()));
        if arguments.stack_align > abi::STACK_ALIGN {
            // The stack pointer is not put back: rounding it again at the next such call changes nothing.
            let mask: i32 = -(arguments.stack_align.bytes() as i32);
            self.need_moving_stack();
            self.push(Kind::Plain(x86::AND.rm_immediate(Size::B64, mask), mask), Reg::RSP, Reg::NONE, Rm::None);
        }
    }

    /// By argument of a tail call, a copy of each `byval` one that moves, since others may overwrite its source.
    fn stage_copies(&mut self, arguments: &[Value], plan: &Plan) -> Vec<Option<Address>> {
        let stage = |(&value, &(place, _)): (&Value, &(Place, Option<Extension>))| {
            let Place::Copied { offset, size } = place else { return None };
            let from: Address = self.address(value);
            (from != Address::anchored(Anchor::INCOMING).plus(offset)).then(|| {
                let copy: Address = self.scratch_slot(size.max(1));
                self.copy_memory(copy, from, size);
                copy
            })
        };
        arguments.iter().zip(&plan.places).map(stage).collect()
    }

    fn pass_on_stack(&mut self, value: Value, place: Place, extension: Option<Extension>, stack: Address) {
        match (place, extension) {
            (Place::Stack(offset), None) => self.store_value(stack.plus(offset), value),
            (Place::Stack(offset), Some(extension)) => {
                let extended: Reg = self.extended(value, extension, Size::B32);
                self.store_int(Size::B64, stack.plus(offset), extended);
            }
            (Place::Copied { offset, size }, _) => match self.address(value) {
                from if from == stack.plus(offset) => {}
                from => self.copy_memory(stack.plus(offset), from, size),
            },
            (Place::Register(_) | Place::Lane(..) | Place::X87, _) => {}
        }
    }

    /// Tells a variadic function which xmm registers are in use, and gives the registers that this takes.
    fn announce_floats(&mut self, arguments: &Arguments, filled: RegSet) -> RegSet {
        if arguments.rules.stack != Stack::Windows {
            self.push(Kind::number(arguments.xmms_used.into()), Reg::RAX, Reg::NONE, Rm::None);
            return Reg::RAX.into();
        }
        // The callee looks for them in the integer registers.
        filled.iter().filter(|reg| reg.physical_bank() == Bank::Xmm).fold(RegSet::EMPTY, |copies, xmm| {
            let copy: Reg = arguments.rules.int_arguments[xmm.number() as usize];
            self.push(Kind::Plain(Encoding::sized(&x86::MOVD_OUT, Size::B64), 0), copy, xmm, Rm::None);
            copies | copy.into()
        })
    }

    /// Puts values into physical registers, and gives the set of those.
    pub(super) fn fill_registers(&mut self, moves: &[RegisterMove]) -> RegSet {
        // The address of a thread-local variable may take a call, which no register that is filled would survive.
        let prepare = |&(_, value, extension): &RegisterMove| {
            if let Some(extension) = extension.filter(|_| self.foldable_load(value).is_some()) {
                return Some(self.extended(value, extension, Size::B32));
            }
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
                (Some(_), Some(extended)) if self.foldable_load(value).is_some() => {
                    self.move_to(reg, extended, Type::I32)
                }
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
        let signature: &SignatureData = self.call_signature(inst);
        let places: ResultPlaces = self.result_places(signature);
        let attrs: &AttrSetData = abi::passing_attrs(self.call_attrs(inst).result_attrs());
        for (index, (ty, place)) in (0..).zip(self.result_types(ty).into_iter().zip(places)) {
            match (place, self.needed_result(inst, index)) {
                (Place::Register(reg), Some(home)) => self.receive(home, reg, ty, attrs),
                (Place::Lane(reg, lane), Some(home)) => {
                    let value: Reg = self.extract_lane(reg, lane);
                    self.move_to(home, value, ty);
                }
                (Place::X87, Some(home)) => {
                    let value: Reg = self.pop_x87();
                    self.move_to(home, value, ty);
                }
                (Place::X87, None) => self.discard_x87(),
                _ => {}
            }
        }
        let mut all_attrs = signature.param_attrs.iter().chain([&signature.result_attrs]);
        if self.has(Features::AVX) && all_attrs.any(|&attrs| abi::lane_count(self.context.attrs(attrs)) > 1) {
            self.clear_upper_lanes();
        }
    }
}
