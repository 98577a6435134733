//! `.debug_info` with its abbreviations and range lists: the compilation unit, its functions and their inlined calls.

use gimli::constants::{self as dwarf, DwAt, DwForm, DwTag};
use ir_core::{Context, Field, HashMap, Md};

use super::scopes::{Instance, Scopes};
use super::{ADDRESS_BYTES, Files, Row, lines, path_of, push, push_ending, write_length_and_version, write_string};
use crate::object::{Content, Expression, Label, Referent, Unit};

const ENTRIES: &str = ".debug_info";
const ABBREVIATIONS: &str = ".debug_abbrev";
const RANGES: &str = ".debug_rnglists";

/// For each `DISubprogram` that has been inlined, the offset of the entry that names it.
pub type Origins = HashMap<Md, u64>;

type Attributes = &'static [(DwAt, DwForm)];

/// The sorts of entry. Each has two abbreviations: one without children, and one with.
#[derive(Clone, Copy)]
enum Shape {
    Unit,
    Origin,
    Function,
    /// An inlined call whose code is in one piece.
    WholeCall,
    ScatteredCall,
}

impl Shape {
    const ALL: [Self; 5] = [Self::Unit, Self::Origin, Self::Function, Self::WholeCall, Self::ScatteredCall];

    fn code(self, children: dwarf::DwChildren) -> u64 {
        1 + 2 * self as u64 + u64::from(children.0)
    }

    fn description(self) -> (DwTag, [Attributes; 2]) {
        use dwarf::*;
        const UNIT: Attributes = &[
            (DW_AT_producer, DW_FORM_string),
            (DW_AT_language, DW_FORM_data2),
            (DW_AT_name, DW_FORM_string),
            (DW_AT_comp_dir, DW_FORM_string),
            (DW_AT_stmt_list, DW_FORM_sec_offset),
            (DW_AT_low_pc, DW_FORM_addr),
        ];
        const NAMES: Attributes = &[
            (DW_AT_name, DW_FORM_string),
            (DW_AT_linkage_name, DW_FORM_string),
            (DW_AT_decl_file, DW_FORM_udata),
            (DW_AT_decl_line, DW_FORM_udata),
            (DW_AT_external, DW_FORM_flag),
        ];
        const CALL: Attributes = &[
            (DW_AT_abstract_origin, DW_FORM_ref4),
            (DW_AT_call_file, DW_FORM_udata),
            (DW_AT_call_line, DW_FORM_udata),
            (DW_AT_call_column, DW_FORM_udata),
        ];
        const WHOLE: Attributes = &[(DW_AT_low_pc, DW_FORM_addr), (DW_AT_high_pc, DW_FORM_udata)];
        const SCATTERED: Attributes = &[(DW_AT_ranges, DW_FORM_sec_offset)];
        match self {
            Self::Unit => (DW_TAG_compile_unit, [UNIT, SCATTERED]),
            Self::Origin => (DW_TAG_subprogram, [NAMES, &[(DW_AT_inline, DW_FORM_data1)]]),
            Self::Function => (DW_TAG_subprogram, [NAMES, WHOLE]),
            Self::WholeCall => (DW_TAG_inlined_subroutine, [CALL, WHOLE]),
            Self::ScatteredCall => (DW_TAG_inlined_subroutine, [CALL, SCATTERED]),
        }
    }
}

/// Adds the abbreviations, the unit's own entry and ranges, and an entry for each function that has been inlined.
pub fn add_header(
    context: &Context,
    unit: &mut Unit,
    blank: &Content,
    compile_unit: Md,
    files: &Files,
    functions: &[(&mut Unit, Scopes)],
) -> Origins {
    let abbreviations: Label = add_abbreviations(context, unit, blank.blank());
    let ranges: Label = add_unit_ranges(context, unit, blank.blank(), functions);

    let mut entries: Content = blank.blank();
    write_length_and_version(context, unit, ENTRIES, &mut entries);
    entries.number(1, dwarf::DW_UT_compile.0.into());
    entries.number(1, ADDRESS_BYTES.into());
    entries.address(4, Expression::address(Referent::Label(abbreviations)));
    entries.unsigned(Shape::Unit.code(dwarf::DW_CHILDREN_yes));
    write_string(&mut entries, context.string_field(compile_unit, Field::Producer));
    entries.number(2, context.number_field(compile_unit, Field::Language));
    let (directory, name) = path_of(context, files.all[0]);
    write_string(&mut entries, name);
    write_string(&mut entries, directory);
    entries.address(4, Expression::address(Referent::Name(context.symbol(lines::START))));
    entries.number(ADDRESS_BYTES, 0);
    entries.address(4, Expression::address(Referent::Label(ranges)));

    let mut origins = Origins::default();
    for instance in functions.iter().flat_map(|(_, scopes)| &scopes.instances[1..]) {
        if origins.try_insert(instance.subprogram, entries.size()).is_ok() {
            entries.unsigned(Shape::Origin.code(dwarf::DW_CHILDREN_no));
            write_names(context, &mut entries, instance.subprogram, files);
            entries.number(1, dwarf::DW_INL_inlined.0.into());
        }
    }
    push(context, unit, ENTRIES, entries);
    origins
}

fn add_abbreviations(context: &Context, unit: &mut Unit, mut table: Content) -> Label {
    let start: Label = unit.label_end_of(&mut table);
    for shape in Shape::ALL {
        for children in [dwarf::DW_CHILDREN_no, dwarf::DW_CHILDREN_yes] {
            let (tag, attributes) = shape.description();
            let pairs = attributes.into_iter().flatten().flat_map(|&(name, form)| [name.0, form.0]);
            table.unsigned(shape.code(children));
            [tag.0, children.0.into()]
                .into_iter()
                .chain(pairs)
                .chain([0, 0])
                .for_each(|number| table.unsigned(number.into()));
        }
    }
    table.unsigned(0);
    push(context, unit, ABBREVIATIONS, table);
    start
}

fn add_unit_ranges(
    context: &Context,
    unit: &mut Unit,
    mut ranges: Content,
    functions: &[(&mut Unit, Scopes)],
) -> Label {
    write_length_and_version(context, unit, RANGES, &mut ranges);
    ranges.number(2, ADDRESS_BYTES.into());
    ranges.number(4, 0);
    let start: Label = unit.label_end_of(&mut ranges);
    for function in functions.iter().filter_map(|(unit, _)| unit.owner) {
        ranges.number(1, dwarf::DW_RLE_start_end.0.into());
        for label in [Label::ENTRY, Label::END] {
            ranges.address(ADDRESS_BYTES, Expression::address(Referent::LabelOf(function, label)));
        }
    }
    ranges.number(1, dwarf::DW_RLE_end_of_list.0.into());
    push(context, unit, RANGES, ranges);
    start
}

/// Adds the entry of a function, with those of the calls that were inlined into it.
pub fn add_function(
    context: &Context,
    unit: &mut Unit,
    blank: &Content,
    scopes: &Scopes,
    files: &Files,
    origins: &Origins,
) {
    let (mut entries, mut ranges) = (blank.blank(), blank.blank());
    // Each instance that is still to be written, or `None` for the end of a list of children.
    let mut pending: Vec<Option<usize>> = vec![Some(0)];
    while let Some(next) = pending.pop() {
        let Some(instance) = next.map(|index| &scopes.instances[index]) else {
            entries.unsigned(0);
            continue;
        };
        let shape: Shape = match instance.ranges.len() {
            _ if instance.call.is_null() => Shape::Function,
            1 => Shape::WholeCall,
            _ => Shape::ScatteredCall,
        };
        let has_children: bool = !instance.children.is_empty();
        entries.unsigned(shape.code(dwarf::DwChildren(has_children.into())));
        if let Shape::Function = shape {
            write_names(context, &mut entries, instance.subprogram, files);
        } else {
            let call: Row = Row::of_location(context, instance.call);
            entries.number(4, origins[&instance.subprogram]);
            [files.number(call.file).into(), call.line, call.column]
                .into_iter()
                .for_each(|number| entries.unsigned(number));
        }
        write_extent(unit, &mut entries, &mut ranges, instance);
        pending.extend(has_children.then_some(None));
        pending.extend(instance.children.iter().rev().copied().map(Some));
    }
    if ranges.size() > 0 {
        push(context, unit, RANGES, ranges);
    }
    push(context, unit, ENTRIES, entries);
}

pub fn add_ending(context: &Context, unit: &mut Unit, blank: &Content) {
    let mut entries: Content = blank.blank();
    entries.unsigned(0);
    push_ending(context, unit, ENTRIES, entries);
    push_ending(context, unit, RANGES, blank.blank());
}

fn write_names(context: &Context, entries: &mut Content, subprogram: Md, files: &Files) {
    let name: &[u8] = context.string_field(subprogram, Field::Name);
    let linkage_name: &[u8] = context.string_field(subprogram, Field::LinkageName);
    write_string(entries, name);
    write_string(entries, if linkage_name.is_empty() { name } else { linkage_name });
    entries.unsigned(files.number(context.field(subprogram, Field::File)).into());
    entries.unsigned(context.number_field(subprogram, Field::Line));
    let is_local: bool = context.number_field(subprogram, Field::SpFlags) & ir_core::dwarf::SP_FLAG_LOCAL_TO_UNIT != 0;
    entries.number(1, (!is_local).into());
}

/// Says where the code of an instance is. `ranges` is to be the unit's next fragment.
fn write_extent(unit: &mut Unit, entries: &mut Content, ranges: &mut Content, instance: &Instance) {
    if let [(start, end)] = instance.ranges[..] {
        entries.address(ADDRESS_BYTES, Expression::address(Referent::Label(start)));
        return unit.write_distance(entries, start, end);
    }
    entries.address(4, Expression::address(Referent::Label(unit.label_end_of(ranges))));
    ranges.number(1, dwarf::DW_RLE_base_address.0.into());
    ranges.address(ADDRESS_BYTES, Expression::address(Referent::Label(Label::ENTRY)));
    for &(start, end) in &instance.ranges {
        ranges.number(1, dwarf::DW_RLE_offset_pair.0.into());
        unit.write_distance(ranges, Label::ENTRY, start);
        unit.write_distance(ranges, Label::ENTRY, end);
    }
    ranges.number(1, dwarf::DW_RLE_end_of_list.0.into());
}
