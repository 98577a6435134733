//! What hashes and file formats do: words taken byte by byte, local tables, and long chains of sums and rotations.
//!
//! Now and then a byte is out of place, or a store comes between, so that the pattern only nearly holds.

use super::Generator;
use super::builder::Value;
use super::memory::{Purpose, Region};
use super::values::Reach;
use crate::fuzz::types::{I8, I32, I64, Type};

impl Generator<'_> {
    pub(super) fn hashing(&mut self) {
        let shapes: [fn(&mut Self) -> Option<Value>; 5] =
            [Self::join_bytes, Self::join_bytes, Self::split_into_bytes, Self::local_table, Self::rounds];
        if let Some(value) = self.pick(&shapes)(self) {
            self.accumulate(&value);
        }
    }

    /// For each byte of a word, its offset and its shift.
    fn byte_order(&mut self, ty: &Type) -> Vec<(u32, u32)> {
        let size: u32 = ty.bits() / 8;
        let count: u32 = self.pick(&[2, 3, 4, 4, 8, 8]).min(size);
        let (start, is_reversed): (u32, bool) = (self.rng.u32(..=size - count), self.rng.bool());
        let shift = |offset: u32| 8 * (start + if is_reversed { count - 1 - offset } else { offset });
        let mut order: Vec<(u32, u32)> = (0..count).map(|offset| (offset, shift(offset))).collect();
        match self.rng.u32(..8) {
            0 => order[0].0 = self.rng.u32(..size),
            1 => order[1].1 = self.rng.u32(..ty.bits()),
            2 => self.rng.shuffle(&mut order),
            3 | 4 => order.reverse(),
            _ => {}
        }
        order
    }

    fn word_type(&mut self) -> Type {
        self.pick(&[Type::Int(16), I32, I32, I64, I64])
    }

    /// Perhaps writes or reads a byte of `region`.
    fn interfere(&mut self, region: &Region) {
        if self.one_in(16) {
            let place: Region = self.within(region, 1);
            if self.rng.bool() {
                self.store_any(&I8, &place);
            } else {
                let byte: Value = self.load(&I8, &place);
                self.accumulate(&byte);
            }
        }
    }

    fn join_bytes(&mut self) -> Option<Value> {
        let (region, ty): (Region, Type) = (self.place(8, Purpose::Writing)?, self.word_type());
        let register: Option<Value> = self.one_in(4).then(|| self.value(&ty, 1));
        let mut word = Value::zero(&ty);
        for (offset, shift) in self.byte_order(&ty) {
            let byte: Value = if let Some(register) = &register {
                let moved: Value = self.with_number("lshr", register, 8 * offset);
                self.with_number("and", &moved, 255)
            } else {
                let place: Region = self.at_offset(&region, offset);
                let (byte, extension) = (self.load(&I8, &place), if self.one_in(30) { "sext" } else { "zext" });
                self.cast(extension, &byte, &ty)
            };
            self.interfere(&region);
            let (moved, operation) = (self.with_number("shl", &byte, shift), self.pick(&["or", "or", "add", "xor"]));
            word = self.binary(operation, &word, &moved);
        }
        Some(word)
    }

    fn split_into_bytes(&mut self) -> Option<Value> {
        let (region, ty): (Region, Type) = (self.place(8, Purpose::Writing)?, self.word_type());
        let word: Value = self.value(&ty, 1);
        for (offset, shift) in self.byte_order(&ty) {
            let (moved, place) = (self.with_number("lshr", &word, shift), self.at_offset(&region, offset));
            let byte: Value = self.cast("trunc", &moved, &I8);
            self.store(&byte, &place);
            self.interfere(&region);
        }
        let place: Region = self.within(&region, 1);
        Some(self.load(&I8, &place))
    }

    fn local_table(&mut self) -> Option<Value> {
        let is_constant = |region: &&Region| region.reach == Reach::Global && !region.is_writable;
        let source: Region = self.rng.choice(self.regions.iter().filter(is_constant).cloned().collect::<Vec<_>>())?;
        let table: Region = self.allocate(source.size, Reach::Statement);
        self.transfer("memcpy", &table, &source, &Value::new(&I64, source.size));
        self.interfere(&table);
        let index = self.bounded_index(table.size - 1);
        let place: Region = self.at_index(&table, &index, 1, table.size - 1);
        Some(self.load(&I8, &place))
    }

    /// Rounds on narrow variables, computed in a wider type.
    fn rounds(&mut self) -> Option<Value> {
        let (ty, wide): (Type, Type) = self.pick(&[(I8, I32), (Type::Int(16), I32), (I32, I64), (I64, I64)]);
        let mut state: Vec<Value> = (0..3).map(|_| self.value(&ty, 1)).collect();
        for _ in 0..self.rng.u32(1..10) {
            let extension: &str = self.pick(&["zext", "zext", "zext", "sext"]);
            let mut sum: Value = self.resize(extension, &state[0], &wide);
            for _ in 0..self.rng.u32(1..5) {
                let term: Value = if self.one_in(4) { self.constant(&ty) } else { self.pick(&state) };
                let (term, amount): (Value, u32) = (self.resize(extension, &term, &wide), self.rng.u32(1..ty.bits()));
                sum = match self.pick(&["add", "add", "add", "xor", "xor", "and", "or", "sub", "shl", "lshr", "rotate"])
                {
                    shift @ ("shl" | "lshr") => self.with_number(shift, &sum, amount),
                    "rotate" => {
                        let up: Value = self.with_number("shl", &sum, amount);
                        let down: Value = self.with_number("lshr", &sum, ty.bits() - amount);
                        self.binary("or", &up, &down)
                    }
                    operation => self.binary(operation, &sum, &term),
                };
            }
            state[2] = self.resize("zext", &sum, &ty);
            state.rotate_right(1);
        }
        state.into_iter().next()
    }
}
