//! The operands of an instruction, in either syntax.

use iced_x86::{Register, RoundingControl};
use smallvec::SmallVec;

use super::expression::Value;
use super::lexer::{Cursor, Token};
use super::reader::Reader;
use super::words::{OPERAND_SIZES, register_named};
use super::{Fault, printable};
use crate::Syntax;

/// `segment:[base + index * scale + displacement]`.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub segment: Register,
    pub base: Register,
    pub index: Register,
    pub scale: u32,
    pub displacement: Value,
    /// In bytes, if it was written.
    pub size: Option<usize>,
}

/// One operand.
#[derive(Clone, Debug)]
pub enum Operand {
    Register(Register),
    Immediate(Value),
    Memory(Memory),
    /// An expression by itself: the target of a branch, and for other instructions what the syntax makes of it.
    Bare(Value),
}

/// What AVX-512 writes in braces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decorations {
    pub mask: Register,
    pub zeroes: bool,
    pub broadcast: Option<usize>,
    pub rounding: RoundingControl,
    pub suppresses_exceptions: bool,
}

/// The operands of an instruction, destination first.
pub type Operands = SmallVec<[Operand; 4]>;

impl Reader<'_> {
    pub fn operands(&mut self, cursor: &mut Cursor<'_>) -> Result<(Operands, Decorations), Fault> {
        let (mut operands, mut decorations) = (Operands::new(), Decorations::default());
        while !cursor.is_at_end() {
            if cursor.peek()? != Token::Punctuation(b"{") {
                operands.push(if self.syntax == Syntax::Att {
                    self.att_operand(cursor)?
                } else {
                    self.intel_operand(cursor)?
                });
            }
            while cursor.accept("{") {
                decorations.add(cursor.take_until(b"}"))?;
                cursor.expect("}")?;
            }
            if !cursor.is_at_end() {
                cursor.expect(",")?;
            }
        }
        if self.syntax == Syntax::Att {
            operands.reverse();
        }
        Ok((operands, decorations))
    }

    /// A register, if one is next. Only Intel syntax may leave out the `%`.
    pub fn register(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Register>, Fault> {
        let has_sign: bool = cursor.accept("%");
        let named = |token: Token<'_>| if let Token::Word(word) = token { register_named(word) } else { None };
        let register: Option<Register> =
            if has_sign || self.syntax == Syntax::Intel { cursor.accept_if(named) } else { None };
        match register {
            None if has_sign => Err(cursor.expected("a register")),
            Some(Register::ST0) if cursor.accept("(") => {
                let number: i64 = self.number(cursor)?;
                cursor.expect(")")?;
                register_named(format!("st{number}").as_bytes())
                    .map(Some)
                    .ok_or_else(|| format!("there is no st({number})"))
            }
            _ => Ok(register),
        }
    }

    fn att_operand(&mut self, cursor: &mut Cursor<'_>) -> Result<Operand, Fault> {
        if cursor.accept("$") {
            return self.expression(cursor).map(Operand::Immediate);
        }
        let is_indirect: bool = cursor.accept("*");
        let mut memory = Memory { scale: 1, ..Memory::default() };
        match self.register(cursor)? {
            Some(segment) if segment.is_segment_register() && cursor.accept(":") => memory.segment = segment,
            Some(register) => return Ok(Operand::Register(register)),
            None => {}
        }
        let mut ahead: Cursor<'_> = *cursor;
        if !(ahead.accept("(") && (ahead.accept("%") || ahead.accept(","))) {
            memory.displacement = self.expression(cursor)?;
        }
        if cursor.accept("(") {
            memory.base = self.register(cursor)?.unwrap_or_default();
            if cursor.accept(",") {
                memory.index = self.register(cursor)?.unwrap_or_default();
            }
            if cursor.accept(",") {
                memory.scale = scale(self.number(cursor)?)?;
            }
            cursor.expect(")")?;
        } else if !is_indirect && memory.segment == Register::None {
            return Ok(Operand::Bare(memory.displacement));
        }
        Ok(Operand::Memory(memory))
    }

    fn intel_operand(&mut self, cursor: &mut Cursor<'_>) -> Result<Operand, Fault> {
        if cursor.accept_word("offset") {
            if cursor.accept_word("flat") {
                cursor.expect(":")?;
            }
            return self.expression(cursor).map(Operand::Immediate);
        }
        cursor.accept_word("short");
        let mut memory = Memory { scale: 1, ..Memory::default() };
        if let Some(&(_, size)) = OPERAND_SIZES.iter().find(|entry| cursor.accept_word(entry.0)) {
            cursor.accept_word("ptr");
            memory.size = Some(size);
        }
        match self.register(cursor)? {
            Some(segment) if segment.is_segment_register() && cursor.accept(":") => memory.segment = segment,
            Some(register) => return Ok(Operand::Register(register)),
            None => {}
        }
        let mut value: Value = self.address_expression(cursor)?;
        if !value.is_bracketed
            && value.registers.is_empty()
            && memory.size.is_none()
            && memory.segment == Register::None
        {
            return Ok(if value.plus.is_some() && value.minus.is_none() {
                Operand::Bare(value)
            } else {
                Operand::Immediate(value)
            });
        }
        for (register, factor) in std::mem::take(&mut value.registers) {
            match factor {
                None if memory.base == Register::None && !register.is_vector_register() => memory.base = register,
                _ if memory.index == Register::None => {
                    (memory.index, memory.scale) = (register, scale(factor.unwrap_or(1))?)
                }
                _ => return Err("an address has too many registers".to_owned()),
            }
        }
        if memory.index == Register::RSP && memory.scale == 1 {
            std::mem::swap(&mut memory.base, &mut memory.index);
        }
        Ok(Operand::Memory(Memory { displacement: value, ..memory }))
    }
}

fn scale(factor: i64) -> Result<u32, Fault> {
    if matches!(factor, 1 | 2 | 4 | 8) {
        Ok(factor as u32)
    } else {
        Err(format!("the scale {factor} is not 1, 2, 4 or 8"))
    }
}

impl Memory {
    /// Whether an address can be made of these registers. The encoder takes that for granted.
    pub fn is_encodable(&self) -> bool {
        let Memory { base, index, .. } = *self;
        let is_address = |register: Register| register == Register::None || register.is_gpr32() || register.is_gpr64();
        match index {
            Register::None => is_address(base) || base.is_ip(),
            _ if index.is_vector_register() => is_address(base),
            _ => is_address(index) && is_address(base) && (base == Register::None || base.size() == index.size()),
        }
    }
}

impl Decorations {
    fn add(&mut self, text: &[u8]) -> Result<(), Fault> {
        match text {
            b"z" => self.zeroes = true,
            b"sae" => self.suppresses_exceptions = true,
            b"rn-sae" => self.rounding = RoundingControl::RoundToNearest,
            b"rd-sae" => self.rounding = RoundingControl::RoundDown,
            b"ru-sae" => self.rounding = RoundingControl::RoundUp,
            b"rz-sae" => self.rounding = RoundingControl::RoundTowardZero,
            [b'1', b't', b'o', count @ ..] if let Ok(count) = String::from_utf8_lossy(count).parse() => {
                self.broadcast = Some(count)
            }
            _ => {
                let mask: Option<Register> = register_named(text.strip_prefix(b"%").unwrap_or(text));
                let mask: Option<Register> = mask.filter(|&mask| mask.is_k() && mask != Register::K0);
                self.mask = mask.ok_or_else(|| format!("`{{{}}}` is not known", printable(text)))?;
            }
        }
        Ok(())
    }
}
