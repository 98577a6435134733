//! `phi`, `br` and `freeze`.

use ir_core::{Attachment, AttachmentKind, Inst, KnownAttachment, NodeKind, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::facts::poison::is_well_defined;

impl Combiner<'_> {
    /// A phi whose live inputs are all one value, or can be taken for one constant, is that value.
    pub(super) fn phi(&mut self, phi: Inst) -> Option<Value> {
        let live = || self.body.pairs(phi).filter(|&(input, from)| input != phi.into() && self.is_live_edge(from));
        // An input from a block that is still ahead may not have been visited, and so can't be an operand yet.
        let (first, _) = live().find(|&(_, from)| self.has_visited(from))?;
        live().try_fold(first, |common, (input, _)| match () {
            _ if common == input => Some(common),
            // An instruction might not dominate the edges that bring undef.
            _ if !common.is_constant() || !input.is_constant() => None,
            _ if self.may_become(input, common) => Some(common),
            _ => self.may_become(common, input).then_some(input),
        })
    }

    /// `br !a, x, y  =>  br a, y, x`
    pub(super) fn branch(&mut self, branch: Inst) -> Option<Value> {
        let condition: Value = self.inverted(*self.body.operands(branch).first()?).filter(|_| self.powers.creates)?;
        self.set_operand(branch, 0, condition);
        self.body.targets_mut(branch).swap(0, 1);
        let mut attachments: SmallVec<[Attachment; 2]> =
            self.context.attachment_list(self.body.notes(branch).attachments).into();
        for weights in
            attachments.iter_mut().filter(|attachment| attachment.kind == AttachmentKind::Known(KnownAttachment::Prof))
        {
            if let [head @ .., first, second] = self.context.md_fields(weights.node)
                && !head.is_empty()
            {
                weights.node = self.context.node(NodeKind::Tuple, &[head, &[*second, *first]].concat());
            }
        }
        self.body.notes_mut(branch).attachments = self.context.attachments(&attachments);
        None
    }

    pub(super) fn freeze(&mut self, inst: Inst) -> Option<Value> {
        Some(self.body.operands(inst)[0]).filter(|&operand| is_well_defined(self.subject(), operand))
    }
}
