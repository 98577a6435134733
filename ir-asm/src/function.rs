//! Makes the unit of one function: what comes before and after the code, and the call of the code generator.

use iced_x86::{Code, Instruction};
use ir_core::{Align, AttrKind, AttrSetData, Constant, Diagnostic, Function, Global, Module};

use crate::Job;
use crate::assembler::Assembler;
use crate::codegen::Codegen;
use crate::legalize::runtime_function;
use crate::object::{
    Content, Expression, Label, Line, Reach, Reference, Referent, Section, Standard, Unit, frame, write_constant,
};
use crate::target::Settings;

/// Functions begin at a multiple of this, for the sake of instruction fetch.
const FUNCTION_ALIGN: Align = Align::new(16).expect("a power of two");

/// What one thread compiles functions with.
pub struct FunctionCompiler {
    pub codegen: Codegen,
    assembler: Assembler,
}

impl FunctionCompiler {
    pub fn new(job: &Job<'_>) -> Self {
        Self { codegen: Codegen::default(), assembler: Assembler::new(&job.module.context, job.blank) }
    }

    pub fn compile(&mut self, job: &Job<'_>, function: Global) -> Result<Unit, Diagnostic> {
        let module: &Module = job.module;
        let &Function { prefix, prologue, .. } = module.function(function);
        ir_core::activity::begin("assemble", module.name(function));
        self.assembler.begin(job.placement.of_global(function, Standard::TEXT), alignment(module, function));
        self.write_data(module, function, prefix)?;
        let settings: &Settings = job.target.settings(module, function);
        let space_before: Option<Label> = self.leave_space(settings.patch_space[0]);
        self.assembler.bind(Label::ENTRY);
        if needs_unwind_rules(module, function) {
            self.assembler.begin_frame(Label::ENTRY);
        }
        self.write_data(module, function, prologue)?;
        self.assembler.content().list(|| Line::Verbatim("# %bb.0:"));
        if job.target.tracks_branches && !module.function_attrs(function).has(AttrKind::NoCfCheck) {
            self.assembler.emit(&Instruction::with(Code::Endbr64));
        }
        let space_after: Option<Label> = self.leave_space(settings.patch_space[1]);
        self.write_tracing_entry(module, settings);
        self.codegen.compile(module, job.target, job.options, function, &mut self.assembler)?;

        ir_core::activity::switch_to("assemble");
        let mut unit: Unit = self.assembler.finish_function(module, job.placement, function)?;
        if let Some(space) = space_before.or(space_after) {
            let mut entry: Content = job.blank.blank();
            entry.address(8, Expression::address(Referent::Label(space)));
            let section =
                Section { group: job.placement.group_of(function), ..Standard::PATCH_SITES.section(&module.context) };
            unit.push(section, Align::at_least(8), entry);
        }
        if job.blank.listing.is_none() {
            frame::add_frame_entries(&module.context, &mut unit);
        }
        Ok(unit)
    }

    /// Appends `nop`s for a tracer to overwrite, and gives their start if there are any.
    fn leave_space(&mut self, bytes: u16) -> Option<Label> {
        let start: Option<Label> = (bytes > 0).then(|| self.assembler.label_here());
        (0..bytes).for_each(|_| self.assembler.emit(&Instruction::with(Code::Nopd)));
        start
    }

    fn write_tracing_entry(&mut self, module: &Module, settings: &Settings) {
        if settings.calls_fentry {
            let call: Instruction = Instruction::with_branch(Code::Call_rel32_64, 0).expect("the operand fits");
            let hook: Global = runtime_function(module, "__fentry__");
            self.assembler.emit_referring(&call, Reference::new(Referent::Global(hook), Reach::Plt));
        }
        if settings.is_redirectable {
            self.assembler.emit(&Instruction::with(Code::Nopw));
        }
    }

    fn write_data(&mut self, module: &Module, function: Global, data: Option<Constant>) -> Result<(), Diagnostic> {
        const MOST_BYTES: u64 = 1 << 24;
        let written: Result<(), &str> = match data {
            None => Ok(()),
            Some(data) if module.context.size_of(module.context.constant_type(data)) > Some(MOST_BYTES) => {
                Err("more than 16 MiB of data before a function")
            }
            Some(data) => write_constant(module, self.assembler.content(), data),
        };
        written.map_err(|what| Diagnostic::unsupported(format!("{what} is not supported")).at(module[function].offset))
    }
}

fn alignment(module: &Module, function: Global) -> Align {
    let attributes: &AttrSetData = module.function_attrs(function);
    let is_small: bool = attributes.has(AttrKind::OptSize) || attributes.has(AttrKind::MinSize);
    module[function].align.unwrap_or_default().max(if is_small { Align::ONE } else { FUNCTION_ALIGN })
}

/// Whether an exception, a profiler or a debugger may want to unwind a function.
fn needs_unwind_rules(module: &Module, function: Global) -> bool {
    let attributes: &AttrSetData = module.function_attrs(function);
    !attributes.has(AttrKind::NoUnwind)
        || attributes.has(AttrKind::UwTable)
        || module.function(function).personality.is_some()
        || module.context.attachment(module[function].attachments, ir_core::KnownAttachment::Dbg).is_some()
}
