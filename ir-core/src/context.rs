//! The tables of everything that is interned. Each kind's methods are beside its definition, under `ir`.

use crate::intern::Interner;
use crate::ir::{Attachment, AttrSetData, ConstantEntry, NodeEntry, SignatureEntry, TypeEntry};
use crate::layout::DataLayout;

/// An interned byte string: a global's name, a section, a metadata string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    /// A key for dense side tables. It depends on timing, so nothing may be ordered by it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A module's types, constants, attributes, metadata and strings, and its data layout.
///
/// Everything is added through `&self`, from any thread. Equal things get equal ids.
#[derive(Default)]
pub struct Context {
    pub(crate) data_layout: DataLayout,
    pub(crate) symbols: Interner<Box<[u8]>>,
    pub(crate) types: Interner<TypeEntry>,
    pub(crate) constants: Interner<ConstantEntry>,
    pub(crate) attr_sets: Interner<AttrSetData>,
    pub(crate) signatures: Interner<SignatureEntry>,
    pub(crate) nodes: Interner<NodeEntry>,
    pub(crate) large_numbers: Interner<u64>,
    pub(crate) attachments: Interner<Box<[Attachment]>>,
    pub(crate) sync_scopes: Interner<Symbol>,
}

impl Context {
    /// Makes what passes look up all the time quicker to reach. Takes time in proportion to what is new.
    pub fn settle(&mut self) {
        self.types.settle();
        self.constants.settle();
        self.attr_sets.settle();
        self.signatures.settle();
        self.attachments.settle();
    }

    /// Interns a byte string.
    pub fn symbol(&self, bytes: &[u8]) -> Symbol {
        Symbol(self.symbols.intern_slice(bytes))
    }

    /// The bytes of a symbol.
    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.symbols.get(symbol.0)
    }

    /// One more than the largest [`Symbol::index`].
    pub fn symbol_count(&self) -> usize {
        self.symbols.len()
    }
}
