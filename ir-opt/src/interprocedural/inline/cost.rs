//! The cost model's prices and thresholds. The unit is LLVM's, five to an instruction, so `-inline-threshold` carries over.

use ir_core::analysis::CallAttrs;
use ir_core::{AttrKind, AttrSetData, Body, Inst, Intrinsic, Module, Op};

pub(super) const INSTRUCTION: i64 = 5;
/// What a call costs beyond its instructions, in saved and restored registers.
const CALL_PENALTY: i64 = 25;
/// A larger switch becomes a table or a search, whose cost grows slowly.
const MOST_COMPARED_CASES: usize = 3;

const DEFAULT_THRESHOLD: i64 = 225;
const HINT_THRESHOLD: i64 = 325;
const COLD_THRESHOLD: i64 = 45;
const OPTSIZE_THRESHOLD: i64 = 50;
const MINSIZE_THRESHOLD: i64 = 5;
/// Inlining the only call of an internal function moves its code instead of copying it.
pub(super) const LAST_CALL_BONUS: i64 = 15_000;

/// How often a call site is expected to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Heat {
    /// The program or its thread ends after it.
    Final,
    /// Only after an exception, or a branch that is marked unlikely.
    Cold,
    Normal,
}

/// The most that a call's replacement may cost. `fixed` is what the user set, and `level` what the pipeline did.
pub(super) fn threshold(
    fixed: Option<i64>,
    level: Option<i64>,
    caller: &AttrSetData,
    call: CallAttrs<'_>,
    heat: Heat,
) -> i64 {
    let base: i64 = fixed.or(level).unwrap_or(DEFAULT_THRESHOLD);
    let hinted: bool = call.has(AttrKind::InlineHint) || call.has(AttrKind::Hot);
    match heat {
        Heat::Final => base.min(0),
        _ if fixed.is_none() && caller.has(AttrKind::MinSize) => base.min(MINSIZE_THRESHOLD),
        Heat::Cold => base.min(COLD_THRESHOLD),
        Heat::Normal if call.has(AttrKind::Cold) || caller.has(AttrKind::Cold) => base.min(COLD_THRESHOLD),
        Heat::Normal if hinted => base.max(HINT_THRESHOLD),
        Heat::Normal if fixed.is_none() && caller.has(AttrKind::OptSize) => base.min(OPTSIZE_THRESHOLD),
        Heat::Normal => base,
    }
}

/// The threshold for code without branches, which later passes merge with its surroundings.
pub(super) fn straight_line_threshold(threshold: i64) -> i64 {
    threshold.saturating_add(threshold.max(0) / 2)
}

/// The price of a call, which inlining saves.
pub(super) fn of_call(module: &Module, body: &Body, call: Inst) -> i64 {
    CALL_PENALTY + INSTRUCTION * (1 + body.arguments(&module.context, call).len() as i64)
}

/// The price of an instruction that does not fold away.
#[inline]
pub(super) fn of_instruction(module: &Module, body: &Body, inst: Inst) -> i64 {
    let operands: usize = body.operands(inst).len();
    match body[inst].op {
        Op::Phi | Op::Alloca(..) | Op::Ret | Op::Unreachable | Op::Freeze | Op::ExtractValue => 0,
        Op::BitCast | Op::PtrToInt | Op::IntToPtr | Op::Trunc => 0,
        Op::Br if operands == 0 => 0,
        Op::Switch if operands - 1 <= MOST_COMPARED_CASES => 2 * INSTRUCTION * (operands as i64 - 1),
        Op::Switch => INSTRUCTION * (operands as i64 + 3),
        Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => match module.called_intrinsic(body, inst) {
            Some(intrinsic) if generates_no_code(intrinsic) => 0,
            None | Some(Intrinsic::MemMove) => of_call(module, body, inst),
            Some(Intrinsic::MemCpy | Intrinsic::MemSet) if !body.operands(inst)[2].is_constant() => {
                of_call(module, body, inst)
            }
            Some(Intrinsic::MemCpy | Intrinsic::MemSet) => 2 * INSTRUCTION,
            Some(_) => INSTRUCTION,
        },
        _ => INSTRUCTION,
    }
}

/// Whether an intrinsic only informs the optimizer.
pub(super) fn generates_no_code(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Assume
            | DoNothing
            | Expect
            | ExpectWithProbability
            | InvariantEnd
            | InvariantStart
            | IsConstant
            | LaunderInvariantGroup
            | LifetimeEnd
            | LifetimeStart
            | NoAliasScopeDecl
            | ObjectSize
            | StripInvariantGroup
    )
}
