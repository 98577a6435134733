//! Symbols, labels, addresses and strings as the assembler reads them.

use ir_core::{Diagnostic, EntityRef, Global, GlobalData, Module, Symbol};

use super::{Printer, put};
use crate::Syntax;
use crate::inline_asm::is_reserved_in_intel_syntax;
use crate::layout::{Layout, SymbolData};
use crate::object::{Expression, Label, Reach, Reference, Referent, Role, Unit};

/// Refuses the names that no quoting gets past the assembler.
pub fn check(layout: &Layout<'_>) -> Result<(), Diagnostic> {
    let module: &Module = layout.module;
    let holds = |name: Symbol, bytes: &[u8]| module.context.bytes(name).iter().any(|byte| bytes.contains(byte));
    let has_line_break = |global: &Global| {
        let data: &GlobalData = &module[*global];
        [data.name, data.section, data.comdat.map(|comdat| comdat.name)]
            .into_iter()
            .flatten()
            .any(|name| holds(name, b"\n\0"))
    };
    let code = layout.units.iter().flat_map(|unit| &unit.fragments).filter(|fragment| fragment.section.is_code());
    let mut operands =
        code.flat_map(|fragment| &fragment.content.fixups).filter_map(|fixup| match fixup.value.reference.referent {
            Referent::Global(global) => Some(global),
            _ => None,
        });
    let (global, what): (Global, &str) = match module.globals().iter().copied().find(has_line_break) {
        Some(global) => (global, "a name that has a line break"),
        None => match operands.find(|&global| module[global].name.is_some_and(|name| holds(name, b"\",;@"))) {
            Some(global) => (global, "an instruction that uses a name with `\"`, `,`, `;` or `@` in it"),
            None => return Ok(()),
        },
    };
    let refusal = Diagnostic::unsupported(format!("assembly text can't hold {what}")).at(module[global].offset);
    Err(refusal.with_note("an object file can: use `-filetype=obj`"))
}

/// Whether the name that is `parts` joined needs no quotes.
pub fn is_plain(parts: &[&[u8]]) -> bool {
    let mut bytes = parts.iter().copied().flatten();
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.');
    bytes.next().is_some_and(|&first| is_letter(first))
        && bytes.all(|&byte| is_letter(byte) || byte.is_ascii_digit() || byte == b'$')
}

impl<'a> Printer<'a> {
    pub(super) fn symbol_of(&self, global: Global) -> &'a SymbolData {
        &self.layout.symbols.all[self.layout.symbols.of_global(global)]
    }

    /// Prints the name that is `parts` joined, in quotes if need be.
    pub(super) fn put_name(&mut self, parts: &[&[u8]]) {
        if let (Syntax::Intel, [name] | [b"", name]) = (self.syntax, parts) {
            self.needs_att_syntax |= is_reserved_in_intel_syntax(name);
        }
        if is_plain(parts) {
            return parts.iter().for_each(|part| self.out.extend_from_slice(part));
        }
        self.needs_att_syntax |= self.syntax == Syntax::Intel;
        self.out.push(b'"');
        for &byte in parts.iter().copied().flatten() {
            self.out.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            self.out.push(byte);
        }
        self.out.push(b'"');
    }

    pub(super) fn put_symbol(&mut self, symbol: &SymbolData) {
        self.put_name(&symbol.name_parts(self.context));
    }

    /// Prints the private twin of a symbol that [`SymbolData::has_local_alias`].
    pub(super) fn put_local_alias(&mut self, symbol: &SymbolData) {
        self.put_name(&[b".L", symbol.name_parts(self.context)[1], b"$local"]);
    }

    pub(super) fn put_string(&mut self, bytes: &[u8]) {
        self.out.push(b'"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.out.extend([b'\\', byte]),
                b'\n' => self.out.extend(b"\\n"),
                b'\t' => self.out.extend(b"\\t"),
                b' '..=b'~' => self.out.push(byte),
                _ => self.out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
            }
        }
        self.out.push(b'"');
    }

    pub(super) fn put_label(&mut self, unit: usize, label: Label) {
        let number: usize = self.object.numbers[unit];
        match label {
            Label::ENTRY => put!(self, ".Lfunc_begin{number}"),
            Label::END => put!(self, ".Lfunc_end{number}"),
            _ => put!(self, ".LBB{number}_{}", label.index() - Label::PREDEFINED),
        }
    }

    pub(super) fn put_referent(&mut self, referent: Referent) {
        match referent {
            _ if let Some((unit, label)) = self.layout.label_of(self.unit, referent) => self.put_label(unit, label),
            Referent::Global(global) | Referent::BlockAddress(global, _) | Referent::LabelOf(global, _) => {
                self.put_symbol(self.symbol_of(global));
            }
            Referent::Name(name) => self.put_name(&[self.context.bytes(name)]),
            Referent::Data(index) => {
                let (unit, number): (&Unit, usize) = (self.unit(), self.object.numbers[self.unit]);
                match unit.fragments[(unit.first_data + index) as usize].role {
                    Role::JumpTable => put!(self, ".LJTI{number}_{index}"),
                    Role::ExceptionTable => put!(self, ".Lexception{number}"),
                    Role::Constant | Role::Plain => put!(self, ".LCPI{number}_{index}"),
                }
            }
            Referent::Label(_) => unreachable!("a label is in its own unit"),
        }
    }

    pub(super) fn put_expression(&mut self, expression: Expression) {
        let Expression { reference: Reference { referent, addend, reach }, base } = expression;
        match referent {
            Referent::Global(global)
                if self.symbol_of(global).has_local_alias
                    && (matches!(reach, Reach::Relative | Reach::Plt) || base.is_some()) =>
            {
                self.put_local_alias(self.symbol_of(global));
            }
            _ => self.put_referent(referent),
        }
        let is_near: bool = matches!(referent, Referent::Global(global) if self.layout.module[global].is_dso_local());
        if let Some((_, modifier)) =
            Reach::MODIFIERS.iter().find(|entry| entry.0 == reach && !(reach == Reach::Plt && is_near))
        {
            put!(self, "@{modifier}");
        }
        if let Some(base) = base {
            put!(self, "-");
            self.put_referent(base);
        }
        if addend != 0 {
            put!(self, "{addend:+}");
        }
    }
}
