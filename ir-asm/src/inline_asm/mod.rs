//! Assembles text, both inline and at the level of the module, in AT&T and Intel syntax.
//!
//! ```text
//! template   puts the operands into the text
//! lexer      statements and tokens
//! blocks     repeats and chooses statements; the reader takes the rest one by one
//! directive  data, sections, symbols, unwind rules
//! operand, expression, mnemonic, matcher   an instruction, matched against iced-x86's tables
//! ```
//! What is read goes to the same assembler as generated code, so assembly output shows it as it was understood. We
//! can't tell a mistake from a feature of other assemblers that we lack, so every fault counts as unsupported.

mod blocks;
mod directive;
mod expression;
mod lexer;
mod matcher;
mod mnemonic;
mod operand;
mod reader;
mod template;
mod words;

use ir_core::{Align, Context, Diagnostic, InlineAsm, Module};

pub use matcher::is_newer_than_evex_form;
pub use mnemonic::condition_named;
pub use template::{Argument, sized_register};
pub use words::{
    BINDINGS, SECTION_FLAGS, SECTION_TYPES, SYMBOL_TYPES, VISIBILITIES, is_reserved_in_intel_syntax, register_named,
};

use crate::Syntax;
use crate::assembler::Assembler;
use crate::object::{Content, Line, Referent, Section, Standard, Unit, frame};
use lexer::Statement;
use reader::Reader;
use template::Expanded;

/// Why a statement can't be assembled.
type Fault = String;

/// A fault and its place in the text.
struct Located {
    message: String,
    position: usize,
}

impl Located {
    fn new(statement: &Statement, fault: Fault) -> Self {
        Self {
            message: format!("cannot assemble `{}`: {fault}", printable(&statement.text)),
            position: statement.position,
        }
    }
}

/// Assembles one call of inline assembly. `unique` is a number that no other call in the module has.
pub fn assemble_inline(
    context: &Context,
    assembler: &mut Assembler,
    asm: &InlineAsm,
    arguments: &[Argument],
    unique: u64,
) -> Result<(), Diagnostic> {
    if context.bytes(asm.text).is_empty() {
        return Ok(());
    }
    let syntax: Syntax = if asm.intel_dialect { Syntax::Intel } else { Syntax::Att };
    let Expanded { text, addresses } = template::expand(context.bytes(asm.text), syntax, arguments, unique)
        .map_err(|fault| Diagnostic::unsupported(format!("cannot assemble this inline assembly: {fault}")))?;
    assembler.content().list(|| Line::Verbatim("\t#APP"));
    assemble(context, assembler, &text, syntax, &addresses).map_err(|fault| Diagnostic::unsupported(fault.message))?;
    assembler.content().list(|| Line::Verbatim("\t#NO_APP"));
    Ok(())
}

/// The unit of a module's `module asm` lines.
pub fn module_unit(module: &Module, blank: &Content) -> Result<Unit, Diagnostic> {
    let context: &Context = &module.context;
    let mut assembler = Assembler::new(context, blank);
    assembler.begin(Standard::TEXT.section(context), Align::ONE);
    assemble(context, &mut assembler, &module.asm, Syntax::Att, &[])
        .map_err(|fault| Diagnostic::unsupported(fault.message).at(module.asm_offset_of(fault.position)))?;
    let mut unit: Unit = assembler.finish(module.asm_offset_of(0));
    if blank.listing.is_none() {
        frame::add_frame_entries(context, &mut unit);
    }
    Ok(unit)
}

/// Reads a whole text, and leaves the assembler in the section where it was.
fn assemble(
    context: &Context,
    assembler: &mut Assembler,
    text: &[u8],
    syntax: Syntax,
    addresses: &[Referent],
) -> Result<(), Located> {
    let (section, was_in_frame): (Section, bool) = (assembler.section(), assembler.cfa_offset().is_some());
    let mut reader = Reader::new(context, assembler, syntax, addresses);
    reader.read_all(&lexer::statements(text), 0)?;
    let at_end = |fault: &str| Located { message: format!("cannot assemble this text: {fault}"), position: text.len() };
    reader.finish().map_err(|fault| at_end(&fault))?;
    assembler.switch_section(section);
    let is_balanced: bool = assembler.cfa_offset().is_some() == was_in_frame;
    if is_balanced { Ok(()) } else { Err(at_end("`.cfi_startproc` and `.cfi_endproc` do not pair up")) }
}

/// Assembly text for a message.
fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('\t', " ").replace(char::from(lexer::ADDRESS_MARK), "'")
}
