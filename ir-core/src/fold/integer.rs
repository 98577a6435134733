//! Integer arithmetic at any width.
//!
//! Each operation is written once, on exact numbers, and its result is then wrapped to the width. Up to 64 bits the
//! numbers are `i128`; above that they are big integers.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Rem, Shl, Shr, Sub};

use num_bigint::{BigInt, BigUint};
use smallvec::{SmallVec, smallvec};

use super::is_undef;
use crate::{Constant, ConstantKind, Context, IntPredicate, Intrinsic, Op, Type, sign_extend};

/// Multiplying and dividing take quadratic time, so wider operands are left alone.
const MAX_PRODUCT_BITS: u32 = 1 << 16;

/// A signed number with room for any result on operands of the width that it serves.
pub(crate) trait Exact:
    Clone
    + Ord
    + From<i64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The product. One that is too large for `Self` still has the right low bits, and still fits no width.
    fn times(self, other: Self) -> Self;
    fn from_words(words: &[u64]) -> Self;
    /// The words of a number that is not negative, least significant first.
    fn words(&self) -> SmallVec<[u64; 2]>;
}

impl Exact for i128 {
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    fn from_words(words: &[u64]) -> Self {
        words[0].into()
    }

    fn words(&self) -> SmallVec<[u64; 2]> {
        smallvec![*self as u64]
    }
}

impl Exact for BigInt {
    fn times(self, other: Self) -> Self {
        self * other
    }

    fn from_words(words: &[u64]) -> Self {
        BigUint::new(words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect()).into()
    }

    fn words(&self) -> SmallVec<[u64; 2]> {
        self.iter_u64_digits().collect()
    }
}

/// Calls a function that is generic over [`Exact`] with the number type that serves `$ty`.
macro_rules! at_width {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        if $ty.int_bits()? <= 64 { $function::<i128>($($argument),*) } else { $function::<BigInt>($($argument),*) }
    };
}

/// An integer constant, read as unsigned.
pub(super) fn unsigned<N: Exact>(context: &Context, constant: Constant) -> Option<N> {
    match context.constant_kind(constant) {
        ConstantKind::Int(word) => Some(N::from_words(&[word])),
        ConstantKind::WideInt(words) => Some(N::from_words(words)),
        _ => None,
    }
}

/// An integer constant, read as signed.
pub(crate) fn signed<N: Exact>(context: &Context, constant: Constant) -> Option<N> {
    let half: N = power(context.constant_type(constant).int_bits()? - 1);
    Some((unsigned::<N>(context, constant)? ^ half.clone()) - half)
}

/// The constant of the integer type `ty` that has the low bits of `number`.
pub(super) fn wrapped<N: Exact>(context: &Context, ty: Type, number: N) -> Constant {
    context.int_from_words(ty, &(number & mask(context.scalar_bits(ty))).words())
}

fn power<N: Exact>(exponent: u32) -> N {
    N::from(1) << exponent
}

fn mask<N: Exact>(bits: u32) -> N {
    power::<N>(bits) - N::from(1)
}

/// `number`, if it is less than `bits`.
fn shift_amount<N: Exact>(number: &N, bits: u32) -> Option<u32> {
    (*number < N::from(bits.into())).then(|| number.words().first().map_or(0, |&word| word as u32))
}

/// A binary operation on integers that are not poison.
pub(super) fn binary(context: &Context, op: Op, ty: Type, left: Constant, right: Constant) -> Option<Constant> {
    at_width!(ty, on_numbers(context, op, ty, left, right)).or_else(|| on_unknowns(context, op, ty, left, right))
}

fn on_numbers<N: Exact>(context: &Context, op: Op, ty: Type, left: Constant, right: Constant) -> Option<Constant> {
    let bits: u32 = ty.int_bits()?;
    let left: N = if matches!(op, Op::SDiv | Op::SRem | Op::AShr) { signed } else { unsigned }(context, left)?;
    let right: N = if matches!(op, Op::SDiv | Op::SRem) { signed } else { unsigned }(context, right)?;
    let is_undefined_division =
        || right == N::from(0) || (right == N::from(-1) && left == N::from(0) - power(bits - 1));
    let result: Option<N> = match op {
        Op::Add => Some(left + right),
        Op::Sub => Some(left - right),
        Op::And => Some(left & right),
        Op::Or => Some(left | right),
        Op::Xor => Some(left ^ right),
        Op::Shl => shift_amount(&right, bits).map(|amount| left << amount),
        Op::LShr | Op::AShr => shift_amount(&right, bits).map(|amount| left >> amount),
        _ if bits > MAX_PRODUCT_BITS => return None,
        Op::Mul => Some(left.times(right)),
        _ if is_undefined_division() => None,
        Op::UDiv | Op::SDiv => Some(left / right),
        Op::URem | Op::SRem => Some(left % right),
        _ => return None,
    };
    Some(result.map_or_else(|| context.poison(ty), |number| wrapped(context, ty, number)))
}

/// A binary operation with an operand that is undef or an expression.
fn on_unknowns(context: &Context, op: Op, ty: Type, left: Constant, right: Constant) -> Option<Constant> {
    let (zero, one, ones) = (context.int(ty, 0), context.int(ty, 1), context.int(ty, -1));
    let (undef_left, undef_right) = (is_undef(context, left), is_undef(context, right));
    let identity: Option<Constant> = match op {
        Op::Mul | Op::UDiv | Op::SDiv => Some(one),
        Op::And => Some(ones),
        Op::URem | Op::SRem => None,
        _ => Some(zero),
    };
    let is_odd = |constant: Constant| context.as_unsigned(constant).is_some_and(|value| value & 1 == 1);
    Some(match op {
        _ if Some(right) == identity => left,
        _ if Some(left) == identity && op.is(crate::Properties::COMMUTATIVE) => right,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem if undef_right || right == zero => context.poison(ty),
        Op::Shl | Op::LShr | Op::AShr if undef_right => context.poison(ty),
        Op::And | Op::Mul if left == zero || right == zero => zero,
        Op::Or if left == ones || right == ones => ones,
        _ if !undef_left && !undef_right => return None,
        Op::Xor if left == right => zero,
        Op::Add | Op::Sub | Op::Xor => context.undef(ty),
        _ if left == right => left,
        Op::Mul if is_odd(left) || is_odd(right) => context.undef(ty),
        Op::Or => ones,
        _ => zero,
    })
}

/// Whether `predicate` holds for two zero-extended integers of `bits` bits, at most 64.
#[inline]
pub fn compare_ints(predicate: IntPredicate, left: u64, right: u64, bits: u32) -> bool {
    if predicate.is_signed() {
        return holds(predicate, &sign_extend(left, bits), &sign_extend(right, bits));
    }
    holds(predicate, &left, &right)
}

#[inline]
pub(super) fn holds<N: Ord>(predicate: IntPredicate, left: &N, right: &N) -> bool {
    match predicate {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ugt | IntPredicate::Sgt => left > right,
        IntPredicate::Uge | IntPredicate::Sge => left >= right,
        IntPredicate::Ult | IntPredicate::Slt => left < right,
        IntPredicate::Ule | IntPredicate::Sle => left <= right,
    }
}

/// An `icmp` of integers or pointers that are not poison.
pub(super) fn compare(context: &Context, predicate: IntPredicate, left: Constant, right: Constant) -> Option<Constant> {
    fn on_numbers<N: Exact>(context: &Context, predicate: IntPredicate, pair: [Constant; 2]) -> Option<bool> {
        let read = if predicate.is_signed() { signed::<N> } else { unsigned::<N> };
        Some(holds(predicate, &read(context, pair[0])?, &read(context, pair[1])?))
    }
    let has_undef: bool = is_undef(context, left) || is_undef(context, right);
    if has_undef && (predicate.is_equality() || left == right) {
        return Some(context.undef(Type::I1));
    }
    if has_undef || left == right {
        return Some(Constant::bool(holds(predicate, &0, &0)));
    }
    at_width!(context.constant_type(left), on_numbers(context, predicate, [left, right])).map(Constant::bool)
}

/// A `trunc`, `zext` or `sext` of a number.
pub(super) fn resize(context: &Context, op: Op, ty: Type, operand: Constant) -> Option<Constant> {
    match (op, context.constant_kind(operand)) {
        (Op::SExt, ConstantKind::Int(_)) => Some(context.int(ty, context.as_signed(operand)?)),
        (Op::SExt, _) => Some(wrapped(context, ty, signed::<BigInt>(context, operand)?)),
        (_, ConstantKind::Int(word)) => Some(context.int_from_words(ty, &[word])),
        (_, ConstantKind::WideInt(words)) => Some(context.int_from_words(ty, words)),
        _ => None,
    }
}

/// An intrinsic whose arguments are numbers. For one that reports overflow, `ty` is the struct.
pub(super) fn intrinsic(context: &Context, which: Intrinsic, ty: Type, arguments: &[Constant]) -> Option<Constant> {
    let width: Type = context.constant_type(*arguments.first()?);
    if width.int_bits()? > MAX_PRODUCT_BITS {
        return None;
    }
    at_width!(width, on_bits(context, which, ty, arguments))
        .or_else(|| at_width!(width, on_pair(context, which, ty, arguments)))
}

/// The intrinsics that look at the bits of their first argument.
fn on_bits<N: Exact>(context: &Context, which: Intrinsic, ty: Type, arguments: &[Constant]) -> Option<Constant> {
    let bits: u32 = ty.int_bits()?;
    let value: N = unsigned(context, arguments[0])?;
    let words: SmallVec<[u64; 2]> = value.words();
    let is_set = |&bit: &u32| words.get(bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1);
    let count = |count: usize| N::from(count as i64);
    let permute = |place: &dyn Fn(u32) -> u32| {
        (0..bits).filter(is_set).fold(N::from(0), |result, bit| result | power(place(bit)))
    };
    let edge_is_poison: bool = arguments.get(1) == Some(&Constant::TRUE);
    let result: N = match which {
        Intrinsic::Ctlz | Intrinsic::Cttz if edge_is_poison && value == N::from(0) => return Some(context.poison(ty)),
        Intrinsic::Abs if edge_is_poison && value == power(bits - 1) => return Some(context.poison(ty)),
        Intrinsic::Abs if is_set(&(bits - 1)) => N::from(0) - value,
        Intrinsic::Abs => value,
        Intrinsic::Ctpop => count((0..bits).filter(is_set).count()),
        Intrinsic::Ctlz => count((0..bits).rev().take_while(|bit| !is_set(bit)).count()),
        Intrinsic::Cttz => count((0..bits).take_while(|bit| !is_set(bit)).count()),
        Intrinsic::BitReverse => permute(&|bit| bits - 1 - bit),
        Intrinsic::BSwap if bits.is_multiple_of(16) => permute(&|bit| (bits - 1 - bit) ^ 7),
        Intrinsic::FShl | Intrinsic::FShr => {
            let low: N = unsigned(context, *arguments.get(1)?)?;
            let amount: u32 =
                shift_amount(&(unsigned::<N>(context, *arguments.get(2)?)? % count(bits as usize)), bits)?;
            let up: u32 = if which == Intrinsic::FShl { amount } else { bits - amount };
            value << up | low >> (bits - up)
        }
        _ => return None,
    };
    Some(wrapped(context, ty, result))
}

/// The intrinsics that do exact arithmetic on two arguments.
fn on_pair<N: Exact>(context: &Context, which: Intrinsic, ty: Type, arguments: &[Constant]) -> Option<Constant> {
    use Intrinsic::*;
    let &[first, second] = arguments else { return None };
    let width: Type = context.constant_type(first);
    let bits: u32 = width.int_bits().filter(|_| context.constant_type(second) == width)?;
    let is_signed: bool =
        matches!(which, SMax | SMin | SCmp | SAddOverflow | SSubOverflow | SMulOverflow | SAddSat | SSubSat | SShlSat);
    let read = if is_signed { signed::<N> } else { unsigned::<N> };
    let (left, right) = (read(context, first)?, read(context, second)?);
    let exact: N = match which {
        SCmp | UCmp => return ty.is_int().then(|| context.int(ty, left.cmp(&right) as i64)),
        SMax | UMax => left.max(right),
        SMin | UMin => left.min(right),
        SAddOverflow | UAddOverflow | SAddSat | UAddSat => left + right,
        SSubOverflow | USubOverflow | SSubSat | USubSat => left - right,
        SMulOverflow | UMulOverflow => left.times(right),
        SShlSat | UShlSat => match shift_amount(&unsigned::<N>(context, second)?, bits) {
            Some(amount) => left << amount,
            None => return Some(context.poison(ty)),
        },
        _ => return None,
    };
    let lowest: N = if is_signed { N::from(0) - power(bits - 1) } else { N::from(0) };
    let clamped: N = exact.clone().clamp(lowest.clone(), lowest + mask(bits));
    if ty.is_struct() {
        let overflows = Constant::bool(clamped != exact);
        return Some(context.aggregate(ty, &[wrapped(context, width, exact), overflows]));
    }
    (ty == width).then(|| wrapped(context, ty, clamped))
}
