//! The `target datalayout` string.

use crate::{Align, Type};

/// The required and the preferred alignment of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Alignment {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignment {
    fn bytes(abi: u64, preferred: u64) -> Self {
        Self { abi: Align::at_least(abi), preferred: Align::at_least(preferred) }
    }

    fn natural(bits: u64) -> Self {
        Self::bytes(bits.div_ceil(8), bits.div_ceil(8))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    bits: u32,
    index_bits: u32,
    alignment: Alignment,
}

/// How a target lays out data. The default is that of an empty string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    pub big_endian: bool,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    pub globals_address_space: u32,
    /// The integer widths that the processor handles well.
    pub native_widths: Vec<u32>,
    /// Address spaces whose pointers have no stable integer value.
    pub non_integral_spaces: Vec<u32>,
    /// These four are sorted by their key: a width in bits, or an address space.
    ints: Vec<(u32, Alignment)>,
    floats: Vec<(u32, Alignment)>,
    vectors: Vec<(u32, Alignment)>,
    pointers: Vec<(u32, Pointer)>,
    pub(super) aggregate: Alignment,
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |widths: &[u32]| widths.iter().map(|&bits| (bits, Alignment::natural(bits.into()))).collect();
        let mut ints: Vec<(u32, Alignment)> = natural(&[8, 16, 32]);
        ints.push((64, Alignment::bytes(4, 8)));
        Self {
            text: String::new(),
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            globals_address_space: 0,
            native_widths: Vec::new(),
            non_integral_spaces: Vec::new(),
            ints,
            floats: natural(&[16, 32, 64, 128]),
            vectors: natural(&[64, 128]),
            pointers: vec![(0, Pointer { bits: 64, index_bits: 64, alignment: Alignment::natural(64) })],
            aggregate: Alignment::bytes(1, 8),
        }
    }
}

impl DataLayout {
    /// The layout of x86-64 Linux.
    pub const X86_64: &'static str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

    /// Reads a layout string, or says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for item in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(item).map_err(|why| format!("`{item}` in the data layout {why}"))?;
        }
        Ok(layout)
    }

    /// The string that this was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The width of a pointer.
    #[inline]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    #[inline]
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    #[inline]
    fn pointer(&self, address_space: u32) -> Pointer {
        lookup(&self.pointers, address_space).unwrap_or(self.pointers[0].1)
    }

    #[inline]
    pub(super) fn scalar_alignment(&self, ty: Type) -> Alignment {
        if let Some(bits) = ty.int_bits() {
            // The next wider integer that is listed decides, or else the widest.
            return self.ints.iter().find(|entry| entry.0 >= bits).unwrap_or(&self.ints[self.ints.len() - 1]).1;
        }
        match ty.float_kind() {
            Some(kind) => lookup(&self.floats, kind.bits()).unwrap_or_else(|| Alignment::natural(kind.bits().into())),
            None => self.pointer(ty.address_space().unwrap_or(0)).alignment,
        }
    }

    pub(super) fn vector_alignment(&self, bits: u64) -> Alignment {
        u32::try_from(bits).ok().and_then(|bits| lookup(&self.vectors, bits)).unwrap_or(Alignment::natural(bits))
    }

    fn apply(&mut self, item: &str) -> Result<(), &'static str> {
        let letters: usize = item.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(item.len());
        let fields: Vec<&str> = item[letters..].split(':').collect();
        match (&item[..letters], &fields[..]) {
            ("e", [""]) => self.big_endian = false,
            ("E", [""]) => self.big_endian = true,
            ("m", ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) | ("s", _) => {}
            ("S" | "Fi" | "Fn", [bits]) => drop(alignment(bits)?),
            ("A", [space]) => self.alloca_address_space = number(space)?,
            ("P", [space]) => self.program_address_space = number(space)?,
            ("G", [space]) => self.globals_address_space = number(space)?,
            ("n", widths) => self.native_widths = widths.iter().map(|bits| positive(bits)).collect::<Result<_, _>>()?,
            ("ni", ["", spaces @ ..]) if !spaces.is_empty() => {
                spaces
                    .iter()
                    .try_for_each(|space| positive(space).map(|space| self.non_integral_spaces.push(space)))?;
            }
            ("i", [bits, rest @ ..]) => insert(&mut self.ints, positive(bits)?, alignments(rest)?),
            ("f", [bits, rest @ ..]) => insert(&mut self.floats, positive(bits)?, alignments(rest)?),
            ("v", [bits, rest @ ..]) => insert(&mut self.vectors, positive(bits)?, alignments(rest)?),
            ("a", ["" | "0", "0"]) => self.aggregate = Alignment::bytes(1, 1),
            ("a", ["" | "0", "0", preferred]) => self.aggregate = alignments(&["8", preferred])?,
            ("a", ["" | "0", rest @ ..]) => self.aggregate = alignments(rest)?,
            (kind @ ("p" | "pu" | "pe" | "pue" | "peu"), [space, bits, rest @ ..]) if rest.len() <= 3 => {
                let (space, bits) = (if space.is_empty() { 0 } else { number(space)? }, positive(bits)?);
                let index_bits: u32 = rest.get(2).map_or(Ok(bits), |index| positive(index))?;
                if index_bits > bits {
                    return Err("has an index that is wider than the pointer");
                }
                let alignment: Alignment = alignments(&rest[..rest.len().min(2)])?;
                insert(&mut self.pointers, space, Pointer { bits, index_bits, alignment });
                self.non_integral_spaces.extend((kind != "p").then_some(space));
            }
            _ => return Err("is not a known specification"),
        }
        Ok(())
    }
}

#[inline]
fn lookup<T: Copy>(table: &[(u32, T)], key: u32) -> Option<T> {
    table.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
}

fn insert<T>(table: &mut Vec<(u32, T)>, key: u32, value: T) {
    match table.binary_search_by_key(&key, |entry| entry.0) {
        Ok(position) => table[position].1 = value,
        Err(position) => table.insert(position, (key, value)),
    }
}

fn number(field: &str) -> Result<u32, &'static str> {
    field.parse().ok().filter(|&number| number < 1 << 24).ok_or("needs a number below 2^24")
}

fn positive(field: &str) -> Result<u32, &'static str> {
    number(field).and_then(|number| if number == 0 { Err("needs a number above zero") } else { Ok(number) })
}

fn alignment(field: &str) -> Result<Align, &'static str> {
    let bits: Option<u32> = Some(number(field)?).filter(|&bits| bits % 8 == 0 && bits < 1 << 16);
    bits.and_then(|bits| Align::new(u64::from(bits / 8))).ok_or("needs an alignment of 8 bits times a power of two")
}

fn alignments(fields: &[&str]) -> Result<Alignment, &'static str> {
    let (abi, preferred) = match fields {
        [abi] => (alignment(abi)?, alignment(abi)?),
        [abi, preferred] => (alignment(abi)?, alignment(preferred)?),
        _ => return Err("needs an alignment, and at most a preferred one after it"),
    };
    if preferred < abi { Err("prefers less alignment than it requires") } else { Ok(Alignment { abi, preferred }) }
}
