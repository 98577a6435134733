//! `.debug_line`: the file, line and column of each instruction, with a sequence of rows for each function.

use gimli::constants as dwarf;
use ir_core::{Context, Field, HashMap, Md};

use super::scopes::Scopes;
use super::{ADDRESS_BYTES, Files, path_of, push, push_ending, write_length_and_version, write_string};
use crate::object::{Content, Expression, Label, Referent, Unit, push_signed, push_unsigned};

const SECTION: &str = ".debug_line";
/// The symbol of the table's start.
pub const START: &[u8] = b".Ldebug_line_start";
/// One special opcode moves the line by `LINE_BASE` or up to `LINE_RANGE` more.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL_OPCODE: u64 = OPERAND_COUNTS.len() as u64 + 1;

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// A `DIFile`.
    pub file: Md,
    /// 0 for code that belongs to no line.
    pub line: u64,
    pub column: u64,
}

impl Row {
    /// The place of a function's prologue.
    pub fn of_entry(context: &Context, subprogram: Md) -> Self {
        let line: u64 = match context.number_field(subprogram, Field::ScopeLine) {
            0 => context.number_field(subprogram, Field::Line),
            line => line,
        };
        Self { file: context.field(subprogram, Field::File), line, column: 0 }
    }

    /// The place that a `DILocation` names.
    pub fn of_location(context: &Context, location: Md) -> Self {
        let file: Md = context.field(context.field(location, Field::Scope), Field::File);
        Self {
            file,
            line: context.number_field(location, Field::Line),
            column: context.number_field(location, Field::Column),
        }
    }

    /// Whether a debugger should stop here when it comes from `previous`: only where a line begins.
    pub fn is_statement(self, previous: Self) -> bool {
        self.line != 0 && (self.file, self.line) != (previous.file, previous.line)
    }
}

pub fn add_header(context: &Context, unit: &mut Unit, blank: &Content, files: &Files) {
    let mut header: Content = blank.blank();
    unit.name_end_of(&mut header, context.symbol(START));
    if blank.listing.is_none() {
        write_length_and_version(context, unit, SECTION, &mut header);
        header.slice(&[ADDRESS_BYTES, 0]);
        let mut rest = Content::default();
        // The least length of an instruction, the operations in one, and whether rows begin as statements.
        rest.slice(&[1, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL_OPCODE as u8]);
        rest.slice(&OPERAND_COUNTS);
        write_paths(context, &mut rest, files);
        header.number(4, rest.size());
        header.append(rest);
    }
    push(context, unit, SECTION, header);
}

fn write_paths(context: &Context, content: &mut Content, files: &Files) {
    let (mut directories, mut names) = (Content::default(), Content::default());
    let mut numbers: HashMap<&[u8], u64> = HashMap::default();
    for &file in &files.all {
        let (directory, name) = path_of(context, file);
        let next = numbers.len() as u64;
        // Without a directory, a name is relative to the first.
        let number: u64 = if directory.is_empty() && next > 0 { 0 } else { *numbers.entry(directory).or_insert(next) };
        if number == next {
            write_string(&mut directories, directory);
        }
        write_string(&mut names, name);
        names.unsigned(number);
    }
    let path: [u8; 2] = [dwarf::DW_LNCT_path.0 as u8, dwarf::DW_FORM_string.0 as u8];
    content.slice(&[1, path[0], path[1]]);
    content.unsigned(numbers.len() as u64);
    content.append(directories);
    content.slice(&[2, path[0], path[1], dwarf::DW_LNCT_directory_index.0 as u8, dwarf::DW_FORM_udata.0 as u8]);
    content.unsigned(files.all.len() as u64);
    content.append(names);
}

pub fn add_function(context: &Context, unit: &mut Unit, scopes: &Scopes, files: &Files) {
    let mut sequence = Content { bytes: Vec::with_capacity(16 + 4 * scopes.rows.len()), ..Content::default() };
    sequence.slice(&[0, 1 + ADDRESS_BYTES, dwarf::DW_LNE_set_address.0]);
    sequence.address(ADDRESS_BYTES, Expression::address(Referent::Label(Label::ENTRY)));
    let program: &mut Vec<u8> = &mut sequence.bytes;
    let mut address: u64 = unit.offset_of(Label::ENTRY);
    let (mut previous, mut was_statement) = (Row { file: files.all[1], line: 1, column: 0 }, true);
    for (index, &(label, row)) in scopes.rows.iter().enumerate() {
        if row.file != previous.file {
            push_operation(program, dwarf::DW_LNS_set_file, files.number(row.file).into());
        }
        if row.column != previous.column {
            push_operation(program, dwarf::DW_LNS_set_column, row.column);
        }
        let is_statement: bool = index <= 1 || row.is_statement(previous);
        program.extend((is_statement != was_statement).then_some(dwarf::DW_LNS_negate_stmt.0));
        program.extend((index == 1).then_some(dwarf::DW_LNS_set_prologue_end.0));
        push_row(program, unit.offset_of(label) - address, row.line as i64 - previous.line as i64);
        (address, previous, was_statement) = (unit.offset_of(label), row, is_statement);
    }
    push_operation(program, dwarf::DW_LNS_advance_pc, unit.offset_of(Label::END) - address);
    program.extend([0, 1, dwarf::DW_LNE_end_sequence.0]);
    push(context, unit, SECTION, sequence);
}

pub fn add_ending(context: &Context, unit: &mut Unit, blank: &Content) {
    if blank.listing.is_none() {
        push_ending(context, unit, SECTION, Content::default());
    }
}

fn push_operation(program: &mut Vec<u8>, opcode: dwarf::DwLns, operand: u64) {
    program.push(opcode.0);
    push_unsigned(program, operand);
}

/// Appends a row that is so many bytes and lines past the one before.
fn push_row(program: &mut Vec<u8>, bytes: u64, mut lines: i64) {
    if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
        program.push(dwarf::DW_LNS_advance_line.0);
        push_signed(program, std::mem::take(&mut lines));
    }
    let in_place: u64 = FIRST_SPECIAL_OPCODE + (lines - LINE_BASE) as u64;
    match u8::try_from(in_place + LINE_RANGE * bytes) {
        Ok(opcode) => program.push(opcode),
        Err(_) => {
            push_operation(program, dwarf::DW_LNS_advance_pc, bytes);
            program.push(in_place as u8);
        }
    }
}
