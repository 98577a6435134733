//! The constant folder, which every pass, the parser and the back end share.
//!
//! ```
//! use ir_core::{Flags, Module, Op, Type, fold};
//!
//! let module = Module::new();
//! let int = |value| module.context.int(Type::I8, value);
//! assert_eq!(fold::fold(&module, Op::Mul, Flags::NONE, Type::I8, &[int(20), int(20)]), Some(int(144)));
//! ```
//!
//! A result may be more defined than the operation: `add nsw` that overflows gives the wrapped sum, which is one of the
//! values that poison stands for. Undefined behaviour, such as a division by zero, gives poison.

mod address;
mod aggregate;
mod cast;
mod expression;
mod float;
mod integer;
mod intrinsic;
mod memory;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

pub use address::split_address;
pub use expression::{constant_expr, simplify};
pub use integer::compare_ints;
pub(crate) use integer::signed;
pub use intrinsic::intrinsic;
pub use memory::{constant_initializer, load, read};

use crate::{Constant, ConstantKind, Context, Flags, Module, Op, Properties, Type};

/// Longer vectors and aggregates are not taken apart.
const MAX_MEMBERS: u64 = 4096;

/// The result, of type `ty`, of a valid instruction with these operands, if it is known and nothing else happens.
///
/// That covers the pure opcodes, loads from constant globals and calls of intrinsics.
pub fn fold(module: &Module, op: Op, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let context: &Context = &module.context;
    match op {
        Op::Load(access) if !access.volatile => load(module, ty, operands[0]),
        Op::Call(signature, _) => {
            let (&callee, arguments) = operands.split_last()?;
            let callee = &module[context.as_global(callee)?];
            let data = context.signature_data(signature);
            let plain: bool = callee.value_type == data.ty && data.bundles.is_empty();
            intrinsic(context, callee.as_function()?.intrinsic.filter(|_| plain)?, ty, arguments)
        }
        Op::GetElementPtr(source) => address::gep(module, source, flags, ty, operands),
        Op::Freeze => freeze(context, operands[0]),
        Op::Select => select(context, ty, operands),
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => {
            aggregate::fold(context, op, ty, operands)
        }
        Op::BitCast => cast::bitcast(context, ty, operands[0]),
        _ if !op.is(Properties::PURE) => None,
        _ => by_lanes(context, ty, operands, |ty, operands| {
            scalar(context, op, ty, operands).or_else(|| address::symbolic(module, op, ty, operands))
        }),
    }
}

/// A unary or binary operation, a comparison or a cast, on scalars.
fn scalar(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    if operands.iter().any(|&operand| is_poison(context, operand)) {
        return Some(context.poison(ty));
    }
    match (op, operands) {
        (Op::ICmp(predicate), &[left, right]) => integer::compare(context, predicate, left, right),
        (Op::FCmp(predicate), &[left, right]) => float::compare(context, predicate, left, right),
        (_, &[operand]) if op.is(Properties::CAST) => cast::scalar(context, op, ty, operand),
        (_, &[left, right]) if ty.is_int() => integer::binary(context, op, ty, left, right),
        _ => float::arithmetic(context, op, ty, operands),
    }
}

/// Applies `scalar` to the operands, or if `ty` is a vector, to each of their lanes. A scalar operand is in every lane.
fn by_lanes(
    context: &Context,
    ty: Type,
    operands: &[Constant],
    scalar: impl Fn(Type, &[Constant]) -> Option<Constant>,
) -> Option<Constant> {
    if !ty.is_vector() {
        return scalar(ty, operands);
    }
    let element: Type = context.scalar_type(ty);
    let uniform: Option<SmallVec<[Constant; 4]>> =
        operands.iter().map(|&operand| splat_element(context, operand)).collect();
    if let Some(uniform) = uniform {
        return Some(context.splat(ty, scalar(element, &uniform)?));
    }
    build(context, ty, |index| {
        let lane =
            |&operand: &Constant| splat_element(context, operand).or_else(|| context.constant_member(operand, index));
        scalar(element, &operands.iter().map(lane).collect::<Option<SmallVec<[Constant; 4]>>>()?)
    })
}

/// The vector or aggregate of type `ty` whose members `member` gives.
fn build(context: &Context, ty: Type, member: impl FnMut(u64) -> Option<Constant>) -> Option<Constant> {
    let count: u64 = context.member_count(ty).filter(|&count| count <= MAX_MEMBERS)?;
    Some(context.aggregate(ty, &(0..count).map(member).collect::<Option<SmallVec<[Constant; 16]>>>()?))
}

/// What every lane of a vector holds, if they are all alike. Any other constant is its own element.
pub fn splat_element(context: &Context, constant: Constant) -> Option<Constant> {
    let ty: Type = context.constant_type(constant);
    match context.constant_kind(constant) {
        _ if !ty.is_vector() => Some(constant),
        ConstantKind::Splat(element) => Some(element),
        kind @ (ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison) => {
            Some(context.constant(context.scalar_type(ty), kind))
        }
        _ => None,
    }
}

/// Whether no part of a constant can be undef or poison.
pub fn is_well_defined(context: &Context, constant: Constant) -> bool {
    match context.constant_kind(constant) {
        ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Expr(_) => false,
        _ => context.constant_operands(constant).iter().all(|&member| is_well_defined(context, member)),
    }
}

fn is_poison(context: &Context, constant: Constant) -> bool {
    matches!(context.constant_kind(constant), ConstantKind::Poison)
}

fn is_undef(context: &Context, constant: Constant) -> bool {
    matches!(context.constant_kind(constant), ConstantKind::Undef)
}

fn freeze(context: &Context, operand: Constant) -> Option<Constant> {
    let ty: Type = context.constant_type(operand);
    if context.is_undef_or_poison(operand) {
        return (ty.is_scalar() || ty.is_vector()).then(|| context.zero(ty));
    }
    is_well_defined(context, operand).then_some(operand)
}

fn select(context: &Context, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let choose = |ty: Type, operands: &[Constant]| match *operands {
        [Constant::TRUE, chosen, _] | [Constant::FALSE, _, chosen] => Some(chosen),
        [condition, ..] if is_poison(context, condition) => Some(context.poison(ty)),
        [condition, first, second] if is_undef(context, condition) => {
            Some(if context.is_undef_or_poison(first) { first } else { second })
        }
        [_, first, second] => (first == second).then_some(first),
        _ => None,
    };
    choose(ty, operands).or_else(|| by_lanes(context, ty, operands, choose))
}
