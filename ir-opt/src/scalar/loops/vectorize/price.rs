//! About how many instructions an operation takes, on scalars and with SSE2.

use ir_core::{Body, Inst, Intrinsic, Op};

/// The price of a scalar instruction. Addresses and integer casts mostly become part of another.
pub(super) fn of_scalar(body: &Body, inst: Inst) -> u32 {
    match body[inst].op {
        Op::Phi | Op::GetElementPtr(_) | Op::Trunc | Op::ZExt | Op::SExt | Op::Br | Op::Freeze => 0,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => 4,
        Op::Call(..) | Op::SiToFp | Op::UiToFp => 2,
        _ => 1,
    }
}

/// The price for each register, where the widest lanes that the operation handles have this many bits.
pub(super) fn of_operation(op: Op, bits: u32) -> u32 {
    match (op, bits) {
        (Op::Mul, 8 | 32) | (Op::ICmp(_), 64) | (Op::UiToFp, _) => 6,
        (Op::Mul, 64) => 9,
        (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _) => 14,
        (Op::AShr, 8 | 64) => 4,
        (Op::Select | Op::Trunc, _) => 3,
        (Op::Shl | Op::LShr, 8) | (Op::ICmp(_) | Op::SExt, _) => 2,
        _ => 1,
    }
}

/// The same for an intrinsic, if it has a vector form.
pub(super) fn of_intrinsic(intrinsic: Intrinsic, bits: u32) -> Option<u32> {
    use Intrinsic::*;
    Some(match (intrinsic, bits) {
        (SMin | SMax, 16) | (UMin | UMax, 8) | (FAbs | Sqrt, _) => 1,
        (UAddSat | SAddSat | USubSat | SSubSat, 8 | 16) => 1,
        (FMulAdd, _) => 2,
        (SMin | SMax | UMin | UMax | Abs, 64) => 10,
        (SMin | SMax | UMin | UMax | Abs | CopySign, _) => 4,
        _ => return None,
    })
}
