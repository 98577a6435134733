//! Calls of `llvm.experimental.constrained.*`: floating-point operations that say how their exceptions matter.

use crate::{Body, ConstantKind, FloatPredicate, Inst, Module, Type, Value};

impl Module {
    /// The condition, if `inst` is a constrained comparison of two scalars, which are its first operands.
    pub fn constrained_comparison(&self, body: &Body, inst: Inst) -> Option<FloatPredicate> {
        let compares: bool = body[inst].ty == Type::I1 && self.constrained_name(body, inst)?.starts_with(b"fcmp");
        let &[left, right, condition, _, _] = body.operands(inst) else { return None };
        let ty: Type = body.value_type(&self.context, left);
        (compares && ty.is_float() && ty == body.value_type(&self.context, right)).then_some(())?;
        FloatPredicate::from_spelling(self.text_argument(condition)?)
    }

    /// Whether a call is a constrained operation whose exceptions need not be raised.
    pub(super) fn may_drop_exceptions(&self, body: &Body, call: Inst) -> bool {
        let behavior = || self.text_argument(*body.arguments(&self.context, call).last()?);
        self.constrained_name(body, call).is_some()
            && matches!(behavior(), Some("fpexcept.ignore" | "fpexcept.maytrap"))
    }

    fn constrained_name(&self, body: &Body, call: Inst) -> Option<&[u8]> {
        self.name(self.direct_callee(body, call)?).strip_prefix(b"llvm.experimental.constrained.")
    }

    /// The string that a `metadata` argument is.
    pub fn text_argument(&self, argument: Value) -> Option<&str> {
        let ConstantKind::Metadata(text) = self.context.constant_kind(argument.as_constant()?) else { return None };
        str::from_utf8(self.context.md_bytes(text)?).ok()
    }
}
