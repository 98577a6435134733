//! What callers need to know of a finished function, whatever their arguments.

use ir_core::analysis::Cfg;
use ir_core::{Body, Global, Inst, Module, Op, Opcode};

use super::legality;
use super::residue::{Estimate, Residue};

pub(super) struct Summary {
    pub cfg: Cfg,
    /// Why no call of it can be inlined.
    pub obstacle: Option<&'static str>,
    /// For arguments of which nothing is known.
    pub estimate: Estimate,
    /// The number of instructions.
    pub size: usize,
    pub resumes: bool,
    /// Each block's place in the layout.
    pub positions: Vec<u32>,
    /// The `alloca`s that have lifetime markers, sorted.
    pub marked: Vec<Inst>,
}

impl Summary {
    /// The summary of the body of `function`, or of one that the inliner has made up.
    pub fn new(module: &Module, body: &Body, function: Option<Global>) -> Self {
        let cfg = Cfg::new(body);
        let ends_in_resume = |&block| body[body.terminator(block)].op == Op::Resume;
        let mut marked: Vec<Inst> = Vec::new();
        if body.opcodes().contains(Opcode::Alloca) {
            marked.extend(body.insts().filter_map(|inst| module.marked_object(body, inst)));
            marked.sort_unstable();
        }
        Self {
            positions: body.layout_positions(),
            marked,
            obstacle: function.and_then(|function| legality::obstacle_in_body(module, function, body)),
            estimate: Residue::estimate_in_general(module, body, &cfg, function),
            size: body.layout.iter().map(|&block| body[block].insts.len()).sum(),
            resumes: body.opcodes().contains(Opcode::Resume) && cfg.reverse_postorder().iter().any(ends_in_resume),
            cfg,
        }
    }
}
