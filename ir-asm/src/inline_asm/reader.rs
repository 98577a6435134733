//! Reads statements and hands what they mean to the assembler.

use iced_x86::{ConditionCode, EncodingKind, Mnemonic, Register};
use ir_core::{Context, HashMap, HashSet, Symbol};

use super::blocks::Macro;
use super::expression::Value;
use super::lexer::{Cursor, Statement, Token};
use super::matcher::{Match, Written};
use super::operand::Operand;
use super::{Fault, printable};
use crate::Syntax;
use crate::assembler::Assembler;
use crate::object::{Expression, Label, Line, Reach, Reference, Referent, Section, SymbolProperty};

/// The most that one piece of assembly puts into a section.
const MOST_SECTION_BYTES: u64 = 1 << 30;

/// The prefixes, each as a line of its own, and their bytes.
const PREFIXES: &[(&str, u8)] = &[
    ("\tlock", 0xf0),
    ("\trep", 0xf3),
    ("\trepe", 0xf3),
    ("\trepz", 0xf3),
    ("\txrelease", 0xf3),
    ("\trepne", 0xf2),
    ("\trepnz", 0xf2),
    ("\txacquire", 0xf2),
    ("\tbnd", 0xf2),
    ("\tdata16", 0x66),
    ("\taddr32", 0x67),
    ("\trex64", 0x48),
    ("\tnotrack", 0x3e),
    ("\tcs", 0x2e),
    ("\tds", 0x3e),
    ("\tfs", 0x64),
    ("\tgs", 0x65),
];

/// The state of reading one piece of assembly text.
pub struct Reader<'a> {
    pub context: &'a Context,
    pub assembler: &'a mut Assembler,
    pub syntax: Syntax,
    /// What each [`Token::Address`] stands for.
    pub addresses: &'a [Referent],
    /// The symbols that have been set to numbers.
    pub constants: HashMap<Vec<u8>, i64>,
    pub macros: HashMap<Vec<u8>, Macro>,
    /// How many statements have been read, counting each time that a repeated one is.
    pub statement_count: usize,
    /// The section that `.previous` returns to.
    pub previous_section: Section,
    /// The current and the previous section at each `.pushsection`.
    pub section_stack: Vec<(Section, Section)>,
    /// The names that `.local` has been given.
    pub local_names: HashSet<Symbol>,
    named_labels: HashMap<Symbol, Label>,
    backward_labels: HashMap<u64, Label>,
    forward_labels: HashMap<u64, Label>,
}

impl<'a> Reader<'a> {
    pub fn new(context: &'a Context, assembler: &'a mut Assembler, syntax: Syntax, addresses: &'a [Referent]) -> Self {
        Self {
            context,
            previous_section: assembler.section(),
            assembler,
            syntax,
            addresses,
            constants: HashMap::default(),
            macros: HashMap::default(),
            statement_count: 0,
            section_stack: Vec::new(),
            local_names: HashSet::default(),
            named_labels: HashMap::default(),
            backward_labels: HashMap::default(),
            forward_labels: HashMap::default(),
        }
    }

    /// Reads a statement that neither repeats nor chooses others.
    pub fn statement(&mut self, statement: &Statement) -> Result<(), Fault> {
        let mut cursor = Cursor::new(&statement.text);
        let mut ahead: Cursor<'_> = cursor;
        let first: Token<'_> = ahead.next()?;
        match first {
            _ if ahead.accept(":") && ahead.is_at_end() => return self.define_label(first),
            Token::Word(name) if ahead.accept("=") => {
                cursor = ahead;
                self.assign(name, &mut cursor)?;
            }
            Token::Word(name @ [b'.', ..]) => {
                cursor.next()?;
                self.directive(&printable(name).to_ascii_lowercase(), &mut cursor)?;
            }
            _ => self.instruction(&mut cursor)?,
        }
        self.check_room(0)?;
        if cursor.is_at_end() { Ok(()) } else { Err(cursor.expected("the end of the statement")) }
    }

    /// Makes sure that the current section can take so many more bytes.
    pub fn check_room(&mut self, bytes: u64) -> Result<(), Fault> {
        let fits: bool = self.assembler.largest_size().saturating_add(bytes) <= MOST_SECTION_BYTES;
        if fits { Ok(()) } else { Err("assembly text may put at most 1 GiB into a section".to_owned()) }
    }

    /// Checks what can only be checked at the end.
    pub fn finish(&self) -> Result<(), Fault> {
        self.forward_labels
            .keys()
            .min()
            .map_or(Ok(()), |number| Err(format!("no label `{number}:` follows `{number}f`")))
    }

    pub fn backward_label(&self, number: u64) -> Result<Label, Fault> {
        self.backward_labels
            .get(&number)
            .copied()
            .ok_or_else(|| format!("no label `{number}:` comes before `{number}b`"))
    }

    pub fn forward_label(&mut self, number: u64) -> Label {
        *self.forward_labels.entry(number).or_insert_with(|| self.assembler.new_label())
    }

    fn define_label(&mut self, name: Token<'_>) -> Result<(), Fault> {
        match name {
            Token::Number(number) => {
                let label: Label =
                    self.forward_labels.remove(&(number as u64)).unwrap_or_else(|| self.assembler.new_label());
                self.assembler.bind(label);
                self.backward_labels.insert(number as u64, label);
            }
            Token::Word(name) => self.define_here(self.context.symbol(name)),
            Token::String(name) if !name.is_empty() && !name.contains(&0) => {
                self.define_here(self.context.symbol(&name))
            }
            _ => return Err("this can't be the name of a label".to_owned()),
        }
        Ok(())
    }

    /// Makes a symbol mean the current position.
    pub fn define_here(&mut self, name: Symbol) {
        let label: Label = self.assembler.label_here();
        self.named_labels.insert(name, label);
        self.assembler.describe_symbol(name, SymbolProperty::Value(Some(Referent::Label(label)), 0));
    }

    /// Gives a symbol the value of the expression that is next.
    pub fn assign(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let value: Value = self.expression(cursor)?;
        let property: SymbolProperty = match value {
            _ if name == b"." => return Err("setting the current position is not supported".to_owned()),
            Value { plus: None, minus: None, number, .. } => {
                self.constants.insert(name.to_vec(), number);
                SymbolProperty::Value(None, number)
            }
            Value { plus: Some((referent, Reach::Absolute)), minus: None, number, .. } => {
                SymbolProperty::Value(Some(referent), number)
            }
            Value { plus: Some((to, Reach::Absolute)), minus: Some(from), number, .. } => {
                SymbolProperty::Distance(from, to, number)
            }
            _ => return Err("a symbol can't be set to this value".to_owned()),
        };
        self.assembler.describe_symbol(self.context.symbol(name), property);
        Ok(())
    }

    fn instruction(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let encoding: Option<EncodingKind> = encoding_prefix(cursor)?;
        let name: String = loop {
            let word = cursor.accept_if(|token| if let Token::Word(word) = token { Some(word) } else { None });
            let name: String = printable(word.ok_or_else(|| cursor.expected("an instruction"))?).to_ascii_lowercase();
            let Some(&(line, byte)) = PREFIXES.iter().find(|entry| entry.0[1..] == name) else { break name };
            self.assembler.content().filled().push(byte);
            self.assembler.content().list(|| Line::Verbatim(line));
            if cursor.is_at_end() {
                return Ok(());
            }
        };
        let (mut operands, decorations) = self.operands(cursor)?;
        // A number of bytes from the instruction's end is an address like any other.
        let mut end: Option<Label> = None;
        for operand in &mut operands {
            if let Operand::Memory(memory) = operand
                && memory.base == Register::RIP
                && memory.displacement.as_number().is_some()
            {
                memory.displacement.plus =
                    Some((Referent::Label(*end.insert(self.assembler.new_label())), Reach::Absolute));
            }
        }
        let found: Match =
            Written { name: &name, syntax: self.syntax, operands, decorations, encoding }.best_match()?;
        match self.as_jump(&found) {
            Some((condition, label)) => self.assembler.jump(condition, label),
            None => self.assembler.try_emit(&found.instruction, found.symbolic)?,
        }
        end.inspect(|&end| self.assembler.bind(end));
        Ok(())
    }

    /// The condition and the target of a jump whose length the assembler may choose.
    fn as_jump(&self, found: &Match) -> Option<(Option<ConditionCode>, Label)> {
        let Expression { reference: Reference { referent, addend: 0, reach: Reach::Relative }, .. } =
            found.symbolic.immediate?
        else {
            return None;
        };
        let label: Label = match referent {
            Referent::Label(label) => label,
            Referent::Name(name) if self.context.bytes(name).starts_with(b".L") => *self.named_labels.get(&name)?,
            _ => return None,
        };
        let is_jump: bool = found.instruction.mnemonic() == Mnemonic::Jmp || found.instruction.is_jcc_short_or_near();
        is_jump.then(|| (Some(found.instruction.condition_code()), label))
    }
}

fn encoding_prefix(cursor: &mut Cursor<'_>) -> Result<Option<EncodingKind>, Fault> {
    if !cursor.accept("{") {
        return Ok(None);
    }
    let encoding: EncodingKind = match cursor.take_until(b"}") {
        b"vex" | b"vex2" | b"vex3" => EncodingKind::VEX,
        b"evex" => EncodingKind::EVEX,
        other => return Err(format!("the prefix `{{{}}}` is not supported", printable(other))),
    };
    cursor.expect("}").map(|()| Some(encoding))
}
