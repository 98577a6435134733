//! Makes the unit of one function: what comes before and after the code, and the call of the code generator.

use ir_core::{Align, AttrKind, AttrSetData, Constant, Diagnostic, Function, Global, Module};

use crate::Job;
use crate::assembler::Assembler;
use crate::codegen::Codegen;
use crate::object::{Label, Line, Standard, Unit, frame, write_constant};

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
        self.assembler.bind(Label::ENTRY);
        if needs_unwind_rules(module, function) {
            self.assembler.begin_frame(Label::ENTRY);
        }
        self.write_data(module, function, prologue)?;
        self.assembler.content().list(|| Line::Verbatim("# %bb.0:"));
        self.codegen.compile(module, job.target, job.options, function, &mut self.assembler)?;

        ir_core::activity::switch_to("assemble");
        let mut unit: Unit = self.assembler.finish_function(module, job.placement, function)?;
        if job.blank.listing.is_none() {
            frame::add_frame_entries(&module.context, &mut unit);
        }
        Ok(unit)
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
