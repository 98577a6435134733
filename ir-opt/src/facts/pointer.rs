//! What a pointer points into, and whether it can be read without harm.

use ir_core::{
    Align, AttrKind, AttrSetData, Body, Context, EntityRef, Global, GlobalData, Inst, KnownAttachment, Linkage, Module,
    Op, Type, Value, ValueKind, fold,
};

/// How many `getelementptr`s in a row are looked through.
pub(crate) const MAX_ADDRESS_STEPS: usize = 8;
/// How far back an earlier access to the same address is looked for.
const MAX_INSTS_SCANNED: usize = 12;

/// A pointer as a base and a constant number of bytes from it.
pub(crate) fn split_pointer(context: &Context, body: &Body, pointer: Value) -> (Value, i64) {
    let (mut base, mut offset) = (pointer, 0i64);
    for _ in 0..MAX_ADDRESS_STEPS {
        match base.kind() {
            ValueKind::Constant(constant) => {
                let (constant, step) = fold::split_address(context, constant);
                return (constant.into(), offset.wrapping_add(step));
            }
            ValueKind::Inst(inst) => match constant_step(context, body, inst) {
                Some(step) => (base, offset) = (body.operands(inst)[0], offset.wrapping_add(step)),
                None => break,
            },
        }
    }
    (base, offset)
}

/// How many bytes `inst` adds to its base, if it is a `getelementptr` of one 64-bit pointer with constant indices.
#[inline]
pub(crate) fn constant_step(context: &Context, body: &Body, inst: Inst) -> Option<i64> {
    let Op::GetElementPtr(source) = body[inst].op else { return None };
    if body[inst].ty != Type::PTR || context.data_layout().index_bits(0) != 64 {
        return None;
    }
    match body.operands(inst) {
        &[_, index] if source == Type::I8 => context.as_signed(index),
        operands => context.gep_offset(source, &operands[1..]),
    }
}

/// How many bytes an `alloca` reserves, if that is constant.
pub(crate) fn alloca_size(context: &Context, body: &Body, inst: Inst) -> Option<u64> {
    let Op::Alloca(ty, _) = body[inst].op else { return None };
    context.size_of(ty)?.checked_mul(context.as_unsigned(body.operands(inst)[0])?)
}

/// The alignment that a call promises for a pointer argument.
pub(crate) fn argument_alignment(module: &Module, body: &Body, call: Inst, index: usize) -> Align {
    let attrs = module.call_attrs(body, call).into_iter().flat_map(|attrs| attrs.param_attrs(index));
    attrs.filter_map(|attrs| Align::new(attrs.int(AttrKind::Align)?)).max().unwrap_or(Align::ONE)
}

/// The attributes of `inst`, if it is a parameter of `function`.
pub(crate) fn param_attrs<'a>(
    module: &'a Module,
    function: Global,
    body: &Body,
    inst: Inst,
) -> Option<&'a AttrSetData> {
    let context: &Context = &module.context;
    (body[inst].op == Op::Param)
        .then(|| context.attrs(context.signature_data(module.function(function).signature).param(inst.index())))
}

/// If a value of type `ty` can be loaded from `pointer` wherever that is defined, the alignment it is known to have.
pub(crate) fn readable_alignment(
    module: &Module,
    function: Global,
    body: &Body,
    pointer: Value,
    ty: Type,
) -> Option<Align> {
    let context: &Context = &module.context;
    let (base, offset) = split_pointer(context, body, pointer);
    let (size, align): (u64, Option<Align>) = match base.as_inst() {
        Some(inst) => local_extent(module, function, body, inst)?,
        None => {
            let data: &GlobalData = &module[context.as_global(base)?];
            data.as_variable().filter(|_| data.linkage != Linkage::ExternWeak)?;
            (context.store_size_of(data.value_type)?, data.align)
        }
    };
    let end: u64 = u64::try_from(offset).ok()?.checked_add(context.store_size_of(ty)?)?;
    (end <= size).then(|| align.unwrap_or(Align::ONE).at_offset(offset as u64))
}

/// How many bytes are readable from the result of `inst` on, and their alignment.
fn local_extent(module: &Module, function: Global, body: &Body, inst: Inst) -> Option<(u64, Option<Align>)> {
    let context: &Context = &module.context;
    if let Op::Alloca(_, allocation) = body[inst].op {
        return Some((alloca_size(context, body, inst)?, Some(allocation.align)));
    }
    if let Op::Load(_) = body[inst].op {
        // The memory may be freed later, but like LLVM we take the promise to hold for the rest of the function.
        let node = context.attachment(body.notes(inst).attachments, KnownAttachment::Dereferenceable)?;
        return Some((context.md_unsigned(*context.md_fields(node).first()?)?, None));
    }
    let attrs: &AttrSetData = param_attrs(module, function, body, inst)?;
    let pointee = || context.store_size_of(attrs.ty(AttrKind::ByVal).or(attrs.ty(AttrKind::StructRet))?);
    Some((attrs.int(AttrKind::Dereferenceable).or_else(pointee)?, attrs.int(AttrKind::Align).and_then(Align::new)))
}

/// If one of the last of `earlier` accesses a `ty` at `pointer`, and nothing can free it since, that one's alignment.
pub(crate) fn accessed_alignment(
    module: &Module,
    body: &Body,
    earlier: &[Inst],
    pointer: Value,
    ty: Type,
) -> Option<Align> {
    let recent = earlier.iter().rev().take(MAX_INSTS_SCANNED);
    let mut recent = recent.take_while(|&&inst| body[inst].op.signature().is_none() || !module.may_write(body, inst));
    recent.find_map(|&inst| {
        let (access, address, accessed) = match (body[inst].op, body.operands(inst)) {
            (Op::Load(access), &[address]) => (access, address, body[inst].ty),
            (Op::Store(access), &[value, address]) => (access, address, body.value_type(&module.context, value)),
            _ => return None,
        };
        (address == pointer && accessed == ty && access.is_plain()).then_some(access.align)
    })
}
