//! Vectors, and the target's own intrinsics.

use ir_core::{Inst, Intrinsic};

use super::Selector;
use crate::mir::Reg;

impl Selector<'_> {
    pub(super) fn select_vector(&mut self, _: Inst) -> Reg {
        self.refuse("an operation on vectors")
    }

    pub(super) fn select_vector_intrinsic(&mut self, inst: Inst, _: Intrinsic) -> Reg {
        self.refuse_intrinsic(inst)
    }
}
