//! The instruction that the grammar has made of each shape, from which the next of that shape is made.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use hashbrown::HashTable;
use ir_core::{Attachments, ConstantKind, FastHasher, Global, Inst, InstData, Md, Op, TailKind, Type, Value};
use smallvec::SmallVec;

use super::shape::{Chunk, GLOBAL, LOCAL, LOCATION, Shape};
use crate::text::lexer::Span;
use crate::text::reader::{Operand, Operation, Reader};

/// A longer statement is unlikely to come again.
const MOST_SHAPE_BYTES: usize = 1024;

/// One thread's memory. What it holds never shows in the module, so nothing depends on which thread reads what.
#[derive(Default)]
pub(in crate::text::reader) struct Memo {
    /// That of the current statement.
    pub(super) shape: Shape,
    hash: u64,

    templates: HashTable<Template>,
    // What the templates point into.
    texts: Vec<Chunk>,
    operands: Vec<Value>,
    holes: Vec<Hole>,
}

/// An instruction with holes.
#[derive(Clone)]
pub(super) struct Template {
    text: Range<u32>,
    operands: Range<u32>,
    holes: Range<u32>,
    operation: Operation,
    attachments: Attachments,
}

/// What the token in a hole stands for. An operand comes with its index and type.
#[derive(Clone, Copy)]
enum Hole {
    Local(u16, Type),
    Global(u16, Type),
    Callee(u16, Type),
    Target,
    Location,
}

impl Memo {
    /// The template for the current shape.
    #[inline]
    pub(super) fn find(&mut self) -> Option<Template> {
        let (text, holes): (&[Chunk], usize) = (self.shape.chunks(), self.shape.holes.len());
        self.hash = hash_of(text);
        let fits = |known: &Template| {
            (known.holes.len(), known.text.len()) == (holes, text.len())
                && part(&self.texts, &known.text).iter().zip(text).all(|(known, own)| known == own)
        };
        self.templates.find(self.hash, fits).cloned()
    }
}

impl Reader<'_> {
    /// Appends the instruction that the current statement, which begins at `at`, makes of a template.
    #[inline]
    pub(super) fn repeat(&mut self, template: Template, at: u32) -> Option<()> {
        let mut location = Md::NULL;
        self.function.operands.extend(part(&self.memo.operands, &template.operands).iter().copied());
        for (position, hole) in template.holes.enumerate() {
            let token: Span = self.memo.shape.holes[position];
            let (index, value): (u16, Value) = match self.memo.holes[hole as usize] {
                Hole::Local(index, ty) => (index, self.use_value(token, ty).ok()?.into()),
                Hole::Global(index, ty) => (index, self.typed(ty, token.start, Operand::Global(token)).ok()?.value),
                Hole::Callee(index, ty) => {
                    let callee: Global = self.declared_global(token)?;
                    (index, self.pointer_to(callee, ty, token.start, ConstantKind::Global).ok()?.into())
                }
                Hole::Target => {
                    self.push_target(token).ok()?;
                    continue;
                }
                Hole::Location => {
                    location = self.numbered_node(token).ok()?.known()?;
                    continue;
                }
            };
            self.function.operands[usize::from(index)] = value;
        }
        let inst: Inst = self.instruction_with(self.memo.shape.result, at, template.operation).ok()?;
        self.end_statement();
        let notes = self.function.body.notes_mut(inst);
        (notes.location, notes.attachments) = (location, template.attachments);
        Some(())
    }

    /// Makes a template of the instruction that the current statement has become, if others would become its like.
    pub(super) fn remember(&mut self, inst: Inst) {
        let InstData { op, ty, flags, .. } = self.function.body[inst];
        // The meaning of these depends on the function around them, or on the callee's name.
        let is_special: bool = matches!(op, Op::Call(_, TailKind::MustTail))
            || (op.signature().is_some() && !self.call.metadata.is_empty());
        let Some(holes) = (!is_special && is_plain(&self.memo.shape)).then(|| self.holes_of(inst)).flatten() else {
            return;
        };
        let (memo, body) = (&mut self.memo, &self.function.body);
        let template = Template {
            text: append(&mut memo.texts, memo.shape.chunks()),
            operands: append(&mut memo.operands, body.operands(inst)),
            holes: append(&mut memo.holes, &holes),
            operation: Operation { op, ty, flags },
            attachments: body.notes(inst).attachments,
        };
        memo.templates.insert_unique(memo.hash, template, |known| hash_of(part(&memo.texts, &known.text)));
    }

    /// The meaning of each hole, if they are exactly the locals, globals, targets and location of an instruction.
    fn holes_of(&self, inst: Inst) -> Option<SmallVec<[Hole; 8]>> {
        let (body, context) = (&self.function.body, self.context);
        let operands: &[Value] = body.operands(inst);
        let callee: Option<usize> = body[inst].op.signature().map(|_| operands.len() - 1);
        let in_written_order = callee.into_iter().chain(0..callee.unwrap_or(operands.len()));
        let is_named = |&index: &usize| !operands[index].is_constant() || context.as_global(operands[index]).is_some();
        let (mut named, mut targets) = (in_written_order.filter(is_named), body.targets(inst).iter());
        let mut has_location: bool = !body.notes(inst).location.is_null();
        let mut meaning = |token: Span| match self.source[token.start as usize] {
            b'!' => std::mem::take(&mut has_location).then_some(Hole::Location),
            b'@' => {
                let (global, index): (Global, usize) = (self.declared_global(token)?, named.next()?);
                let hole = if callee == Some(index) { Hole::Callee } else { Hole::Global };
                (context.as_global(operands[index]) == Some(global))
                    .then(|| hole(index as u16, body.value_type(context, operands[index])))
            }
            _ => match self.mentioned_local(token)? {
                (Type::LABEL, block) => (targets.next()?.as_u32() == block).then_some(Hole::Target),
                (ty, local) => named
                    .next()
                    .filter(|&index| operands[index] == Inst::from_u32(local).into())
                    .map(|index| Hole::Local(index as u16, ty)),
            },
        };
        let holes = self.memo.shape.holes.iter().map(|&token| meaning(token)).collect();
        if named.next().is_none() && targets.next().is_none() && !has_location { holes } else { None }
    }

    #[inline]
    fn declared_global(&self, token: Span) -> Option<Global> {
        self.symbols.globals.get(&self.name(token).ok()?).copied()
    }
}

/// Whether a shape has no comment, no byte that looks like a hole, no node that must be made anew each time, and no
/// second location, however it is spelt.
fn is_plain(Shape { text, holes, .. }: &Shape) -> bool {
    let attachments: &[u8] = &text[memchr::memchr(b'!', text).unwrap_or(text.len())..];
    let count =
        |word: &[u8]| attachments.windows(word.len()).filter(|part| part[0] == word[0] && *part == word).count();
    text.len() <= MOST_SHAPE_BYTES
        && memchr::memchr3(b';', b'/', b'\\', text).is_none()
        && text.iter().filter(|byte| matches!(**byte, LOCAL | GLOBAL | LOCATION)).count() == holes.len()
        && count(b"distinct") == 0
        && count(b"!dbg") <= 1
}

#[inline]
fn hash_of(text: &[Chunk]) -> u64 {
    let mut hasher = FastHasher::default().build_hasher();
    text.iter().for_each(|&chunk| hasher.write_u128(u128::from_ne_bytes(chunk)));
    hasher.finish()
}

#[inline]
fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

fn append<T: Copy>(items: &mut Vec<T>, new: &[T]) -> Range<u32> {
    items.extend_from_slice(new);
    (items.len() - new.len()) as u32..items.len() as u32
}
