//! The rewrite rules, one file for each family of opcodes, and the helpers that they match and build with.
//!
//! A rule returns the value that replaces the instruction, or `None`. It may look at the instructions that compute the
//! operands, which are in their simplest form already: in particular a constant operand is on the right. In comments,
//! `c` and `d` are constants. Rules that need numbers apply to integers of up to 64 bits.

mod address;
mod aggregate;
mod arithmetic;
mod bitwise;
mod bytes;
mod call;
mod cast;
mod compare;
mod control;
mod float;
mod memory;
mod narrow;
mod select;
mod shift;

use ir_core::{
    Constant, Flags, Inst, InstData, IntPredicate, Intrinsic, Op, Properties, Type, Value, fold, zero_extend,
};
use smallvec::SmallVec;

use super::walk::Combiner;
use crate::facts::known_bits::{KnownBits, known_bits};
use crate::facts::range::{IntRange, range_of};
use crate::pass::Changed;

/// A binary operation on integers or vectors of them, taken apart.
#[derive(Clone, Copy)]
struct Binary {
    op: Op,
    ty: Type,
    flags: Flags,
    left: Value,
    right: Value,
    /// The right operand, if it is a number.
    number: Option<u64>,
    /// The width, which counts only if it is at most 64.
    bits: u32,
}

impl Binary {
    /// The number whose bits are all set.
    fn ones(self) -> u64 {
        zero_extend(u64::MAX, self.bits)
    }
}

impl Combiner<'_> {
    /// A simpler value for an instruction. It may also be changed in place, or removed if it has no result.
    pub(super) fn simplify(&mut self, inst: Inst) -> Option<Value> {
        if let Some(constant) = self.fold(inst) {
            return Some(constant.into());
        }
        let op: Op = self.body[inst].op;
        if op.is(Properties::COMMUTATIVE) || matches!(op, Op::ICmp(_) | Op::FCmp(_)) {
            self.put_constant_right(inst);
        }
        match op {
            Op::Add => {
                let sum: Binary = self.binary_parts(inst);
                self.arithmetic(sum).or_else(|| self.join_bytes(sum))
            }
            Op::Sub | Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => self.arithmetic(self.binary_parts(inst)),
            Op::And | Op::Or | Op::Xor => self.bitwise(self.binary_parts(inst)),
            Op::Shl | Op::LShr | Op::AShr => self.shift(self.binary_parts(inst)),
            Op::FNeg | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FpTrunc => self.float(inst),
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr | Op::BitCast | Op::UiToFp => self.cast(inst),
            Op::ICmp(_) => self.compare(inst),
            Op::Select => self.select(inst),
            Op::Phi => self.phi(inst),
            Op::Br => self.branch(inst),
            Op::Freeze => self.freeze(inst),
            Op::GetElementPtr(source) => self.address(inst, source),
            Op::ExtractValue => self.extract_value(inst),
            Op::InsertValue => self.insert_value(inst),
            Op::Store(_) => self.store(inst),
            Op::Call(..) => self.call(inst),
            _ => None,
        }
    }

    #[inline]
    fn fold(&self, inst: Inst) -> Option<Constant> {
        let (InstData { op, flags, ty, .. }, operands) = (self.body[inst], self.body.operands(inst));
        if ty == Type::VOID
            || !operands.iter().all(|operand| operand.is_constant())
            || matches!(op, Op::Call(_, ir_core::TailKind::MustTail))
        {
            return None;
        }
        let constants: SmallVec<[Constant; 4]> = operands.iter().filter_map(|operand| operand.as_constant()).collect();
        fold::fold(self.module, op, flags, ty, &constants)
    }

    fn put_constant_right(&mut self, inst: Inst) {
        if matches!(*self.body.operands(inst), [left, right] if left.is_constant() && !right.is_constant()) {
            self.body.operands_mut(inst).swap(0, 1);
            match self.body[inst].op {
                Op::ICmp(predicate) => self.body.set_op(inst, Op::ICmp(predicate.swapped())),
                Op::FCmp(predicate) => self.body.set_op(inst, Op::FCmp(predicate.swapped())),
                _ => {}
            }
            self.changed |= Changed::Instructions;
        }
    }

    fn binary_parts(&self, inst: Inst) -> Binary {
        let (InstData { op, ty, flags, .. }, operands) = (self.body[inst], self.body.operands(inst));
        let (left, right): (Value, Value) = (operands[0], operands[1]);
        Binary {
            op,
            ty,
            flags,
            left,
            right,
            number: self.number(right),
            bits: ty.int_bits().unwrap_or(u32::MAX).min(64),
        }
    }
}

/// Matching.
impl Combiner<'_> {
    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.body.value_type(self.context, value)
    }

    #[inline]
    fn number(&self, value: Value) -> Option<u64> {
        self.context.as_unsigned(value)
    }

    /// The operation that gives `value`, and its operands. A constant has none.
    #[inline]
    fn parts(&self, value: Value) -> (Op, &[Value]) {
        value.as_inst().map_or((Op::Param, &[]), |inst| (self.body[inst].op, self.body.operands(inst)))
    }

    /// `x`, if `value` is `op x`.
    #[inline]
    fn unary(&self, value: Value, op: Op) -> Option<Value> {
        if let (found, &[operand]) = self.parts(value) { (found == op).then_some(operand) } else { None }
    }

    /// `x` and `y`, if `value` is `x op y`.
    #[inline]
    fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        if let (found, &[left, right]) = self.parts(value) { (found == op).then_some((left, right)) } else { None }
    }

    /// `x` and `c`, if `value` is `x op c`.
    #[inline]
    fn with_number(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        self.binary(value, op).and_then(|(left, right)| Some((left, self.number(right)?)))
    }

    /// `y`, if `value` is `known op y` or `y op known`.
    fn other_operand(&self, value: Value, op: Op, known: Value) -> Option<Value> {
        self.binary(value, op)
            .and_then(|(left, right)| if left == known { Some(right) } else { (right == known).then_some(left) })
    }

    /// `x`, if `value` is `0 - x`.
    fn negated(&self, value: Value) -> Option<Value> {
        self.binary(value, Op::Sub).filter(|&(left, _)| self.context.is_zero(left)).map(|(_, right)| right)
    }

    /// `x`, if `value` is `~x`.
    fn inverted(&self, value: Value) -> Option<Value> {
        self.binary(value, Op::Xor)
            .filter(|&(_, right)| self.context.as_signed(right) == Some(-1))
            .map(|(left, _)| left)
    }

    /// The predicate and operands, if `value` is an `icmp`.
    fn comparison(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        if let (Op::ICmp(predicate), &[left, right]) = self.parts(value) {
            Some((predicate, left, right))
        } else {
            None
        }
    }

    /// The intrinsic and its arguments, if `value` is a call of one.
    fn intrinsic(&self, value: Value) -> Option<(Intrinsic, &[Value])> {
        let call: Inst = value.as_inst().filter(|&inst| matches!(self.body[inst].op, Op::Call(..)))?;
        Some((self.module.called_intrinsic(self.body, call)?, self.body.arguments(self.context, call)))
    }

    #[inline]
    fn has_flag(&self, value: Value, flag: Flags) -> bool {
        self.flags_of(value).contains(flag)
    }

    #[inline]
    fn flags_of(&self, value: Value) -> Flags {
        value.as_inst().map_or(Flags::NONE, |inst| self.body[inst].flags)
    }

    /// Whether an operand goes when its user does. This only decides whether a rule pays, never whether it is right.
    #[inline]
    fn has_one_use(&self, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| self.scratch.uses.lasting_count(inst) <= 1)
    }

    fn known_bits(&self, value: Value) -> KnownBits {
        known_bits(self.subject(), value)
    }

    /// The range of a narrow integer or a pointer at the current place.
    fn range(&self, value: Value) -> Option<IntRange> {
        range_of(self.subject(), value, &|inst| self.scratch.conditions.range(inst))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.range(value).is_some_and(IntRange::is_non_negative)
    }
}

/// Building. Each of these is `None` in a walk that makes no instructions.
impl Combiner<'_> {
    /// The low bits of `number`, as a constant of the integer type `ty`. For wider types it is sign-extended.
    #[inline]
    fn int(&self, ty: Type, number: u64) -> Value {
        self.context.int(ty, number as i64).into()
    }

    fn make_binary(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        self.make(op, self.type_of(left), Flags::NONE, &[left, right])
    }

    fn make_with_number(&mut self, op: Op, flags: Flags, left: Value, number: u64) -> Option<Value> {
        let ty: Type = self.type_of(left);
        self.make(op, ty, flags, &[left, self.int(ty, number)])
    }

    fn make_cast(&mut self, op: Op, ty: Type, operand: Value) -> Option<Value> {
        if self.type_of(operand) == ty { Some(operand) } else { self.make(op, ty, Flags::NONE, &[operand]) }
    }

    fn make_not(&mut self, value: Value) -> Option<Value> {
        self.make_with_number(Op::Xor, Flags::NONE, value, u64::MAX)
    }

    fn make_negation(&mut self, value: Value) -> Option<Value> {
        self.make_binary(Op::Sub, self.int(self.type_of(value), 0), value)
    }

    fn make_comparison(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let ty: Type = self.context.with_scalar_type(self.type_of(left), Type::I1);
        self.make(Op::ICmp(predicate), ty, Flags::NONE, &[left, right])
    }

    /// Whether the integer `value` is in `range`, where `None` is the empty one.
    fn make_range_test(&mut self, value: Value, range: Option<IntRange>) -> Option<Value> {
        let Some((offset, predicate, bound)) = range.and_then(IntRange::as_test) else {
            return Some(Constant::bool(range.is_some()).into());
        };
        let shifted: Value =
            if offset == 0 { value } else { self.make_with_number(Op::Add, Flags::NONE, value, offset)? };
        self.make_comparison(predicate, shifted, self.int(self.type_of(value), bound))
    }

    /// A call of an intrinsic whose result has the type of its first argument.
    fn make_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Value> {
        self.make_call(intrinsic, self.type_of(arguments[0]), arguments)
    }

    fn make_call(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Option<Value> {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let (callee, signature) = self.powers.creates.then(|| self.module.declare_intrinsic(intrinsic, ty, &types))?;
        let operands: SmallVec<[Value; 4]> =
            arguments.iter().copied().chain([self.module.address_of(callee).into()]).collect();
        self.make(Op::Call(signature, ir_core::TailKind::None), ty, Flags::NONE, &operands)
    }
}

/// The widths that the target has instructions for.
fn is_register_width(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
}
