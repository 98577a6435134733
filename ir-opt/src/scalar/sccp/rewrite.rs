//! Changes a body by what the solver has found.

use ir_core::edit::Forwarding;
use ir_core::{
    Block, Body, Constant, Context, Flags, Global, Inst, InstData, Intrinsic, KnownAttachment, Module, Op, TailKind,
    Type, Value, fold,
};
use smallvec::SmallVec;

use super::guards::Site;
use super::lattice::Fact;
use super::solver::{Exits, Solver};
use crate::facts::Subject;
use crate::facts::range::{IntRange, range_bits};
use crate::pass::{Changed, Report};
use crate::scalar::Dce;

/// One change, decided while the body is still as the solver saw it.
#[derive(Clone, Copy)]
enum Edit {
    Replace(Inst, Value),
    /// This operand is a constant here, though not everywhere.
    SetOperand(Inst, usize, Constant),
    /// An operation that is simpler or has more flags.
    Refine(Inst, Op, Flags),
    /// Only the cases in this range can be taken.
    NarrowSwitch(Inst, IntRange),
}

#[derive(Default)]
pub(crate) struct Rewriter {
    edits: Vec<Edit>,
    forwarding: Forwarding,
    dce: Dce,
}

impl Rewriter {
    pub fn rewrite(
        &mut self,
        solver: &Solver,
        module: &Module,
        function: Global,
        body: &mut Body,
        report: &mut Report,
    ) -> Changed {
        self.plan(solver, Subject { module, function, body });
        let mut changed: Changed = Changed::Instructions.when(!self.edits.is_empty());
        let replaced: usize = self.edits.iter().filter(|edit| matches!(edit, Edit::Replace(..))).count();
        let blocks_before: usize = body.layout.len();
        changed |= fold_exits(solver, &module.context, body);
        for edit in self.edits.drain(..) {
            changed |= apply(edit, module, body, &mut self.forwarding);
        }
        if replaced > 0 {
            changed |= self.refold(solver, module, body);
        }
        if changed == Changed::ControlFlow {
            body.prune_cfg(&module.context);
        }
        if changed == Changed::ControlFlow || replaced > 0 {
            body.sweep(&module.context, &mut self.forwarding);
            // What was unused from the start is for `dce` to remove.
            self.dce.remove_unused(module, body, |body, inst| {
                solver.order.use_count(inst) > 0 || module.called_intrinsic(body, inst) == Some(Intrinsic::Assume)
            });
        }
        report.count("values replaced", replaced);
        report.count("blocks removed", blocks_before.saturating_sub(body.layout.len()));
        changed
    }

    /// Folds what the replacements have left with only constant operands. The solver misses such a result if an operand
    /// was undef before it settled on its constant.
    fn refold(&mut self, solver: &Solver, module: &Module, body: &mut Body) -> Changed {
        let mut changed = Changed::Nothing;
        for (inst, block) in solver.order.iter().filter(|&(_, block)| solver.can_run(block)) {
            if body.is_removed(inst) {
                continue;
            }
            self.forwarding.resolve_operands(body, inst);
            let InstData { op, flags, ty, .. } = body[inst];
            if op.is_terminator() {
                let is_decided: bool = body.operands(inst).first().is_some_and(|selector| selector.is_constant());
                changed |= Changed::ControlFlow.when(is_decided && body.fold_terminator(&module.context, block));
            } else if let Some(constants) = constant_operands(body, inst)
                && let Some(constant) = fold::fold(module, op, flags, ty, &constants)
                && module.is_removable(body, inst)
            {
                self.forwarding.insert(inst, constant.into());
                body.remove(inst);
            }
        }
        changed
    }

    fn plan(&mut self, solver: &Solver, subject: Subject<'_>) {
        let body: &Body = subject.body;
        let running = body.layout.iter().filter(|&&block| solver.can_run(block));
        body.params().chain(running.flat_map(|&block| body[block].insts.iter().copied())).for_each(|inst| {
            let replacement: Option<Value> =
                if solver.knows_nothing_of(inst) { None } else { replacement(solver, subject, inst) };
            if let Some(value) = replacement {
                self.edits.push(Edit::Replace(inst, value));
            } else if body[inst].op != Op::Param {
                if body.has_operand(inst, |operand| solver.guards.has_any(operand)) {
                    self.plan_operands(solver, subject, inst);
                }
                if let Some(edit) = refinement(solver, subject, inst) {
                    self.edits.push(edit);
                }
            }
        });
    }

    fn plan_operands(&mut self, solver: &Solver, subject: Subject<'_>, user: Inst) {
        let body: &Body = subject.body;
        for (index, &operand) in body.operands(user).iter().enumerate() {
            if !solver.guards.has_any(operand) {
                continue;
            }
            let mut site = Site { position: solver.order.position(user), edge_to: None };
            if body[user].op == Op::Phi {
                let (from, to): (Block, Block) = (body.targets(user)[index], solver.block_at(site));
                if !solver.can_take(from, to) {
                    continue;
                }
                site = Site { position: solver.order.position(body.terminator(from)), edge_to: Some(to) };
            }
            if let Some(constant) = solver.fact_at(subject, operand, 0, site).as_constant()
                && !(body[user].op == Op::Ret && is_must_tail(body, operand))
            {
                self.edits.push(Edit::SetOperand(user, index, constant));
            }
        }
    }
}

fn constant_operands(body: &Body, inst: Inst) -> Option<SmallVec<[Constant; 4]>> {
    let operands = body.operands(inst).iter();
    operands.clone().all(|operand| operand.is_constant()).then(|| operands.filter_map(|it| it.as_constant()).collect())
}

/// The `ret` after a `musttail` call has to name that call, so its result is only replaced if the call goes too.
fn is_must_tail(body: &Body, value: Value) -> bool {
    value.as_inst().is_some_and(|inst| matches!(body[inst].op, Op::Call(_, TailKind::MustTail)))
}

fn replacement(solver: &Solver, subject: Subject<'_>, inst: Inst) -> Option<Value> {
    let Subject { module, body, .. } = subject;
    let ty: Type = body[inst].ty;
    let has_other_work = || body[inst].op == Op::Param || !module.is_removable(body, inst);
    if ty == Type::VOID || (is_must_tail(body, inst.into()) && !module.only_returns(body, inst)) {
        return None;
    }
    let copied = || Some(solver.original(inst.into())).filter(|&original| original != inst.into());
    let value: Value = solver.constant(&module.context, inst, ty).map(Value::from).or_else(copied)?;
    (solver.order.use_count(inst) > 0 || !has_other_work()).then_some(value)
}

/// Drops signs that can't be set, and adds the flags that the operands' ranges prove.
fn refinement(solver: &Solver, subject: Subject<'_>, inst: Inst) -> Option<Edit> {
    let Subject { module, body, .. } = subject;
    let InstData { op, flags, ty, .. } = body[inst];
    let range = |index: usize| {
        let operand: Value = body.operands(inst)[index];
        let bits: u32 = range_bits(body.value_type(&module.context, operand))?;
        match solver.fact_for(subject, operand, 0, inst) {
            Fact::Unreached => None,
            fact => Some(fact.range(module, bits)),
        }
    };
    let is_non_negative = |index: usize| range(index).is_some_and(IntRange::is_non_negative);
    let (new_op, new_flags): (Op, Flags) = match op {
        Op::Switch => return range(0).filter(|range| !range.is_full()).map(|range| Edit::NarrowSwitch(inst, range)),
        Op::SExt | Op::ZExt if is_non_negative(0) => (Op::ZExt, Flags::NNEG),
        Op::SiToFp | Op::UiToFp if is_non_negative(0) => (Op::UiToFp, Flags::NNEG),
        Op::AShr if is_non_negative(0) => (Op::LShr, flags),
        Op::SDiv if is_non_negative(0) && is_non_negative(1) => (Op::UDiv, flags),
        Op::SRem if is_non_negative(0) && is_non_negative(1) => (Op::URem, flags),
        Op::Add | Op::Sub | Op::Mul | Op::Shl => (op, flags | range(0)?.no_wrap_flags(op, range(1)?)),
        Op::Trunc => {
            let (range, narrow) = (range(0)?, IntRange::full(range_bits(ty)?));
            let ((low, high), (least, greatest)) = (range.signed_bounds(), narrow.signed_bounds());
            let mut proven = Flags::NONE;
            proven.set(Flags::NUW, range.unsigned_bounds().1 <= narrow.unsigned_bounds().1);
            proven.set(Flags::NSW, least <= low && high <= greatest);
            (op, flags | proven)
        }
        Op::GetElementPtr(_) if flags & Flags::GEP == Flags::INBOUNDS_NUSW || flags == Flags::NUSW => {
            (1..body.operands(inst).len()).all(is_non_negative).then_some((op, flags | Flags::NUW))?
        }
        _ => return None,
    };
    ((new_op, new_flags) != (op, flags)).then_some(Edit::Refine(inst, new_op, new_flags))
}

/// Cuts the edges that can't be taken, except from a switch that keeps several.
fn fold_exits(solver: &Solver, context: &Context, body: &mut Body) -> Changed {
    let mut changed = Changed::Nothing;
    for position in 0..body.layout.len() {
        let block: Block = body.layout[position];
        let terminator: Inst = body.terminator(block);
        match solver.exits(block) {
            Exits::Only(target) => body.make_jump(context, terminator, target),
            Exits::None if position > 0 || body[terminator].op != Op::Unreachable || body[block].insts.len() > 1 => {
                if position == 0 && !solver.can_run(block) {
                    body[block].insts.clone().into_iter().for_each(|inst| body.remove(inst));
                }
                body.make_unreachable(terminator);
            }
            _ => continue,
        }
        changed = Changed::ControlFlow;
    }
    changed
}

fn apply(edit: Edit, module: &Module, body: &mut Body, forwarding: &mut Forwarding) -> Changed {
    match edit {
        Edit::Replace(inst, value) => {
            forwarding.insert(inst, value);
            let is_plain_load: bool = matches!(body[inst].op, Op::Load(access) if !access.volatile);
            if is_plain_load || is_must_tail(body, inst.into()) || module.is_removable(body, inst) {
                body.remove(inst);
            }
        }
        Edit::SetOperand(user, index, constant) => {
            body.operands_mut(user).get_mut(index).into_iter().for_each(|operand| *operand = constant.into());
        }
        Edit::Refine(inst, op, flags) => {
            body.set_op(inst, op);
            body.set_flags(inst, flags);
        }
        Edit::NarrowSwitch(switch, range) if body[switch].op == Op::Switch => {
            return narrow_switch(&module.context, body, switch, range);
        }
        Edit::NarrowSwitch(..) => {}
    }
    Changed::Instructions
}

fn narrow_switch(context: &Context, body: &mut Body, switch: Inst, range: IntRange) -> Changed {
    let before: usize = body.operands(switch).len();
    let mut is_default: bool = true;
    body.retain_pairs(switch, |case, _| {
        std::mem::take(&mut is_default) || context.as_unsigned(case).is_none_or(|case| range.contains(case))
    });
    let mut changed: bool = body.operands(switch).len() < before;
    let default: Block = body.targets(switch)[0];
    if body.operands(switch).len() as u64 - 1 > range.span() && body[body[default].insts[0]].op != Op::Unreachable {
        let nowhere: Block = body.append_block();
        let unreachable: Inst = body.create(Op::Unreachable, Type::VOID, Flags::NONE, &[], &[]);
        body[nowhere].insts.push(unreachable);
        body[nowhere].name = body.add_name(&[b"default.unreachable"]);
        body.targets_mut(switch)[0] = nowhere;
        changed = true;
    }
    if changed {
        body.drop_attachment(context, switch, KnownAttachment::Prof);
    }
    Changed::ControlFlow.when(changed)
}
