//! Splits an item's lines into what counts, their shape, and the references whose spelling does not.
//!
//! ```text
//! %5 = load i32, ptr @.str.2, !tbaa !7      =>      `% = load i32, ptr @, !tbaa !`  and  [local 5, item 9, item 40]
//! ```

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::listing::{Kind, Listing};
use crate::ir_text::{self, Token};

const LABEL_SHAPE: u64 = 0;

/// An item, taken apart.
#[derive(Default)]
pub struct Shaped<'a> {
    /// A hash of all its lines' shapes.
    pub shape: u64,
    pub lines: Vec<Line<'a>>,
    /// A function's parameters, blocks and results, in the order of their definitions.
    pub locals: Vec<Local<'a>>,
    /// The indices of the blocks among `locals`.
    blocks: Vec<usize>,
    references: Vec<Reference>,
}

/// A line that is not blank.
pub struct Line<'a> {
    /// The label of an entry block that is printed without one is empty.
    pub text: &'a str,
    /// How many lines after the item's first it is printed.
    pub offset: u32,
    /// A hash of the text less its references.
    pub shape: u64,
    references: Range<u32>,
}

/// A name that is compared by what it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    /// An index into [`Shaped::locals`].
    Local(u32),
    /// An index into [`Listing::items`].
    Item(u32),
}

/// A parameter, a block or a result.
pub struct Local<'a> {
    /// Without its `%`.
    pub name: Cow<'a, str>,
    /// The index of the line that defines it: 0 for a parameter.
    pub line: usize,
}

/// Takes the items of one module apart.
pub struct Shaper<'a> {
    listing: &'a Listing<'a>,
    locals: HashMap<Cow<'a, str>, u32>,
    /// The places of the labels in each function that a `blockaddress` has named.
    labels: HashMap<&'a str, HashMap<&'a str, usize>>,
}

impl<'a> Shaped<'a> {
    pub fn references(&self, line: usize) -> &[Reference] {
        let range: &Range<u32> = &self.lines[line].references;
        &self.references[range.start as usize..range.end as usize]
    }

    /// The items that some lines refer to.
    pub fn items(&self, lines: Range<usize>) -> impl Iterator<Item = usize> {
        lines.flat_map(|line| self.references(line)).filter_map(|reference| match *reference {
            Reference::Item(item) => Some(item as usize),
            Reference::Local(_) => None,
        })
    }

    /// The locals that a line defines or uses.
    pub fn locals_in(&self, line: usize) -> impl Iterator<Item = usize> {
        self.references(line).iter().filter_map(|reference| match *reference {
            Reference::Local(local) => Some(local as usize),
            Reference::Item(_) => None,
        })
    }

    /// The name of the block that holds a line.
    pub fn block_of(&self, line: usize) -> Option<&str> {
        let begun: &[usize] = &self.blocks[..self.blocks.partition_point(|&block| self.locals[block].line <= line)];
        begun.last().map(|&block| self.locals[block].name.as_ref())
    }
}

impl<'a> Shaper<'a> {
    pub fn new(listing: &'a Listing<'a>) -> Shaper<'a> {
        Shaper { listing, locals: HashMap::default(), labels: HashMap::default() }
    }

    pub fn shape(&mut self, index: usize) -> Shaped<'a> {
        let item = &self.listing.items[index];
        let numbered = item.text.lines().zip(0..).filter(|(text, _)| !text.is_empty());
        let lines = numbered.map(|(text, offset)| Line { text, offset, shape: 0, references: 0..0 });
        let mut shaped = Shaped { lines: lines.collect(), ..Shaped::default() };
        self.locals.clear();
        if item.kind == Kind::Function && shaped.lines.len() > 1 {
            self.define_locals(&mut shaped);
        }
        for line in 0..shaped.lines.len() {
            self.shape_line(&mut shaped, line);
        }
        shaped.shape = hash_all(shaped.lines.iter().map(|line| line.shape));
        shaped
    }

    fn define_locals(&mut self, shaped: &mut Shaped<'a>) {
        shaped.locals.extend(parameters(shaped.lines[0].text).map(|name| Local { name: name.into(), line: 0 }));
        if ir_text::block_label(shaped.lines[1].text).is_none() {
            shaped.lines.insert(1, Line { text: "", offset: 1, shape: 0, references: 0..0 });
        }
        let unnamed_parameters: usize = shaped.locals.iter().filter(|local| local.is_numbered()).count();
        for (line, Line { text, .. }) in shaped.lines.iter().enumerate().skip(1) {
            let name: Option<Cow<str>> = match text.strip_prefix("  %") {
                Some(rest) => Some(rest[..ir_text::token_length(rest.as_bytes())].into()),
                None if text.is_empty() => Some(unnamed_parameters.to_string().into()),
                None => ir_text::block_label(text).map(Cow::from),
            };
            shaped.locals.extend(name.map(|name| Local { name, line }));
        }
        self.locals.extend(shaped.locals.iter().map(|local| local.name.clone()).zip(0..));
    }

    fn shape_line(&mut self, shaped: &mut Shaped<'a>, index: usize) {
        let line: &mut Line = &mut shaped.lines[index];
        line.references.start = shaped.references.len() as u32;
        let label: Option<&str> = if line.text.is_empty() { Some("") } else { ir_text::block_label(line.text) };
        if let Some(label) = label {
            let block: usize = shaped.locals.partition_point(|local| local.line < index);
            shaped.blocks.push(block);
            shaped.references.push(Reference::Local(block as u32));
            (line.text, line.shape) = (&line.text[..line.text.len().min(label.len() + 1)], LABEL_SHAPE);
        } else {
            line.shape = self.shape_tokens(line.text, &mut shaped.references);
        }
        line.references.end = shaped.references.len() as u32;
    }

    /// Appends the references of a line, and gives the hash of the rest.
    fn shape_tokens(&mut self, text: &'a str, references: &mut Vec<Reference>) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        let mut recent: [&str; 3] = [""; 3];
        for token in ir_text::tokens(text) {
            match (token, recent) {
                // The block is another function's, which is compared on its own.
                (Token::Local(block), [opening, function, ", "]) if opening.ends_with("blockaddress(") => {
                    self.place_of_block(function, &block[1..]).hash(&mut hasher);
                }
                _ if let Some(reference) = self.resolve(token) => {
                    token.text().as_bytes()[0].hash(&mut hasher);
                    references.push(reference);
                }
                _ => token.text().hash(&mut hasher),
            }
            recent = [recent[1], recent[2], token.text()];
        }
        hasher.finish()
    }

    fn resolve(&self, token: Token) -> Option<Reference> {
        match token {
            Token::Local(name) => self.locals.get(&name[1..]).copied().map(Reference::Local),
            Token::MarkedType(name) | Token::Global(name) | Token::Metadata(name) | Token::AttributeGroup(name) => {
                let item: usize = self.listing.find(name).filter(|&item| self.listing.items[item].is_anonymous)?;
                Some(Reference::Item(item as u32))
            }
            Token::String(_) | Token::Comment(_) | Token::Other(_) => None,
        }
    }

    fn place_of_block(&mut self, function: &'a str, block: &str) -> Option<usize> {
        let text: &str = self.listing.items[self.listing.find(function)?].text;
        // The entry block, which may lack a label, can't have its address taken.
        let labels = || text.lines().skip(2).filter_map(ir_text::block_label).zip(0..).collect();
        self.labels.entry(function).or_insert_with(labels).get(block).copied()
    }
}

impl Local<'_> {
    pub fn is_numbered(&self) -> bool {
        self.name.starts_with(|first: char| first.is_ascii_digit())
    }
}

/// One hash of many values.
pub fn hash_all(values: impl IntoIterator<Item = impl Hash>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    values.into_iter().for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}

/// The names of the parameters in a `define` line.
fn parameters(line: &str) -> impl Iterator<Item = &str> {
    let before_prefix_data = ir_text::tokens(line).take_while(|token| !token.text().ends_with("blockaddress("));
    before_prefix_data.filter_map(|token| if let Token::Local(name) = token { Some(&name[1..]) } else { None })
}
