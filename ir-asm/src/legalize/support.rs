//! Which operations selection takes as they are.

use ir_core::{Body, Inst, Intrinsic, Module, Op, Ordering, Properties, RmwOp, Signature, Type, Value};

use super::Operation;
use super::shape::{is_legal, is_short_float};
use crate::target::Features;

/// What one function may leave to selection.
#[derive(Clone, Copy)]
pub(super) struct Support<'a> {
    pub module: &'a Module,
    pub features: Features,
}

/// Whether arithmetic on this type is done by library functions.
pub(super) fn is_soft_float(ty: Type) -> bool {
    is_short_float(ty) || ty == Type::FP128
}

impl Support<'_> {
    pub fn has_signature(self, signature: Signature) -> bool {
        let context = &self.module.context;
        let parts = context.function_parts(context.signature_data(signature).ty);
        is_legal(parts.result) && parts.params.iter().all(|&param| is_legal(param))
    }

    #[inline]
    pub fn has_inst(self, body: &Body, inst: Inst) -> bool {
        let data = &body[inst];
        self.has(body, Operation { op: data.op, ty: data.ty, operands: body.operands(inst) })
    }

    #[inline]
    pub fn has(self, body: &Body, Operation { op, ty, operands }: Operation<'_>) -> bool {
        let type_of = |index: usize| body.value_type(&self.module.context, operands[index]);
        if !is_legal(ty) || !(op == Op::Phi || (0..operands.len()).all(|index| is_legal(type_of(index)))) {
            return false;
        }
        match op {
            Op::Load(_) => !is_short_float(ty),
            Op::Store(access) => {
                !is_short_float(type_of(0)) && (access.ordering != Ordering::SeqCst || !type_of(0).is_float())
            }
            Op::Call(..) => self.has_call(ty, operands),
            Op::ICmp(predicate) => !predicate.is_signed() || type_of(0) != Type::I1,
            Op::And | Op::Or | Op::Xor => true,
            Op::FRem | Op::UiToFp | Op::FpToUi | Op::Resume | Op::ExtractValue | Op::LandingPad(_) => false,
            Op::AtomicRmw(operation, _) => matches!(operation, RmwOp::Xchg | RmwOp::Add) && !ty.is_float(),
            Op::FpToSi if ty == Type::I1 => false,
            Op::FCmp(_) | Op::FpToSi | Op::SiToFp | Op::FpExt | Op::FpTrunc => {
                !is_soft_float(ty) && !is_soft_float(type_of(0))
            }
            _ => !op.is(Properties::BINARY) || (ty != Type::I1 && !is_soft_float(ty)),
        }
    }

    fn has_call(self, ty: Type, operands: &[Value]) -> bool {
        let callee = operands.last().and_then(|&callee| self.module.context.as_global(callee));
        let intrinsic: Option<Intrinsic> = callee.and_then(|callee| self.module[callee].as_function()?.intrinsic);
        intrinsic.zip(callee).is_none_or(|(intrinsic, callee)| match intrinsic {
            Intrinsic::Other => !super::named::is_expanded(self.module.name(callee)),
            _ => self.has_intrinsic(intrinsic, ty, operands),
        })
    }

    /// Says yes to those that selection refuses by name, too.
    fn has_intrinsic(self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> bool {
        use Intrinsic::*;
        let (is_word, is_sse) = (matches!(ty, Type::I32 | Type::I64), matches!(ty, Type::FLOAT | Type::DOUBLE));
        match intrinsic {
            SMax | SMin | UMax | UMin | Abs => ty != Type::I1,
            Ctlz | Cttz => is_word,
            Ctpop => is_word && self.features.contains(Features::POPCNT),
            FShl | FShr => is_word || (ty != Type::I1 && arguments[0] == arguments[1]),
            Sqrt => !is_soft_float(ty),
            CopySign => ty != Type::X86_FP80,
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven => is_sse && self.features.contains(Features::SSE41),
            BitReverse | SCmp | UCmp | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat | FpToSiSat
            | FpToUiSat | FMulAdd | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Canonicalize
            | IsFpClass | PowI | IsConstant | ObjectSize | PtrMask | LoadRelative | InvariantStart | SetRounding
            | ReadSteadyCounter | SMulFix | UMulFix | SMulFixSat | UMulFixSat | SDivFix | UDivFix | SDivFixSat
            | UDivFixSat => false,
            _ => !super::float::is_library_function(intrinsic),
        }
    }
}
