//! Replaces a loop that only counts, fills or copies with its last round and a `memset` or `memcpy`.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = 0;       =>      memset(a, 0, n * sizeof *a); i = n;
//! ```
//!
//! It takes the rotated loops that have no branch inside, and whose phis all move by a constant step. Linear time.

use ir_core::analysis::Loop;
use ir_core::edit::Forwarding;
use ir_core::{
    Block, Body, Constant, Context, Flags, Inst, InstData, IntPredicate, Intrinsic, Op, TailKind, Type, Value, fold,
    sign_extend,
};
use smallvec::SmallVec;

use super::{Nest, only};
use crate::facts::alias::{Aliases, Location, access_of};
use crate::facts::pointer::constant_step;
use crate::facts::range::range_bits;
use crate::facts::{Subject, allows_builtins};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Emitter, Insertions};

const MAX_INSTS: usize = 32;
const MAX_EXPRESSION_DEPTH: u32 = 5;

#[derive(Default)]
pub(crate) struct LoopIdiom {
    aliases: Aliases,
    insertions: Insertions,
    forwarding: Forwarding,
}

impl FunctionPass for LoopIdiom {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, |nest, body, job| {
            let mut shapes: Vec<Shape> =
                nest.loops.all().filter_map(|current| Shape::of(job.subject(body), nest, current)).collect();
            if shapes.is_empty() || job.context.data_layout().index_bits(0) != 64 {
                return Changed::Nothing;
            }
            let subject = job.subject(body);
            self.aliases.prepare(subject, nest.cfg.reverse_postorder());
            let plans: Vec<(Shape, Plan)> = shapes
                .drain(..)
                .filter_map(|shape| shape.plan(subject, &mut self.aliases).map(|plan| (shape, plan)))
                .collect();
            for (shape, plan) in &plans {
                let anchor: Inst = body.terminator(shape.preheader);
                shape.replace(&mut self.insertions.at(job.module, body, anchor), plan, &mut self.forwarding);
            }
            if !plans.is_empty() {
                self.insertions.apply(body);
                body.prune_cfg(job.context);
                body.sweep(job.context, &mut self.forwarding);
            }
            job.report.count("loops replaced", plans.len());
            Changed::ControlFlow.when(!plans.is_empty())
        })
    }
}

/// A loop without inner branches.
struct Shape {
    preheader: Block,
    latch: Block,
    exit: Block,
    insts: SmallVec<[Inst; 16]>,
    /// Each phi with its first value and its step.
    counters: SmallVec<[(Inst, Value, i64); 2]>,
    store: Option<Inst>,
}

/// The loop goes on while `tested`, which moves by `step`, stands in this relation to `bound`.
struct Plan {
    tested: Value,
    step: i64,
    predicate: IntPredicate,
    bound: Value,
    /// The intrinsic that stands for the store, with the byte to fill with or the address to copy from.
    bulk: Option<(Intrinsic, Value)>,
}

impl Shape {
    fn of(Subject { module, body, .. }: Subject<'_>, nest: &Nest, current: Loop) -> Option<Self> {
        let blocks: &[Block] = Some(nest.loops.own_blocks(current)).filter(|_| nest.loops.is_leaf(current))?;
        let (preheader, latch): (Block, Block) = (nest.preheader(body, current)?, only(nest.latches(current))?);
        let is_straight = |&block: &Block| {
            body[body.terminator(block)].op == Op::Br && body.successors(block).len() == 1 + usize::from(block == latch)
        };
        let insts: SmallVec<[Inst; 16]> =
            blocks.iter().flat_map(|&block| &body[block].insts).copied().take(MAX_INSTS).collect();
        let is_idle = |inst: Inst| {
            body[inst].op == Op::Br
                || module.is_removable(body, inst)
                || module.called_intrinsic(body, inst) == Some(Intrinsic::Assume)
        };
        let mut effects = insts.iter().copied().filter(|&inst| !is_idle(inst));
        let store: Option<Inst> = effects.next();
        let is_alloca = |&inst: &Inst| matches!(body[inst].op, Op::Alloca(..));
        if insts.len() == MAX_INSTS
            || !blocks.iter().all(is_straight)
            || effects.next().is_some()
            || insts.iter().any(is_alloca)
        {
            return None;
        }
        let counter = |phi: Inst| {
            let input = |source: Block| body.pairs(phi).find(|&(_, from)| from == source).map(|(value, _)| value);
            let next: Inst =
                input(latch)?.as_inst().filter(|&next| body.operands(next).first() == Some(&phi.into()))?;
            let step: Option<i64> = if body[next].op == Op::Add {
                module.context.as_signed(body.operands(next)[1])
            } else {
                constant_step(&module.context, body, next)
            };
            Some((phi, input(preheader)?, step?))
        };
        let counters = body.phis(blocks[0]).map(counter).collect::<Option<_>>()?;
        let exit: Block = body.successors(latch).iter().copied().find(|&to| !nest.loops.contains(current, to))?;
        Some(Self { preheader, latch, exit, insts, counters, store })
    }

    fn plan(&self, subject: Subject<'_>, aliases: &mut Aliases) -> Option<Plan> {
        let (context, body): (&Context, &Body) = (&subject.module.context, subject.body);
        let branch: Inst = body.terminator(self.latch);
        let compare: Inst = body.operands(branch)[0].as_inst()?;
        let (Op::ICmp(predicate), &[left, right]) = (body[compare].op, body.operands(compare)) else { return None };
        let predicate: IntPredicate =
            if body.targets(branch)[0] == self.exit { predicate.inverse() } else { predicate };
        let (tested, step, predicate, bound) =
            match (self.stride(context, body, left, 0)?, self.stride(context, body, right, 0)?) {
                (step, 0) => (left, step, predicate, right),
                (0, step) => (right, step, predicate.swapped(), left),
                _ => return None,
            };
        let ty: Type = body.value_type(context, tested);
        let step: i64 = sign_extend(step as u64, range_bits(ty).filter(|&bits| bits >= 8)?);
        let is_countable: bool = match predicate {
            // A larger step could miss the bound, but then the store would run out of its object.
            IntPredicate::Ne => {
                step.unsigned_abs() == 1 || (step.unsigned_abs().is_power_of_two() && self.store.is_some())
            }
            IntPredicate::Ult | IntPredicate::Slt => step == 1,
            _ => false,
        };
        let bulk: Option<(Intrinsic, Value)> = match self.store {
            Some(store) => Some(self.bulk_operation(subject, aliases, store)?),
            None => None,
        };
        is_countable.then_some(Plan { tested, step, predicate, bound, bulk })
    }

    fn bulk_operation(&self, subject: Subject<'_>, aliases: &mut Aliases, store: Inst) -> Option<(Intrinsic, Value)> {
        let Subject { module, function, body } = subject;
        let context: &Context = &module.context;
        let walks = |access: Inst| {
            let (address, ty) = access_of(context, body, access)
                .filter(|_| body[access].op.access().is_some_and(|access| access.is_plain()))?;
            let size: u64 =
                context.size_of(ty).filter(|&size| ty.is_scalar() && 8 * size == context.scalar_bits(ty).into())?;
            (body.value_type(context, address) == Type::PTR && self.stride(context, body, address, 0)? == size as i64)
                .then_some((address, size))
        };
        let (target, size) = walks(store).filter(|_| matches!(body[store].op, Op::Store(_)))?;
        let value: Value = body.operands(store)[0];
        let mut readers = self.insts.iter().copied().filter(|&inst| {
            module.may_read(body, inst) && module.called_intrinsic(body, inst) != Some(Intrinsic::Assume)
        });
        if !allows_builtins(module, function)
            || [&b"memset"[..], b"memcpy", b"memmove"].contains(&module.name(function))
        {
            return None;
        }
        match (readers.next(), readers.next(), value.as_constant()) {
            (None, _, Some(constant)) => {
                let byte = |offset: u64| fold::read(context, Type::I8, constant, offset);
                (1..size).all(|offset| byte(offset) == byte(0)).then_some((Intrinsic::MemSet, byte(0)?.into()))
            }
            (None, _, None) => (body.value_type(context, value) == Type::I8 && self.inside(value).is_none())
                .then_some((Intrinsic::MemSet, value)),
            (Some(load), None, None) if value == load.into() => {
                let (source, _) = walks(load)?;
                let [from, to] =
                    [source, target].map(|address| Location::new(context, body, self.first_base(body, address), None));
                (!aliases.may_alias(subject, &from, &to)).then_some((Intrinsic::MemCpy, source))
            }
            _ => None,
        }
    }

    fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|inst| self.insts.contains(inst))
    }

    fn counter(&self, inst: Inst) -> Option<(Value, i64)> {
        self.counters.iter().find(|counter| counter.0 == inst).map(|&(_, start, step)| (start, step))
    }

    /// The pointer from before the loop that an address with a stride is computed from.
    fn first_base(&self, body: &Body, mut address: Value) -> Value {
        while let Some(inst) = self.inside(address) {
            address = self.counter(inst).map_or(body.operands(inst)[0], |(start, _)| start);
        }
        address
    }

    /// How much a value grows from one round to the next, wrapping at its width.
    fn stride(&self, context: &Context, body: &Body, value: Value, depth: u32) -> Option<i64> {
        let Some(inst) = self.inside(value) else { return Some(0) };
        let operands: &[Value] = Some(body.operands(inst)).filter(|_| depth < MAX_EXPRESSION_DEPTH)?;
        let of = |index: usize| self.stride(context, body, operands[index], depth + 1);
        match (body[inst].op, operands) {
            (Op::Phi, _) => self.counter(inst).map(|(_, step)| step),
            (Op::Trunc, _) => of(0),
            (Op::Add, _) => Some(of(0)?.wrapping_add(of(1)?)),
            (Op::Sub, _) => Some(of(0)?.wrapping_sub(of(1)?)),
            (Op::Shl, &[_, amount]) => of(0)?.checked_shl(context.as_unsigned(amount)?.try_into().ok()?),
            (Op::GetElementPtr(element), &[_, index]) if body.value_type(context, index) == Type::I64 => {
                Some(of(0)?.wrapping_add(of(1)?.wrapping_mul(context.size_of(element)? as i64)))
            }
            _ => None,
        }
    }

    /// What a value that has a stride is in the first round, computed before the loop.
    fn first_value(&self, emitter: &mut Emitter<'_>, value: Value) -> Value {
        let Some(inst) = self.inside(value) else { return value };
        if let Some((start, _)) = self.counter(inst) {
            return start;
        }
        let (InstData { op, ty, .. }, mut operands): (_, SmallVec<[Value; 2]>) =
            (emitter.body[inst], emitter.body.operands(inst).into());
        operands.iter_mut().for_each(|operand| *operand = self.first_value(emitter, *operand));
        emitter.value(op, ty, &operands)
    }

    /// How many rounds come after the first, as an `i64`.
    fn later_rounds(&self, emitter: &mut Emitter<'_>, plan: &Plan) -> Value {
        let [first, bound] = [plan.tested, plan.bound].map(|value| {
            let value: Value = self.first_value(emitter, value);
            if emitter.type_of(value).is_ptr() { emitter.value(Op::PtrToInt, Type::I64, &[value]) } else { value }
        });
        let ty: Type = emitter.type_of(first);
        let mut count: Value = emitter.value(Op::Sub, ty, &if plan.step > 0 { [bound, first] } else { [first, bound] });
        if plan.predicate == IntPredicate::Ne {
            count = emitter.with_number(Op::LShr, count, plan.step.trailing_zeros().into());
        } else {
            let goes_on: Value = emitter.compare(plan.predicate, first, bound);
            count = emitter.value(Op::Select, ty, &[goes_on, count, emitter.context.int(ty, 0).into()]);
        }
        emitter.resize(count, Type::I64)
    }

    fn replace(&self, emitter: &mut Emitter<'_>, plan: &Plan, forwarding: &mut Forwarding) {
        let later: Value = self.later_rounds(emitter, plan);
        if let (Some(store), Some((intrinsic, source))) = (self.store, plan.bulk) {
            let &[value, target] = emitter.body.operands(store) else { return };
            let rounds: Value = emitter.with_number(Op::Add, later, 1);
            let length: Value =
                emitter.with_number(Op::Mul, rounds, (emitter.context.scalar_bits(emitter.type_of(value)) / 8).into());
            let (target, source): (Value, Value) =
                (self.first_value(emitter, target), self.first_value(emitter, source));
            let (callee, signature) = emitter.module.declare_intrinsic(
                intrinsic,
                Type::VOID,
                &[Type::PTR, emitter.type_of(source), Type::I64, Type::I1],
            );
            let operands: [Value; 5] =
                [target, source, length, Constant::FALSE.into(), emitter.module.address_of(callee).into()];
            emitter.inst(Op::Call(signature, TailKind::None), Type::VOID, Flags::NONE, &operands);
            emitter.body.remove(store);
        }
        for &(phi, start, step) in &self.counters {
            let (ty, distance): (Type, Value) = (emitter.body[phi].ty, emitter.with_number(Op::Mul, later, step));
            let last: Value = if ty.is_ptr() {
                emitter.value(Op::GetElementPtr(Type::I8), ty, &[start, distance])
            } else {
                let distance: Value = emitter.resize(distance, ty);
                emitter.value(Op::Add, ty, &[start, distance])
            };
            forwarding.insert(phi, last);
            emitter.body.remove(phi);
        }
        emitter.body.make_jump(emitter.context, emitter.body.terminator(self.latch), self.exit);
    }
}
