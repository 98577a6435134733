//! Debug information, as DWARF 5: line tables, functions and inlined calls, without variables or types.
//!
//! The module is one compilation unit. Each of its sections is a header, then a fragment from each function, then an
//! ending, so the functions' parts are made in parallel.

mod entries;
mod lines;
mod scopes;

use ir_core::{Align, Context, Field, HashMap, KnownAttachment, Md, Module, Offset, parallel};

pub use lines::Row;

use crate::object::{Content, Expression, Referent, Section, Unit};
use scopes::{Scopes, Subprograms};

const VERSION: u64 = 5;
const ADDRESS_BYTES: u8 = 8;
/// The `emissionKind` that asks for nothing.
const NO_DEBUG: u64 = 0;

/// The source files, by the numbers that line tables know them by.
#[derive(Debug, Default)]
pub struct Files {
    /// The `DIFile`s. The first is that of the compilation unit; there is none without debug information.
    pub all: Vec<Md>,
    numbers: HashMap<Md, u32>,
}

impl Files {
    /// The number of a file. It is never 0, which older tools take to mean none.
    pub fn number(&self, file: Md) -> u32 {
        self.numbers.get(&file).copied().unwrap_or(1)
    }

    fn add(&mut self, file: Md) {
        self.numbers.entry(file).or_insert_with(|| {
            self.all.push(file);
            self.all.len() as u32 - 1
        });
    }
}

/// The `DISubprogram` of the function that owns a unit, if it is to be described.
pub fn subprogram_of(module: &Module, unit: &Unit) -> Option<Md> {
    let context: &Context = &module.context;
    let owner = &module[unit.owner?];
    let subprogram: Md = context.attachment(owner.as_function().map(|_| owner.attachments)?, KnownAttachment::Dbg)?;
    (context.number_field(context.field(subprogram, Field::Unit), Field::EmissionKind) != NO_DEBUG)
        .then_some(subprogram)
}

/// Describes the functions among `units`. If `blank` has a listing, the line table is left to the assembler.
pub fn describe(module: &Module, units: &mut Vec<Unit>, blank: &Content) -> Files {
    let context: &Context = &module.context;
    let described: Vec<(&mut Unit, Md)> =
        units.iter_mut().filter_map(|unit| subprogram_of(module, unit).map(|subprogram| (unit, subprogram))).collect();
    let Some(compile_unit) = described.first().map(|&(_, subprogram)| context.field(subprogram, Field::Unit)) else {
        return Files::default();
    };
    let functions: Vec<(&mut Unit, Scopes)> = parallel::map(
        described,
        |(unit, _)| unit.locations.len(),
        Subprograms::default,
        |subprograms, (unit, subprogram)| {
            let scopes = Scopes::new(context, unit, subprogram, subprograms);
            (unit, scopes)
        },
    );

    let mut files = Files { all: vec![context.field(compile_unit, Field::File)], ..Files::default() };
    functions.iter().flat_map(|(_, scopes)| &scopes.files).for_each(|&file| files.add(file));
    let mut header = Unit::new(None, Offset::NONE);
    let origins = entries::add_header(context, &mut header, blank, compile_unit, &files, &functions);
    lines::add_header(context, &mut header, blank, &files);
    parallel::map(
        functions,
        |(unit, _)| unit.locations.len(),
        || (),
        |(), (unit, scopes)| {
            entries::add_function(context, unit, blank, &scopes, &files, &origins);
            if blank.listing.is_none() {
                lines::add_function(context, unit, &scopes, &files);
            }
        },
    );
    let mut ending = Unit::new(None, Offset::NONE);
    entries::add_ending(context, &mut ending, blank);
    lines::add_ending(context, &mut ending, blank);
    units.insert(0, header);
    units.push(ending);
    files
}

/// Adds a fragment to the debug section of this name.
fn push(context: &Context, unit: &mut Unit, section: &str, content: Content) {
    unit.push(Section::named(context, section.as_bytes()), Align::ONE, content);
}

/// The symbol at the end of our part of a section.
fn end_name(context: &Context, section: &str) -> ir_core::Symbol {
    context.symbol(format!(".L{}_end", section.trim_start_matches('.')).as_bytes())
}

/// Begins a section's header with the length of all that follows, and the version.
fn write_length_and_version(context: &Context, unit: &mut Unit, section: &str, content: &mut Content) {
    let start = Referent::Label(unit.label_end_of(content));
    let mut length = Expression::distance(start, Referent::Name(end_name(context, section)));
    length.reference.addend = -4;
    content.address(4, length);
    content.number(2, VERSION);
}

/// Ends our part of a section with `content`.
fn push_ending(context: &Context, unit: &mut Unit, section: &str, mut content: Content) {
    unit.name_end_of(&mut content, end_name(context, section));
    push(context, unit, section, content);
}

/// Appends a string and the zero that ends it.
fn write_string(content: &mut Content, text: &[u8]) {
    content.slice(&[until_zero(text), b"\0"].concat());
}

/// As much of a string as DWARF can hold.
pub fn until_zero(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The directory and the name of a `DIFile`.
pub fn path_of(context: &Context, file: Md) -> (&[u8], &[u8]) {
    let name: &[u8] = until_zero(context.string_field(file, Field::Filename));
    (until_zero(context.string_field(file, Field::Directory)), if name.is_empty() { b"<unknown>" } else { name })
}
