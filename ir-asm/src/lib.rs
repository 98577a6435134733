//! Compiles LLVM IR to x86-64 ELF objects and assembly text.
//!
//! ```
//! use ir_asm::{FileType, Options};
//! use ir_core::{GlobalData, GlobalKind, Module, Type, Variable};
//!
//! let mut module = Module::new();
//! let context = &module.context;
//! let answer = Variable { initializer: Some(context.int(Type::I32, 42)), ..Variable::default() };
//! module.add_global(GlobalData::new(Some(context.symbol(b"answer")), Type::I32, GlobalKind::Variable(answer)));
//!
//! let options = Options { filetype: FileType::Assembly, ..Options::default() };
//! let output = ir_asm::compile(&mut module, &options).unwrap();
//! assert!(String::from_utf8(output.chunks.concat()).unwrap().contains("answer:\n\t.long\t42\n"));
//! ```
//!
//! Each function and variable becomes an [`object::Unit`], in parallel. For a function, `codegen` makes the
//! instructions and the [`assembler`] encodes them. Then `debug` describes the functions, `layout` joins the units, and
//! `output` writes the result.

mod abi;
pub mod assembler;
mod codegen;
mod debug;
mod emit;
mod function;
mod inline_asm;
mod layout;
mod legalize;
mod mir;
pub mod object;
mod options;
mod output;
mod profile;
mod regalloc;
mod select;
pub mod target;

use std::time::{Duration, Instant};

use ::object::elf;
use ir_core::{Align, Diagnostic, Global, Module, Offset, activity, parallel, print};

pub use options::{FileType, FramePointer, Options, RelocationModel, Syntax};

use function::FunctionCompiler;
use layout::Layout;
use object::variable::{self, Variables};
use object::{Content, Placement, Standard, Unit, frame};
use target::{Target, is_defined_elsewhere};

/// What a variable costs, counted in instructions.
const VARIABLE_WEIGHT: usize = 2;

/// The result of a compilation.
#[derive(Debug, Default)]
pub struct Output {
    /// The object or the text, in pieces that are to be written one after the other.
    pub chunks: Vec<Vec<u8>>,
    /// The machine code after the stages that the options name, in module order.
    pub dump: String,
    /// With [`Options::time_passes`], the time of each stage, summed over all threads.
    pub timings: Vec<(&'static str, Duration)>,
}

/// Compiles a valid module. Its bodies are changed on the way, and it gains declarations of library functions.
pub fn compile(module: &mut Module, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    let target: Target = Target::new(module, options).map_err(|fault| vec![fault])?;
    variable::check_globals(module).map_err(|fault| vec![fault])?;
    let blank = Content { listing: (options.filetype == FileType::Assembly).then(Vec::new), ..Content::default() };
    let mut output = Output::default();

    let placement = Placement::new(module, options);
    let mut units: Vec<Unit> =
        Job { module, target: &target, options, placement: &placement, blank: &blank }.run(&mut output)?;
    module.commit_queued();

    let start = Instant::now();
    activity::begin("debug-info", b"");
    let files: debug::Files = debug::describe(module, &mut units, &blank);
    activity::begin("write-object", b"");
    units.insert(0, frame::shared_unit(module, &units, &blank));
    units.push(notes(module, &target, &blank));
    let layout: Layout<'_> = Layout::new(module, &target, &units).map_err(|fault| vec![fault])?;
    output.chunks = match options.filetype {
        FileType::Object => output::elf::write(&layout),
        FileType::Assembly => output::text::write(&layout, &files, options.syntax).map_err(|fault| vec![fault])?,
        FileType::Null => Vec::new(),
    };
    output.add_timings(options.time_passes.then(|| ("write-object", start.elapsed())));
    Ok(output)
}

/// What every unit of a module is made with.
struct Job<'a> {
    module: &'a Module,
    target: &'a Target,
    options: &'a Options,
    placement: &'a Placement<'a>,
    /// An empty content, which has a listing if assembly text is wanted.
    blank: &'a Content,
}

impl Job<'_> {
    /// The units of the module's assembly, then of its functions, and then of its other globals.
    fn run(&self, output: &mut Output) -> Result<Vec<Unit>, Vec<Diagnostic>> {
        let &Self { module, target, placement, blank, .. } = self;
        let is_emitted =
            |global: &Global| !is_defined_elsewhere(&module[*global]) && !variable::is_for_compiler(module, *global);
        let (functions, others): (Vec<Global>, Vec<Global>) = module
            .globals()
            .iter()
            .copied()
            .filter(is_emitted)
            .partition(|&global| module[global].as_function().is_some());

        let mut results: Vec<(Global, Result<Unit, Diagnostic>)> = Vec::with_capacity(functions.len() + others.len());
        let compile = |compiler: &mut FunctionCompiler, function: Global| {
            (function, compiler.compile(self, function), compiler.codegen.take_dump(), compiler.codegen.take_timings())
        };
        let weight = |&function: &Global| module.weight(function);
        for (function, result, dump, timings) in
            parallel::map(functions, weight, || FunctionCompiler::new(self), compile)
        {
            results.push((function, result));
            output.dump.push_str(&dump);
            output.add_timings(timings);
        }
        activity::begin("write-data", b"");
        let variables = Variables { module, target, placement, blank };
        results.extend(parallel::map(
            others,
            |_| VARIABLE_WEIGHT,
            || (),
            |(), global| (global, variables.unit(global)),
        ));

        let (mut units, mut faults) = (Vec::with_capacity(results.len() + 4), Vec::new());
        if !module.asm.is_empty() {
            inline_asm::module_unit(module, blank).map_or_else(|fault| faults.push(fault), |unit| units.push(unit));
        }
        for (global, result) in results {
            match result {
                Ok(unit) => units.push(unit),
                Err(fault) => faults.push(locate(module, global, fault)),
            }
        }
        if faults.is_empty() { Ok(units) } else { Err(faults) }
    }
}

impl Output {
    fn add_timings(&mut self, timings: impl IntoIterator<Item = (&'static str, Duration)>) {
        for (stage, time) in timings {
            match self.timings.iter_mut().find(|entry| entry.0 == stage) {
                Some(entry) => entry.1 += time,
                None => self.timings.push((stage, time)),
            }
        }
    }
}

/// Makes a diagnostic point at least at the global that it is about.
fn locate(module: &Module, global: Global, mut fault: Diagnostic) -> Diagnostic {
    fault.offset = fault.offset.or(module[global].offset.get());
    fault.place.get_or_insert_with(|| Box::new(print::global_place(module, global)));
    fault
}

/// Tells the linker that the stack need not be executable, and which control-flow protections the code is fit for.
fn notes(module: &Module, target: &Target, blank: &Content) -> Unit {
    let mut unit = Unit::new(None, Offset::NONE);
    unit.push(Standard::STACK_NOTE.section(&module.context), Align::ONE, blank.blank());
    let protections: u32 = u32::from(target.tracks_branches) | u32::from(target.has_shadow_stack) << 1;
    if protections != 0 {
        let header: [u32; 4] = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0, u32::from_le_bytes(*b"GNU\0")];
        let property: [u32; 4] = [elf::GNU_PROPERTY_X86_FEATURE_1_AND, 4, protections, 0];
        let mut note: Content = blank.blank();
        header.into_iter().chain(property).for_each(|word| note.number(4, word.into()));
        unit.push(Standard::PROPERTY_NOTE.section(&module.context), Align::at_least(8), note);
    }
    unit
}

/// The blocks in order, without repeats.
fn distinct(blocks: impl Iterator<Item = ir_core::Block>) -> Vec<ir_core::Block> {
    let mut seen = ir_core::HashSet::default();
    blocks.filter(|&block| seen.insert(block)).collect()
}
