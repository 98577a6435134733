//! The cost model's prices and thresholds. The unit is LLVM's, five to an instruction, so `-inline-threshold` carries over.

use ir_core::analysis::CallAttrs;
use ir_core::{AttrKind, AttrSetData, Body, Inst, Intrinsic, Module, Op, Value};

use crate::pass::Params;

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
/// Copying a function to this many places adds little, since the original usually goes.
const FEW_CALLS: u32 = 2;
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

/// The most that the replacement of a call may cost.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    base: i64,
    /// Whether the user has set `base`, so that attributes such as `optsize` do not lower it.
    is_fixed: bool,
    /// In percent: what is left of a threshold outside loops, if the callee would be copied to many places.
    share_outside_loops: i64,
}

impl Thresholds {
    pub fn new(params: &Params, fixed: Option<i64>) -> Self {
        let share: Option<i64> = params.number("percent-outside-loops").filter(|_| fixed.is_none());
        Self {
            base: fixed
                .or(params.number("threshold"))
                .unwrap_or(DEFAULT_THRESHOLD)
                .clamp(i32::MIN.into(), i32::MAX.into()),
            is_fixed: fixed.is_some(),
            share_outside_loops: share.map_or(100, |share| share.clamp(0, 100)),
        }
    }

    pub fn of_site(self, caller: &AttrSetData, call: CallAttrs<'_>, heat: Heat) -> i64 {
        let Self { base, is_fixed, .. } = self;
        match heat {
            Heat::Final => base.min(0),
            _ if !is_fixed && caller.has(AttrKind::MinSize) => base.min(MINSIZE_THRESHOLD),
            Heat::Cold => base.min(COLD_THRESHOLD),
            Heat::Normal if call.has(AttrKind::Cold) || caller.has(AttrKind::Cold) => base.min(COLD_THRESHOLD),
            Heat::Normal if call.has(AttrKind::InlineHint) || call.has(AttrKind::Hot) => base.max(HINT_THRESHOLD),
            Heat::Normal if !is_fixed && caller.has(AttrKind::OptSize) => base.min(OPTSIZE_THRESHOLD),
            Heat::Normal => base,
        }
    }

    /// What is left of a site's threshold outside loops, for a callee that has this many calls.
    pub fn outside_loops(self, threshold: i64, calls: u32) -> i64 {
        let reduced: i64 = (threshold * self.share_outside_loops / 100).max(threshold.min(COLD_THRESHOLD));
        if calls <= FEW_CALLS { threshold } else { reduced }
    }

    /// A cost that no call with this many arguments can afford without a bonus.
    pub fn most_affordable(self, arguments: usize) -> i64 {
        straight_line_threshold(self.base.max(HINT_THRESHOLD)) + CALL_PENALTY + INSTRUCTION * (1 + arguments as i64)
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

/// The price of an instruction that does not fold away. `is_known` says which values will be constants.
#[inline]
pub(super) fn of_instruction(module: &Module, body: &Body, inst: Inst, is_known: impl Fn(Value) -> bool) -> i64 {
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
            Some(Intrinsic::MemCpy | Intrinsic::MemSet) if !is_known(body.operands(inst)[2]) => {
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
