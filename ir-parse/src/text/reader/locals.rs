//! The names and numbers of a function's values and blocks.
//!
//! A value or block that is used before its definition gets its id at that use, so nothing is patched afterwards.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use ir_core::{Block, FastHasher, Flags, Inst, Op, Type, widen_hash};

use super::Reader;
use crate::text::lexer::{Name, Span, decimal, token_at};
use crate::text::{Fallible, Fault, error, undefined};

/// Higher numbers are kept with the names, so that a gap in the numbering costs no memory.
const MOST_DENSE_NUMBER: u32 = 1 << 20;

/// What a name or number stands for.
#[derive(Clone, Copy)]
struct Slot {
    /// `label` for a block, and `void` while nothing has mentioned the name.
    ty: Type,
    /// An [`Inst`] or a [`Block`].
    id: u32,
    /// Where it is defined, or else where it was first used.
    at: u32,
    is_defined: bool,
}

impl Slot {
    const VACANT: Self = Self { ty: Type::VOID, id: 0, at: 0, is_defined: false };
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Slot>,
    /// In order of first mention, so that those in use are close together.
    named: Vec<(Name<'a>, Slot)>,
    /// The hash and the position of each of `named`.
    positions: HashTable<(u32, u32)>,
    /// The lowest number that the next definition may have.
    next_number: u64,
    /// How many slots are used but not defined.
    undefined: usize,
}

impl<'a> Locals<'a> {
    pub fn clear(&mut self) {
        self.numbered.clear();
        // Clearing takes as long as the largest function so far, which must not be paid for each small one.
        if self.positions.capacity() > 256 + 8 * self.named.len() {
            self.positions = HashTable::new();
        }
        self.positions.clear();
        self.named.clear();
        (self.next_number, self.undefined) = (0, 0);
    }

    #[inline(always)]
    fn slot(&mut self, name: &Name<'a>, dense_limit: u32) -> &mut Slot {
        match *name {
            Name::Number(number) if number < dense_limit => {
                if self.numbered.len() <= number as usize {
                    self.numbered.resize(number as usize + 32, Slot::VACANT);
                }
                &mut self.numbered[number as usize]
            }
            _ => self.named_slot(name),
        }
    }

    fn find_named(&self, name: &Name<'a>) -> Option<&Slot> {
        let hash: u32 = FastHasher::default().hash_one(name) as u32;
        let is_wanted = |&(other, position): &(u32, u32)| other == hash && self.named[position as usize].0 == *name;
        self.positions.find(widen_hash(hash), is_wanted).map(|&(_, position)| &self.named[position as usize].1)
    }

    fn named_slot(&mut self, name: &Name<'a>) -> &mut Slot {
        let hash: u32 = FastHasher::default().hash_one(name) as u32;
        let is_wanted = |&(other, position): &(u32, u32)| other == hash && self.named[position as usize].0 == *name;
        let entry = self.positions.entry(widen_hash(hash), is_wanted, |&(hash, _)| widen_hash(hash));
        let position = entry.or_insert((hash, self.named.len() as u32)).get().1 as usize;
        if position == self.named.len() {
            self.named.push((name.clone(), Slot::VACANT));
        }
        &mut self.named[position].1
    }

    /// The type of a name that has been mentioned. This is slow, and only for messages.
    pub fn type_of(&self, name: &Name<'_>) -> Option<Type> {
        self.iter().find(|(other, _)| other == name).map(|(_, slot)| slot.ty)
    }

    fn iter(&self) -> impl Iterator<Item = (Name<'a>, Slot)> {
        let numbered = (0..).zip(&self.numbered).map(|(number, &slot)| (Name::Number(number), slot));
        numbered.chain(self.named.iter().cloned()).filter(|(_, slot)| slot.ty != Type::VOID)
    }
}

/// A name that is being defined.
pub(super) struct Binding<'a> {
    pub name: Name<'a>,
    pub at: u32,
}

impl Binding<'_> {
    /// The bytes that the body keeps; none for a number.
    pub fn bytes(&self) -> &[u8] {
        if let Name::Text(text) = &self.name { text } else { &[] }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn use_value(&mut self, name: Span, ty: Type) -> Fallible<Inst> {
        self.known_number(name, ty).map_or_else(|| self.use_local(name, ty), Ok).map(Inst::from_u32)
    }

    #[inline]
    pub fn use_block(&mut self, name: Span) -> Fallible<Block> {
        self.known_number(name, Type::LABEL).map_or_else(|| self.use_local(name, Type::LABEL), Ok).map(Block::from_u32)
    }

    /// The type and the id of a value or block that has been mentioned.
    pub(super) fn mentioned_local(&self, name: Span) -> Option<(Type, u32)> {
        let slot: &Slot = match self.name(name).ok()? {
            Name::Number(number) if number < self.dense_limit() => self.locals.numbered.get(number as usize)?,
            name => self.locals.find_named(&name)?,
        };
        (slot.ty != Type::VOID).then_some((slot.ty, slot.id))
    }

    /// The id of a number that has been mentioned before with this type, which is most uses.
    #[inline(always)]
    fn known_number(&self, name: Span, ty: Type) -> Option<u32> {
        let slot: &Slot = self.locals.numbered.get(decimal(&name.of(self.source)[1..])? as usize)?;
        (slot.ty == ty).then_some(slot.id)
    }

    fn use_local(&mut self, span: Span, ty: Type) -> Fallible<u32> {
        if !self.function.is_open {
            return Err(error(
                span.start,
                format!("`{}` is a local name, and this is outside a function", self.text(span)),
            ));
        }
        let (name, limit): (Name<'a>, u32) = (self.name(span)?, self.dense_limit());
        let slot: &mut Slot = self.locals.slot(&name, limit);
        if slot.ty == Type::VOID {
            let body = &mut self.function.body;
            let id: u32 = match ty {
                Type::LABEL => body.create_block().as_u32(),
                _ => body.create(Op::Removed, ty, Flags::NONE, &[], &[]).as_u32(),
            };
            *slot = Slot { ty, id, at: span.start, is_defined: false };
            self.locals.undefined += 1;
            return Ok(id);
        }
        let slot: Slot = *slot;
        if slot.ty == ty { Ok(slot.id) } else { Err(self.mismatch(&name, span.start, ty, slot)) }
    }

    /// The numbers below this are kept in a table, whose size is then in proportion to the function's text.
    #[inline]
    fn dense_limit(&self) -> u32 {
        (self.piece.end - self.piece.start).min(MOST_DENSE_NUMBER)
    }

    /// The name that a definition gives, or the next number if it gives none.
    #[inline(always)]
    pub(super) fn bind(&mut self, at: u32, name: Option<Name<'a>>) -> Fallible<Binding<'a>> {
        let number: u32 = match name {
            Some(Name::Number(number)) if u64::from(number) < self.locals.next_number => {
                return Err(self.number_taken(at, number));
            }
            Some(Name::Number(number)) => number,
            Some(Name::Text(text)) if !text.is_empty() => return Ok(Binding { name: Name::Text(text), at }),
            _ => u32::try_from(self.locals.next_number).map_err(|_| error(at, "no number is left for this"))?,
        };
        self.locals.next_number = u64::from(number) + 1;
        Ok(Binding { name: Name::Number(number), at })
    }

    /// Defines a name of type `ty`. It gets `new_id`, unless a use has given it an id already, which is then returned.
    #[inline(always)]
    pub(super) fn define_local(&mut self, binding: &Binding<'a>, ty: Type, new_id: usize) -> Fallible<Option<u32>> {
        let (at, limit): (u32, u32) = (binding.at, self.dense_limit());
        let slot: &mut Slot = self.locals.slot(&binding.name, limit);
        let earlier: Slot = *slot;
        if earlier.ty == Type::VOID {
            *slot = Slot { ty, id: new_id as u32, at, is_defined: true };
            return Ok(None);
        }
        *slot = Slot { ty, id: earlier.id, at, is_defined: true };
        self.settle_uses(binding, ty, earlier).map(|()| Some(earlier.id))
    }

    /// Checks a definition against what is known of its name.
    fn settle_uses(&mut self, binding: &Binding<'a>, ty: Type, earlier: Slot) -> Fallible {
        let at: u32 = binding.at;
        if earlier.is_defined {
            let fault: Fault = error(at, format!("`%{}` is defined twice", binding.name));
            let note = "each name in a function is defined once; values and blocks share the names";
            return Err(fault.with_label(earlier.at, "first defined here").with_note(note).into());
        }
        if earlier.ty != ty {
            return Err(self.mismatch(
                &binding.name,
                earlier.at,
                earlier.ty,
                Slot { ty, at, is_defined: true, ..earlier },
            ));
        }
        self.locals.undefined -= 1;
        Ok(())
    }

    /// Reports the first name that is used and never defined.
    pub(super) fn check_all_defined(&self) -> Fallible {
        if self.locals.undefined == 0 {
            return Ok(());
        }
        let missing = self.locals.iter().filter(|(_, slot)| !slot.is_defined).min_by_key(|(_, slot)| slot.at);
        let Some((_, missing)) = missing else { return Ok(()) };
        let is_block: bool = missing.ty == Type::LABEL;
        let alike = self.locals.iter().filter(|(_, slot)| slot.is_defined && (slot.ty == Type::LABEL) == is_block);
        let names: Vec<Name<'a>> = alike.map(|(name, _)| name).collect();
        let span: Span = token_at(self.source, missing.at);
        let mut fault: Fault = undefined(self.source, span, if is_block { "block" } else { "value" }, &names);
        fault.message += &format!(" in `{}`", self.text(self.expected_name));
        Err(fault)
    }

    /// A use at `at` as a `ty`, of a name that `slot` gives another type.
    #[cold]
    fn mismatch(&self, name: &Name<'_>, at: u32, ty: Type, slot: Slot) -> Fault {
        let describe = |ty: Type| match ty {
            Type::LABEL => Cow::Borrowed("a block"),
            _ => Cow::Owned(format!("a value of type `{}`", self.show(ty))),
        };
        let (was, label): (&str, &str) =
            if slot.is_defined { ("is", "defined here") } else { ("was used as", "used here") };
        let fault: Fault = error(at, format!("`%{name}` {was} {}, but is used as {}", describe(slot.ty), describe(ty)));
        match self.implicit_number_note(name, slot) {
            Some(note) => fault.with_label(slot.at, "this begins a block without a label").with_note(note).into(),
            None => fault.with_label(slot.at, label).into(),
        }
    }

    #[cold]
    fn number_taken(&self, at: u32, number: u32) -> Fault {
        let next: u64 = self.locals.next_number;
        let fault: Fault = error(at, format!("`%{number}` is out of order: the next free number is `%{next}`"));
        let Some((name, slot)) =
            self.locals.iter().find(|(name, slot)| *name == Name::Number(number) && slot.is_defined)
        else {
            return fault.with_note("the numbers in a function must rise; they may have gaps").into();
        };
        match self.implicit_number_note(&name, slot) {
            Some(note) => {
                fault.with_note(note).with_note(format!("number from `%{next}`, or give the block a label")).into()
            }
            None => {
                let note = "parameters, blocks and results without a name each take the next number";
                fault.with_label(slot.at, format!("this is `%{number}`")).with_note(note).into()
            }
        }
    }

    /// Explains the number of a block that has no label.
    fn implicit_number_note(&self, name: &Name<'_>, slot: Slot) -> Option<String> {
        let is_block: bool = slot.ty == Type::LABEL && slot.is_defined;
        let is_unlabeled: bool = is_block && !token_at(self.source, slot.at).of(self.source).ends_with(b":");
        let is_entry: bool = self.function.body.layout.first().is_some_and(|entry| entry.as_u32() == slot.id);
        let which: &str = if is_entry { "the entry block" } else { "the block after a terminator" };
        is_unlabeled.then(|| format!("{which} has no label, so it took the number `%{name}`"))
    }
}
