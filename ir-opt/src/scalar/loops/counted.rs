//! Loops without inner branches: which values move by a constant step in each round, and how many rounds there are.

use ir_core::{Block, Body, Context, Inst, InstData, IntPredicate, Op, Type, Value, sign_extend};
use smallvec::SmallVec;

use crate::facts::pointer::constant_step;
use crate::facts::range::range_bits;
use crate::rewrite::Emitter;

const MAX_INSTS: usize = 96;
const MAX_EXPRESSION_DEPTH: u32 = 8;
/// A 32-bit index that is extended may move this far in a round, so that checking it can't overflow.
const MAX_INDEX_STEP: u32 = 1 << 12;

/// A rotated loop whose every instruction runs in every round.
pub(super) struct StraightLoop {
    pub entry: Block,
    pub header: Block,
    pub latch: Block,
    pub exit: Block,
    pub insts: SmallVec<[Inst; 16]>,
    pub counters: SmallVec<[Counter; 2]>,
    /// The extensions to 64 bits whose operands are taken not to wrap. Whoever lists one must check that.
    pub extensions: SmallVec<[Inst; 2]>,
    first_values: SmallVec<[(Inst, Value); 8]>,
}

/// A phi that moves by a constant step.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: Inst,
    pub start: Value,
    pub step: i64,
}

/// The loop goes on while `tested`, which moves by `step`, stands in this relation to `bound`.
#[derive(Clone, Copy)]
pub(super) struct Trip {
    tested: Value,
    step: i64,
    predicate: IntPredicate,
    bound: Value,
}

impl StraightLoop {
    /// The loop of `blocks`, which are in order, has no other inside, and is entered only from `entry`.
    pub fn new(context: &Context, body: &Body, entry: Block, blocks: &[Block]) -> Option<Self> {
        let (&header, &latch): (&Block, &Block) = (blocks.first()?, blocks.last()?);
        let is_straight = |&block: &Block| {
            body[body.terminator(block)].op == Op::Br && body.successors(block).len() == 1 + usize::from(block == latch)
        };
        blocks.iter().all(is_straight).then_some(())?;
        let insts: SmallVec<[Inst; 16]> =
            blocks.iter().flat_map(|&block| &body[block].insts).copied().take(MAX_INSTS).collect();
        let counter = |phi: Inst| {
            let next: Inst = input(body, phi, latch)?.as_inst()?;
            let step: Option<i64> = match (body[next].op, body.operands(next)) {
                (_, operands) if operands.first() != Some(&phi.into()) => None,
                (Op::Add, &[_, step]) => context.as_signed(step),
                _ => constant_step(context, body, next),
            };
            Some(Counter { phi, start: input(body, phi, entry)?, step: step? })
        };
        (insts.len() < MAX_INSTS && context.data_layout().index_bits(0) == 64).then_some(Self {
            entry,
            header,
            latch,
            exit: body.successors(latch).iter().copied().find(|to| !blocks.contains(to))?,
            insts,
            counters: body.phis(header).filter_map(counter).collect(),
            extensions: SmallVec::new(),
            first_values: SmallVec::new(),
        })
    }

    /// Takes each extended 32-bit value that moves by a small step not to wrap.
    pub fn admit_extensions(&mut self, context: &Context, body: &Body) {
        for inst in self.insts.clone() {
            if let (Op::SExt | Op::ZExt, Type::I64, &[narrow]) = (body[inst].op, body[inst].ty, body.operands(inst))
                && body.value_type(context, narrow) == Type::I32
                && self.stride(context, body, narrow).is_some_and(|step| (step as i32).unsigned_abs() <= MAX_INDEX_STEP)
            {
                self.extensions.push(inst);
            }
        }
    }

    /// The test that ends the loop, if it tells how many rounds there are at least.
    pub fn trip(&self, context: &Context, body: &Body) -> Option<Trip> {
        use IntPredicate::*;
        let branch: Inst = body.terminator(self.latch);
        let compare: Inst = body.operands(branch)[0].as_inst()?;
        let (Op::ICmp(predicate), &[left, right]) = (body[compare].op, body.operands(compare)) else { return None };
        let predicate: IntPredicate =
            if body.targets(branch)[0] == self.exit { predicate.inverse() } else { predicate };
        let (tested, step, predicate, bound) =
            match (self.stride(context, body, left)?, self.stride(context, body, right)?) {
                (step, 0) => (left, step, predicate, right),
                (0, step) => (right, step, predicate.swapped(), left),
                _ => return None,
            };
        let step: i64 = sign_extend(step as u64, range_bits(body.value_type(context, tested)).filter(|&it| it >= 8)?);
        let approaches: bool = match predicate {
            Eq => false,
            Ne => true,
            Ult | Ule | Slt | Sle => step > 0,
            Ugt | Uge | Sgt | Sge => step < 0,
        };
        (approaches && step.unsigned_abs().is_power_of_two()).then_some(Trip { tested, step, predicate, bound })
    }

    /// The instruction of the loop that computes a value.
    pub fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|inst| self.insts.contains(inst))
    }

    pub fn counter(&self, phi: Inst) -> Option<Counter> {
        self.counters.iter().copied().find(|counter| counter.phi == phi)
    }

    /// The pointer from before the loop that an address with a stride is computed from.
    pub fn first_base(&self, body: &Body, mut address: Value) -> Value {
        while let Some(inst) = self.inside(address) {
            address = self.counter(inst).map_or(body.operands(inst)[0], |counter| counter.start);
        }
        address
    }

    /// How much a value grows from one round to the next, wrapping at its width.
    pub fn stride(&self, context: &Context, body: &Body, value: Value) -> Option<i64> {
        self.stride_at_depth(context, body, value, 0)
    }

    fn stride_at_depth(&self, context: &Context, body: &Body, value: Value, depth: u32) -> Option<i64> {
        let Some(inst) = self.inside(value) else { return Some(0) };
        let operands: &[Value] = Some(body.operands(inst)).filter(|_| depth < MAX_EXPRESSION_DEPTH)?;
        let of = |index: usize| self.stride_at_depth(context, body, operands[index], depth + 1);
        match (body[inst].op, operands) {
            (Op::Phi, _) => self.counter(inst).map(|counter| counter.step),
            _ if body[inst].ty != Type::PTR && range_bits(body[inst].ty).is_none() => None,
            (Op::Trunc, _) => of(0),
            (Op::SExt | Op::ZExt, _) if self.extensions.contains(&inst) => Some((of(0)? as i32).into()),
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
    pub fn first_value(&mut self, emitter: &mut Emitter<'_>, value: Value) -> Value {
        let Some(inst) = self.inside(value) else { return value };
        let made = self.first_values.iter().find(|&&(original, _)| original == inst).map(|&(_, first)| first);
        if let Some(known) = made.or(self.counter(inst).map(|counter| counter.start)) {
            return known;
        }
        let InstData { op, ty, .. } = emitter.body[inst];
        let mut operands: SmallVec<[Value; 2]> = emitter.body.operands(inst).into();
        operands.iter_mut().for_each(|operand| *operand = self.first_value(emitter, *operand));
        let first: Value = emitter.value(op, ty, &operands);
        self.first_values.push((inst, first));
        first
    }

    /// How many rounds come after the first, as an `i64`. Unless [`Trip::is_exact`], there may be more.
    pub fn later_rounds(&mut self, emitter: &mut Emitter<'_>, trip: Trip) -> Value {
        let [first, bound] = [trip.tested, trip.bound].map(|value| {
            let value: Value = self.first_value(emitter, value);
            if emitter.type_of(value).is_ptr() { emitter.value(Op::PtrToInt, Type::I64, &[value]) } else { value }
        });
        let ty: Type = emitter.type_of(first);
        let mut count: Value = emitter.value(Op::Sub, ty, &if trip.step > 0 { [bound, first] } else { [first, bound] });
        if trip.step.unsigned_abs() > 1 {
            count = emitter.with_number(Op::LShr, count, trip.step.trailing_zeros().into());
        }
        if trip.predicate != IntPredicate::Ne {
            let goes_on: Value = emitter.compare(trip.predicate, first, bound);
            count = emitter.value(Op::Select, ty, &[goes_on, count, emitter.context.int(ty, 0).into()]);
        }
        emitter.resize(count, Type::I64)
    }
}

impl Trip {
    /// Whether the count of rounds is exact, in a loop that has this many stores that walk through memory.
    pub fn is_exact(self, walking_stores: usize) -> bool {
        use IntPredicate::*;
        match self.predicate {
            Ne | Ult | Slt | Ugt | Sgt if self.step.unsigned_abs() == 1 => true,
            // A larger step could miss the bound, but then the store would run out of its object.
            Ne => walking_stores > 0,
            _ => false,
        }
    }
}

impl Counter {
    /// Its value after this many rounds, which are an `i64`.
    pub fn after(self, emitter: &mut Emitter<'_>, rounds: Value) -> Value {
        let ty: Type = emitter.body[self.phi].ty;
        let distance: Value = if self.step == 1 { rounds } else { emitter.with_number(Op::Mul, rounds, self.step) };
        if ty.is_ptr() {
            return emitter.value(Op::GetElementPtr(Type::I8), ty, &[self.start, distance]);
        }
        let distance: Value = emitter.resize(distance, ty);
        emitter.value(Op::Add, ty, &[self.start, distance])
    }
}

/// What a phi gets from a block.
pub(super) fn input(body: &Body, phi: Inst, source: Block) -> Option<Value> {
    body.pairs(phi).find(|&(_, from)| from == source).map(|(value, _)| value)
}
