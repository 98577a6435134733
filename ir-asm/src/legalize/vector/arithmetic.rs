//! Arithmetic, logic and shifts on packed vectors.

use iced_x86::Code::{self, *};
use ir_core::{IntPredicate, Op, Properties, Type, Value};

use super::native::{Family, for_width, repeated};
use super::shuffle::lane_pattern;
use super::{Known, Lanes, Native, Operands, XMM};
use crate::legalize::{Legalizer, Operation, Parts};
use crate::target::Features;

/// The instruction that does an operation in each width of lane, where there is one.
fn family(op: Op) -> Family {
    match op {
        Op::Add => [Paddb_xmm_xmmm128, Paddw_xmm_xmmm128, Paddd_xmm_xmmm128, Paddq_xmm_xmmm128],
        Op::Sub => [Psubb_xmm_xmmm128, Psubw_xmm_xmmm128, Psubd_xmm_xmmm128, Psubq_xmm_xmmm128],
        Op::And => [Pand_xmm_xmmm128; 4],
        Op::Or => [Por_xmm_xmmm128; 4],
        Op::Xor => [Pxor_xmm_xmmm128; 4],
        Op::FAdd => [INVALID, INVALID, Addps_xmm_xmmm128, Addpd_xmm_xmmm128],
        Op::FSub => [INVALID, INVALID, Subps_xmm_xmmm128, Subpd_xmm_xmmm128],
        Op::FMul => [INVALID, INVALID, Mulps_xmm_xmmm128, Mulpd_xmm_xmmm128],
        Op::FDiv => [INVALID, INVALID, Divps_xmm_xmmm128, Divpd_xmm_xmmm128],
        _ => [INVALID; 4],
    }
}

/// The forms of a shift: by an immediate, by the low half of a register, and with AVX2 by a count for each lane.
fn shift_families(op: Op) -> [Family; 3] {
    match op {
        Op::Shl => [
            [INVALID, Psllw_xmm_imm8, Pslld_xmm_imm8, Psllq_xmm_imm8],
            [INVALID, Psllw_xmm_xmmm128, Pslld_xmm_xmmm128, Psllq_xmm_xmmm128],
            [INVALID, INVALID, VEX_Vpsllvd_xmm_xmm_xmmm128, VEX_Vpsllvq_xmm_xmm_xmmm128],
        ],
        Op::LShr => [
            [INVALID, Psrlw_xmm_imm8, Psrld_xmm_imm8, Psrlq_xmm_imm8],
            [INVALID, Psrlw_xmm_xmmm128, Psrld_xmm_xmmm128, Psrlq_xmm_xmmm128],
            [INVALID, INVALID, VEX_Vpsrlvd_xmm_xmm_xmmm128, VEX_Vpsrlvq_xmm_xmm_xmmm128],
        ],
        _ => [
            [INVALID, Psraw_xmm_imm8, Psrad_xmm_imm8, INVALID],
            [INVALID, Psraw_xmm_xmmm128, Psrad_xmm_xmmm128, INVALID],
            [INVALID, INVALID, VEX_Vpsravd_xmm_xmm_xmmm128, INVALID],
        ],
    }
}

/// The shift of all lanes of at least 16 bits by an immediate, and by a register.
pub(super) fn uniform_shift_codes(op: Op, bits: u32) -> [Code; 2] {
    let [by_immediate, by_register, _] = shift_families(op).map(|family| for_width(&family, bits));
    [by_immediate, by_register]
}

impl Legalizer<'_> {
    /// An `fneg` or a binary operation, unless it is best done element by element.
    pub(super) fn packed_arithmetic(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Option<Value> {
        let bits: u32 = self.element_bits(ty);
        if op == Op::FNeg {
            let signs: u128 = repeated(bits, 1 << (bits - 1));
            return Some(self.per_register(ty, [operands[0]], |legalizer, [part]| legalizer.flip(part, signs)));
        }
        let (left, right) = (operands[0], operands[1]);
        match (op, self.uniform_constant(right).filter(|number| number.is_power_of_two())) {
            _ if bits == 1 => self.mask_arithmetic(op, left, right),
            (Op::Mul, Some(power)) => Some(self.binary_with(Op::Shl, left, power.ilog2())),
            (Op::UDiv, Some(power)) => Some(self.binary_with(Op::LShr, left, power.ilog2())),
            (Op::URem, Some(power)) => Some(self.binary_with(Op::And, left, (power - 1) as i64)),
            (Op::Mul, _) => Some(self.per_register(ty, [left, right], |legalizer, [left, right]| {
                legalizer.multiply_registers(bits, left, right)
            })),
            (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _) => self.divide_lanes(op, left, right),
            (Op::Shl | Op::LShr | Op::AShr, _) => self.shift_lanes(op, left, right),
            _ if for_width(&family(op), bits) == INVALID => None,
            _ => Some(self.per_register(ty, [left, right], |legalizer, [left, right]| {
                legalizer.combine_registers(op, bits, left, right)
            })),
        }
    }

    fn combine_registers(&mut self, op: Op, bits: u32, left: Value, right: Value) -> Value {
        match (op, self.complemented(left), self.complemented(right)) {
            (Op::And, Some(opposite), _) => self.sse(Pandn_xmm_xmmm128, opposite, right),
            (Op::And, _, Some(opposite)) => self.sse(Pandn_xmm_xmmm128, opposite, left),
            _ if op.is(Properties::COMMUTATIVE) => self.sse_commutative(for_width(&family(op), bits), left, right),
            _ => self.sse(for_width(&family(op), bits), left, right),
        }
    }

    fn mask_arithmetic(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let op: Op = match op {
            Op::And | Op::Mul => Op::And,
            Op::Xor | Op::Add | Op::Sub => Op::Xor,
            Op::Or => op,
            _ => return None,
        };
        let (ty, bits) = (self.type_of(left), self.natural_bits(left));
        let (left, right) = (self.mask_lanes(left, bits), self.mask_lanes(right, bits));
        let combine = |(&left, &right): (&Value, &Value)| self.combine_registers(op, bits, left, right);
        let parts: Parts = left.parts.iter().zip(&right.parts).map(combine).collect();
        Some(self.mask(ty, Lanes { parts, ..left }))
    }

    /// The number that every defined element of a constant vector is.
    pub(super) fn uniform_constant(&self, vector: Value) -> Option<u64> {
        let mut defined = self
            .context
            .constant_operands(vector.as_constant().filter(|_| self.constant_element(vector, 0).is_some())?)
            .iter()
            .filter(|&&element| !self.context.is_undef_or_poison(element));
        let first = defined.next()?;
        defined.all(|element| element == first).then(|| self.context.as_unsigned(*first))?
    }

    fn multiply_registers(&mut self, bits: u32, left: Value, right: Value) -> Value {
        match bits {
            8 => {
                let even: Value = self.multiply_registers(16, left, right);
                let even: Value = self.and_registers(even, self.register(repeated(16, 0xff)));
                let lowered: Value = self.shift_register(Op::LShr, 16, left, 8);
                let in_place: Value = self.and_registers(right, self.register(repeated(16, 0xff00)));
                let odd: Value = self.multiply_registers(16, lowered, in_place);
                self.or_registers(even, odd)
            }
            16 => self.sse_commutative(Pmullw_xmm_xmmm128, left, right),
            32 if self.has(Features::SSE41) => self.sse_commutative(Pmulld_xmm_xmmm128, left, right),
            32 => self.half_products(left, right, 0),
            _ => {
                let mut product: Value = self.sse_commutative(Pmuludq_xmm_xmmm128, left, right);
                for (wide, other) in [(left, right), (right, left)] {
                    if !self.has_zero_high_halves(wide) {
                        let high: Value = self.shift_register(Op::LShr, 64, wide, 32);
                        let cross: Value = self.sse_commutative(Pmuludq_xmm_xmmm128, high, other);
                        let cross: Value = self.shift_register(Op::Shl, 64, cross, 32);
                        product = self.combine_registers(Op::Add, 64, product, cross);
                    }
                }
                product
            }
        }
    }

    /// The low (0) or high (1) halves of the whole products of unsigned 32-bit lanes.
    fn half_products(&mut self, left: Value, right: Value, half: u32) -> Value {
        let odd = [left, right].map(|side| self.permute(side, lane_pattern(32, |lane| Some(lane | 1))));
        let products = [[left, right], odd].map(|[left, right]| self.sse_commutative(Pmuludq_xmm_xmmm128, left, right));
        let pattern = lane_pattern(32, |lane| Some(lane % 2 * 4 + (lane & 2) + half));
        self.shuffle_registers(products[0], products[1], pattern)
    }

    /// Whether each 64-bit lane is plainly below 2^32.
    fn has_zero_high_halves(&self, register: Value) -> bool {
        let is_small =
            |value: Value| self.constant_bits(value).is_some_and(|bits| bits & !repeated(64, u32::MAX.into()) == 0);
        match self.native_source(register).map(|(native, operands)| (native.code, native.immediate, operands)) {
            Some((Pand_xmm_xmmm128, _, &[left, right])) => is_small(left) || is_small(right),
            Some((Psrlq_xmm_imm8, count, _)) => count >= Some(32),
            Some((Punpckldq_xmm_xmmm128 | Punpckhdq_xmm_xmmm128, _, &[_, high])) => self.context.is_zero(high),
            Some((Pmovzxdq_xmm_xmmm64, ..)) => true,
            _ => is_small(register),
        }
    }

    /// Division of 16- or 32-bit lanes by one constant, after Granlund and Montgomery's figure 4.1.
    fn divide_lanes(&mut self, op: Op, dividend: Value, divisor: Value) -> Option<Value> {
        let (ty, bits) = (self.type_of(dividend), self.bits_of(dividend));
        let number: u64 = self.uniform_constant(divisor).filter(|&number| number > 1 && matches!(bits, 16 | 32))?;
        if let Op::URem | Op::SRem = op {
            let quotient: Value = self.binary(if op == Op::URem { Op::UDiv } else { Op::SDiv }, dividend, divisor);
            let whole: Value = self.binary(Op::Mul, quotient, divisor);
            return Some(self.binary(Op::Sub, dividend, whole));
        }
        if op == Op::SDiv {
            let signed: i64 = ir_core::sign_extend(number, bits);
            let sign: Value = self.binary_with(Op::AShr, dividend, bits - 1);
            let magnitude: Value = self.negate_if(sign, dividend);
            let quotient: Value = self.binary_with(Op::UDiv, magnitude, signed.abs());
            let sign: Value = self.binary_with(Op::Xor, sign, signed >> 63);
            return Some(self.negate_if(sign, quotient));
        }
        let log: u32 = number.next_power_of_two().ilog2();
        let factor: Value = self.register(repeated(bits, (((1 << log) - number) << bits) / number + 1));
        let high: Value = self.per_register(ty, [dividend], |legalizer, [part]| match bits {
            16 => legalizer.sse_commutative(Pmulhuw_xmm_xmmm128, part, factor),
            _ => legalizer.half_products(part, factor, 1),
        });
        let rest: Value = self.binary(Op::Sub, dividend, high);
        let rest: Value = self.binary_with(Op::LShr, rest, 1);
        let sum: Value = self.binary(Op::Add, rest, high);
        Some(self.binary_with(Op::LShr, sum, log - 1))
    }

    fn shift_lanes(&mut self, op: Op, value: Value, counts: Value) -> Option<Value> {
        let (ty, bits) = (self.type_of(value), self.bits_of(value));
        if let Some(count) = self.uniform_constant(counts) {
            let count = count.min((bits - 1).into()) as u32;
            return Some(
                self.per_register(ty, [value], |legalizer, [part]| legalizer.shift_register(op, bits, part, count)),
            );
        }
        let [_, by_register, by_lanes] = shift_families(op).map(|family| for_width(&family, bits));
        if by_register != INVALID && matches!(self.known.get(&counts), Some(Known::Uniform)) {
            let first: Value = self.parts(counts)[0];
            let count: Value = self.and_registers(first, self.register(u8::MAX.into()));
            return Some(self.per_register(ty, [value], |legalizer, [part]| legalizer.sse(by_register, part, count)));
        }
        if by_lanes != INVALID && self.has(Features::AVX2) {
            let shift = Native::new(by_lanes, Operands::Separate);
            return Some(
                self.per_register(ty, [value, counts], |legalizer, parts| legalizer.native(shift, XMM, &parts)),
            );
        }
        (bits < 64 && (bits < 32 || counts.is_constant())).then(|| self.shift_bit_by_bit(op, value, counts))
    }

    /// For each bit of the counts, shifts the lanes that have it.
    fn shift_bit_by_bit(&mut self, op: Op, value: Value, counts: Value) -> Value {
        let (ty, bits): (Type, u32) = (self.type_of(value), self.bits_of(value));
        self.per_register(ty, [value, counts], |legalizer, [mut part, counts]| {
            for step in (0..bits.ilog2()).map(|bit| 1 << bit) {
                let steps: Value = legalizer.register(repeated(bits, step.into()));
                let wanted: Value = legalizer.and_registers(counts, steps);
                let mask: Value = match legalizer.constant_bits(wanted) {
                    Some(wanted) => legalizer.register(wanted / u128::from(step) * ((1 << bits) - 1)),
                    None => legalizer.compare_registers(IntPredicate::Eq, bits, wanted, steps),
                };
                let shifted: Value = legalizer.shift_register(op, bits, part, step);
                part = legalizer.blend(mask, shifted, part);
            }
            part
        })
    }

    fn shift_register(&mut self, op: Op, bits: u32, register: Value, count: u32) -> Value {
        match (op, uniform_shift_codes(op, bits)[0]) {
            (Op::AShr, INVALID) if count == bits - 1 => {
                self.compare_registers(IntPredicate::Slt, bits, register, self.register(0))
            }
            // x >> n => ((x >>> n) ^ s) - s, where s is the sign bit in its new place
            (Op::AShr, INVALID) => {
                let signs: u128 = repeated(bits, 1 << (bits - 1 - count));
                let lowered: Value = self.shift_register(Op::LShr, bits, register, count);
                let flipped: Value = self.flip(lowered, signs);
                self.combine_registers(Op::Sub, bits, flipped, self.register(signs))
            }
            (_, INVALID) => {
                let words: Value = self.shift_register(op, 16, register, count);
                let kept: u64 = if op == Op::Shl { 0xff << count } else { 0xff >> count };
                self.and_registers(words, self.register(repeated(8, kept)))
            }
            (_, code) => self.sse_with(code, &[register], count),
        }
    }
}
