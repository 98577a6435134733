//! The table of passes. A new pass is one row here.

use ir_core::{Opcode, OpcodeSet};

use super::{FunctionPass, ModulePass};
use crate::scalar;

/// Every pass, in the order that `-print-passes` lists them.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    function::<scalar::BreakCriticalEdges>("break-crit-edges", "Put a block on each critical edge"),
    function::<scalar::Mem2Reg>("mem2reg", "Turn stack slots that are loaded and stored whole into values").needs(&[Opcode::Alloca]),
    function::<scalar::Sccp>("sccp", "Propagate constants, ranges and copies along the edges that can be taken"),
    function::<scalar::SimplifyCfg>("simplifycfg", "Merge blocks, and simplify or remove branches").params(&["switch-to-lookup"]),
    function::<scalar::Sroa>("sroa", "Cut stack slots into scalars, and turn those into values").needs(&[Opcode::Alloca]).params(&["modify-cfg", "preserve-cfg"]),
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
