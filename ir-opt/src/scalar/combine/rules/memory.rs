//! Loads of what is known to be there, and stores of what is there already.

use ir_core::{Flags, Inst, Op, Type, Value};

use super::Combiner;
use crate::facts::Subject;
use crate::facts::alias::{Location, access_of, reads_constant_memory};
use crate::rewrite::prepare_merge;
use crate::scalar::combine::memory::{Content, Point};

impl Combiner<'_> {
    /// The value of an earlier load or store that a load would give again.
    pub(in crate::scalar::combine) fn reuse_load(&mut self, load: Inst) -> Option<Value> {
        let (address, ty) = self.plain_access(load)?;
        let known: Option<Content> = self
            .scratch
            .memory
            .latest(address)
            .filter(|content| self.can_convert(content.value, ty) && self.still_holds(content, load));
        let Some(content) = known else {
            let chosen: Option<Value> = self.choose_among_known(load, address, ty);
            self.record(address, chosen.unwrap_or(load.into()), chosen.is_none().then_some(load));
            return chosen;
        };
        if let Some(earlier) = content.load {
            prepare_merge(self.context, self.body, earlier, load);
        }
        let cast: Op = match (self.type_of(content.value), ty) {
            (Type::PTR, _) => Op::PtrToInt,
            (_, Type::PTR) => Op::IntToPtr,
            // Only the bytes that this load reads are known to be unchanged, so the entry stays as old as it is.
            (from, _) if from != ty && from.is_int() && ty.is_int() => {
                return self.make_cast(Op::Trunc, ty, content.value);
            }
            _ => Op::BitCast,
        };
        self.record(address, content.value, content.load);
        self.make_cast(cast, ty, content.value)
    }

    /// `*(c ? p : q)  =>  c ? *p : *q`, if both are known, as after `std::max` has compared them.
    fn choose_among_known(&mut self, load: Inst, address: Value, ty: Type) -> Option<Value> {
        let (Op::Select, &[condition, first, second]) = self.parts(address) else { return None };
        (self.powers.creates && (super::is_register_width(ty) || ty == Type::PTR)).then_some(())?;
        let [first, second] = [first, second].map(|address| {
            let content: Content = self.scratch.memory.latest(address)?;
            let location = Location::new(self.context, self.body, address, self.context.store_size_of(ty));
            let is_current: bool = self.can_convert(content.value, ty)
                && self.type_of(content.value) == ty
                && self.is_unwritten_since(content.point, &location);
            is_current.then_some(content)
        });
        let contents: [Content; 2] = [first?, second?];
        for earlier in contents.iter().filter_map(|content| content.load) {
            prepare_merge(self.context, self.body, earlier, load);
        }
        self.make(Op::Select, ty, Flags::NONE, &[condition, contents[0].value, contents[1].value])
    }

    pub(super) fn store(&mut self, store: Inst) -> Option<Value> {
        let (address, _) = self.plain_access(store)?;
        let value: Value = self.body.operands(store)[0];
        let known: Option<Content> = self.scratch.memory.latest(address).filter(|content| content.value == value);
        if self.context.is_undef_or_poison(value) || known.is_some_and(|content| self.still_holds(&content, store)) {
            self.remove(store);
        } else {
            self.store_together(store);
        }
        None
    }

    /// Whether an earlier load could be done again here, with the same result.
    pub(super) fn can_repeat(&mut self, load: Inst) -> bool {
        let known: Option<Content> = self.scratch.memory.latest(self.body.operands(load)[0]);
        (known.filter(|content| self.powers.reuses && content.value == load.into()))
            .zip(Location::accessed_by(self.context, self.body, load))
            .is_some_and(|(content, location)| self.is_unwritten_since(content.point, &location))
    }

    pub(in crate::scalar::combine) fn record_store(&mut self, store: Inst) {
        if let Some((address, _)) = self.plain_access(store) {
            self.record(address, self.body.operands(store)[0], None);
        }
    }

    pub(super) fn plain_access(&self, inst: Inst) -> Option<(Value, Type)> {
        access_of(self.context, self.body, inst)
            .filter(|_| self.body[inst].op.access().is_some_and(|access| access.is_plain()))
    }

    fn record(&mut self, address: Value, value: Value, load: Option<Inst>) {
        let (content, depth) = (Content { value, load, point: self.scratch.memory.here(self.block) }, self.depth());
        self.scratch.memory.record(address, content, depth);
    }

    /// Whether a load of type `ty` from where `value` lies is one cast of it.
    fn can_convert(&self, value: Value, ty: Type) -> bool {
        let from: Type = self.type_of(value);
        let is_plain = |ty: Type| super::is_register_width(ty) || matches!(ty, Type::FLOAT | Type::DOUBLE | Type::PTR);
        let (from_bits, bits): (u32, u32) = (self.context.scalar_bits(from), self.context.scalar_bits(ty));
        let is_prefix: bool =
            from.is_int() && ty.is_int() && from_bits > bits && !self.context.data_layout().big_endian;
        let is_cast: bool =
            is_plain(from) && is_plain(ty) && (is_prefix || (from_bits == bits && (from.is_int() || ty.is_int())));
        value.as_inst().is_none_or(|inst| !self.body.is_removed(inst))
            && (from == ty || (is_cast && self.powers.creates))
    }

    /// Whether nothing since `content` was seen may have written what `access` reads or writes.
    fn still_holds(&mut self, content: &Content, access: Inst) -> bool {
        let subject = Subject { module: self.module, function: self.function, body: self.body };
        let Some(mut location) = Location::accessed_by(self.context, self.body, access) else { return false };
        if matches!(self.body[access].op, Op::Store(_)) {
            // A store may change the type of what it overwrites.
            location = location.untyped();
        } else if reads_constant_memory(subject, access, &location) {
            return true;
        }
        self.is_unwritten_since(content.point, &location)
    }

    fn is_unwritten_since(&mut self, start: Point, location: &Location) -> bool {
        let subject = Subject { module: self.module, function: self.function, body: self.body };
        let (here, is_global): (Point, bool) = (self.scratch.memory.here(self.block), self.powers.is_global);
        self.scratch.memory.all_writes_between(self.cfg, start, here, |aliases, write| {
            subject.body.is_removed(write) || (is_global && !aliases.may_write(subject, write, location))
        })
    }
}
