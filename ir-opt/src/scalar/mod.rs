//! Passes over one function.

mod adce;
mod break_critical_edges;
mod combine;
mod constant_slots;
mod copies;
mod dce;
mod dead_stores;
mod jump_threading;
mod loops;
mod lower_intrinsics;
mod promote;
mod reassociate;
pub(crate) mod sccp;
mod simplify_cfg;
mod tail_calls;

pub(crate) use adce::Adce;
pub(crate) use break_critical_edges::BreakCriticalEdges;
pub(crate) use combine::{EarlyCse, Gvn, InstCombine, InstSimplify};
pub(crate) use copies::ForwardCopies;
pub(crate) use dce::Dce;
pub(crate) use dead_stores::DeadStores;
use ir_core::Body;
pub(crate) use jump_threading::JumpThreading;
pub(crate) use loops::{IndVars, Licm, LoopIdiom, LoopRotate, LoopSimplify, LoopUnroll, LoopVectorize, SelectOptimize};
pub(crate) use lower_intrinsics::{LowerConstantIntrinsics, LowerExpect};
pub(crate) use promote::{Mem2Reg, Sroa};
pub(crate) use reassociate::Reassociate;
pub(crate) use sccp::Sccp;
pub(crate) use simplify_cfg::SimplifyCfg;
pub(crate) use tail_calls::TailCallElim;

use crate::pass::{Changed, Job};

/// Removes the unreachable blocks, in which a value may even be its own operand. Free if there are none and the graph
/// is needed anyway.
fn remove_unreachable_blocks(body: &mut Body, job: &mut Job<'_>) -> Changed {
    if body.layout.len() == 1 || job.cfg(body).reverse_postorder().len() == body.layout.len() {
        return Changed::Nothing;
    }
    body.remove_unreachable_blocks(job.context);
    job.invalidate(Changed::ControlFlow);
    Changed::ControlFlow
}
