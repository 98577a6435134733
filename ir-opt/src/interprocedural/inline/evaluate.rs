//! Runs a callee on constant arguments, for a bounded number of steps.
//!
//! It may compute, branch, loop, call other functions and use its own `alloca`s as whole variables. Anything else, and
//! any undefined value, ends the attempt.

use ir_core::{AttrKind, Block, Body, Constant, EntityRef, Global, Inst, Module, Op, Type, Value, ValueKind, fold};
use smallvec::SmallVec;

use super::{Session, cost, legality};

const MAX_STEPS: usize = 2_000;
const MAX_DEPTH: usize = 32;
/// Setting up a frame costs a step for this many instructions.
const SLOTS_PER_STEP: usize = 16;

/// What an instruction has given.
#[derive(Clone, Copy, Default)]
enum Slot {
    #[default]
    Unset,
    Value(Constant),
    /// An `alloca`, with what was last stored in it.
    Variable(Option<Constant>),
}

type Constants = SmallVec<[Constant; 8]>;

#[derive(Default)]
pub(super) struct Evaluator {
    /// The frames of the running calls, one after the other.
    slots: Vec<Slot>,
    steps_left: usize,
    depth: usize,
}

/// One running call.
#[derive(Clone, Copy)]
struct Frame<'a> {
    session: &'a Session,
    module: &'a Module,
    /// The function that is being optimized.
    caller: Global,
    body: &'a Body,
    first_slot: usize,
}

impl Evaluator {
    /// What `callee` returns, if it does so in time and nothing else happens. Poison stands for `void`.
    pub fn evaluate(
        &mut self,
        session: &Session,
        module: &Module,
        caller: Global,
        callee: Global,
        arguments: &[Constant],
    ) -> Option<Constant> {
        self.slots.clear();
        (self.steps_left, self.depth) = (MAX_STEPS, 0);
        self.call(Frame { session, module, caller, body: &module.body(callee), first_slot: 0 }, arguments)
    }

    fn call(&mut self, frame: Frame<'_>, arguments: &[Constant]) -> Option<Constant> {
        let Frame { module, body, first_slot, .. } = frame;
        self.spend(body.inst_count() / SLOTS_PER_STEP)?;
        self.slots.resize(first_slot + body.inst_count(), Slot::Unset);
        for (param, &argument) in body.params().zip(arguments) {
            self.set(frame, param, argument)?;
        }
        let mut block: Block = body.entry();
        loop {
            let (&terminator, insts) = body[block].insts[body.phi_prefix(block).len()..].split_last()?;
            insts.iter().try_for_each(|&inst| self.execute(frame, inst))?;
            self.spend(1 + body.targets(terminator).len() / SLOTS_PER_STEP)?;
            let next: Block = match (body[terminator].op, body.operands(terminator).first()) {
                (Op::Ret, None) => return Some(module.context.poison(Type::I1)),
                (Op::Ret, Some(&result)) => return self.get(frame, result),
                (Op::Br, None) => body.targets(terminator)[0],
                (Op::Br | Op::Switch, Some(&selector)) => {
                    body.target_for(&module.context, terminator, self.get(frame, selector)?)?
                }
                _ => return None,
            };
            self.enter(frame, block, next)?;
            block = next;
        }
    }

    /// Assigns the phis of `block`, all at once.
    fn enter(&mut self, frame: Frame<'_>, from: Block, block: Block) -> Option<()> {
        let mut inputs = Constants::new();
        for phi in frame.body.phis(block) {
            self.spend(1 + frame.body.operands(phi).len() / SLOTS_PER_STEP)?;
            inputs.push(self.get(frame, frame.body.pairs(phi).find(|&(_, source)| source == from)?.0)?);
        }
        frame.body.phis(block).zip(inputs).try_for_each(|(phi, input)| self.set(frame, phi, input))
    }

    fn execute(&mut self, frame: Frame<'_>, inst: Inst) -> Option<()> {
        let Frame { module, body, first_slot, .. } = frame;
        let (data, operands) = (body[inst], body.operands(inst));
        self.spend(1)?;
        match data.op {
            Op::Alloca(..) => self.slots[first_slot + inst.index()] = Slot::Variable(None),
            Op::Store(access) if access.is_plain() => {
                *self.variable(frame, operands[1])? = Some(self.get(frame, operands[0])?)
            }
            Op::Load(access) if let Some(&mut content) = self.variable(frame, operands[0]) => {
                let fits = |&content: &Constant| access.is_plain() && module.context.constant_type(content) == data.ty;
                self.set(frame, inst, content.filter(fits)?)?;
            }
            Op::Call(..)
                if data.ty == Type::VOID
                    && module.called_intrinsic(body, inst).is_some_and(cost::generates_no_code) => {}
            op => {
                let constants: Constants = operands.iter().map(|&it| self.get(frame, it)).collect::<Option<_>>()?;
                let result: Constant = match op {
                    Op::Call(..) if module.called_intrinsic(body, inst).is_none() => {
                        self.nested_call(frame, inst, &constants)?
                    }
                    _ if data.ty == Type::VOID || constants.is_empty() => return None,
                    _ => fold::fold(module, op, data.flags, data.ty, &constants)?,
                };
                if data.ty != Type::VOID {
                    self.set(frame, inst, result)?;
                }
            }
        }
        Some(())
    }

    fn nested_call(&mut self, frame: Frame<'_>, call: Inst, operands: &[Constant]) -> Option<Constant> {
        let Frame { session, module, caller, body, .. } = frame;
        let callee: Global = module.direct_callee(body, call).filter(|&callee| !module[callee].is_declaration())?;
        let attrs = module.call_attrs(body, call)?;
        let may_run: bool = self.depth < MAX_DEPTH
            && !attrs.has(AttrKind::NoInline)
            && !(0..operands.len()).any(|index| attrs.param_has(index, AttrKind::ByVal))
            && legality::obstacle_at_site(&module.context, body, call).is_none()
            && legality::obstacle_in_definition(session, module, callee).is_none()
            && legality::mismatch(module, caller, body[call].op, callee).is_none()
            && session.schedule.wait_for(callee, caller);
        if !may_run {
            return None;
        }
        let first_slot: usize = self.slots.len();
        self.depth += 1;
        let result: Constant = self.call(Frame { body: &module.body(callee), first_slot, ..frame }, operands)?;
        self.depth -= 1;
        self.slots.truncate(first_slot);
        Some(result)
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }

    fn get(&self, frame: Frame<'_>, value: Value) -> Option<Constant> {
        match value.kind() {
            ValueKind::Constant(constant) => Some(constant),
            ValueKind::Inst(inst) if let Slot::Value(constant) = self.slots[frame.first_slot + inst.index()] => {
                Some(constant)
            }
            ValueKind::Inst(_) => None,
        }
    }

    fn set(&mut self, frame: Frame<'_>, inst: Inst, constant: Constant) -> Option<()> {
        self.slots[frame.first_slot + inst.index()] = Slot::Value(constant);
        (!frame.module.context.is_undef_or_poison(constant)).then_some(())
    }

    fn variable(&mut self, frame: Frame<'_>, address: Value) -> Option<&mut Option<Constant>> {
        match &mut self.slots[frame.first_slot + address.as_inst()?.index()] {
            Slot::Variable(content) => Some(content),
            _ => None,
        }
    }
}
