//! The state of one thread that prints. Each other file here adds the methods for one part of the language.

use super::locals::Locals;
use super::slots::Slots;
use super::text::{self, TextCache};
use crate::{Context, Module, Symbol};

/// The kinds of thing whose text is cached, each under its own dense keys.
#[derive(Clone, Copy)]
pub enum Cached {
    Type,
    Constant,
    Global,
    AttrSet,
    Attachments,
    Expression,
}

pub struct Writer<'a> {
    pub module: &'a Module,
    pub context: &'a Context,
    pub slots: &'a Slots,
    /// The names in the body that is being printed.
    pub locals: Locals,
    pub out: Vec<u8>,
    caches: [TextCache; Cached::Expression as usize + 1],
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, slots: &'a Slots) -> Self {
        let (locals, caches) = Default::default();
        Self { module, context: &module.context, slots, locals, out: Vec::new(), caches }
    }

    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// A keyword and the space after it; nothing for an empty one.
    #[inline]
    pub fn keyword(&mut self, word: &str) {
        if !word.is_empty() {
            self.put(word);
            self.put(" ");
        }
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) {
        text::put_number(&mut self.out, number);
    }

    /// A number between two pieces of text.
    #[inline]
    pub fn enclosed(&mut self, before: &str, number: impl itoa::Integer, after: &str) {
        self.put(before);
        self.number(number);
        self.put(after);
    }

    pub fn quoted(&mut self, symbol: Symbol) {
        text::put_quoted(&mut self.out, self.context.bytes(symbol));
    }

    /// `before` and a quoted string, if there is one.
    pub fn labelled_string(&mut self, before: &str, symbol: Option<Symbol>) {
        if let Some(symbol) = symbol {
            self.put(before);
            self.quoted(symbol);
        }
    }

    /// A sigil and a name, in quotes if it needs them.
    pub fn name(&mut self, sigil: &str, symbol: Symbol) {
        self.put(sigil);
        text::put_name(&mut self.out, self.context.bytes(symbol));
    }

    /// Items with `separator` between them.
    #[inline(always)]
    pub fn joined<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            self.put_if(position > 0, separator);
            write(self, item);
        }
    }

    /// Items with commas between them.
    #[inline(always)]
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl FnMut(&mut Self, T)) {
        self.joined(", ", items, write);
    }

    /// The names, out of `table`, of the flags in `bits`. Returns the bits that have no name.
    pub fn flag_names(&mut self, separator: &str, table: &[(&str, u64)], mut bits: u64) -> u64 {
        let present = table.iter().filter(|&&(_, mask)| {
            let is_set: bool = mask != 0 && bits & mask == mask;
            bits &= if is_set { !mask } else { u64::MAX };
            is_set
        });
        self.joined(separator, present, |writer, (name, _)| writer.put(name));
        bits
    }

    /// What `write` prints, which is remembered for the next time that this key comes up.
    #[inline]
    pub fn cached(&mut self, kind: Cached, key: usize, write: impl FnOnce(&mut Self)) {
        if !self.caches[kind as usize].copy_to(key, &mut self.out) {
            self.write_and_cache(kind, key, write);
        }
    }

    #[inline(never)]
    fn write_and_cache(&mut self, kind: Cached, key: usize, write: impl FnOnce(&mut Self)) {
        let start: usize = self.out.len();
        write(self);
        self.caches[kind as usize].insert_with(key, |cache| cache.extend_from_slice(&self.out[start..]));
    }

    /// Takes what has been printed, as one line.
    pub fn take_line(&mut self) -> String {
        let text: Vec<u8> = std::mem::take(&mut self.out);
        String::from_utf8_lossy(&text).lines().map(str::trim).collect::<Vec<&str>>().join(" ")
    }
}
