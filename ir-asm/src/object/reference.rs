//! How code and data name an address that is not known until the object is laid out, or linked.

use ir_core::{Global, Symbol, entity_impl};
use object::elf;

/// A place in the code or data of one unit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

impl Label {
    /// Where the symbol of the unit's function or variable points.
    pub const ENTRY: Self = Self(0);
    /// The end of the unit's function or variable.
    pub const END: Self = Self(1);
    /// How many labels every unit begins with.
    pub const PREDEFINED: usize = 2;
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Global(Global),
    /// What `blockaddress` means for this function and address label.
    BlockAddress(Global, Symbol),
    /// A label of the unit that holds the reference.
    Label(Label),
    /// A label of the unit that this global owns.
    LabelOf(Global, Label),
    /// A constant or a table of the unit that holds the reference.
    Data(u32),
    /// The symbol that has this name in the object file, as assembly text would write it.
    Name(Symbol),
}

/// Which number a reference stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// The address, relative to the instruction pointer.
    Relative,
    /// As `Relative`, through the procedure linkage table if need be.
    Plt,
    /// The slot of the global offset table that holds the address, relative to the instruction pointer.
    Got,
    /// As `Got`, for a slot that holds the `TpOffset`.
    GotTpOffset,
    /// The distance of a thread-local variable from the thread pointer.
    TpOffset,
    /// The address itself.
    Absolute,
    /// As `Got`, for the argument of `__tls_get_addr` that finds a variable.
    TlsGeneralDynamic,
    /// As `Got`, for the argument of `__tls_get_addr` that finds the block of a variable's library.
    TlsLocalDynamic,
    /// The distance of a thread-local variable from the start of that block.
    DtpOffset,
}

impl Reach {
    /// What assembly text writes after the symbol and an `@`.
    pub const MODIFIERS: [(Self, &'static str); 7] = [
        (Self::Plt, "PLT"),
        (Self::Got, "GOTPCREL"),
        (Self::GotTpOffset, "GOTTPOFF"),
        (Self::TpOffset, "TPOFF"),
        (Self::TlsGeneralDynamic, "TLSGD"),
        (Self::TlsLocalDynamic, "TLSLD"),
        (Self::DtpOffset, "DTPOFF"),
    ];

    /// Whether the number depends on where it is stored.
    pub fn is_relative(self) -> bool {
        !matches!(self, Self::Absolute | Self::TpOffset | Self::DtpOffset)
    }

    /// Whether the referent is a thread-local variable.
    pub fn is_thread_local(self) -> bool {
        !matches!(self, Self::Absolute | Self::Relative | Self::Plt | Self::Got)
    }

    /// The ELF relocation for a field of `size` bytes, if there is one.
    pub fn relocation_type(self, size: u8) -> Option<u32> {
        Some(match (self, size) {
            (Self::Absolute, 1) => elf::R_X86_64_8,
            (Self::Absolute, 2) => elf::R_X86_64_16,
            (Self::Absolute, 4) => elf::R_X86_64_32,
            (Self::Absolute, 8) => elf::R_X86_64_64,
            (Self::Relative, 1) => elf::R_X86_64_PC8,
            (Self::Relative, 2) => elf::R_X86_64_PC16,
            (Self::Relative, 4) => elf::R_X86_64_PC32,
            (Self::Relative, 8) => elf::R_X86_64_PC64,
            (Self::Plt, 4) => elf::R_X86_64_PLT32,
            (Self::Got, 4) => elf::R_X86_64_GOTPCREL,
            (Self::Got, 8) => elf::R_X86_64_GOTPCREL64,
            (Self::GotTpOffset, 4) => elf::R_X86_64_GOTTPOFF,
            (Self::TpOffset, 4) => elf::R_X86_64_TPOFF32,
            (Self::TpOffset, 8) => elf::R_X86_64_TPOFF64,
            (Self::TlsGeneralDynamic, 4) => elf::R_X86_64_TLSGD,
            (Self::TlsLocalDynamic, 4) => elf::R_X86_64_TLSLD,
            (Self::DtpOffset, 4) => elf::R_X86_64_DTPOFF32,
            (Self::DtpOffset, 8) => elf::R_X86_64_DTPOFF64,
            _ => return None,
        })
    }
}

/// An address, some bytes past a referent, and the way in which it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub referent: Referent,
    pub addend: i64,
    pub reach: Reach,
}

impl Reference {
    /// A reference to the first byte of `referent`.
    pub fn new(referent: Referent, reach: Reach) -> Self {
        Self { referent, addend: 0, reach }
    }
}

/// A reference, less the address of something else if there is a `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expression {
    pub reference: Reference,
    pub base: Option<Referent>,
}

impl Expression {
    /// The address of `referent`.
    pub fn address(referent: Referent) -> Self {
        Reference::new(referent, Reach::Absolute).into()
    }

    /// The number of bytes from one address to another.
    pub fn distance(from: Referent, to: Referent) -> Self {
        Self { base: Some(from), ..Self::address(to) }
    }
}

impl From<Reference> for Expression {
    fn from(reference: Reference) -> Self {
        Self { reference, base: None }
    }
}
