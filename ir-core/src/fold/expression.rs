//! Constant expressions: what LLVM makes of one as it reads it, and how much further the data layout takes it.

use smallvec::{SmallVec, smallvec};

use super::{aggregate, by_lanes, cast, fold, is_poison, scalar, splat_element};
use crate::{Constant, ConstantExpr, ConstantKind, Context, Flags, Module, Op, Properties, Type};

/// A well-typed expression with result type `ty`, folded as far as LLVM's parser folds it. The data layout and the
/// globals play no part, so this can be called before they are known.
pub fn constant_expr(context: &Context, ty: Type, mut expr: ConstantExpr) -> Constant {
    let (op, first) = (expr.op, expr.operands[0]);
    let is_opaque = |operand: &Constant| matches!(context.constant_kind(*operand), ConstantKind::Expr(_));
    let folded: Option<Constant> = match op {
        Op::GetElementPtr(_) => gep(context, ty, &mut expr),
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => aggregate::fold(context, op, ty, &expr.operands),
        _ if op.is(Properties::CAST) && is_opaque(&first) => cast_of_cast(context, op, ty, first),
        Op::BitCast => bitcast(context, ty, first),
        _ if ty.is_vector() => by_lanes(context, ty, &expr.operands, |ty, lanes| {
            Some(constant_expr(context, ty, ConstantExpr { operands: lanes.into(), ..plain(op, &[]) }))
        }),
        _ => scalar(context, op, ty, &expr.operands).or_else(|| boolean_xor(context, ty, &expr)),
    };
    folded.unwrap_or_else(|| {
        if op.is(Properties::COMMUTATIVE) && !is_opaque(&first) {
            expr.operands.swap(0, 1);
            expr.flags = Flags::NONE;
        }
        reassociate(context, ty, &expr).unwrap_or_else(|| context.expr(ty, expr))
    })
}

/// A constant with every expression in it folded as an instruction would be. What remains depends on an address.
pub fn simplify(module: &Module, constant: Constant) -> Constant {
    let context: &Context = &module.context;
    let (ty, originals): (Type, &[Constant]) = (context.constant_type(constant), context.constant_operands(constant));
    let operands: SmallVec<[Constant; 4]> = originals.iter().map(|&operand| simplify(module, operand)).collect();
    match context.constant_kind(constant) {
        ConstantKind::Expr(expr) => fold(module, expr.op, expr.flags, ty, &operands)
            .unwrap_or_else(|| context.expr(ty, ConstantExpr { operands, ..expr.clone() })),
        ConstantKind::Aggregate(members) if *members != *operands => context.aggregate(ty, &operands),
        ConstantKind::Splat(_) => context.splat(ty, operands[0]),
        _ => constant,
    }
}

/// An expression without flags.
pub(super) fn plain(op: Op, operands: &[Constant]) -> ConstantExpr {
    ConstantExpr { op, flags: Flags::NONE, operands: operands.into(), in_range: None }
}

/// Adding and subtracting `i1` is `xor`.
fn boolean_xor(context: &Context, ty: Type, expr: &ConstantExpr) -> Option<Constant> {
    (ty == Type::I1 && matches!(expr.op, Op::Add | Op::Sub))
        .then(|| constant_expr(context, ty, plain(Op::Xor, &expr.operands)))
}

/// `(x op c1) op c2  =>  x op (c1 op c2)`.
fn reassociate(context: &Context, ty: Type, expr: &ConstantExpr) -> Option<Constant> {
    let ConstantKind::Expr(inner) = context.constant_kind(expr.operands[0]) else { return None };
    if inner.op != expr.op || !expr.op.is(Properties::ASSOCIATIVE) || ty.is_vector() {
        return None;
    }
    let merged: Constant = scalar(context, expr.op, ty, &[inner.operands[1], expr.operands[1]])?;
    Some(constant_expr(context, ty, plain(expr.op, &[inner.operands[0], merged])))
}

fn bitcast(context: &Context, ty: Type, operand: Constant) -> Option<Constant> {
    let source: Type = context.constant_type(operand);
    let all_ones = |ty: Type| cast::from_bits(context, context.scalar_type(ty), (-1).into());
    cast::lane_for_lane_bitcast(context, ty, operand).or_else(|| {
        if splat_element(context, operand).is_some_and(|element| Some(element) == all_ones(source)) {
            return all_ones(ty).map(|ones| if ty.is_vector() { context.splat(ty, ones) } else { ones });
        }
        // A number that becomes a vector is first made a vector of one.
        (ty.is_vector() && (source.is_int() || source.is_float())).then(|| {
            let vector: Constant = context.splat(context.vector_type(source, 1), operand);
            constant_expr(context, ty, plain(Op::BitCast, &[vector]))
        })
    })
}

/// Two casts in a row as one, where that holds for any size of pointer.
fn cast_of_cast(context: &Context, op: Op, ty: Type, operand: Constant) -> Option<Constant> {
    let ConstantKind::Expr(inner) = context.constant_kind(operand) else { return None };
    let origin: Constant = inner.operands[0];
    let merged: Op = match (inner.op, op) {
        (Op::Trunc, Op::Trunc) | (Op::BitCast, Op::BitCast) => op,
        (Op::PtrToInt, Op::Trunc) => Op::PtrToInt,
        (Op::AddrSpaceCast, Op::AddrSpaceCast) if context.constant_type(origin) == ty => return Some(origin),
        (Op::AddrSpaceCast, Op::AddrSpaceCast) => op,
        _ => return None,
    };
    Some(constant_expr(context, ty, plain(merged, &[origin])))
}

/// Folds a `getelementptr`, or else brings its indices into canonical form.
fn gep(context: &Context, ty: Type, expr: &mut ConstantExpr) -> Option<Constant> {
    let (Op::GetElementPtr(source), [base, indices @ ..]) = (expr.op, &expr.operands[..]) else { return None };
    if context.is_undef_or_poison(*base) {
        return Some(if is_poison(context, *base) { context.poison(ty) } else { context.undef(ty) });
    }
    let adds_nothing = |&index: &Constant| context.is_zero(index) || context.is_undef_or_poison(index);
    if indices.is_empty() || (expr.in_range.is_none() && indices.iter().all(adds_nothing)) {
        return Some(if context.constant_type(*base) == ty { *base } else { context.splat(ty, *base) });
    }
    if ty.is_vector() {
        let mut operands: SmallVec<[Constant; 4]> = smallvec![*base];
        let mut outer: Option<Type> = None;
        for &index in indices {
            let index_type: Type = context.constant_type(index);
            operands.push(match outer {
                Some(outer) if outer.is_struct() => splat_element(context, index).unwrap_or(index),
                _ if index_type.is_vector() => index,
                _ => context.splat(context.with_scalar_type(ty, index_type), index),
            });
            let field: u64 = context.field_index(index.into()).unwrap_or(0);
            outer = outer.map_or(Some(source), |outer| context.member_type(outer, field));
        }
        expr.operands = operands;
    }
    None
}
