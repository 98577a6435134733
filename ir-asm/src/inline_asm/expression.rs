//! Expressions: numbers, at most one symbol added and one subtracted, and in Intel syntax the registers of an address.

use iced_x86::Register;
use smallvec::SmallVec;

use super::lexer::{Cursor, Token};
use super::reader::Reader;
use super::words::register_named;
use super::{Fault, printable};
use crate::Syntax;
use crate::object::{Expression, Reach, Reference, Referent};

const DEEPEST_NESTING: u32 = 100;

/// The binary operators of each syntax, those that bind least first.
const ATT_OPERATORS: &[&str] = &["||", "&&", "== != <> < <= > >=", "+ -", "| & ^", "* / % << >>"];
const INTEL_OPERATORS: &[&str] =
    &["||", "&&", "| or", "^ xor", "& and", "== != <> < <= > >=", "<< >> shl shr", "+ -", "* / % mod"];

/// The value of an expression: the sum of all its parts.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub number: i64,
    pub plus: Option<(Referent, Reach)>,
    pub minus: Option<Referent>,
    /// Each with its factor, if one was written.
    pub registers: SmallVec<[(Register, Option<i64>); 2]>,
    /// Whether any part was in square brackets.
    pub is_bracketed: bool,
}

impl Value {
    pub fn of(referent: Referent) -> Self {
        Self { plus: Some((referent, Reach::Absolute)), ..Self::default() }
    }

    pub fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none() && self.registers.is_empty()).then_some(self.number)
    }

    /// The value without its registers, unless that is just a number.
    pub fn symbolic(&self) -> Result<Option<Expression>, Fault> {
        match (self.plus, self.minus) {
            (None, None) => Ok(None),
            (Some((referent, reach)), base) if base.is_none() || matches!(reach, Reach::Absolute | Reach::Plt) => {
                Ok(Some(Expression { reference: Reference { referent, addend: self.number, reach }, base }))
            }
            _ => Err("no relocation can express this address".to_owned()),
        }
    }

    fn add(mut self, other: Self) -> Option<Self> {
        if (self.plus.is_some() && other.plus.is_some()) || (self.minus.is_some() && other.minus.is_some()) {
            return None;
        }
        self.number = self.number.wrapping_add(other.number);
        (self.plus, self.minus) = (self.plus.or(other.plus), self.minus.or(other.minus));
        self.registers.extend(other.registers);
        self.is_bracketed |= other.is_bracketed;
        Some(self)
    }

    fn negated(self) -> Option<Self> {
        let is_plain: bool = self.registers.is_empty() && self.plus.is_none_or(|(_, reach)| reach == Reach::Absolute);
        let (plus, minus) = (self.minus.map(|referent| (referent, Reach::Absolute)), self.plus.map(|plus| plus.0));
        is_plain.then_some(Self { number: self.number.wrapping_neg(), plus, minus, ..self })
    }

    fn scaled(mut self, factor: i64) -> Option<Self> {
        self.number = self.number.wrapping_mul(factor);
        self.registers.iter_mut().for_each(|(_, scale)| *scale = Some(scale.unwrap_or(1).wrapping_mul(factor)));
        (self.plus.is_none() && self.minus.is_none()).then_some(self)
    }

    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        match (operator, self.as_number(), other.as_number()) {
            ("+", ..) => self.add(other),
            ("-", ..) => self.add(other.negated()?),
            ("*", _, Some(factor)) => self.scaled(factor),
            ("*", Some(factor), _) => other.scaled(factor),
            (_, left, right) => compute(operator, left?, right?).map(Self::number),
        }
    }
}

/// A comparison that holds is -1, as in the GNU assembler.
fn compute(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "/" => left.checked_div(right)?,
        "%" | "mod" => left.checked_rem(right)?,
        "<<" | "shl" => left.checked_shl(right.try_into().ok()?)?,
        ">>" | "shr" => (left as u64).checked_shr(right.try_into().ok()?)? as i64,
        "|" | "or" => left | right,
        "&" | "and" => left & right,
        "^" | "xor" => left ^ right,
        "&&" => (left != 0 && right != 0).into(),
        "||" => (left != 0 || right != 0).into(),
        "==" => -i64::from(left == right),
        "<" => -i64::from(left < right),
        "<=" => -i64::from(left <= right),
        ">" => -i64::from(left > right),
        ">=" => -i64::from(left >= right),
        _ => -i64::from(left != right),
    })
}

impl Reader<'_> {
    /// An expression that may hold registers.
    pub fn address_expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Value, Fault> {
        self.binary(cursor, 0, 0)
    }

    pub fn expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Value, Fault> {
        let start: Cursor<'_> = *cursor;
        let value: Value = self.address_expression(cursor)?;
        if value.registers.is_empty() { Ok(value) } else { Err(start.expected("an expression without registers")) }
    }

    /// An expression whose value is known already.
    pub fn number(&mut self, cursor: &mut Cursor<'_>) -> Result<i64, Fault> {
        let start: Cursor<'_> = *cursor;
        self.address_expression(cursor)?.as_number().ok_or_else(|| start.expected("a constant"))
    }

    /// An expression of the operators from `level` on.
    fn binary(&mut self, cursor: &mut Cursor<'_>, level: usize, depth: u32) -> Result<Value, Fault> {
        let levels: &[&str] = if self.syntax == Syntax::Att { ATT_OPERATORS } else { INTEL_OPERATORS };
        let next_operator = |token: Token<'_>| {
            let (Token::Punctuation(text) | Token::Word(text)) = token else { return None };
            let mut known =
                (level..levels.len()).flat_map(|level| levels[level].split(' ').map(move |known| (level, known)));
            known.find(|(_, known)| text.eq_ignore_ascii_case(known.as_bytes()))
        };
        let mut left: Value = self.unary(cursor, depth)?;
        while let Some((found, operator)) = cursor.accept_if(next_operator) {
            let right: Value = self.binary(cursor, found + 1, depth)?;
            left =
                left.apply(operator, right).ok_or_else(|| format!("`{operator}` can't be applied to these values"))?;
        }
        Ok(left)
    }

    fn unary(&mut self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Value, Fault> {
        if depth > DEEPEST_NESTING {
            return Err(format!("an expression nests deeper than {DEEPEST_NESTING}"));
        }
        let start: Cursor<'_> = *cursor;
        let mut value: Value = match cursor.next()? {
            Token::Punctuation(&[sign @ (b'+' | b'-' | b'~' | b'!')]) => {
                let operand: Value = self.unary(cursor, depth + 1)?;
                let result: Option<Value> = match sign {
                    b'+' => Some(operand),
                    b'-' => operand.negated(),
                    b'~' => operand.as_number().map(|number| Value::number(!number)),
                    _ => operand.as_number().map(|number| Value::number((number == 0).into())),
                };
                result.ok_or_else(|| format!("`{}` can't be applied to this value", char::from(sign)))?
            }
            Token::Punctuation(b"(") => self.enclosed(cursor, ")", depth)?,
            Token::Punctuation(b"[") if self.syntax == Syntax::Intel => self.enclosed(cursor, "]", depth)?,
            token => self.leaf(token, cursor)?.ok_or_else(|| start.expected("an expression"))?,
        };
        while self.syntax == Syntax::Intel && cursor.accept("[") {
            value = value.add(self.enclosed(cursor, "]", depth)?).ok_or("an address has two symbols")?;
        }
        Ok(value)
    }

    fn enclosed(&mut self, cursor: &mut Cursor<'_>, closing: &str, depth: u32) -> Result<Value, Fault> {
        let mut value: Value = self.binary(cursor, 0, depth + 1)?;
        value.is_bracketed |= closing == "]";
        cursor.expect(closing).map(|()| value)
    }

    fn leaf(&mut self, token: Token<'_>, cursor: &mut Cursor<'_>) -> Result<Option<Value>, Fault> {
        let referent: Referent = match token {
            Token::Number(number) => return Ok(Some(Value::number(number))),
            Token::Word(word)
                if self.syntax == Syntax::Intel
                    && let Some(register) = register_named(word) =>
            {
                return Ok(Some(Value { registers: [(register, None)].into_iter().collect(), ..Value::default() }));
            }
            Token::Word(b".") | Token::Punctuation(b"$") => Referent::Label(self.assembler.label_here()),
            Token::Word(word) if let Some(&number) = self.constants.get(word) => {
                return Ok(Some(Value::number(number)));
            }
            Token::Word(word) => Referent::Name(self.context.symbol(word)),
            Token::String(name) if !name.is_empty() && !name.contains(&0) => Referent::Name(self.context.symbol(&name)),
            Token::Backward(number) => Referent::Label(self.backward_label(number)?),
            Token::Forward(number) => Referent::Label(self.forward_label(number)),
            Token::Address(index) if let Some(&referent) = self.addresses.get(index) => referent,
            _ => return Ok(None),
        };
        let mut value = Value::of(referent);
        if cursor.accept("@") {
            let name = cursor.name()?;
            let known = Reach::MODIFIERS.iter().find(|entry| name.eq_ignore_ascii_case(entry.1.as_bytes()));
            let &(reach, _) =
                known.ok_or_else(|| format!("the relocation `@{}` is not supported", printable(&name)))?;
            value.plus = Some((referent, reach));
        }
        Ok(Some(value))
    }
}
