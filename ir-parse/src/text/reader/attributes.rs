//! Attributes and attribute groups. Attributes gather on a stack until what they belong to takes them.

use ir_core::{
    ALLOC_KIND_NAMES, Align, Attr, AttrKind, AttrSet, CAPTURE_NAMES, Constant, Diagnostic, FLOAT_CLASS_NAMES,
    MemoryAccess, MemoryEffects, MemoryLocation, Severity, Symbol, Type,
};
use smallvec::SmallVec;

use super::{Reader, top};
use crate::text::entity::Entity;
use crate::text::lexer::Span;
use crate::text::{Fallible, error};

/// What `argmemonly` and its like, which came before `memory(...)`, have allowed so far.
pub(super) type OlderMemory = Option<MemoryEffects>;

/// Gathering.
impl Reader<'_> {
    #[inline]
    pub fn flag_attribute(&mut self, kind: AttrKind) {
        self.attrs.push(Attr::Flag(kind));
    }

    pub fn type_attribute(&mut self, kind: AttrKind, ty: Type) {
        self.attrs.push(Attr::Type(kind, ty));
    }

    pub fn string_attribute(&mut self, key: Span, value: Option<Span>) {
        let value: Symbol = value.map_or_else(|| self.context.symbol(b""), |value| self.symbol(value));
        self.attrs.push(Attr::String(self.symbol(key), value));
    }

    pub fn older_attribute(&mut self, word: Span) {
        let locations: &[MemoryLocation] = match word.of(self.source) {
            b"nocapture" => return self.attrs.push(Attr::Int(AttrKind::Captures, 0)),
            b"argmemonly" => &[MemoryLocation::Argument],
            b"inaccessiblememonly" => &[MemoryLocation::Inaccessible],
            _ => &[MemoryLocation::Argument, MemoryLocation::Inaccessible],
        };
        let allow = |effects: MemoryEffects, &location| effects.with(location, MemoryAccess::ReadWrite);
        self.restrict_memory(locations.iter().fold(MemoryEffects::NONE, allow));
    }

    fn restrict_memory(&mut self, allowed: MemoryEffects) {
        self.older_memory = Some(self.older_memory.unwrap_or(MemoryEffects::ANY).intersection(allowed));
    }

    /// `align 8`, and in a group `align=8` and `alignstack=8`.
    pub fn align_attribute(&mut self, kind: AttrKind, bytes: Span) -> Fallible {
        if !matches!(kind, AttrKind::Align | AttrKind::AlignStack) {
            return Err(error(bytes.start, format!("`{}` takes its value in parentheses", kind.spelling())));
        }
        self.attrs.push(Attr::Int(kind, self.alignment(bytes)?.bytes()));
        Ok(())
    }

    #[inline]
    pub(super) fn alignment(&self, bytes: Span) -> Fallible<Align> {
        let align: Option<Align> = Align::new(self.unsigned(bytes, "an alignment")?);
        align.ok_or_else(|| error(bytes.start, "an alignment must be a power of two, at most 2^32"))
    }

    pub fn range_attribute(&mut self, ty: Type, low: Span, high: Span) -> Fallible {
        let range: (Constant, Constant) = (self.integer(ty, low)?, self.integer(ty, high)?);
        if range.0 == range.1 && !self.context.is_zero(range.0) {
            return Err(error(low.start, "the ends of a range must differ, unless both are 0 for the empty range"));
        }
        self.attrs.push(Attr::Ranges(AttrKind::Range, [range].into()));
        Ok(())
    }

    pub fn initializes_attribute(&mut self, count: u32) -> Fallible {
        let words: Vec<Span> = self.words.split_off(top(&self.words, 2 * count));
        let ends: Vec<i64> = words.iter().map(|&word| self.signed(word, "an offset")).collect::<Fallible<_>>()?;
        if !ends.is_sorted_by(|before, after| before < after) {
            return Err(error(words[0].start, "the ranges of `initializes` must be in order, apart and not empty"));
        }
        let constant = |end: i64| self.context.int(Type::I64, end);
        let ranges = ends.chunks(2).map(|range| (constant(range[0]), constant(range[1]))).collect();
        self.attrs.push(Attr::Ranges(AttrKind::Initializes, ranges));
        Ok(())
    }

    /// `#7`.
    pub fn group_attributes(&mut self, group: Span) -> Fallible {
        match self.symbols.groups.get(&self.numbered(group)?) {
            Some(&set) => self.groups.push(set),
            None => {
                let message: String = format!("attribute group `{}` is not defined", self.text(group));
                let note: String =
                    format!("it is read as empty; define it with `attributes {} = {{ ... }}`", self.text(group));
                self.warn(Diagnostic::new(Severity::Warning, message).at(group.start).with_note(note));
            }
        }
        Ok(())
    }

    pub fn define_group(&mut self, group: Span) -> Fallible {
        let set: AttrSet = self.take_function_attributes();
        if set == AttrSet::EMPTY {
            return Err(error(group.start, "an attribute group needs at least one attribute"));
        }
        self.entity = Entity::Group(self.numbered(group)?, set);
        Ok(())
    }

    /// Takes the attributes of a parameter or a result.
    #[inline]
    pub(super) fn take_attributes(&mut self, at: u32) -> Fallible<AttrSet> {
        if self.older_memory.is_some() {
            return Err(error(at, "an attribute such as `argmemonly` belongs to a function, not to a value"));
        }
        Ok(if self.attrs.is_empty() { AttrSet::EMPTY } else { self.intern_attributes() })
    }

    /// Takes the attributes of a function or a call, with those of its groups.
    pub(super) fn take_function_attributes(&mut self) -> AttrSet {
        if self.attrs.is_empty() && self.older_memory.is_none() && self.groups.len() <= 1 {
            return self.groups.pop().unwrap_or_default();
        }
        let mut attrs: Vec<Attr> = std::mem::take(&mut self.attrs);
        attrs.retain(|attr| {
            let access: MemoryAccess = match attr {
                Attr::Flag(AttrKind::ReadNone) => MemoryAccess::None,
                Attr::Flag(AttrKind::ReadOnly) => MemoryAccess::Read,
                Attr::Flag(AttrKind::WriteOnly) => MemoryAccess::Write,
                _ => return true,
            };
            self.restrict_memory(MemoryEffects::everywhere(access));
            false
        });
        attrs.extend(self.older_memory.take().map(|effects| Attr::Int(AttrKind::Memory, effects.0.into())));
        attrs.extend(self.groups.drain(..).flat_map(|set| self.context.attrs(set).iter().cloned()));
        self.attrs = attrs;
        self.intern_attributes()
    }

    fn intern_attributes(&mut self) -> AttrSet {
        let set: AttrSet = self.context.attr_set(&self.attrs);
        self.attrs.clear();
        set
    }
}

/// Attributes that have words or numbers in parentheses.
impl Reader<'_> {
    /// The attribute `kind`, whose `count` items, commas included, are on top of the stack of words.
    pub fn list_attribute(&mut self, at: u32, kind: AttrKind, count: u32) -> Fallible {
        let start: usize = top(&self.words, count);
        let items = self.words[start..].split(|word| word.of(self.source) == b",");
        let value: Option<u64> = self.list_value(kind, &items.collect::<SmallVec<[&[Span]; 4]>>())?;
        let value: u64 =
            value.ok_or_else(|| error(at, format!("expected `{}({})`", kind.spelling(), example(kind))))?;
        self.words.truncate(start);
        self.attrs.push(Attr::Int(kind, value));
        Ok(())
    }

    /// The number that stands for the items between the commas, unless they have the wrong shape.
    fn list_value(&self, kind: AttrKind, items: &[&[Span]]) -> Fallible<Option<u64>> {
        let half = |word: Span| self.unsigned::<u32>(word, "an argument of this attribute").map(u64::from);
        Ok(match (kind, items) {
            (AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull, &[&[bytes]]) => {
                Some(self.unsigned(bytes, "a number of bytes")?).filter(|&bytes| bytes != 0)
            }
            (AttrKind::AlignStack, &[&[bytes]]) => Some(self.alignment(bytes)?.bytes()),
            (AttrKind::AllocSize, &[&[size]]) => Some(half(size)? << 32 | u64::from(u32::MAX)),
            (AttrKind::AllocSize, &[&[size], &[count]]) if half(size)? == half(count)? => {
                return Err(error(count.start, "the size and the count of `allocsize` must be different parameters"));
            }
            (AttrKind::AllocSize | AttrKind::VScaleRange, &[&[high], &[low]]) => Some(half(high)? << 32 | half(low)?),
            (AttrKind::VScaleRange, &[&[only]]) => Some(half(only)? << 32 | half(only)?),
            (AttrKind::UwTable, [[]]) => Some(2),
            (AttrKind::UwTable, &[&[word]]) => {
                Some(self.named_bits(word, "a kind of table", &[("sync", 1), ("async", 2)])?)
            }
            (AttrKind::AllocKind, &[&[string]]) if string.of(self.source).ends_with(b"\"") => {
                self.allocation_kinds(string)
            }
            (AttrKind::NoFpClass, [words]) => self.float_classes(words)?,
            (AttrKind::Memory, _) => self.memory_effects(items)?,
            (AttrKind::Captures, _) => self.captures(items)?,
            _ => None,
        })
    }

    fn named_bits(&self, word: Span, what: &str, table: &[(&'static str, u64)]) -> Fallible<u64> {
        self.keyword(word, what, table, |(spelling, _)| spelling).map(|(_, bits)| bits)
    }

    fn allocation_kinds(&self, string: Span) -> Option<u64> {
        self.string(string).split(|&byte| byte == b',').try_fold(0, |bits: u64, name| {
            Some(bits | ALLOC_KIND_NAMES.iter().find(|(kind, _)| kind.as_bytes() == name)?.1)
        })
    }

    fn float_classes(&self, words: &[Span]) -> Fallible<Option<u64>> {
        let mask: u64 = match *words {
            [number] if number.of(self.source)[0].is_ascii_digit() => {
                self.bounded(number, "a mask of classes", 0x3ff)?
            }
            _ => words.iter().try_fold(0, |mask: u64, &word| {
                self.named_bits(word, "a class of floats", FLOAT_CLASS_NAMES).map(|bits| mask | bits)
            })?,
        };
        Ok(Some(mask).filter(|&mask| mask != 0))
    }

    fn memory_effects(&self, items: &[&[Span]]) -> Fallible<Option<u64>> {
        let access = |word: Span| self.keyword(word, "a kind of access", MemoryAccess::ALL, MemoryAccess::spelling);
        let (mut effects, mut has_location): (MemoryEffects, bool) = (MemoryEffects::NONE, false);
        for item in items {
            effects = match **item {
                [word] if !has_location => MemoryEffects::everywhere(access(word)?),
                [label, word] if label.of(self.source).ends_with(b":") => {
                    let name = Span { end: label.end - 1, ..label };
                    let location =
                        self.keyword(name, "a kind of memory", MemoryLocation::ALL, MemoryLocation::spelling)?;
                    has_location = true;
                    effects.with(location, access(word)?)
                }
                _ => return Ok(None),
            };
        }
        Ok(Some(effects.0.into()))
    }

    fn captures(&self, items: &[&[Span]]) -> Fallible<Option<u64>> {
        let (mut other, mut returned): (Option<u64>, Option<u64>) = (None, None);
        for item in items {
            let (mask, word): (&mut Option<u64>, Span) = match **item {
                [label, word] if label.of(self.source) == b"ret:" && returned.is_none() => (&mut returned, word),
                [word] if returned.is_some() => (&mut returned, word),
                [word] => (&mut other, word),
                _ => return Ok(None),
            };
            let bits: u64 = self.captured_part(word)?;
            if mask.is_some_and(|earlier| earlier == 0 || bits == 0) {
                return Err(error(word.start, "`none` can't be listed with other parts of a pointer"));
            }
            *mask = Some(mask.unwrap_or(0) | bits);
        }
        Ok(Some(other.unwrap_or(0) << 4 | returned.or(other).unwrap_or(0)))
    }

    fn captured_part(&self, word: Span) -> Fallible<u64> {
        let parts = [("none", 0)].iter().chain(CAPTURE_NAMES);
        let found = parts.clone().find(|(name, _)| name.as_bytes() == word.of(self.source));
        let unknown = || self.unknown_word(word, "a part of a pointer", parts.map(|&(name, _)| name));
        found.map(|&(_, bits)| bits).ok_or_else(unknown)
    }
}

/// What may stand in an attribute's parentheses.
fn example(kind: AttrKind) -> &'static str {
    match kind {
        AttrKind::AllocKind => "\"alloc,realloc,free,uninitialized,zeroed,aligned\"",
        AttrKind::AllocSize => "<size parameter>[, <count parameter>]",
        AttrKind::Captures => "<part>, ..., ret: <part>, ...",
        AttrKind::Memory => "<access>, <location>: <access>, ...",
        AttrKind::NoFpClass => "<class> ...",
        AttrKind::UwTable => "sync|async",
        AttrKind::VScaleRange => "<least>[, <most>]",
        _ => "<bytes above zero>",
    }
}
