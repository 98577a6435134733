//! `getelementptr`. Each ends up as one step with an `i64` index: a constant number of bytes, or a variable number of
//! elements. So equal addresses look equal, and the back end can put a constant step into its addressing mode.

use ir_core::layout::GepStep;
use ir_core::{Flags, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::facts::pointer::{constant_step, split_pointer};

impl Combiner<'_> {
    pub(super) fn address(&mut self, inst: Inst, source: Type) -> Option<Value> {
        if self.body[inst].ty != Type::PTR || self.context.data_layout().index_bits(0) != 64 {
            return None;
        }
        let (base, flags): (Value, Flags) = (self.body.operands(inst)[0], self.body[inst].flags);
        match (constant_step(self.context, self.body, inst), self.body.operands(inst)) {
            (Some(0), _) => Some(base),
            _ if !self.powers.creates => None,
            (Some(bytes), _) => self.step_in_bytes(inst, base, flags, bytes),
            (None, &[_, index]) if self.type_of(index) == Type::I64 => self.move_constant_out(source, base, index),
            (None, _) => self.split_steps(inst, source),
        }
    }

    /// `(p + c) + d  =>  p + (c + d)`
    fn step_in_bytes(&mut self, inst: Inst, mut base: Value, mut flags: Flags, mut bytes: i64) -> Option<Value> {
        if let Some(inner) = base.as_inst()
            && let Some(step) = constant_step(self.context, self.body, inner)
        {
            (base, flags, bytes) =
                (self.body.operands(inner)[0], flags & self.body[inner].flags, bytes.wrapping_add(step));
            flags = if flags.contains(Flags::INBOUNDS) { flags } else { flags & Flags::NUW };
        }
        if bytes == 0 {
            return Some(base);
        }
        let operands: [Value; 2] = [base, self.int(Type::I64, bytes as u64)];
        if self.body[inst].op != Op::GetElementPtr(Type::I8) || self.body.operands(inst) != operands {
            self.rewrite(inst, Op::GetElementPtr(Type::I8), flags, &operands);
        }
        None
    }

    /// `&p[i + c]  =>  &p[i] + c * size`, also where a narrow sum that can't wrap is extended.
    fn move_constant_out(&mut self, element: Type, base: Value, index: Value) -> Option<Value> {
        let size: u64 = self.context.size_of(element)?;
        let (extension, sum): (Op, Value) = match self.parts(index) {
            (Op::SExt, &[sum]) if self.has_flag(sum, Flags::NSW) => (Op::SExt, sum),
            (Op::ZExt, &[sum]) if self.has_flag(sum, Flags::NUW) => (Op::ZExt, sum),
            (Op::ZExt, &[sum]) if self.has_flag(sum, Flags::NSW) && self.has_flag(index, Flags::NNEG) => {
                (Op::SExt, sum)
            }
            _ => (Op::SExt, index),
        };
        let (variable, constant) =
            self.binary(sum, Op::Add).filter(|_| self.has_one_use(index) && self.has_one_use(sum))?;
        let count: u64 =
            if extension == Op::SExt { self.context.as_signed(constant)? as u64 } else { self.number(constant)? };
        let bytes: i32 = (count as i64).checked_mul(size.try_into().ok()?)?.try_into().ok()?;
        let variable: Value = self.make_cast(extension, Type::I64, variable)?;
        let element: Value = self.make(Op::GetElementPtr(element), Type::PTR, Flags::NONE, &[base, variable])?;
        self.make_byte_step(element, Flags::NONE, bytes.into())
    }

    fn split_steps(&mut self, inst: Inst, source: Type) -> Option<Value> {
        let (flags, operands): (Flags, SmallVec<[Value; 6]>) = (self.body[inst].flags, self.body.operands(inst).into());
        let steps: SmallVec<[GepStep; 6]> = self.context.gep_steps(source, &operands[1..]).collect();
        let (mut address, mut pending, mut element): (Value, i64, Type) = (operands[0], 0, source);
        for (position, (&step, &index)) in steps.iter().zip(&operands[1..]).enumerate() {
            if position > 0 {
                element = self.context.member_type(element, self.context.field_index(index).unwrap_or(0))?;
            }
            match step {
                GepStep::Bytes(bytes) => pending = pending.wrapping_add(bytes),
                GepStep::Scaled(index, size)
                    if Some(size) == self.context.size_of(element) && self.type_of(index).int_bits()? <= 64 =>
                {
                    address = self.make_byte_step(address, flags, std::mem::take(&mut pending))?;
                    let index: Value = self.make_cast(Op::SExt, Type::I64, index)?;
                    address = self.make(Op::GetElementPtr(element), Type::PTR, flags, &[address, index])?;
                }
                _ => return None,
            }
        }
        self.make_byte_step(address, flags, pending)
    }

    fn make_byte_step(&mut self, base: Value, flags: Flags, bytes: i64) -> Option<Value> {
        if bytes == 0 {
            Some(base)
        } else {
            self.make(Op::GetElementPtr(Type::I8), Type::PTR, flags, &[base, self.int(Type::I64, bytes as u64)])
        }
    }

    /// The index and the element size, if `moved` is one step from `base`.
    pub(super) fn step_from(&self, moved: Value, base: Value) -> Option<(Value, u64)> {
        let (Op::GetElementPtr(element), &[start, index]) = self.parts(moved) else { return None };
        let is_plain: bool =
            start == base && self.type_of(index) == Type::I64 && self.context.data_layout().index_bits(0) == 64;
        Some((index, self.context.size_of(element).filter(|_| is_plain)?))
    }

    /// The distance in bytes between two pointers, if one is computed from the other or both from a third.
    pub(super) fn pointer_difference(&mut self, end: Value, start: Value, ty: Type) -> Option<Value> {
        if ty != Type::I64
            || [end, start].map(|pointer| self.type_of(pointer)) != [Type::PTR; 2]
            || self.context.data_layout().index_bits(0) != 64
        {
            return None;
        }
        let ((end_base, end_offset), (start_base, start_offset)) =
            (split_pointer(self.context, self.body, end), split_pointer(self.context, self.body, start));
        let constant = end_offset.wrapping_sub(start_offset) as u64;
        if end_base == start_base {
            return Some(self.int(ty, constant));
        }
        let (index, size) = self.step_from(end_base, start_base)?;
        let step: Flags = self.flags_of(end_base);
        let flags: Flags = step & Flags::NUW | if step.contains(Flags::NUSW) { Flags::NSW } else { Flags::NONE };
        let bytes: Value = self.make_with_number(Op::Mul, flags, index, size)?;
        self.make_with_number(Op::Add, Flags::NONE, bytes, constant)
    }
}
