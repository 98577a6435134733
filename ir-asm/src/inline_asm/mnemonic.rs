//! What a mnemonic may mean, in terms of iced-x86's own. Those are Intel's, so AT&T's suffixes and other names are
//! undone here.

use std::sync::LazyLock;

use iced_x86::{Code, ConditionCode, Mnemonic};
use ir_core::HashMap;
use smallvec::SmallVec;

use super::words::look_up;
use crate::Syntax;

/// These take a letter for their size.
pub const STRING_OPERATIONS: &[&str] = &["movs", "cmps", "stos", "lods", "scas", "ins", "outs"];

/// Other names, in both syntaxes.
const ALIASES: &[(&str, &str)] = &[
    ("cbtw", "cbw"),
    ("cwtl", "cwde"),
    ("cltq", "cdqe"),
    ("cwtd", "cwd"),
    ("cltd", "cdq"),
    ("cqto", "cqo"),
    ("sal", "shl"),
    ("movabs", "mov"),
    ("pushf", "pushfq"),
    ("popf", "popfq"),
    ("iret", "iretd"),
    ("pushfw", "pushf"),
    ("popfw", "popf"),
    ("lret", "retf"),
    ("fwait", "wait"),
    ("xlat", "xlatb"),
    ("ud2a", "ud2"),
    ("loopz", "loope"),
    ("loopnz", "loopne"),
    ("fcompi", "fcomip"),
    ("fucompi", "fucomip"),
];

/// Names that also stand for another instruction.
const SECOND_MEANINGS: &[(&str, &str)] = &[("movd", "movq"), ("vmovd", "vmovq"), ("movsx", "movsxd")];

/// Other names of conditions.
const CONDITIONS: &[(&str, &str)] = &[
    ("c", "b"),
    ("nae", "b"),
    ("nc", "ae"),
    ("nb", "ae"),
    ("z", "e"),
    ("nz", "ne"),
    ("na", "be"),
    ("nbe", "a"),
    ("pe", "p"),
    ("po", "np"),
    ("nge", "l"),
    ("nl", "ge"),
    ("ng", "le"),
    ("nle", "g"),
];

/// The predicates that a comparison of floats may have in its name, by their immediate.
const FLOAT_PREDICATES: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq \
    unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";
const INTEGER_PREDICATES: &str = "eq lt le false neq nlt nle true";
const CARRYLESS_HALVES: [(&str, i64); 4] = [("lqlq", 0x00), ("hqlq", 0x01), ("lqhq", 0x10), ("hqhq", 0x11)];

const INTEGER_SUFFIXES: &[(&str, usize)] = &[("b", 1), ("w", 2), ("l", 4), ("q", 8)];
const FLOAT_SUFFIXES: &[(&str, usize)] = &[("s", 4), ("l", 8), ("t", 10)];
const FLOAT_INTEGER_SUFFIXES: &[(&str, usize)] = &[("s", 2), ("l", 4), ("ll", 8), ("q", 8)];
const VECTOR_SUFFIXES: &[(&str, usize)] = &[("x", 16), ("y", 32), ("z", 64)];

/// The forms of each mnemonic.
static FORMS: LazyLock<HashMap<String, Vec<Code>>> = LazyLock::new(|| {
    let mut forms: Vec<Vec<Code>> = vec![Vec::new(); Mnemonic::values().len()];
    Code::values().for_each(|code| forms[code.mnemonic() as usize].push(code));
    Mnemonic::values().map(|mnemonic| format!("{mnemonic:?}").to_ascii_lowercase()).zip(forms).collect()
});

/// One reading of a mnemonic.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub forms: &'static [Code],
    /// The size of the operation, in bytes.
    pub size: Option<usize>,
    /// The size of the operand that may be memory.
    pub source_size: Option<usize>,
    /// A last operand that is part of the name.
    pub immediate: Option<i64>,
}

impl Meaning {
    /// The instruction that Intel calls `name`.
    pub fn of(name: &str) -> Option<Self> {
        let condition = ["j", "set", "cmov"]
            .into_iter()
            .find_map(|stem| Some(format!("{stem}{}", look_up(CONDITIONS, name.strip_prefix(stem)?)?)));
        let forms: &[Code] = FORMS.get(look_up(ALIASES, name).or(condition.as_deref()).unwrap_or(name))?;
        Some(Self { forms, size: None, source_size: None, immediate: None }).filter(|_| !forms.is_empty())
    }

    pub fn mnemonic(&self) -> Mnemonic {
        self.forms[0].mnemonic()
    }
}

/// The condition that has this name after the `j` of a jump.
pub fn condition_named(name: &[u8]) -> Option<ConditionCode> {
    Some(Meaning::of(&format!("j{}", name.escape_ascii()))?.forms[0].condition_code())
}

/// The readings of a mnemonic in lower case, the likeliest first.
pub fn meanings(name: &str, syntax: Syntax) -> SmallVec<[Meaning; 2]> {
    let mut all: SmallVec<[Meaning; 2]> = SmallVec::new();
    all.extend(Meaning::of(name));
    all.extend(look_up(SECOND_MEANINGS, name).and_then(Meaning::of));
    all.extend(with_immediate(name));
    if syntax == Syntax::Att {
        all.extend(extension(name));
        all.extend(string_operation(name));
        all.extend(with_suffix(name));
    }
    all
}

/// `cmpltps`, `pclmulhqlqdq` and their like.
fn with_immediate(name: &str) -> Option<Meaning> {
    let (vex, rest): (&str, &str) = name.split_at(usize::from(name.starts_with('v')));
    if let Some(halves) = rest.strip_prefix("pclmul").and_then(|rest| rest.strip_suffix("dq")) {
        let immediate: i64 = look_up(&CARRYLESS_HALVES, halves)?;
        return Some(Meaning { immediate: Some(immediate), ..Meaning::of(&format!("{vex}pclmulqdq"))? });
    }
    let (stem, predicates) =
        if rest.starts_with('p') { ("pcmp", INTEGER_PREDICATES) } else { ("cmp", FLOAT_PREDICATES) };
    (0..).zip(predicates.split(' ')).find_map(|(number, predicate)| {
        let lanes: &str = rest.strip_prefix(stem)?.strip_prefix(predicate)?;
        Some(Meaning {
            immediate: Some(number),
            ..Meaning::of(&format!("{vex}{stem}{lanes}")).filter(|_| !lanes.is_empty())?
        })
    })
}

/// `movzbl` and its like.
fn extension(name: &str) -> Option<Meaning> {
    let (stem, sizes) = name.split_at_checked(4)?;
    let (source, destination) = sizes.strip_prefix('x').unwrap_or(sizes).split_at_checked(1)?;
    let source_size: usize = look_up(INTEGER_SUFFIXES, source)?;
    let size: Option<usize> = if destination.is_empty() { None } else { Some(look_up(INTEGER_SUFFIXES, destination)?) };
    let intel: &str = match (stem, source_size) {
        ("movz", _) => "movzx",
        ("movs", 4) => "movsxd",
        ("movs", _) => "movsx",
        _ => return None,
    };
    Some(Meaning { size, source_size: Some(source_size), ..Meaning::of(intel)? })
}

/// `stosl` and its like.
fn string_operation(name: &str) -> Option<Meaning> {
    let stem: &str = name.strip_suffix('l').filter(|stem| STRING_OPERATIONS.contains(stem))?;
    Meaning::of(&format!("{stem}d"))
}

fn with_suffix(name: &str) -> impl Iterator<Item = Meaning> {
    let tables: [&[(&str, usize)]; 2] = match name.as_bytes() {
        [b'f', b'i', ..] => [FLOAT_INTEGER_SUFFIXES, &[]],
        [b'f', ..] => [FLOAT_SUFFIXES, &[]],
        [b'v', ..] => [INTEGER_SUFFIXES, VECTOR_SUFFIXES],
        _ => [INTEGER_SUFFIXES, &[]],
    };
    tables.into_iter().flatten().filter_map(|&(suffix, size)| {
        let stem: &str = name.strip_suffix(suffix)?;
        let is_of_source: bool = stem == "crc32" || stem.contains("si2s") || stem.starts_with('f') || size > 8;
        let (size, source_size) = if is_of_source { (None, Some(size)) } else { (Some(size), None) };
        Some(Meaning { size, source_size, ..Meaning::of(stem)? })
    })
}
