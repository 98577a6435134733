//! Division and remainder. A constant divisor becomes a multiplication, after Granlund and Montgomery.

use ir_core::{Flags, Inst, Op, Type, Value};

use super::Selector;
use super::build::size_of;
use super::operand::Extension;
use crate::mir::x86::{self, Encoding, Special};
use crate::mir::{Reg, Rm, Size};

/// `x / divisor` is `x * multiplier >> (width + shift)`, where the multiplier may have one bit more than the width.
struct Reciprocal {
    multiplier: u128,
    shift: u32,
}

impl Reciprocal {
    /// For a divisor that is no power of two and below `2^(width - 1)`, and dividends of `precision` bits.
    fn of(divisor: u64, width: u32, precision: u32) -> Self {
        let divisor = u128::from(divisor);
        let for_shift = |shift: u32| Self { multiplier: (1u128 << (width + shift)).div_ceil(divisor), shift };
        // The multiplier is too large by `error / divisor`, which must not add up to one part in `divisor`.
        let is_exact = |candidate: &Self| {
            let error: u128 = candidate.multiplier * divisor - (1 << (width + candidate.shift));
            error <= 1 << (width + candidate.shift - precision)
        };
        let enough: u32 = divisor.ilog2() + 1;
        (0..enough).map(for_shift).find(is_exact).unwrap_or_else(|| for_shift(enough))
    }
}

impl Selector<'_> {
    pub(super) fn select_division(&mut self, inst: Inst, left: Value, right: Value) -> Reg {
        let (op, ty) = (self.body[inst].op, self.body[inst].ty);
        let size: Size = size_of(ty).at_least_32();
        let extension: Extension = if matches!(op, Op::SDiv | Op::SRem) { Extension::Sign } else { Extension::Zero };
        let wants_quotient: bool = matches!(op, Op::SDiv | Op::UDiv);
        let dividend: Reg = self.extended(left, extension, size);
        let divisor: Option<i64> = match extension {
            Extension::Sign => self.context.as_signed(right),
            Extension::Zero => {
                self.context.as_unsigned(right).map(|divisor| divisor as i64).filter(|&divisor| divisor > 0)
            }
        };
        let Some(divisor) = divisor.filter(|divisor| (2..1 << (size.bits() - 1)).contains(&divisor.unsigned_abs()))
        else {
            self.divide(extension, size, dividend, right);
            return self.copy_of(if wants_quotient { Reg::RAX } else { Reg::RDX }, size);
        };
        let magnitude: u64 = divisor.unsigned_abs();
        let quotient: Reg = match extension {
            Extension::Zero if op == Op::URem && magnitude.is_power_of_two() => {
                return self.keep_low_bits(size, dividend, magnitude - 1);
            }
            Extension::Zero => self.unsigned_quotient(size, dividend, magnitude),
            Extension::Sign if self.body[inst].flags.contains(Flags::EXACT) => {
                self.exact_quotient(size, dividend, magnitude)
            }
            Extension::Sign => self.signed_quotient(size, dividend, magnitude),
        };
        match (wants_quotient, divisor < 0) {
            (true, false) => quotient,
            (true, true) => self.unary(&x86::NEG, size, quotient),
            (false, _) => {
                let product: Reg = self.multiply_by(size, quotient, magnitude as i64);
                self.alu(&x86::SUB, size, dividend, product)
            }
        }
    }

    /// Leaves the quotient in `rax` and the remainder in `rdx`.
    fn divide(&mut self, extension: Extension, size: Size, dividend: Reg, divisor: Value) {
        let is_narrow: bool = size_of(self.type_of(divisor)) < size;
        let divisor: Rm = if is_narrow { self.extended(divisor, extension, size).into() } else { self.rm(divisor) };
        self.copy(Reg::RAX, dividend, size);
        let family: &x86::Family = if extension == Extension::Sign {
            self.effect(Encoding::sized(&x86::SPREAD_SIGN, size).special(Special::SpreadSign), Reg::NONE, Rm::None, 0);
            &x86::IDIV
        } else {
            self.push(crate::mir::Kind::number(0), Reg::RDX, Reg::NONE, Rm::None);
            &x86::DIV
        };
        self.effect(Encoding::sized(family, size).special(Special::Divide), Reg::NONE, divisor, 0);
    }

    fn keep_low_bits(&mut self, size: Size, value: Reg, mask: u64) -> Reg {
        if let Ok(mask) = u32::try_from(mask) {
            return self.alu_immediate(&x86::AND, Size::B32, value, mask as i32);
        }
        let mask: Reg = self.constant_reg(self.context.int(Type::I64, mask as i64));
        self.alu(&x86::AND, size, value, mask)
    }

    fn unsigned_quotient(&mut self, size: Size, dividend: Reg, divisor: u64) -> Reg {
        if divisor.is_power_of_two() {
            return self.shift(&x86::SHR, size, dividend, divisor.ilog2());
        }
        let Reciprocal { multiplier, shift } = Reciprocal::of(divisor, size.bits(), size.bits());
        let low_bits: u64 = ir_core::zero_extend(multiplier as u64, size.bits());
        let fits: bool = multiplier == low_bits.into();
        let high: Reg = match size {
            Size::B64 => self.high_product(&x86::MUL_WIDE, dividend, low_bits),
            _ => {
                let wide: Reg = self.load_int(Size::B32, dividend);
                let product: Reg = self.multiply_by(Size::B64, wide, low_bits as i64);
                if fits {
                    return self.shift(&x86::SHR, Size::B64, product, 32 + shift);
                }
                self.shift(&x86::SHR, Size::B64, product, 32)
            }
        };
        if fits {
            return self.shift(&x86::SHR, size, high, shift);
        }
        // The multiplier's extra bit adds the dividend, and (x + h) / 2 is (x - h) / 2 + h without overflow.
        let difference: Reg = self.alu(&x86::SUB, size, dividend, high);
        let half: Reg = self.shift(&x86::SHR, size, difference, 1);
        let sum: Reg = self.sum(size, half, high);
        self.shift(&x86::SHR, size, sum, shift - 1)
    }

    fn signed_quotient(&mut self, size: Size, dividend: Reg, divisor: u64) -> Reg {
        let sign: Reg = self.shift(&x86::SAR, size, dividend, size.bits() - 1);
        if divisor.is_power_of_two() {
            // Adding `divisor - 1` to a negative dividend makes the shift round toward zero.
            let bias: Reg = self.shift(&x86::SHR, size, sign, size.bits() - divisor.ilog2());
            let biased: Reg = self.sum(size, dividend, bias);
            return self.shift(&x86::SAR, size, biased, divisor.ilog2());
        }
        let Reciprocal { multiplier, shift } = Reciprocal::of(divisor, size.bits(), size.bits() - 1);
        let rounded_down: Reg = if size == Size::B64 {
            let mut high: Reg = self.high_product(&x86::IMUL_WIDE, dividend, multiplier as u64);
            // The instruction took a multiplier with its top bit set for 2^64 less.
            if (multiplier as i64) < 0 {
                high = self.sum(size, high, dividend);
            }
            self.shift(&x86::SAR, size, high, shift)
        } else {
            let wide: Reg = self.int(x86::sign_extension(Size::B32, Size::B64), Reg::NONE, dividend, 0);
            let product: Reg = self.multiply_by(Size::B64, wide, multiplier as i64);
            self.shift(&x86::SAR, Size::B64, product, 32 + shift)
        };
        self.alu(&x86::SUB, size, rounded_down, sign)
    }

    /// With no remainder, dividing by an odd number is multiplying by its inverse modulo 2^64.
    fn exact_quotient(&mut self, size: Size, dividend: Reg, divisor: u64) -> Reg {
        let (shift, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
        let shifted: Reg = if shift == 0 { dividend } else { self.shift(&x86::SAR, size, dividend, shift) };
        // Each step of Newton's method doubles the number of right bits, and an odd number has three to begin with.
        let inverse: u64 =
            (0..5).fold(odd, |guess: u64, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        if odd == 1 { shifted } else { self.multiply_by(size, shifted, ir_core::sign_extend(inverse, size.bits())) }
    }

    /// The upper 64 bits of `value * multiplier`.
    fn high_product(&mut self, family: &x86::Family, value: Reg, multiplier: u64) -> Reg {
        let multiplier: Reg = self.constant_reg(self.context.int(Type::I64, multiplier as i64));
        self.multiply_wide(family, Size::B64, multiplier, value.into());
        self.copy_of(Reg::RDX, Size::B64)
    }
}
