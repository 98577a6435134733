//! IR to text, exactly as LLVM 22's `opt -S` prints it.
//!
//! A module is printed in three steps: the functions are searched in parallel for what they mention, the types,
//! attribute groups and metadata are numbered by first use, and then runs of functions and of metadata lines are
//! written in parallel, each into its own chunk. Only types and constants are printed by recursion, and the readers
//! limit how deeply those nest.

mod attribute;
mod constant;
mod function;
mod global;
mod instruction;
mod locals;
mod mentions;
mod metadata;
mod slots;
mod text;
mod types;
mod writer;

use std::convert::Infallible;
use std::io;
use std::ops::Range;

pub use locals::UniqueNames;

use crate::{Block, Body, Constant, Global, GlobalKind, HashMap, Inst, Md, Module, Place, Type, Value, parallel};
use locals::KeptNumbers;
use slots::Slots;
use writer::Writer;

/// How many variables or metadata lines make one chunk.
const LINES_PER_CHUNK: usize = 4096;
/// A generous guess, so that a chunk seldom has to grow.
const BYTES_PER_LINE: usize = 96;

/// A piece of a module's text that one job writes.
enum Part<'a> {
    Header,
    Variables(&'a [Global]),
    AliasesAndIFuncs,
    Functions(&'a [Global]),
    GroupsAndNamedMetadata,
    Nodes(Range<usize>),
}

/// The text of a module, in chunks to be written one after another.
pub fn module(module: &Module) -> Vec<Vec<u8>> {
    chunks(module, None)
}

/// Writes the text of a module as it is made.
pub fn write_module(module: &Module, mut out: impl io::Write + Send) -> io::Result<()> {
    stream(module, None, |chunk| out.write_all(chunk))
}

/// As [`module`], but a struct's name begins with `^`, so that a tool can tell it from a local without parsing.
pub fn module_with_marked_types(module: &Module) -> Vec<Vec<u8>> {
    chunks(module, Some("^"))
}

fn chunks(module: &Module, type_sigil: Option<&'static str>) -> Vec<Vec<u8>> {
    let mut chunks: Vec<Vec<u8>> = Vec::new();
    let Ok(()) = stream::<Infallible>(module, type_sigil, |chunk| {
        chunks.push(std::mem::take(chunk));
        Ok(())
    });
    chunks
}

fn stream<Error: Send>(
    module: &Module,
    type_sigil: Option<&'static str>,
    sink: impl FnMut(&mut Vec<u8>) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let of_kind = |is_wanted: fn(&GlobalKind) -> bool| -> Vec<Global> {
        module.globals().iter().copied().filter(|&global| is_wanted(&module[global].kind)).collect()
    };
    let variables: Vec<Global> = of_kind(|kind| matches!(kind, GlobalKind::Variable(_)));
    let functions: Vec<Global> = of_kind(|kind| matches!(kind, GlobalKind::Function(_)));
    let batches: Vec<(&[Global], usize)> = module.batches(&functions, Module::weight);
    let mut slots: Slots = Slots::of_module(module, &batches);
    slots.type_sigil = type_sigil;

    let mut parts: Vec<(Part<'_>, usize)> = vec![(Part::Header, slots.structs.len())];
    parts.extend(variables.chunks(LINES_PER_CHUNK).map(|run| (Part::Variables(run), run.len())));
    parts.push((Part::AliasesAndIFuncs, 0));
    parts.extend(batches.iter().map(|&(run, weight)| (Part::Functions(run), weight)));
    parts.push((Part::GroupsAndNamedMetadata, slots.groups.len()));
    let node_runs = (0..slots.nodes.len()).step_by(LINES_PER_CHUNK);
    let node_runs = node_runs.map(|start| start..slots.nodes.len().min(start + LINES_PER_CHUNK));
    parts.extend(node_runs.map(|run| (Part::Nodes(run.clone()), run.len())));

    let write = |writer: &mut Writer<'_>, (part, lines): (Part<'_>, usize), out: &mut Vec<u8>| {
        std::mem::swap(&mut writer.out, out);
        writer.out.reserve(lines * BYTES_PER_LINE);
        match part {
            Part::Header => writer.header(),
            Part::Variables(run) => {
                writer.put_if(run[0] == variables[0], "\n");
                run.iter().for_each(|&variable| writer.data_global(variable));
            }
            Part::AliasesAndIFuncs => writer.aliases_and_ifuncs(),
            Part::Functions(run) => run.iter().for_each(|&function| writer.listed_function(function)),
            Part::GroupsAndNamedMetadata => {
                writer.attribute_groups();
                writer.named_metadata();
            }
            Part::Nodes(run) => writer.node_lines(run),
        }
        std::mem::swap(&mut writer.out, out);
    };
    let weight: usize = parts.iter().map(|&(_, lines)| lines).sum();
    parallel::stream(parts, weight, || Writer::new(module, &slots), write, sink)
}

/// The text of one defined function, whose body is `body`. No other body is looked at, so a pass may be changing them.
pub fn function(module: &Module, function: Global, body: &Body) -> Vec<u8> {
    Revisions::default().print(module, function, body)
}

/// Prints functions before and after passes, so that what was there before keeps its number.
///
/// In any but the first text of a function, the unnamed values need not be numbered in order.
#[derive(Default)]
pub struct Revisions {
    slots: Option<Slots>,
    numbers: HashMap<Global, KeptNumbers>,
}

impl Revisions {
    /// The text of the function as it is now.
    pub fn print(&mut self, module: &Module, function: Global, body: &Body) -> Vec<u8> {
        let slots: &mut Slots = self.slots.get_or_insert_with(|| Slots::outside_functions(module));
        slots.add_function(module, function, body);
        let mut writer = Writer::new(module, slots);
        writer.locals.name_keeping_numbers(body, self.numbers.entry(function).or_default());
        writer.definition(function, body);
        writer.out
    }

    /// Numbers the next text afresh, but does not search again what is outside functions, which may be most of a module.
    pub fn restart(&mut self) {
        self.numbers.clear();
        self.slots.iter_mut().for_each(Slots::forget_functions);
    }
}

/// The text of a function as a declaration, or of a variable, alias or ifunc.
pub fn declaration(module: &Module, global: Global) -> String {
    excerpt(module, |writer| match module[global].kind {
        GlobalKind::Function(_) => writer.function_header(global, None),
        _ => writer.data_global(global),
    })
}

/// One instruction on one line, for a message: without attachments and attribute groups. It need not be valid.
pub fn instruction(module: &Module, body: &Body, inst: Inst) -> String {
    Namer::new(module, body).instruction(inst)
}

/// A type, such as `[4 x i32]`.
pub fn ty(module: &Module, ty: Type) -> String {
    excerpt(module, |writer| writer.ty(ty))
}

/// A constant without its type.
pub fn constant(module: &Module, constant: Constant) -> String {
    excerpt(module, |writer| writer.constant(constant))
}

/// A global's name, with its `@`.
pub fn global_name(module: &Module, global: Global) -> String {
    excerpt(module, |writer| writer.global_name(global))
}

/// A piece of metadata for a message. The nodes that it refers to are written `!_`.
pub fn metadata(module: &Module, md: Md) -> String {
    excerpt(module, |writer| match module.context.as_node(md) {
        Some(node) => writer.node(node),
        None => writer.metadata(md),
    })
}

/// Where a global is, for a diagnostic.
pub fn global_place(module: &Module, global: Global) -> Place {
    Place { function: global_name(module, global), block: None, instruction: None }
}

/// Where an instruction or a block of a function is, for a diagnostic. Without `block`, the one that holds `inst`.
pub fn place(module: &Module, function: Global, body: &Body, block: Option<Block>, inst: Option<Inst>) -> Place {
    let holds_inst = |&block: &Block| inst.is_some_and(|inst| body[block].insts.contains(&inst));
    let mut namer = Namer::new(module, body);
    Place {
        function: global_name(module, function),
        block: block.or_else(|| body.layout.iter().copied().find(holds_inst)).map(|block| namer.block(block)),
        instruction: inst.map(|inst| namer.instruction(inst)),
    }
}

/// Gives the text of many values, blocks and instructions of one body, which it numbers only once.
pub struct Namer<'a> {
    writer: Writer<'a>,
    body: &'a Body,
}

impl<'a> Namer<'a> {
    pub fn new(module: &'a Module, body: &'a Body) -> Self {
        let mut writer = Writer::new(module, Slots::none());
        writer.locals.name(body);
        Self { writer, body }
    }

    /// A value without its type, such as `%x` or `7`.
    pub fn value(&mut self, value: impl Into<Value>) -> String {
        self.writer.value(value.into());
        self.writer.take_line()
    }

    /// A block's name, with its `%`.
    pub fn block(&mut self, block: Block) -> String {
        self.writer.block(block);
        self.writer.take_line()
    }

    /// As [`instruction`].
    pub fn instruction(&mut self, inst: Inst) -> String {
        self.writer.instruction(self.body, inst);
        self.writer.take_line()
    }
}

fn excerpt(module: &Module, write: impl FnOnce(&mut Writer<'_>)) -> String {
    let mut writer = Writer::new(module, Slots::none());
    write(&mut writer);
    writer.take_line()
}
