//! Structs and arrays as values.

use std::ops::Range;

use ir_core::{Access, Align, Inst, Type, Value};

use super::shape::{Shape, members};
use super::{Legalizer, Parts};

/// The manner of an access to a member of an aggregate in memory.
const UNALIGNED: Access = Access::plain(Align::ONE);

impl Legalizer<'_> {
    pub(super) fn member(&mut self, aggregate: Value, index: u32) -> Value {
        self.extract_member(aggregate, &[self.int(Type::I32, index.into())])
    }

    pub(super) fn extract_member(&mut self, aggregate: Value, indices: &[Value]) -> Value {
        let (ty, path) = (self.type_of(aggregate), self.path(indices));
        let known = aggregate
            .as_constant()
            .and_then(|whole| path.iter().try_fold(whole, |outer, &index| self.context.constant_member(outer, index)));
        if let Some(known) = known {
            return known.into();
        }
        let (parts, (member, offset)) = (self.parts(aggregate), self.locate(ty, &path));
        if self.shape(ty) == Shape::InMemory {
            return self.load_at(member, parts[0], offset, UNALIGNED);
        }
        let range: Range<usize> = self.part_range(ty, &path);
        self.join(member, &parts[range])
    }

    pub(super) fn insert_member(&mut self, aggregate: Value, member: Value, indices: &[Value]) -> Value {
        let (ty, path) = (self.type_of(aggregate), self.path(indices));
        if self.shape(ty) == Shape::InMemory {
            let copy: Value = self.spill(aggregate);
            self.store_at(member, copy, self.locate(ty, &path).1, UNALIGNED);
            return self.join(ty, &[copy]);
        }
        let (mut parts, range) = (self.parts(aggregate), self.part_range(ty, &path));
        parts[range].copy_from_slice(&self.parts(member));
        self.join(ty, &parts)
    }

    fn path(&self, indices: &[Value]) -> smallvec::SmallVec<[u64; 4]> {
        indices.iter().filter_map(|&index| self.context.as_unsigned(index)).collect()
    }

    /// The type and offset of the member that `path` leads to.
    fn locate(&self, ty: Type, path: &[u64]) -> (Type, u64) {
        path.iter().fold((ty, 0), |(outer, offset), &index| {
            let inner: Type = self.context.member_type(outer, index).expect("a verified index");
            (inner, offset + self.context.member_offset(outer, index).unwrap_or(0))
        })
    }

    /// Which of an aggregate's parts are those of the member that `path` leads to.
    fn part_range(&self, ty: Type, path: &[u64]) -> Range<usize> {
        let before = |depth: usize| members(self.context, self.locate(ty, &path[..depth]).0).take(path[depth] as usize);
        let start: usize = (0..path.len()).flat_map(before).map(|(member, _)| self.part_types(member).len()).sum();
        start..start + self.part_types(self.locate(ty, path).0).len()
    }

    /// The aggregate of type `ty` that has these members.
    pub(super) fn aggregate(&mut self, ty: Type, values: &[Value]) -> Value {
        if self.shape(ty) == Shape::InMemory {
            let place: Value = self.temporary(ty);
            for (&value, (_, offset)) in values.iter().zip(members(self.context, ty)) {
                self.store_at(value, place, offset, Self::TEMPORARY);
            }
            return self.join(ty, &[place]);
        }
        let parts: Parts = values.iter().flat_map(|&value| self.parts(value)).collect();
        self.join(ty, &parts)
    }

    /// A large aggregate in memory of its own, so that it outlives the next run of whatever made it.
    pub(super) fn private_copy(&mut self, value: Value) -> Value {
        let copy: Value = self.spill(value);
        self.join(self.type_of(value), &[copy])
    }

    /// Copies what a block's phis point to. One may point to another's copy, so all are read before any is written.
    pub(super) fn copy_phis_in_memory(&mut self, phis: &[(Inst, Value)]) {
        let staged: Vec<Value> = phis.iter().map(|&(_, value)| self.private_copy(value)).collect();
        for (&(phi, _), value) in phis.iter().zip(staged) {
            let copy: Value = self.private_copy(value);
            self.forwarding.insert(phi, copy);
        }
    }
}
