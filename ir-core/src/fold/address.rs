//! Constant addresses: a base and an offset, and what is known about them before the linker places the base.

use smallvec::smallvec;

use super::expression::plain;
use super::{constant_expr, integer};
use crate::{
    Constant, ConstantExpr, ConstantKind, Context, Flags, GlobalData, GlobalKind, IntPredicate, Linkage, Module, Op,
    Type, UnnamedAddr, sign_extend,
};

/// A constant pointer as a base, such as a global or null, and a number of bytes from it.
#[inline]
pub fn split_address(context: &Context, address: Constant) -> (Constant, i64) {
    let (mut base, mut offset) = (address, 0i64);
    while let ConstantKind::Expr(expr) = context.constant_kind(base)
        && let Op::GetElementPtr(source) = expr.op
        && context.constant_type(base).is_ptr()
        && let Some(step) = context.gep_offset(source, &expr.operands[1..])
    {
        (base, offset) = (expr.operands[0], offset.wrapping_add(step));
        offset = wrap_offset(context, context.constant_type(base), offset);
    }
    (base, offset)
}

fn index_bits(context: &Context, pointer: Type) -> u32 {
    context.data_layout().index_bits(pointer.address_space().unwrap_or(0))
}

fn wrap_offset(context: &Context, pointer: Type, offset: i64) -> i64 {
    sign_extend(offset as u64, index_bits(context, pointer).clamp(1, 64))
}

/// A `getelementptr`, as one step in bytes from its base.
pub(super) fn gep(module: &Module, source: Type, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let context: &Context = &module.context;
    let step: Option<i64> = context.gep_offset(source, &operands[1..]);
    let Some(step) = step.filter(|_| ty.is_ptr() && index_bits(context, ty) <= 64) else {
        let expr = ConstantExpr { flags, ..plain(Op::GetElementPtr(source), operands) };
        let result: Constant = constant_expr(context, ty, expr);
        return (!matches!(context.constant_kind(result), ConstantKind::Expr(_))).then_some(result);
    };
    let (base, offset) = split_address(context, operands[0]);
    let offset: i64 = wrap_offset(context, ty, offset.wrapping_add(step));
    let is_inside: bool = object_size(module, base).is_some_and(|size| offset as u64 <= size);
    let flags: Flags = if is_inside { Flags::GEP } else { Flags::NONE };
    let operands = smallvec![base, context.int(Type::int(index_bits(context, ty)), offset)];
    Some(constant_expr(context, ty, ConstantExpr { op: Op::GetElementPtr(Type::I8), flags, operands, in_range: None }))
}

/// How many bytes a global certainly has, provided that it certainly exists. A function counts as one byte.
fn object_size(module: &Module, base: Constant) -> Option<u64> {
    let data: &GlobalData = &module[module.context.as_global(base)?];
    match data.kind {
        _ if data.linkage == Linkage::ExternWeak || data.address_space != 0 => None,
        GlobalKind::Variable(_) => Some(module.context.size_of(data.value_type).unwrap_or(0)),
        GlobalKind::Function(_) => Some(1),
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => None,
    }
}

/// A scalar operation on addresses or on integers made from them.
pub(super) fn symbolic(module: &Module, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let context: &Context = &module.context;
    match (op, operands) {
        (Op::ICmp(predicate), &[left, right]) => {
            compare(module, predicate, as_address(context, left)?, as_address(context, right)?).map(Constant::bool)
        }
        (Op::Sub, &[left, right]) => {
            let ((left_base, left), (right_base, right)) = (as_address(context, left)?, as_address(context, right)?);
            (left_base == right_base).then(|| context.int(ty, left.wrapping_sub(right)))
        }
        (Op::PtrToInt, &[pointer]) => match as_address(context, pointer) {
            Some((Constant::NULL, number)) => Some(context.int_from_words(ty, &[number as u64])),
            _ => Some(context.expr(ty, plain(op, operands))),
        },
        (Op::IntToPtr, &[number]) => match context.constant_kind(number) {
            ConstantKind::Expr(_) => as_pointer(context, number).filter(|_| ty == Type::PTR),
            _ => Some(context.expr(ty, plain(op, operands))),
        },
        _ => None,
    }
}

/// The pointer whose every bit a `ptrtoint` expression holds.
fn as_pointer(context: &Context, number: Constant) -> Option<Constant> {
    let ConstantKind::Expr(expr) = context.constant_kind(number) else { return None };
    let is_whole: bool = context.scalar_bits(context.constant_type(number)) == context.scalar_bits(Type::PTR);
    (expr.op == Op::PtrToInt && is_whole && context.constant_type(expr.operands[0]) == Type::PTR)
        .then_some(expr.operands[0])
}

/// A 64-bit pointer or integer as a base and an offset. A plain number is an offset from null.
fn as_address(context: &Context, constant: Constant) -> Option<(Constant, i64)> {
    if context.scalar_bits(Type::PTR) != 64 || index_bits(context, Type::PTR) != 64 {
        let is_plain: bool = constant == Constant::NULL || context.as_global(constant).is_some();
        return is_plain.then_some((constant, 0));
    }
    let pointer: Constant = match context.constant_type(constant) {
        Type::PTR => constant,
        Type::I64 => match context.as_signed(constant) {
            Some(number) => return Some((Constant::NULL, number)),
            None => as_pointer(context, constant)?,
        },
        _ => return None,
    };
    let (base, offset) = split_address(context, pointer);
    match context.constant_kind(base) {
        ConstantKind::Expr(expr) if expr.op == Op::IntToPtr => {
            Some((Constant::NULL, offset.wrapping_add(context.as_unsigned(expr.operands[0])? as i64)))
        }
        ConstantKind::Undef | ConstantKind::Poison => None,
        _ => Some((base, offset)),
    }
}

fn compare(module: &Module, predicate: IntPredicate, left: (Constant, i64), right: (Constant, i64)) -> Option<bool> {
    let is_inside =
        |(base, offset): (Constant, i64)| object_size(module, base).is_some_and(|size| offset as u64 <= size);
    let is_label = |(base, offset): (Constant, i64)| {
        offset == 0 && matches!(module.context.constant_kind(base), ConstantKind::BlockAddress(..))
    };
    let is_nonzero = |address: (Constant, i64)| is_inside(address) || is_label(address);
    let (left_rank, right_rank): (i64, i64) = match (left, right) {
        ((Constant::NULL, left), (Constant::NULL, right)) => (left, right),
        _ if predicate.is_signed() => return None,
        _ if left.0 == right.0 && (predicate.is_equality() || (is_inside(left) && is_inside(right))) => {
            (left.1, right.1)
        }
        (_, (Constant::NULL, 0)) if is_nonzero(left) => (1, 0),
        ((Constant::NULL, 0), _) if is_nonzero(right) => (0, 1),
        _ if predicate.is_equality() && is_unique(module, left) && is_unique(module, right) => (0, 1),
        _ => return None,
    };
    Some(integer::compare_ints(predicate, left_rank as u64, right_rank as u64, 64))
}

/// Whether an address is that of a byte which belongs to its own global and to no other.
fn is_unique(module: &Module, (base, offset): (Constant, i64)) -> bool {
    module.context.as_global(base).is_some_and(|global| {
        let data: &GlobalData = &module[global];
        let may_be_merged: bool = data.linkage.is_interposable() || data.unnamed_addr == Some(UnnamedAddr::Global);
        !may_be_merged && object_size(module, base).is_some_and(|size| (offset as u64) < size)
    })
}
