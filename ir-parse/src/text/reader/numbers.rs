//! Integer and floating-point literals.

use ir_core::{Constant, FloatKind, Type};
use num_bigint::{BigInt, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::Reader;
use crate::limits::MAX_INTEGER_DIGITS;
use crate::text::lexer::{Span, decimal};
use crate::text::{Fallible, Fault, error, unsupported};

const DOUBLE_FRACTION_BITS: u32 = 52;

impl Reader<'_> {
    /// A count, a size or an index that must fit in `T`.
    #[inline]
    pub(super) fn unsigned<T: TryFrom<u64>>(&self, span: Span, what: &str) -> Fallible<T> {
        let most: u64 = u64::MAX >> (64 - 8 * size_of::<T>());
        T::try_from(self.bounded(span, what, most)?).map_err(|_| out_of_range(span, what, most))
    }

    /// A number from zero to `most`.
    #[inline]
    pub(super) fn bounded(&self, span: Span, what: &str, most: u64) -> Fallible<u64> {
        let number: Option<u64> =
            decimal(span.of(self.source)).or_else(|| self.big_integer(span).ok()?.try_into().ok());
        number.filter(|&number| number <= most).ok_or_else(|| out_of_range(span, what, most))
    }

    pub(super) fn signed(&self, span: Span, what: &str) -> Fallible<i64> {
        let number: Option<i64> = self.big_integer(span)?.try_into().ok();
        number.ok_or_else(|| error(span.start, format!("{what} must be a signed number of at most 64 bits")))
    }

    /// An integer literal as a constant of type `ty`, which it must fit as a signed or as an unsigned number.
    #[inline]
    pub(super) fn integer(&self, ty: Type, span: Span) -> Fallible<Constant> {
        let text: &[u8] = span.of(self.source);
        let digits: &[u8] = text.strip_prefix(b"-").unwrap_or(text);
        if let (Some(bits @ ..=64), Some(magnitude)) = (ty.int_bits(), decimal(digits)) {
            if digits.len() == text.len() && magnitude <= u64::MAX >> (64 - bits) {
                return Ok(self.context.int(ty, magnitude as i64));
            }
            if magnitude <= 1 << (bits - 1) {
                return Ok(self.context.int(ty, (magnitude as i64).wrapping_neg()));
            }
        }
        self.unusual_integer(ty, span)
    }

    #[inline(never)]
    fn unusual_integer(&self, ty: Type, span: Span) -> Fallible<Constant> {
        let Some(bits) = ty.int_bits() else { return Err(self.integer_of_other_type(ty, span)) };
        let value: BigInt = self.big_integer(span)?;
        let needed: u64 = if value.sign() == Sign::Minus { (!&value).bits() + 1 } else { value.bits() };
        if needed > bits.into() {
            return Err(self.integer_too_wide(bits, span, &value, needed));
        }
        let wrapped: BigInt = if value.sign() == Sign::Minus { value + (BigInt::from(1) << bits) } else { value };
        Ok(self.context.int_from_words(ty, &wrapped.to_u64_digits().1))
    }

    pub(super) fn big_integer(&self, span: Span) -> Fallible<BigInt> {
        let text: &[u8] = span.of(self.source);
        if text.len() > MAX_INTEGER_DIGITS {
            return Err(unsupported(span.start, format!("an integer is limited to {MAX_INTEGER_DIGITS} digits")));
        }
        let value: Option<BigInt> = match text {
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16)
                .map(|value| if value.bits() == 0 { value } else { &value - (BigInt::from(1) << value.bits()) }),
            _ => BigInt::parse_bytes(text, 10),
        };
        value.ok_or_else(|| error(span.start, format!("expected an integer, found `{}`", self.text(span))))
    }

    #[cold]
    fn integer_too_wide(&self, bits: u32, span: Span, value: &BigInt, needed: u64) -> Fault {
        let fault: Fault = error(span.start, format!("this integer does not fit in `i{bits}`: it needs {needed} bits"));
        if bits > 64 {
            return fault;
        }
        let (least, most): (i64, u64) = (i64::MIN >> (64 - bits), u64::MAX >> (64 - bits));
        let kept: i64 = ir_core::sign_extend((value & BigInt::from(most)).try_into().unwrap_or(0), bits);
        let fix: String = format!("LLVM would silently read {kept}: write that if it is meant, or use a wider type");
        fault.with_note(format!("an `i{bits}` is written as a number from {least} to {most}")).with_note(fix).into()
    }

    #[cold]
    fn integer_of_other_type(&self, ty: Type, span: Span) -> Fault {
        let (fault, text) = (self.wrong_type(span.start, "an integer", ty), self.text(span));
        match ty {
            _ if ty.is_float() => fault.with_note(format!("a float needs a decimal point: write `{text}.0`")).into(),
            _ if ty.is_ptr() && text == "0" => fault.with_note("write `null`").into(),
            _ if ty.is_ptr() => fault.with_note(format!("write `inttoptr (i64 {text} to ptr)`")).into(),
            _ if ty.is_vector() => {
                let element: String = self.show(self.context.scalar_type(ty));
                fault.with_note(format!("for the same value in every element, write `splat ({element} {text})`")).into()
            }
            _ => fault,
        }
    }

    /// A floating-point literal as a constant of type `ty`, which must hold it exactly.
    pub(super) fn float(&self, ty: Type, span: Span) -> Fallible<Constant> {
        let Some(kind) = ty.float_kind() else { return Err(self.wrong_type(span.start, "a float", ty)) };
        let Some((written, bits)) = float_literal(&self.text(span)) else {
            return Err(error(span.start, "this float has too many hexadecimal digits"));
        };
        let (bits, is_exact): (u128, bool) = match (written, kind) {
            _ if written == kind => (bits, true),
            (FloatKind::Double, FloatKind::Float) => narrow::<Single>(bits),
            (FloatKind::Double, FloatKind::Half) => narrow::<Half>(bits),
            (FloatKind::Double, FloatKind::BFloat) => narrow::<BFloat>(bits),
            _ => {
                let note: String = format!("{} is written as {}", kind.spelling(), hexadecimal_form(kind));
                let what: String = format!("a `{}` literal", written.spelling());
                return Err(self.wrong_type(span.start, &what, ty).with_note(note).into());
            }
        };
        if is_exact { Ok(self.context.float(ty, bits)) } else { Err(self.inexact_float(kind, span, bits)) }
    }

    #[cold]
    fn inexact_float(&self, kind: FloatKind, span: Span, nearest: u128) -> Fault {
        let nearest: String = match kind {
            FloatKind::Half => format!("0xH{nearest:04X}"),
            FloatKind::BFloat => format!("0xR{nearest:04X}"),
            _ => format!("0x{:016X}", f64::from(f32::from_bits(nearest as u32)).to_bits()),
        };
        error(span.start, format!("a `{}` can't hold `{}` exactly", kind.spelling(), self.text(span)))
            .with_note(format!(
                "a literal is read as a `double` and is never rounded: for the nearest, write `{nearest}`"
            ))
            .into()
    }
}

#[cold]
fn out_of_range(span: Span, what: &str, most: u64) -> Fault {
    error(span.start, format!("{what} must be a number from 0 to {most}"))
}

/// The type that a literal's form implies, and its bits.
fn float_literal(text: &str) -> Option<(FloatKind, u128)> {
    let Some(digits) = text.strip_prefix("0x") else {
        return Some((FloatKind::Double, text.parse::<f64>().ok()?.to_bits().into()));
    };
    let word = |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() };
    let halves = |digits: &str, first: usize| {
        let (first, second): (&str, &str) = digits.split_at(first.min(digits.len()));
        Some((u128::from(word(first)?), u128::from(word(second)?)))
    };
    let short = |digits: &str| u16::from_str_radix(digits, 16).ok().map(u128::from);
    // The low word comes first, unless there is only part of one word.
    let wide =
        |digits: &str| halves(digits, if digits.len() < 16 { 0 } else { 16 }).map(|(low, high)| high << 64 | low);
    Some(match digits.split_at(1) {
        ("H", digits) => (FloatKind::Half, short(digits)?),
        ("R", digits) => (FloatKind::BFloat, short(digits)?),
        ("K", digits) => (FloatKind::X86Fp80, halves(digits, 4).map(|(high, low)| high << 64 | low)?),
        ("L", digits) => (FloatKind::Fp128, wide(digits)?),
        ("M", digits) => (FloatKind::PpcFp128, wide(digits)?),
        _ => (FloatKind::Double, word(digits)?.into()),
    })
}

fn hexadecimal_form(kind: FloatKind) -> &'static str {
    match kind {
        FloatKind::Half => "`0xH` and 4 hexadecimal digits, or in decimal",
        FloatKind::BFloat => "`0xR` and 4 hexadecimal digits, or in decimal",
        FloatKind::Float | FloatKind::Double => "`0x` and the 16 hexadecimal digits of a double, or in decimal",
        FloatKind::X86Fp80 => "`0xK` and 20 hexadecimal digits",
        FloatKind::Fp128 => "`0xL` and 32 hexadecimal digits",
        FloatKind::PpcFp128 => "`0xM` and 32 hexadecimal digits",
    }
}

/// The bits of the `Narrow` nearest to a double, and whether the two are equal.
fn narrow<Narrow: Float>(bits: u128) -> (u128, bool)
where
    Double: FloatConvert<Narrow>,
{
    let (double, mut is_lossy): (Double, bool) = (Double::from_bits(bits), false);
    let narrowed: u128 = double.convert(&mut is_lossy).value.to_bits();
    if !double.is_signaling() {
        return (narrowed, !is_lossy);
    }
    // Converting makes a NaN quiet, but a literal keeps its bits.
    let fraction_bits = Narrow::PRECISION as u32 - 1;
    (narrowed & !(1 << (fraction_bits - 1)), bits.trailing_zeros() >= DOUBLE_FRACTION_BITS - fraction_bits)
}
