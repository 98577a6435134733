//! Casts of constants.

use num_bigint::BigInt;

use super::integer::{self, Exact};
use super::{build, by_lanes, float, is_undef};
use crate::{Constant, ConstantKind, Context, Op, Type};

/// A cast of a scalar that is not poison, as far as the data layout plays no part.
pub(super) fn scalar(context: &Context, op: Op, ty: Type, operand: Constant) -> Option<Constant> {
    if is_undef(context, operand) {
        // These casts can't give every value of their type.
        let is_bounded: bool = matches!(op, Op::ZExt | Op::SExt | Op::UiToFp | Op::SiToFp);
        return Some(if is_bounded { context.zero(ty) } else { context.undef(ty) });
    }
    match op {
        Op::AddrSpaceCast => None,
        _ if context.is_zero(operand) => Some(context.zero(ty)),
        Op::Trunc | Op::ZExt | Op::SExt => integer::resize(context, op, ty, operand),
        Op::BitCast => from_bits(context, ty, bits_of(context, operand)?),
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => None,
        _ => float::convert(context, op, ty, operand),
    }
}

/// Any `bitcast`.
pub(super) fn bitcast(context: &Context, ty: Type, operand: Constant) -> Option<Constant> {
    lane_for_lane_bitcast(context, ty, operand).or_else(|| from_bits(context, ty, bits_of(context, operand)?))
}

/// A `bitcast` whose result does not depend on the byte order.
pub(super) fn lane_for_lane_bitcast(context: &Context, ty: Type, operand: Constant) -> Option<Constant> {
    let source: Type = context.constant_type(operand);
    match context.constant_kind(operand) {
        _ if source == ty => Some(operand),
        _ if !ty.is_scalar() && !ty.is_vector() => None,
        kind @ (ConstantKind::Undef | ConstantKind::Poison) => Some(context.constant(ty, kind)),
        _ if context.is_zero(operand) => Some(context.zero(ty)),
        _ if context.with_scalar_type(source, context.scalar_type(ty)) != ty => None,
        _ => by_lanes(context, ty, &[operand], |ty, lane| super::scalar(context, Op::BitCast, ty, lane)),
    }
}

/// The bits of a number or of a fixed vector of numbers.
pub(super) fn bits_of(context: &Context, constant: Constant) -> Option<BigInt> {
    let ty: Type = context.constant_type(constant);
    if let Some((_, length)) = context.fixed_vector(ty).filter(|&(_, length)| u64::from(length) <= super::MAX_MEMBERS) {
        return (0..length.into()).try_fold(BigInt::ZERO, |bits, lane| {
            Some(bits | bits_of(context, context.constant_member(constant, lane)?)? << lane_shift(context, ty, lane)?)
        });
    }
    match context.constant_kind(constant) {
        ConstantKind::Float(bits) if !has_two_halves(ty) => Some(bits.into()),
        ConstantKind::Zero if ty.is_ptr() => Some(BigInt::ZERO),
        _ => integer::unsigned(context, constant),
    }
}

/// The number, fixed vector or null pointer of type `ty` that has the low bits of `bits`.
pub(super) fn from_bits(context: &Context, ty: Type, bits: BigInt) -> Option<Constant> {
    if let Some((element, _)) = context.fixed_vector(ty) {
        return build(context, ty, |lane| from_bits(context, element, &bits >> lane_shift(context, ty, lane)?));
    }
    let low: BigInt = bits & ((BigInt::from(1) << context.scalar_bits(ty)) - 1);
    match ty {
        _ if ty.is_int() => Some(context.int_from_words(ty, &low.words())),
        _ if ty.is_float() && !has_two_halves(ty) => Some(context.float(ty, u128::try_from(low).ok()?)),
        _ => (ty.is_ptr() && low == BigInt::ZERO).then(|| context.zero(ty)),
    }
}

/// Whether `ty` is a pair of floats, whose order in an integer depends on the target.
fn has_two_halves(ty: Type) -> bool {
    ty.float_kind() == Some(crate::FloatKind::PpcFp128)
}

/// Where a lane of a fixed vector lies in the integer that has the vector's bits.
fn lane_shift(context: &Context, vector: Type, lane: u64) -> Option<u64> {
    let (element, length) = context.fixed_vector(vector)?;
    let position: u64 = if context.data_layout().big_endian { u64::from(length) - 1 - lane } else { lane };
    Some(position * u64::from(context.scalar_bits(element)))
}
