//! Casts of vectors.

use iced_x86::Code::{self, *};
use ir_core::{IntPredicate, Op, Type, Value};

use super::native::{UNPACK_HIGH, UNPACK_LOW, for_width};
use super::shuffle::lane_pattern;
use super::{Lanes, XMM_BITS};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;

/// The SSE4.1 instruction that extends the first lanes of a register.
fn extension_code(op: Op, from: u32, to: u32) -> Code {
    let [zero, sign] = match (from, to) {
        (8, 16) => [Pmovzxbw_xmm_xmmm64, Pmovsxbw_xmm_xmmm64],
        (8, 32) => [Pmovzxbd_xmm_xmmm32, Pmovsxbd_xmm_xmmm32],
        (8, _) => [Pmovzxbq_xmm_xmmm16, Pmovsxbq_xmm_xmmm16],
        (16, 32) => [Pmovzxwd_xmm_xmmm64, Pmovsxwd_xmm_xmmm64],
        (16, _) => [Pmovzxwq_xmm_xmmm32, Pmovsxwq_xmm_xmmm32],
        _ => [Pmovzxdq_xmm_xmmm64, Pmovsxdq_xmm_xmmm64],
    };
    if op == Op::SExt { sign } else { zero }
}

impl Legalizer<'_> {
    /// A cast between packed vectors, unless it is best done element by element.
    pub(super) fn convert_lanes(&mut self, op: Op, value: Value, ty: Type) -> Option<Value> {
        let (from, to) = (self.bits_of(value), self.element_bits(ty));
        let (code, dwords): (Code, Type) = (
            match (op, from, to) {
                (
                    Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::AddrSpaceCast,
                    ..,
                ) => {
                    return Some(self.resize_ints(op, value, ty));
                }
                (Op::FpExt, 32, 64) => Cvtps2pd_xmm_xmmm64,
                (Op::FpTrunc, 64, 32) => Cvtpd2ps_xmm_xmmm128,
                (Op::SiToFp, 32, 32) => Cvtdq2ps_xmm_xmmm128,
                (Op::SiToFp, 32, 64) => Cvtdq2pd_xmm_xmmm64,
                (Op::FpToSi, 32, 32) => Cvttps2dq_xmm_xmmm128,
                (Op::FpToSi, 64, 32) => Cvttpd2dq_xmm_xmmm128,
                _ => INVALID,
            },
            self.context.with_scalar_type(ty, Type::I32),
        );
        match (op, from, to) {
            _ if code != INVALID => {
                let lanes: Lanes = self.lanes(value);
                let parts: Parts = self.convert_with(code, &lanes, to);
                Some(self.join(ty, &parts))
            }
            (Op::SiToFp | Op::UiToFp, ..32, 32..) => {
                let wide: Value = self.cast(if op == Op::SiToFp { Op::SExt } else { Op::ZExt }, value, dwords);
                Some(self.cast(Op::SiToFp, wide, ty))
            }
            // Each half converts exactly, so only their sum rounds.
            (Op::UiToFp, 32, 32..) => {
                let halves: [Value; 2] =
                    [self.binary_with(Op::LShr, value, 16), self.binary_with(Op::And, value, 0xffff)];
                let [high, low] = halves.map(|half| self.cast(Op::SiToFp, half, ty));
                let high: Value = self.binary(Op::FMul, high, self.power_of_two(ty, 16));
                Some(self.binary(Op::FAdd, high, low))
            }
            (Op::FpToSi | Op::FpToUi, 32.., ..32) => {
                let wide: Value = self.cast(Op::FpToSi, value, dwords);
                Some(self.cast(Op::Trunc, wide, ty))
            }
            _ => None,
        }
    }

    /// Converts lanes to `bits` bits with an instruction that reads or writes the first lanes of a register.
    pub(super) fn convert_with(&mut self, code: Code, lanes: &Lanes, bits: u32) -> Parts {
        if bits < lanes.bits {
            let join = |legalizer: &mut Self, low: Value, high: Option<Value>| {
                let (low, high) = (legalizer.sse_unary(code, low), high.map(|high| legalizer.sse_unary(code, high)));
                high.map_or(low, |high| legalizer.sse(Punpcklqdq_xmm_xmmm128, low, high))
            };
            return self.halved(lanes, join).parts;
        }
        let (pieces, taken) = (bits / lanes.bits, XMM_BITS / bits);
        let part = |index: u32| {
            let pattern = lane_pattern(lanes.bits, |lane| (lane < taken).then_some(index % pieces * taken + lane));
            let lowered: Value = self.permute(lanes.parts[(index / pieces) as usize], pattern);
            self.sse_unary(code, lowered)
        };
        (0..lanes.count.div_ceil(taken)).map(part).collect()
    }

    fn resize_ints(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let (from, to) = (self.bits_of(value), self.element_bits(ty));
        if from == 1 {
            let (ints, lanes) = (self.context.with_scalar_type(ty, Type::int(to)), self.mask_lanes(value, to));
            let signed: Value = self.join(ints, &lanes.parts);
            let extended: Value = if op == Op::SExt { signed } else { self.binary_with(Op::And, signed, 1) };
            return self.cast(Op::IntToPtr, extended, ty);
        }
        let mut lanes: Lanes = self.lanes(value);
        if to == 1 {
            return self.mask_of_low_bits(ty, lanes);
        }
        if from < to && self.has(Features::SSE41) {
            lanes = Lanes { bits: to, parts: self.convert_with(extension_code(op, from, to), &lanes, to), ..lanes };
        }
        while lanes.bits < to {
            let (bits, zero) = (lanes.bits, self.register(0));
            lanes = self.doubled(&lanes, |legalizer, part| match op {
                Op::SExt => legalizer.compare_registers(IntPredicate::Slt, bits, part, zero),
                _ => zero,
            });
        }
        while lanes.bits > to {
            let (bits, count) = (lanes.bits / 2, lanes.count);
            let pattern = lane_pattern(bits, |lane| (lane < count).then_some(2 * lane));
            lanes = self
                .halved(&lanes, |legalizer, low, high| legalizer.shuffle_registers(low, high.unwrap_or(low), pattern));
        }
        self.join(ty, &lanes.parts)
    }

    /// Lanes of twice the width, whose high halves `fill` gives for each register.
    pub(super) fn doubled(&mut self, lanes: &Lanes, mut fill: impl FnMut(&mut Self, Value) -> Value) -> Lanes {
        let (bits, mut parts) = (2 * lanes.bits, Parts::new());
        for &part in &lanes.parts {
            let high: Value = fill(self, part);
            parts.extend([UNPACK_LOW, UNPACK_HIGH].map(|family| self.sse(for_width(&family, lanes.bits), part, high)));
        }
        parts.truncate((bits * lanes.count).div_ceil(XMM_BITS) as usize);
        Lanes { bits, count: lanes.count, parts }
    }

    /// Lanes of half the width, of which `join` makes one register from each two.
    pub(super) fn halved(
        &mut self,
        lanes: &Lanes,
        mut join: impl FnMut(&mut Self, Value, Option<Value>) -> Value,
    ) -> Lanes {
        let parts: Parts = lanes.parts.chunks(2).map(|pair| join(self, pair[0], pair.get(1).copied())).collect();
        Lanes { bits: lanes.bits / 2, count: lanes.count, parts }
    }

    /// The integer type that has as many bits as all of a vector's elements.
    pub(super) fn int_of_same_size(&self, ty: Type) -> Type {
        Type::int(self.element_bits(ty) * self.length(ty))
    }

    pub(super) fn bitcast_vector(&mut self, value: Value, ty: Type) -> Value {
        let from: Type = self.type_of(value);
        match (self.shape(from), self.shape(ty)) {
            _ if from == ty => value,
            _ if self.is_bit_packed(from) => {
                let int: Value = self.pack_bits(value);
                self.cast(Op::BitCast, int, ty)
            }
            _ if self.is_bit_packed(ty) => {
                let int: Value = self.cast(Op::BitCast, value, self.int_of_same_size(ty));
                self.unpack_bits(int, ty)
            }
            (Shape::Elements, _) if self.length(from) == 1 => {
                let only: Value = self.element(value, 0);
                self.cast(Op::BitCast, only, ty)
            }
            (_, Shape::Elements) if self.length(ty) == 1 => {
                let only: Value = self.cast(Op::BitCast, value, self.context.scalar_type(ty));
                self.vector_of(ty, &[only])
            }
            (Shape::Elements, _) | (_, Shape::Elements) => self.reinterpret(value, ty),
            _ if from == Type::X86_FP80 || ty == Type::X86_FP80 => self.reinterpret(value, ty),
            (_, shape) => {
                let (parts, types) = (self.parts(value), self.part_types(ty));
                let parts: Parts = match shape {
                    _ if self.type_of(parts[0]) == types[0] => parts,
                    Shape::Packed => parts.chunks(2).map(|words| self.register_of(64, words)).collect(),
                    _ => (0..)
                        .zip(types)
                        .map(|(index, ty)| self.lane(parts[index as usize / 2], ty, index % 2))
                        .collect(),
                };
                self.join(ty, &parts)
            }
        }
    }

    /// The integer that has the bits of a vector's elements, the first lowest.
    fn pack_bits(&mut self, vector: Value) -> Value {
        let (ty, bits) = (self.int_of_same_size(self.type_of(vector)), self.bits_of(vector));
        if self.shape(self.type_of(vector)) == Shape::Packed {
            return self.mask_to_int(vector);
        }
        (0..).zip(self.elements(vector)).fold(self.int(ty, 0), |below, (index, element): (u32, Value)| {
            let wide: Value = self.cast(Op::ZExt, element, ty);
            let placed: Value = self.binary_with(Op::Shl, wide, index * bits);
            self.binary(Op::Or, below, placed)
        })
    }

    fn unpack_bits(&mut self, int: Value, ty: Type) -> Value {
        if self.shape(ty) == Shape::Packed {
            return self.int_to_mask(int, ty);
        }
        let (length, bits) = (self.length(ty), self.element_bits(ty));
        let element = |index: u32| {
            let lowered: Value = self.binary_with(Op::LShr, int, index * bits);
            self.cast(Op::Trunc, lowered, Type::int(bits))
        };
        let elements: Vec<Value> = (0..length).map(element).collect();
        self.vector_of(ty, &elements)
    }
}
