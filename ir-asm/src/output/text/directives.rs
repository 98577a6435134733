//! The lines of assembly text that are not instructions.

use iced_x86::Register;
use ir_core::{EntityRef, Global, GlobalKind, Symbol};
use object::elf;

use super::{Printer, put};
use crate::debug::{self, Row};
use crate::inline_asm::{BINDINGS, SECTION_FLAGS, SECTION_TYPES, SYMBOL_TYPES, VISIBILITIES};
use crate::layout::{Definition, SymbolData};
use crate::object::frame::{INDIRECT_POINTER, RELATIVE_POINTER};
use crate::object::{
    Expression, Fragment, Label, Line, Padding, Reach, Reference, Referent, Section, SymbolProperty, Unwind,
    symbol_offset,
};

/// The column of the comment after a symbol's label.
const COMMENT_COLUMN: usize = 40;

/// The word that a table has for a value.
fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
}

fn data_directive(size: u8) -> &'static str {
    [".byte", ".short", ".long", ".quad"][size.ilog2() as usize]
}

/// Lines.
impl Printer<'_> {
    pub(super) fn print_line(&mut self, line: &Line) {
        match *line {
            Line::Instruction(ref instruction, ref operands) => {
                self.print_instruction(instruction, operands.as_deref())
            }
            Line::Jump(condition, label) => self.print_jump(condition, label),
            Line::Label(label) => self.print_label(label),
            Line::Align(padding) => self.print_padding(padding),
            Line::Number(size, value) => {
                put!(self, "\t{}\t{}\n", data_directive(size), ir_core::zero_extend(value, 8 * u32::from(size)))
            }
            // The GNU assembler subtracts nothing from an entry of the procedure linkage table.
            Line::Address(
                _,
                Expression { reference: reference @ Reference { reach: Reach::Plt, .. }, base: Some(base) },
            ) => {
                put!(self, "\t.reloc\t., R_X86_64_PLT32, ");
                self.put_expression(Reference { reach: Reach::Absolute, ..reference }.into());
                put!(self, "+(.-");
                self.put_referent(base);
                put!(self, ")\n\t.long\t0\n");
            }
            Line::Address(size, value) => {
                put!(self, "\t{}\t", data_directive(size));
                self.put_expression(value);
                put!(self, "{}\n", if value.reference.reach == Reach::Relative { "-." } else { "" });
            }
            Line::Distance(from, to) if from == to => put!(self, "\t.byte\t0\n"),
            Line::Distance(from, to) => {
                put!(self, "\t.uleb128 ");
                self.put_expression(Expression::distance(Referent::Label(from), Referent::Label(to)));
                put!(self, "\n");
            }
            Line::Bytes(ref bytes) => {
                let text: Option<&[u8]> = bytes.strip_suffix(b"\0");
                put!(self, "\t{}\t", if text.is_some() { ".asciz" } else { ".ascii" });
                self.put_string(text.unwrap_or(bytes));
                put!(self, "\n");
            }
            Line::Zeros(count) => put!(self, "\t.zero\t{count}\n"),
            Line::BeginFrame(index) => self.print_frame_start(index as usize),
            Line::Unwind(rule) => self.print_unwind(rule),
            Line::EndFrame => put!(self, "\t.cfi_endproc\n"),
            Line::Location(location, index) => self.print_location(Row::of_location(self.context, location), index),
            Line::Verbatim(text) => put!(self, "{text}\n"),
        }
    }

    fn print_padding(&mut self, Padding { log2, max_skip, fill }: Padding) {
        put!(self, "\t.p2align\t{log2}");
        if let Some(byte) = fill {
            put!(self, ", {byte:#x}");
        }
        if max_skip < (1 << log2) - 1 {
            put!(self, "{}, {max_skip}", if fill.is_some() { "" } else { "," });
        }
        put!(self, "\n");
    }

    fn print_label(&mut self, label: Label) {
        let owner: Option<Global> = self.unit().owner.filter(|_| label.index() < Label::PREDEFINED);
        let is_function: bool = owner.is_some_and(|owner| self.layout.module[owner].as_function().is_some());
        if let (Some(owner), Label::ENTRY) = (owner, label) {
            self.print_entry(owner);
        }
        for name in self.label_names.get(&label).cloned().unwrap_or_default() {
            self.put_name(&[self.context.bytes(name)]);
            put!(self, ":\n");
        }
        if self.is_used[label.index()] || (is_function && (label == Label::END || self.is_entry_used())) {
            self.put_label(self.unit, label);
            put!(self, ":\n");
        }
        match (owner, label) {
            (Some(_), Label::ENTRY) if let Some(subprogram) = debug::subprogram_of(self.layout.module, self.unit()) => {
                self.print_row(Row::of_entry(self.context, subprogram), " is_stmt 1");
            }
            (Some(owner), Label::END) => self.print_size(owner),
            _ => {}
        }
    }

    /// Whether another unit may refer to the label at the start of this function.
    fn is_entry_used(&self) -> bool {
        !self.object.files.all.is_empty() || self.unit().owner.is_some_and(|owner| self.layout.has_lost_block(owner))
    }

    fn print_location(&mut self, row: Row, index: u32) {
        let Some(previous) = self.row else { return };
        match index {
            0 => self.print_row(row, " prologue_end is_stmt 1"),
            _ if row.is_statement(previous) => self.print_row(row, " is_stmt 1"),
            _ => self.print_row(row, " is_stmt 0"),
        }
    }

    fn print_row(&mut self, row: Row, flags: &str) {
        put!(self, "\t.loc\t{} {} {}{flags}\n", self.object.files.number(row.file), row.line, row.column);
        self.row = Some(row);
    }

    fn print_frame_start(&mut self, index: usize) {
        put!(self, "\t.cfi_startproc\n");
        if let Some(handler) = self.unit().frames[index].handler {
            put!(self, "\t.cfi_personality {INDIRECT_POINTER}, ");
            self.put_referent(Referent::Name(handler.personality_slot));
            put!(self, "\n\t.cfi_lsda {RELATIVE_POINTER}, ");
            self.put_referent(handler.table);
            put!(self, "\n");
        }
    }

    fn print_unwind(&mut self, rule: Unwind) {
        let (name, register, number): (&str, Option<Register>, Option<i64>) = match rule {
            Unwind::CfaOffset(offset) => ("def_cfa_offset", None, Some(offset.into())),
            Unwind::Cfa(register, offset) => ("def_cfa", Some(register), Some(offset.into())),
            Unwind::CfaRegister(register) => ("def_cfa_register", Some(register), None),
            Unwind::Saved(register, below) => ("offset", Some(register), Some(-i64::from(below))),
            Unwind::Restored(register) => ("restore", Some(register), None),
            Unwind::RememberState => ("remember_state", None, None),
            Unwind::RestoreState => ("restore_state", None, None),
            Unwind::Escape(byte) => ("escape", None, Some(byte.into())),
        };
        put!(self, "\t.cfi_{name}");
        if let Some(register) = register {
            let register: Register = if register.is_gpr() { register.full_register() } else { register };
            put!(self, " {}", self.formatters.register(self.syntax, register));
        }
        if let Some(number) = number {
            put!(self, "{} {number}", if register.is_some() { "," } else { "" });
        }
        put!(self, "\n");
    }
}

/// Sections and symbols.
impl Printer<'_> {
    /// Switches to a fragment's section and aligns it. `owner` is the global that lies in it.
    pub(super) fn print_fragment_start(&mut self, index: usize, owner: Option<Global>) {
        let fragment: &Fragment = &self.unit().fragments[index];
        let symbol: Option<&SymbolData> = owner.map(|owner| self.symbol_of(owner));
        let is_function: bool = symbol.is_some_and(|symbol| symbol.kind == elf::STT_FUNC);
        if let Some(symbol) = symbol {
            put!(self, "\n");
            if !is_function {
                self.print_kind(symbol);
            }
        }
        let section: u32 = self.layout.spot_of(self.unit, index).section;
        if self.section.replace(section) != Some(section) {
            self.print_section(self.layout.sections[section as usize].section);
        }
        symbol.inspect(|symbol| self.print_visibility_and_binding(symbol));
        if fragment.align.log2() > 0 {
            put!(
                self,
                "\t.p2align\t{}{}\n",
                fragment.align.log2(),
                if fragment.section.is_code() { "" } else { ", 0x0" }
            );
        }
        symbol.filter(|_| is_function).inspect(|symbol| self.print_kind(symbol));
    }

    fn print_section(&mut self, section: Section) {
        let name: &[u8] = self.context.bytes(section.name);
        if matches!(name, b".text" | b".data" | b".bss") && section == Section::named(self.context, name) {
            return put!(self, "\t{}\n", name.escape_ascii());
        }
        put!(self, "\t.section\t");
        if name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte)) {
            self.out.extend_from_slice(name);
        } else {
            self.put_string(name);
        }
        let flags: u32 = section.flags | section.group.map_or(0, |_| elf::SHF_GROUP);
        let letters: String = SECTION_FLAGS.iter().filter(|entry| flags & entry.1 != 0).map(|entry| entry.0).collect();
        put!(self, ",\"{letters}\",@{}", word_for(SECTION_TYPES, section.kind).unwrap_or("progbits"));
        if section.flags & elf::SHF_MERGE != 0 {
            put!(self, ",{}", section.entry_size);
        }
        if let Some(group) = section.group {
            put!(self, ",");
            match self.context.bytes(group) {
                plain if super::names::is_plain(&[plain]) => self.out.extend_from_slice(plain),
                other => self.put_string(other),
            }
            put!(self, ",comdat");
        }
        put!(self, "\n");
    }

    /// Begins a directive whose first operand is a symbol.
    fn put_directive(&mut self, directive: &str, symbol: &SymbolData) {
        put!(self, "\t{directive}\t");
        self.put_symbol(symbol);
    }

    pub(super) fn print_visibility_and_binding(&mut self, symbol: &SymbolData) {
        let is_implied: bool = match symbol.binding() {
            elf::STB_GLOBAL => matches!(symbol.definition, Definition::Undefined | Definition::Common(_)),
            binding => binding == elf::STB_LOCAL,
        };
        let binding: Option<&str> = word_for(BINDINGS, symbol.binding()).filter(|_| !is_implied);
        for directive in [word_for(VISIBILITIES, symbol.visibility), binding].into_iter().flatten() {
            self.put_directive(directive, symbol);
            put!(self, "\n");
        }
    }

    fn print_kind(&mut self, symbol: &SymbolData) {
        let kind: u8 = if symbol.kind == elf::STT_TLS { elf::STT_OBJECT } else { symbol.kind };
        self.put_directive(".type", symbol);
        put!(self, ",@{}\n", word_for(SYMBOL_TYPES, kind).unwrap_or("notype"));
    }

    fn print_entry(&mut self, owner: Global) {
        let symbol: &SymbolData = self.symbol_of(owner);
        let start: usize = self.out.len();
        self.put_symbol(symbol);
        put!(self, ":");
        if symbol.kind == elf::STT_FUNC {
            let padding: usize = COMMENT_COLUMN.saturating_sub(self.out.len() - start).max(1);
            put!(self, "{:padding$}# @{}", "", self.layout.module.name(owner).escape_ascii());
        }
        put!(self, "\n");
        if symbol.has_local_alias {
            self.put_local_alias(symbol);
            put!(self, ":\n");
        }
    }

    fn print_size(&mut self, owner: Global) {
        let symbol: &SymbolData = self.symbol_of(owner);
        self.put_directive(".size", symbol);
        put!(self, ", ");
        if self.layout.module[owner].as_function().is_some() {
            self.put_expression(Expression::distance(Referent::Global(owner), Referent::Label(Label::END)));
            put!(self, "\n");
        } else {
            put!(self, "{}\n", symbol.size);
        }
    }

    /// Prints an alias, an ifunc or a common variable.
    pub(super) fn print_bare_symbol(&mut self, owner: Global) {
        let symbol: &SymbolData = self.symbol_of(owner);
        put!(self, "\n");
        self.print_visibility_and_binding(symbol);
        self.print_kind(symbol);
        match (&self.layout.module[owner].kind, symbol.definition) {
            (&GlobalKind::Alias(target) | &GlobalKind::IFunc(target), _) => {
                let (referent, addend) = symbol_offset(self.layout.module, target).expect("the layout has checked it");
                self.print_value(symbol, referent, addend);
                if symbol.kind == elf::STT_OBJECT {
                    self.print_size(owner);
                }
            }
            (_, Definition::Common(align)) => self.print_common(symbol, symbol.size, align.bytes()),
            _ => unreachable!("any other global has a fragment"),
        }
    }

    fn print_common(&mut self, symbol: &SymbolData, size: u64, align: u64) {
        self.put_directive(".comm", symbol);
        put!(self, ",{size},{align}\n");
    }

    fn print_value(&mut self, symbol: &SymbolData, referent: Option<Referent>, addend: i64) {
        self.put_directive(".set", symbol);
        put!(self, ", ");
        match referent {
            Some(referent) => self.put_expression(Reference { referent, addend, reach: Reach::Absolute }.into()),
            None => put!(self, "{addend}"),
        }
        put!(self, "\n");
    }

    pub(super) fn print_property(&mut self, name: Symbol, property: SymbolProperty) {
        let mut symbol = SymbolData::new(Some(name));
        match property {
            // It is printed with its label.
            SymbolProperty::Value(Some(Referent::Label(_)), 0) => return,
            SymbolProperty::Value(referent, addend) => return self.print_value(&symbol, referent, addend),
            SymbolProperty::Common(size, align) => return self.print_common(&symbol, size, align.bytes()),
            SymbolProperty::Kind(kind) => {
                symbol.kind = kind;
                return self.print_kind(&symbol);
            }
            SymbolProperty::Binding(binding) => {
                self.put_directive(word_for(BINDINGS, binding).unwrap_or(".local"), &symbol)
            }
            SymbolProperty::Visibility(visibility) => {
                self.put_directive(word_for(VISIBILITIES, visibility).unwrap_or(".hidden"), &symbol);
            }
            SymbolProperty::Size(size) => {
                self.put_directive(".size", &symbol);
                put!(self, ", {size}");
            }
            SymbolProperty::Span(from, to) => {
                self.put_directive(".size", &symbol);
                put!(self, ", ");
                self.put_expression(Expression::distance(from, to));
            }
            SymbolProperty::Distance(from, to, addend) => {
                self.put_directive(".set", &symbol);
                put!(self, ", ");
                self.put_expression(Expression::distance(from, to));
                put!(self, "{addend:+}");
            }
            SymbolProperty::Version(versioned) => {
                self.put_directive(".symver", &symbol);
                put!(self, ", {}", self.context.bytes(versioned).escape_ascii());
            }
        }
        put!(self, "\n");
    }
}
