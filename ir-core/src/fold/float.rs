//! Floating-point arithmetic, done in software so that the result does not depend on the host.
//!
//! Rounding is to nearest, ties to even. `ppc_fp128` is left alone.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float, FloatConvert, Round, Status, StatusAnd};

use super::{integer, is_undef};
use crate::{Constant, ConstantKind, Context, FloatKind, FloatPredicate, Intrinsic, Op, Type};

/// Evaluates `$body` with `$format` naming the software float of the type `$ty`.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        in_format!(@arms $ty, $format, $body,
            Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    (@arms $ty:expr, $format:ident, $body:expr, $($kind:ident $software:ident),*) => {
        match $ty.float_kind() {
            $(Some(FloatKind::$kind) => {
                type $format = $software;
                $body
            })*
            _ => None,
        }
    };
}

fn number<F: Float>(context: &Context, constant: Constant) -> Option<F> {
    match context.constant_kind(constant) {
        ConstantKind::Float(bits) => Some(F::from_bits(bits)),
        _ => None,
    }
}

/// `fneg` or a binary operation, on floats that are not poison.
pub(super) fn arithmetic(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    fn compute<F: Float>(context: &Context, op: Op, operands: &[Constant]) -> Option<u128> {
        if operands.iter().any(|&operand| is_undef(context, operand)) {
            return Some(F::NAN.to_bits());
        }
        let left: F = number(context, operands[0])?;
        let right: F = number(context, *operands.last()?)?;
        let result: StatusAnd<F> = match op {
            Op::FAdd => left + right,
            Op::FSub => left - right,
            Op::FMul => left * right,
            Op::FDiv => left / right,
            Op::FRem => left % right,
            _ => return None,
        };
        Some(result.value.to_bits())
    }
    if operands.iter().all(|&operand| is_undef(context, operand)) {
        return Some(context.undef(ty));
    }
    let bits: u128 = match op {
        Op::FNeg => raw_bits(context, operands[0])? ^ sign_bit(ty)?,
        _ => in_format!(ty, F => compute::<F>(context, op, operands))?,
    };
    Some(context.float(ty, bits))
}

fn raw_bits(context: &Context, constant: Constant) -> Option<u128> {
    if let ConstantKind::Float(bits) = context.constant_kind(constant) { Some(bits) } else { None }
}

fn sign_bit(ty: Type) -> Option<u128> {
    ty.float_kind().filter(|&kind| kind != FloatKind::PpcFp128).map(|kind| 1 << (kind.bits() - 1))
}

/// An `fcmp` of floats that are not poison.
pub(super) fn compare(
    context: &Context,
    predicate: FloatPredicate,
    left: Constant,
    right: Constant,
) -> Option<Constant> {
    // An undef operand may be taken for a NaN.
    let outcome: Option<Ordering> = if is_undef(context, left) || is_undef(context, right) {
        None
    } else {
        let ty: Type = context.constant_type(left);
        in_format!(ty, F => Some(number::<F>(context, left)?.partial_cmp(&number(context, right)?)))?
    };
    Some(Constant::bool(predicate.holds_for(outcome)))
}

/// A cast of a number to or from a float.
pub(super) fn convert(context: &Context, op: Op, ty: Type, operand: Constant) -> Option<Constant> {
    let source: Type = context.constant_type(operand);
    let bits: u128 = match op {
        Op::FpToSi | Op::FpToUi => {
            let StatusAnd { status, value } = to_int(context, op, ty, operand)?;
            return Some(if status.contains(Status::INVALID_OP) { context.poison(ty) } else { value });
        }
        Op::SiToFp => {
            let value = i128::try_from(integer::signed::<num_bigint::BigInt>(context, operand)?).ok()?;
            in_format!(ty, F => Some(F::from_i128(value).value.to_bits()))?
        }
        Op::UiToFp => {
            let value = u128::try_from(integer::unsigned::<num_bigint::BigInt>(context, operand)?).ok()?;
            in_format!(ty, F => Some(F::from_u128(value).value.to_bits()))?
        }
        _ => {
            // Every format fits in `fp128`, so going through it rounds only once.
            let wide: Quad = in_format!(source, F => Some(number::<F>(context, operand)?.convert(&mut false).value))?;
            in_format!(ty, F => Some(FloatConvert::<F>::convert(wide, &mut false).value.to_bits()))?
        }
    };
    Some(context.float(ty, bits))
}

/// `fptosi` or `fptoui`. A result out of range is an invalid operation, whose value is the nearest one.
fn to_int(context: &Context, op: Op, ty: Type, operand: Constant) -> Option<StatusAnd<Constant>> {
    fn truncate<F: Float>(value: F, op: Op, bits: usize) -> StatusAnd<u128> {
        if op == Op::FpToSi { value.to_i128(bits).map(i128::cast_unsigned) } else { value.to_u128(bits) }
    }
    let bits: u32 = ty.int_bits().filter(|bits| (2..=128).contains(bits))?;
    let source: Type = context.constant_type(operand);
    let result = in_format!(source, F => Some(truncate(number::<F>(context, operand)?, op, bits as usize)))?;
    Some(result.map(|value| context.int_from_words(ty, &[value as u64, (value >> 64) as u64])))
}

/// An intrinsic whose first argument is a float, if its result is exactly specified.
pub(super) fn intrinsic(context: &Context, which: Intrinsic, ty: Type, arguments: &[Constant]) -> Option<Constant> {
    let source: Type = context.constant_type(*arguments.first()?);
    let (bits, sign) = (raw_bits(context, arguments[0])?, sign_bit(source)?);
    let result: u128 = match (which, arguments) {
        (Intrinsic::FpToSiSat, _) => return Some(to_int(context, Op::FpToSi, ty, arguments[0])?.value),
        (Intrinsic::FpToUiSat, _) => return Some(to_int(context, Op::FpToUi, ty, arguments[0])?.value),
        (Intrinsic::IsFpClass, &[_, classes]) if ty == Type::I1 => {
            let class: u32 = in_format!(source, F => Some(class_of(F::from_bits(bits))))?;
            return Some(Constant::bool(context.as_unsigned(classes)? >> class & 1 == 1));
        }
        _ if ty != source => return None,
        (Intrinsic::FAbs, _) => bits & !sign,
        (Intrinsic::CopySign, &[_, other]) => bits & !sign | raw_bits(context, other)? & sign,
        // IEEE 754 specifies the square root exactly, so the host's is right.
        (Intrinsic::Sqrt, _) if ty == Type::DOUBLE && f64::from_bits(bits as u64) >= 0.0 => {
            f64::from_bits(bits as u64).sqrt().to_bits().into()
        }
        (Intrinsic::Sqrt, _) if ty == Type::FLOAT && f32::from_bits(bits as u32) >= 0.0 => {
            f32::from_bits(bits as u32).sqrt().to_bits().into()
        }
        _ => in_format!(ty, F => rounded::<F>(context, which, arguments).map(Float::to_bits))?,
    };
    Some(context.float(ty, result))
}

fn rounded<F: Float>(context: &Context, which: Intrinsic, arguments: &[Constant]) -> Option<F> {
    let argument = |index: usize| number::<F>(context, *arguments.get(index)?).filter(|value| !value.is_signaling());
    let first: F = argument(0)?;
    Some(match which {
        Intrinsic::Floor => first.round_to_integral(Round::TowardNegative).value,
        Intrinsic::Ceil => first.round_to_integral(Round::TowardPositive).value,
        Intrinsic::Trunc => first.round_to_integral(Round::TowardZero).value,
        Intrinsic::Round => first.round_to_integral(Round::NearestTiesToAway).value,
        Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => {
            first.round_to_integral(Round::NearestTiesToEven).value
        }
        Intrinsic::Fma => first.mul_add(argument(1)?, argument(2)?).value,
        // Either answer is allowed. This is the one that the code would compute at run time.
        Intrinsic::FMulAdd => ((first * argument(1)?).value + argument(2)?).value,
        Intrinsic::MinNum | Intrinsic::MaxNum if first.is_nan() => argument(1)?,
        Intrinsic::MinNum | Intrinsic::MaxNum if argument(1)?.is_nan() => first,
        Intrinsic::MinNum | Intrinsic::Minimum => first.minimum(argument(1)?),
        Intrinsic::MaxNum | Intrinsic::Maximum => first.maximum(argument(1)?),
        _ => return None,
    })
}

/// Which bit of the mask of `llvm.is.fpclass` stands for `value`.
fn class_of<F: Float>(value: F) -> u32 {
    let magnitude: u32 = match value.category() {
        Category::NaN => return (!value.is_signaling()).into(),
        Category::Zero => 0,
        Category::Normal if value.is_denormal() => 1,
        Category::Normal => 2,
        Category::Infinity => 3,
    };
    if value.is_negative() { 5 - magnitude } else { 6 + magnitude }
}
