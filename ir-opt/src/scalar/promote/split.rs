//! Gives each piece of a slot its own `alloca`, and rewrites the slot's uses as whole loads and stores of those.
//!
//! An access that spans several pieces, or covers part of one, goes through integers: shifts and masks, little-endian.

use std::ops::Range;

use ir_core::edit::Forwarding;
use ir_core::{
    Align, Allocation, Attr, AttrKind, Body, Context, Flags, Inst, Module, Name, Op, Signature, SignatureData, Type,
    Value,
};
use smallvec::SmallVec;

use super::debug::Declarations;
use super::partition::{Partitions, Piece, accessed_type, leaves, overlapping};
use super::slots::{Slot, SlotUse, Slots, UseKind};
use crate::facts::pointer::argument_alignment;
use crate::rewrite::{Emitter, Insertions};

/// Splits the slots that have pieces, and returns their number.
pub(super) fn split_slots(
    module: &Module,
    body: &mut Body,
    slots: &Slots,
    partitions: &Partitions,
    declarations: &Declarations,
    insertions: &mut Insertions,
    forwarding: &mut Forwarding,
) -> usize {
    let wanted =
        || slots.iter().enumerate().filter_map(|(index, found)| Some((index, found, partitions.pieces(index)?)));
    let mut splitter = Splitter { slots, partitions, allocas: Vec::new(), first_alloca: Vec::new() };
    for (index, (slot, _), pieces) in wanted() {
        splitter.first_alloca.resize(index + 1, splitter.allocas.len());
        for piece in pieces {
            let alloca: Inst = create_alloca(&mut insertions.at(module, body, slot.alloca), slot, piece);
            declarations.note_piece(&module.context, body, slot.alloca, alloca, piece.start..piece.end);
            splitter.allocas.push(alloca);
        }
    }
    for (index, (slot, uses), _) in wanted() {
        for found in uses {
            // A copy between two split slots is listed by both.
            if !body.is_removed(found.inst) {
                let mut emitter: Emitter<'_> = insertions.at(module, body, found.inst);
                if let Some(value) = splitter.rewrite(&mut emitter, index, found) {
                    forwarding.insert(found.inst, value);
                }
                body.remove(found.inst);
            }
        }
        body.remove(slot.alloca);
    }
    wanted().count()
}

fn create_alloca(emitter: &mut Emitter<'_>, slot: &Slot, piece: &Piece) -> Inst {
    let context: &Context = emitter.context;
    let ty: Type = piece.ty.unwrap_or_else(|| context.array_type(Type::I8, (piece.end - piece.start).into()));
    let inherited: Align = alignment_of(emitter.body, slot.alloca).at_offset(piece.start.into());
    let op = Op::Alloca(ty, Allocation::plain(inherited.max(context.align_of(ty))));
    let alloca: Inst = emitter.inst(op, emitter.body[slot.alloca].ty, Flags::NONE, &[context.int(Type::I32, 1).into()]);
    let name: Name = emitter.body.notes(slot.alloca).name;
    if name != Name::NONE {
        let stem: SmallVec<[u8; 32]> = emitter.body.name_bytes(name).into();
        let name: Name = emitter.body.add_name(&[&stem, b".sroa.", itoa::Buffer::new().format(piece.start).as_bytes()]);
        emitter.body.notes_mut(alloca).name = name;
    }
    alloca
}

fn alignment_of(body: &Body, alloca: Inst) -> Align {
    if let Op::Alloca(_, allocation) = body[alloca].op { allocation.align } else { Align::ONE }
}

struct Splitter<'a> {
    slots: &'a Slots,
    partitions: &'a Partitions,
    allocas: Vec<Inst>,
    /// Where each split slot's pieces start in `allocas`.
    first_alloca: Vec<usize>,
}

/// One end of a copy or a fill.
#[derive(Clone, Copy)]
enum End<'a> {
    /// This offset in a split slot.
    Split(Pieces<'a>, u32),
    Memory(Value, Align),
}

impl Splitter<'_> {
    /// Emits what stands for a use of a slot, and returns the value of a load.
    fn rewrite(&self, emitter: &mut Emitter<'_>, slot: usize, found: &SlotUse) -> Option<Value> {
        let context: &Context = emitter.context;
        let pieces: Pieces<'_> = self.pieces(slot).filter(|pieces| !pieces.list.is_empty())?;
        let ty: Type = accessed_type(context, emitter.body, found);
        match found.kind {
            UseKind::Load => {
                let mut whole: Value = context.poison(ty).into();
                for (offset, leaf, path) in leaves(context, ty)? {
                    let part: Value = pieces.read(emitter, found.offset + offset, leaf);
                    whole = if path.is_empty() {
                        part
                    } else {
                        emitter.value(Op::InsertValue, ty, &[&[whole, part], &path[..]].concat())
                    };
                }
                return Some(whole);
            }
            UseKind::Store => {
                let whole: Value = emitter.body.operands(found.inst)[0];
                for (offset, leaf, path) in leaves(context, ty)? {
                    let part: Value = if path.is_empty() {
                        whole
                    } else {
                        emitter.value(Op::ExtractValue, leaf, &[&[whole], &path[..]].concat())
                    };
                    pieces.write(emitter, found.offset + offset, part);
                }
            }
            UseKind::Fill => fill(emitter, pieces, found.offset..found.offset + found.size),
            UseKind::CopyFrom | UseKind::CopyTo => {
                let (target, source): (End<'_>, End<'_>) = (self.end(emitter, 0), self.end(emitter, 1));
                copy(emitter, target, source, found.size);
            }
            UseKind::LifetimeStart | UseKind::Incidental => mark_lifetimes(emitter, pieces, found.kind),
        }
        None
    }

    fn pieces(&self, slot: usize) -> Option<Pieces<'_>> {
        let list: &[Piece] = self.partitions.pieces(slot)?;
        Some(Pieces { list, allocas: &self.allocas[self.first_alloca[slot]..] })
    }

    /// What an argument of the copy that is being rewritten points to.
    fn end(&self, emitter: &Emitter<'_>, argument: usize) -> End<'_> {
        let pointer: Value = emitter.body.operands(emitter.anchor)[argument];
        let split =
            self.slots.place(pointer).and_then(|place| Some(End::Split(self.pieces(place.slot)?, place.offset as u32)));
        split.unwrap_or_else(|| {
            End::Memory(pointer, argument_alignment(emitter.module, emitter.body, emitter.anchor, argument))
        })
    }
}

/// Repeats a lifetime marker for each piece. For one that becomes a value, only the start matters.
fn mark_lifetimes(emitter: &mut Emitter<'_>, pieces: Pieces<'_>, kind: UseKind) {
    let (op @ Op::Call(..), &[_, callee]) = (emitter.body[emitter.anchor].op, emitter.body.operands(emitter.anchor))
    else {
        return;
    };
    for (piece, &alloca) in pieces.list.iter().zip(pieces.allocas) {
        if piece.ty.is_none() || kind == UseKind::LifetimeStart {
            emitter.inst(op, Type::VOID, Flags::NONE, &[alloca.into(), callee]);
        }
    }
}

fn fill(emitter: &mut Emitter<'_>, pieces: Pieces<'_>, bytes: Range<u32>) {
    let byte: Value = emitter.body.operands(emitter.anchor)[1];
    for index in overlapping(pieces.list, bytes.clone()) {
        let piece: Piece = pieces.list[index];
        let (start, end): (u32, u32) = (piece.start.max(bytes.start), piece.end.min(bytes.end));
        if piece.ty.is_none() {
            let (address, align) = pieces.address(emitter, index, start);
            repeat_call(emitter, [address, byte], &[align], end - start);
            continue;
        }
        let ty = Type::int(8 * (end - start));
        let ones: Value =
            emitter.context.int_from_words(ty, &vec![u64::MAX / 0xff; (end - start).div_ceil(8) as usize]).into();
        let wide: Value = emitter.resize(byte, ty);
        let repeated: Value = emitter.value(Op::Mul, ty, &[wide, ones]);
        pieces.write(emitter, start, repeated);
    }
}

/// Copies `size` bytes, in runs that lie within one piece at each end.
fn copy(emitter: &mut Emitter<'_>, target: End<'_>, source: End<'_>, size: u32) {
    let mut done: u32 = 0;
    while done < size {
        let (to, from): (Run, Run) = (target.run_at(done), source.run_at(done));
        let length: u32 = to.length.min(from.length).min(size - done);
        let fitting = |run: Run| run.ty.filter(|_| run.is_start && run.length == length);
        if !to.is_kept || !from.is_kept {
            // Nothing reads these bytes.
        } else if to.ty.is_some() || from.ty.is_some() {
            let value: Value =
                source.read(emitter, done, fitting(from).or(fitting(to)).unwrap_or(Type::int(8 * length)));
            target.write(emitter, done, value);
        } else {
            let ((to, to_align), (from, from_align)) = (target.address(emitter, done), source.address(emitter, done));
            repeat_call(emitter, [to, from], &[to_align, from_align], length);
        }
        done += length;
    }
}

/// Emits the `memset` or `memcpy` that is being rewritten again, for other arguments.
fn repeat_call(emitter: &mut Emitter<'_>, arguments: [Value; 2], aligns: &[Align], length: u32) {
    let (context, op): (&Context, Op) = (emitter.context, emitter.body[emitter.anchor].op);
    let (Some(old), &[_, _, old_length, volatile, callee]) = (op.signature(), emitter.body.operands(emitter.anchor))
    else {
        return;
    };
    let param_attrs =
        aligns.iter().map(|align| context.attr_set(&[Attr::Int(AttrKind::Align, align.bytes())])).collect();
    let signature: Signature =
        context.signature(&SignatureData { param_attrs, ..SignatureData::new(context.signature_data(old).ty) });
    let length: Value = context.int(emitter.type_of(old_length), length.into()).into();
    emitter.inst(
        op.with_signature(signature),
        Type::VOID,
        Flags::NONE,
        &[arguments[0], arguments[1], length, volatile, callee],
    );
}

/// The bytes from some position up to the next edge of a piece.
#[derive(Clone, Copy)]
struct Run {
    length: u32,
    /// The type of the piece, if it becomes a value.
    ty: Option<Type>,
    is_start: bool,
    /// False between pieces.
    is_kept: bool,
}

impl End<'_> {
    fn run_at(self, distance: u32) -> Run {
        let plain = Run { length: u32::MAX, ty: None, is_start: false, is_kept: true };
        let End::Split(pieces, offset) = self else { return plain };
        let position: u32 = offset + distance;
        match pieces.list.get(pieces.index_of(position)) {
            Some(piece) if piece.start <= position => {
                Run { length: piece.end - position, ty: piece.ty, is_start: piece.start == position, ..plain }
            }
            next => Run { length: next.map_or(u32::MAX, |piece| piece.start - position), is_kept: false, ..plain },
        }
    }

    fn address(self, emitter: &mut Emitter<'_>, distance: u32) -> (Value, Align) {
        match self {
            End::Split(pieces, offset) => {
                pieces.address(emitter, pieces.index_of(offset + distance), offset + distance)
            }
            End::Memory(pointer, align) => {
                (emitter.advance(pointer, distance.into()), align.at_offset(distance.into()))
            }
        }
    }

    fn read(self, emitter: &mut Emitter<'_>, distance: u32, ty: Type) -> Value {
        if let End::Split(pieces, offset) = self {
            return pieces.read(emitter, offset + distance, ty);
        }
        let (address, align) = self.address(emitter, distance);
        emitter.load(ty, address, align).into()
    }

    fn write(self, emitter: &mut Emitter<'_>, distance: u32, value: Value) {
        if let End::Split(pieces, offset) = self {
            return pieces.write(emitter, offset + distance, value);
        }
        let (address, align) = self.address(emitter, distance);
        emitter.store(value, address, align);
    }
}

/// The pieces of one slot, and their `alloca`s.
#[derive(Clone, Copy)]
struct Pieces<'a> {
    list: &'a [Piece],
    allocas: &'a [Inst],
}

impl Pieces<'_> {
    /// The first piece that ends after `position`.
    fn index_of(self, position: u32) -> usize {
        self.list.partition_point(|piece| piece.end <= position)
    }

    fn address(self, emitter: &mut Emitter<'_>, index: usize, position: u32) -> (Value, Align) {
        let (alloca, distance): (Inst, u64) = (self.allocas[index], (position - self.list[index].start).into());
        (emitter.advance(alloca.into(), distance), alignment_of(emitter.body, alloca).at_offset(distance))
    }

    /// The scalar or vector of type `ty` at `start`.
    fn read(self, emitter: &mut Emitter<'_>, start: u32, ty: Type) -> Value {
        let end: u32 = start + byte_count(emitter.context, ty);
        let wide = Type::int(8 * (end - start));
        let mut whole: Option<Value> = None;
        for index in overlapping(self.list, start..end) {
            let piece: Piece = self.list[index];
            let shared: Range<u32> = piece.start.max(start)..piece.end.min(end);
            let is_all: bool = shared == (start..end);
            let part_type: Type = if is_all { ty } else { Type::int(8 * shared.len() as u32) };
            let (address, align) =
                self.address(emitter, index, if piece.ty.is_some() { piece.start } else { shared.start });
            let mut part: Value = emitter.load(piece.ty.unwrap_or(part_type), address, align).into();
            if piece.ty.is_some() {
                part = extract(emitter, part, shared.start - piece.start, part_type);
            }
            if is_all {
                return part;
            }
            let placed: Value = place(emitter, part, shared.start - start, wide);
            whole = Some(whole.map_or(placed, |so_far| emitter.value(Op::Or, wide, &[so_far, placed])));
        }
        whole.map_or(emitter.context.undef(ty).into(), |whole| extract(emitter, whole, 0, ty))
    }

    /// Puts a scalar or vector at `start`.
    fn write(self, emitter: &mut Emitter<'_>, start: u32, value: Value) {
        let end: u32 = start + byte_count(emitter.context, emitter.type_of(value));
        for index in overlapping(self.list, start..end) {
            let piece: Piece = self.list[index];
            let shared: Range<u32> = piece.start.max(start)..piece.end.min(end);
            let part_type: Type = match piece.ty {
                Some(ty) if shared == (piece.start..piece.end) => ty,
                _ if shared == (start..end) => emitter.type_of(value),
                _ => Type::int(8 * shared.len() as u32),
            };
            let mut part: Value = extract(emitter, value, shared.start - start, part_type);
            let (address, align) =
                self.address(emitter, index, if piece.ty.is_some() { piece.start } else { shared.start });
            if let Some(ty) = piece.ty.filter(|_| shared != (piece.start..piece.end)) {
                let old: Value = emitter.load(ty, address, align).into();
                part = insert(emitter, old, shared.start - piece.start, part);
            }
            emitter.store(part, address, align);
        }
    }
}

fn byte_count(context: &Context, ty: Type) -> u32 {
    context.store_size_of(ty).unwrap_or(0) as u32
}

/// The bytes of `value`, as an integer.
fn to_int(emitter: &mut Emitter<'_>, value: Value) -> Value {
    let ty: Type = emitter.type_of(value);
    let int = Type::int(8 * byte_count(emitter.context, ty));
    match ty {
        _ if ty.is_int() => emitter.resize(value, int),
        Type::PTR => emitter.value(Op::PtrToInt, int, &[value]),
        _ => emitter.value(Op::BitCast, int, &[value]),
    }
}

/// The value of type `ty` that is `offset` bytes into `value`.
fn extract(emitter: &mut Emitter<'_>, value: Value, offset: u32, ty: Type) -> Value {
    if emitter.type_of(value) == ty {
        return value;
    }
    if let Some((lanes, index)) = as_lanes(emitter, value, offset, ty) {
        return emitter.value(Op::ExtractElement, ty, &[lanes, index]);
    }
    let mut bytes: Value = to_int(emitter, value);
    if offset > 0 {
        bytes = emitter.with_number(Op::LShr, bytes, 8 * i64::from(offset));
    }
    if ty.is_int() {
        return emitter.resize(bytes, ty);
    }
    bytes = emitter.resize(bytes, Type::int(8 * byte_count(emitter.context, ty)));
    emitter.value(if ty.is_ptr() { Op::IntToPtr } else { Op::BitCast }, ty, &[bytes])
}

/// A vector as one of elements of type `ty`, and the index of the one at `offset`, if there is such an element.
fn as_lanes(emitter: &mut Emitter<'_>, value: Value, offset: u32, ty: Type) -> Option<(Value, Value)> {
    let (context, whole): (&Context, Type) = (emitter.context, emitter.type_of(value));
    let (size, total): (u32, u32) = (byte_count(context, ty), byte_count(context, whole));
    let is_lane: bool = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE);
    (whole.is_vector() && is_lane && offset.is_multiple_of(size) && total.is_multiple_of(size)).then(|| {
        let index: Value = context.int(Type::I64, (offset / size).into()).into();
        (reinterpret(emitter, value, context.vector_type(ty, total / size)), index)
    })
}

fn reinterpret(emitter: &mut Emitter<'_>, value: Value, ty: Type) -> Value {
    if emitter.type_of(value) == ty { value } else { emitter.value(Op::BitCast, ty, &[value]) }
}

/// The integer of type `wide` that has the bytes of `part` at `offset`, and zero elsewhere.
fn place(emitter: &mut Emitter<'_>, part: Value, offset: u32, wide: Type) -> Value {
    let bytes: Value = to_int(emitter, part);
    let bytes: Value = emitter.resize(bytes, wide);
    if offset > 0 { emitter.with_number(Op::Shl, bytes, 8 * i64::from(offset)) } else { bytes }
}

/// `whole` with the bytes of `part` at `offset`.
fn insert(emitter: &mut Emitter<'_>, whole: Value, offset: u32, part: Value) -> Value {
    let context: &Context = emitter.context;
    if let Some((lanes, index)) = as_lanes(emitter, whole, offset, emitter.type_of(part)) {
        let changed: Value = emitter.value(Op::InsertElement, emitter.type_of(lanes), &[lanes, part, index]);
        return reinterpret(emitter, changed, emitter.type_of(whole));
    }
    let bytes: Value = to_int(emitter, whole);
    let wide: Type = emitter.type_of(bytes);
    let ones: Value = context.int(Type::int(8 * byte_count(context, emitter.type_of(part))), -1).into();
    let replaced: Value = place(emitter, ones, offset, wide);
    let kept: Value = emitter.with_number(Op::Xor, replaced, -1);
    let (rest, placed): (Value, Value) =
        (emitter.value(Op::And, wide, &[bytes, kept]), place(emitter, part, offset, wide));
    let merged: Value = emitter.value(Op::Or, wide, &[rest, placed]);
    extract(emitter, merged, 0, emitter.type_of(whole))
}
