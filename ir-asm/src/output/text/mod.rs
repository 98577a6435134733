//! Writes an object as text for the GNU assembler, laid out as `llc` lays out its own.
//!
//! Units are printed in parallel, each from the listings of its fragments. The text leaves every size to the assembler:
//! unwind rules and line rows are directives, and tables are differences of labels.

mod directives;
mod instruction;
mod names;

use ir_core::{Context, Diagnostic, EntityRef, HashMap, Symbol, parallel};

use crate::Syntax;
use crate::debug::{self, Files, Row};
use crate::layout::{Definition, Layout, SymbolData};
use crate::object::{Fragment, Label, Line, Referent, Role, SymbolProperty, Unit};
use instruction::Formatters;

/// Appends formatted text to a printer's output.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {
        std::io::Write::write_fmt(&mut $printer.out, format_args!($($format)*)).expect("a vector has room")
    };
}
use put;

const INTEL_SYNTAX: &[u8] = b"\t.intel_syntax noprefix\n";
const ATT_SYNTAX: &[u8] = b"\t.att_syntax\n";

/// The text, in chunks.
pub fn write(layout: &Layout<'_>, files: &Files, syntax: Syntax) -> Result<Vec<Vec<u8>>, Diagnostic> {
    names::check(layout)?;
    let object = Object { layout, files, syntax, numbers: number_units(layout) };
    let weight = |&index: &usize| layout.units[index].fragments.iter().map(|fragment| listing(fragment).len()).sum();
    let units: Vec<Vec<u8>> =
        parallel::map(0..layout.units.len(), weight, || Printer::new(&object), Printer::print_unit);

    let mut printer = Printer::new(&object);
    printer.print_preamble();
    let preamble: Vec<u8> = std::mem::take(&mut printer.out);
    printer.print_declarations();
    Ok([preamble].into_iter().chain(units).chain([printer.out]).collect())
}

/// The number in each unit's labels. Functions count from zero, as they do in `llc`'s text.
fn number_units(layout: &Layout<'_>) -> Vec<usize> {
    let is_function = |unit: &Unit| unit.owner.is_some_and(|owner| layout.module[owner].as_function().is_some());
    let (mut functions, mut others) = (0.., layout.units.iter().filter(|unit| is_function(unit)).count()..);
    layout.units.iter().filter_map(|unit| if is_function(unit) { functions.next() } else { others.next() }).collect()
}

fn listing(fragment: &Fragment) -> &[Line] {
    fragment.content.listing.as_deref().unwrap_or_default()
}

/// What the printers of all threads share.
struct Object<'a> {
    layout: &'a Layout<'a>,
    files: &'a Files,
    syntax: Syntax,
    numbers: Vec<usize>,
}

/// Prints one unit at a time.
struct Printer<'a> {
    object: &'a Object<'a>,
    layout: &'a Layout<'a>,
    context: &'a Context,
    out: Vec<u8>,
    formatters: Formatters,
    syntax: Syntax,
    /// Whether the unit has something that Intel syntax can't say, such as a symbol that is named like a register.
    needs_att_syntax: bool,
    /// The index of the unit.
    unit: usize,
    /// The index of the section that the text is in.
    section: Option<u32>,
    /// By label, whether anything refers to it.
    is_used: Vec<bool>,
    /// The symbols that are defined as each label.
    label_names: HashMap<Label, Vec<Symbol>>,
    /// The last line row, in a function that has them.
    row: Option<Row>,
}

impl<'a> Printer<'a> {
    fn new(object: &'a Object<'a>) -> Self {
        Self {
            object,
            layout: object.layout,
            context: &object.layout.module.context,
            out: Vec::new(),
            formatters: Formatters::new(),
            syntax: object.syntax,
            needs_att_syntax: false,
            unit: 0,
            section: None,
            is_used: Vec::new(),
            label_names: HashMap::default(),
            row: None,
        }
    }

    fn unit(&self) -> &'a Unit {
        &self.layout.units[self.unit]
    }

    fn print_preamble(&mut self) {
        if self.syntax == Syntax::Intel {
            self.out.extend_from_slice(INTEL_SYNTAX);
        }
        if let Some(name) = self.layout.module.source_filename {
            put!(self, "\t.file\t");
            self.put_string(debug::until_zero(self.context.bytes(name)));
            put!(self, "\n");
        }
        for (number, &file) in self.object.files.all.iter().enumerate() {
            let (directory, name) = debug::path_of(self.context, file);
            put!(self, "\t.file\t{number} ");
            if number == 0 || !(directory.is_empty() || name.starts_with(b"/")) {
                self.put_string(directory);
                put!(self, " ");
            }
            self.put_string(name);
            put!(self, "\n");
        }
    }

    /// What the text must say about the globals that are defined elsewhere.
    fn print_declarations(&mut self) {
        for &global in self.layout.module.globals() {
            let symbol: &SymbolData = self.symbol_of(global);
            if symbol.definition == Definition::Undefined && symbol.is_needed {
                self.print_visibility_and_binding(symbol);
            }
        }
    }

    fn print_unit(&mut self, index: usize) -> Vec<u8> {
        self.unit = index;
        self.survey_labels();
        (self.syntax, self.needs_att_syntax) = (self.object.syntax, false);
        self.print_fragments();
        if self.needs_att_syntax {
            self.syntax = Syntax::Att;
            self.out.clear();
            self.out.extend_from_slice(ATT_SYNTAX);
            self.print_fragments();
            self.out.extend_from_slice(INTEL_SYNTAX);
        }
        let text: Vec<u8> = self.out.clone();
        self.out.clear();
        text
    }

    fn survey_labels(&mut self) {
        let unit: &Unit = self.unit();
        self.is_used.clear();
        self.is_used.resize(unit.places.len(), false);
        self.label_names.clear();
        let mut mark = |referent: Referent| {
            if let Referent::Label(label) = referent {
                self.is_used[label.index()] = true;
            }
        };
        for fragment in &unit.fragments {
            for fixup in &fragment.content.fixups {
                [Some(fixup.value.reference.referent), fixup.value.base].into_iter().flatten().for_each(&mut mark);
            }
            for line in listing(fragment) {
                match *line {
                    Line::Jump(_, label) => mark(Referent::Label(label)),
                    Line::Distance(from, to) => [from, to].map(Referent::Label).into_iter().for_each(&mut mark),
                    _ => {}
                }
            }
        }
        unit.block_addresses.iter().for_each(|&(_, label)| mark(Referent::Label(label)));
        for &(name, property) in &unit.symbols {
            match property {
                SymbolProperty::Value(Some(Referent::Label(label)), 0) => {
                    self.label_names.entry(label).or_default().push(name)
                }
                SymbolProperty::Value(referent, _) => referent.into_iter().for_each(&mut mark),
                SymbolProperty::Span(from, to) | SymbolProperty::Distance(from, to, _) => {
                    [from, to].into_iter().for_each(&mut mark)
                }
                _ => {}
            }
        }
    }

    fn print_fragments(&mut self) {
        let unit: &Unit = self.unit();
        let last_before =
            self.unit.checked_sub(1).and_then(|before| Some((before, print_order(&self.layout.units[before]).last()?)));
        self.section = last_before.map(|(before, fragment)| self.layout.spot_of(before, fragment).section);
        self.row = None;
        unit.symbols.iter().for_each(|&(name, property)| self.print_property(name, property));
        if let Some(owner) = unit.owner.filter(|_| unit.fragments.is_empty()) {
            self.print_bare_symbol(owner);
        }
        for index in print_order(unit) {
            let fragment: &Fragment = &unit.fragments[index];
            let owner = unit.owner.filter(|_| index == 0);
            self.print_fragment_start(index, owner);
            if fragment.role != Role::Plain {
                self.put_referent(Referent::Data(index as u32 - unit.first_data));
                put!(self, ":\n");
            }
            listing(fragment).iter().for_each(|line| self.print_line(line));
        }
    }
}

/// A function's constants come before it, and its tables after.
fn print_order(unit: &Unit) -> impl Iterator<Item = usize> {
    let is_constant = |index: &usize| unit.fragments[*index].role == Role::Constant;
    let all = 0..unit.fragments.len();
    all.clone().filter(is_constant).chain(all.filter(move |index| !is_constant(index)))
}
