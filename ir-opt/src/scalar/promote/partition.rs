//! Decides into which pieces each slot is cut.
//!
//! The loads and stores of a slot give it fields, which spread along copies to the slots that it is copied to or from.
//! A slot is cut at every edge of a field or a copy, except inside a field that is better kept whole, such as a
//! pointer. Bytes that are only ever copied become integers if they are few, and otherwise stay in memory.

use std::ops::Range;

use ir_core::{Body, Context, Type, Value};
use smallvec::SmallVec;

use super::slots::{Slot, SlotUse, Slots, UseKind};

/// The most scalars in an aggregate whose load or store is taken apart.
const MAX_LEAVES: usize = 32;
/// The most bytes in a row without a type that become integers.
const MAX_UNTYPED_BYTES: u32 = 32;
/// The most pieces that one copy or fill is turned into.
const MAX_PIECES_PER_COPY: usize = 64;
/// Fields spread along this many copies that point against the order of the slots, and any number that point with it.
const MAX_SPREADING_ROUNDS: usize = 4;
const WORD_BYTES: u32 = 8;

/// Bytes of a slot that get a slot of their own.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u32,
    pub end: u32,
    /// The type of the value that it becomes; `None` if it stays in memory.
    pub ty: Option<Type>,
}

/// Bytes that are loaded or stored as one scalar or vector.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    start: u32,
    end: u32,
    ty: Type,
    is_loaded: bool,
    is_stored: bool,
}

impl Field {
    /// An integer that is only stored or only loaded is most likely a struct on its way through a register.
    fn stays_whole(&self) -> bool {
        let fits_word: bool = self.end - self.start <= WORD_BYTES;
        if self.ty.is_int() || (self.ty.is_vector() && fits_word) {
            self.is_loaded && self.is_stored && fits_word
        } else {
            true
        }
    }
}

#[derive(Default)]
struct Partition {
    is_wanted: bool,
    /// In order of start and end.
    fields: Vec<Field>,
    pieces: Vec<Piece>,
}

/// `size` bytes are copied between these offsets of these slots.
#[derive(Clone, Copy)]
struct Link {
    ends: [(usize, u32); 2],
    size: u32,
}

#[derive(Default)]
pub(super) struct Partitions {
    by_slot: Vec<Partition>,
    links: Vec<Link>,
    /// Each edge of a field or a copy, with the changes there in how many accesses, and whole fields, are open.
    edges: Vec<(u32, i32, i32)>,
}

/// A scalar or vector inside a value: its offset, its type, and the indices that lead to it.
pub(super) type Leaf = (u32, Type, SmallVec<[Value; 2]>);

/// The leaves of a value of type `ty`, if they are few and each can be converted to an integer.
pub(super) fn leaves(context: &Context, ty: Type) -> Option<SmallVec<[Leaf; 2]>> {
    let mut found: SmallVec<[Leaf; 2]> = SmallVec::new();
    let mut pending: SmallVec<[Leaf; 2]> = smallvec::smallvec![(0, ty, SmallVec::new())];
    for _ in 0..2 * MAX_LEAVES {
        let Some((offset, ty, path)) = pending.pop() else { return Some(found) };
        if !ty.is_aggregate() {
            let packs_into_bytes =
                |(element, _): (Type, u32)| !element.is_ptr() && context.scalar_bits(element).is_multiple_of(8);
            let is_convertible: bool = ty.is_int()
                || ty.is_float()
                || ty == Type::PTR
                || context.fixed_vector(ty).is_some_and(packs_into_bytes);
            found.push(is_convertible.then_some((offset, ty, path))?);
            continue;
        }
        for index in (0..context.member_count(ty).filter(|&count| count <= MAX_LEAVES as u64)?).rev() {
            let path = path.iter().copied().chain([context.int(Type::I32, index as i64).into()]).collect();
            pending.push((offset + context.member_offset(ty, index)? as u32, context.member_type(ty, index)?, path));
        }
    }
    None
}

/// The type that a load gives or a store takes.
pub(super) fn accessed_type(context: &Context, body: &Body, access: &SlotUse) -> Type {
    match access.kind {
        UseKind::Store => body.value_type(context, body.operands(access.inst)[0]),
        _ => body[access.inst].ty,
    }
}

impl Partitions {
    pub fn plan(&mut self, context: &Context, body: &Body, slots: &Slots) {
        self.by_slot.resize_with(self.by_slot.len().max(slots.iter().len()), Partition::default);
        for (partition, (slot, uses)) in self.by_slot.iter_mut().zip(slots.iter()) {
            partition.is_wanted = slot.is_understood()
                && (slot.has_partial_use || slot.ty.is_aggregate())
                && !context.data_layout().big_endian
                && partition.find_fields(context, body, slot, uses).is_some();
        }
        self.spread_fields(body, slots);
        for (partition, (slot, uses)) in self.by_slot.iter_mut().zip(slots.iter()) {
            if partition.is_wanted {
                partition.cut(uses, &mut self.edges);
                partition.is_wanted = partition.is_worthwhile(slot, uses);
            }
        }
    }

    /// The pieces of a slot in order, if it is to be split. Nothing reads the bytes that are in no piece.
    pub fn pieces(&self, slot: usize) -> Option<&[Piece]> {
        let partition: &Partition = &self.by_slot[slot];
        partition.is_wanted.then_some(&partition.pieces)
    }

    fn spread_fields(&mut self, body: &Body, slots: &Slots) {
        self.links.clear();
        for (target, (_, uses)) in slots.iter().enumerate().filter(|&(index, _)| self.by_slot[index].is_wanted) {
            for copy in uses.iter().filter(|found| found.kind == UseKind::CopyTo) {
                if let Some(source) =
                    slots.place(body.operands(copy.inst)[1]).filter(|source| self.by_slot[source.slot].is_wanted)
                {
                    self.links.push(Link {
                        ends: [(target, copy.offset), (source.slot, source.offset as u32)],
                        size: copy.size,
                    });
                }
            }
        }
        for _ in 0..MAX_SPREADING_ROUNDS {
            let mut grew: bool = false;
            for &Link { ends: [first, second], size } in self.links.iter().chain(self.links.iter().rev()) {
                for ((from, from_start), (to, to_start)) in [(first, second), (second, first)] {
                    let [from, to] = self.by_slot.get_disjoint_mut([from, to]).expect("a slot is not copied to itself");
                    grew |= to.adopt(&from.fields, from_start..from_start + size, to_start);
                }
            }
            if !grew {
                break;
            }
        }
    }
}

impl Partition {
    fn find_fields(&mut self, context: &Context, body: &Body, slot: &Slot, uses: &[SlotUse]) -> Option<()> {
        self.fields.clear();
        for access in uses.iter().filter(|found| slot.is_read && matches!(found.kind, UseKind::Load | UseKind::Store)) {
            let is_loaded: bool = access.kind == UseKind::Load;
            for (offset, ty, _) in leaves(context, accessed_type(context, body, access)).filter(|_| slot.size > 0)? {
                let start: u32 = access.offset + offset;
                let end: u32 = start + context.store_size_of(ty)? as u32;
                self.fields.push(Field { start, end, ty, is_loaded, is_stored: !is_loaded });
            }
        }
        self.fields.sort_by_key(|field| (field.start, field.end));
        self.fields.dedup_by(|later, earlier| earlier.absorb(later).is_some());
        Some(())
    }

    /// Adds those of `fields` that lie in `range`, moved so that the range begins at `start`. True if that is news.
    fn adopt(&mut self, fields: &[Field], range: Range<u32>, start: u32) -> bool {
        if fields.len().max(self.fields.len()) > MAX_PIECES_PER_COPY {
            return false;
        }
        let mut grew: bool = false;
        for field in fields.iter().filter(|field| range.start <= field.start && field.end <= range.end) {
            let moved =
                Field { start: field.start - range.start + start, end: field.end - range.start + start, ..*field };
            let index: usize = self.fields.partition_point(|own| (own.start, own.end) < (moved.start, moved.end));
            grew |= self.fields.get_mut(index).and_then(|own| own.absorb(&moved)).unwrap_or_else(|| {
                self.fields.insert(index, moved);
                true
            });
        }
        grew
    }

    fn cut(&mut self, uses: &[SlotUse], edges: &mut Vec<(u32, i32, i32)>) {
        edges.clear();
        for field in &self.fields {
            edges.extend([(field.start, 1, 0), (field.end, -1, 0)]);
            if field.stays_whole() {
                edges.extend([(field.start + 1, 0, 1), (field.end, 0, -1)]);
            }
        }
        for copy in uses.iter().filter(|found| found.kind == UseKind::CopyFrom) {
            edges.extend([(copy.offset, 1, 0), (copy.offset + copy.size, -1, 0)]);
        }
        edges.sort_unstable();
        self.pieces.clear();
        let (mut start, mut open, mut open_whole): (Option<u32>, i32, i32) = (None, 0, 0);
        let mut next_field: usize = 0;
        let mut reach: u32 = 0;
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            let position: u32 = group[0].0;
            open += group.iter().map(|edge| edge.1).sum::<i32>();
            open_whole += group.iter().map(|edge| edge.2).sum::<i32>();
            if open_whole > 0 {
                continue;
            }
            if let Some(start) = start {
                let inside: Range<usize> = next_field..self.fields.partition_point(|field| field.start < position);
                self.add_pieces(start..position, inside.clone(), reach > start);
                reach = self.fields[inside.clone()].iter().map(|field| field.end).fold(reach, u32::max);
                next_field = inside.end;
            }
            start = (open > 0).then_some(position);
        }
    }

    /// Adds the pieces for `bytes`, in which the fields `inside` start, and into which an earlier one may reach.
    fn add_pieces(&mut self, bytes: Range<u32>, inside: Range<usize>, is_reached_into: bool) {
        let Range { mut start, end } = bytes;
        let fields: &[Field] = &self.fields[inside];
        let exact: Option<Type> =
            fields.iter().find(|field| (field.start, field.end) == (start, end)).map(|field| field.ty);
        let is_typed: bool = is_reached_into || !fields.is_empty();
        if !is_typed && end - start <= MAX_UNTYPED_BYTES {
            while start < end {
                let size: u32 = 1 << (end - start).ilog2().min(WORD_BYTES.ilog2()).min(start.trailing_zeros());
                self.pieces.push(Piece { start, end: start + size, ty: Some(Type::int(8 * size)) });
                start += size;
            }
            return;
        }
        // A type that does not fill its bytes, such as `i1`, can't hold what a copy brings.
        let exact: Option<Type> = exact.filter(|ty| ty.int_bits().is_none_or(|bits| bits.is_multiple_of(8)));
        let ty: Option<Type> = match end - start {
            size @ ..=WORD_BYTES => exact.or(Some(Type::int(8 * size))),
            _ => exact.filter(|ty| (fields.len() == 1 || ty.is_vector()) && !is_reached_into),
        };
        self.pieces.push(Piece { start, end, ty });
    }

    fn is_worthwhile(&self, slot: &Slot, uses: &[SlotUse]) -> bool {
        let mut bulk =
            uses.iter().filter(|found| matches!(found.kind, UseKind::Fill | UseKind::CopyFrom | UseKind::CopyTo));
        let piece_count = |found: &SlotUse| overlapping(&self.pieces, found.offset..found.offset + found.size).len();
        !slot.is_read
            || (self.pieces.iter().any(|piece| piece.ty.is_some())
                && bulk.all(|found| piece_count(found) <= MAX_PIECES_PER_COPY))
    }
}

impl Field {
    /// Takes in a field of the same bytes, and says whether that changed this one. A pointer's type wins.
    fn absorb(&mut self, other: &Field) -> Option<bool> {
        let before: Field = *self;
        ((self.start, self.end) == (other.start, other.end)).then(|| {
            self.ty = if other.ty.is_ptr() { other.ty } else { self.ty };
            self.is_loaded |= other.is_loaded;
            self.is_stored |= other.is_stored;
            *self != before
        })
    }
}

/// The indices of the pieces that share a byte with `bytes`.
pub(super) fn overlapping(pieces: &[Piece], bytes: Range<u32>) -> Range<usize> {
    let first: usize = pieces.partition_point(|piece| piece.end <= bytes.start);
    first..if bytes.is_empty() { first } else { pieces.partition_point(|piece| piece.start < bytes.end) }
}
