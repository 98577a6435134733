//! Addressing modes: how much of a pointer's computation an instruction absorbs.

use ir_core::layout::GepStep;
use ir_core::{Flags, Inst, Op, Type, Value, ValueKind};

use super::Selector;
use super::constant::MAX_SYMBOL_OFFSET;
use super::operand::Extension;
use crate::assembler::Reach;
use crate::mir::{Address, Anchor, AnchorData, Reg, Size};
use crate::object::symbol_offset;
use crate::target::{FS_ADDRESS_SPACE, GS_ADDRESS_SPACE};

/// How many `getelementptr`s in a row one address absorbs.
const MAX_DEPTH: u32 = 4;
/// Leaves room in a 32-bit displacement for a slot's offset in the frame, and for the parts of a copy.
const MAX_DISPLACEMENT: i64 = (1 << 30) - (1 << 16);

/// Whether an address is going to get an index added to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IndexPlace {
    Free,
    Wanted,
}

impl Selector<'_> {
    /// The addressing mode for a pointer.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        let anchor: Anchor = match self.type_of(pointer).address_space() {
            Some(FS_ADDRESS_SPACE) => Anchor::THREAD,
            Some(GS_ADDRESS_SPACE) => Anchor::GS,
            _ => return self.address_within(pointer, IndexPlace::Free, 0),
        };
        Address { anchor, ..Address::of(self.reg(pointer)) }
    }

    pub(super) fn select_gep(&mut self, gep: Inst) -> Reg {
        let address: Address = self.expand_gep(gep, IndexPlace::Free, 0);
        self.address_reg(address)
    }

    /// A register that holds an address.
    pub(super) fn address_reg(&mut self, address: Address) -> Reg {
        match address {
            Address { anchor: Anchor::THREAD | Anchor::GS, .. } => self.refuse("a long copy through `fs` or `gs`"),
            _ if address.anchor != Anchor::NONE || address.base == Reg::NONE => self.lea(Size::B64, address),
            Address { base, index: Reg::NONE, displacement: 0, .. } => base,
            Address { base, index: Reg::NONE, displacement, .. } => self.sum_immediate(Size::B64, base, displacement),
            Address { base, index, scale: 1, displacement: 0, .. } => self.sum(Size::B64, base, index),
            _ => self.lea(Size::B64, address),
        }
    }

    fn address_within(&mut self, pointer: Value, index_place: IndexPlace, depth: u32) -> Address {
        let pointer: Value = self.without_aliases(pointer);
        match pointer.kind() {
            ValueKind::Inst(inst) => match self.body[inst].op {
                Op::GetElementPtr(source)
                    if depth < MAX_DEPTH && self.is_worth_absorbing(inst, source, index_place) =>
                {
                    return self.expand_gep(inst, index_place, depth + 1);
                }
                Op::Alloca(..) | Op::Param if let Some(address) = self.frame_address(inst) => return address,
                _ => {}
            },
            // An address that needs a register goes the way of other constants, so that loops share it.
            ValueKind::Constant(constant) => match symbol_offset(self.input.module, constant) {
                Some((Some(referent), offset)) if index_place == IndexPlace::Free && !self.needs_got(referent) => {
                    return self.symbol_address(referent, offset);
                }
                _ => {}
            },
        }
        Address::of(self.reg(pointer))
    }

    fn needs_got(&self, referent: crate::assembler::Referent) -> bool {
        let crate::assembler::Referent::Global(global) = referent else { return false };
        self.input.module[global].thread_local.is_none() && !self.input.target.is_local(self.input.module, global)
    }

    /// Absorbing a `getelementptr` that is computed anyway would only keep its operands alive for longer.
    fn is_worth_absorbing(&self, gep: Inst, source: Type, index_place: IndexPlace) -> bool {
        let (state, operands) = (self.state(gep), self.body.operands(gep));
        if operands[1..].iter().all(|index| index.is_constant()) {
            return !state.is_needed || operands[0].as_inst().is_some_and(|base| self.is_static_alloca(base));
        }
        let is_near: bool = state.block == self.block
            || self.input.profile.frequency(self.block) <= self.input.profile.frequency(state.block);
        if state.is_needed || !is_near {
            return false;
        }
        let mut scaled =
            self.context.gep_steps(source, &operands[1..]).filter(|step| !matches!(step, GepStep::Bytes(_)));
        let is_one_mode: bool = match (scaled.next(), scaled.next()) {
            (Some(GepStep::Scaled(index, 1 | 2 | 4 | 8)), None) => {
                self.type_of(index) == Type::I64 && !operands[0].is_constant()
            }
            _ => false,
        };
        state.block == self.block && (state.uses == 1 || (is_one_mode && index_place == IndexPlace::Free))
            || (state.uses == 1 && is_one_mode)
    }

    fn expand_gep(&mut self, gep: Inst, index_place: IndexPlace, depth: u32) -> Address {
        let Op::GetElementPtr(source) = self.body[gep].op else { unreachable!("not a `getelementptr`") };
        let (&base, indices) = self.body.operands(gep).split_first().expect("a base");
        let is_indexed: bool = !indices.iter().all(|index| index.is_constant());
        let address: Address =
            self.address_within(base, if is_indexed { IndexPlace::Wanted } else { index_place }, depth);
        self.add_steps(address, source, indices)
    }

    /// Adds what the indices of a `getelementptr` into `source` add.
    pub(super) fn add_steps<I: Copy + Into<Value>>(
        &mut self,
        mut address: Address,
        source: Type,
        indices: &[I],
    ) -> Address {
        for step in self.context.gep_steps(source, indices) {
            address = match step {
                GepStep::Bytes(bytes) => self.displaced(address, bytes),
                GepStep::Scaled(index, stride) => self.add_scaled(address, index, stride),
                GepStep::Unknown => Address::of(self.refuse("an offset that depends on `vscale`")),
            };
        }
        address
    }

    /// The address `bytes` further on.
    #[inline]
    pub(super) fn displaced(&mut self, address: Address, bytes: i64) -> Address {
        let is_symbol: bool = matches!(self.out.anchors[address.anchor], AnchorData::Symbol(_));
        let limit: i64 = if is_symbol { MAX_SYMBOL_OFFSET } else { MAX_DISPLACEMENT };
        let total: i64 = bytes.wrapping_add(address.displacement.into());
        if (-limit..=limit).contains(&total) {
            return Address { displacement: total as i32, ..address };
        }
        let offset: Reg = self.number(bytes as u64);
        self.indexed(address, offset, 1)
    }

    fn add_scaled(&mut self, mut address: Address, mut index: Value, mut stride: u64) -> Address {
        let narrow: Option<Value> = self
            .absorbable(index)
            .filter(|&inst| self.body[inst].op == Op::SExt)
            .map(|inst| self.body.operands(inst)[0]);
        // base[i + c] => (base + c)[i], if the sum does not wrap before it is extended
        let sum: Value = narrow.unwrap_or(index);
        if let Some([left, right]) = self.absorbable_operands(sum, Op::Add)
            && let Some(constant) = self.immediate(right).filter(|_| self.type_of(sum) != Type::I1)
            && (self.type_of(sum) == Type::I64
                || sum.as_inst().is_some_and(|add| self.body[add].flags.contains(Flags::NSW)))
        {
            address = self.displaced(address, i64::from(constant).wrapping_mul(stride as i64));
            index = left;
        }
        // base[i << c] => base[i], with a longer stride
        if let Some([left, right]) =
            self.absorbable_operands(index, Op::Shl).filter(|_| self.type_of(index) == Type::I64)
            && let Some(count @ 0..64) = self.context.as_unsigned(right)
        {
            (index, stride) = (left, stride << count);
        }
        let index: Reg = self.extended(index, Extension::Sign, Size::B64);
        let scale: u64 = 1 << stride.trailing_zeros().min(3);
        let index: Reg =
            if stride == scale { index } else { self.multiply_by(Size::B64, index, (stride / scale) as i64) };
        self.indexed(address, index, scale as u8)
    }

    /// `address + index * scale`, computing `address` first if it has no room for an index.
    fn indexed(&mut self, address: Address, index: Reg, scale: u8) -> Address {
        let is_relative: bool =
            matches!(self.out.anchors[address.anchor], AnchorData::Symbol(symbol) if symbol.reach != Reach::TpOffset);
        if address.index == Reg::NONE && !is_relative {
            return Address { index, scale, ..address };
        }
        let (base, displacement) =
            if is_relative { (address, 0) } else { (Address { displacement: 0, ..address }, address.displacement) };
        Address::indexed(self.address_reg(base), index, scale).plus(displacement)
    }
}
