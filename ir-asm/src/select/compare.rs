//! Conditions: comparisons that set the flags for a branch, a `cmov` or a `setcc` that follows at once.

use iced_x86::Code;
use ir_core::{FloatPredicate, Inst, IntPredicate, Op, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::abi::bank_of;
use crate::mir::x86::{self, Condition, Encoding, Special};
use crate::mir::{Bank, Reg, Rm, Size};

/// How many negations and widenings of a condition are seen through.
const MAX_WRAPPERS: usize = 4;

/// What the flags must show for a condition to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Flag(Condition),
    /// Equal, and no parity: two floats are ordered and equal.
    OrderedEqual,
    /// Not equal, or parity.
    NotOrderedEqual,
}

impl Test {
    pub fn inverse(self) -> Self {
        match self {
            Self::Flag(condition) => Self::Flag(condition.inverse()),
            Self::OrderedEqual => Self::NotOrderedEqual,
            Self::NotOrderedEqual => Self::OrderedEqual,
        }
    }
}

pub(super) fn condition_for(predicate: IntPredicate) -> Condition {
    match predicate {
        IntPredicate::Eq => Condition::Equal,
        IntPredicate::Ne => Condition::NotEqual,
        IntPredicate::Ugt => Condition::Above,
        IntPredicate::Uge => Condition::AboveOrEqual,
        IntPredicate::Ult => Condition::Below,
        IntPredicate::Ule => Condition::BelowOrEqual,
        IntPredicate::Sgt => Condition::Greater,
        IntPredicate::Sge => Condition::GreaterOrEqual,
        IntPredicate::Slt => Condition::Less,
        IntPredicate::Sle => Condition::LessOrEqual,
    }
}

impl Selector<'_> {
    pub(super) fn select_comparison(&mut self, inst: Inst) -> Reg {
        let test: Test = self.compare(inst);
        self.test_as_bool(test)
    }

    fn test_as_bool(&mut self, test: Test) -> Reg {
        let (alu, conditions) = match test {
            Test::Flag(condition) => return self.flag(condition),
            Test::OrderedEqual => (&x86::AND, [Condition::Equal, Condition::NoParity]),
            Test::NotOrderedEqual => (&x86::OR, [Condition::NotEqual, Condition::Parity]),
        };
        let [first, second] = conditions.map(|condition| self.flag(condition));
        self.alu(alu, Size::B8, first, second)
    }

    /// The `i1` that `value` is a negation or a round trip of, and whether it is negated.
    pub(super) fn bare_condition(&self, mut value: Value) -> (Value, bool) {
        let mut is_negated: bool = false;
        for _ in 0..MAX_WRAPPERS {
            let Some(inst) = value.as_inst() else { break };
            let (inner, negates) = match (self.body[inst].op, self.body.operands(inst)) {
                (Op::Xor, &[inner, right]) if self.immediate(right) == Some(1) => (inner, true),
                (Op::Freeze, &[inner])
                    if inner.as_inst().is_some_and(|inner| matches!(self.body[inner].op, Op::ICmp(_)))
                        && self.state(inst).uses == 1 =>
                {
                    (inner, false)
                }
                (Op::ICmp(predicate), &[left, right]) if predicate.is_equality() && self.context.is_zero(right) => {
                    let Some(bit) = self.widened_bit(left) else { break };
                    (bit, predicate == IntPredicate::Eq)
                }
                _ => break,
            };
            (value, is_negated) = (inner, is_negated != negates);
        }
        (value, is_negated)
    }

    /// The `i1` that `value` is an extension of.
    fn widened_bit(&self, mut value: Value) -> Option<Value> {
        for _ in 0..MAX_WRAPPERS {
            if self.type_of(value) == Type::I1 {
                return Some(value);
            }
            value = self
                .body
                .operands(value.as_inst().filter(|&inst| matches!(self.body[inst].op, Op::ZExt | Op::SExt))?)[0];
        }
        None
    }

    /// Sets the flags by an `i1`. Nothing that may change them can come between this and their use.
    pub(super) fn test(&mut self, condition: Value) -> Test {
        let (value, is_negated) = self.bare_condition(condition);
        let test: Test = match value.as_inst().map(|inst| (inst, self.body[inst].op)) {
            Some((inst, Op::ICmp(_) | Op::FCmp(_))) if self.is_worth_repeating(inst) => self.compare(inst),
            Some((inst, Op::Trunc)) if !self.state(inst).is_needed => {
                let wide: Rm = self.rm(self.body.operands(inst)[0]);
                self.effect(x86::TEST.rm_immediate(Size::B8, 1), Reg::NONE, wide, 1);
                Test::Flag(Condition::NotEqual)
            }
            _ => {
                let bit: Rm = self.rm(value);
                self.compare_immediate(Size::B8, bit, 0);
                Test::Flag(Condition::NotEqual)
            }
        };
        if is_negated { test.inverse() } else { test }
    }

    /// As [`Self::test`], for a user that can look at one flag only.
    pub(super) fn test_one_flag(&mut self, condition: Value) -> Condition {
        match self.test(condition) {
            Test::Flag(condition) => condition,
            test => {
                let bit: Reg = self.test_as_bool(test);
                self.compare_immediate(Size::B8, bit, 0);
                Condition::NotEqual
            }
        }
    }

    /// Comparing again keeps the operands alive instead of the result, which is no gain for two of them in a loop.
    fn is_worth_repeating(&self, comparison: Inst) -> bool {
        let (block, profile) = (self.state(comparison).block, self.input.profile);
        block == self.block
            || matches!(*self.body.operands(comparison), [_, right] if right.is_constant())
            || profile.frequency(self.block) <= profile.frequency(block)
    }

    fn compare(&mut self, inst: Inst) -> Test {
        match (self.body[inst].op, self.body.operands(inst)) {
            (Op::FCmp(predicate), &[left, right]) => self.compare_floats(predicate, left, right),
            (Op::ICmp(predicate), &[left, right]) => Test::Flag(self.compare_ints(predicate, left, right)),
            (Op::ICmp(predicate), words) => {
                self.carry_chain([&x86::SUB, &x86::SBB], words);
                Test::Flag(condition_for(predicate))
            }
            _ => unreachable!("not a comparison"),
        }
    }

    pub(super) fn compare_ints(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Condition {
        let ordered: (Value, Value) = self.best_order(left, right);
        let predicate: IntPredicate = if ordered == (left, right) { predicate } else { predicate.swapped() };
        let ((left, right), size) = (ordered, size_of(self.type_of(left)));
        match (predicate, self.immediate(right)) {
            (IntPredicate::Eq | IntPredicate::Ne, Some(0)) => return self.test_for_zero(predicate, size, left),
            (IntPredicate::Slt, Some(0)) => return self.test_flags_of(size, left, Condition::Sign),
            (IntPredicate::Sgt, Some(-1)) => return self.test_flags_of(size, left, Condition::NoSign),
            (_, Some(value)) => {
                let left: Rm = self.rm(left);
                self.compare_immediate(size, left, value);
            }
            (_, None) => {
                let (left, right) = (self.reg(left), self.rm(right));
                self.effect(x86::CMP.reg_rm(size), left, right, 0);
            }
        }
        condition_for(predicate)
    }

    /// Sets the zero and sign flags by a value.
    fn test_flags_of(&mut self, size: Size, value: Value, condition: Condition) -> Condition {
        let value: Rm = self.rm(value);
        self.effect(x86::CMP.rm_immediate(size, 0).special(Special::TestZero), Reg::NONE, value, 0);
        condition
    }

    fn test_for_zero(&mut self, predicate: IntPredicate, size: Size, value: Value) -> Condition {
        let condition: Condition = condition_for(predicate);
        let Some([left, right]) = self.absorbable_operands(value, Op::And) else {
            return self.test_flags_of(size, value, condition);
        };
        let (left, right) = self.best_order(left, right);
        match (self.context.as_unsigned(right), self.immediate(right)) {
            (Some(mask @ ..=0xffff_ffff), _) => {
                let (size, mask) =
                    if mask <= 0xff { (Size::B8, mask as i8 as i32) } else { (size.min(Size::B32), mask as i32) };
                let (left, mask) = (self.rm(left), if size == Size::B16 { i32::from(mask as i16) } else { mask });
                self.effect(x86::TEST.rm_immediate(size, mask), Reg::NONE, left, mask);
            }
            (_, Some(mask)) => {
                let left: Rm = self.rm(left);
                self.effect(x86::TEST.rm_immediate(size, mask), Reg::NONE, left, mask);
            }
            _ => {
                let (left, right) = (self.reg(left), self.rm(right));
                self.effect(x86::TEST.rm_reg(size), left, right, 0);
            }
        }
        condition
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Test {
        use FloatPredicate as Predicate;
        // Unordered operands set the zero, parity and carry flags, so "less" is asked as "greater" the other way round.
        let test: Test = match predicate {
            Predicate::Olt | Predicate::Ole | Predicate::Ugt | Predicate::Uge => {
                return self.compare_floats(predicate.swapped(), right, left);
            }
            Predicate::False | Predicate::True => {
                let answer: Reg = self.number((predicate == Predicate::True).into());
                self.compare_immediate(Size::B8, answer, 0);
                return Test::Flag(Condition::NotEqual);
            }
            Predicate::Oeq => Test::OrderedEqual,
            Predicate::Une => Test::NotOrderedEqual,
            Predicate::Ogt => Test::Flag(Condition::Above),
            Predicate::Oge => Test::Flag(Condition::AboveOrEqual),
            Predicate::One => Test::Flag(Condition::NotEqual),
            Predicate::Ord => Test::Flag(Condition::NoParity),
            Predicate::Uno => Test::Flag(Condition::Parity),
            Predicate::Ueq => Test::Flag(Condition::Equal),
            Predicate::Ult => Test::Flag(Condition::Below),
            Predicate::Ule => Test::Flag(Condition::BelowOrEqual),
        };
        match self.type_of(left) {
            Type::X86_FP80 => self.compare_x87(left, right),
            ty => {
                let code: Code = if ty == Type::FLOAT { Code::Ucomiss_xmm_xmmm32 } else { Code::Ucomisd_xmm_xmmm64 };
                let (left, right) = (self.reg(left), self.rm(right));
                self.effect(Encoding::of(code), left, right, 0);
            }
        }
        test
    }

    pub(super) fn select_select(&mut self, inst: Inst) -> Reg {
        let (ty, operands) = (self.body[inst].ty, self.body.operands(inst));
        let (condition, if_true, if_false) = (operands[0], operands[1], operands[2]);
        if bank_of(ty) == Bank::Xmm {
            let minimum: Option<Reg> = self.select_minimum(condition, if_true, if_false);
            let masked: Option<Reg> = minimum.or_else(|| self.select_by_mask(condition, if_true, if_false));
            return masked.unwrap_or_else(|| self.select_by_branching(inst));
        }
        // A false condition clears whatever the other operand holds, even if that is poison.
        if ty == Type::I1 && self.immediate(if_false) == Some(0) {
            let (left, right) = (self.reg(condition), self.reg(if_true));
            return self.int(x86::AND.reg_rm(Size::B32).commutative(), left, right, 0);
        }
        let size: Size = size_of(ty).at_least_32();
        let is_swapped: bool =
            self.foldable_load(if_false).is_some() || (if_true.is_constant() && !if_false.is_constant());
        let (kept, moved) = if is_swapped { (if_true, if_false) } else { (if_false, if_true) };
        let (kept, moved) = (self.reg(kept), self.rm_at(moved, size));
        let holds: Condition = self.test_one_flag(condition);
        self.int(if is_swapped { holds.inverse() } else { holds }.choose(size), kept, moved, 0)
    }

    /// `a < b ? a : b` and `a > b ? a : b` are exactly what `minsd` and `maxsd` compute.
    fn select_minimum(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Reg> {
        let comparison: Inst = condition.as_inst()?;
        let Op::FCmp(predicate) = self.body[comparison].op else { return None };
        let predicate: FloatPredicate = match *self.body.operands(comparison) {
            [left, right] if (left, right) == (if_true, if_false) => predicate,
            [left, right] if (right, left) == (if_true, if_false) => predicate.swapped(),
            _ => return None,
        };
        let code: Code = match (predicate, self.type_of(if_true)) {
            (FloatPredicate::Olt, Type::FLOAT) => Code::Minss_xmm_xmmm32,
            (FloatPredicate::Olt, Type::DOUBLE) => Code::Minsd_xmm_xmmm64,
            (FloatPredicate::Ogt, Type::FLOAT) => Code::Maxss_xmm_xmmm32,
            (FloatPredicate::Ogt, Type::DOUBLE) => Code::Maxsd_xmm_xmmm64,
            _ => return None,
        };
        let (left, right) = (self.reg(if_true), self.rm(if_false));
        Some(self.xmm(Encoding::of(code).tied(), left, right, 0))
    }

    /// Chooses between two floats by a comparison of two others of their type, which `cmpsd` makes a mask of.
    fn select_by_mask(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Reg> {
        let comparison: Inst = condition.as_inst()?;
        let (Op::FCmp(predicate), &[left, right]) = (self.body[comparison].op, self.body.operands(comparison)) else {
            return None;
        };
        let code: Code = match (self.type_of(left), self.type_of(if_true)) {
            (Type::FLOAT, Type::FLOAT) => Code::Cmpss_xmm_xmmm32_imm8,
            (Type::DOUBLE, Type::DOUBLE) => Code::Cmpsd_xmm_xmmm64_imm8,
            _ => return None,
        };
        let (number, sides): (u8, [Value; 2]) = match x86::float_comparison(predicate) {
            Some(number) => (number, [left, right]),
            None => (x86::float_comparison(predicate.swapped())?, [right, left]),
        };
        let [left, right] = sides.map(|side| self.reg(side));
        let mask: Reg = self.xmm(Encoding::of(code).tied().with_byte(), left, right, number.into());
        let taken: Reg = self.reg(if_true);
        let taken: Reg = self.xmm(Encoding::of(Code::Andps_xmm_xmmm128).commutative(), taken, mask, 0);
        if self.context.is_zero(if_false) {
            return Some(taken);
        }
        let kept: Reg = self.reg(if_false);
        let kept: Reg = self.xmm(Encoding::of(Code::Andnps_xmm_xmmm128).tied(), mask, kept, 0);
        Some(self.xmm(Encoding::of(Code::Orps_xmm_xmmm128).commutative(), taken, kept, 0))
    }

    fn select_by_branching(&mut self, inst: Inst) -> Reg {
        let (ty, operands) = (self.body[inst].ty, self.body.operands(inst));
        let (home, join) = (self.home(inst), self.new_block(1.0));
        let arms = [self.new_block(0.5), self.new_block(0.5)];
        let test: Test = self.test(operands[0]);
        self.branch_on_test(test, 0.5, arms);
        for (arm, &value) in arms.into_iter().zip(&operands[1..]) {
            self.label(arm);
            self.move_value_to(home, value, ty);
            self.jump(join);
        }
        self.label(join);
        Reg::NONE
    }
}
