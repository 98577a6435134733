//! The lines that describe the module as a whole, comdats, and use-list orders.

use ir_core::{Comdat, ComdatSelection, Offset};

use super::{Reader, top};
use crate::text::entity::{Entity, Setting};
use crate::text::lexer::{Name, Span};
use crate::text::{Fallible, error};

impl Reader<'_> {
    pub fn define_source_filename(&mut self, name: Span) {
        self.entity = Entity::Setting(Setting::SourceFilename, self.symbol(name), Offset::new(name.start));
    }

    pub fn define_target(&mut self, at: u32, key: Span, value: Span) -> Fallible {
        let (setting, at): (Setting, u32) = match key.of(self.source) {
            b"triple" => (Setting::Triple, at),
            b"datalayout" => (Setting::DataLayout, value.start),
            _ => return Err(self.unknown_word(key, "`triple` or `datalayout`", ["triple", "datalayout"])),
        };
        self.entity = Entity::Setting(setting, self.symbol(value), Offset::new(at));
        Ok(())
    }

    pub fn define_module_asm(&mut self, at: u32, text: Span) {
        self.entity = Entity::Setting(Setting::Asm, self.symbol(text), Offset::new(at));
    }

    pub fn define_comdat(&mut self, name: Span, selection: Span) -> Fallible {
        let selection = self.keyword(selection, "a selection kind", ComdatSelection::ALL, ComdatSelection::spelling)?;
        let Name::Text(text) = self.name(name)? else {
            return Err(error(name.start, "a comdat needs a name, not a number"));
        };
        self.entity = Entity::Comdat(Comdat { name: self.context.symbol(&text), selection });
        Ok(())
    }

    /// Checks that the indices of a `uselistorder` change the order, and drops them.
    pub fn check_use_order(&mut self, at: u32, count: u32) -> Fallible {
        self.function.statement_count += 1;
        let words: Vec<Span> = self.words.split_off(top(&self.words, count));
        let mut indices: Vec<u32> =
            words.iter().map(|&word| self.unsigned(word, "an index")).collect::<Fallible<_>>()?;
        let is_identity: bool = indices.is_sorted();
        indices.sort_unstable();
        if is_identity || !indices.into_iter().eq(0..count) {
            return Err(error(at, "the indices of a `uselistorder` must be the numbers from 0 up, in another order"));
        }
        Ok(())
    }
}
