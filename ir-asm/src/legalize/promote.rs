//! Integers of odd widths, and arithmetic on `i1`: computed in a wider type, after extending the operands that need it.

use ir_core::{Block, Flags, IntPredicate, Op, Type, Value};

use super::shape::Shape;
use super::{Legalizer, Operation, Parts};

impl Legalizer<'_> {
    /// The type that an integer type is computed in.
    pub(super) fn container(&self, ty: Type) -> Type {
        match self.shape(ty) {
            Shape::Promoted(container) => container,
            _ if ty == Type::I1 => Type::I8,
            _ => ty,
        }
    }

    /// An integer in its container, extended by `ZExt` or `SExt`, or else with junk above it.
    pub(super) fn widen(&mut self, extension: Option<Op>, value: Value) -> Value {
        let ty: Type = self.type_of(value);
        let Shape::Promoted(container) = self.shape(ty) else {
            return self.cast(extension.unwrap_or(Op::ZExt), value, self.container(ty));
        };
        let parts: Parts = self.parts(value);
        let (wide, bits) = (self.join(container, &parts), self.bits_of(value));
        match extension {
            None => wide,
            Some(Op::SExt) => {
                let spare: u32 = self.bits_of(wide) - bits;
                let raised: Value = self.binary_with(Op::Shl, wide, spare);
                self.binary_with(Op::AShr, raised, spare)
            }
            Some(_) => self.binary(Op::And, wide, self.low_mask(container, bits)),
        }
    }

    /// The integer of type `ty` that is in the low bits of its container.
    pub(super) fn narrow(&mut self, wide: Value, ty: Type) -> Value {
        if ty == Type::I1 {
            return self.cast(Op::Trunc, wide, ty);
        }
        let parts: Parts = self.parts(wide);
        self.join(ty, &parts)
    }

    pub(super) fn expand_promoted(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        let (zero, sign) = (Some(Op::ZExt), Some(Op::SExt));
        let extensions: [Option<Op>; 2] = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => [None, None],
            Op::Shl => [None, zero],
            Op::AShr => [sign, zero],
            Op::SDiv | Op::SRem => [sign, sign],
            Op::ICmp(predicate) if predicate.is_signed() => [sign, sign],
            Op::LShr | Op::UDiv | Op::URem | Op::ICmp(_) => [zero, zero],
            _ => return self.refuse(ty, format!("the instruction `{}`", op.opcode().spelling())),
        };
        let (left, right) = (self.widen(extensions[0], operands[0]), self.widen(extensions[1], operands[1]));
        if let Op::ICmp(predicate) = op {
            return self.compare(predicate, left, right);
        }
        let wide: Value = self.binary(op, left, right);
        self.narrow(wide, ty)
    }

    /// A `getelementptr` or an `alloca` with an index or a count that is not legal.
    pub(super) fn expand_counts(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        let extension: Op = if matches!(op, Op::Alloca(..)) { Op::ZExt } else { Op::SExt };
        let legal = |&operand: &Value| match self.shape(self.type_of(operand)) {
            Shape::Legal => operand,
            _ => self.resize(extension, operand, Type::I64),
        };
        let operands: Parts = operands.iter().map(legal).collect();
        self.emit(op, ty, &operands)
    }

    /// A `switch` on an odd integer compares its container. One on a wide integer first finds the number of its case.
    pub(super) fn expand_switch(&mut self, operands: &[Value], targets: &[Block]) {
        let operands: Vec<Value> = if self.bits_of(operands[0]) <= 64 {
            operands.iter().map(|&operand| self.widen(Some(Op::ZExt), operand)).collect()
        } else {
            let mut numbers: Vec<Value> =
                (0..operands.len() as i64).map(|number| self.int(Type::I32, number)).collect();
            for index in 1..operands.len() {
                let is_case: Value = self.compare(IntPredicate::Eq, operands[0], operands[index]);
                numbers[0] = self.select(is_case, numbers[index], numbers[0]);
            }
            numbers
        };
        self.append(Op::Switch, Type::VOID, Flags::NONE, &operands, targets);
    }
}
