//! Taking constant vectors and aggregates apart and putting them together.

use super::{build, splat_element};
use crate::{Constant, ConstantKind, Context, Op, Type};

/// `extractelement`, `insertelement`, `shufflevector`, `extractvalue` or `insertvalue`.
pub(super) fn fold(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match (op, operands) {
        (Op::ExtractElement, &[vector, index]) if is_no_lane(context, vector, index) => Some(context.poison(ty)),
        (Op::ExtractElement, &[vector, index]) => {
            splat_element(context, vector).or_else(|| context.constant_member(vector, context.as_unsigned(index)?))
        }
        (Op::InsertElement, &[vector, _, index]) if is_no_lane(context, vector, index) => Some(context.poison(ty)),
        (Op::InsertElement, &[vector, element, _]) if splat_element(context, vector) == Some(element) => Some(vector),
        (Op::ShuffleVector, &[first, second, mask]) => shuffle(context, ty, [first, second], mask),
        (Op::ExtractValue, [whole, path @ ..]) => {
            path.iter().try_fold(*whole, |part, &index| context.constant_member(part, context.as_unsigned(index)?))
        }
        (Op::InsertValue | Op::InsertElement, [whole, member, path @ ..]) => insert(context, *whole, *member, path),
        _ => None,
    }
}

fn is_no_lane(context: &Context, vector: Constant, index: Constant) -> bool {
    let length: Option<u64> = context.member_count(context.constant_type(vector));
    context.is_undef_or_poison(index) || context.as_unsigned(index).zip(length).is_some_and(|(lane, end)| lane >= end)
}

fn insert(context: &Context, whole: Constant, member: Constant, path: &[Constant]) -> Option<Constant> {
    let Some((&first, rest)) = path.split_first() else { return Some(member) };
    let position: u64 = context.as_unsigned(first)?;
    build(context, context.constant_type(whole), |index| {
        let old: Constant = context.constant_member(whole, index)?;
        if index == position { insert(context, old, member, rest) } else { Some(old) }
    })
}

fn shuffle(context: &Context, ty: Type, sources: [Constant; 2], mask: Constant) -> Option<Constant> {
    if context.is_undef_or_poison(mask) {
        return Some(context.poison(ty));
    }
    let Some(length) = context.member_count(context.constant_type(sources[0])) else {
        // The mask of a scalable shuffle is all zero.
        let first: Constant = match context.constant_kind(sources[0]) {
            ConstantKind::Expr(expr) if expr.op == Op::InsertElement && context.is_zero(expr.operands[2]) => {
                expr.operands[1]
            }
            _ => splat_element(context, sources[0])?,
        };
        return Some(context.splat(ty, first));
    };
    build(context, ty, |lane| match context.as_unsigned(context.constant_member(mask, lane)?) {
        Some(index) => context.constant_member(*sources.get((index / length) as usize)?, index % length),
        None => Some(context.poison(context.scalar_type(ty))),
    })
}
