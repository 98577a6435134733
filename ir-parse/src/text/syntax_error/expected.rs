//! The grammar's list of the terminals that could have come next, and how to say it in a few words.

use ir_core::Opcode;

use crate::text::lexer::{Token, keywords, plain_words};

/// The terminals that are two others joined, and so add nothing to a list.
const JOINED: [&str; 6] =
    ["type %name", "type integer", "label: integer", "label: !number", ", !name !number", ", align"];

/// A terminal that only one construct can begin with, that construct's name, and the terminals that the name covers.
const CONSTRUCTS: [(&str, &str, &[&str]); 4] = [
    (
        "splat",
        "a value",
        &[
            "%name",
            "@name",
            "integer",
            "float",
            "literal",
            "c",
            "[",
            "<",
            "{",
            "blockaddress",
            "global wrapper",
            "asm",
            "cast",
            "getelementptr",
            "binary",
            "plain",
            "ptrauth",
        ],
    ),
    ("!number", "metadata", &["!", "!name", "literal"]),
    (
        "simple type",
        "a type",
        &[
            "%name",
            "[",
            "<",
            "{",
            "target",
            "void",
            "metadata",
            "label",
            "word",
            "flag",
            "convention",
            "cc",
            "addrspace",
            "!name",
        ],
    ),
    (
        "initializes",
        "an attribute",
        &[
            "flag attribute",
            "type attribute",
            "list attribute",
            "older attribute",
            "align",
            "range",
            "string",
            "#number",
            "word",
            "!name",
            "string property",
            "constant property",
            "comdat",
            "addrspace",
        ],
    ),
];

/// The terminals that don't stand for themselves.
const TERMINALS: [(&str, &str); 22] = [
    ("%name", "a name with `%`"),
    ("@name", "a name with `@`"),
    ("$name", "a name with `$`"),
    ("!name", "a node such as `!DILocation(...)`"),
    ("!", "`!{...}`"),
    ("!number =", "another metadata definition"),
    (", !name", "an attachment"),
    ("#number", "an attribute group, such as `#0`"),
    ("label:", "a field"),
    ("integer", "an integer"),
    ("string", "a string"),
    ("word", "a keyword"),
    ("literal", "a constant"),
    ("flag", "a flag"),
    ("variable", "`global`, `constant`"),
    ("indirect", "`alias`, `ifunc`"),
    ("string property", "`section`"),
    ("clause", "`catch`, `filter`"),
    ("binary", "an operation"),
    ("flag attribute", "an attribute"),
    ("type attribute", "`inalloca`"),
    ("list attribute", "`alignstack`"),
];

/// Terminals by their names in the grammar.
pub struct Expected<'a>(Vec<&'a str>);

impl<'a> Expected<'a> {
    /// From lalrpop's list, which has the names in quotes.
    pub fn new(quoted: &'a [String]) -> Self {
        Self(quoted.iter().map(|name| name.trim_matches('"')).filter(|name| !JOINED.contains(name)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, terminal: &str) -> bool {
        self.0.contains(&terminal)
    }

    pub fn has_instruction(&self) -> bool {
        self.has("unreachable")
    }

    pub fn has_type(&self) -> bool {
        self.has("simple type")
    }

    pub fn has_value(&self) -> bool {
        self.has("splat")
    }

    /// The words that could have come next, roughly.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        let fits = |&(word, token): &(&str, Token)| match token {
            _ if Opcode::from_spelling(word).is_some() => self.has_instruction() || self.has(word),
            Token::Type(_) => self.has_type(),
            Token::Literal(_) => self.has("literal"),
            Token::Flag(_) => self.has("flag"),
            Token::Convention(_) => self.has("convention"),
            Token::FlagAttribute(_) | Token::TypeAttribute(_) | Token::ListAttribute(_) => self.has("flag attribute"),
            Token::Variable | Token::Indirect => self.has("variable"),
            Token::StringProperty | Token::ConstantProperty => self.has("string property"),
            _ => self.has(word),
        };
        let plain = plain_words().filter(|_| self.has("word"));
        keywords().filter(fits).map(|(word, _)| word).chain(plain).chain(self.has_type().then_some("ptr"))
    }

    /// Such as "a type or `)`".
    pub fn describe(&self) -> String {
        // Whatever might still extend the instruction before is the less likely reading.
        if self.has_instruction() {
            return "an instruction".to_owned();
        }
        // So is whatever would make a type longer.
        let extends_type =
            |terminal: &str| self.has("(") && self.0.len() > 1 && ["(", "*", "addrspace"].contains(&terminal);
        let mut rest: Vec<&str> = self.0.iter().copied().filter(|terminal| !extends_type(terminal)).collect();
        let mut parts: Vec<String> = Vec::new();
        for (marker, construct, covered) in CONSTRUCTS.into_iter().filter(|construct| self.has(construct.0)) {
            rest.retain(|&terminal| terminal != marker && !covered.contains(&terminal));
            parts.push(construct.to_owned());
        }
        for terminal in rest {
            let words: Option<&str> = TERMINALS.iter().find(|entry| entry.0 == terminal).map(|entry| entry.1);
            parts.push(words.map_or_else(|| format!("`{terminal}`"), str::to_owned));
        }
        match &parts[..] {
            [] => "`(`".to_owned(),
            [only] => only.clone(),
            [most @ .., last] => format!("{} or {last}", most.join(", ")),
        }
    }
}
