//! `extractvalue` and `insertvalue` with one index.

use ir_core::{Constant, Flags, Inst, Op, Type, Value};

use super::Combiner;
use crate::facts::range::checked_operation;

/// How many insertions in a row are looked through.
const MAX_INSERTIONS: u64 = 16;

impl Combiner<'_> {
    pub(super) fn extract_value(&mut self, inst: Inst) -> Option<Value> {
        let (ty, &[original, index]) = (self.body[inst].ty, self.body.operands(inst)) else { return None };
        let mut whole: Value = original;
        for _ in 0..MAX_INSERTIONS {
            match self.parts(whole) {
                (Op::InsertValue, &[_, member, place]) if place == index => return Some(member),
                (Op::InsertValue, &[rest, _, place, ..]) if place != index => whole = rest,
                _ => break,
            }
        }
        match whole.as_constant() {
            Some(constant) => self.context.constant_member(constant, self.number(index)?).map(Value::from),
            None if whole != original => self.make(Op::ExtractValue, ty, Flags::NONE, &[whole, index]),
            None => self.checked_result(whole, index),
        }
    }

    /// A field of an intrinsic that reports overflow, if there can be none.
    fn checked_result(&mut self, call: Value, index: Value) -> Option<Value> {
        let (intrinsic, &[x, y]) = self.intrinsic(call)? else { return None };
        let (op, flag) = checked_operation(intrinsic)?;
        let is_safe: bool = self.range(x)?.no_wrap_flags(op, self.range(y)?).contains(flag);
        match self.context.is_zero(index) {
            true if is_safe => self.make(op, self.type_of(x), flag, &[x, y]),
            false if is_safe => Some(Constant::FALSE.into()),
            _ => None,
        }
    }

    /// An aggregate that is put together from all the members of another is that other.
    pub(super) fn insert_value(&mut self, inst: Inst) -> Option<Value> {
        let ty: Type = self.body[inst].ty;
        let count: u64 = self.context.member_count(ty).filter(|&count| count <= MAX_INSERTIONS)?;
        let (mut rest, mut source): (Value, Option<Value>) = (inst.into(), None);
        for index in (0..count).rev() {
            let (Op::InsertValue, &[inner, member, place]) = self.parts(rest) else {
                return source.filter(|&source| source == rest);
            };
            let (whole, taken_from) = self.binary(member, Op::ExtractValue)?;
            if taken_from != place
                || self.number(place) != Some(index)
                || self.type_of(whole) != ty
                || *source.get_or_insert(whole) != whole
            {
                return None;
            }
            rest = inner;
        }
        source
    }
}
