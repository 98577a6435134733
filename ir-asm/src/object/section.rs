//! Sections, and which one each global goes into.

use ir_core::{
    ComdatSelection, Constant, ConstantKind, Context, Global, GlobalData, HashSet, Module, Symbol, Type, TypeKind,
};
use object::elf;

use crate::Options;

/// The flag of a section that may be more than 2 GiB from the code.
pub const SHF_X86_64_LARGE: u32 = 1 << 28;
const READ_ONLY: u32 = elf::SHF_ALLOC;
const WRITABLE: u32 = elf::SHF_ALLOC | elf::SHF_WRITE;
const THREAD_LOCAL: u32 = WRITABLE | elf::SHF_TLS;

/// A section. Fragments that agree in the name and the group share one, which has the flags of all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: Symbol,
    /// The comdat that it belongs to.
    pub group: Option<Symbol>,
    /// An `SHT_` value.
    pub kind: u32,
    /// `SHF_` bits, apart from the one that says that there is a group.
    pub flags: u32,
    /// The size of the constants or characters that the linker may merge.
    pub entry_size: u32,
}

/// A section that linkers know by its name: the name, the type and the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standard(pub &'static str, u32, u32);

impl Standard {
    pub const TEXT: Self = Self(".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
    pub const READ_ONLY: Self = Self(".rodata", elf::SHT_PROGBITS, READ_ONLY);
    pub const RELOCATED: Self = Self(".data.rel.ro", elf::SHT_PROGBITS, WRITABLE);
    pub const DATA: Self = Self(".data", elf::SHT_PROGBITS, WRITABLE);
    pub const ZEROED: Self = Self(".bss", elf::SHT_NOBITS, WRITABLE);
    pub const THREAD_DATA: Self = Self(".tdata", elf::SHT_PROGBITS, THREAD_LOCAL);
    pub const THREAD_ZEROED: Self = Self(".tbss", elf::SHT_NOBITS, THREAD_LOCAL);
    pub const CONSTRUCTORS: Self = Self(".init_array", elf::SHT_INIT_ARRAY, WRITABLE);
    pub const DESTRUCTORS: Self = Self(".fini_array", elf::SHT_FINI_ARRAY, WRITABLE);
    pub const EXCEPTION_TABLES: Self = Self(".gcc_except_table", elf::SHT_PROGBITS, READ_ONLY);
    pub const FRAMES: Self = Self(".eh_frame", elf::SHT_X86_64_UNWIND, READ_ONLY);
    pub const STACK_NOTE: Self = Self(".note.GNU-stack", elf::SHT_PROGBITS, 0);

    pub const PROPERTY_NOTE: Self = Self(".note.gnu.property", elf::SHT_NOTE, READ_ONLY);
    pub const PATCH_SITES: Self = Self("__patchable_function_entries", elf::SHT_PROGBITS, WRITABLE);

    /// A name that begins another comes after it.
    const ALL: [Self; 16] = [
        Self::TEXT,
        Self::READ_ONLY,
        Self::RELOCATED,
        Self::DATA,
        Self::ZEROED,
        Self::THREAD_DATA,
        Self::THREAD_ZEROED,
        Self::CONSTRUCTORS,
        Self::DESTRUCTORS,
        Self::EXCEPTION_TABLES,
        Self::FRAMES,
        Self::STACK_NOTE,
        Self(".preinit_array", elf::SHT_PREINIT_ARRAY, WRITABLE),
        Self(".init", Self::TEXT.1, Self::TEXT.2),
        Self(".fini", Self::TEXT.1, Self::TEXT.2),
        Self(".note", elf::SHT_NOTE, 0),
    ];

    /// The section of the same sort that the linker puts after all that must be near the code.
    pub fn far(self) -> Self {
        let name: &str = match self {
            Self::READ_ONLY => ".lrodata",
            Self::ZEROED => ".lbss",
            _ => ".ldata",
        };
        Self(name, self.1, self.2 | SHF_X86_64_LARGE)
    }

    /// The section itself.
    pub fn section(self, context: &Context) -> Section {
        Section { name: context.symbol(self.0.as_bytes()), group: None, kind: self.1, flags: self.2, entry_size: 0 }
    }

    /// A section of this sort with a suffix to its name, which the linker puts with the others.
    pub fn with_suffix(self, context: &Context, suffix: &[u8]) -> Section {
        Section::named(context, &[self.0.as_bytes(), b".", suffix].concat()).like(self)
    }
}

impl Section {
    /// The section of this name, with the type and the flags that the name implies.
    pub fn named(context: &Context, name: &[u8]) -> Self {
        let matches = |standard: &&Standard| matches!(name.strip_prefix(standard.0.as_bytes()), Some([] | [b'.', ..]));
        let &Standard(_, kind, flags) =
            Standard::ALL.iter().find(matches).unwrap_or(&Standard("", elf::SHT_PROGBITS, 0));
        Self { name: context.symbol(name), group: None, kind, flags, entry_size: 0 }
    }

    /// The section for read-only constants of `size` bytes, if linkers merge those.
    pub fn for_constants(context: &Context, size: u64, align: u64) -> Option<Self> {
        let name: &str = match size {
            _ if align > size => return None,
            4 => ".rodata.cst4",
            8 => ".rodata.cst8",
            16 => ".rodata.cst16",
            32 => ".rodata.cst32",
            _ => return None,
        };
        Some(Self::merging(context, name, elf::SHF_MERGE, size))
    }

    /// The section in which the linker merges `value` with its equals, if it is a string that ends at its first zero.
    pub fn for_string(context: &Context, value: Constant, align: u64) -> Option<Self> {
        let TypeKind::Array { element, .. } = context.type_kind(context.constant_type(value)) else { return None };
        let is_string: bool = match context.constant_kind(value) {
            ConstantKind::Bytes([text @ .., 0]) => !text.contains(&0),
            ConstantKind::Aggregate([text @ .., end]) if matches!(element, Type::I16 | Type::I32) => {
                context.is_zero(*end)
                    && text.iter().all(|&unit| context.as_unsigned(unit).is_some_and(|unit| unit != 0))
            }
            _ => false,
        };
        let size: u64 = context.size_of(element).filter(|_| is_string)?;
        let flags: u32 = elf::SHF_MERGE | elf::SHF_STRINGS;
        Some(Self::merging(context, &format!(".rodata.str{size}.{}", align.max(size)), flags, size))
    }

    fn merging(context: &Context, name: &str, flags: u32, entry_size: u64) -> Self {
        let name: Symbol = context.symbol(name.as_bytes());
        Self { name, group: None, kind: elf::SHT_PROGBITS, flags: READ_ONLY | flags, entry_size: entry_size as u32 }
    }

    fn like(self, standard: Standard) -> Self {
        Self { kind: standard.1, flags: standard.2, ..self }
    }

    /// Makes this section fit also for a fragment that asked for `other`, of the same name.
    pub fn absorb(&mut self, other: Self) {
        if self.kind == elf::SHT_NOBITS {
            self.kind = other.kind;
        }
        if self.entry_size != other.entry_size {
            self.entry_size = 0;
        }
        self.flags |= other.flags;
        if self.entry_size == 0 {
            self.flags &= !(elf::SHF_MERGE | elf::SHF_STRINGS);
        }
    }

    /// Whether it holds only zeros, which the file leaves out.
    pub fn is_zeroed(self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    pub fn is_code(self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }
}

/// Chooses the sections of a module's globals.
pub struct Placement<'a> {
    module: &'a Module,
    options: &'a Options,
    /// The members of `llvm.used`, which the linker must keep.
    retained: HashSet<Global>,
}

impl<'a> Placement<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        let context: &Context = &module.context;
        let list: Option<Constant> = module.find(b"llvm.used").and_then(|used| module[used].as_variable()?.initializer);
        let members: &[Constant] = list.map_or(&[], |list| context.constant_operands(list));
        Self { module, options, retained: members.iter().filter_map(|&member| context.as_global(member)).collect() }
    }

    /// The section of a global that by its nature belongs in `standard`.
    pub fn of_global(&self, global: Global, standard: Standard) -> Section {
        let context: &Context = &self.module.context;
        let mut section: Section = match self.explicit_name(global, standard) {
            Some(name) => {
                let implied: Section = Section::named(context, name);
                Section { flags: implied.flags | standard.2, group: self.group_of(global), ..implied }
            }
            None => self.beside(global, standard),
        };
        if self.retained.contains(&global) {
            section.flags |= elf::SHF_GNU_RETAIN;
        }
        section
    }

    /// A section of the sort `standard` that the linker keeps or drops with `global`.
    pub fn beside(&self, global: Global, standard: Standard) -> Section {
        let context: &Context = &self.module.context;
        if !self.stands_alone(global) {
            return standard.section(context);
        }
        Section { group: self.group_of(global), ..standard.with_suffix(context, self.module.name(global)) }
    }

    /// Whether a global may share a section with others and be merged with its equals there.
    pub fn may_merge(&self, global: Global) -> bool {
        let data: &GlobalData = &self.module[global];
        data.unnamed_addr == Some(ir_core::UnnamedAddr::Global)
            && data.linkage.is_local()
            && data.comdat.is_none()
            && self.explicit_name(global, Standard::READ_ONLY).is_none()
            && !self.retained.contains(&global)
    }

    /// The section group of a global.
    pub fn group_of(&self, global: Global) -> Option<Symbol> {
        self.module[global].comdat.filter(|comdat| comdat.selection == ComdatSelection::Any).map(|comdat| comdat.name)
    }

    fn stands_alone(&self, global: Global) -> bool {
        let data: &GlobalData = &self.module[global];
        let is_function: bool = data.as_function().is_some();
        let is_asked: bool = if is_function { self.options.function_sections } else { self.options.data_sections };
        is_asked || data.comdat.is_some() || self.retained.contains(&global)
    }

    /// The section that a global names, itself or through the attributes of `#pragma clang section`.
    fn explicit_name(&self, global: Global, standard: Standard) -> Option<&'a [u8]> {
        let context: &'a Context = &self.module.context;
        let data: &GlobalData = &self.module[global];
        let by_pragma = || {
            let attributes = context.attrs(data.as_variable()?.attrs);
            let key: &str = match standard {
                Standard::ZEROED => "bss-section",
                Standard::DATA => "data-section",
                Standard::READ_ONLY => "rodata-section",
                Standard::RELOCATED => "relro-section",
                _ => return None,
            };
            attributes.string(context, key)
        };
        data.section.map(|name| context.bytes(name)).or_else(by_pragma).filter(|name| !name.is_empty())
    }
}
