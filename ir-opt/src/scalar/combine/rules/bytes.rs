//! Words that are put together from bytes, or taken apart into them: one load, store or `bswap` does the same.
//!
//! ```text
//! p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]      =>      bswap(load i32 p)
//! p[0] = x; p[1] = x >> 8                         =>      store i16 x, p
//! ```

use ir_core::{Access, Attachments, Flags, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::{Binary, Combiner, is_register_width};
use crate::facts::pointer::split_pointer;

const MAX_DEPTH: u32 = 14;
/// How far before a store the others of its word are looked for.
const MAX_INSTS_SCANNED: usize = 48;

/// Byte `index` of `source`, counted from the least significant.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    source: Value,
    index: u8,
}

/// The bytes of an integer from the least significant up, where `None` is zero.
type Bytes = [Option<Byte>; 8];

/// Bytes that lie side by side somewhere.
#[derive(Clone, Copy)]
struct Run {
    lowest: i64,
    length: usize,
    is_reversed: bool,
}

impl Run {
    /// The run that has these places in this order, if it is as long as a register.
    fn of(places: &[i64]) -> Option<Self> {
        let (&first, &last) = (places.first()?, places.last()?);
        let step: i64 = if first < last { 1 } else { -1 };
        let is_regular: bool = places.windows(2).all(|pair| pair[0].checked_add(step) == Some(pair[1]));
        let run = Self { lowest: first.min(last), length: places.len(), is_reversed: step < 0 };
        (is_regular && matches!(run.length, 2 | 4 | 8)).then_some(run)
    }

    /// The run that these bytes are in one value.
    fn in_one_value(bytes: &[Byte]) -> Option<Self> {
        let places: SmallVec<[i64; 8]> = bytes.iter().map(|byte| byte.index.into()).collect();
        Self::of(&places).filter(|_| bytes.iter().all(|byte| byte.source == bytes[0].source))
    }

    fn ty(self) -> Type {
        Type::int(8 * self.length as u32)
    }
}

impl Combiner<'_> {
    /// The `or`, `xor` or sum of bytes that make up a word.
    pub(super) fn join_bytes(&mut self, Binary { ty, left, right, .. }: Binary) -> Option<Value> {
        let may_have_zeros = |value: Value| matches!(self.parts(value).0, Op::Shl | Op::LShr | Op::And | Op::ZExt);
        if !(may_have_zeros(left) || may_have_zeros(right)) || !is_register_width(ty) || !self.powers.creates {
            return None;
        }
        let all: Bytes = self.bytes_of_both(left, right, 0)?;
        let start: usize = all.iter().position(Option::is_some)?;
        let bytes: SmallVec<[Byte; 8]> = all.into_iter().flatten().collect();
        all[start..start + bytes.len()].iter().all(Option::is_some).then_some(())?;
        let word: Value = match Run::in_one_value(&bytes) {
            Some(run) if run.is_reversed && run.length > 2 => self.extract(bytes[0].source, run)?,
            Some(_) => return None,
            None => self.load_together(&bytes)?,
        };
        let extended: Value = self.make_cast(Op::ZExt, ty, word)?;
        self.make_with_number(Op::Shl, Flags::NONE, extended, 8 * start as u64)
    }

    /// One load for bytes that several have brought from neighbouring addresses.
    fn load_together(&mut self, bytes: &[Byte]) -> Option<Value> {
        let loads =
            bytes.iter().map(|byte| byte.source.as_inst().filter(|&it| matches!(self.body[it].op, Op::Load(_))));
        let loads: SmallVec<[Inst; 8]> = loads.collect::<Option<_>>()?;
        let base: Value = self.place_of(loads[0])?.0;
        let place = |(&load, byte): (&Inst, &Byte)| {
            self.place_of(load).filter(|place| place.0 == base)?.1.checked_add(byte.index.into())
        };
        let run = Run::of(&loads.iter().zip(bytes).map(place).collect::<Option<SmallVec<[i64; 8]>>>()?)?;
        let first: Inst = *loads.iter().find(|&&load| self.place_of(load) == Some((base, run.lowest)))?;
        loads.iter().all(|&load| self.can_repeat(load)).then_some(())?;
        let (access, address) = (self.body[first].op.access()?, self.body.operands(first)[0]);
        let word: Value = self.make(Op::Load(Access::plain(access.align)), run.ty(), Flags::NONE, &[address])?;
        self.reorder(word, run)
    }

    /// Makes `last` also write what the stores just before it do, if together they write one word of a value.
    pub(super) fn store_together(&mut self, last: Inst) -> Option<()> {
        let value: Value = self.body.operands(last)[0];
        (self.powers.creates && self.powers.reuses && self.unary(value, Op::Trunc).is_some()).then_some(())?;
        let base: Value = self.place_of(last)?.0;
        let touches_nothing = |inst: Inst| {
            self.body.is_removed(inst)
                || (self.module.is_removable(self.body, inst)
                    && !self.module.may_read(self.body, inst)
                    && !self.module.may_write(self.body, inst))
        };
        let earlier = self.scratch.kept.iter().rev().take(MAX_INSTS_SCANNED).copied();
        let mut stores: SmallVec<[(Inst, i64); 8]> = SmallVec::new();
        let mut written: SmallVec<[(i64, Byte); 16]> = SmallVec::new();
        let mut widest: Option<(usize, Value, Run)> = None;
        for store in [last].into_iter().chain(earlier.filter(|&inst| !touches_nothing(inst))) {
            let Some(bytes) = self.bytes_stored(store, base).filter(|_| written.len() < 8) else { break };
            stores.push((store, bytes[0].0));
            written.extend(bytes);
            written.sort_by_key(|&(place, _)| place);
            let (places, bytes): (SmallVec<[i64; 16]>, SmallVec<[Byte; 16]>) = written.iter().copied().unzip();
            let run: Option<Run> = Run::of(&places).and(Run::in_one_value(&bytes)).filter(|_| stores.len() > 1);
            widest = run.map(|run| (stores.len(), bytes[0].source, run)).or(widest);
        }
        let (count, source, run) = widest?;
        let (first, _) = *stores[..count].iter().min_by_key(|&&(_, place)| place)?;
        let (access, address) = (self.body[first].op.access()?, self.body.operands(first)[1]);
        let word: Value = self.extract(source, run)?;
        self.rewrite(last, Op::Store(Access::plain(access.align)), Flags::NONE, &[word, address]);
        self.body.notes_mut(last).attachments = Attachments::NONE;
        stores[1..count].iter().for_each(|&(store, _)| self.remove(store));
        Some(())
    }

    /// If `inst` stores bytes of values at a constant distance from `base`, each with its distance.
    fn bytes_stored(&self, inst: Inst, base: Value) -> Option<SmallVec<[(i64, Byte); 8]>> {
        let (Op::Store(_), &[value, _]) = self.parts(inst.into()) else { return None };
        let (_, offset) = self.place_of(inst).filter(|place| place.0 == base)?;
        let bytes = (0..).zip(self.bytes_of(value, 0)?).take(self.byte_count(value)?);
        bytes.map(|(index, byte)| offset.checked_add(index).zip(byte)).collect()
    }

    /// The base and the offset of a plain load or store, where the least significant byte comes first.
    fn place_of(&self, access: Inst) -> Option<(Value, i64)> {
        let (address, _) = self.plain_access(access).filter(|_| !self.context.data_layout().big_endian)?;
        Some(split_pointer(self.context, self.body, address))
    }

    fn extract(&mut self, source: Value, run: Run) -> Option<Value> {
        let shifted: Value = self.make_with_number(Op::LShr, Flags::NONE, source, 8 * run.lowest as u64)?;
        let word: Value = self.make_cast(Op::Trunc, run.ty(), shifted)?;
        self.reorder(word, run)
    }

    fn reorder(&mut self, word: Value, run: Run) -> Option<Value> {
        if run.is_reversed { self.make_intrinsic(Intrinsic::BSwap, &[word]) } else { Some(word) }
    }

    fn byte_count(&self, value: Value) -> Option<usize> {
        Some(self.type_of(value)).filter(|&ty| is_register_width(ty))?.int_bits().map(|bits| bits as usize / 8)
    }

    /// Where the bytes of an integer come from, as far back as they are only moved and cleared.
    fn bytes_of(&self, value: Value, depth: u32) -> Option<Bytes> {
        let count: usize = self.byte_count(value).filter(|_| !value.is_constant())?;
        let moved: Option<Bytes> = (depth < MAX_DEPTH).then(|| self.moved_bytes(value, count, depth + 1)).flatten();
        let mut bytes: Bytes =
            moved.unwrap_or_else(|| std::array::from_fn(|index| Some(Byte { source: value, index: index as u8 })));
        bytes[count..].fill(None);
        Some(bytes)
    }

    fn moved_bytes(&self, value: Value, count: usize, depth: u32) -> Option<Bytes> {
        let whole_bytes = |amount: Value| {
            self.number(amount).filter(|bits| bits % 8 == 0 && bits / 8 < count as u64).map(|bits| bits as usize / 8)
        };
        // The bytes of `x`, each taken from the index that `origin` gives.
        let pick = |x: Value, origin: &dyn Fn(usize) -> Option<usize>| {
            let bytes: Bytes = self.bytes_of(x, depth)?;
            Some(std::array::from_fn(|index| *bytes.get(origin(index)?)?))
        };
        match self.parts(value) {
            (Op::ZExt | Op::Trunc, &[x]) => self.bytes_of(x, depth),
            (Op::Shl, &[x, amount]) if let Some(by) = whole_bytes(amount) => pick(x, &|index| index.checked_sub(by)),
            (Op::LShr, &[x, amount]) if let Some(by) = whole_bytes(amount) => pick(x, &|index| Some(index + by)),
            (Op::And, &[x, mask]) => {
                let mask: [u8; 8] = self.number(mask)?.to_le_bytes();
                mask.iter().all(|byte| matches!(byte, 0 | 0xff)).then_some(())?;
                pick(x, &|index| (mask[index] != 0).then_some(index))
            }
            (Op::Or | Op::Xor | Op::Add, &[x, y]) if self.has_one_use(value) => self.bytes_of_both(x, y, depth),
            _ => match self.intrinsic(value)? {
                (Intrinsic::BSwap, &[x]) => pick(x, &|index| (count - 1).checked_sub(index)),
                (Intrinsic::FShl, &[x, y, amount]) if let Some(by) = whole_bytes(amount).filter(|_| x == y) => {
                    pick(x, &|index| Some((index + count - by) % count))
                }
                _ => None,
            },
        }
    }

    /// The bytes of two integers together, if in each place one of them is zero.
    fn bytes_of_both(&self, left: Value, right: Value, depth: u32) -> Option<Bytes> {
        let right: Bytes = self.bytes_of(right, depth)?;
        // Chains lean to the left, so this spares a walk down most of them.
        right[..self.byte_count(left)?].contains(&None).then_some(())?;
        let left: Bytes = self.bytes_of(left, depth)?;
        let is_disjoint: bool = left.iter().zip(right).all(|(left, right)| left.and(right).is_none());
        is_disjoint.then(|| std::array::from_fn(|index| left[index].or(right[index])))
    }
}
