//! The directives of data, alignment, sections, symbols and unwinding.

use iced_x86::Register;
use ir_core::{Align, Symbol};
use object::elf;

use super::expression::Value;
use super::lexer::{Cursor, Token};
use super::reader::Reader;
use super::words::{BINDINGS, SECTION_FLAGS, SECTION_TYPES, SYMBOL_TYPES, VISIBILITIES, look_up};
use super::{Fault, printable};
use crate::Syntax;
use crate::object::frame::dwarf_number;
use crate::object::{Content, Padding, Reach, Section, Standard, SymbolProperty, Unwind};

const NUMBER_SIZES: &[(&str, u8)] = &[
    (".byte", 1),
    (".short", 2),
    (".word", 2),
    (".hword", 2),
    (".value", 2),
    (".2byte", 2),
    (".long", 4),
    (".int", 4),
    (".4byte", 4),
    (".quad", 8),
    (".8byte", 8),
];
/// These only add to what tools can say about the object.
const IGNORED: &[&str] =
    &[".file", ".loc", ".ident", ".addrsig", ".addrsig_sym", ".cfi_sections", ".code64", ".extern", ".arch"];
const LARGEST_ALIGN_LOG2: i64 = 21;

impl Reader<'_> {
    pub fn directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        match name {
            _ if let Some(size) = look_up(NUMBER_SIZES, name) => {
                self.each(cursor, |reader, cursor| reader.datum(size, cursor))
            }
            _ if let Some(binding) = look_up(BINDINGS, name) => {
                self.describe_each(cursor, SymbolProperty::Binding(binding))
            }
            _ if let Some(visibility) = look_up(VISIBILITIES, name) => {
                self.describe_each(cursor, SymbolProperty::Visibility(visibility))
            }
            _ if let Some(rule) = name.strip_prefix(".cfi_").filter(|_| !IGNORED.contains(&name)) => {
                self.unwind_rule(rule, cursor)
            }
            ".ascii" | ".asciz" | ".string" | ".float" | ".single" | ".double" | ".uleb128" | ".sleb128" => {
                self.each(cursor, |reader, cursor| reader.encoded_datum(name, cursor))
            }
            ".zero" | ".skip" | ".space" | ".fill" => self.fill(name, cursor),
            ".p2align" | ".align" | ".balign" => self.align(name, cursor),
            ".text" | ".data" | ".bss" | ".rodata" | ".section" | ".pushsection" | ".popsection" | ".previous" => {
                self.change_section(name, cursor)
            }
            ".set" | ".equ" | ".equiv" => {
                let symbol = cursor.name()?;
                cursor.expect(",")?;
                self.assign(&symbol, cursor)
            }
            ".type" | ".size" | ".symver" | ".comm" | ".lcomm" => {
                let symbol: Symbol = self.symbol(cursor)?;
                cursor.accept(",");
                self.symbol_directive(name, symbol, cursor)
            }
            ".intel_syntax" | ".att_syntax" => {
                self.syntax = if name == ".att_syntax" { Syntax::Att } else { Syntax::Intel };
                cursor.accept_word(if self.syntax == Syntax::Att { "prefix" } else { "noprefix" });
                Ok(())
            }
            _ if IGNORED.contains(&name) => {
                cursor.take_rest();
                Ok(())
            }
            _ => Err(format!("the directive `{name}` is not supported")),
        }
    }

    /// Reads a list that commas divide.
    fn each(
        &mut self,
        cursor: &mut Cursor<'_>,
        item: impl Fn(&mut Self, &mut Cursor<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut is_next: bool = !cursor.is_at_end();
        while is_next {
            item(self, cursor)?;
            is_next = cursor.accept(",");
        }
        Ok(())
    }

    /// A number after a comma, either of which may be left out.
    fn optional_number(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<i64>, Fault> {
        let is_given: bool = cursor.accept(",") && !matches!(cursor.peek()?, Token::End | Token::Punctuation(b","));
        is_given.then(|| self.number(cursor)).transpose()
    }

    fn count(&mut self, cursor: &mut Cursor<'_>) -> Result<u64, Fault> {
        let number: i64 = self.number(cursor)?;
        number.try_into().map_err(|_| format!("{number} is negative"))
    }
}

/// Data.
impl Reader<'_> {
    fn datum(&mut self, size: u8, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let value: Value = self.expression(cursor)?;
        match value.symbolic()? {
            Some(address) if address.reference.reach.relocation_type(size).is_some() => {
                self.assembler.content().address(size, address)
            }
            None if size == 8 || matches!(value.number >> (8 * size), 0 | -1) => {
                self.assembler.content().number(size, value.number as u64)
            }
            _ => return Err(format!("the value does not fit in {} bits", 8 * size)),
        }
        Ok(())
    }

    fn encoded_datum(&mut self, directive: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        if directive.ends_with("leb128") {
            let (number, content): (i64, &mut Content) = (self.number(cursor)?, self.assembler.content());
            if directive == ".uleb128" {
                content.unsigned(number as u64)
            } else {
                content.signed(number)
            };
            return Ok(());
        }
        let content: &mut Content = self.assembler.content();
        let not_a_float = |_| "this is not a floating-point number";
        match directive {
            ".ascii" => content.slice(&cursor.string()?),
            ".asciz" | ".string" => content.slice(&[&cursor.string()?[..], b"\0"].concat()),
            ".double" => {
                content.number(8, printable(cursor.take_until(b",")).parse::<f64>().map_err(not_a_float)?.to_bits())
            }
            _ => content
                .number(4, printable(cursor.take_until(b",")).parse::<f32>().map_err(not_a_float)?.to_bits().into()),
        }
        Ok(())
    }

    fn fill(&mut self, directive: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let count: u64 = self.count(cursor)?;
        let size: i64 = if directive == ".fill" { self.optional_number(cursor)?.unwrap_or(1) } else { 1 };
        // Only the low half of a value counts.
        let value: [u8; 8] = u64::from(self.optional_number(cursor)?.unwrap_or(0) as u32).to_le_bytes();
        let pattern: &[u8] =
            usize::try_from(size).ok().and_then(|size| value.get(..size)).ok_or("the size must be from 0 to 8")?;
        self.check_room(count.saturating_mul(pattern.len() as u64))?;
        if pattern.iter().all(|&byte| byte == 0) {
            self.assembler.content().zeros(count * pattern.len() as u64);
        } else {
            self.assembler.content().slice(&pattern.repeat(count as usize));
        }
        Ok(())
    }

    fn align(&mut self, directive: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        const NOP: u8 = 0x90;
        let amount: i64 = self.number(cursor)?;
        let log2: u8 = if directive == ".p2align" { checked_log2(amount)? } else { alignment(amount)?.log2() as u8 };
        let fill: u8 = self
            .optional_number(cursor)?
            .map_or(if self.assembler.section().is_code() { NOP } else { 0 }, |byte| byte as u8);
        let max_skip: u32 = self
            .optional_number(cursor)?
            .and_then(|most| most.try_into().ok())
            .filter(|&most| most > 0)
            .unwrap_or(u32::MAX);
        let fill: Option<u8> = Some(fill).filter(|&fill| fill != NOP || !self.assembler.section().is_code());
        self.assembler.pad(Padding { log2, max_skip, fill });
        Ok(())
    }
}

fn checked_log2(log2: i64) -> Result<u8, Fault> {
    let is_allowed: bool = (0..=LARGEST_ALIGN_LOG2).contains(&log2);
    is_allowed.then_some(log2 as u8).ok_or_else(|| "an alignment may be at most 2 MiB".to_owned())
}

fn alignment(bytes: i64) -> Result<Align, Fault> {
    let align: Align =
        Align::new(bytes.max(1) as u64).ok_or_else(|| format!("the alignment {bytes} is not a power of two"))?;
    checked_log2(align.log2().into()).map(|_| align)
}

/// Sections and symbols.
impl Reader<'_> {
    fn change_section(&mut self, directive: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let current: Section = self.assembler.section();
        let (next, previous): (Section, Section) = match directive {
            ".previous" => (self.previous_section, current),
            ".popsection" => self.section_stack.pop().ok_or("no section has been pushed")?,
            ".section" => (self.section(cursor)?, current),
            ".pushsection" => {
                self.section_stack.push((current, self.previous_section));
                (self.section(cursor)?, current)
            }
            name => (Section::named(self.context, name.as_bytes()), current),
        };
        self.previous_section = previous;
        self.assembler.switch_section(next);
        Ok(())
    }

    /// `name, "flags", @type, entry size, group, comdat`.
    fn section(&mut self, cursor: &mut Cursor<'_>) -> Result<Section, Fault> {
        let name = if matches!(cursor.peek(), Ok(Token::String(_))) {
            cursor.name()?
        } else {
            cursor.take_until(b",\0").into()
        };
        let mut section: Section = Section::named(self.context, &name);
        if name.is_empty() || !cursor.accept(",") {
            return if name.is_empty() { Err(cursor.expected("a name")) } else { Ok(section) };
        }
        for letter in cursor.string()?.iter().map(|&letter| char::from(letter)) {
            match SECTION_FLAGS.iter().find(|entry| entry.0 == letter) {
                Some(&(_, flag)) => section.flags |= flag,
                None if letter == '?' => section.group = self.assembler.section().group,
                None => return Err(format!("the section flag `{}` is not supported", letter.escape_default())),
            }
        }
        if cursor.accept(",") {
            section.kind = type_named(SECTION_TYPES, cursor)?;
        }
        if section.flags & elf::SHF_MERGE != 0 {
            cursor.expect(",")?;
            section.entry_size = self.count(cursor)?.try_into().map_err(|_| "the entry size is too large")?;
        }
        if section.flags & elf::SHF_GROUP != 0 {
            cursor.expect(",")?;
            section.group = Some(self.symbol(cursor)?);
            section.flags &= !elf::SHF_GROUP;
            if !(cursor.accept(",") && cursor.accept_word("comdat")) {
                return Err(cursor.expected("`comdat`"));
            }
        }
        Ok(section)
    }

    fn symbol(&mut self, cursor: &mut Cursor<'_>) -> Result<Symbol, Fault> {
        Ok(self.context.symbol(&cursor.name()?))
    }

    fn describe_each(&mut self, cursor: &mut Cursor<'_>, property: SymbolProperty) -> Result<(), Fault> {
        self.each(cursor, |reader, cursor| {
            let symbol: Symbol = reader.symbol(cursor)?;
            if let SymbolProperty::Binding(elf::STB_LOCAL) = property {
                reader.local_names.insert(symbol);
            }
            reader.assembler.describe_symbol(symbol, property);
            Ok(())
        })
    }

    fn symbol_directive(&mut self, directive: &str, symbol: Symbol, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let property: SymbolProperty = match directive {
            ".type" => SymbolProperty::Kind(type_named(SYMBOL_TYPES, cursor)?),
            ".symver" => match cursor.take_until(b",\0") {
                versioned if versioned.contains(&b'@') => SymbolProperty::Version(self.context.symbol(versioned)),
                _ => return Err("expected a name with a version".to_owned()),
            },
            ".size" => match self.expression(cursor)? {
                Value { plus: Some((to, Reach::Absolute)), minus: Some(from), number: 0, .. } => {
                    SymbolProperty::Span(from, to)
                }
                other => SymbolProperty::Size(other.as_number().ok_or("this size is not supported")? as u64),
            },
            _ => {
                let size: u64 = self.count(cursor)?;
                let align: Align =
                    self.optional_number(cursor)?.map_or(Ok(Align::at_least(size.min(16))), alignment)?;
                if directive == ".comm" && !self.local_names.contains(&symbol) {
                    SymbolProperty::Common(size, align)
                } else {
                    self.allocate_zeroed(symbol, size, align)?;
                    SymbolProperty::Size(size)
                }
            }
        };
        self.assembler.describe_symbol(symbol, property);
        Ok(())
    }

    fn allocate_zeroed(&mut self, symbol: Symbol, size: u64, align: Align) -> Result<(), Fault> {
        let current: Section = self.assembler.section();
        self.assembler.switch_section(Standard::ZEROED.section(self.context));
        self.check_room(size)?;
        self.assembler.pad(Padding { log2: align.log2() as u8, max_skip: u32::MAX, fill: Some(0) });
        self.define_here(symbol);
        self.assembler.content().zeros(size);
        self.assembler.switch_section(current);
        Ok(())
    }
}

/// `@word`, `%word` or `"word"`.
fn type_named<T: Copy>(table: &[(&str, T)], cursor: &mut Cursor<'_>) -> Result<T, Fault> {
    let _has_sign: bool = cursor.accept("@") || cursor.accept("%");
    let word: String = printable(&cursor.name()?);
    look_up(table, &word).ok_or_else(|| format!("the type `{word}` is not supported"))
}

/// Unwind rules.
impl Reader<'_> {
    fn unwind_rule(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let cfa_offset: i64 = self.assembler.cfa_offset().unwrap_or(0).into();
        let distance = |bytes: i64| u32::try_from(bytes).map_err(|_| format!("an offset of {bytes} is not supported"));
        let rule: Unwind = match name {
            "startproc" => {
                let start = self.assembler.label_here();
                return self
                    .assembler
                    .begin_frame(start)
                    .then_some(())
                    .ok_or_else(|| "a frame is open already".to_owned());
            }
            "endproc" => return self.assembler.end_frame().then_some(()).ok_or_else(|| "no frame is open".to_owned()),
            "escape" => {
                return self.each(cursor, |reader, cursor| {
                    reader.number(cursor).map(|byte| reader.assembler.unwind(Unwind::Escape(byte as u8)))
                });
            }
            "undefined" | "same_value" | "register" => return self.rare_unwind_rule(name, cursor),
            "remember_state" => Unwind::RememberState,
            "restore_state" => Unwind::RestoreState,
            // Without a frame there is nothing to adjust.
            "adjust_cfa_offset" if self.assembler.cfa_offset().is_none() => return self.number(cursor).map(drop),
            "adjust_cfa_offset" => Unwind::CfaOffset(distance(cfa_offset.saturating_add(self.number(cursor)?))?),
            "def_cfa_offset" => Unwind::CfaOffset(distance(self.number(cursor)?)?),
            "def_cfa_register" => Unwind::CfaRegister(self.unwind_register(cursor)?),
            "restore" => Unwind::Restored(self.unwind_register(cursor)?),
            "def_cfa" | "offset" | "rel_offset" => {
                let register: Register = self.unwind_register(cursor)?;
                cursor.expect(",")?;
                let offset: i64 = self.number(cursor)?;
                let below: i64 = if name == "rel_offset" { cfa_offset } else { 0 }.saturating_sub(offset);
                match name {
                    "def_cfa" => Unwind::Cfa(register, distance(offset)?),
                    _ if below % 8 == 0 => Unwind::Saved(register, distance(below)?),
                    _ => return Err("the offset is not a multiple of 8".to_owned()),
                }
            }
            _ => return Err(format!("the directive `.cfi_{name}` is not supported")),
        };
        self.assembler.unwind(rule);
        Ok(())
    }

    /// The rules that are just an opcode and registers.
    fn rare_unwind_rule(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let (opcode, registers): (gimli::DwCfa, usize) = match name {
            "undefined" => (gimli::DW_CFA_undefined, 1),
            "same_value" => (gimli::DW_CFA_same_value, 1),
            _ => (gimli::DW_CFA_register, 2),
        };
        self.assembler.unwind(Unwind::Escape(opcode.0));
        (0..registers).try_for_each(|_| {
            cursor.accept(",");
            self.unwind_register(cursor).map(|register| self.assembler.unwind(Unwind::Escape(dwarf_number(register))))
        })
    }

    /// A register by its name, with or without `%`, or by its DWARF number.
    fn unwind_register(&mut self, cursor: &mut Cursor<'_>) -> Result<Register, Fault> {
        let can_be_saved = |register: &Register| {
            register.is_gpr64() || *register == Register::RIP || (Register::XMM0..=Register::XMM15).contains(register)
        };
        cursor.accept("%");
        let register: Option<Register> = cursor.accept_if(|token| match token {
            Token::Word(name) => super::words::register_named(name).filter(can_be_saved),
            Token::Number(number) => {
                Register::values().filter(can_be_saved).find(|&known| i64::from(dwarf_number(known)) == number)
            }
            _ => None,
        });
        register.ok_or_else(|| cursor.expected("a register that can be saved"))
    }
}
