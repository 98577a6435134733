//! The integer intrinsics that are a few instructions: bit counts, rotations, extremes and arithmetic with overflow.

use ir_core::{Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::Selector;
use super::build::size_of;
use super::compare::condition_for;
use crate::mir::x86::{self, Condition, Encoding, Shift};
use crate::mir::{Reg, Rm, Size};
use crate::target::Features;

/// The flag that tells of an intrinsic's overflow.
fn overflow_flag(intrinsic: Intrinsic) -> Option<Condition> {
    match intrinsic {
        Intrinsic::UAddOverflow | Intrinsic::USubOverflow => Some(Condition::Below),
        Intrinsic::SAddOverflow | Intrinsic::SSubOverflow | Intrinsic::SMulOverflow | Intrinsic::UMulOverflow => {
            Some(Condition::Overflow)
        }
        _ => None,
    }
}

impl Selector<'_> {
    /// The operand that is kept when `left predicate right` holds.
    pub(super) fn select_extreme(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Reg {
        let (left, right) = self.best_order(left, right);
        let (size, bound) = (size_of(self.type_of(left)), self.immediate(right));
        let (left, right) = (self.reg(left), self.reg(right));
        let holds: Condition = condition_for(predicate);
        if let Some(bound) = bound {
            self.compare_immediate(size, left, bound);
            return self.int(holds.choose(size), right, left, 0);
        }
        self.effect(x86::CMP.reg_rm(size), left, right, 0);
        self.int(holds.inverse().choose(size), left, right, 0)
    }

    pub(super) fn select_absolute(&mut self, operand: Value) -> Reg {
        let (size, operand) = (size_of(self.type_of(operand)), self.reg(operand));
        let negated: Reg = self.unary(&x86::NEG, size, operand);
        self.int(Condition::Sign.choose(size), negated, operand, 0)
    }

    pub(super) fn select_byte_swap(&mut self, operand: Value) -> Reg {
        let (size, operand) = (size_of(self.type_of(operand)), self.reg(operand));
        if size == Size::B16 { self.shift(&x86::ROL, size, operand, 8) } else { self.unary(&x86::BSWAP, size, operand) }
    }

    /// `ctpop`, `ctlz` or `cttz` of 32 or 64 bits.
    pub(super) fn select_bit_count(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Reg {
        let size: Size = size_of(self.type_of(arguments[0]));
        let may_be_zero: bool = arguments.get(1).is_some_and(|&zero_is_poison| self.context.is_zero(zero_is_poison));
        let (family, if_zero): (&x86::Family, Option<u32>) = match intrinsic {
            Intrinsic::Ctpop => (&x86::POPCNT, None),
            Intrinsic::Ctlz if self.has(Features::LZCNT) => (&x86::LZCNT, None),
            Intrinsic::Ctlz => (&x86::BSR, may_be_zero.then_some(2 * size.bits() - 1)),
            _ if self.has(Features::BMI) => (&x86::TZCNT, None),
            _ => (&x86::BSF, may_be_zero.then_some(size.bits())),
        };
        let (operand, if_zero) = (self.rm(arguments[0]), if_zero.map(|count| self.number(count.into())));
        let mut count: Reg = self.int(Encoding::sized(family, size), Reg::NONE, operand, 0);
        if let Some(if_zero) = if_zero {
            count = self.int(Condition::Equal.choose(Size::B32), count, if_zero, 0);
        }
        if *family == x86::BSR {
            self.alu_immediate(&x86::XOR, Size::B32, count, size.bits() as i32 - 1)
        } else {
            count
        }
    }

    /// A rotation of any size, or a double shift of 32 or 64 bits.
    pub(super) fn select_funnel_shift(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Reg {
        let (high, low, count) = (arguments[0], arguments[1], arguments[2]);
        let size: Size = size_of(self.type_of(high));
        let (shift, operand, fill): (&Shift, Value, Option<Value>) = match (intrinsic, high == low) {
            (Intrinsic::FShl, true) => (&x86::ROL, high, None),
            (_, true) => (&x86::ROR, high, None),
            (Intrinsic::FShl, false) => (&x86::SHLD, high, Some(low)),
            (_, false) => (&x86::SHRD, low, Some(high)),
        };
        let (operand, fill) = (self.reg(operand), fill.map_or(Rm::None, |fill| self.reg(fill).into()));
        match self.context.as_unsigned(count) {
            Some(count) => self.int(
                shift.by_immediate(size).register_only(),
                operand,
                fill,
                (count % u64::from(size.bits())) as i32,
            ),
            None => self.shift_by(shift, size, operand, fill, count),
        }
    }

    /// Leaves the flags telling of the overflow, for [`Self::overflow_still_in_flags`].
    pub(super) fn select_with_overflow(&mut self, inst: Inst, intrinsic: Intrinsic, left: Value, right: Value) {
        let ty: Type = self.type_of(left);
        let size: Size = size_of(ty);
        let is_subtraction: bool = matches!(intrinsic, Intrinsic::SSubOverflow | Intrinsic::USubOverflow);
        let (left, right) = if is_subtraction { (left, right) } else { self.best_order(left, right) };
        let left: Reg = self.reg(left);
        let result: Reg = match (intrinsic, self.immediate(right)) {
            (Intrinsic::SMulOverflow, _) if size != Size::B8 => {
                let right: Rm = self.rm(right);
                self.alu(&x86::IMUL, size, left, right)
            }
            (Intrinsic::SMulOverflow | Intrinsic::UMulOverflow, _) => {
                let right: Rm = self.rm(right);
                self.multiply_wide(
                    if intrinsic == Intrinsic::SMulOverflow { &x86::IMUL_WIDE } else { &x86::MUL_WIDE },
                    size,
                    left,
                    right,
                );
                Reg::RAX
            }
            (_, Some(value)) => {
                self.alu_immediate(if is_subtraction { &x86::SUB } else { &x86::ADD }, size, left, value)
            }
            (_, None) => {
                let right: Rm = self.rm(right);
                self.int(
                    if is_subtraction { x86::SUB.reg_rm(size).tied() } else { x86::ADD.reg_rm(size).commutative() },
                    left,
                    right,
                    0,
                )
            }
        };
        self.set_result(inst, 0, result, ty);
        if let Some(flag) = overflow_flag(intrinsic).filter(|_| self.needed_result(inst, 1).is_some()) {
            let overflowed: Reg = self.flag(flag);
            self.set_result(inst, 1, overflowed, Type::I1);
        }
    }

    /// The flag that holds `condition` at the current block's terminator, if that is the overflow of the last
    /// instruction that gives any code.
    pub(super) fn overflow_still_in_flags(&mut self, condition: Value) -> Option<Condition> {
        let extraction: Inst = condition.as_inst().filter(|&inst| self.body[inst].op == Op::ExtractValue)?;
        let &[tuple, index] = self.body.operands(extraction) else { return None };
        let gives_no_code = |inst: Inst| match self.body[inst].op {
            Op::ExtractValue => true,
            op => {
                op.is(ir_core::Properties::PURE)
                    && self.state(inst).uses == 1
                    && self.body.operands(self.body.terminator(self.block)) == [inst.into()]
            }
        };
        let call: Inst =
            self.body[self.block].insts.iter().rev().skip(1).copied().find(|&inst| !gives_no_code(inst))?;
        let intrinsic: Intrinsic = self.input.module.called_intrinsic(self.body, call)?;
        let flag: Condition =
            overflow_flag(intrinsic).filter(|_| tuple == call.into() && !self.context.is_zero(index))?;
        self.member_home(call, 0);
        Some(flag)
    }
}
