//! What is known about an instruction's result, given what is known about its operands.

use ir_core::{
    Block, Constant, ConstantKind, Context, Flags, Inst, InstData, IntPredicate, Module, Op, Properties, Type, Value,
    fold,
};
use smallvec::SmallVec;

use super::guards::Site;
use super::lattice::Fact;
use super::solver::{Solver, component_type, constant_fact, field_count};
use crate::facts::Subject;
use crate::facts::conditions::decide;
use crate::facts::range::{IntRange, checked_operation, declared_range, keeps_nonnull, range_bits};

/// A fact, and the value that the result is a copy of.
type Outcome = (Fact, Option<Value>);

impl Solver {
    #[inline]
    pub(super) fn transfer(&self, subject: Subject<'_>, inst: Inst, component: usize, site: Site) -> Outcome {
        let Subject { module, body, .. } = subject;
        let context: &Context = &module.context;
        let InstData { op, ty, .. } = body[inst];
        let has_fields = |value: Value| field_count(context, body.value_type(context, value)).is_some();
        let fact: Fact = match (op, body.operands(inst)) {
            (Op::Phi, _) => return self.phi(subject, inst, component, site),
            (Op::Select, &[condition, first, second]) if body.value_type(context, condition) == Type::I1 => {
                let arms: &[Value] = match self.fact_at(subject, condition, 0, site) {
                    Fact::Unreached => &[],
                    Fact::Constant(Constant::TRUE) => &[first],
                    Fact::Constant(Constant::FALSE) => &[second],
                    Fact::Constant(known) if context.constant_kind(known) == ConstantKind::Poison => {
                        return (Fact::Constant(context.poison(component_type(context, ty, component))), None);
                    }
                    _ => &[first, second],
                };
                return self.merge(subject, inst, component, arms.iter().map(|&arm| (arm, site)));
            }
            (Op::ExtractValue, &[whole, index]) if has_fields(whole) => {
                match self.fact_at(subject, whole, context.as_unsigned(index).unwrap_or(0) as usize, site) {
                    Fact::Constant(field) => constant_fact(context, field, component),
                    fact => fact,
                }
            }
            (Op::InsertValue, &[whole, member, index, ref deeper @ ..]) if has_fields(whole) => match () {
                _ if context.as_unsigned(index) != Some(component as u64) => self.fact(context, whole, component),
                _ if deeper.is_empty() => self.whole_fact(subject, member, site),
                _ => Fact::Varying,
            },

            (Op::Load(_), &[address]) if matches!(self.fact(context, address, 0), Fact::Range(_) | Fact::Varying) => {
                self.declared(subject, inst)
            }
            (Op::Load(_), _) => self.computed(subject, inst, component, site).0,
            (Op::Call(..), _) if module.called_intrinsic(body, inst).is_some() => {
                self.computed(subject, inst, component, site).0
            }
            _ if op.is(Properties::PURE) && ty != Type::TOKEN => return self.computed(subject, inst, component, site),
            _ => self.declared(subject, inst),
        };
        (fact, None)
    }

    /// What attributes and metadata promise about a result.
    pub(super) fn declared(&self, subject: Subject<'_>, inst: Inst) -> Fact {
        let range: Option<IntRange> = declared_range(subject.module, subject.function, subject.body, inst);
        range.map_or(Fact::Varying, |range| Fact::from_range(&subject.module.context, subject.body[inst].ty, range))
    }

    fn phi(&self, subject: Subject<'_>, phi: Inst, component: usize, site: Site) -> Outcome {
        let block: Block = self.block_at(site);
        let inputs = subject.body.pairs(phi).filter(|&(_, from)| self.can_take(from, block)).map(|(input, from)| {
            (input, Site { position: self.order.position(subject.body.terminator(from)), edge_to: Some(block) })
        });
        self.merge(subject, phi, component, inputs)
    }

    /// The outcome for an instruction that gives one of `inputs`.
    fn merge(
        &self,
        subject: Subject<'_>,
        inst: Inst,
        component: usize,
        inputs: impl Iterator<Item = (Value, Site)>,
    ) -> Outcome {
        let ty: Type = component_type(&subject.module.context, subject.body[inst].ty, component);
        let mut fact = Fact::Unreached;
        let (mut original, mut is_copy): (Option<Value>, bool) = (None, true);
        for (input, site) in inputs {
            fact = fact.join(self.fact_at(subject, input, component, site), subject.module, ty);
            let source: Value = self.original(input);
            is_copy &= input == inst.into() || source == inst.into() || *original.get_or_insert(source) == source;
            if fact == Fact::Varying && !is_copy {
                break;
            }
        }
        (fact, original.filter(|_| is_copy))
    }

    /// One fact for all of a value, even if it is a struct.
    #[inline]
    fn whole_fact(&self, subject: Subject<'_>, value: Value, site: Site) -> Fact {
        let context: &Context = &subject.module.context;
        match value.kind() {
            ir_core::ValueKind::Constant(constant) => Fact::Constant(constant),
            ir_core::ValueKind::Inst(inst) if subject.body[inst].ty.is_struct() => {
                self.constant(context, inst, subject.body[inst].ty).map_or(Fact::Varying, Fact::Constant)
            }
            _ => self.fact_at(subject, value, 0, site),
        }
    }

    /// The outcome for an instruction that the folder may know.
    fn computed(&self, subject: Subject<'_>, inst: Inst, component: usize, site: Site) -> Outcome {
        let Subject { module, body, .. } = subject;
        let InstData { op, ty, flags, .. } = body[inst];
        let mut facts: SmallVec<[Fact; 4]> = SmallVec::new();
        for &operand in body.operands(inst) {
            match self.whole_fact(subject, operand, site) {
                Fact::Unreached => return (Fact::Unreached, None),
                fact => facts.push(fact),
            }
        }
        if facts.iter().all(|fact| fact.as_constant().is_some()) {
            let constants: SmallVec<[Constant; 4]> = facts.iter().filter_map(|fact| fact.as_constant()).collect();
            let op: Op = module.constrained_comparison(body, inst).map_or(op, Op::FCmp);
            let operands: &[Constant] = if matches!(op, Op::FCmp(_)) { &constants[..2] } else { &constants };
            if let Some(constant) = fold::fold(module, op, flags, ty, operands) {
                return (constant_fact(&module.context, constant, component), None);
            }
        }
        if let (Op::ICmp(predicate), &[left, right]) = (op, body.operands(inst))
            && let Some(holds) = self.guarded_outcome(predicate, left, right, site)
        {
            return (Fact::Constant(Constant::bool(holds)), None);
        }
        let range: Option<IntRange> = self.result_range(subject, inst, component, &facts);
        let fact: Fact = match range.filter(|range| !range.is_full()) {
            Some(range) => Fact::from_range(&module.context, component_type(&module.context, ty, component), range),
            None if op.is(Properties::PURE) => {
                absorbed(&module.context, op, ty, &facts).map_or(Fact::Varying, Fact::Constant)
            }
            None => self.declared(subject, inst),
        };
        (fact, copied_operand(module, op, ty, &facts).map(|index| self.original(body.operands(inst)[index])))
    }

    /// The outcome of a comparison that the guards on the same two operands decide.
    fn guarded_outcome(&self, predicate: IntPredicate, left: Value, right: Value, site: Site) -> Option<bool> {
        let from = |subject: Value, predicate: IntPredicate, other: Value| {
            decide(self.guards.relations(subject.as_inst()?, site), predicate, other)
        };
        from(left, predicate, right).or_else(|| from(right, predicate.swapped(), left))
    }

    fn result_range(&self, subject: Subject<'_>, inst: Inst, component: usize, facts: &[Fact]) -> Option<IntRange> {
        let Subject { module, body, .. } = subject;
        let (InstData { op, ty, flags, .. }, operands) = (body[inst], body.operands(inst));
        let range = |index: usize| {
            Some(facts.get(index)?.range(module, range_bits(body.value_type(&module.context, operands[index]))?))
        };
        let are_same = || self.original(operands[0]) == self.original(operands[1]);
        let truth = |holds: bool| IntRange::single(holds.into(), 1);
        match op {
            Op::ICmp(predicate) if ty == Type::I1 && are_same() => Some(truth(fold::compare_ints(predicate, 0, 0, 1))),
            Op::ICmp(predicate) => range(0)?.compare(predicate, range(1)?).map(truth),
            Op::Sub | Op::Xor if are_same() => Some(IntRange::single(0, range_bits(ty)?)),
            Op::Trunc | Op::ZExt | Op::SExt => Some(range(0)?.cast(op, flags, range_bits(ty)?)),
            Op::GetElementPtr(_) if ty == Type::PTR => {
                (keeps_nonnull(subject, flags) && !range(0)?.contains(0)).then(|| IntRange::nonzero(64))
            }
            Op::Call(..) => {
                let (intrinsic, first) = (module.called_intrinsic(body, inst)?, range(0)?);
                match checked_operation(intrinsic) {
                    Some((op, _)) if component == 0 => Some(first.binary(op, Flags::NONE, range(1)?)),
                    Some((op, flag)) => first.no_wrap_flags(op, range(1)?).contains(flag).then(|| truth(false)),
                    None => Some(first.intrinsic(intrinsic, range(1).unwrap_or(first), range_bits(ty)?)),
                }
            }
            _ if op.is(Properties::BINARY) => Some(range(0)?.binary(op, flags, range(1)?)),
            _ => None,
        }
    }
}

/// The result of an operation that one constant operand decides, also for types that have no ranges.
fn absorbed(context: &Context, op: Op, ty: Type, facts: &[Fact]) -> Option<Constant> {
    let mut constants = facts.iter().filter_map(|fact| fact.as_constant());
    match op {
        Op::And | Op::Mul => constants.find(|&constant| context.is_zero(constant)),
        Op::Or => constants.find(|&constant| constant == context.int(ty, -1)),
        _ => None,
    }
}

/// Which operand a binary operation leaves as it is.
fn copied_operand(module: &Module, op: Op, ty: Type, facts: &[Fact]) -> Option<usize> {
    let (&[left, right], Some(bits)) = (facts, ty.int_bits().filter(|&bits| bits <= 64)) else { return None };
    let keeps = |kept: Fact, other: Fact| {
        let Some(number) = other.as_constant().and_then(|constant| module.context.as_unsigned(constant)) else {
            return false;
        };
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => number == 0,
            Op::Mul | Op::UDiv => number == 1,
            Op::SDiv => number == 1 && bits > 1,
            Op::And => 64 - kept.range(module, bits).unsigned_bounds().1.leading_zeros() <= number.trailing_ones(),
            _ => false,
        }
    };
    if keeps(left, right) { Some(0) } else { (op.is(Properties::COMMUTATIVE) && keeps(right, left)).then_some(1) }
}
