//! Whether a value is certainly neither poison nor undef, from a few instructions up.

use ir_core::{AttrKind, Flags, Inst, KnownAttachment, Op, Value, ValueKind, fold};

use super::Subject;
use super::pointer::param_attrs;

const MAX_DEPTH: u32 = 4;

pub(crate) fn is_well_defined(subject: Subject<'_>, value: Value) -> bool {
    at_depth(subject, value, 0)
}

fn at_depth(subject: Subject<'_>, value: Value, depth: u32) -> bool {
    let Subject { module, function, body } = subject;
    let inst: Inst = match value.kind() {
        ValueKind::Constant(constant) => return fold::is_well_defined(&module.context, constant),
        ValueKind::Inst(inst) => inst,
    };
    match body[inst].op {
        Op::Freeze | Op::Alloca(..) => true,
        Op::Param => param_attrs(module, function, body, inst).is_some_and(|attrs| attrs.has(AttrKind::NoUndef)),
        Op::Load(_) => module.context.attachment(body.notes(inst).attachments, KnownAttachment::NoUndef).is_some(),
        Op::Add
        | Op::Sub
        | Op::Mul
        | Op::And
        | Op::Or
        | Op::Xor
        | Op::Trunc
        | Op::ZExt
        | Op::SExt
        | Op::PtrToInt
        | Op::ICmp(_)
        | Op::Select => {
            depth < MAX_DEPTH
                && body[inst].flags == Flags::NONE
                && body.operands(inst).iter().all(|&operand| at_depth(subject, operand, depth + 1))
        }
        _ => module
            .call_attrs(body, inst)
            .is_some_and(|call| call.result_attrs().any(|attrs| attrs.has(AttrKind::NoUndef))),
    }
}
