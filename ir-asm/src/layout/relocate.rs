//! Settles each field that holds an address: with a number if the layout decides it, or else with a relocation.

use ir_core::{Diagnostic, HashMap};
use object::elf;

use super::{DISTANCE_ACROSS_SECTIONS, Definition, LaidSection, Layout, Spot, SymbolData, SymbolId};
use crate::object::{Expression, Fixup, Reach, Reference, Referent};

/// A field whose value is known.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub offset: u32,
    pub size: u8,
    pub value: i64,
}

/// A field that the linker fills in.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    /// An `R_X86_64_` value.
    pub kind: u8,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// A referent in a finished layout.
#[derive(Clone, Copy)]
pub(super) struct Resolved {
    pub definition: Definition,
    symbol: Option<SymbolId>,
    /// What an alias of an undefined symbol adds to it.
    addend: i64,
}

/// The symbols that were made for places that had none.
type MadeSymbols = HashMap<Spot, SymbolId>;

impl Layout<'_> {
    pub(super) fn relocate(&mut self) -> Result<(), Diagnostic> {
        let mut made = MadeSymbols::default();
        for (index, unit) in self.units.iter().enumerate() {
            for (position, fragment) in unit.fragments.iter().enumerate() {
                let start: Spot = self.spot_of(index, position);
                for fixup in &fragment.content.fixups {
                    self.settle(index, start.plus(fixup.offset.into()), fixup, &mut made)
                        .map_err(|fault| fault.at(unit.offset))?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn resolve(&mut self, unit: usize, referent: Referent) -> Resolved {
        let mut resolved = Resolved { definition: self.look_up(unit, referent), symbol: None, addend: 0 };
        while let Definition::Alias(symbol, addend) = resolved.definition {
            let addend: i64 = resolved.addend.wrapping_add(addend);
            resolved = Resolved { definition: self.symbols.all[symbol].definition, symbol: Some(symbol), addend };
        }
        resolved
    }

    fn settle(&mut self, unit: usize, field: Spot, fixup: &Fixup, made: &mut MadeSymbols) -> Result<(), Diagnostic> {
        let Expression { reference: Reference { referent, addend, mut reach }, base } = fixup.value;
        let target: Resolved = self.resolve(unit, referent);
        let (mut addend, mut kind) = (addend.wrapping_add(target.addend), fixup.kind);
        if let Some(base) = base {
            match (target.definition, self.resolve(unit, base).definition) {
                (Definition::At(to), Definition::At(from)) if to.section == from.section => {
                    return self.patch(field, fixup, addend.wrapping_add(distance(from, to)));
                }
                (_, Definition::At(from)) if from.section == field.section => {
                    addend = addend.wrapping_add(distance(from, field));
                    reach = if reach == Reach::Absolute { Reach::Relative } else { reach };
                    kind = reach.relocation_type(fixup.size).map_or(kind, |kind| kind as u8);
                }
                _ => return Err(Diagnostic::unsupported(DISTANCE_ACROSS_SECTIONS)),
            }
        }

        let symbol: Option<SymbolId> = target.symbol.filter(|&symbol| self.must_be_named(symbol, reach));
        let is_direct: bool = matches!(reach, Reach::Relative | Reach::Plt);
        let symbol: SymbolId = match (symbol, target.definition) {
            (None, Definition::At(to)) if is_direct && to.section == field.section => {
                return self.patch(field, fixup, addend.wrapping_add(distance(field, to)));
            }
            (_, Definition::Absolute(number)) if reach == Reach::Absolute => {
                return self.patch(field, fixup, addend.wrapping_add(number));
            }
            // The linker would take the sum of an offset and an addend for the offset of another merged constant.
            (None, Definition::At(to))
                if (is_direct || reach == Reach::Absolute)
                    && self.sections[to.section as usize].section.entry_size == 0 =>
            {
                addend = addend.wrapping_add(to.offset as i64);
                self.section_symbol(to.section)
            }
            (_, definition) => self.symbol_for(target.symbol, definition, made)?,
        };
        self.symbols.all[symbol].is_needed = true;
        if reach.is_thread_local() {
            self.symbols.all[symbol].kind = elf::STT_TLS;
        }
        let relocation = Relocation { offset: field.offset as u32, kind, symbol, addend };
        self.sections[field.section as usize].relocations.push(relocation);
        Ok(())
    }

    /// Whether the linker or the loader has a say in what a symbol means.
    fn must_be_named(&self, symbol: SymbolId, reach: Reach) -> bool {
        let symbol: &SymbolData = &self.symbols.all[symbol];
        let is_bypassed: bool = symbol.has_local_alias && matches!(reach, Reach::Relative | Reach::Plt);
        (symbol.binding() != elf::STB_LOCAL && !is_bypassed) || symbol.kind == elf::STT_GNU_IFUNC
    }

    fn symbol_for(
        &mut self,
        symbol: Option<SymbolId>,
        definition: Definition,
        made: &mut MadeSymbols,
    ) -> Result<SymbolId, Diagnostic> {
        let context = &self.module.context;
        let symbols = &mut self.symbols.all;
        match (symbol, definition) {
            (Some(symbol), Definition::Undefined) if symbols[symbol].is_temporary(context) => {
                Err(Diagnostic::error(format!("the label `{}` is not defined", symbols[symbol].describe(context))))
            }
            (Some(symbol), _) => Ok(symbol),
            (None, Definition::At(spot)) => Ok(*made.entry(spot).or_insert_with(|| {
                let mut symbol = SymbolData::new(Some(context.symbol(format!(".LCPI{}", symbols.len()).as_bytes())));
                symbol.definition = definition;
                symbols.push(symbol)
            })),
            (None, _) => unreachable!("a referent without a symbol is a place"),
        }
    }

    fn section_symbol(&mut self, section: u32) -> SymbolId {
        let laid: &mut LaidSection<'_> = &mut self.sections[section as usize];
        *laid.symbol.get_or_insert_with(|| {
            let mut symbol = SymbolData::new(None);
            (symbol.kind, symbol.definition) = (elf::STT_SECTION, Definition::At(Spot { section, offset: 0 }));
            self.symbols.all.push(symbol)
        })
    }

    fn patch(&mut self, field: Spot, fixup: &Fixup, value: i64) -> Result<(), Diagnostic> {
        let high: i64 = value >> (8 * fixup.size - 1);
        if !(high == 0 || high == -1 || (high == 1 && !fixup.value.reference.reach.is_relative())) {
            return Err(Diagnostic::error(format!(
                "the value {value} does not fit in its field of {} bits",
                8 * fixup.size
            )));
        }
        let patch = Patch { offset: field.offset as u32, size: fixup.size, value };
        self.sections[field.section as usize].patches.push(patch);
        Ok(())
    }
}

fn distance(from: Spot, to: Spot) -> i64 {
    to.offset.wrapping_sub(from.offset) as i64
}
