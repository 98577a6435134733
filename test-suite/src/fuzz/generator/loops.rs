//! Counted loops, and the array accesses that follow their counters.

use super::Generator;
use super::builder::{Label, Value};
use super::memory::{Purpose, Region};
use crate::fuzz::types::{I32, I64, Type};

/// No place in a function runs more often in one call.
const MAX_ROUNDS: u32 = 200;

/// An integer of at least 8 bits that is between 0 and `most`.
#[derive(Clone)]
pub struct Index {
    pub value: Value,
    pub most: u32,
}

/// `for (counter = start; counter predicate bound; counter += step)`
pub struct Count {
    start: Value,
    predicate: &'static str,
    bound: Value,
    step: i32,
    /// The flags of the step.
    flags: &'static str,
    /// The counter is an [`Index`] up to this, in the body.
    most: Option<u32>,
}

impl Generator<'_> {
    /// How many rounds a loop here may have, if that is enough for one.
    pub(super) fn affordable_rounds(&mut self, wanted: u32) -> Option<u32> {
        Some(self.rng.u32(2..=wanted).max(self.rng.u32(..=wanted)).min(MAX_ROUNDS / self.frame.scope.rounds))
            .filter(|&rounds| rounds > 1)
    }

    /// A computed index up to `most`, which is made smaller if an `i8` could not hold it.
    pub(super) fn bounded_index(&mut self, most: u32) -> Index {
        let (ty, most): (Type, u32) = (self.counter_type(), most.min(100));
        let any: Value = self.value(&ty, 0);
        Index { value: self.below(&any, most + 1), most }
    }

    /// `region` from `step * (index + c)` on, where the sum is at most `most`.
    pub(super) fn at_index(&mut self, region: &Region, index: &Index, step: u32, most: u32) -> Region {
        let extra: u32 = if self.one_in(3) { self.rng.u32(..=(most - index.most).min(3)) } else { 0 };
        let mut value: Value = index.value.clone();
        if extra > 0 {
            let operation: &str = self.pick(&["add", "add nsw", "add nuw", "add nuw nsw"]);
            value = self.with_number(operation, &value, extra);
        }
        if !self.one_in(6) {
            let extension: &str = self.pick(&["sext", "sext", "zext", "zext nneg"]);
            value = self.resize(extension, &value, &I64);
        }
        let (base, flags): (&Value, &str) = (&region.address, self.forward_flags());
        let operands: String = match self.rng.u32(..5) {
            0 if value.ty == I64 => format!("i8, {base}, {}", self.with_number("shl", &value, step.ilog2())),
            0..=2 => format!("i{}, {base}, {value}", 8 * step),
            _ => format!("[{} x i{}], {base}, i64 0, {value}", most + 1, 8 * step),
        };
        let address: Value = self.emit(&Type::Ptr, format!("getelementptr {flags} {operands}"));
        region.part(address, step, step * (index.most + extra))
    }

    pub(super) fn counted_loop(&mut self) {
        let Some(rounds) = self.affordable_rounds(18) else { return };
        let count: Count = if self.one_in(4) { self.wrapping_count(rounds) } else { self.index_count(rounds) };
        self.repeat(&count, rounds, |this, _| this.block_of_statements());
    }

    /// A loop that fills, copies or sums an array, by an index or with moving pointers.
    pub(super) fn array_loop(&mut self) {
        let Some(rounds) = self.affordable_rounds(11) else { return };
        let element = Type::Int(self.pick(&[8, 8, 16, 32, 32, 64]));
        let (step, count): (u32, Count) = (element.bits() / 8, self.index_count(rounds));
        let size: u32 = step * (rounds + 1);
        let (Some(target), Some(source)) = (self.place(size, Purpose::Writing), self.place(size, Purpose::Reading))
        else {
            return;
        };
        let filler: Value =
            if self.rng.bool() { Value::new(&element, self.rng.i32(-1..1)) } else { self.operand(&element, 0) };
        let work = |this: &mut Self, target: &Region, source: &Region| match this.rng.u32(..5) {
            0 | 1 => this.store(&filler, target),
            kind => {
                let value: Value = this.load(&element, source);
                if kind == 2 { this.accumulate(&value) } else { this.store(&value, target) }
            }
        };
        if self.rng.bool() {
            return self.repeat(&count, rounds, |this, counter| {
                let index = Index { value: counter.clone(), most: rounds };
                let [target, source] = [&target, &source].map(|array| this.at_index(array, &index, step, rounds));
                work(this, &target, &source);
            });
        }
        let length: Index = self.bounded_index(rounds);
        let bound: Value =
            self.emit(&Type::Ptr, format!("getelementptr {element}, {}, {}", target.address, length.value));
        let (predicate, flags) = (self.pick(&["ne", "ult"]), self.forward_flags());
        let count = Count { start: target.address.clone(), predicate, bound, step: step as i32, flags, most: None };
        self.repeat(&count, rounds, |this, cursor| {
            let [at, from] = [cursor, &target.address].map(|pointer| this.cast("ptrtoint", pointer, &I64));
            let offset: Value = this.binary("sub", &at, &from);
            let read: Value = this.emit(&Type::Ptr, format!("getelementptr i8, {}, {offset}", source.address));
            work(this, &target.part(cursor.clone(), step, 0), &source.part(read, step, 0));
        });
    }

    fn counter_type(&mut self) -> Type {
        self.pick(&[Type::Int(8), Type::Int(16), I32, I32, I32, I64, I64])
    }

    /// A counter that stays between 0 and `most`.
    fn index_count(&mut self, most: u32) -> Count {
        let limit: Value = match self.rng.bool() {
            true => Value::new(&self.counter_type(), most),
            false => self.bounded_index(most).value,
        };
        let (low, stride) = (Value::new(&limit.ty, self.pick(&[0, 0, 0, 1, 2])), self.pick(&[1, 1, 1, 2, 3]));
        let (zero, most): (Value, Option<u32>) = (Value::zero(&limit.ty), Some(most));
        let (upward, downward) = (self.pick(&["", "nsw", "nsw", "nuw", "nuw nsw"]), self.pick(&["", "nsw"]));
        let (start, predicate, bound, step, flags) = match self.rng.u32(..6) {
            0 => (zero, "ne", limit, 1, upward),
            1 => (limit, self.pick(&["ne", "ugt"]), zero, -1, downward),
            2 => (limit, self.pick(&["sgt", "sge"]), low, -stride, downward),
            _ => (low, self.pick(&["slt", "slt", "ult", "sle", "ule"]), limit, stride, upward),
        };
        Count { start, predicate, bound, step, flags, most }
    }

    /// Mostly a word that goes up by one, to a computed limit near `most`.
    pub(super) fn plain_count(&mut self, most: u32) -> Count {
        if self.one_in(5) {
            return self.index_count(most);
        }
        let ty: Type = self.pick(&[I32, I64]);
        let any: Value = self.value(&ty, 0);
        let fewer: Value = self.below(&any, most.min(8));
        let bound: Value = self.binary("sub", &Value::new(&ty, most), &fewer);
        let (predicate, flags) = (self.pick(&["ne", "slt", "ult", "sle"]), self.pick(&["", "nsw", "nuw nsw"]));
        Count { start: Value::new(&ty, self.rng.u32(..2)), predicate, bound, step: 1, flags, most: Some(most) }
    }

    /// A counter that starts anywhere, and may wrap on its way.
    fn wrapping_count(&mut self, rounds: u32) -> Count {
        let ty: Type = self.type_that(|ty| matches!(ty, Type::Int(8..))).unwrap_or(I32);
        let (start, step): (Value, i32) = (self.operand(&ty, 0), self.pick(&[1, 1, 1, -1, -1, 2, 3, -4]));
        let bound: Value = self.with_number("add", &start, step * rounds as i32);
        let predicate: &str = match step {
            1 => self.pick(&["ne", "ult", "slt"]),
            -1 => self.pick(&["ne", "ugt", "sgt"]),
            _ => "ne",
        };
        Count { start, predicate, bound, step, flags: "", most: None }
    }

    /// Writes a loop that tests at its top, or before it and at its bottom. The last value of the counter counts too.
    pub(super) fn repeat(&mut self, count: &Count, rounds: u32, body: impl FnOnce(&mut Self, &Value)) {
        let [header, first, latch, done, exit] = self.labels();
        let (counter, next): (Value, Value) = (self.fresh(&count.start.ty), self.fresh(&count.start.ty));
        let is_rotated: bool = self.rng.bool();
        let before: Label = if is_rotated { self.test(count, &count.start, header, exit) } else { self.jump(header) };
        self.begin(header);
        self.define_phi(&counter, &[(count.start.clone(), before), (next.clone(), latch)]);
        if !is_rotated {
            self.test(count, &counter, first, done);
            self.begin(first);
        }
        self.scoped(|this| {
            let scope = &mut this.frame.scope;
            scope.rounds *= rounds + 1;
            scope.exits.extend([latch, exit]);
            scope.indices.extend(count.most.map(|most| Index { value: counter.clone(), most }));
            if counter.ty != Type::Ptr {
                this.offer(&counter);
            }
            body(this, &counter);
        });
        self.fall_into(latch);
        let Count { step, flags, .. } = count;
        match counter.ty {
            Type::Ptr => self.define(&next, format!("getelementptr {flags} i8, {counter}, i64 {step}")),
            _ => self.define(&next, format!("add {flags} {counter}, {step}")),
        }
        let _: Label = if is_rotated { self.test(count, &next, header, done) } else { self.jump(header) };
        self.begin(done);
        if counter.ty != Type::Ptr && self.rng.bool() {
            let last: Value = if is_rotated { self.pick(&[counter, next]) } else { counter };
            self.scoped(|this| this.accumulate(&last));
        }
        self.fall_into(exit);
    }

    fn test(&mut self, count: &Count, counter: &Value, go_on: Label, stop: Label) -> Label {
        let mut holds: Value = match self.one_in(5) {
            true => self.compare(&swapped(count.predicate), &count.bound, counter),
            false => self.compare(count.predicate, counter, &count.bound),
        };
        if !self.one_in(5) {
            return self.branch(&holds, go_on, stop);
        }
        holds = self.with_number("xor", &holds, true);
        self.branch(&holds, stop, go_on)
    }
}

/// The predicate that says the same of operands in the other order.
fn swapped(predicate: &str) -> String {
    if predicate.contains('l') { predicate.replace('l', "g") } else { predicate.replace('g', "l") }
}
