//! The words of assembly text, for both reading and writing it.

use std::sync::LazyLock;

use iced_x86::{Formatter, IntelFormatter, Register};
use ir_core::HashMap;
use object::elf;

/// The directives that bind a symbol. Where a table has two words for a value, we write the first.
pub const BINDINGS: &[(&str, u8)] =
    &[(".globl", elf::STB_GLOBAL), (".global", elf::STB_GLOBAL), (".weak", elf::STB_WEAK), (".local", elf::STB_LOCAL)];

/// The directives that hide a symbol.
pub const VISIBILITIES: &[(&str, u8)] =
    &[(".hidden", elf::STV_HIDDEN), (".protected", elf::STV_PROTECTED), (".internal", elf::STV_INTERNAL)];

/// The operands of `.type`.
pub const SYMBOL_TYPES: &[(&str, u8)] = &[
    ("function", elf::STT_FUNC),
    ("object", elf::STT_OBJECT),
    ("tls_object", elf::STT_TLS),
    ("gnu_indirect_function", elf::STT_GNU_IFUNC),
    ("notype", elf::STT_NOTYPE),
    ("STT_FUNC", elf::STT_FUNC),
    ("STT_OBJECT", elf::STT_OBJECT),
    ("STT_GNU_IFUNC", elf::STT_GNU_IFUNC),
];

/// The flags of `.section`.
pub const SECTION_FLAGS: &[(char, u32)] = &[
    ('a', elf::SHF_ALLOC),
    ('e', elf::SHF_EXCLUDE),
    ('x', elf::SHF_EXECINSTR),
    ('w', elf::SHF_WRITE),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('T', elf::SHF_TLS),
    ('G', elf::SHF_GROUP),
    ('R', elf::SHF_GNU_RETAIN),
    ('l', crate::object::SHF_X86_64_LARGE),
];

/// The types of `.section`.
pub const SECTION_TYPES: &[(&str, u32)] = &[
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
    ("unwind", elf::SHT_X86_64_UNWIND),
];

/// The words that give a memory operand's size in Intel syntax, with the size in bytes.
pub const OPERAND_SIZES: &[(&str, usize)] = &[
    ("byte", 1),
    ("word", 2),
    ("dword", 4),
    ("fword", 6),
    ("qword", 8),
    ("mmword", 8),
    ("tbyte", 10),
    ("xword", 10),
    ("oword", 16),
    ("xmmword", 16),
    ("ymmword", 32),
    ("zmmword", 64),
];

const INTEL_OPERATORS: &str = "and eq far flat ge gt le lt mod ne near not offset or ptr riz eiz shl short shr st xor";

/// What a table has for a word.
pub fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
}

/// The register of this name, in either case and without a `%`.
pub fn register_named(name: &[u8]) -> Option<Register> {
    const LONGEST_NAME: usize = 5;
    static REGISTERS: LazyLock<HashMap<Vec<u8>, Register>> = LazyLock::new(|| {
        let mut formatter = IntelFormatter::new();
        let mut names: HashMap<Vec<u8>, Register> = HashMap::default();
        for register in Register::values().filter(|&register| register != Register::None && register.size() > 0) {
            names.insert(formatter.format_register(register).into(), register);
        }
        names.extend((0..8).map(|number| (format!("st{number}").into(), Register::ST0 + number)));
        names.extend((8..16).map(|number| (format!("r{number}l").into(), Register::AH + number)));
        names.insert(b"st".into(), Register::ST0);
        names
    });
    (name.len() <= LONGEST_NAME).then(|| REGISTERS.get(&name.to_ascii_lowercase()).copied())?
}

/// Whether Intel syntax would not take a word for the name of a symbol.
pub fn is_reserved_in_intel_syntax(name: &[u8]) -> bool {
    let mut words = INTEL_OPERATORS.split(' ').chain(OPERAND_SIZES.iter().map(|entry| entry.0));
    register_named(name).is_some() || words.any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
}
