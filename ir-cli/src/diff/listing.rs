//! A printed module, cut into its top-level items.

use foldhash::HashMap;
use serde::Serialize;

use crate::ir_text::{self, Token};

/// The items of a module, in printed order.
pub struct Listing<'a> {
    pub items: Vec<Item<'a>>,
    by_name: HashMap<&'a str, usize>,
}

/// A function, or one line about the module.
pub struct Item<'a> {
    pub kind: Kind,
    /// As it is referred to, such as `@main` or `!3`.
    pub name: &'a str,
    pub text: &'a str,
    /// The number of its first line in the printed module.
    pub line: usize,
    /// Whether its name means nothing, so that it is known only by where it is used.
    pub is_anonymous: bool,
}

/// What an item is, in the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The triple, the data layout, or the module's assembly.
    Module,
    Type,
    Comdat,
    /// A variable, an alias or an ifunc.
    Global,
    Function,
    Attributes,
    Metadata,
}

impl<'a> Listing<'a> {
    /// Cuts up what the printer wrote, with its types marked.
    pub fn new(text: &'a str) -> Listing<'a> {
        let mut items: Vec<Item> = Vec::new();
        let (mut start, mut item_start): (usize, usize) = (0, 0);
        let mut is_in_body = false;
        for (index, end) in memchr::memchr_iter(b'\n', text.as_bytes()).enumerate() {
            let line: &str = &text[start..end];
            match items.last_mut() {
                Some(last) if is_in_body || (last.name == "module asm" && line.starts_with(last.name)) => {
                    last.text = &text[item_start..end];
                    is_in_body &= line != "}";
                }
                _ => {
                    items.extend(Item::beginning_with(line, index + 1));
                    (item_start, is_in_body) = (start, line.starts_with("define "));
                }
            }
            start = end + 1;
        }
        let by_name: HashMap<&str, usize> = items.iter().map(|item| item.name).zip(0..).collect();
        Listing { items, by_name }
    }

    /// The index of the item with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Lets the names stand that mean something in `other`, as when a private variable has become internal.
    pub fn keep_names_of(&mut self, other: &Listing) {
        for item in other.items.iter().filter(|item| !item.is_anonymous) {
            if let Some(index) = self.find(item.name) {
                self.items[index].is_anonymous = false;
            }
        }
    }
}

impl<'a> Item<'a> {
    /// The item that begins with this line. Comments and `source_filename` say nothing about what the module does.
    fn beginning_with(text: &'a str, line: usize) -> Option<Item<'a>> {
        let first_word: &str = &text[..ir_text::token_length(text.as_bytes())];
        let (kind, name): (Kind, &str) = match (text.as_bytes().first()?, first_word) {
            (b';', _) | (_, "source_filename") => return None,
            (b'^', name) => (Kind::Type, name),
            (b'$', name) => (Kind::Comdat, name),
            (b'@', name) => (Kind::Global, name),
            (b'!', _) => (Kind::Metadata, text.split(' ').next()?),
            (_, "attributes") => (Kind::Attributes, text.split(' ').nth(1)?),
            (_, "module") => (Kind::Module, "module asm"),
            (_, "define" | "declare") => {
                (Kind::Function, ir_text::tokens(text).find(|token| matches!(token, Token::Global(_)))?.text())
            }
            _ => (Kind::Module, text.split(" = ").next()?),
        };
        let is_numbered: bool = name.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        let is_anonymous: bool = match kind {
            Kind::Module | Kind::Comdat => false,
            Kind::Type | Kind::Attributes => true,
            Kind::Function | Kind::Metadata => is_numbered,
            // A bare `comdat` stands for the variable's own name.
            Kind::Global => {
                is_numbered || (text[name.len()..].starts_with(" = private ") && !text.contains(", comdat"))
            }
        };
        Some(Item { kind, name, text, line, is_anonymous })
    }

    /// How many instructions it holds, or `None` if it is no function with a body.
    pub fn instruction_count(&self) -> Option<usize> {
        // Debug records, and the later lines of an instruction, are indented further or close a `switch`.
        let is_instruction = |line: &&str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
        self.text.starts_with("define ").then(|| self.text.lines().filter(is_instruction).count())
    }
}
