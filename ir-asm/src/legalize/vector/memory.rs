//! Loads and stores of vectors, whole or under a mask. No byte outside the vector is touched.

use ir_core::{Access, Align, Intrinsic, Op, Ordering, Type, Value};

use super::XMM;
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};

/// The offset and type of each access that together cover the first `bytes` bytes of a register. Floats go straight
/// between memory and such registers.
fn register_pieces(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    crate::legalize::memory::pieces(bytes).map(|(offset, piece)| match piece {
        Type::I64 => (offset, Type::DOUBLE),
        Type::I32 => (offset, Type::FLOAT),
        _ => (offset, piece),
    })
}

impl Legalizer<'_> {
    pub(in crate::legalize) fn load_vector(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        if self.is_accessed_as_int(ty, access) {
            let int: Value = self.load_at(self.int_of_same_size(ty), pointer, 0, access);
            return self.cast(Op::BitCast, int, ty);
        }
        let (element, length, size) = (self.context.scalar_type(ty), self.length(ty), self.element_bits(ty) / 8);
        if self.shape(ty) == Shape::Elements {
            let load = |index: u32| self.load_at(element, pointer, (index * size).into(), access);
            let elements: Vec<Value> = (0..length).map(load).collect();
            return self.vector_of(ty, &elements);
        }
        let load = |start: u32| match length * size - start {
            16.. => self.load_at(XMM, pointer, start.into(), access),
            bytes => register_pieces(bytes).fold(self.register(0), |register, (offset, piece)| {
                let loaded: Value = self.load_at(piece, pointer, (start + offset).into(), access);
                let index: u32 = 8 * offset / self.bits_of(loaded);
                self.with_lane(register, index + 1, index, loaded)
            }),
        };
        let parts: Parts = (0..length * size).step_by(16).map(load).collect();
        self.join(ty, &parts)
    }

    pub(in crate::legalize) fn store_vector(&mut self, value: Value, pointer: Value, access: Access) {
        let (ty, size) = (self.type_of(value), self.bits_of(value) / 8);
        if self.is_accessed_as_int(ty, access) {
            let int: Value = self.cast(Op::BitCast, value, self.int_of_same_size(ty));
            return self.store_at(int, pointer, 0, access);
        }
        if self.shape(ty) == Shape::Elements {
            for (index, element) in (0..).zip(self.elements(value)) {
                self.store_at(element, pointer, index * u64::from(size), access);
            }
            return;
        }
        for (start, register) in (0u32..).step_by(16).zip(self.parts(value)) {
            match self.length(ty) * size - start {
                16.. => self.store_at(register, pointer, start.into(), access),
                bytes => register_pieces(bytes).for_each(|(offset, piece)| {
                    let lane: Value = self.lane(register, piece, 8 * offset / self.context.scalar_bits(piece));
                    self.store_at(lane, pointer, (start + offset).into(), access);
                }),
            }
        }
    }

    fn is_accessed_as_int(&self, ty: Type, access: Access) -> bool {
        let is_atomic: bool = access.ordering != Ordering::NotAtomic;
        self.is_bit_packed(ty) || (is_atomic && self.shape(self.int_of_same_size(ty)) != Shape::Unsupported)
    }

    /// The masked loads and stores. An element that is switched off goes to a place in the frame, so nothing branches.
    pub(super) fn access_under_mask(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        let [data, mut pointer, mask] = match *arguments {
            [data, pointer, mask] if ty == Type::VOID => [data, pointer, mask],
            _ => [arguments[2], arguments[0], arguments[1]],
        };
        let (vector, size) = (self.type_of(data), self.bits_of(data) / 8);
        if self.is_bit_packed(vector) && !self.type_of(pointer).is_vector() {
            return self.refuse(ty, "a masked access to elements that are not whole bytes");
        }
        self.refuse_segments(&[pointer]);
        let (element, access) = (self.context.scalar_type(vector), Access::plain(Align::ONE));
        let elsewhere: Value = self.temporary(element);
        let results: Vec<Value> = self.per_element(vector, &[data, pointer, mask], |legalizer, operands| {
            let [data, own_pointer, is_on] = [operands[0], operands[1], operands[2]];
            let wanted: Value = match intrinsic {
                Intrinsic::MaskedGather | Intrinsic::MaskedScatter => own_pointer,
                _ => {
                    let next: Value = legalizer.offset(pointer, size.into());
                    let is_dense: bool =
                        matches!(intrinsic, Intrinsic::MaskedExpandLoad | Intrinsic::MaskedCompressStore);
                    let next: Value = if is_dense { legalizer.select(is_on, next, pointer) } else { next };
                    std::mem::replace(&mut pointer, next)
                }
            };
            let address: Value = legalizer.select(is_on, wanted, elsewhere);
            if ty == Type::VOID {
                legalizer.store_at(data, address, 0, access);
                return data;
            }
            legalizer.load_at(element, address, 0, access)
        });
        if ty == Type::VOID {
            return self.nothing();
        }
        let loaded: Value = self.vector_of(ty, &results);
        self.select(mask, loaded, data)
    }
}
