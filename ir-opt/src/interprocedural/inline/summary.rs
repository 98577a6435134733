//! What callers need to know of a finished function, whatever their arguments.

use std::sync::OnceLock;

use ir_core::analysis::Cfg;
use ir_core::{Body, Global, Inst, Module, Op, Opcode};

use super::legality;
use super::residue::{Callee, Estimate, Residue};

pub(super) struct Summary {
    pub cfg: Cfg,
    /// For arguments of which nothing is known. It is cut short where no call site could afford more.
    pub estimate: Estimate,
    details: OnceLock<Details>,
}

/// What is only needed of a function that is worth copying.
pub(super) struct Details {
    /// Why no call of it can be inlined.
    pub obstacle: Option<&'static str>,
    pub calls_itself: bool,
    /// It passes or gets a vector whose registers depend on the target features.
    pub passes_wide_vectors: bool,
    pub resumes: bool,
    /// Each block's place in the layout.
    pub positions: Vec<u32>,
    /// The `alloca`s that have lifetime markers, sorted.
    pub marked: Vec<Inst>,
}

impl Summary {
    /// The summary of the body of `function`, or of one that the inliner has made up.
    pub fn new(module: &Module, function: Option<Global>, body: &Body, residue: &mut Residue, limit: i64) -> Self {
        let cfg = Cfg::new(body);
        let estimate: Estimate = residue.walk(Callee { module, function, body, cfg: &cfg }, &[], limit);
        Self { cfg, estimate, details: OnceLock::new() }
    }

    pub fn details(&self, module: &Module, function: Option<Global>, body: &Body) -> &Details {
        self.details.get_or_init(|| {
            let mut details = Details {
                obstacle: function.and_then(|function| legality::obstacle_in_body(module, function, body)),
                calls_itself: false,
                passes_wide_vectors: false,
                resumes: body.opcodes().contains(Opcode::Resume)
                    && body.layout.iter().any(|&block| body[body.terminator(block)].op == Op::Resume),
                positions: body.layout_positions(),
                marked: Vec::new(),
            };
            let own_address = function.map(|function| module.address_of(function).into());
            body.insts().filter(|&inst| body[inst].op.signature().is_some()).for_each(|call| {
                details.calls_itself |= body.callee(call) == own_address;
                details.passes_wide_vectors |= legality::passes_wide_vector(module, body, call);
                details.marked.extend(module.marked_object(body, call));
            });
            details.marked.sort_unstable();
            details
        })
    }
}
