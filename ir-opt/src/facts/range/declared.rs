//! The ranges that constants have, and that attributes and metadata promise. A pointer is null, not null, or either.

use ir_core::{
    Attr, AttrKind, AttrSet, AttrSetData, Body, Constant, Context, Flags, Global, Inst, IntPredicate, Intrinsic,
    KnownAttachment, Module, Op, Type, Value, fold,
};

use super::IntRange;
use crate::facts::pointer::param_attrs;

/// The width of the ranges that describe values of type `ty`, if any do.
#[inline]
pub(crate) fn range_bits(ty: Type) -> Option<u32> {
    if ty == Type::PTR { Some(64) } else { ty.int_bits().filter(|&bits| bits <= 64) }
}

/// The range of a constant whose type has ranges of `bits` bits.
#[inline]
pub(crate) fn range_of_constant(module: &Module, constant: Constant, bits: u32) -> IntRange {
    let is_nonnull = || {
        let differs =
            fold::fold(module, Op::ICmp(IntPredicate::Ne), Flags::NONE, Type::I1, &[constant, Constant::NULL]);
        differs == Some(Constant::TRUE)
    };
    match module.context.as_unsigned(constant) {
        Some(value) => IntRange::single(value, bits),
        None if constant == Constant::NULL => IntRange::single(0, bits),
        None if module.context.constant_type(constant) == Type::PTR && is_nonnull() => IntRange::nonzero(bits),
        None => IntRange::full(bits),
    }
}

/// For a condition `x predicate c` or `x + d predicate c` on a scalar integer, `x` and the range for which it is true.
pub(crate) fn tested_range(context: &Context, body: &Body, condition: Value) -> Option<(Value, IntRange)> {
    let compare: Inst = condition.as_inst()?;
    let (Op::ICmp(predicate), &[left, right]) = (body[compare].op, body.operands(compare)) else { return None };
    let (bound, bits): (u64, u32) = (context.as_unsigned(right)?, body.value_type(context, right).int_bits()?);
    let range: IntRange = IntRange::satisfying(predicate, IntRange::single(bound, bits))?;
    if let Some(sum) = left.as_inst().filter(|&inst| body[inst].op == Op::Add)
        && let Some(offset) = context.as_unsigned(body.operands(sum)[1])
    {
        return Some((body.operands(sum)[0], range.binary(Op::Sub, Flags::NONE, IntRange::single(offset, bits))));
    }
    Some((left, range))
}

/// Whether no object of `function` can be at address zero.
pub(crate) fn null_is_invalid(module: &Module, function: Global) -> bool {
    !module.function_attrs(function).has(AttrKind::NullPointerIsValid)
}

/// The range that a parameter, `alloca`, load or call is promised to be in, unless it is poison.
pub(crate) fn declared_range(module: &Module, function: Global, body: &Body, inst: Inst) -> Option<IntRange> {
    let context: &Context = &module.context;
    let bits: u32 = range_bits(body[inst].ty)?;
    let from_attrs = |attrs: &AttrSetData| {
        let points_to_object = || attrs.has(AttrKind::Dereferenceable) && null_is_invalid(module, function);
        let is_nonnull: bool = attrs.has(AttrKind::NonNull) || points_to_object();
        if is_nonnull { Some(IntRange::nonzero(bits)) } else { range_attr(context, attrs, bits) }
    };
    match body[inst].op {
        Op::Alloca(..) => null_is_invalid(module, function).then(|| IntRange::nonzero(bits)),
        Op::Param => from_attrs(param_attrs(module, function, body, inst)?),
        Op::Call(..) if module.called_intrinsic(body, inst) == Some(Intrinsic::VScale) => {
            vscale_range(module.function_attrs(function), bits)
        }
        _ => from_metadata(context, body, inst, bits)
            .or_else(|| module.call_attrs(body, inst)?.result_attrs().find_map(from_attrs)),
    }
}

/// `set`, promising in addition that a value of type `ty` is in `range`, which is not full.
pub(crate) fn with_range(context: &Context, set: AttrSet, ty: Type, range: IntRange) -> AttrSet {
    if ty.is_ptr() {
        return context.attrs_with(set, [Attr::Flag(AttrKind::NonNull)]);
    }
    let old: Option<IntRange> = range_attr(context, context.attrs(set), range.bits);
    let range: IntRange = old.and_then(|old| old.intersection(range)).unwrap_or(range);
    let bound = |number: u64| context.int(ty, number as i64);
    let pair: (Constant, Constant) = (bound(range.start), bound(range.start.wrapping_add(range.span + 1)));
    context.attrs_with(set, [Attr::Ranges(AttrKind::Range, [pair].into())])
}

/// What `llvm.vscale` gives in a function with these attributes. A number that does not fit in `bits` bits is poison.
fn vscale_range(attrs: &AttrSetData, bits: u32) -> Option<IntRange> {
    let packed: u64 = attrs.int(AttrKind::VScaleRange).unwrap_or(0);
    let (least, greatest): (u64, u64) = ((packed >> 32).max(1), (packed as u32).into());
    let limit: u64 = IntRange::full(bits).unsigned_bounds().1;
    let greatest: u64 = if greatest == 0 { limit } else { greatest.min(limit) };
    (least <= greatest).then(|| IntRange::between(least, greatest, bits))
}

fn range_attr(context: &Context, attrs: &AttrSetData, bits: u32) -> Option<IntRange> {
    let Attr::Ranges(_, pairs) = attrs.get(AttrKind::Range)? else { return None };
    half_open(context, *pairs.first()?, bits)
}

fn from_metadata(context: &Context, body: &Body, inst: Inst, bits: u32) -> Option<IntRange> {
    let attachments = body.notes(inst).attachments;
    if body[inst].ty == Type::PTR {
        return context.attachment(attachments, KnownAttachment::NonNull).map(|_| IntRange::nonzero(bits));
    }
    let pairs = context.md_fields(context.attachment(attachments, KnownAttachment::Range)?).chunks_exact(2);
    let ranges = pairs.map(|pair| half_open(context, (pair[0].as_constant()?, pair[1].as_constant()?), bits));
    ranges.reduce(|first, second| Some(first?.union(second?)))?
}

fn half_open(context: &Context, (start, end): (Constant, Constant), bits: u32) -> Option<IntRange> {
    Some(IntRange::between(context.as_unsigned(start)?, context.as_unsigned(end)?.wrapping_sub(1), bits))
}
