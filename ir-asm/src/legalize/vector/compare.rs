//! Masks: the comparisons that make them, the selects that use them, and their change from one width to another.

use iced_x86::Code::{self, *};
use ir_core::{FloatPredicate, IntPredicate, Op, Type, Value};

use super::native::{Family, for_width, repeated};
use super::{Known, Lanes, Native, Operands, XMM, XMM_BITS};
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;

const EQUAL: Family = [Pcmpeqb_xmm_xmmm128, Pcmpeqw_xmm_xmmm128, Pcmpeqd_xmm_xmmm128, Pcmpeqq_xmm_xmmm128];
const GREATER: Family = [Pcmpgtb_xmm_xmmm128, Pcmpgtw_xmm_xmmm128, Pcmpgtd_xmm_xmmm128, Pcmpgtq_xmm_xmmm128];

impl Legalizer<'_> {
    pub(super) fn compare_int_lanes(&mut self, predicate: IntPredicate, ty: Type, operands: &[Value]) -> Value {
        let (left, right) = (self.lanes(operands[0]), self.lanes(operands[1]));
        let compare = |(&first, &second): (&Value, &Value)| self.compare_registers(predicate, left.bits, first, second);
        let parts: Parts = left.parts.iter().zip(&right.parts).map(compare).collect();
        self.mask(ty, Lanes { parts, ..left })
    }

    pub(super) fn compare_registers(&mut self, predicate: IntPredicate, bits: u32, left: Value, right: Value) -> Value {
        use IntPredicate::*;
        match predicate {
            Eq if bits == 64 && !self.has(Features::SSE41) => {
                let halves: Value = self.compare_registers(Eq, 32, left, right);
                let exchanged: Value = self.sse_permute(Pshufd_xmm_xmmm128_imm8, halves, 0b10_11_00_01);
                self.and_registers(halves, exchanged)
            }
            // Where the high halves are equal, the high half of the difference is the borrow of the low ones.
            Sgt if bits == 64 && !self.has(Features::SSE42) => {
                let [equal, greater] = [Eq, Sgt].map(|predicate| self.compare_registers(predicate, 32, left, right));
                let difference: Value = self.sse(Psubq_xmm_xmmm128, right, left);
                let borrow: Value = self.and_registers(equal, difference);
                let high: Value = self.or_registers(greater, borrow);
                self.sse_permute(Pshufd_xmm_xmmm128_imm8, high, 0b11_11_01_01)
            }
            Eq => self.sse_commutative(for_width(&EQUAL, bits), left, right),
            Sgt => self.sse(for_width(&GREATER, bits), left, right),
            Ugt => {
                let [left, right] = [left, right].map(|side| self.flip(side, repeated(bits, 1 << (bits - 1))));
                self.compare_registers(Sgt, bits, left, right)
            }
            Slt | Ult => self.compare_registers(predicate.swapped(), bits, right, left),
            Ne | Sge | Sle | Uge | Ule => {
                let opposite: Value = self.compare_registers(predicate.inverse(), bits, left, right);
                self.flip(opposite, u128::MAX)
            }
        }
    }

    pub(super) fn compare_float_lanes(
        &mut self,
        predicate: FloatPredicate,
        ty: Type,
        operands: &[Value],
    ) -> Option<Value> {
        let code: Code = match self.bits_of(operands[0]) {
            32 => Cmpps_xmm_xmmm128_imm8,
            64 => Cmppd_xmm_xmmm128_imm8,
            _ => return None,
        };
        let (left, right) = (self.lanes(operands[0]), self.lanes(operands[1]));
        let compare = |(&left, &right): (&Value, &Value)| self.compare_float_registers(code, predicate, left, right);
        let parts: Parts = left.parts.iter().zip(&right.parts).map(compare).collect();
        Some(self.mask(ty, Lanes { parts, ..left }))
    }

    fn compare_float_registers(&mut self, code: Code, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        use FloatPredicate::*;
        if let Some(number) = crate::mir::x86::float_comparison(predicate) {
            return self.sse_with(code, &[left, right], number.into());
        }
        match predicate {
            False => self.register(0),
            True => self.register(u128::MAX),
            One | Ueq => {
                let either: [FloatPredicate; 2] = if predicate == One { [Olt, Ogt] } else { [Oeq, Uno] };
                let [first, second] =
                    either.map(|predicate| self.compare_float_registers(code, predicate, left, right));
                self.or_registers(first, second)
            }
            _ => self.compare_float_registers(code, predicate.swapped(), right, left),
        }
    }

    pub(super) fn select_lanes(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let (ty, taken, kept) = (self.type_of(if_true), self.lanes(if_true), self.parts(if_false));
        let condition: Value = self.broadcast(condition, taken.count);
        let mask: Lanes = self.mask_lanes(condition, taken.bits);
        let choose = |index: usize| {
            let (mask, taken, kept) = (mask.parts[index], taken.parts[index], kept[index]);
            self.float_extreme(mask, taken, kept).unwrap_or_else(|| self.blend(mask, taken, kept))
        };
        let parts: Parts = (0..kept.len()).map(choose).collect();
        self.join(ty, &parts)
    }

    /// `a < b ? a : b` and `b < a ? a : b`, which are exactly what `minps` and `maxps` do.
    fn float_extreme(&mut self, mask: Value, taken: Value, kept: Value) -> Option<Value> {
        let (Native { code, immediate: Some(1), .. }, compared) = self.native_source(mask)? else { return None };
        let code: Code = match code {
            Cmpps_xmm_xmmm128_imm8 if compared == [taken, kept] => Minps_xmm_xmmm128,
            Cmpps_xmm_xmmm128_imm8 if compared == [kept, taken] => Maxps_xmm_xmmm128,
            Cmppd_xmm_xmmm128_imm8 if compared == [taken, kept] => Minpd_xmm_xmmm128,
            Cmppd_xmm_xmmm128_imm8 if compared == [kept, taken] => Maxpd_xmm_xmmm128,
            _ => return None,
        };
        Some(self.sse(code, taken, kept))
    }

    /// The mask of type `ty` that these lanes of all ones or all zeros stand for.
    pub(super) fn mask(&mut self, ty: Type, lanes: Lanes) -> Value {
        let own: Lanes = self.resize_mask(lanes.clone(), self.lane_bits(ty));
        let mask: Value = self.join(ty, &own.parts);
        if own.bits != lanes.bits {
            self.known.insert(mask, Known::Mask(lanes));
        }
        mask
    }

    pub(super) fn mask_of_low_bits(&mut self, ty: Type, lanes: Lanes) -> Value {
        let ones: Value = self.register(repeated(lanes.bits, 1));
        let spread = |&part: &Value| {
            let low_bits: Value = self.and_registers(part, ones);
            self.compare_registers(IntPredicate::Eq, lanes.bits, low_bits, ones)
        };
        let parts: Parts = lanes.parts.iter().map(spread).collect();
        self.mask(ty, Lanes { parts, ..lanes })
    }

    /// The width of the lanes that a mask was made in.
    pub(super) fn natural_bits(&self, mask: Value) -> u32 {
        match self.known.get(&mask) {
            Some(Known::Mask(lanes)) => lanes.bits,
            _ => self.lane_bits(self.type_of(mask)),
        }
    }

    /// A mask in lanes of this width.
    pub(super) fn mask_lanes(&mut self, mask: Value, bits: u32) -> Lanes {
        let lanes: Lanes = match self.known.get(&mask) {
            Some(Known::Mask(lanes)) if bits != self.lane_bits(self.type_of(mask)) => lanes.clone(),
            _ => self.lanes(mask),
        };
        self.resize_mask(lanes, bits)
    }

    fn resize_mask(&mut self, mut lanes: Lanes, bits: u32) -> Lanes {
        while lanes.bits < bits {
            lanes = self.doubled(&lanes, |_, part| part);
        }
        while lanes.bits > bits {
            let code: Code = if lanes.bits == 16 { Packsswb_xmm_xmmm128 } else { Packssdw_xmm_xmmm128 };
            lanes = self.halved(&lanes, |legalizer, low, high| legalizer.sse(code, low, high.unwrap_or(low)));
        }
        lanes
    }

    /// A mask as an integer, with one bit for each element.
    pub(super) fn mask_to_int(&mut self, mask: Value) -> Value {
        let (ty, natural) = (Type::int(self.length(self.type_of(mask))), self.natural_bits(mask));
        let lanes: Lanes = self.mask_lanes(mask, natural);
        let lanes: Lanes = if natural == 16 || lanes.parts.len() > 1 { self.resize_mask(lanes, 8) } else { lanes };
        self.sign_bits(&lanes, ty)
    }

    /// The sign bit of each lane of 8, 32 or 64 bits, in an integer of type `ty`.
    pub(super) fn sign_bits(&mut self, lanes: &Lanes, ty: Type) -> Value {
        let code: Code = for_width(&[Pmovmskb_r32_xmm, INVALID, Movmskps_r32_xmm, Movmskpd_r32_xmm], lanes.bits);
        (0..).zip(&lanes.parts).fold(self.int(ty, 0), |below, (index, &part): (u32, &Value)| {
            let signs: Value = self.native(Native::new(code, Operands::InRegister), Type::I32, &[part]);
            let signs: Value = self.resize(Op::ZExt, signs, ty);
            let placed: Value = self.binary_with(Op::Shl, signs, index * XMM_BITS / lanes.bits);
            self.binary(Op::Or, below, placed)
        })
    }

    /// The reverse. Each byte of a lane gets the byte of the integer that has its bit, and tests that.
    pub(super) fn int_to_mask(&mut self, int: Value, ty: Type) -> Value {
        let (bits, width) = (self.lane_bits(ty), self.lane_bits(ty) as usize / 8);
        let tested: Value = self.register(u128::from_le_bytes(std::array::from_fn(|byte| 1 << (byte / width % 8))));
        let count = self.register_count(ty) as u32;
        let part = |index: u32| {
            let lowered: Value = self.binary_with(Op::LShr, int, index * XMM_BITS / bits);
            let lowered: Value = self.resize(Op::ZExt, lowered, Type::I32);
            let register: Value = self.move_lowest(lowered, XMM);
            let spread: Value = self.permute(register, std::array::from_fn(|byte| Some((byte / width / 8) as u32)));
            let own: Value = self.and_registers(spread, tested);
            self.compare_registers(IntPredicate::Eq, 8, own, tested)
        };
        let parts: Parts = (0..count).map(part).collect();
        self.join(ty, &parts)
    }
}
