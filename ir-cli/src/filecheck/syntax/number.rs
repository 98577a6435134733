//! Numeric blocks, `[[#%x,NAME: == OTHER + 1]]`: their formats and expressions. Numbers have any size.

use std::ops::Range;

use num_bigint::{BigInt, Sign};

use super::cursor::{Cursor, Fault, Parsed};
use super::pattern::variable_name;
use crate::filecheck::variables::{Value, VariableId, Variables};

const MOST_NESTING: usize = 200;
/// A precision becomes a count in a regular expression, which goes no higher.
const MOST_PRECISION: usize = 255;
/// Keeps a chain of `mul` from running for ever.
const MOST_BITS: u64 = 1 << 20;

/// How a number is spelled in the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    digits: Digits,
    /// The least number of digits.
    precision: usize,
    has_hex_prefix: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Digits {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

/// A numeric block, less its brackets.
pub struct NumberBlock {
    pub format: Format,
    /// The variable that takes the matched number.
    pub defines: Option<VariableId>,
    /// The number to match; without one, any number does.
    pub expression: Option<Expression>,
}

/// An expression in postfix order.
pub struct Expression {
    terms: Vec<Term>,
    pub span: Range<usize>,
}

enum Term {
    Literal(BigInt),
    /// `@LINE`, which is a literal with a format.
    Line(usize),
    Variable(VariableId, Range<usize>),
    Apply(Operator),
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

/// Reads numeric blocks that stand on one line of the check file, or (with no `line`) on the command line.
pub struct NumberParser<'a, 'v> {
    pub variables: &'v mut Variables<'a>,
    pub line: Option<usize>,
}

impl<'a> NumberParser<'a, '_> {
    /// Reads what follows `[[#`.
    pub fn block(&mut self, mut source: Cursor<'a>) -> Parsed<NumberBlock> {
        if let Some(head) = source.take_until(":") {
            return self.definition(head, source);
        }
        let specifier: Specifier = specifier(&mut source)?;
        self.constrained(specifier, source)
    }

    /// Reads a block from its two parts: `%x,NAME` and the expression, which may be empty.
    pub fn definition(&mut self, mut head: Cursor<'a>, tail: Cursor<'a>) -> Parsed<NumberBlock> {
        let specifier: Specifier = specifier(&mut head)?;
        let block: NumberBlock = self.constrained(specifier, tail)?;
        Ok(NumberBlock { defines: Some(self.define(head, block.format)?), ..block })
    }

    /// Reads the older `[[@LINE]]`, `[[@LINE+n]]` and `[[@LINE-n]]`.
    pub fn line_offset(&mut self, source: Cursor<'a>) -> Parsed<NumberBlock> {
        let mut rest: Cursor = source;
        let mut terms: Vec<Term> = vec![self.variable(variable_name(&mut rest)?)?];
        if let Some(operator) = additive_operator(&mut rest) {
            let offset: usize = rest.take_count().ok_or_else(|| rest.fault("expected a decimal number"))?;
            terms.extend([Term::Literal(offset.into()), Term::Apply(operator)]);
        }
        if !rest.is_empty() {
            return Err(rest.fault("only `+n` or `-n` may follow `[[@LINE`; for more, write `[[#@LINE ...]]`"));
        }
        let expression = Expression { terms, span: source.span() };
        Ok(NumberBlock { format: Format::default(), defines: None, expression: Some(expression) })
    }

    fn constrained(&mut self, specifier: Specifier, mut source: Cursor<'a>) -> Parsed<NumberBlock> {
        source.trim();
        let has_constraint: bool = source.eat("==");
        let expression = if has_constraint || !source.is_empty() { Some(self.expression(source)?) } else { None };
        let format: Format = match (specifier, &expression) {
            (Specifier::Whole(format), _) => format,
            (_, Some(expression)) if let Some(format) = self.implied_format(expression)? => format,
            (Specifier::Precision(precision), _) => Format { precision, ..Format::default() },
        };
        Ok(NumberBlock { format, defines: None, expression })
    }

    fn define(&mut self, mut source: Cursor<'a>, format: Format) -> Parsed<VariableId> {
        source.trim();
        let name: Cursor = variable_name(&mut source)?;
        if name.starts_with("@") || !source.is_empty() {
            return Err(name.fault("only a plain name can be defined"));
        }
        let id: VariableId = self.variables.named(name.rest());
        let variable = self.variables.get_mut(id);
        match variable.format {
            _ if variable.is_string => return Err(name.fault("this is a string variable already")),
            Some(earlier) if earlier != format => return Err(name.fault("this variable had another format before")),
            Some(_) => {}
            None => (variable.format, variable.first_line) = (Some(format), self.line),
        }
        Ok(id)
    }

    fn expression(&mut self, mut source: Cursor<'a>) -> Parsed<Expression> {
        let mut expression = Expression { terms: Vec::new(), span: source.span() };
        self.sum(&mut source, &mut expression.terms, 0)?;
        if source.is_empty() { Ok(expression) } else { Err(source.fault("expected `+`, `-` or the end")) }
    }

    fn sum(&mut self, source: &mut Cursor<'a>, terms: &mut Vec<Term>, depth: usize) -> Parsed {
        if depth > MOST_NESTING {
            return Err(source.fault(format!("the expression nests more than {MOST_NESTING} deep")));
        }
        self.operand(source, terms, depth)?;
        while let Some(operator) = additive_operator(source) {
            self.operand(source, terms, depth)?;
            terms.push(Term::Apply(operator));
        }
        Ok(())
    }

    fn operand(&mut self, source: &mut Cursor<'a>, terms: &mut Vec<Term>, depth: usize) -> Parsed {
        source.skip_blanks();
        if source.eat("(") {
            self.sum(source, terms, depth + 1)?;
            expect(source, ")")?;
        } else if matches!(source.peek(), None | Some(b'-' | b'0'..=b'9')) {
            terms.push(Term::Literal(literal(source)?));
        } else {
            let name: Cursor = variable_name(source)?;
            source.skip_blanks();
            let term: Term =
                if source.eat("(") { self.call(name, source, terms, depth)? } else { self.variable(name)? };
            terms.push(term);
        }
        source.skip_blanks();
        Ok(())
    }

    /// Reads a call's arguments into `terms`, and gives the term that applies the function.
    fn call(&mut self, name: Cursor, source: &mut Cursor<'a>, terms: &mut Vec<Term>, depth: usize) -> Parsed<Term> {
        let operator: Operator = match name.rest() {
            b"add" => Operator::Add,
            b"sub" => Operator::Subtract,
            b"mul" => Operator::Multiply,
            b"div" => Operator::Divide,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => return Err(name.fault("unknown function; there are add, sub, mul, div, min and max")),
        };
        for ending in [",", ")"] {
            self.sum(source, terms, depth + 1)?;
            expect(source, ending)?;
        }
        Ok(Term::Apply(operator))
    }

    fn variable(&mut self, name: Cursor<'a>) -> Parsed<Term> {
        match (name.rest(), self.line) {
            (b"@LINE", Some(line)) => return Ok(Term::Line(line)),
            (b"@LINE", None) => return Err(name.fault("@LINE has no value on the command line")),
            ([b'@', ..], _) => return Err(name.fault("the only name that begins with `@` is @LINE")),
            _ => {}
        }
        let id: VariableId = self.variables.named(name.rest());
        let variable = self.variables.get_mut(id);
        variable.format.get_or_insert_default();
        if self.line.is_some() && variable.first_line == self.line {
            return Err(name.fault("a numeric variable can't be used in the directive that defines it"));
        }
        Ok(Term::Variable(id, name.span()))
    }

    /// The format that the expression's variables agree on.
    fn implied_format(&self, expression: &Expression) -> Parsed<Option<Format>> {
        let mut formats = expression.terms.iter().filter_map(|term| match term {
            Term::Variable(id, _) => self.variables.get(*id).format,
            Term::Line(_) => Some(Format::default()),
            Term::Literal(_) | Term::Apply(_) => None,
        });
        let first: Option<Format> = formats.next();
        if formats.any(|format| Some(format) != first) {
            return Err(expression.fault("these variables have different formats, so give one, as in `[[#%x,...]]`"));
        }
        Ok(first)
    }
}

/// What a block says of its format.
#[derive(Clone, Copy)]
enum Specifier {
    Whole(Format),
    /// It holds only if no variable implies a format.
    Precision(usize),
}

/// Reads `%#.8x,` if the block begins with one.
fn specifier(source: &mut Cursor) -> Parsed<Specifier> {
    source.skip_blanks();
    let whole: Cursor = *source;
    if !source.eat("%") {
        return Ok(Specifier::Precision(0));
    }
    let has_hex_prefix: bool = source.eat("#");
    let precision: Option<usize> = if source.eat(".") { source.take_count() } else { Some(0) };
    let precision: usize = precision
        .filter(|&precision| precision <= MOST_PRECISION)
        .ok_or_else(|| whole.fault(format!("expected a precision from 0 to {MOST_PRECISION}")))?;
    let letters: Cursor = source.take_while(|byte| byte.is_ascii_alphabetic());
    let whole_format = |digits: Digits| Specifier::Whole(Format { digits, precision, has_hex_prefix });
    let specifier: Specifier = match letters.rest() {
        b"x" => whole_format(Digits::LowerHex),
        b"X" => whole_format(Digits::UpperHex),
        _ if has_hex_prefix => return Err(whole.fault("`#` goes only with the formats x and X")),
        b"u" => whole_format(Digits::Unsigned),
        b"d" => whole_format(Digits::Signed),
        b"" => Specifier::Precision(precision),
        _ => return Err(letters.fault("unknown format; there are u, d, x and X")),
    };
    source.skip_blanks();
    expect(source, ",")?;
    Ok(specifier)
}

fn additive_operator(source: &mut Cursor) -> Option<Operator> {
    source.eat("+").then_some(Operator::Add).or_else(|| source.eat("-").then_some(Operator::Subtract))
}

fn literal(source: &mut Cursor) -> Parsed<BigInt> {
    let start: Cursor = *source;
    let sign: Sign = if source.eat("-") { Sign::Minus } else { Sign::Plus };
    let (prefix, radix): (usize, u32) = match source.rest() {
        [b'0', b'x' | b'X', ..] => (2, 16),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', b'o', ..] => (2, 8),
        [b'0', b'0'..=b'9', ..] => (1, 8),
        _ => (0, 10),
    };
    source.take(prefix);
    let digits: &[u8] = source.take_while(|byte| char::from(byte).is_digit(radix)).rest();
    let value = BigInt::parse_bytes(digits, radix).ok_or_else(|| start.fault("expected a number or a variable"))?;
    Ok(if sign == Sign::Minus { -value } else { value })
}

fn expect(source: &mut Cursor, expected: &str) -> Parsed {
    if source.eat(expected) { Ok(()) } else { Err(source.fault(format!("expected `{expected}`"))) }
}

impl Expression {
    /// The value, given the variables' present values.
    pub fn evaluate(&self, variables: &Variables) -> Parsed<BigInt> {
        let mut stack: Vec<BigInt> = Vec::new();
        for term in &self.terms {
            let value: BigInt = match term {
                Term::Literal(value) => value.clone(),
                Term::Line(line) => BigInt::from(*line),
                Term::Variable(id, span) => match &variables.get(*id).value {
                    Some(Value::Number(value)) => value.clone(),
                    _ => return Err(Fault { span: span.clone(), message: variables.undefined(*id) }),
                },
                Term::Apply(operator) => {
                    let (right, left) = stack.pop().zip(stack.pop()).expect("an operator follows its two operands");
                    self.apply(*operator, left, right)?
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().expect("an expression has an operand"))
    }

    fn apply(&self, operator: Operator, left: BigInt, right: BigInt) -> Parsed<BigInt> {
        Ok(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply if left.bits() + right.bits() > MOST_BITS => {
                return Err(self.fault(format!("the product has over {MOST_BITS} bits")));
            }
            Operator::Multiply => left * right,
            Operator::Divide => left.checked_div(&right).ok_or_else(|| self.fault("division by zero"))?,
            Operator::Min => left.min(right),
            Operator::Max => left.max(right),
        })
    }

    /// A fault that points at the whole expression.
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { span: self.span.clone(), message: message.into() }
    }
}

impl Format {
    /// A regular expression for any number in this format.
    pub fn regex(self) -> String {
        let (leading, digit): (&str, &str) = match self.digits {
            Digits::Unsigned | Digits::Signed => ("[1-9]", "[0-9]"),
            Digits::LowerHex => ("[1-9a-f]", "[0-9a-f]"),
            Digits::UpperHex => ("[1-9A-F]", "[0-9A-F]"),
        };
        let prefix: &str = if self.digits == Digits::Signed { "-?" } else { self.hex_prefix() };
        match self.precision {
            0 => format!("{prefix}{digit}+"),
            precision => format!("{prefix}({leading}{digit}*)?{digit}{{{precision}}}"),
        }
    }

    /// How this format spells a number. Only `%d` can spell a negative one.
    pub fn spell(self, value: &BigInt) -> Option<String> {
        let sign: &str = if value.sign() == Sign::Minus { "-" } else { "" };
        let mut digits: String = value.magnitude().to_str_radix(self.radix());
        if self.digits == Digits::UpperHex {
            digits.make_ascii_uppercase();
        }
        (sign.is_empty() || self.digits == Digits::Signed)
            .then(|| format!("{sign}{}{digits:0>width$}", self.hex_prefix(), width = self.precision))
    }

    /// The value of text that this format has matched.
    pub fn read(self, text: &[u8]) -> BigInt {
        BigInt::parse_bytes(&text[self.hex_prefix().len()..], self.radix()).expect("the format matched only digits")
    }

    fn hex_prefix(self) -> &'static str {
        if self.has_hex_prefix { "0x" } else { "" }
    }

    fn radix(self) -> u32 {
        if matches!(self.digits, Digits::LowerHex | Digits::UpperHex) { 16 } else { 10 }
    }
}
