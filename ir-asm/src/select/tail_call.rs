//! Calls that become jumps.

use ir_core::{AttrKind, AttrSetData, Block, Inst, Op, SignatureData, TailKind, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::intrinsic::gives_no_code;
use crate::abi::{Rules, Stack, XMM_ARGUMENT_COUNT, lane_count};
use crate::mir::{Address, Anchor, Bank, Kind, Reg, RegSet, Rm, Size};

impl Selector<'_> {
    /// The index of the call in `block` that can be a jump, because the function returns its result straight away.
    pub(super) fn find_tail_call(&self, block: Block) -> Option<usize> {
        let (&terminator, rest) = self.body[block].insts.split_last()?;
        if !matches!(self.body[terminator].op, Op::Ret | Op::Br) {
            return None;
        }
        let index: usize = rest.iter().rposition(|&inst| !self.is_silent(inst))?;
        let Op::Call(_, kind @ (TailKind::Tail | TailKind::MustTail)) = self.body[rest[index]].op else { return None };
        let is_plain_call: bool = self.input.module.called_intrinsic(self.body, rest[index]).is_none();
        let is_wanted = || {
            kind == TailKind::MustTail
                || self.is_promised_tail_call(rest[index])
                || self.is_cheap_tail_call(rest[index])
        };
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
        let lanes = |signature: &SignatureData| lane_count(self.context.attrs(signature.result_attrs));
        (0..).zip(&values).all(is_result)
            && lanes(self.call_signature(call)) == lanes(self.own_signature())
            && (types == own_types || (own_types.is_empty() && !types.contains(&Type::X86_FP80)))
    }

    /// Whether a call marked `tail` can be a jump with no more work than putting its arguments in registers.
    fn is_cheap_tail_call(&self, call: Inst) -> bool {
        let own_attrs: &AttrSetData = self.input.module.function_attrs(self.input.function);
        let rules: &Rules = self.entry.arguments.rules;
        let extends_alike = |kind: AttrKind| {
            !self.context.attrs(self.own_signature().result_attrs).has(kind)
                || self.call_attrs(call).result_attrs().any(|attrs| attrs.has(kind))
        };
        self.input.options.level > 0
            && own_attrs.string(self.context, "disable-tail-calls") != Some(b"true")
            && self.called_assembly(call).is_none()
            && rules.allows_tail_calls()
            && (self.entry.result_pointer.is_none() && self.entry.guard.is_none())
            && self.input.settings.cleared == RegSet::EMPTY
            && (extends_alike(AttrKind::ZeroExt) && extends_alike(AttrKind::SignExt))
            && !self.call_attrs(call).has(AttrKind::ReturnsTwice)
            && self.plan(call).is_ok_and(|plan| plan.arguments.rules == rules && plan.arguments.stack_size == 0)
    }

    /// Between two `tailcc` functions, `tail` is as binding as `musttail`.
    fn is_promised_tail_call(&self, call: Inst) -> bool {
        self.entry.arguments.rules.stack == Stack::CalleePops
            && self.call_signature(call).convention == self.own_signature().convention
    }

    pub(super) fn select_tail_call(&mut self, inst: Inst) {
        if !self.entry.arguments.rules.allows_tail_calls() {
            self.refuse("a `musttail` call from a function that preserves the registers of its arguments");
        }
        self.check_guard();
        let Some((mut call, mut target)) = self.prepare_call(inst, Address::anchored(Anchor::INCOMING)) else { return };
        if call.popped != self.out.frame.popped {
            self.refuse("a `tailcc` tail call that has more or fewer arguments on the stack than its caller");
        }
        if matches!(self.body[inst].op, Op::Call(_, TailKind::MustTail)) && self.entry.arguments.is_variadic() {
            call.reads |= self.forward_variable_arguments();
        }
        // The epilogue restores the saved registers and gives up the frame, so the target can be in neither.
        if target != Rm::None {
            let address: Reg = self.load_int(Size::B64, target);
            self.move_to(Reg::R11, address, Type::PTR);
            (target, call.reads) = (Reg::R11.into(), call.reads | Reg::R11.into());
        }
        let call = self.out.calls.push(call);
        self.push(Kind::TailCall(call), Reg::NONE, Reg::NONE, target);
    }

    /// Gives the registers that no named parameter took the values that they had on entry, and returns their set.
    fn forward_variable_arguments(&mut self) -> RegSet {
        if self.entry.forwarded.is_empty() {
            let named = self.entry.arguments;
            let is_by_position: bool = named.rules.stack == Stack::Windows;
            let numbers = if is_by_position { named.ints_used as u32..4 } else { named.xmms_used..XMM_ARGUMENT_COUNT };
            let ints = named.rules.int_arguments.iter().copied().skip(named.ints_used).chain([Reg::RAX]);
            for reg in ints.chain(numbers.map(|number| Reg::physical(Bank::Xmm, number))) {
                self.entry.forwarded.push((reg, self.out.new_reg(reg.physical_bank())));
            }
        }
        self.entry.forwarded.clone().into_iter().fold(RegSet::EMPTY, |filled, (reg, kept)| {
            self.copy(reg, kept, Size::B64);
            filled | reg.into()
        })
    }
}
