//! `select` on one condition, and the minimum, maximum and absolute value that it often spells.

use ir_core::{Constant, ConstantKind, Flags, Inst, InstData, IntPredicate, Intrinsic, Op, Type, Value};

use super::{Combiner, is_register_width};
use crate::facts::poison::is_well_defined;
use crate::facts::range::IntRange;

impl Combiner<'_> {
    pub(super) fn select(&mut self, inst: Inst) -> Option<Value> {
        let (InstData { ty, flags, .. }, &[condition, first, second]) = (self.body[inst], self.body.operands(inst))
        else {
            return None;
        };
        let inner_arm = |arm: Value, index: usize| match self.parts(arm) {
            (Op::Select, inner) if inner[0] == condition => inner[index],
            _ => arm,
        };
        match (inner_arm(first, 1), inner_arm(second, 2)) {
            _ if first == second || condition == Constant::TRUE.into() || self.may_become(second, first) => Some(first),
            _ if condition == Constant::FALSE.into() || self.may_become(first, second) => Some(second),
            // a ? x : undef => freeze x
            _ if self.context.is_undef_or_poison(second) => self.make(Op::Freeze, ty, Flags::NONE, &[first]),
            _ if self.context.is_undef_or_poison(first) => self.make(Op::Freeze, ty, Flags::NONE, &[second]),
            _ if self.type_of(condition) != Type::I1 => None,
            // a ? (a ? x : y) : z => a ? x : z
            (x, z) if (x, z) != (first, second) => self.make(Op::Select, ty, flags, &[condition, x, z]),
            // !a ? x : y => a ? y : x
            _ if let Some(inner) = self.inverted(condition) => {
                self.make(Op::Select, ty, flags, &[inner, second, first])
            }
            _ if ty == Type::I1 => self.select_condition(condition, first, second),
            _ if let (Some(c), Some(d)) = (self.number(first), self.number(second)) => {
                self.select_numbers(condition, ty, c, d)
            }
            // a ? (b ? x : y) : y => a && b ? x : y, if that is one test
            _ if let (Op::Select, &[inner, x, y]) = self.parts(first)
                && y == second
                && self.has_one_use(first)
                && let Some(both) = self.merge_tests(Op::And, condition, inner) =>
            {
                self.make(Op::Select, ty, Flags::NONE, &[both, x, y])
            }
            _ if let Some(clamped) = self.clamp(condition, first, second) => Some(clamped),
            // Null is the one pointer that can stand for any that equals it.
            _ if ty.is_int() || [first, second].contains(&Constant::NULL.into()) => {
                self.select_by_comparison(condition, first, second)
            }
            _ => None,
        }
    }

    /// Whether `value` is poison, or is undef and `other` is certainly not poison.
    pub(super) fn may_become(&self, value: Value, other: Value) -> bool {
        match value.as_constant().map(|constant| self.context.constant_kind(constant)) {
            Some(ConstantKind::Poison) => true,
            Some(ConstantKind::Undef) => is_well_defined(self.subject(), other),
            _ => false,
        }
    }

    /// These stay selects, which unlike `and` and `or` keep out poison from the arm that is not chosen.
    fn select_condition(&mut self, condition: Value, first: Value, second: Value) -> Option<Value> {
        let known =
            |arm: Value, otherwise: Constant| if arm == condition { Some(otherwise) } else { arm.as_constant() };
        match (known(first, Constant::TRUE), known(second, Constant::FALSE)) {
            (Some(Constant::TRUE), Some(Constant::FALSE)) => Some(condition),
            (Some(Constant::FALSE), Some(Constant::TRUE)) => self.make_not(condition),
            (Some(Constant::TRUE), _) => self.merge_tests(Op::Or, condition, second),
            (_, Some(Constant::FALSE)) => self.merge_tests(Op::And, condition, first),
            _ => None,
        }
    }

    fn select_numbers(&mut self, condition: Value, ty: Type, c: u64, d: u64) -> Option<Value> {
        match (c, d) {
            (1, 0) => self.make_cast(Op::ZExt, ty, condition),
            (0, 1) => self.make_not(condition).and_then(|opposite| self.make_cast(Op::ZExt, ty, opposite)),
            _ => None,
        }
    }

    fn select_by_comparison(&mut self, condition: Value, first: Value, second: Value) -> Option<Value> {
        let (predicate, x, y) = self.comparison(condition)?;
        // From here on the first arm is `x`.
        let (predicate, other): (IntPredicate, Value) = match x {
            _ if first == x => (predicate, second),
            _ if second == x => (predicate.inverse(), first),
            _ => return None,
        };
        let ty: Type = self.type_of(x);
        let is_less: bool = matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Ule);
        match predicate {
            // x == y ? x : y => y
            IntPredicate::Eq if other == y => Some(y),
            IntPredicate::Ne if other == y => Some(x),
            _ if predicate.is_equality() || !is_register_width(ty) => None,
            // x < y ? x : y => min(x, y)
            _ if other == y || self.is_next_to_boundary(predicate, y, other) => {
                let choices = [[Intrinsic::UMax, Intrinsic::UMin], [Intrinsic::SMax, Intrinsic::SMin]];
                self.make_intrinsic(choices[usize::from(predicate.is_signed())][usize::from(is_less)], &[x, other])
            }
            // x >= 0 ? x : -x => abs(x)
            _ if predicate.is_signed()
                && !is_less
                && self.negated(other) == Some(x)
                && self.is_next_to_boundary(predicate, y, self.int(ty, 0)) =>
            {
                self.make_intrinsic(Intrinsic::Abs, &[x, Constant::bool(self.has_flag(other, Flags::NSW)).into()])
            }
            _ => None,
        }
    }

    /// `x > c ? c : max(x, d)  =>  min(max(x, d), c)` if `d <= c`, and the same the other way round.
    fn clamp(&mut self, condition: Value, limit: Value, inner: Value) -> Option<Value> {
        let (predicate, x, bound) = self.comparison(condition).filter(|_| limit.is_constant())?;
        let (found, &[y, other_limit]) = self.intrinsic(inner)? else { return None };
        let (c, d): (i64, i64) = (self.context.as_signed(limit)?, self.context.as_signed(other_limit)?);
        let outer: Intrinsic = match (predicate, found) {
            (IntPredicate::Sgt, Intrinsic::SMax) if d <= c => Intrinsic::SMin,
            (IntPredicate::Slt, Intrinsic::SMin) if c <= d => Intrinsic::SMax,
            _ => return None,
        };
        (x == y && self.is_next_to_boundary(predicate, bound, limit))
            .then(|| self.make_intrinsic(outer, &[inner, limit]))?
    }

    /// Whether the number `other` is the last for which `other predicate bound` holds, or the first for which it fails.
    fn is_next_to_boundary(&self, predicate: IntPredicate, bound: Value, other: Value) -> bool {
        let (Some(bound), Some(number), Some(bits)) =
            (self.number(bound), self.number(other), self.type_of(other).int_bits())
        else {
            return false;
        };
        let accepted =
            |predicate: IntPredicate, bound: u64| IntRange::satisfying(predicate, IntRange::single(bound, bits));
        let toggled: IntPredicate = match predicate {
            IntPredicate::Eq | IntPredicate::Ne => return false,
            _ => IntPredicate::ALL[predicate as usize ^ 1],
        };
        [predicate, toggled].into_iter().any(|variant| accepted(variant, number) == accepted(predicate, bound))
    }
}
