//! Reads LLVM IR text, and reads and writes the binary form.
//!
//! [`parse`] builds a well-formed [`Module`]: every name is resolved and every constant has its type. Whether the
//! instructions are well typed is for ir-core's verifier to say.
//!
//! ```
//! let text = "define i32 @twice(i32 %x) {\n  %y = shl i32 %x, 1\n  ret i32 %y\n}";
//! let module = ir_parse::parse(text.as_bytes()).unwrap().module;
//! let body = module.body(module.find(b"twice").unwrap());
//! assert_eq!(body[body.entry()].insts.len(), 2);
//!
//! let errors = ir_parse::parse(text.replace("ret i32 %y", "ret i32 %z").as_bytes()).err().unwrap();
//! assert_eq!(errors[0].message, "value `%z` is not defined in `@twice`");
//! assert_eq!(errors[0].offset, Some(59));
//! ```

pub mod binary;
pub mod limits;
mod text;

use ir_core::{Context, Diagnostic, Module, Symbol};

/// A module that has been read.
pub struct Parsed {
    pub module: Module,
    /// What was read as LLVM reads it, but is probably a mistake.
    pub warnings: Vec<Diagnostic>,
}

/// Reads a module in either form. Offsets in the module and in diagnostics count from the start of `bytes`.
pub fn parse(bytes: &[u8]) -> Result<Parsed, Vec<Diagnostic>> {
    let mut parsed: Parsed = if binary::is_binary(bytes) {
        let module = binary::File::open(bytes).and_then(binary::File::into_module).map_err(|error| vec![error])?;
        Parsed { module, warnings: Vec::new() }
    } else {
        text::parse(bytes)?
    };
    parsed.module.context.settle();
    Ok(parsed)
}

/// What `blockaddress` constants call a block that is known by a number. It has a zero byte, which no name has.
fn numbered_label(context: &Context, number: u32) -> Symbol {
    context.symbol(format!("\0{number}").as_bytes())
}
