//! Folding terminators, and removing the edges, blocks and phis that this leaves without a purpose.
//!
//! Changing a terminator does not touch the phis of its old targets, since a phi may be huge. Instead one call of
//! [`Body::prune_cfg`] afterwards brings every phi up to date.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Forwarding;
use crate::analysis::Grouped;
use crate::{
    Attachment, AttachmentKind, Block, Body, Constant, ConstantKind, Context, Flags, Inst, KnownAttachment, Md, Op,
    Opcode, Type, Value,
};

/// Phis that are trivial only because later ones are take a round each. Any that are left after these stay.
const MAX_TRIVIAL_PHI_ROUNDS: usize = 8;

impl Body {
    /// Where a `br`, `switch` or `indirectbr` goes when its first operand is `selector`, if that is known.
    pub fn target_for(&self, context: &Context, terminator: Inst, selector: Constant) -> Option<Block> {
        let targets: &[Block] = self.targets(terminator);
        match (self[terminator].op, context.constant_kind(selector)) {
            (Op::Br, ConstantKind::Int(condition)) => targets.get(usize::from(condition == 0)).copied(),
            (Op::Switch, ConstantKind::Int(_) | ConstantKind::WideInt(_)) => {
                let mut cases = self.pairs(terminator).skip(1);
                Some(cases.find(|&(case, _)| case == selector.into()).map_or(targets[0], |(_, target)| target))
            }
            // Labels are only unique within a function, but a jump into another function is undefined.
            (Op::IndirectBr, ConstantKind::BlockAddress(_, label)) => {
                targets.iter().copied().find(|&target| self[target].address_label == Some(label))
            }
            // Branching on these is undefined, so any target will do.
            (Op::Br | Op::Switch | Op::IndirectBr, ConstantKind::Undef | ConstantKind::Poison) => {
                targets.last().copied()
            }
            _ => None,
        }
    }

    /// Makes a block's terminator a plain jump if it can go only one way. If so, [`Self::prune_cfg`] must follow.
    pub fn fold_terminator(&mut self, context: &Context, block: Block) -> bool {
        let terminator: Inst = self.terminator(block);
        let (Op::Br | Op::Switch | Op::IndirectBr, Some(selector), [first, rest @ ..]) =
            (self[terminator].op, self.operands(terminator).first(), self.targets(terminator))
        else {
            return false;
        };
        let target: Option<Block> = match selector.as_constant() {
            _ if rest.iter().all(|target| target == first) => Some(*first),
            Some(selector) => self.target_for(context, terminator, selector),
            None => None,
        };
        target.inspect(|&target| self.make_jump(context, terminator, target)).is_some()
    }

    /// Makes a terminator, whose result must be unused, a jump. If it loses edges, [`Self::prune_cfg`] must follow.
    pub fn make_jump(&mut self, context: &Context, terminator: Inst, target: Block) {
        self.rewrite(terminator, Op::Br, Flags::NONE, &[], &[target]);
        self.set_type(terminator, Type::VOID);
        let notes = self.notes_mut(terminator);
        notes.name = crate::Name::NONE;
        notes.attachments = context.attachments_filtered(notes.attachments, |attachment| {
            attachment.kind == AttachmentKind::Known(KnownAttachment::Loop)
        });
    }

    /// Makes a terminator, whose result must be unused, `unreachable`. [`Self::prune_cfg`] must follow.
    pub fn make_unreachable(&mut self, terminator: Inst) {
        self.rewrite(terminator, Op::Unreachable, Flags::NONE, &[], &[]);
        self.set_type(terminator, Type::VOID);
        let notes = self.notes_mut(terminator);
        (notes.name, notes.attachments) = (crate::Name::NONE, crate::Attachments::NONE);
    }

    /// Takes one kind of attachment off an instruction.
    pub fn drop_attachment(&mut self, context: &Context, inst: Inst, kind: KnownAttachment) {
        let notes = self.notes_mut(inst);
        if context.attachment(notes.attachments, kind).is_some() {
            notes.attachments = context
                .attachments_filtered(notes.attachments, |attachment| attachment.kind != AttachmentKind::Known(kind));
        }
    }

    /// Gives an instruction an attachment, in place of any of that kind.
    pub fn set_attachment(&mut self, context: &Context, inst: Inst, kind: KnownAttachment, node: Md) {
        let kind = AttachmentKind::Known(kind);
        let others = context.attachment_list(self.notes(inst).attachments).iter().filter(|old| old.kind != kind);
        let list: SmallVec<[Attachment; 4]> = others.copied().chain([Attachment { kind, node }]).collect();
        self.notes_mut(inst).attachments = context.attachments(&list);
    }

    /// Takes one edge from `from` out of the phis of `to`. For more than a few edges, use [`Self::prune_cfg`].
    pub fn drop_edge(&mut self, from: Block, to: Block) {
        for phi in self.phis(to).collect::<SmallVec<[Inst; 8]>>() {
            let mut dropped: bool = false;
            self.retain_pairs(phi, |_, source| source != from || std::mem::replace(&mut dropped, true));
        }
    }

    /// Gives a phi or a switch one more pair. Takes time in proportion to those that it has.
    pub fn add_pair(&mut self, inst: Inst, value: Value, block: Block) {
        let (values, blocks): (SmallVec<[Value; 8]>, SmallVec<[Block; 8]>) =
            self.pairs(inst).chain([(value, block)]).unzip();
        self.set_operands(inst, &values, &blocks);
    }

    /// Keeps the pairs of a phi or a switch that `keep` accepts.
    pub fn retain_pairs(&mut self, inst: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let (values, blocks): (SmallVec<[Value; 8]>, SmallVec<[Block; 8]>) =
            self.pairs(inst).filter(|&(value, block)| keep(value, block)).unzip();
        if values.len() != self.operands(inst).len() {
            self.set_operands(inst, &values, &blocks);
        }
    }

    /// Removes the unreachable blocks, and returns whether there were any. Phis must match the edges beforehand.
    pub fn remove_unreachable_blocks(&mut self, context: &Context) -> bool {
        let removed: bool = self.unlist_unreachable_blocks(context);
        if removed {
            self.drop_stale_phi_pairs();
        }
        removed
    }

    /// Removes the unreachable blocks, and from every phi the pairs of edges that no longer exist.
    pub fn prune_cfg(&mut self, context: &Context) {
        self.unlist_unreachable_blocks(context);
        self.drop_stale_phi_pairs();
    }

    fn unlist_unreachable_blocks(&mut self, context: &Context) -> bool {
        if self.layout.len() == 1 {
            return false;
        }
        let mut reached: Vec<bool> = vec![false; self.block_count()];
        let mut found: Vec<Block> = Vec::with_capacity(self.layout.len());
        found.push(self.entry());
        reached[self.entry().index()] = true;
        let mut visited: usize = 0;
        while let Some(&block) = found.get(visited) {
            visited += 1;
            found.extend(self.successors(block).iter().filter(|to| !std::mem::replace(&mut reached[to.index()], true)));
        }
        if found.len() == self.layout.len() {
            return false;
        }
        let mut layout: Vec<Block> = std::mem::take(&mut self.layout);
        for block in layout.extract_if(.., |block| !reached[block.index()]) {
            std::mem::take(&mut self[block].insts).into_iter().for_each(|inst| self.remove(inst));
        }
        self.layout = layout;
        if self.has_records() {
            self.forget_values_of_no_block(context);
        }
        true
    }

    /// Gives poison to the debug records that mention an instruction of a block that is gone.
    fn forget_values_of_no_block(&mut self, context: &Context) {
        let mut poisons: Vec<Option<Type>> =
            (0..self.inst_count()).map(Inst::new).map(|inst| self.is_removed(inst).then(|| self[inst].ty)).collect();
        // A removed instruction that is still listed may be forwarded, which is for the next sweep to see.
        self.insts().for_each(|inst| poisons[inst.index()] = None);
        for value in self.all_records_mut().flat_map(|record| record.values_mut()) {
            if let Some(ty) = value.as_inst().and_then(|inst| poisons[inst.index()]) {
                *value = context.poison(ty).into();
            }
        }
    }

    fn drop_stale_phi_pairs(&mut self) {
        if !self.opcodes().contains(Opcode::Phi) {
            return;
        }
        let sources: Grouped<Block> = Grouped::new(self.block_count(), self.edges().iter().copied());
        let mut edge_counts: Vec<u32> = vec![0; self.block_count()];
        for position in 0..self.layout.len() {
            let block: Block = self.layout[position];
            let sources: &[Block] = sources.get(block.index());
            for index in 0..self.phi_prefix(block).len() {
                let phi: Inst = self[block].insts[index];
                if self.operands(phi).len() > sources.len() {
                    sources.iter().for_each(|source| edge_counts[source.index()] += 1);
                    self.retain_pairs(phi, |_, source| {
                        let left: &mut u32 = &mut edge_counts[source.index()];
                        std::mem::replace(left, left.saturating_sub(1)) > 0
                    });
                }
            }
        }
    }

    /// Removes and forwards each phi that has only one input besides itself, and returns how many there were.
    /// There must be no unreachable blocks, and [`Self::sweep`] must follow.
    pub fn remove_trivial_phis(&mut self, context: &Context, forwarding: &mut Forwarding) -> usize {
        if !self.opcodes().contains(Opcode::Phi) {
            return 0;
        }
        let mut phis: Vec<Inst> = self.layout.iter().flat_map(|&block| self.phis(block)).collect();
        let count: usize = phis.len();
        for _ in 0..MAX_TRIVIAL_PHI_ROUNDS {
            let before: usize = phis.len();
            phis.retain(|&phi| {
                let mut inputs = self.operands(phi).iter().map(|&input| forwarding.resolve(input));
                let first: Option<Value> = inputs.find(|&input| input != phi.into());
                if inputs.any(|input| input != phi.into() && Some(input) != first) {
                    return true;
                }
                forwarding.insert(phi, first.unwrap_or_else(|| context.poison(self[phi].ty).into()));
                self.remove(phi);
                false
            });
            if phis.len() == before {
                break;
            }
        }
        count - phis.len()
    }
}
