//! A unit: all that one function, one variable or the module's assembly adds to the object.

use ir_core::{Align, EntityRef, Global, Md, Offset, Symbol};
use smallvec::{SmallVec, smallvec};

use super::{Content, Frame, Label, Line, Referent, Section};

/// Content that stays in one piece, and the section that it goes into.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub section: Section,
    pub align: Align,
    pub role: Role,
    pub content: Content,
}

/// What a fragment is to its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only its labels are referred to.
    Plain,
    /// May be shared with any equal constant.
    Constant,
    JumpTable,
    ExceptionTable,
}

/// Where a label is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub fragment: u32,
    pub offset: u64,
}

/// What assembly text says about a symbol.
#[derive(Clone, Copy, Debug)]
pub enum SymbolProperty {
    /// It is this many bytes past a referent, or just this number.
    Value(Option<Referent>, i64),
    /// It is the distance from the first to the second, plus this number.
    Distance(Referent, Referent, i64),
    /// It is left to the linker to allocate, with this size.
    Common(u64, Align),
    /// An `STB_` value.
    Binding(u8),
    /// An `STV_` value.
    Visibility(u8),
    /// An `STT_` value.
    Kind(u8),
    Size(u64),
    /// Its size is the distance from the first to the second.
    Span(Referent, Referent),
    /// It also has this name, which includes a version.
    Version(Symbol),
}

/// The fragments of one function, variable or piece of assembly, and what refers into them.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The global that lies from [`Label::ENTRY`] to [`Label::END`].
    pub owner: Option<Global>,
    /// Where messages about the unit point.
    pub offset: Offset,
    pub fragments: SmallVec<[Fragment; 1]>,
    /// The index of the fragment that is [`Referent::Data`] 0.
    pub first_data: u32,
    /// By label.
    pub places: SmallVec<[Place; Label::PREDEFINED]>,
    pub frames: SmallVec<[Frame; 1]>,
    pub block_addresses: Vec<(Symbol, Label)>,
    /// The `DILocation` of the function's code from each label on, in order.
    pub locations: Vec<(Label, Md)>,
    pub symbols: Vec<(Symbol, SymbolProperty)>,
}

impl Unit {
    /// A unit without fragments.
    pub fn new(owner: Option<Global>, offset: Offset) -> Self {
        Self {
            owner,
            offset,
            fragments: SmallVec::new(),
            first_data: 0,
            places: smallvec![Place::default(); Label::PREDEFINED],
            frames: SmallVec::new(),
            block_addresses: Vec::new(),
            locations: Vec::new(),
            symbols: Vec::new(),
        }
    }

    /// Adds a fragment of the role [`Role::Plain`].
    pub fn push(&mut self, section: Section, align: Align, content: Content) {
        self.fragments.push(Fragment { section, align, role: Role::Plain, content });
    }

    /// A new label at the end of `content`, which is to be the unit's next fragment.
    pub fn label_end_of(&mut self, content: &mut Content) -> Label {
        let label = Label::new(self.places.len());
        self.places.push(Place { fragment: self.fragments.len() as u32, offset: content.size() });
        content.list(|| Line::Label(label));
        label
    }

    /// As [`Self::label_end_of`], for a symbol.
    pub fn name_end_of(&mut self, content: &mut Content, name: Symbol) {
        let label: Label = self.label_end_of(content);
        self.symbols.push((name, SymbolProperty::Value(Some(Referent::Label(label)), 0)));
    }

    /// The offset of a label in its fragment.
    pub fn offset_of(&self, label: Label) -> u64 {
        self.places[label.index()].offset
    }

    /// Appends to `content` the distance between two labels of one fragment, in LEB128.
    pub fn write_distance(&self, content: &mut Content, from: Label, to: Label) {
        content.distance(from, to, self.offset_of(to) - self.offset_of(from));
    }
}
