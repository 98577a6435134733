//! Writes a module. The groups of bodies are encoded first, in parallel, each against lists of its own. One thread then
//! writes the globals and those lists, and adds to the tables whatever they mention for the first time.

mod code;
mod globals;
mod nodes;
mod tables;

use ir_core::{Context, EntityRef, Global, HashMap, Module, Symbol, parallel};

use super::envelope;
use super::wire::Sink;
use code::{Group, GroupWriter};
use nodes::Nodes;

/// The bytes of a module, in chunks to be written one after another.
pub fn write(module: &Module) -> Vec<Vec<u8>> {
    let definitions: Vec<Global> = module.definitions().collect();
    // Garbage is not counted, so that equal modules are split alike.
    let listed = |module: &Module, function: Global| module.body(function).live_inst_count();
    let encode = |writer: &mut GroupWriter<'_>, (functions, _): (&[Global], usize)| writer.group(functions);
    let groups: Vec<Group> =
        parallel::map(module.batches(&definitions, listed), |batch| batch.1, || GroupWriter::new(module), encode);

    let globals: Vec<Global> = module.globals_by_kind().collect();
    let mut writer = Writer::new(module, &globals, &groups);
    writer.properties();
    globals.iter().for_each(|&global| writer.global(global));
    writer.out.count(groups.len());
    let mut code: Vec<Vec<u8>> = Vec::with_capacity(2 * groups.len());
    for group in groups {
        code.push(writer.index_entry(&group));
        code.push(group.code.0);
    }

    let mut start = Sink::default();
    start.count(globals.len());
    let mut chunks: Vec<Vec<u8>> = vec![Vec::new(), start.0];
    for table in writer.tables {
        let mut length = Sink::default();
        length.count(table.entries.len());
        chunks.extend([length.0, table.entries]);
    }
    chunks.push(writer.out.0);
    chunks.extend(code);
    chunks[0] = envelope::header(&chunks[1..]);
    chunks
}

/// The tables, in the order of the file. An entry refers only to earlier entries and earlier tables.
#[derive(Clone, Copy)]
enum Section {
    Strings,
    Types,
    Constants,
    Nodes,
    AttrSets,
    Signatures,
    Attachments,
}

#[derive(Default)]
struct Table {
    entries: Vec<u8>,
    count: u32,
    /// For each id's dense index, one more than its number here, or zero.
    numbers: Vec<u32>,
}

impl Table {
    #[inline]
    fn number(&self, key: usize) -> Option<u32> {
        self.numbers.get(key)?.checked_sub(1)
    }

    /// Gives `key` the next number.
    fn add(&mut self, key: usize) -> u32 {
        if self.numbers.len() <= key {
            self.numbers.resize(key + 1, 0);
        }
        self.count += 1;
        self.numbers[key] = self.count;
        self.count - 1
    }
}

struct Writer<'a> {
    module: &'a Module,
    context: &'a Context,
    /// A stack of what is being written: an entry that needs another is interrupted by it.
    out: Sink,
    tables: [Table; Section::Attachments as usize + 1],
    nodes: Nodes,
    /// Each global's position in the file.
    global_numbers: Vec<u32>,
    /// The position in its function of each block whose address is taken.
    block_numbers: HashMap<(Global, Symbol), u32>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, globals: &[Global], groups: &[Group]) -> Self {
        let mut global_numbers: Vec<u32> = vec![u32::MAX; module.global_count()];
        (0..).zip(globals).for_each(|(number, global)| global_numbers[global.index()] = number);
        let (out, tables, nodes) = Default::default();
        let block_numbers = groups.iter().flat_map(|group| group.labels.iter().copied()).collect();
        Self { module, context: &module.context, out, tables, nodes, global_numbers, block_numbers }
    }

    /// The number of an entry, which `write` writes if it is new.
    #[inline]
    fn entry(&mut self, section: Section, key: usize, write: impl FnOnce(&mut Self)) -> u32 {
        self.tables[section as usize].number(key).unwrap_or_else(|| {
            self.append_to(section, write);
            self.tables[section as usize].add(key)
        })
    }

    /// Appends what `write` writes to a table.
    fn append_to(&mut self, section: Section, write: impl FnOnce(&mut Self)) {
        let start: usize = self.out.0.len();
        write(self);
        self.tables[section as usize].entries.extend_from_slice(&self.out.0[start..]);
        self.out.0.truncate(start);
    }

    /// A count, and that many items.
    fn list<T: Copy>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, T)) {
        self.out.count(items.len());
        items.iter().for_each(|&item| write(self, item));
    }

    fn global_reference(&mut self, global: Global) {
        self.out.number(self.global_numbers[global.index()]);
    }

    /// Writes a group's entry in the index of functions, and returns its lists.
    fn index_entry(&mut self, group: &Group) -> Vec<u8> {
        let start: usize = self.out.0.len();
        self.list(&group.shapes, |writer, shape| {
            writer.operation(shape.op, shape.flags);
            writer.ty(shape.ty);
            writer.attachments(shape.attachments);
            writer.out.number(shape.operands);
            writer.out.number(shape.targets);
        });
        self.list(&group.constants, Self::constant);
        let mut base: u32 = 0;
        self.list(&group.metadata, |writer, md| writer.metadata(md, &mut base));
        let lists: Vec<u8> = self.out.0.split_off(start);
        self.out.count(lists.len());
        self.list(&group.bodies, |writer, (function, length)| {
            writer.global_reference(function);
            writer.out.count(length);
        });
        lists
    }
}
