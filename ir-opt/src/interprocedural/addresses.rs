//! What each instruction does with the addresses that it is given, traced back to the objects that they point into.

use ir_core::{
    AttrKind, Body, Inst, MemoryAccess, MemoryEffects, MemoryLocation, Module, Op, Ordering, Type, Value, fold,
};

/// How many `getelementptr`s are followed back. An address that is derived further counts as escaping.
const MAX_STEPS: usize = 12;

/// One use of an address.
#[derive(Clone, Copy)]
pub(crate) struct AddressUse {
    /// The address less any offsets: a global, a parameter, an `alloca`, or something of unknown origin.
    pub base: Value,
    /// The operand's position.
    pub index: usize,
    pub access: MemoryAccess,
    /// Whether the address may be kept or looked at, where later accesses through it can't be followed.
    pub escapes: bool,
    /// Whether the access is volatile or orders others.
    pub is_observable: bool,
}

/// Calls `found` for each operand of `inst` that is a pointer.
#[inline]
pub(crate) fn for_each_use(module: &Module, body: &Body, inst: Inst, mut found: impl FnMut(AddressUse)) {
    for (index, &operand) in body.operands(inst).iter().enumerate() {
        if body.value_type(&module.context, operand).is_ptr() {
            found(describe(module, body, inst, index));
        }
    }
}

#[inline]
fn describe(module: &Module, body: &Body, inst: Inst, index: usize) -> AddressUse {
    let (base, steps): (Value, usize) = base_of(module, body, body.operands(inst)[index]);
    let op: Op = body[inst].op;
    let (access, escapes): (MemoryAccess, bool) = match (op, index) {
        (Op::Load(_), _) => (MemoryAccess::Read, false),
        (Op::Store(_), 1) => (MemoryAccess::Write, false),
        (Op::AtomicRmw(..) | Op::CmpXchg(_) | Op::VaArg, 0) => (MemoryAccess::ReadWrite, false),
        (Op::GetElementPtr(_), _) => (MemoryAccess::None, steps == MAX_STEPS || body[inst].ty.is_vector()),
        _ => use_by_call(module, body, inst, index).unwrap_or((MemoryAccess::None, true)),
    };
    let is_observable: bool = match op.access() {
        Some(access) => access.volatile || access.ordering > Ordering::Unordered,
        None => is_volatile_intrinsic(module, body, inst),
    };
    AddressUse {
        base,
        index,
        access,
        escapes: escapes || (is_observable && op.access().is_none_or(|it| it.volatile)),
        is_observable,
    }
}

fn use_by_call(module: &Module, body: &Body, call: Inst, index: usize) -> Option<(MemoryAccess, bool)> {
    let attrs = module.call_attrs(body, call)?;
    if index + 1 == body.operands(call).len() {
        return Some((MemoryAccess::None, false));
    }
    let has = |kind: AttrKind| attrs.param_has(index, kind);
    let allowed: MemoryAccess = match () {
        _ if index >= body.arguments(&module.context, call).len() => return Some((MemoryAccess::ReadWrite, true)),
        _ if has(AttrKind::ByVal) => return Some((MemoryAccess::Read, false)),
        _ if has(AttrKind::ReadNone) => MemoryAccess::None,
        _ if has(AttrKind::ReadOnly) => MemoryAccess::Read,
        _ if has(AttrKind::WriteOnly) => MemoryAccess::Write,
        _ => MemoryAccess::ReadWrite,
    };
    let access: MemoryAccess =
        attrs.memory().intersection(MemoryEffects::everywhere(allowed)).get(MemoryLocation::Argument);
    Some((access, attrs.may_capture(index)))
}

/// Whether an instruction is a `memcpy`, `memmove` or `memset` whose last argument asks for volatile accesses.
pub(crate) fn is_volatile_intrinsic(module: &Module, body: &Body, inst: Inst) -> bool {
    use ir_core::Intrinsic::*;
    matches!(module.called_intrinsic(body, inst), Some(MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline))
        && body.arguments(&module.context, inst).last() != Some(&module.context.zero(Type::I1).into())
}

/// What an address is an offset from, and how many instructions lie between the two.
#[inline]
fn base_of(module: &Module, body: &Body, mut address: Value) -> (Value, usize) {
    let mut steps: usize = 0;
    while let Some(gep) =
        address.as_inst().filter(|&it| matches!(body[it].op, Op::GetElementPtr(_)) && steps < MAX_STEPS)
    {
        (address, steps) = (body.operands(gep)[0], steps + 1);
    }
    (address.as_constant().map_or(address, |constant| fold::split_address(&module.context, constant).0.into()), steps)
}
