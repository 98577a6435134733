//! Makes the vector form of a loop's round, and adds up its price.
//!
//! Accesses keep their order, and the rest is made when it is asked for. An integer is asked for at the width that its
//! user needs, so arithmetic on bytes that C has promoted to `int` runs in narrow lanes wherever that is the same.

use ir_core::{
    Align, Body, Constant, Context, Flags, Global, Inst, InstData, IntPredicate, Intrinsic, Module, Op, Type, Value,
};
use smallvec::SmallVec;

use super::plan::{MemoryUse, Plan, REGISTER_BITS, is_element};
use super::price;
use crate::facts::Subject;
use crate::facts::pointer::split_pointer;
use crate::facts::range::{IntRange, range_of};
use crate::rewrite::{Emitter, Insertions};
use crate::scalar::loops::counted::Counter;

/// The vectors must cost less than this share of the rounds that they stand for, in percent.
const MAX_PRICE_SHARE: u32 = 75;

/// The new code, which is in no block yet.
#[derive(Default)]
pub(super) struct VectorRound {
    /// The addresses of the first round.
    pub setup: Insertions,
    /// What may only run once the checks have passed.
    pub invariants: Insertions,
    pub code: Insertions,
    /// The number of rounds that are done, then the reductions, then any counters.
    pub carried: Vec<Carried>,
}

/// A phi of the vector loop, with its inputs.
pub(super) struct Carried {
    pub phi: Inst,
    pub first: Value,
    pub next: Value,
}

pub(super) struct Widener<'a> {
    module: &'a Module,
    context: &'a Context,
    body: &'a mut Body,
    plan: &'a mut Plan,
    round: VectorRound,
    /// The vector that has been made for a value, with lanes of this type.
    made: Vec<(Value, Type, Value)>,
    ranges: Vec<(Inst, IntRange)>,
    /// The instruction that gives new ones their debug location.
    anchor: Inst,
    price: u32,
}

impl<'a> Widener<'a> {
    /// The vector form of a round, if there is one and it pays.
    pub fn widen(module: &'a Module, function: Global, body: &'a mut Body, plan: &'a mut Plan) -> Option<VectorRound> {
        let mut ranges: Vec<(Inst, IntRange)> = Vec::new();
        for &inst in plan.shape.insts.iter().filter(|&&inst| body[inst].ty.is_int()) {
            let known = |inst: Inst| ranges.iter().find(|known| known.0 == inst).map(|known| known.1);
            let range: Option<IntRange> = range_of(Subject { module, function, body }, inst.into(), &known);
            ranges.extend(range.filter(|_| plan.reduction_of(inst.into()).is_none()).map(|range| (inst, range)));
        }
        let scalar: u32 = plan.shape.insts.iter().map(|&inst| price::of_scalar(body, inst)).sum::<u32>() * plan.lanes;
        let (anchor, round): (Inst, VectorRound) = (body.terminator(plan.shape.latch), VectorRound::default());
        let context: &Context = &module.context;
        let mut widener = Self { module, context, body, plan, round, made: Vec::new(), ranges, anchor, price: 0 };
        widener.whole_round()?;
        (100 * widener.price < MAX_PRICE_SHARE * scalar).then_some(widener.round)
    }

    fn whole_round(&mut self) -> Option<()> {
        let (zero, lanes) = (self.context.int(Type::I64, 0), self.context.int(Type::I64, self.plan.lanes.into()));
        let index: Inst = self.body.create_like(self.anchor, Op::Phi, Type::I64, Flags::NONE, &[], &[]);
        let next: Value = self.code().value(Op::Add, Type::I64, &[index.into(), lanes.into()]);
        // It goes last, so that the old index and the new one can share a register.
        let increment: Option<Inst> = self.round.code.take().next();
        self.round.carried.push(Carried { phi: index, first: zero.into(), next });
        for reduction in self.plan.reductions.clone() {
            let ty: Type = self.body[reduction.phi].ty;
            let first: Value = self.splat(reduction.identity(self.context, ty).unwrap_or(reduction.start));
            self.carry(reduction.phi, ty, first);
        }
        for access in self.plan.accesses.clone() {
            self.access(access, index.into())?;
        }
        for (index, reduction) in self.plan.reductions.clone().into_iter().enumerate() {
            self.round.carried[1 + index].next = self.whole(reduction.next)?;
        }
        self.round.code.before(self.anchor, increment?);
        Some(())
    }

    fn access(
        &mut self,
        MemoryUse { inst, address, ty, size, walks, is_store }: MemoryUse,
        index: Value,
    ) -> Option<()> {
        self.anchor = inst;
        let align: Align = self.body[inst].op.access()?.align.at_offset(size as u64);
        let stored: Option<Value> = if is_store { Some(self.whole(self.body.operands(inst)[0])?) } else { None };
        let (base, offset): (Value, i64) = split_pointer(self.context, self.body, address);
        let first: Value = self.plan.shape.first_value(&mut self.round.setup.at(self.module, self.body, inst), base);
        let step = |emitter: &mut Emitter<'_>, base: Value| match offset {
            0 => base,
            _ => emitter.value(
                Op::GetElementPtr(Type::I8),
                Type::PTR,
                &[base, emitter.context.int(Type::I64, offset).into()],
            ),
        };
        let vector: Value = if walks {
            let element: Value = self.code().value(Op::GetElementPtr(ty), Type::PTR, &[first, index]);
            let (address, vector): (Value, Type) = (step(&mut self.code(), element), self.vector(ty));
            match stored {
                Some(stored) => self.code().store(stored, address, align).into(),
                None => self.code().load(vector, address, align).into(),
            }
        } else {
            let address: Value = step(&mut self.invariants(), first);
            let loaded: Inst = self.invariants().load(ty, address, align);
            self.splat(loaded.into())
        };
        self.price += u32::from(walks) * self.registers(ty);
        self.made.push((inst.into(), ty, vector));
        Some(())
    }

    /// The values of the rounds, in lanes of their own type.
    fn whole(&mut self, value: Value) -> Option<Value> {
        self.lanes(value, self.type_of(value))
    }

    /// The values of the rounds, in lanes of type `ty`. That is their own, or for integers perhaps a narrower one.
    fn lanes(&mut self, value: Value, ty: Type) -> Option<Value> {
        if let Some(&(.., vector)) = self.made.iter().find(|made| (made.0, made.1) == (value, ty)) {
            return Some(vector);
        }
        (is_element(ty) || ty == Type::I1).then_some(())?;
        let vector: Value = match self.plan.shape.inside(value) {
            Some(inst) => self.compute(inst, ty)?,
            None => {
                let scalar: Value = self.invariants().resize(value, ty);
                self.splat(scalar)
            }
        };
        self.made.push((value, ty, vector));
        Some(vector)
    }

    fn compute(&mut self, inst: Inst, ty: Type) -> Option<Value> {
        let InstData { op, ty: own, flags, .. } = self.body[inst];
        let operands: SmallVec<[Value; 4]> = self.body.operands(inst).into();
        let is_dword_or_less = |ty: Type| ty.int_bits().is_some_and(|bits| bits <= 32);
        match (op, &operands[..]) {
            (Op::Phi, _) if let Some(counter) = self.plan.shape.counter(inst) => self.count(counter, ty),
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor, _) => self.apply(op, Flags::NONE, &operands, ty),
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg, _) => self.apply(op, flags, &operands, ty),
            (Op::Shl | Op::LShr | Op::AShr, &[value, amount]) => self.shift(op, value, amount, ty),
            (Op::Select, &[condition, first, second]) => {
                let operands: [Value; 3] = [self.whole(condition)?, self.lanes(first, ty)?, self.lanes(second, ty)?];
                Some(self.emit(op, Flags::NONE, ty, &operands))
            }
            (Op::ZExt | Op::SExt | Op::Trunc, &[source]) if ty != Type::I1 => {
                let from: Type = self.type_of(source);
                let lanes: Value = self.lanes(source, if from.int_bits() < ty.int_bits() { from } else { ty })?;
                Some(self.resize(op, lanes, ty))
            }
            (Op::ICmp(predicate), &[left, right]) => self.compare(predicate, left, right),
            (Op::Call(..), [arguments @ .., _]) => self.call(inst, arguments, ty),
            _ if ty != own => self.whole(inst.into()).map(|lanes| self.resize(Op::Trunc, lanes, ty)),
            (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, &[_, divisor]) if matches!(ty, Type::I16 | Type::I32) => {
                self.context.as_signed(divisor).filter(|&number| number > 1)?;
                self.apply(op, Flags::NONE, &operands, ty)
            }
            (Op::SiToFp | Op::UiToFp, &[source]) if is_dword_or_less(self.type_of(source)) => self.convert(inst),
            (Op::FpToSi, _) if is_dword_or_less(ty) => self.convert(inst),
            (Op::FpToUi, _) if matches!(ty, Type::I8 | Type::I16) => self.convert(inst),
            (Op::FpExt | Op::FpTrunc | Op::FCmp(_) | Op::Freeze | Op::Trunc | Op::BitCast, _) => self.convert(inst),
            _ => None,
        }
    }

    /// An operation whose operands and result all have lanes of type `ty`.
    fn apply(&mut self, op: Op, flags: Flags, operands: &[Value], ty: Type) -> Option<Value> {
        let lanes: SmallVec<[Value; 2]> = operands.iter().map(|&it| self.lanes(it, ty)).collect::<Option<_>>()?;
        Some(self.emit(op, flags, ty, &lanes))
    }

    /// An instruction with all of its types as they are.
    fn convert(&mut self, inst: Inst) -> Option<Value> {
        let operands: SmallVec<[Value; 2]> = self.body.operands(inst).into();
        let lanes: SmallVec<[Value; 2]> = operands.iter().map(|&it| self.whole(it)).collect::<Option<_>>()?;
        Some(self.emit(self.body[inst].op, Flags::NONE, self.body[inst].ty, &lanes))
    }

    fn shift(&mut self, op: Op, value: Value, amount: Value, ty: Type) -> Option<Value> {
        let (own, wanted): (Type, u64) = (self.type_of(value), ty.int_bits()?.into());
        let count: Option<u64> = self.context.as_unsigned(amount);
        let suffices = |&narrow: &Type| {
            let bits: u64 = self.context.scalar_bits(narrow).into();
            let is_same = |count: u64| {
                count < bits && (op == Op::Shl || count + wanted <= bits || self.fits(value, narrow, op == Op::AShr))
            };
            bits >= wanted && narrow.int_bits() < own.int_bits() && count.is_some_and(is_same)
        };
        let at: Type = [Type::I16, Type::I32].into_iter().find(suffices).unwrap_or(own);
        // SSE2 shifts all lanes alike.
        self.plan.shape.inside(amount).is_none().then_some(())?;
        let shifted: Value = self.apply(op, Flags::NONE, &[value, amount], at)?;
        Some(self.resize(Op::Trunc, shifted, ty))
    }

    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (at, extension): (Type, Op) = self.narrowest(&[left, right]);
        let lanes: [Value; 2] = [self.lanes(left, at)?, self.lanes(right, at)?];
        let predicate: IntPredicate = if extension == Op::ZExt { predicate.unsigned() } else { predicate };
        Some(self.emit(Op::ICmp(predicate), Flags::NONE, Type::I1, &lanes))
    }

    fn call(&mut self, call: Inst, arguments: &[Value], ty: Type) -> Option<Value> {
        use Intrinsic::*;
        let intrinsic: Intrinsic = self.module.called_intrinsic(self.body, call)?;
        let arguments: &[Value] = if intrinsic == Abs { &arguments[..1] } else { arguments };
        let (intrinsic, at, extension): (Intrinsic, Type, Op) = match (intrinsic, self.narrowest(arguments)) {
            (SMin, (at, Op::ZExt)) => (UMin, at, Op::ZExt),
            (SMax, (at, Op::ZExt)) => (UMax, at, Op::ZExt),
            (SMin | SMax | UMin | UMax, (at, extension)) => (intrinsic, at, extension),
            (Abs, (at, Op::SExt)) => (Abs, at, Op::ZExt),
            _ => (intrinsic, self.body[call].ty, Op::ZExt),
        };
        self.price += price::of_intrinsic(intrinsic, self.context.scalar_bits(at))? * self.registers(at);
        let mut lanes: SmallVec<[Value; 3]> = arguments.iter().map(|&it| self.lanes(it, at)).collect::<Option<_>>()?;
        lanes.extend((intrinsic == Abs).then_some(Constant::FALSE.into()));
        let vector: Type = self.vector(at);
        let result: Inst = self.code().intrinsic(intrinsic, vector, &lanes);
        Some(self.resize(extension, result.into(), ty))
    }

    /// The narrowest type that holds some values of one type, and the extension that brings them back.
    fn narrowest(&self, values: &[Value]) -> (Type, Op) {
        let own: Type = values.first().map_or(Type::VOID, |&first| self.type_of(first));
        let choices = [(Type::I8, Op::ZExt), (Type::I8, Op::SExt), (Type::I16, Op::SExt), (Type::I32, Op::SExt)];
        let holds_all = |&(ty, extension): &(Type, Op)| {
            ty.int_bits() < own.int_bits() && values.iter().all(|&value| self.fits(value, ty, extension == Op::SExt))
        };
        choices.into_iter().find(holds_all).unwrap_or((own, Op::SExt))
    }

    /// Whether an integer is always the signed or unsigned extension of one of type `ty`.
    fn fits(&self, value: Value, ty: Type, is_signed: bool) -> bool {
        let constant = || Some(IntRange::single(self.context.as_unsigned(value)?, self.type_of(value).int_bits()?));
        let range = self.ranges.iter().find(|known| value == known.0.into()).map(|known| known.1).or_else(constant);
        let bits: u32 = self.context.scalar_bits(ty);
        range.is_some_and(|range| match range.signed_bounds() {
            (least, most) if is_signed => least >= -1 << (bits - 1) && most < 1 << (bits - 1),
            (least, most) => least >= 0 && most < 1 << bits,
        })
    }

    /// The values that a counter has in the rounds of a vector.
    fn count(&mut self, Counter { phi, start, step }: Counter, ty: Type) -> Option<Value> {
        ty.is_int().then_some(())?;
        let (vector, lanes): (Type, i64) = (self.vector(ty), self.plan.lanes.into());
        let offsets: Vec<Constant> = (0..lanes).map(|lane| self.context.int(ty, step.wrapping_mul(lane))).collect();
        let operands: [Value; 2] = [self.lanes(start, ty)?, self.context.aggregate(vector, &offsets).into()];
        let first: Value = self.invariants().value(Op::Add, vector, &operands);
        let current: Value = self.carry(phi, ty, first);
        let stride: Value = self.context.int(vector, step.wrapping_mul(lanes)).into();
        self.round.carried.last_mut()?.next = self.emit(Op::Add, Flags::NONE, ty, &[current, stride]);
        Some(current)
    }

    /// A vector phi for a scalar one. Its next value is still to be set.
    fn carry(&mut self, scalar: Inst, ty: Type, first: Value) -> Value {
        let phi: Inst = self.body.create_like(scalar, Op::Phi, self.vector(ty), Flags::NONE, &[], &[]);
        self.round.carried.push(Carried { phi, first, next: first });
        self.made.push((scalar.into(), ty, phi.into()));
        phi.into()
    }

    fn splat(&mut self, scalar: Value) -> Value {
        let (context, ty): (&Context, Type) = (self.context, self.vector(self.type_of(scalar)));
        if let Some(constant) = scalar.as_constant() {
            return context.splat(ty, constant).into();
        }
        let (poison, zeros): (Value, Value) = (context.poison(ty).into(), context.zero(self.vector(Type::I32)).into());
        let mut emitter: Emitter<'_> = self.invariants();
        let first: Value = emitter.value(Op::InsertElement, ty, &[poison, scalar, context.int(Type::I64, 0).into()]);
        emitter.value(Op::ShuffleVector, ty, &[first, poison, zeros])
    }

    /// Lanes truncated to `ty`, or extended to it by `extension`.
    fn resize(&mut self, extension: Op, lanes: Value, ty: Type) -> Value {
        match self.context.scalar_type(self.type_of(lanes)) {
            from if from == ty => lanes,
            from if from.int_bits() > ty.int_bits() => self.emit(Op::Trunc, Flags::NONE, ty, &[lanes]),
            _ => self.emit(extension, Flags::NONE, ty, &[lanes]),
        }
    }

    /// Appends an operation that gives lanes of type `ty`.
    fn emit(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let source: Type = self.context.scalar_type(self.type_of(operands[operands.len() - 1]));
        let widest: Type = std::cmp::max_by_key(source, ty, |&ty| self.context.scalar_bits(ty));
        self.price += price::of_operation(op, self.context.scalar_bits(widest)) * self.registers(widest);
        let vector: Type = self.vector(ty);
        self.code().inst(op, vector, flags, operands).into()
    }

    fn registers(&self, element: Type) -> u32 {
        (self.context.scalar_bits(element) * self.plan.lanes).div_ceil(REGISTER_BITS)
    }

    fn vector(&self, element: Type) -> Type {
        self.context.vector_type(element, self.plan.lanes)
    }

    fn type_of(&self, value: Value) -> Type {
        self.body.value_type(self.context, value)
    }

    fn code(&mut self) -> Emitter<'_> {
        self.round.code.at(self.module, self.body, self.anchor)
    }

    fn invariants(&mut self) -> Emitter<'_> {
        self.round.invariants.at(self.module, self.body, self.anchor)
    }
}
