//! A run of code or data: its bytes, the fields that wait for an address, and how it reads as text.

use iced_x86::{ConditionCode, Instruction};
use ir_core::Md;

use super::{Expression, Label, Unwind};

/// A field whose value is an address. Its bytes are zero until then.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u32,
    pub size: u8,
    /// The ELF relocation type.
    pub kind: u8,
    /// For a relative reach, the addend counts from the start of the field.
    pub value: Expression,
}

/// The operands of an instruction that are addresses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbolic {
    pub displacement: Option<Expression>,
    /// An immediate, or the target of a branch.
    pub immediate: Option<Expression>,
}

/// One line of assembly text.
#[derive(Clone, Debug)]
pub enum Line {
    Instruction(Instruction, Option<Box<Symbolic>>),
    /// A jump of whichever length reaches the label.
    Jump(Option<ConditionCode>, Label),
    Label(Label),
    Align(Padding),
    /// A little-endian number of this many bytes.
    Number(u8, u64),
    /// An address in a field of this many bytes.
    Address(u8, Expression),
    /// The bytes from one label to another, in LEB128.
    Distance(Label, Label),
    Bytes(Box<[u8]>),
    Zeros(u64),
    /// The start of the unit's frame that has this index.
    BeginFrame(u32),
    Unwind(Unwind),
    EndFrame,
    /// The `DILocation` of the instructions that follow, and its index among the unit's.
    Location(Md, u32),
    /// A line that is the same in every dialect.
    Verbatim(&'static str),
}

/// Filler up to the next multiple of a power of two.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    pub log2: u8,
    /// If more bytes than this are needed, there are none.
    pub max_skip: u32,
    /// The byte to fill with; by default the filler is instructions that do nothing.
    pub fill: Option<u8>,
}

impl Padding {
    /// How many bytes are added at `offset`.
    pub fn size_at(self, offset: u32) -> u32 {
        let needed: u32 = offset.wrapping_neg() & ((1 << self.log2) - 1);
        if needed <= self.max_skip { needed } else { 0 }
    }
}

/// The content of a fragment. Every method appends.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub bytes: Vec<u8>,
    /// How many zeros follow `bytes`. They take no memory unless something follows them.
    pub trailing_zeros: u64,
    /// In order of their offsets.
    pub fixups: Vec<Fixup>,
    /// The same content as lines, if assembly text is wanted.
    pub listing: Option<Vec<Line>>,
}

impl Content {
    /// An empty content that has a listing if this one has.
    pub fn blank(&self) -> Self {
        Self { listing: self.listing.as_ref().map(|_| Vec::new()), ..Self::default() }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.trailing_zeros
    }

    /// Adds a line to the listing, if there is one.
    #[inline]
    pub fn list(&mut self, line: impl FnOnce() -> Line) {
        if let Some(listing) = &mut self.listing {
            listing.push(line());
        }
    }

    pub fn zeros(&mut self, count: u64) {
        self.trailing_zeros += count;
        match self.listing.as_mut().and_then(|listing| listing.last_mut()) {
            Some(Line::Zeros(before)) => *before += count,
            _ if count > 0 => self.list(|| Line::Zeros(count)),
            _ => {}
        }
    }

    pub fn slice(&mut self, bytes: &[u8]) {
        self.filled().extend_from_slice(bytes);
        self.list(|| Line::Bytes(bytes.into()));
    }

    /// The low `size` bytes of a number, for a size of 1, 2, 4 or 8.
    pub fn number(&mut self, size: u8, value: u64) {
        self.filled().extend_from_slice(&value.to_le_bytes()[..size.into()]);
        self.list(|| Line::Number(size, value));
    }

    /// A number in unsigned LEB128.
    pub fn unsigned(&mut self, value: u64) {
        let start: usize = self.filled().len();
        push_unsigned(&mut self.bytes, value);
        self.list_bytes_from(start);
    }

    /// A number in signed LEB128.
    pub fn signed(&mut self, value: i64) {
        let start: usize = self.filled().len();
        push_signed(&mut self.bytes, value);
        self.list_bytes_from(start);
    }

    /// The distance between two labels in LEB128. It is `bytes` here, but the text leaves it to the assembler, which
    /// may encode instructions otherwise.
    pub fn distance(&mut self, from: Label, to: Label, bytes: u64) {
        push_unsigned(self.filled(), bytes);
        self.list(|| Line::Distance(from, to));
    }

    /// An address in a field of `size` bytes, for which its reach must have a relocation.
    pub fn address(&mut self, size: u8, value: Expression) {
        let kind: u32 = value.reference.reach.relocation_type(size).expect("a relocation has this size");
        let offset: usize = self.filled().len();
        self.fixups.push(Fixup { offset: offset as u32, size, kind: kind as u8, value });
        self.bytes.resize(offset + usize::from(size), 0);
        self.list(|| Line::Address(size, value));
    }

    pub fn append(&mut self, other: Self) {
        let start = self.filled().len() as u32;
        self.bytes.extend_from_slice(&other.bytes);
        self.trailing_zeros = other.trailing_zeros;
        self.fixups.extend(other.fixups.iter().map(|&fixup| Fixup { offset: start + fixup.offset, ..fixup }));
        if let Some(listing) = &mut self.listing {
            listing.extend(other.listing.into_iter().flatten());
        }
    }

    /// The bytes, with the trailing zeros among them.
    pub fn filled(&mut self) -> &mut Vec<u8> {
        if self.trailing_zeros > 0 {
            self.bytes.resize(self.size() as usize, 0);
            self.trailing_zeros = 0;
        }
        &mut self.bytes
    }

    fn list_bytes_from(&mut self, start: usize) {
        if let Some(listing) = &mut self.listing {
            listing.extend(self.bytes[start..].iter().map(|&byte| Line::Number(1, byte.into())));
        }
    }
}

/// Appends a number in unsigned LEB128.
pub fn push_unsigned(bytes: &mut Vec<u8>, value: u64) {
    gimli::leb128::write::unsigned(bytes, value).expect("a vector has room");
}

/// Appends a number in signed LEB128.
pub fn push_signed(bytes: &mut Vec<u8>, value: i64) {
    gimli::leb128::write::signed(bytes, value).expect("a vector has room");
}
