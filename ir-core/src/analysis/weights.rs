//! The `branch_weights` of `!prof` attachments.

use smallvec::SmallVec;

use crate::{Body, Context, Inst, KnownAttachment, Md, Op};

impl Context {
    /// The weight of each edge of a terminator, or of each choice of a `select`, if it has them.
    #[inline]
    pub fn branch_weights(&self, body: &Body, inst: Inst) -> Option<SmallVec<[u64; 4]>> {
        let node: Md = self.attachment(body.notes(inst).attachments, KnownAttachment::Prof)?;
        let (&kind, rest) = self.md_fields(node).split_first()?;
        let weights: SmallVec<[u64; 4]> = rest.iter().filter_map(|&field| self.md_unsigned(field)).collect();
        let wanted: usize = if body[inst].op == Op::Select { 2 } else { body.targets(inst).len() };
        (self.md_bytes(kind)? == b"branch_weights" && weights.len() == wanted).then_some(weights)
    }
}
