//! Loads and stores of values that have several parts. No byte outside the value is touched.

use ir_core::{Access, ConstantKind, Intrinsic, Op, Ordering, Type, Value};

use super::shape::{Shape, members};
use super::{Legalizer, Parts};

/// The offset and type of each access, of a power of two bytes up to eight, that together cover `bytes` bytes.
pub(super) fn pieces(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    let width_at = move |offset: u32| 1 << (bytes - offset).min(8).ilog2();
    let offsets =
        std::iter::successors(Some(0), move |&offset| Some(offset + width_at(offset)).filter(|&next| next < bytes));
    offsets.map(move |offset| (offset, Type::int(8 * width_at(offset))))
}

impl Legalizer<'_> {
    pub(super) fn expand_load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        let parts: Parts = match self.shape(ty) {
            Shape::Legal => {
                let bits: Value = self.load_at(Type::int(self.context.scalar_bits(ty)), pointer, 0, access);
                return self.cast(Op::BitCast, bits, ty);
            }
            Shape::Packed | Shape::Elements => return self.load_vector(ty, pointer, access),
            _ if access.ordering != Ordering::NotAtomic => return self.load_atomically(ty, pointer, access),
            Shape::Promoted(_) | Shape::Wide(_) => self.load_int(ty, pointer, access),
            Shape::Members => {
                let members = members(self.context, ty);
                let member_parts = |(member, offset): (Type, u64)| {
                    let member: Value = self.load_at(member, pointer, offset, access);
                    self.parts(member)
                };
                members.flat_map(member_parts).collect()
            }
            Shape::InMemory => {
                let copy: Value = self.temporary(ty);
                self.copy_memory(copy, pointer, ty);
                Parts::from_elem(copy, 1)
            }
            Shape::Unsupported => {
                return self.refuse(ty, self.describe_unsupported(ty));
            }
        };
        self.join(ty, &parts)
    }

    fn load_int(&mut self, ty: Type, pointer: Value, access: Access) -> Parts {
        let mut parts: Parts = self.parts(self.int(ty, 0));
        for (offset, piece) in pieces(self.context.scalar_bits(ty).div_ceil(8)) {
            let part: &mut Value = &mut parts[offset as usize / 8];
            let loaded: Value = self.load_at(piece, pointer, offset.into(), access);
            let extended: Value = self.cast(Op::ZExt, loaded, self.type_of(*part));
            let placed: Value = self.binary_with(Op::Shl, extended, 8 * (offset % 8));
            *part = self.binary(Op::Or, *part, placed);
        }
        parts
    }

    pub(super) fn expand_store(&mut self, value: Value, pointer: Value, access: Access) -> Value {
        let ty: Type = self.type_of(value);
        match (self.shape(ty), value.as_constant().map(|constant| (constant, self.context.constant_kind(constant)))) {
            (Shape::Legal, _) if self.bits_of(value) <= 64 => {
                let bits: Value = self.cast(Op::BitCast, value, Type::int(self.bits_of(value)));
                self.store_at(bits, pointer, 0, access);
            }
            (Shape::Packed | Shape::Elements, _) => self.store_vector(value, pointer, access),
            _ if access.ordering != Ordering::NotAtomic => self.store_atomically(value, pointer, access),
            (Shape::Promoted(_) | Shape::Wide(_), _) => self.store_int(value, pointer, access),
            (Shape::InMemory, Some((_, ConstantKind::Undef | ConstantKind::Poison))) => {}
            (Shape::InMemory, Some((_, ConstantKind::Zero))) => {
                self.intrinsic(
                    Intrinsic::MemSet,
                    Type::VOID,
                    &[pointer, self.int(Type::I8, 0), self.size_value(ty), self.int(Type::I1, 0)],
                );
            }
            (Shape::InMemory, None) => {
                let source: Value = self.parts(value)[0];
                self.copy_memory(pointer, source, ty);
            }
            (Shape::Members | Shape::InMemory, _) => {
                for (index, (_, offset)) in (0..).zip(members(self.context, ty)) {
                    let member: Value = self.member(value, index);
                    self.store_at(member, pointer, offset, access);
                }
            }
            (Shape::Legal | Shape::Unsupported, _) => _ = self.refuse(ty, self.describe_unsupported(ty)),
        }
        self.nothing()
    }

    fn store_int(&mut self, value: Value, pointer: Value, access: Access) {
        // The bits that pad the last byte are stored as zero, as LLVM does.
        let bits: u32 = self.bits_of(value);
        let wide: Value = self.widen((!bits.is_multiple_of(8)).then_some(Op::ZExt), value);
        let parts: Parts = self.parts(wide);
        for (offset, piece) in pieces(bits.div_ceil(8)) {
            let lowered: Value = self.binary_with(Op::LShr, parts[offset as usize / 8], 8 * (offset % 8));
            let piece: Value = self.cast(Op::Trunc, lowered, piece);
            self.store_at(piece, pointer, offset.into(), access);
        }
    }

    /// The address of a new copy of a value.
    pub(super) fn spill(&mut self, value: Value) -> Value {
        let place: Value = self.temporary(self.type_of(value));
        self.store_at(value, place, 0, Self::TEMPORARY);
        place
    }

    fn copy_memory(&mut self, to: Value, from: Value, ty: Type) {
        self.intrinsic(Intrinsic::MemCpy, Type::VOID, &[to, from, self.size_value(ty), self.int(Type::I1, 0)]);
    }

    pub(super) fn size_value(&self, ty: Type) -> Value {
        self.int(Type::I64, self.context.store_size_of(ty).unwrap_or(0) as i64)
    }
}
