//! Joins units into one object: places their fragments in sections, defines the symbols, and settles each address
//! or leaves a relocation for it. Both forms of output are written from the result.

mod relocate;
mod symbols;

use ir_core::{Align, Diagnostic, EntityRef, Global, HashMap, HashSet, Module, Symbol, layout::align_up};

pub use relocate::{Patch, Relocation};
pub use symbols::{Definition, SymbolData, SymbolId, SymbolTable};

use crate::object::variable::MOST_FILE_BYTES;
use crate::object::{Fragment, Label, Place, Referent, Role, Section, Unit};
use crate::target::Target;

const DISTANCE_ACROSS_SECTIONS: &str = "the distance between symbols that are not in one section is not supported";

/// A place in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    /// An index into [`Layout::sections`].
    pub section: u32,
    pub offset: u64,
}

impl Spot {
    fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// A section and what is in it.
#[derive(Debug)]
pub struct LaidSection<'a> {
    pub section: Section,
    pub align: Align,
    pub size: u64,
    /// Each fragment with its offset, in order.
    pub fragments: Vec<(u64, &'a Fragment)>,
    pub patches: Vec<Patch>,
    pub relocations: Vec<Relocation>,
    /// The section's own symbol, once a relocation has needed it.
    symbol: Option<SymbolId>,
}

/// A whole object.
pub struct Layout<'a> {
    pub module: &'a Module,
    pub units: &'a [Unit],
    /// In order of first use.
    pub sections: Vec<LaidSection<'a>>,
    pub symbols: SymbolTable,
    /// Where each fragment of each unit is.
    spots: Vec<Spot>,
    /// By unit, the index in `spots` of its first fragment.
    first_spots: Vec<u32>,
    /// By global, the index of the unit that it owns.
    owned_units: Vec<Option<u32>>,
    block_addresses: HashMap<(Global, Symbol), Label>,
    with_lost_blocks: HashSet<Global>,
}

impl<'a> Layout<'a> {
    /// Lays out the units in their order.
    pub fn new(module: &'a Module, target: &Target, units: &'a [Unit]) -> Result<Self, Diagnostic> {
        let mut layout = Self {
            module,
            units,
            sections: Vec::new(),
            symbols: SymbolTable::new(module, target),
            spots: Vec::with_capacity(2 * units.len()),
            first_spots: Vec::with_capacity(units.len()),
            owned_units: vec![None; module.global_count()],
            block_addresses: HashMap::default(),
            with_lost_blocks: HashSet::default(),
        };
        layout.place_fragments()?;
        layout.define_symbols()?;
        layout.relocate()?;
        Ok(layout)
    }

    /// Where a fragment of a unit is.
    pub fn spot_of(&self, unit: usize, fragment: usize) -> Spot {
        self.spots[self.first_spots[unit] as usize + fragment]
    }

    /// The unit and the label that a referent of `unit` comes down to, if it is any kind of label. The address of a
    /// block that has been deleted is that of its function.
    pub fn label_of(&self, unit: usize, referent: Referent) -> Option<(usize, Label)> {
        let (owner, label) = match referent {
            Referent::Label(label) => return Some((unit, label)),
            Referent::LabelOf(owner, label) => (owner, label),
            Referent::BlockAddress(function, name) => {
                (function, self.block_addresses.get(&(function, name)).copied().unwrap_or(Label::ENTRY))
            }
            _ => return None,
        };
        Some((self.owned_units[owner.index()]? as usize, label))
    }

    /// Whether anything holds the address of a deleted block of this function.
    pub fn has_lost_block(&self, function: Global) -> bool {
        self.with_lost_blocks.contains(&function)
    }

    fn spot_of_label(&self, unit: usize, label: Label) -> Spot {
        let Place { fragment, offset } = self.units[unit].places[label.index()];
        self.spot_of(unit, fragment as usize).plus(offset)
    }

    fn place_fragments(&mut self) -> Result<(), Diagnostic> {
        let mut sections: HashMap<(Symbol, Option<Symbol>), u32> = HashMap::default();
        let mut constants: HashMap<(u32, Align, &[u8]), Spot> = HashMap::default();
        let mut file_bytes: u64 = 0;
        for (index, unit) in self.units.iter().enumerate() {
            self.first_spots.push(self.spots.len() as u32);
            if let Some(owner) = unit.owner {
                self.owned_units[owner.index()] = Some(index as u32);
                self.block_addresses.extend(unit.block_addresses.iter().map(|&(name, label)| ((owner, name), label)));
            }
            for fragment in &unit.fragments {
                let section: u32 =
                    *sections.entry((fragment.section.name, fragment.section.group)).or_insert_with(|| {
                        self.sections.push(LaidSection::new(fragment.section));
                        self.sections.len() as u32 - 1
                    });
                let laid: &mut LaidSection<'a> = &mut self.sections[section as usize];
                let before: u64 = laid.file_bytes();
                let mut append = || Spot { section, offset: laid.append(fragment) };
                self.spots.push(match fragment.role {
                    Role::Constant => {
                        *constants.entry((section, fragment.align, &fragment.content.bytes)).or_insert_with(append)
                    }
                    _ => append(),
                });
                file_bytes += laid.file_bytes() - before;
            }
            if file_bytes > MOST_FILE_BYTES {
                return Err(Diagnostic::unsupported("an object of more than 2 GiB is not supported").at(unit.offset));
            }
        }
        Ok(())
    }
}

impl<'a> LaidSection<'a> {
    fn new(section: Section) -> Self {
        let (fragments, patches, relocations) = (Vec::new(), Vec::new(), Vec::new());
        Self { section, align: Align::ONE, size: 0, fragments, patches, relocations, symbol: None }
    }

    /// How much of the file the section takes.
    pub fn file_bytes(&self) -> u64 {
        if self.section.is_zeroed() { 0 } else { self.size }
    }

    /// Returns the fragment's offset.
    fn append(&mut self, fragment: &'a Fragment) -> u64 {
        let offset: u64 = align_up(self.size, fragment.align);
        self.section.absorb(fragment.section);
        self.align = self.align.max(fragment.align);
        self.size = offset + fragment.content.size();
        self.fragments.push((offset, fragment));
        offset
    }
}
