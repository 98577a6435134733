//! Loads, stores, updates in place, and short copies and fills.

use iced_x86::Code;
use ir_core::{Access, Align, ConstantKind, Inst, Op, Ordering, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use super::integer::alu_for;
use super::operand::Extension;
use crate::abi::bank_of;
use crate::legalize::BFLOAT;
use crate::mir::x86::{self, Encoding};
use crate::mir::{Address, Bank, Reg, Size};

/// The longest copy or fill that is done in line.
pub(super) const MAX_INLINE_BYTES: u64 = 128;

/// The instruction that loads a float or a vector.
pub(super) fn xmm_load(ty: Type, align: Align) -> Encoding {
    Encoding::of(match ty {
        Type::HALF | BFLOAT | Type::FLOAT => Code::Movss_xmm_xmmm32,
        Type::DOUBLE => Code::Movsd_xmm_xmmm64,
        _ if align.bytes() >= 16 => Code::Movaps_xmm_xmmm128,
        _ => Code::Movups_xmm_xmmm128,
    })
}

fn xmm_store(ty: Type) -> Encoding {
    let code: Code = match ty {
        Type::HALF | BFLOAT | Type::FLOAT => Code::Movss_xmmm32_xmm,
        Type::DOUBLE => Code::Movsd_xmmm64_xmm,
        _ => Code::Movups_xmmm128_xmm,
    };
    Encoding::of(code).reversed()
}

/// The type and offset of each move that covers `length` bytes. The last may overlap the one before.
fn pieces(length: u64) -> impl Iterator<Item = (Type, i32)> {
    let type_for = |bytes: u64| if bytes == 16 { Type::FP128 } else { Type::int(8 * bytes as u32) };
    let widest: u64 = 1 << length.clamp(1, 16).ilog2();
    let rest: Option<u64> = Some(length % widest).filter(|&rest| rest != 0).map(u64::next_power_of_two);
    let whole = (0..length / widest).map(move |index| (type_for(widest), (index * widest) as i32));
    whole.chain(rest.map(|bytes| (type_for(bytes), (length - bytes) as i32)))
}

impl Selector<'_> {
    pub(super) fn select_load(&mut self, inst: Inst) -> Reg {
        let address: Address = self.address(self.body.operands(inst)[0]);
        self.load(self.body[inst].ty, address)
    }

    /// Loads a value of a legal type. A `half` is only loaded from a place that has four bytes.
    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        match bank_of(ty) {
            Bank::Int => self.load_int(size_of(ty), address),
            Bank::Xmm if ty == Type::X86_FP80 => {
                self.push_x87_from(address);
                self.pop_x87()
            }
            Bank::Xmm => self.xmm(xmm_load(ty, Align::ONE), Reg::NONE, address, 0),
        }
    }

    /// Stores a value of a legal type. A `half` is only stored to a place that has four bytes.
    pub(super) fn store(&mut self, ty: Type, address: Address, value: Reg) {
        match bank_of(ty) {
            Bank::Int => self.store_int(size_of(ty), address, value),
            Bank::Xmm if ty == Type::X86_FP80 => {
                self.push_x87_slot(value);
                self.pop_x87_to(address);
            }
            Bank::Xmm => self.effect(xmm_store(ty), value, address, 0),
        }
    }

    pub(super) fn select_store(&mut self, value: Value, pointer: Value, access: Access) {
        if access.ordering == Ordering::SeqCst {
            self.exchange(&x86::XCHG, pointer, value);
        } else if !(access.is_plain() && self.select_update(value, pointer)) {
            let address: Address = self.address(pointer);
            self.store_value(address, value);
        }
    }

    pub(super) fn store_value(&mut self, address: Address, value: Value) {
        let ty: Type = self.type_of(value);
        let as_bits: Option<(Size, i32)> =
            match (ty, value.as_constant().map(|constant| self.context.constant_kind(constant))) {
                (Type::FLOAT, Some(ConstantKind::Float(bits))) => Some((Size::B32, bits as i32)),
                (Type::DOUBLE, Some(ConstantKind::Float(0))) => Some((Size::B64, 0)),
                _ => self.immediate(value).map(|immediate| (size_of(ty), immediate)),
            };
        match as_bits {
            Some((size, bits)) => self.store_immediate(size, address, bits),
            None => {
                let value: Reg = self.reg(value);
                self.store(ty, address, value);
            }
        }
    }

    /// Selects `*pointer = *pointer op x` as one instruction, and returns whether `value` is of that form.
    fn select_update(&mut self, value: Value, pointer: Value) -> bool {
        let Some(inst) = self.absorbable(value).filter(|&inst| self.body[inst].ty.is_int()) else { return false };
        let (op, operands) = (self.body[inst].op, self.body.operands(inst));
        let Some(alu) = alu_for(op) else { return false };
        let other: Value = match [operands[0], operands[1]].map(|operand| self.foldable_load(operand) == Some(pointer))
        {
            [true, _] => operands[1],
            [_, true] if op != Op::Sub => operands[0],
            _ => return false,
        };
        self.update_memory(alu, x86::Special::None, pointer, other);
        true
    }

    /// `op [pointer], value`.
    pub(super) fn update_memory(&mut self, alu: &x86::Alu, special: x86::Special, pointer: Value, value: Value) {
        let (size, address) = (size_of(self.type_of(value)), self.address(pointer));
        match self.immediate(value) {
            Some(value) => self.effect(alu.rm_immediate(size, value).special(special), Reg::NONE, address, value),
            None => {
                let value: Reg = self.reg(value);
                self.effect(alu.rm_reg(size).special(special), value, address, 0);
            }
        }
    }

    /// Copies a known number of bytes between places that don't overlap.
    pub(super) fn copy_memory(&mut self, to: Address, from: Address, length: u64) {
        if length > MAX_INLINE_BYTES {
            let arguments: [Reg; 3] = [self.address_reg(to), self.address_reg(from), self.number(length)];
            return self.call_runtime("memcpy", &arguments);
        }
        self.copy_in_line(to, from, length);
    }

    /// Loads a few pieces before it stores them, so a copy of at most [`MAX_INLINE_BYTES`] may overlap its source.
    pub(super) fn copy_in_line(&mut self, to: Address, from: Address, length: u64) {
        let pieces: SmallVec<[(Type, i32); 8]> = pieces(length).collect();
        for group in pieces.chunks(MAX_INLINE_BYTES as usize / 16) {
            let values: SmallVec<[Reg; 8]> =
                group.iter().map(|&(ty, offset)| self.load(ty, from.plus(offset))).collect();
            group.iter().zip(values).for_each(|(&(ty, offset), value)| self.store(ty, to.plus(offset), value));
        }
    }

    pub(super) fn fill_in_line(&mut self, to: Address, byte: Value, length: u64) {
        const EVERY_BYTE: u64 = u64::MAX / 0xff;
        let pattern: Option<u64> = self.immediate(byte).map(|byte| u64::from(byte as u8) * EVERY_BYTE);
        let (mut word, mut vector) = (None, None);
        for (ty, offset) in pieces(length) {
            let immediate: Option<i64> = pattern.map(|pattern| ir_core::sign_extend(pattern, size_of(ty).bits()));
            if let Some(immediate) = immediate.and_then(|value| i32::try_from(value).ok()).filter(|_| ty.is_int()) {
                self.store_immediate(size_of(ty), to.plus(offset), immediate);
                continue;
            }
            let mut make_word = |selector: &mut Self| {
                *word.get_or_insert_with(|| {
                    let byte: Reg = selector.extended(byte, Extension::Zero, Size::B64);
                    selector.multiply_by(Size::B64, byte, EVERY_BYTE as i64)
                })
            };
            let value: Reg = match pattern {
                Some(pattern) if ty.is_int() => self.number(pattern),
                None if ty.is_int() => make_word(self),
                Some(pattern) => *vector.get_or_insert_with(|| {
                    self.constant_reg(self.context.float(ty, u128::from(pattern) << 64 | u128::from(pattern)))
                }),
                None => *vector.get_or_insert_with(|| {
                    let word: Reg = make_word(self);
                    let half: Reg = self.xmm(Encoding::sized(&x86::MOVD_IN, Size::B64), Reg::NONE, word, 0);
                    self.xmm(Encoding::of(Code::Pshufd_xmm_xmmm128_imm8).with_byte(), Reg::NONE, half, 0b01_00_01_00)
                }),
            };
            self.store(ty, to.plus(offset), value);
        }
    }
}
