//! Integer arithmetic, logic, shifts and casts. Narrow values are computed in 32 bits.

use iced_x86::Code;
use ir_core::{Flags, Inst, Op, Type, Value};

use super::Selector;
use super::build::size_of;
use super::operand::Extension;
use crate::abi::bank_of;
use crate::mir::x86::{self, Alu, Encoding, Shift, Special};
use crate::mir::{Address, Bank, Reg, Rm, Size};
use crate::target::Features;

/// The instruction for an operation that has a form with memory as its destination.
pub(super) fn alu_for(op: Op) -> Option<&'static Alu> {
    match op {
        Op::Add => Some(&x86::ADD),
        Op::Sub => Some(&x86::SUB),
        Op::And => Some(&x86::AND),
        Op::Or => Some(&x86::OR),
        Op::Xor => Some(&x86::XOR),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn select_integer(&mut self, inst: Inst) -> Reg {
        let (op, ty) = (self.body[inst].op, self.body[inst].ty);
        let &[left, right] = self.body.operands(inst) else {
            return self.select_int_cast(op, self.body.operands(inst)[0], ty);
        };
        let size: Size = size_of(ty).at_least_32();
        match op {
            Op::Add => self.select_add(size, left, right),
            Op::Or if self.body[inst].flags.contains(Flags::DISJOINT) => self.select_add(size, left, right),
            Op::Sub => self.select_sub(size, left, right),
            Op::Mul => self.select_mul(size, left, right),
            Op::And => self.select_and(ty, left, right),
            Op::Xor if self.immediate(right) == Some(-1) => {
                let operand: Reg = self.reg(left);
                self.unary(&x86::NOT, size, operand)
            }
            Op::Or => self.select_commutative(&x86::OR, size, left, right),
            Op::Xor => self.select_commutative(&x86::XOR, size, left, right),
            Op::Shl | Op::LShr | Op::AShr => self.select_shift(op, size, left, right),
            _ => self.select_division(inst, left, right),
        }
    }

    pub(super) fn select_int_cast(&mut self, op: Op, source: Value, ty: Type) -> Reg {
        match op {
            Op::ZExt | Op::IntToPtr => self.extended(source, Extension::Zero, size_of(ty)),
            Op::SExt => self.extended(source, Extension::Sign, size_of(ty)),
            _ if ty == Type::I1 => {
                let wide: Reg = self.reg(source);
                self.low_bit(wide)
            }
            _ => self.reg(source),
        }
    }

    /// Makes a proper `i1` of a register's lowest bit.
    pub(super) fn low_bit(&mut self, reg: Reg) -> Reg {
        self.alu_immediate(&x86::AND, Size::B32, reg, 1)
    }

    /// A `freeze` or a cast that keeps the bits.
    pub(super) fn select_reinterpretation(&mut self, source: Value, ty: Type) -> Reg {
        let (from, size) = (self.type_of(source), size_of(self.type_of(source)).at_least_32());
        if (bank_of(from), bank_of(ty)) == (Bank::Int, Bank::Xmm) {
            let source: Rm = self.rm_at(source, size);
            return self.xmm(Encoding::sized(&x86::MOVD_IN, size), Reg::NONE, source, 0);
        }
        let reg: Reg = self.reg(source);
        match (bank_of(from), bank_of(ty)) {
            _ if ty == Type::I1 => self.low_bit(reg),
            (Bank::Xmm, Bank::Int) => {
                self.int(Encoding::sized(&x86::MOVD_OUT, size_of(ty).at_least_32()), reg, Rm::None, 0)
            }
            _ => reg,
        }
    }

    fn select_commutative(&mut self, alu: &Alu, size: Size, left: Value, right: Value) -> Reg {
        let (left, right) = self.best_order(left, right);
        let left: Reg = self.reg(left);
        if let Some(value) = self.immediate(right) {
            return self.alu_immediate(alu, size, left, value);
        }
        let right: Rm = self.rm_at(right, size);
        self.int(alu.reg_rm(size).commutative(), left, right, 0)
    }

    fn select_add(&mut self, size: Size, left: Value, right: Value) -> Reg {
        let (left, right) = self.best_order(left, right);
        let constant: Option<i32> = self.immediate(right);
        // (a + b) + c => lea [a + b + c]
        let inner: Option<[Value; 2]> = constant.and_then(|_| self.absorbable_operands(left, Op::Add));
        let inner: Option<[Value; 2]> =
            inner.filter(|terms| terms.iter().all(|&term| !term.is_constant() && self.foldable_load(term).is_none()));
        let [first, second] = inner.unwrap_or([left, right]);
        let displacement: i32 = constant.unwrap_or(0);
        for (base, index) in [(first, second), (second, first)] {
            // a + (b << 2) => lea [a + b * 4]
            if let Some((index, scale)) = self.scaled_term(index).filter(|_| !base.is_constant()) {
                let address = Address::indexed(self.reg(base), self.reg(index), scale);
                return self.lea(size, address.plus(displacement));
            }
        }
        let base: Reg = self.reg(first);
        match (inner, constant) {
            (Some(_), _) => {
                let address = Address::indexed(base, self.reg(second), 1);
                self.lea(size, address.plus(displacement))
            }
            (None, Some(constant)) => self.sum_immediate(size, base, constant),
            (None, None) => {
                let right: Rm = self.rm_at(right, size);
                self.sum(size, base, right)
            }
        }
    }

    /// A value and a scale that an address can multiply it by, if that is what `value` does.
    fn scaled_term(&self, value: Value) -> Option<(Value, u8)> {
        let [operand, count] = self.absorbable_operands(value, Op::Shl)?;
        self.immediate(count).filter(|count| (1..=3).contains(count)).map(|count| (operand, 1 << count))
    }

    fn select_sub(&mut self, size: Size, left: Value, right: Value) -> Reg {
        if self.immediate(left) == Some(0) {
            let operand: Reg = self.reg(right);
            return self.unary(&x86::NEG, size, operand);
        }
        let left: Reg = self.reg(left);
        if let Some(negated) = self.immediate(right).and_then(i32::checked_neg) {
            return self.sum_immediate(size, left, negated);
        }
        let right: Rm = self.rm_at(right, size);
        self.alu(&x86::SUB, size, left, right)
    }

    fn select_mul(&mut self, size: Size, left: Value, right: Value) -> Reg {
        let (left, right) = self.best_order(left, right);
        let Some(factor) = self.immediate(right) else { return self.select_commutative(&x86::IMUL, size, left, right) };
        let operand: Reg = self.reg(left);
        self.multiply_by(size, operand, factor.into())
    }

    /// `operand * factor`, by at most two shifts or `lea`s if they can do it.
    pub(super) fn multiply_by(&mut self, size: Size, operand: Reg, factor: i64) -> Reg {
        let shift: u32 = factor.trailing_zeros();
        match (factor.checked_shr(shift), i32::try_from(factor)) {
            (Some(1), _) if shift == 1 => self.sum(size, operand, operand),
            (Some(1), _) if shift > 1 => self.shift(&x86::SHL, size, operand, shift),
            (Some(odd @ (3 | 5 | 9)), _) => {
                let product: Reg = self.lea(size, Address::indexed(operand, operand, odd as u8 - 1));
                if shift == 0 { product } else { self.multiply_by(size, product, 1 << shift) }
            }
            (_, Ok(factor)) => self.int(x86::IMUL.rm_immediate(size, factor), Reg::NONE, operand, factor),
            (_, Err(_)) => {
                let factor: Reg = self.constant_reg(self.context.int(Type::I64, factor));
                self.int(x86::IMUL.reg_rm(size).commutative(), operand, factor, 0)
            }
        }
    }

    fn select_and(&mut self, ty: Type, left: Value, right: Value) -> Reg {
        let (left, right) = self.best_order(left, right);
        let size: Size = size_of(ty).at_least_32();
        match self.context.as_unsigned(right) {
            Some(mask @ (0xff | 0xffff | 0xffff_ffff)) => {
                let operand: Rm = self.rm(left);
                self.load_int(Size::holding(mask.count_ones()), operand)
            }
            // A 32-bit instruction clears the upper half, and this mask the rest above a narrow value.
            Some(mask @ ..=0xffff_ffff) => {
                let operand: Reg = self.reg(left);
                self.alu_immediate(&x86::AND, Size::B32, operand, mask as i32)
            }
            _ => self.select_commutative(&x86::AND, size, left, right),
        }
    }

    fn select_shift(&mut self, op: Op, size: Size, value: Value, count: Value) -> Reg {
        let (shift, operand): (&Shift, Reg) = match op {
            Op::Shl => (&x86::SHL, self.reg(value)),
            Op::LShr => (&x86::SHR, self.extended(value, Extension::Zero, size)),
            _ => (&x86::SAR, self.extended(value, Extension::Sign, size)),
        };
        match self.immediate(count) {
            Some(1) if op == Op::Shl => self.sum(size, operand, operand),
            Some(count) => self.shift(shift, size, operand, count as u32),
            None => self.shift_by(shift, size, operand, Rm::None, count),
        }
    }

    /// Shifts or rotates by a count that is taken modulo the size. `fill` is the second operand of a double shift.
    pub(super) fn shift_by(&mut self, shift: &Shift, size: Size, operand: Reg, fill: Rm, count: Value) -> Reg {
        let count: Value = self.significant_count(count, size);
        let (ty, count) = (self.type_of(count), self.reg(count));
        if self.has(Features::BMI2) && shift.by_register[size as usize] != Code::INVALID {
            return self.int(Encoding::sized(&shift.by_register, size).form(x86::Form::SourceLast), count, operand, 0);
        }
        self.move_to(Reg::RCX, count, if ty == Type::I64 { Type::I32 } else { ty });
        self.int(shift.by_cl(size).register_only(), operand, fill, 0)
    }

    /// A shift count without the extension and the mask that the machine makes needless.
    fn significant_count(&self, mut count: Value, size: Size) -> Value {
        let machine_mask: u64 = u64::from(size.at_least_32().bits()) - 1;
        for _ in 0..2 {
            let Some(inst) = count.as_inst().filter(|&inst| !self.state(inst).is_needed) else { break };
            count = match (self.body[inst].op, self.body.operands(inst)) {
                (Op::ZExt | Op::SExt, &[narrow]) if self.type_of(narrow) != Type::I1 => narrow,
                (Op::And, &[masked, mask])
                    if self.context.as_unsigned(mask).is_some_and(|mask| mask & machine_mask == machine_mask) =>
                {
                    masked
                }
                _ => break,
            };
        }
        count
    }

    /// The operations on several words that legalization makes; see [`crate::legalize`].
    pub(super) fn select_multiword(&mut self, inst: Inst) {
        let (op, operands) = (self.body[inst].op, self.body.operands(inst));
        if op == Op::Mul {
            let is_signed: bool = self.body[inst].flags.contains(Flags::NSW);
            let (left, right) = self.best_order(operands[0], operands[1]);
            let (left, right) = (self.reg(left), self.rm(right));
            self.multiply_wide(if is_signed { &x86::IMUL_WIDE } else { &x86::MUL_WIDE }, Size::B64, left, right);
            self.set_result(inst, 0, Reg::RAX, Type::I64);
            return self.set_result(inst, 1, Reg::RDX, Type::I64);
        }
        let words: Vec<Reg> =
            self.carry_chain(if op == Op::Add { [&x86::ADD, &x86::ADC] } else { [&x86::SUB, &x86::SBB] }, operands);
        for (index, word) in (0..).zip(words) {
            self.set_result(inst, index, word, Type::I64);
        }
    }

    /// Applies `first` to the lowest words of two numbers, and `rest` to the others. The flags tell of the whole.
    pub(super) fn carry_chain(&mut self, [first, rest]: [&Alu; 2], operands: &[Value]) -> Vec<Reg> {
        let (left, right) = operands.split_at(operands.len() / 2);
        // Making a constant may change the flags, so every operand comes first.
        let operand =
            |(&left, &right): (&Value, &Value)| (self.reg(left), self.immediate(right).ok_or_else(|| self.reg(right)));
        let pairs: Vec<(Reg, Result<i32, Reg>)> = left.iter().zip(right).map(operand).collect();
        let steps = std::iter::once(first).chain(std::iter::repeat(rest)).zip(pairs);
        steps
            .map(|(alu, (left, right))| match right {
                Ok(value) => self.alu_immediate(alu, Size::B64, left, value),
                Err(right) => self.alu(alu, Size::B64, left, right),
            })
            .collect()
    }

    /// Leaves the double-width product in `rdx` and `rax`.
    pub(super) fn multiply_wide(&mut self, family: &x86::Family, size: Size, left: Reg, right: Rm) {
        self.copy(Reg::RAX, left, size);
        self.effect(Encoding::sized(family, size).special(Special::Multiply), Reg::NONE, right, 0);
    }
}
