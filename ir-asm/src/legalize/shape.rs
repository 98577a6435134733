//! How each type is split into parts.
//!
//! A value that is not legal is known by a *handle*: an instruction of its type that is in no block, and whose operands
//! are its parts.

use ir_core::{Constant, ConstantKind, Context, Flags, FloatKind, Op, Type, Value, ValueKind};
use smallvec::SmallVec;

use super::{Legalizer, Operation, Parts};
use crate::target::FS_ADDRESS_SPACE;

/// An aggregate of more bytes than this stays in memory.
const MAX_SPLIT_BYTES: u64 = 256;
/// The widest integer. Multiplication takes code in proportion to the square of the width.
pub(super) const MAX_INT_BITS: u32 = 1 << 14;
pub(crate) const BFLOAT: Type = Type::float(FloatKind::BFloat);

/// How values of one type are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// It is its own only part.
    Legal,
    /// An integer in the low bits of this wider type, with junk above it.
    Promoted(Type),
    /// An integer of this many words.
    Wide(usize),
    /// An aggregate, whose parts are those of its members, or a token, which has none.
    Members,
    /// A large aggregate. Its one part points to a copy that nothing else changes.
    InMemory,
    /// A vector in 128-bit registers.
    Packed,
    /// A vector whose parts are those of its elements.
    Elements,
    Unsupported,
}

/// Whether a value of this type is held as it is.
#[inline]
pub(crate) fn is_legal(ty: Type) -> bool {
    match ty {
        Type::PTR | Type::I32 | Type::I64 | Type::VOID | Type::I1 | Type::I8 | Type::I16 | Type::METADATA => true,
        _ => match (ty.float_kind(), ty.address_space()) {
            (Some(kind), _) => kind != FloatKind::PpcFp128,
            (_, space) => space.is_some_and(|space| space <= FS_ADDRESS_SPACE),
        },
    }
}

/// Whether this is one of the two floats of 16 bits, which are computed as wider ones.
#[inline]
pub(crate) fn is_short_float(ty: Type) -> bool {
    matches!(ty, Type::HALF | BFLOAT)
}

impl Legalizer<'_> {
    pub(super) fn shape(&self, ty: Type) -> Shape {
        match ty.int_bits() {
            _ if is_legal(ty) => Shape::Legal,
            Some(bits @ ..64) => Shape::Promoted(Type::int(bits.next_power_of_two().max(8))),
            Some(bits @ ..=MAX_INT_BITS) if bits % 64 == 0 => Shape::Wide(bits as usize / 64),
            Some(bits @ ..=MAX_INT_BITS) => Shape::Promoted(Type::int(bits.next_multiple_of(64))),
            _ if ty.is_vector() => self.vector_shape(ty),
            _ if ty == Type::TOKEN => Shape::Members,
            _ => match self.context.size_of(ty).filter(|_| ty.is_aggregate()) {
                Some(..=MAX_SPLIT_BYTES) => Shape::Members,
                Some(_) => Shape::InMemory,
                None => Shape::Unsupported,
            },
        }
    }

    /// A type that can't be held, if `ty` is one or has one among its parts.
    pub(super) fn unsupported_within(&self, ty: Type) -> Option<Type> {
        match self.shape(ty) {
            Shape::Unsupported => Some(ty),
            Shape::Members => members(self.context, ty).find_map(|(member, _)| self.unsupported_within(member)),
            _ => None,
        }
    }

    pub(super) fn part_types(&self, ty: Type) -> SmallVec<[Type; 4]> {
        match self.shape(ty) {
            Shape::Legal if ty == Type::VOID => SmallVec::new(),
            Shape::Legal => SmallVec::from_elem(ty, 1),
            Shape::Promoted(container) => self.part_types(container),
            Shape::Wide(words) => SmallVec::from_elem(Type::I64, words),
            Shape::Members => members(self.context, ty).flat_map(|(member, _)| self.part_types(member)).collect(),
            Shape::Packed => SmallVec::from_elem(super::vector::XMM, self.register_count(ty)),
            Shape::Elements => {
                let length: u64 = self.context.member_count(ty).unwrap_or(0);
                (0..length).flat_map(|_| self.part_types(self.context.scalar_type(ty))).collect()
            }
            Shape::InMemory | Shape::Unsupported => SmallVec::from_elem(Type::PTR, 1),
        }
    }

    /// The value of type `ty` that has these parts.
    pub(super) fn join(&mut self, ty: Type, parts: &[Value]) -> Value {
        match parts {
            _ if !is_legal(ty) => self.body.create(Op::InsertValue, ty, Flags::NONE, parts, &[]).into(),
            [only] => *only,
            _ => self.nothing(),
        }
    }

    /// The parts of a value. Those of a constant may take code to make.
    pub(super) fn parts(&mut self, value: Value) -> Parts {
        match value.kind() {
            _ if is_legal(self.type_of(value)) => Parts::from_elem(value, 1),
            ValueKind::Inst(handle) => self.body.operands(handle).into(),
            ValueKind::Constant(constant) => self.constant_parts(constant),
        }
    }

    /// Names a type that can't be compiled, and the limit if that is why.
    #[cold]
    pub(super) fn describe_unsupported(&self, ty: Type) -> String {
        let name: String = ir_core::print::ty(self.module, ty);
        let limit: Option<(u64, &str)> = match self.context.scalar_type(ty).int_bits() {
            Some(bits) if bits > MAX_INT_BITS => Some((MAX_INT_BITS.into(), "bits")),
            _ => self.exceeded_vector_limit(ty),
        };
        let reason: Option<String> = limit.map(|(most, unit)| format!(", of more than {most} {unit},"));
        format!("the type `{name}`{}", reason.unwrap_or_default())
    }

    fn constant_parts(&mut self, constant: Constant) -> Parts {
        let (context, ty) = (self.context, self.context.constant_type(constant));
        match (self.shape(ty), context.constant_kind(constant)) {
            (Shape::Unsupported, _) => Parts::from_elem(self.refuse(Type::PTR, self.describe_unsupported(ty)), 1),
            (_, ConstantKind::Expr(expr)) => {
                let operands: Parts = expr.operands.iter().map(|&operand| operand.into()).collect();
                let value: Value = self.expand(Operation { op: expr.op, ty, operands: &operands });
                self.parts(value)
            }
            (Shape::Packed | Shape::Elements, _) => self.vector_constant_parts(constant),
            (Shape::InMemory, _) => Parts::from_elem(self.spill(constant.into()), 1),
            (Shape::Members, _) => {
                let members = (0..members(context, ty).count() as u64)
                    .filter_map(|index| context.constant_member(constant, index));
                members.flat_map(|member| self.parts(member.into())).collect()
            }
            (_, ConstantKind::WideInt(words)) => words.iter().map(|&word| self.int(Type::I64, word as i64)).collect(),
            // An undefined integer is zero, so that its parts agree with each other wherever they are used.
            (_, kind) => {
                let number: u64 = if let ConstantKind::Int(number) = kind { number } else { 0 };
                self.part_types(ty).into_iter().map(|part| self.int(part, number as i64)).collect()
            }
        }
    }
}

/// The type and offset of each member of an aggregate. One of no size has none worth visiting.
pub(super) fn members(context: &Context, ty: Type) -> impl Iterator<Item = (Type, u64)> {
    let count: u64 = if context.size_of(ty) == Some(0) { 0 } else { context.member_count(ty).unwrap_or(0) };
    (0..count).filter_map(move |index| context.member_type(ty, index).zip(context.member_offset(ty, index)))
}
