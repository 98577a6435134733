//! The table of passes. A new pass is one row here.

use ir_core::{Opcode, OpcodeSet};

use super::{FunctionPass, ModulePass};
use crate::scalar;

/// Every pass, in the order that `-print-passes` lists them.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    function::<scalar::Dce>("dce", "Remove instructions that have no effect and no live user"),
];

/// One row of the table.
#[derive(Debug)]
pub struct Pass {
    /// LLVM's name for it.
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: PassKind,
    /// What `name<...>` may hold. One that ends in `=` takes a number.
    pub params: &'static [&'static str],
    /// A body that holds none of these is skipped.
    pub(crate) needs: Option<OpcodeSet>,
}

/// What a pass runs on, and its code.
#[derive(Clone, Copy, Debug)]
pub enum PassKind {
    Module(ModulePass),
    /// Makes one thread's instance.
    Function(fn() -> Box<dyn FunctionPass>),
}

const fn module(name: &'static str, run: ModulePass, summary: &'static str) -> Pass {
    Pass { name, summary, kind: PassKind::Module(run), params: &[], needs: None }
}

const fn function<P: FunctionPass + Default + 'static>(name: &'static str, summary: &'static str) -> Pass {
    Pass { name, summary, kind: PassKind::Function(|| Box::<P>::default()), params: &[], needs: None }
}

impl Pass {
    /// Names the opcodes without any of which the pass has nothing to do.
    const fn needs(self, opcodes: &[Opcode]) -> Self {
        Self { needs: Some(OpcodeSet::of(opcodes)), ..self }
    }

    /// Names the parameters that the pass accepts.
    const fn params(self, params: &'static [&'static str]) -> Self {
        Self { params, ..self }
    }
}
