//! Floating-point operations. Every rule gives the same result as the original, signed zeros included.

use ir_core::{Constant, ConstantKind, Flags, Inst, InstData, Op, Type, Value, fold};

use super::Combiner;
use crate::facts::has_target_feature;

impl Combiner<'_> {
    pub(super) fn float(&mut self, inst: Inst) -> Option<Value> {
        let InstData { op, ty, flags, .. } = self.body[inst];
        match (op, self.body.operands(inst)) {
            (Op::FNeg, &[x]) => self.unary(x, Op::FNeg),
            (Op::FpTrunc, &[x]) => self.round_to(ty, x),
            // x + -y => x - y
            (Op::FAdd | Op::FSub, &[x, right]) if let Some(y) = self.unary(right, Op::FNeg) => {
                self.make(if op == Op::FAdd { Op::FSub } else { Op::FAdd }, ty, flags, &[x, y])
            }
            // -x + y => y - x
            (Op::FAdd, &[left, y]) if let Some(x) = self.unary(left, Op::FNeg) => {
                self.make(Op::FSub, ty, flags, &[y, x])
            }
            (_, &[x, right]) => match (op, self.float_value(right)?) {
                (Op::FMul | Op::FDiv, 1.0) => Some(x),
                (Op::FAdd | Op::FSub, zero @ 0.0)
                    if zero.is_sign_negative() == (op == Op::FAdd) || flags.contains(Flags::NSZ) =>
                {
                    Some(x)
                }
                // x / 2^c => x * 2^-c
                (Op::FDiv, divisor) if divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs()) => {
                    let one: Constant = fold::fold(self.module, Op::UiToFp, Flags::NONE, ty, &[Constant::TRUE])?;
                    let inverse: Constant = fold::fold(self.module, op, Flags::NONE, ty, &[one, right.as_constant()?])?;
                    self.make(Op::FMul, ty, flags, &[x, inverse.into()])
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Without an instruction for it, `llvm.fmuladd` is a product and a sum. Apart, the product can be shared or moved.
    pub(super) fn multiply_add(&mut self, call: Inst, [x, y, addend]: [Value; 3]) -> Option<Value> {
        let (InstData { ty, flags, .. }, attrs) = (self.body[call], self.module.function_attrs(self.function));
        let is_plain_x86: bool =
            has_target_feature(self.context, attrs, "+sse2") && !has_target_feature(self.context, attrs, "+fma");
        if !self.powers.reuses || !is_plain_x86 || !matches!(ty, Type::FLOAT | Type::DOUBLE) {
            return None;
        }
        let (op, x): (Op, Value) = self.unary(x, Op::FNeg).map_or((Op::FAdd, x), |x| (Op::FSub, x));
        let product: Value = self.make(Op::FMul, ty, flags, &[x, y])?;
        self.make(op, ty, flags, &[addend, product])
    }

    /// The value of a constant `float` or `double`.
    fn float_value(&self, value: Value) -> Option<f64> {
        match (self.type_of(value), self.context.constant_kind(value.as_constant()?)) {
            (Type::FLOAT, ConstantKind::Float(bits)) => Some(f32::from_bits(bits as u32).into()),
            (Type::DOUBLE, ConstantKind::Float(bits)) => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// `fptrunc (fpext x op fpext y)  =>  x op y`: a `double` has so many more bits that rounding twice does no harm.
    fn round_to(&mut self, ty: Type, wide: Value) -> Option<Value> {
        let narrow = |value: Value| match self.float_value(value) {
            Some(number) => (f64::from(number as f32) == number)
                .then(|| self.context.float(ty, (number as f32).to_bits().into()).into()),
            None => self.unary(value, Op::FpExt).filter(|&x| self.type_of(x) == ty),
        };
        match self.parts(wide) {
            (Op::FpExt, _) => narrow(wide),
            (op @ (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv), &[x, y])
                if (ty, self.type_of(wide)) == (Type::FLOAT, Type::DOUBLE) && self.has_one_use(wide) =>
            {
                let operands: [Value; 2] = [narrow(x)?, narrow(y)?];
                self.make(op, ty, Flags::NONE, &operands)
            }
            _ => None,
        }
    }
}
