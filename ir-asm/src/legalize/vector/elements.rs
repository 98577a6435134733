//! Taking the elements out of vectors, and putting them in.

use iced_x86::Code::*;
use ir_core::{Access, Align, Constant, IntPredicate, Intrinsic, Op, Type, Value};

use super::native::{UNPACK_LOW, for_width};
use super::shuffle::lane_pattern;
use super::{Native, Operands, XMM, XMM_BITS};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;

impl Legalizer<'_> {
    pub(in crate::legalize) fn vector_constant_parts(&mut self, constant: Constant) -> Parts {
        let elements: Vec<Value> = self.elements(constant.into());
        self.parts_of_elements(self.context.constant_type(constant), &elements)
    }

    pub(in crate::legalize) fn elements(&mut self, vector: Value) -> Vec<Value> {
        let ty: Type = self.type_of(vector);
        let known = |index: u32| self.constant_element(vector, index);
        (0..self.length(ty)).map(known).collect::<Option<Vec<Value>>>().unwrap_or_else(|| {
            let parts: Parts = self.parts(vector);
            (0..self.length(ty)).map(|index| self.element_of_parts(ty, &parts, index)).collect()
        })
    }

    pub(super) fn element(&mut self, vector: Value, index: u32) -> Value {
        self.constant_element(vector, index).unwrap_or_else(|| {
            let parts: Parts = self.parts(vector);
            self.element_of_parts(self.type_of(vector), &parts, index)
        })
    }

    pub(super) fn constant_element(&self, vector: Value, index: u32) -> Option<Value> {
        self.context.constant_member(vector.as_constant()?, index.into()).map(Value::from)
    }

    fn element_of_parts(&mut self, ty: Type, parts: &[Value], index: u32) -> Value {
        let element: Type = self.context.scalar_type(ty);
        if self.shape(ty) == Shape::Elements {
            let size: usize = parts.len() / self.length(ty) as usize;
            return self.join(element, &parts[index as usize * size..][..size]);
        }
        let (bits, lane_type) = (self.lane_bits(ty), self.lane_type(ty));
        let lane: Value = self.lane(parts[(index * bits / XMM_BITS) as usize], lane_type, index % (XMM_BITS / bits));
        self.cast(Op::Trunc, lane, element)
    }

    /// The type of a packed vector's lanes, which is that of its elements unless it is a mask.
    fn lane_type(&self, ty: Type) -> Type {
        if self.is_mask(ty) { Type::int(self.lane_bits(ty)) } else { self.context.scalar_type(ty) }
    }

    /// One lane of a register.
    pub(super) fn lane(&mut self, register: Value, ty: Type, index: u32) -> Value {
        let extract = |code, index: u32| Native::new(code, Operands::InRegister).with(index as u8);
        match self.context.scalar_bits(ty) {
            _ if index == 0 => self.move_lowest(register, ty),
            bits @ (8 | 16) => {
                let word: Value = self.native(extract(Pextrw_r32_xmm_imm8, index * bits / 16), Type::I32, &[register]);
                let lowered: Value = self.binary_with(Op::LShr, word, index * bits % 16);
                let lane: Value = self.cast(Op::Trunc, lowered, Type::int(bits));
                self.cast(Op::BitCast, lane, ty)
            }
            bits if self.has(Features::SSE41) && !ty.is_float() => {
                let code = if bits == 32 { Pextrd_rm32_xmm_imm8 } else { Pextrq_rm64_xmm_imm8 };
                self.native(extract(code, index), ty, &[register])
            }
            bits => {
                let lowered: Value = self.permute(register, lane_pattern(bits, |lane| (lane == 0).then_some(index)));
                self.move_lowest(lowered, ty)
            }
        }
    }

    /// A register with one lane replaced. Only the first `count` lanes of the result matter.
    pub(super) fn with_lane(&mut self, register: Value, count: u32, index: u32, value: Value) -> Value {
        let (ty, bits) = (self.type_of(value), self.bits_of(value));
        if count == 1 {
            return self.move_lowest(value, XMM);
        }
        if !ty.is_float() && (bits == 16 || self.has(Features::SSE41)) {
            let codes = [Pinsrb_xmm_r32m8_imm8, Pinsrw_xmm_r32m16_imm8, Pinsrd_xmm_rm32_imm8, Pinsrq_xmm_rm64_imm8];
            let value: Value = if bits < 32 { self.cast(Op::ZExt, value, Type::I32) } else { value };
            return self.sse_with(for_width(&codes, bits), &[register, value], index);
        }
        let scalar: Value = self.move_lowest(value, XMM);
        if ty == Type::FLOAT && self.has(Features::SSE41) {
            // From memory it reads the first lane too.
            return self.sse_with(Insertps_xmm_xmmm32_imm8, &[register, scalar], index << 4);
        }
        let source = |lane: u32| (lane < count).then_some(if lane == index { XMM_BITS / bits } else { lane });
        self.shuffle_registers(register, scalar, lane_pattern(bits, source))
    }

    /// The vector that has these elements.
    pub(in crate::legalize) fn vector_of(&mut self, ty: Type, elements: &[Value]) -> Value {
        let parts: Parts = self.parts_of_elements(ty, elements);
        self.join(ty, &parts)
    }

    fn parts_of_elements(&mut self, ty: Type, elements: &[Value]) -> Parts {
        if self.shape(ty) == Shape::Elements {
            return elements.iter().flat_map(|&element| self.parts(element)).collect();
        }
        let (bits, lane_type) = (self.lane_bits(ty), self.lane_type(ty));
        let lanes: Vec<Value> = elements.iter().map(|&element| self.cast(Op::SExt, element, lane_type)).collect();
        lanes.chunks((XMM_BITS / bits) as usize).map(|lanes| self.register_of(bits, lanes)).collect()
    }

    /// The register that begins with these lanes: its two halves are made in turn, and joined.
    pub(super) fn register_of(&mut self, bits: u32, lanes: &[Value]) -> Value {
        let known =
            lanes.iter().rev().try_fold(0, |above: u128, &lane| Some(above << bits | self.constant_bits(lane)?));
        match (known, lanes) {
            (Some(known), _) => self.register(known),
            (_, &[only]) => self.move_lowest(only, XMM),
            _ => {
                let (low, high) = lanes.split_at(lanes.len().next_power_of_two() / 2);
                let unpack = for_width(&UNPACK_LOW, bits * low.len() as u32);
                let (low, high) = (self.register_of(bits, low), self.register_of(bits, high));
                self.sse(unpack, low, high)
            }
        }
    }

    /// A vector as it is, or a scalar in each of `length` elements.
    pub(super) fn broadcast(&mut self, value: Value, length: u32) -> Value {
        if self.type_of(value).is_vector() {
            return value;
        }
        let ty: Type = self.context.vector_type(self.type_of(value), length);
        if let Some(constant) = value.as_constant() {
            return self.context.splat(ty, constant).into();
        }
        let first: Value = self.insert_element(self.context.poison(ty).into(), value, self.int(Type::I32, 0));
        self.shuffle([first; 2], &vec![Some(0); length as usize])
    }

    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        let ty: Type = self.type_of(vector);
        if let Some(index) = self.context.as_unsigned(index) {
            return self.element(vector, index.min((self.length(ty) - 1).into()) as u32);
        }
        let (_, address) = self.spill_elements(vector, index);
        self.load_at(self.context.scalar_type(ty), address, 0, Access::plain(Align::ONE))
    }

    pub(super) fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let ty: Type = self.type_of(vector);
        let Some(index) = self.context.as_unsigned(index) else { return self.insert_anywhere(vector, element, index) };
        let (index, mut parts) = (index.min((self.length(ty) - 1).into()) as u32, self.parts(vector));
        if self.shape(ty) == Shape::Elements {
            let new: Parts = self.parts(element);
            parts[index as usize * new.len()..][..new.len()].copy_from_slice(&new);
            return self.join(ty, &parts);
        }
        let (per_register, lane) = (XMM_BITS / self.lane_bits(ty), self.cast(Op::SExt, element, self.lane_type(ty)));
        let (part, first) = ((index / per_register) as usize, index - index % per_register);
        let is_alone: bool = self.context.is_undef_or_poison(vector) && !self.is_mask(ty);
        let end: u32 = if is_alone { index + 1 } else { self.length(ty) };
        parts[part] = self.with_lane(parts[part], end - first, index - first, lane);
        self.join(ty, &parts)
    }

    fn insert_anywhere(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let ty: Type = self.type_of(vector);
        if !self.is_bit_packed(ty) && self.shape(ty) == Shape::Packed {
            let (place, address) = self.spill_elements(vector, index);
            self.store_at(element, address, 0, Access::plain(Align::ONE));
            return self.load_at(ty, place, 0, Self::TEMPORARY);
        }
        let (index, mut elements) = (self.resize(Op::ZExt, index, Type::I64), self.elements(vector));
        for (position, old) in (0..).zip(&mut elements) {
            let is_here: Value = self.compare_with(IntPredicate::Eq, index, position);
            *old = self.select(is_here, element, *old);
        }
        self.vector_of(ty, &elements)
    }

    /// Copies a vector into an array, and gives its address and that of one element, whatever `index` is.
    fn spill_elements(&mut self, vector: Value, index: Value) -> (Value, Value) {
        let (ty, element) = (self.type_of(vector), self.context.scalar_type(self.type_of(vector)));
        let array: Value = if !self.is_bit_packed(ty) && self.shape(ty) == Shape::Packed {
            vector
        } else {
            let elements: Vec<Value> = self.elements(vector);
            self.aggregate(self.context.array_type(element, elements.len() as u64), &elements)
        };
        let (place, index) = (self.spill(array), self.resize(Op::ZExt, index, Type::I64));
        let last: Value = self.int(Type::I64, (self.length(ty) - 1).into());
        let index: Value = if self.length(ty).is_power_of_two() {
            self.binary(Op::And, index, last)
        } else {
            self.intrinsic(Intrinsic::UMin, Type::I64, &[index, last])
        };
        (place, self.emit(Op::GetElementPtr(element), Type::PTR, &[place, index]))
    }
}
