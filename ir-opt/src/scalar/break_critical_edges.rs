//! Puts a block on each edge that leaves a block with several successors and enters one with several predecessors, so
//! that code can be placed on it. Edges out of an `indirectbr` or into an exception handler stay. Linear time.

use ir_core::Body;

use crate::pass::{Changed, FunctionPass, Job};

#[derive(Default)]
pub(crate) struct BreakCriticalEdges;

impl FunctionPass for BreakCriticalEdges {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let inserted: usize = body.split_critical_edges();
        job.report.count("blocks inserted", inserted);
        Changed::ControlFlow.when(inserted > 0)
    }
}
