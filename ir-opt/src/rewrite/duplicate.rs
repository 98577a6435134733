//! Gives some of a block's predecessors their own copy of it. Threading jumps, rotating loops and unrolling them all
//! come down to this.
//!
//! Until [`Duplicator::finish`], a value of a copied block is treated like a variable that the block and its copies all
//! assign: users elsewhere still name the original. One run of the SSA builder then sorts them all out.

use ir_core::analysis::{Cfg, Grouped};
use ir_core::edit::Forwarding;
use ir_core::{
    AttrKind, Block, Body, Context, DebugRecord, EntityRef, HashMap, Inst, InstData, Intrinsic, KnownAttachment,
    Module, Op, Properties, Type, Value,
};
use smallvec::SmallVec;

use super::SsaBuilder;
use crate::pass::{Changed, Job};

/// The number of instructions that copying a block adds to the code, if it can be copied and that is at most `limit`.
pub(crate) fn duplication_cost(module: &Module, body: &Body, block: Block, limit: usize) -> Option<usize> {
    let (&terminator, insts) = body[block].insts.split_last()?;
    let mut cost: usize = 0;
    for &inst in insts {
        cost += copy_cost(module, body, inst)?;
        if cost > limit {
            return None;
        }
    }
    matches!(body[terminator].op, Op::Br | Op::Switch).then_some(cost)
}

/// The same for one instruction that is no terminator.
#[inline]
pub(crate) fn copy_cost(module: &Module, body: &Body, inst: Inst) -> Option<usize> {
    let InstData { op, ty, .. } = body[inst];
    match op {
        _ if ty == Type::TOKEN || op.is(Properties::PAD) => None,
        Op::Alloca(..) => None,
        Op::Phi | Op::Trunc | Op::PtrToInt | Op::IntToPtr | Op::Freeze | Op::ExtractValue => Some(0),
        Op::GetElementPtr(_) if body.operands(inst)[1..].iter().all(|index| index.is_constant()) => Some(0),
        Op::Call(..) => call_cost(module, body, inst),
        _ => Some(1),
    }
}

fn call_cost(module: &Module, body: &Body, call: Inst) -> Option<usize> {
    let attrs = module.call_attrs(body, call)?;
    let is_asm =
        || body.callee(call).is_some_and(|callee| callee.is_constant() && module.context.as_global(callee).is_none());
    match module.called_intrinsic(body, call) {
        // Assembly may define a label.
        _ if attrs.has(AttrKind::NoDuplicate)
            || attrs.has(AttrKind::Convergent)
            || attrs.has(AttrKind::ReturnsTwice)
            || is_asm() =>
        {
            None
        }
        Some(Intrinsic::NoAliasScopeDecl | Intrinsic::LocalEscape) => None,
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume) => Some(0),
        Some(_) => Some(1),
        None => Some(4),
    }
}

/// A use of a copied value outside its block: the user, the index of the operand, and the block where it is read.
type Use = (Inst, u32, Block);

#[derive(Default)]
pub(crate) struct Duplicator {
    /// Each copy with the block that it is a copy of.
    copies: Vec<(Block, Block)>,
    /// Each copied value with a block that assigns it and the value there.
    assignments: Vec<(Inst, Block, Inst)>,
    /// For each copied value, its block and its latest copy.
    origins: Vec<Option<(Block, Inst)>>,
    /// The edges from copies into each block, with the block that each is a copy of.
    new_edges: HashMap<Block, SmallVec<[(Block, Block); 2]>>,
    /// The instructions that give way to their copies in the end.
    superseded: Vec<(Inst, Inst)>,
    /// How often each copied value is used; very often if the SSA builder may hand it out.
    use_counts: Vec<u32>,
    ssa: SsaBuilder,
}

impl Duplicator {
    /// Each predecessor of a block that has not been copied yet, once, with the block of `cfg` that it is or is a copy
    /// of.
    pub fn predecessors(&self, cfg: &Cfg, block: Block) -> SmallVec<[(Block, Block); 8]> {
        let mut all: SmallVec<[(Block, Block); 8]> = cfg.predecessors(block).iter().map(|&from| (from, from)).collect();
        all.extend(self.new_edges.get(&block).into_iter().flatten().copied());
        all.dedup();
        all
    }

    /// Whether a copy has become a predecessor of `block`.
    pub fn has_new_edges(&self, block: Block) -> bool {
        self.new_edges.contains_key(&block)
    }

    /// Copies `block` for `sources`, which are in ascending order and end in `br` or `switch`. The copy jumps to
    /// `target`, if that is given. Takes time in proportion to the block and the phis of its successors.
    pub fn duplicate(
        &mut self,
        context: &Context,
        body: &mut Body,
        block: Block,
        sources: &[Block],
        target: Option<Block>,
    ) -> Block {
        let copy: Block = body.create_block();
        body[copy].name = body[block].name;
        self.origins.resize(body.inst_count(), None);
        let originals: SmallVec<[Inst; 16]> = body[block].insts[..].into();
        for original in originals {
            let new: Inst = self.copy_inst(context, body, block, original, target);
            if body[new].op == Op::Phi {
                body.retain_pairs(new, |_, from| sources.binary_search(&from).is_ok());
            }
            if body[new].ty != Type::VOID {
                self.origins[original.index()] = Some((block, new));
                self.assignments.push((original, copy, new));
            }
            body[copy].insts.push(new);
        }
        for &source in sources {
            body.targets_mut(body.terminator(source)).iter_mut().filter(|to| **to == block).for_each(|to| *to = copy);
        }
        for index in 0..body.successors(copy).len() {
            self.add_edge(body, block, copy, body.successors(copy)[index]);
        }
        self.copies.push((block, copy));
        copy
    }

    /// Says that the block that was copied last is now only reached by way of its copy. What it computes from the values
    /// before it then needs no phi, and is left to the copy.
    pub fn leave_invariants_to_copy(&mut self, body: &Body, block: Block) {
        let first: usize = self
            .assignments
            .iter()
            .rposition(|it| self.copies.last().map(|last| last.1) != Some(it.1))
            .map_or(0, |earlier| earlier + 1);
        for assignment @ (original, _, copy) in self.assignments.split_off(first) {
            let varies = |&operand: &Value| self.origin(operand).is_some_and(|(home, _)| home == block);
            if body[original].op.is(Properties::PURE)
                && body[original].op != Op::Freeze
                && !body.operands(original).iter().any(varies)
            {
                self.origins[original.index()] = None;
                self.superseded.push((original, copy));
            } else {
                self.assignments.push(assignment);
            }
        }
    }

    fn copy_inst(
        &self,
        context: &Context,
        body: &mut Body,
        block: Block,
        original: Inst,
        target: Option<Block>,
    ) -> Inst {
        let InstData { op, ty, flags, .. } = body[original];
        let mut operands: SmallVec<[Value; 8]> = body.operands(original).into();
        let mut targets: SmallVec<[Block; 4]> = SmallVec::new();
        if op != Op::Phi {
            operands.iter_mut().for_each(|operand| *operand = self.in_copy(block, *operand));
        }
        let jump: Option<Block> = target.filter(|_| op.is_terminator());
        targets.extend_from_slice(if jump.is_some() { &[] } else { body.targets(original) });
        let new: Inst = body.create(op, ty, flags, if jump.is_some() { &[] } else { &operands }, &targets);
        *body.notes_mut(new) = *body.notes(original);
        if let Some(target) = jump {
            body.make_jump(context, new, target);
        }
        if op.is_terminator() {
            body.drop_attachment(context, new, KnownAttachment::Loop);
        }
        if !body.records(original).is_empty() {
            let mut records: Vec<DebugRecord> = body.records(original).to_vec();
            records.iter_mut().flat_map(DebugRecord::values_mut).for_each(|value| *value = self.in_copy(block, *value));
            *body.records_mut(new) = records;
        }
        new
    }

    /// What stands for `value` in the latest copy of `block`.
    fn in_copy(&self, block: Block, value: Value) -> Value {
        self.origin(value).filter(|&(home, _)| home == block).map_or(value, |(_, copy)| copy.into())
    }

    #[inline]
    fn origin(&self, value: Value) -> Option<(Block, Inst)> {
        *self.origins.get(value.as_inst()?.index())?
    }

    fn add_edge(&mut self, body: &mut Body, block: Block, copy: Block, successor: Block) {
        for index in 0..body.phi_prefix(successor).len() {
            let phi: Inst = body[successor].insts[index];
            let (input, _) =
                body.pairs(phi).find(|&(_, from)| from == block).expect("a phi has an input for each edge");
            body.add_pair(phi, self.in_copy(block, input), copy);
        }
        self.new_edges.entry(successor).or_default().push((copy, block));
    }

    /// Makes the body valid again, without unreachable blocks. Each copy is laid out after its original.
    pub fn finish(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        if self.copies.is_empty() {
            return Changed::Nothing;
        }
        body.place_blocks_after(self.copies.iter().copied());
        body.prune_cfg(job.context);
        job.invalidate(Changed::ControlFlow);
        self.repair_uses(body, job);
        self.remove_unused_copies(job.module, body);
        let mut forwarding = Forwarding::default();
        for (original, copy) in self.superseded.drain(..) {
            forwarding.insert(original, copy.into());
            body.remove(original);
        }
        body.remove_trivial_phis(job.context, &mut forwarding);
        body.sweep(job.context, &mut forwarding);
        self.copies.clear();
        self.assignments.clear();
        self.origins.clear();
        self.new_edges.clear();
        Changed::ControlFlow
    }

    fn repair_uses(&mut self, body: &mut Body, job: &mut Job<'_>) {
        let mut uses: Vec<(Inst, Use)> = Vec::new();
        self.use_counts.clear();
        self.use_counts.resize(body.inst_count(), 0);
        for &block in &body.layout {
            for &user in &body[block].insts {
                for (index, &operand) in body.operands(user).iter().enumerate() {
                    let Some(value) = operand.as_inst() else { continue };
                    self.use_counts[value.index()] += 1;
                    let Some((home, _)) = self.origin(operand) else { continue };
                    let reader: Block = if body[user].op == Op::Phi { body.targets(user)[index] } else { block };
                    uses.extend((reader != home).then_some((value, (user, index as u32, reader))));
                }
            }
        }
        if body.has_records() {
            self.forget_stale_debug_values(body, job);
        }
        if uses.is_empty() {
            return;
        }
        uses.sort_by_key(|&(value, _)| value);
        let assignments = self.assignments.iter().map(|&(original, block, copy)| (original.index(), (block, copy)));
        let assignments: Grouped<(Block, Inst)> = Grouped::new(self.origins.len(), assignments);
        self.ssa.prepare(job.cfg(body), job.dominators(body));
        for group in uses.chunk_by(|a, b| a.0 == b.0) {
            let original: Inst = group[0].0;
            let home: Option<(Block, Inst)> = self.origin(original.into()).map(|(home, _)| (home, original));
            self.ssa.begin(body[original].ty, body.notes(original).name);
            for &(block, value) in
                home.iter().chain(assignments.get(original.index())).filter(|(_, value)| !body.is_removed(*value))
            {
                self.ssa.assign(block, value.into());
                self.use_counts[value.index()] = u32::MAX;
            }
            for &(_, (user, index, reader)) in group {
                body.operands_mut(user)[index as usize] = self.ssa.value_at_end(job.context, body, reader);
            }
        }
        self.ssa.finish(body);
    }

    /// A copy that jumps has no use for the computation of the condition.
    fn remove_unused_copies(&mut self, module: &Module, body: &mut Body) {
        for &(.., copy) in self.assignments.iter().rev() {
            if self.use_counts[copy.index()] == 0 && module.is_removable(body, copy) {
                for used in body.operands(copy).iter().filter_map(|operand| operand.as_inst()) {
                    self.use_counts
                        .get_mut(used.index())
                        .into_iter()
                        .for_each(|count| *count = count.saturating_sub(1));
                }
                body.remove(copy);
            }
        }
    }

    /// Debug records may not cause phis, so one that its value no longer reaches on every path gets poison.
    fn forget_stale_debug_values(&self, body: &mut Body, job: &mut Job<'_>) {
        let dominators = job.dominators(body);
        for block in body.layout.clone() {
            for index in 0..body[block].insts.len() {
                let holder: Inst = body[block].insts[index];
                let mut records: Vec<DebugRecord> = body.take_records(holder);
                for value in records.iter_mut().flat_map(DebugRecord::values_mut) {
                    if self.origin(*value).is_some_and(|(home, _)| !dominators.dominates(home, block)) {
                        *value = job.context.poison(body.value_type(job.context, *value)).into();
                    }
                }
                if !records.is_empty() {
                    *body.records_mut(holder) = records;
                }
            }
        }
    }
}
