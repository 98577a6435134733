//! `llvm.experimental.constrained.*`: floating-point operations that heed the rounding mode and raise exceptions.
//!
//! The machine's instructions do both, and selection leaves them in order. So each becomes the ordinary operation,
//! which is not folded, is done for no spare lane of a vector, and is kept even if nothing uses it.

use ir_core::{Access, FloatPredicate, Intrinsic, Op, Type, Value};

use super::{Legalizer, Parts};

/// What a constrained operation does.
#[derive(Clone, Copy)]
enum Action {
    Operation(Op),
    /// A comparison that raises "invalid" for a quiet NaN too.
    Signal(FloatPredicate),
    Call(Intrinsic),
}

const OPERATIONS: [Op; 11] = [
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::FRem,
    Op::FpTrunc,
    Op::FpExt,
    Op::FpToSi,
    Op::FpToUi,
    Op::SiToFp,
    Op::UiToFp,
];

impl Legalizer<'_> {
    /// Expands the operation of this name, if it is one that we know and its types are right.
    pub(super) fn expand_constrained(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let count: usize = arguments.iter().take_while(|&&argument| self.type_of(argument) != Type::METADATA).count();
        let (operands, settings) = arguments.split_at(count);
        let condition = || FloatPredicate::from_spelling(self.module.text_argument(*settings.first()?)?);
        let action: Action = match name {
            "fcmp" => Action::Operation(Op::FCmp(condition()?)),
            "fcmps" => Action::Signal(condition()?),
            _ if let Some(op) = OPERATIONS.into_iter().find(|op| op.opcode().spelling() == name) => {
                Action::Operation(op)
            }
            _ => Action::Call(Intrinsic::from_spelling(name)?),
        };
        self.fits_action(action, ty, operands).then_some(())?;
        let is_watched: bool = self.module.text_argument(*settings.last()?) != Some("fpexcept.ignore");
        let element: Type = self.context.scalar_type(ty);
        let compute = |legalizer: &mut Self, operands: &[Value]| {
            let result: Value = legalizer.perform(action, element, operands);
            if is_watched {
                legalizer.raise_exceptions(action, operands, result);
            }
            result
        };
        self.folds_floats = false;
        let result: Value =
            if ty.is_vector() { self.map_elements(ty, operands, compute) } else { compute(self, operands) };
        self.folds_floats = true;
        Some(result)
    }

    /// The verifier does not know these intrinsics' types, so they may be anything.
    fn fits_action(&self, action: Action, ty: Type, operands: &[Value]) -> bool {
        let types: Vec<Type> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        let Some(&first) = types.first() else { return false };
        let (from, to) = (self.context.scalar_type(first), self.context.scalar_type(ty));
        let [from_bits, to_bits] = [from, to].map(|scalar| self.context.scalar_bits(scalar));
        self.context.with_scalar_type(first, to) == ty
            && match action {
                Action::Call(intrinsic) => {
                    let function: Type = self.context.function_type(ty, &types, false);
                    from.is_float() && !ty.is_struct() && intrinsic.overloads(self.context, function).is_some()
                }
                Action::Signal(_) | Action::Operation(Op::FCmp(_)) => {
                    from.is_float() && to == Type::I1 && types == [first; 2]
                }
                Action::Operation(Op::FpTrunc) => {
                    types.len() == 1 && from.is_float() && to.is_float() && to_bits < from_bits
                }
                Action::Operation(Op::FpExt) => {
                    types.len() == 1 && from.is_float() && to.is_float() && to_bits > from_bits
                }
                Action::Operation(Op::FpToSi | Op::FpToUi) => types.len() == 1 && from.is_float() && to.is_int(),
                Action::Operation(Op::SiToFp | Op::UiToFp) => types.len() == 1 && from.is_int() && to.is_float(),
                Action::Operation(_) => from.is_float() && types == [ty; 2],
            }
    }

    fn perform(&mut self, action: Action, ty: Type, operands: &[Value]) -> Value {
        match action {
            Action::Operation(op) => self.emit(op, ty, operands),
            Action::Signal(predicate) => self.compare_floats(predicate, operands[0], operands[1]),
            Action::Call(intrinsic) => self.intrinsic(intrinsic, ty, operands),
        }
    }

    /// Makes sure that the operation which gives `result` is done here.
    fn raise_exceptions(&mut self, action: Action, operands: &[Value], result: Value) {
        let mut kept: Parts = Parts::from_elem(result, 1);
        if let Action::Signal(_) = action {
            // 0 / 0 is invalid, and 1 / 1 raises nothing.
            let are_ordered: Value = self.compare_floats(FloatPredicate::Ord, operands[0], operands[1]);
            let number: Value = self.cast(Op::UiToFp, are_ordered, Type::FLOAT);
            kept.push(self.binary(Op::FDiv, number, number));
        }
        for value in kept {
            let place: Value = self.sink();
            let part: Value = self.parts(value)[0];
            self.store_at(part, place, 0, Access { volatile: true, ..Self::TEMPORARY });
        }
    }

    /// A piece of the frame that is only written.
    fn sink(&mut self) -> Value {
        let sink: Value = self.sink.unwrap_or_else(|| self.temporary(Type::FP128));
        *self.sink.insert(sink)
    }
}
