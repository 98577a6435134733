//! Writes a relocatable ELF file.
//!
//! ```text
//! file header | groups | sections | relocations | symbols | names | section headers
//! ```
//! The records are the `object` crate's. Its writer is not used, because it spends longer on sharing the ends of
//! names than this whole file takes.

use ir_core::{Context, EntityRef, HashMap, Symbol};
use object::elf::{self, FileHeader64, Ident, Rela64, SectionHeader64, Sym64};
use object::pod::{bytes_of, bytes_of_slice};
use object::{I64, LittleEndian, U16, U32, U64};

use crate::assembler::push_nops;
use crate::layout::{Definition, LaidSection, Layout, SymbolData};

const LE: LittleEndian = LittleEndian;
/// No section's content needs more alignment within the file.
const FILE_ALIGN: usize = 16;
/// Content of this size is handed on as it is, and not copied.
const OWN_CHUNK_BYTES: usize = 1 << 16;

/// The file, in chunks.
pub fn write(layout: &Layout<'_>) -> Vec<Vec<u8>> {
    let groups: Vec<(Symbol, Vec<usize>)> = groups(layout);
    let numbers = SectionNumbers::new(layout, groups.len());
    let mut file = File::new(&layout.module.context);
    let symbols = Symbols::new(layout, &numbers, &mut file);

    for (name, members) in &groups {
        let sections =
            members.iter().flat_map(|&member| [Some(numbers.of(member)), numbers.relocations[member]]).flatten();
        let words: Vec<u8> = [elf::GRP_COMDAT].into_iter().chain(sections).flat_map(u32::to_le_bytes).collect();
        let signature = layout.symbols.find(layout.module, *name).expect("the layout has named each group");
        let header = Header {
            link: numbers.symbols,
            info: symbols.numbers[signature.index()],
            ..Header::table(elf::SHT_GROUP, 4)
        };
        file.add(b".group", header, words);
    }
    let names: Vec<u32> = layout.sections.iter().map(|laid| file.add_laid(laid)).collect();
    for (index, laid) in layout.sections.iter().enumerate().filter(|(_, laid)| !laid.relocations.is_empty()) {
        let flags: u32 = elf::SHF_INFO_LINK | group_flag(laid);
        let table: Header = Header::table(elf::SHT_RELA, size_of::<Rela64<LittleEndian>>());
        let header = Header { name: names[index], flags, link: numbers.symbols, info: numbers.of(index), ..table };
        file.add_named(header, relocation_records(laid, &symbols));
    }
    let table: Header = Header::table(elf::SHT_SYMTAB, size_of::<Sym64<LittleEndian>>());
    let header = Header { link: numbers.names, info: symbols.first_global, ..table };
    file.add(b".symtab", header, bytes_of_slice(&symbols.records).to_vec());
    if numbers.are_wide() {
        let words: Vec<u8> = symbols.sections.iter().flat_map(|section| section.to_le_bytes()).collect();
        file.add(b".symtab_shndx", Header { link: numbers.symbols, ..Header::table(elf::SHT_SYMTAB_SHNDX, 4) }, words);
    }
    file.finish(os_abi(layout))
}

/// Each comdat, with the indices of its sections.
fn groups(layout: &Layout<'_>) -> Vec<(Symbol, Vec<usize>)> {
    let mut groups: Vec<(Symbol, Vec<usize>)> = Vec::new();
    let mut by_name: HashMap<Symbol, usize> = HashMap::default();
    for (index, laid) in layout.sections.iter().enumerate() {
        let Some(name) = laid.section.group else { continue };
        let group: usize = *by_name.entry(name).or_insert(groups.len());
        if group == groups.len() {
            groups.push((name, Vec::new()));
        }
        groups[group].1.push(index);
    }
    groups
}

fn group_flag(laid: &LaidSection<'_>) -> u32 {
    laid.section.group.map_or(0, |_| elf::SHF_GROUP)
}

/// GNU's extensions count only in a file that declares them.
fn os_abi(layout: &Layout<'_>) -> u8 {
    let is_gnu: bool = layout.sections.iter().any(|laid| laid.section.flags & elf::SHF_GNU_RETAIN != 0)
        || layout.symbols.all.values().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC);
    if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE }
}

/// The indices of the sections in the file.
struct SectionNumbers {
    first: u32,
    /// By laid section, the one that holds its relocations.
    relocations: Vec<Option<u32>>,
    symbols: u32,
    names: u32,
}

impl SectionNumbers {
    fn new(layout: &Layout<'_>, group_count: usize) -> Self {
        let first = 1 + group_count as u32;
        let mut next = first + layout.sections.len() as u32..;
        let relocations: Vec<Option<u32>> =
            layout.sections.iter().map(|laid| if laid.relocations.is_empty() { None } else { next.next() }).collect();
        let mut numbers = Self { first, relocations, symbols: next.start, names: next.start + 1 };
        numbers.names += u32::from(numbers.are_wide());
        numbers
    }

    fn of(&self, laid: usize) -> u32 {
        self.first + laid as u32
    }

    /// Whether a symbol may have no room for the index of its section.
    fn are_wide(&self) -> bool {
        self.symbols >= elf::SHN_LORESERVE.into()
    }
}

/// The symbol table: local symbols, then the others.
struct Symbols {
    records: Vec<Sym64<LittleEndian>>,
    /// By record, the whole index of its section.
    sections: Vec<u32>,
    /// By symbol of the layout, the index of its record.
    numbers: Vec<u32>,
    first_global: u32,
}

impl Symbols {
    fn new(layout: &Layout<'_>, sections: &SectionNumbers, file: &mut File<'_>) -> Self {
        let context: &Context = &layout.module.context;
        let numbers: Vec<u32> = vec![0; layout.symbols.all.len()];
        let mut table = Self { records: vec![Sym64::default()], sections: vec![0], numbers, first_global: 0 };
        if let Some(name) = layout.module.source_filename.filter(|&name| !context.bytes(name).contains(&0)) {
            let mut symbol = SymbolData::new(Some(name));
            (symbol.kind, symbol.definition) = (elf::STT_FILE, Definition::Absolute(0));
            table.push(&symbol, sections, file);
        }
        let listed = layout.symbols.all.iter().filter(|(_, symbol)| symbol.is_listed(context));
        let (local, global): (Vec<_>, Vec<_>) = listed.partition(|(_, symbol)| symbol.binding() == elf::STB_LOCAL);
        table.first_global = (table.records.len() + local.len()) as u32;
        for (id, symbol) in local.into_iter().chain(global) {
            table.numbers[id.index()] = table.records.len() as u32;
            table.push(symbol, sections, file);
        }
        table
    }

    fn push(&mut self, symbol: &SymbolData, sections: &SectionNumbers, file: &mut File<'_>) {
        let (section, short, value): (u32, u16, u64) = match symbol.definition {
            Definition::At(spot) => {
                let section: u32 = sections.of(spot.section as usize);
                (section, narrow(section).unwrap_or(elf::SHN_XINDEX), spot.offset)
            }
            Definition::Absolute(number) => (0, elf::SHN_ABS, number as u64),
            Definition::Common(align) => (0, elf::SHN_COMMON, align.bytes()),
            Definition::Undefined | Definition::Alias(..) => (0, elf::SHN_UNDEF, 0),
        };
        self.sections.push(if short == elf::SHN_XINDEX { section } else { 0 });
        self.records.push(Sym64 {
            st_name: U32::new(LE, symbol.name.map_or(0, |_| file.add_name(symbol.name_parts(file.context)))),
            st_info: symbol.binding() << 4 | symbol.kind,
            st_other: symbol.visibility,
            st_shndx: U16::new(LE, short),
            st_value: U64::new(LE, value),
            st_size: U64::new(LE, symbol.size),
        });
    }
}

/// A section's index, if it fits where there are only 16 bits for one.
fn narrow(section: u32) -> Option<u16> {
    u16::try_from(section).ok().filter(|&section| section < elf::SHN_LORESERVE)
}

fn relocation_records(laid: &LaidSection<'_>, symbols: &Symbols) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::with_capacity(laid.relocations.len() * size_of::<Rela64<LittleEndian>>());
    for relocation in &laid.relocations {
        bytes.extend_from_slice(bytes_of(&Rela64 {
            r_offset: U64::new(LE, relocation.offset.into()),
            r_info: Rela64::r_info(LE, false, symbols.numbers[relocation.symbol.index()], relocation.kind.into()),
            r_addend: I64::new(LE, relocation.addend),
        }));
    }
    bytes
}

fn section_bytes(laid: &LaidSection<'_>) -> Vec<u8> {
    if laid.section.is_zeroed() {
        return Vec::new();
    }
    // Pages that stay zero are never touched.
    let mut bytes: Vec<u8> = vec![0; laid.size as usize];
    let mut nops: Vec<u8> = Vec::new();
    let mut end: usize = 0;
    for &(offset, fragment) in &laid.fragments {
        let offset = offset as usize;
        if laid.section.is_code() {
            nops.clear();
            push_nops(&mut nops, offset - end);
            bytes[end..offset].copy_from_slice(&nops);
        }
        bytes[offset..][..fragment.content.bytes.len()].copy_from_slice(&fragment.content.bytes);
        end = offset + fragment.content.size() as usize;
    }
    for patch in &laid.patches {
        let size: usize = patch.size.into();
        bytes[patch.offset as usize..][..size].copy_from_slice(&patch.value.to_le_bytes()[..size]);
    }
    bytes
}

/// A section header, less the place of the content.
#[derive(Clone, Copy, Default)]
struct Header {
    name: u32,
    kind: u32,
    flags: u32,
    link: u32,
    info: u32,
    align: u64,
    entry_size: u64,
    /// The size of a section that takes no room in the file.
    zeroed_size: Option<u64>,
}

impl Header {
    fn table(kind: u32, entry_size: usize) -> Self {
        Self { kind, align: entry_size.clamp(1, 8) as u64, entry_size: entry_size as u64, ..Self::default() }
    }

    fn record(self, offset: usize, size: usize) -> SectionHeader64<LittleEndian> {
        SectionHeader64 {
            sh_name: U32::new(LE, self.name),
            sh_type: U32::new(LE, self.kind),
            sh_flags: U64::new(LE, self.flags.into()),
            sh_addr: U64::new(LE, 0),
            sh_offset: U64::new(LE, offset as u64),
            sh_size: U64::new(LE, self.zeroed_size.unwrap_or(size as u64)),
            sh_link: U32::new(LE, self.link),
            sh_info: U32::new(LE, self.info),
            sh_addralign: U64::new(LE, self.align),
            sh_entsize: U64::new(LE, self.entry_size),
        }
    }
}

/// The file so far.
struct File<'a> {
    context: &'a Context,
    /// The finished chunks, and the one that is being added to.
    chunks: Vec<Vec<u8>>,
    tail: Vec<u8>,
    size: usize,
    headers: Vec<SectionHeader64<LittleEndian>>,
    /// The names of both sections and symbols.
    names: Vec<u8>,
}

impl<'a> File<'a> {
    fn new(context: &'a Context) -> Self {
        let size: usize = size_of::<FileHeader64<LittleEndian>>();
        let headers = vec![Header::default().record(0, 0)];
        Self { context, chunks: Vec::new(), tail: Vec::new(), size, headers, names: vec![0] }
    }

    fn add_name(&mut self, parts: [&[u8]; 2]) -> u32 {
        let offset = self.names.len() as u32;
        parts.iter().for_each(|part| self.names.extend_from_slice(part));
        self.names.push(0);
        offset
    }

    /// Returns the name for the section of its relocations, which ends in its own.
    fn add_laid(&mut self, laid: &LaidSection<'_>) -> u32 {
        let prefix: &[u8] = if laid.relocations.is_empty() { b"" } else { b".rela" };
        let name: u32 = self.add_name([prefix, self.context.bytes(laid.section.name)]);
        let header = Header {
            name: name + prefix.len() as u32,
            kind: laid.section.kind,
            flags: laid.section.flags | group_flag(laid),
            align: laid.align.bytes(),
            entry_size: laid.section.entry_size.into(),
            zeroed_size: laid.section.is_zeroed().then_some(laid.size),
            ..Header::default()
        };
        self.add_named(header, section_bytes(laid));
        name
    }

    fn add(&mut self, name: &[u8], header: Header, content: Vec<u8>) {
        let name: u32 = self.add_name([b"", name]);
        self.add_named(Header { name, ..header }, content);
    }

    fn add_named(&mut self, header: Header, content: Vec<u8>) {
        self.align(FILE_ALIGN.min(header.align as usize));
        self.headers.push(header.record(self.size, content.len()));
        self.size += content.len();
        if content.len() < OWN_CHUNK_BYTES {
            self.tail.extend_from_slice(&content);
        } else {
            self.chunks.extend([std::mem::take(&mut self.tail), content]);
        }
    }

    fn align(&mut self, align: usize) {
        let padding: usize = self.size.next_multiple_of(align) - self.size;
        self.tail.resize(self.tail.len() + padding, 0);
        self.size += padding;
    }

    fn finish(mut self, os_abi: u8) -> Vec<Vec<u8>> {
        let name: u32 = self.add_name([b"", b".strtab"]);
        let names: Vec<u8> = std::mem::take(&mut self.names);
        self.add_named(Header { name, ..Header::table(elf::SHT_STRTAB, 0) }, names);
        self.align(8);

        // Numbers that are too large for the file header go into the first section header.
        let count = self.headers.len() as u32;
        self.headers[0].sh_size.set(LE, narrow(count).map_or(count.into(), |_| 0));
        self.headers[0].sh_link.set(LE, narrow(count - 1).map_or(count - 1, |_| 0));
        self.tail.extend_from_slice(bytes_of_slice(&self.headers));
        let (class, data, version) = (elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT);
        let header = FileHeader64 {
            e_ident: Ident { magic: elf::ELFMAG, class, data, version, os_abi, abi_version: 0, padding: [0; 7] },
            e_type: U16::new(LE, elf::ET_REL),
            e_machine: U16::new(LE, elf::EM_X86_64),
            e_version: U32::new(LE, version.into()),
            e_entry: U64::new(LE, 0),
            e_phoff: U64::new(LE, 0),
            e_shoff: U64::new(LE, self.size as u64),
            e_flags: U32::new(LE, 0),
            e_ehsize: U16::new(LE, size_of::<FileHeader64<LittleEndian>>() as u16),
            e_phentsize: U16::new(LE, 0),
            e_phnum: U16::new(LE, 0),
            e_shentsize: U16::new(LE, size_of::<SectionHeader64<LittleEndian>>() as u16),
            e_shnum: U16::new(LE, narrow(count).unwrap_or(0)),
            e_shstrndx: U16::new(LE, narrow(count - 1).unwrap_or(elf::SHN_XINDEX)),
        };
        [bytes_of(&header).to_vec()].into_iter().chain(self.chunks).chain([self.tail]).collect()
    }
}
