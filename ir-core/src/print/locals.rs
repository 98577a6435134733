//! The text of each value and block of one body: its name, made unique, or its number.

use cranelift_entity::EntityRef;
use hashbrown::hash_map::Entry;

use super::text::{self, TextCache};
use crate::{Block, Body, HashMap, HashSet, Inst, Name, Type};

/// A value or a block. Of two with one name, the lesser keeps it, which is the one that was there first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Local {
    Value(Inst),
    Block(Block),
}

/// Visits whatever has a name or a number, in the order of the text.
#[inline]
fn for_each_local(body: &Body, mut visit: impl FnMut(Local, Name)) {
    body.params().for_each(|param| visit(Local::Value(param), body.notes(param).name));
    for &block in &body.layout {
        visit(Local::Block(block), body[block].name);
        for &inst in body[block].insts.iter().filter(|&&inst| body[inst].ty != Type::VOID && !body.is_removed(inst)) {
            visit(Local::Value(inst), body.notes(inst).name);
        }
    }
}

/// The names of a body as they are printed: one that is taken gets a number at its end.
pub struct UniqueNames<'a> {
    body: &'a Body,
    changed: HashMap<Local, Vec<u8>>,
}

impl<'a> UniqueNames<'a> {
    pub fn new(body: &'a Body) -> Self {
        let mut changed: HashMap<Local, Vec<u8>> = HashMap::default();
        if !body.has_names() {
            return Self { body, changed };
        }
        let mut owners: HashMap<&[u8], Local> = HashMap::default();
        owners.reserve(body.inst_count() / 2);
        let mut losers: Vec<(Local, &[u8])> = Vec::new();
        for_each_local(body, |local, name| {
            if name != Name::NONE {
                match owners.entry(body.name_bytes(name)) {
                    Entry::Vacant(entry) => drop(entry.insert(local)),
                    Entry::Occupied(mut entry) => {
                        let owner: Local = entry.insert(local.min(*entry.get()));
                        losers.push((owner.max(local), entry.key()));
                    }
                }
            }
        });
        losers.sort_unstable();
        let mut made: HashSet<Vec<u8>> = HashSet::default();
        let mut suffixes = 1u64..;
        for (local, name) in losers {
            let with_suffix = |suffix: u64| [name, itoa::Buffer::new().format(suffix).as_bytes()].concat();
            let is_free = |candidate: &Vec<u8>| !owners.contains_key(&candidate[..]) && made.insert(candidate.clone());
            changed.extend(suffixes.by_ref().map(with_suffix).find(is_free).map(|unique| (local, unique)));
        }
        Self { body, changed }
    }

    /// The name of a parameter or of an instruction's result; empty if it has none.
    #[inline]
    pub fn value(&self, inst: Inst) -> &[u8] {
        self.get(
            Local::Value(inst),
            if self.body[inst].ty == Type::VOID { Name::NONE } else { self.body.notes(inst).name },
        )
    }

    /// The name of a block; empty if it has none.
    #[inline]
    pub fn block(&self, block: Block) -> &[u8] {
        self.get(Local::Block(block), self.body[block].name)
    }

    #[inline]
    fn get(&self, local: Local, name: Name) -> &[u8] {
        let changed: Option<&Vec<u8>> = if self.changed.is_empty() { None } else { self.changed.get(&local) };
        changed.map_or_else(|| self.body.name_bytes(name), Vec::as_slice)
    }
}

/// The numbers that unnamed values and blocks had when their body was last printed.
#[derive(Default)]
pub struct KeptNumbers(HashMap<Local, usize>);

/// The text of each value and block, with its `%`.
#[derive(Default)]
pub struct Locals {
    pub values: TextCache,
    pub blocks: TextCache,
}

impl Locals {
    /// Names the values and blocks of `body`, and numbers the unnamed ones in order.
    pub fn name(&mut self, body: &Body) {
        let mut next: usize = 0;
        self.name_with(body, |_| {
            next += 1;
            next - 1
        });
    }

    /// As [`Self::name`], but only what is not in `kept` gets a new number.
    pub fn name_keeping_numbers(&mut self, body: &Body, kept: &mut KeptNumbers) {
        self.name_with(body, |local| {
            let next: usize = kept.0.len();
            *kept.0.entry(local).or_insert(next)
        });
    }

    fn name_with(&mut self, body: &Body, mut number: impl FnMut(Local) -> usize) {
        self.values.reset(body.inst_count());
        self.blocks.reset(body.block_count());
        let names = UniqueNames::new(body);
        for_each_local(body, |local, name| {
            let (cache, key) = match local {
                Local::Value(inst) => (&mut self.values, inst.index()),
                Local::Block(block) => (&mut self.blocks, block.index()),
            };
            cache.insert_with(key, |out| {
                out.push(b'%');
                match name {
                    Name::NONE => text::put_number(out, number(local)),
                    _ => text::put_name(out, names.get(local, name)),
                }
            });
        });
    }
}
