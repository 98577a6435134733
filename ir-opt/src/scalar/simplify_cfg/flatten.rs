//! Replaces branches around a few cheap instructions with selects, and two tests of one value with one.

use ir_core::edit::Forwarding;
use ir_core::{
    Block, Body, Constant, Context, EntityRef, Flags, Inst, InstList, Intrinsic, KnownAttachment, Module, Op, Type,
    Value,
};
use smallvec::SmallVec;

use super::chains::append_block;
use super::{EdgeCounts, jump_target, unlist_empty_blocks};
use crate::facts::alias::access_of;
use crate::facts::range::{IntRange, tested_range};
use crate::pass::Job;
use crate::rewrite::{Emitter, Insertions, prepare_speculation};

/// The most instructions, selects included, that run in place of a branch.
const MAX_COST: usize = 4;
/// The same where the branch is hard to predict.
const MAX_COST_IN_SEARCH: usize = 5;
/// The most instructions of an arm, counting those that cost nothing.
const MAX_ARM_INSTS: usize = 6;
/// Searching the phis of a join with more edges, once for each, would take too long.
const MAX_JOIN_EDGES: u32 = 32;
/// A branch that is this many times more likely to go one way is predicted well.
const PREDICTABLE_RATIO: u64 = 100;

/// Returns whether anything changed, and keeps `edges` up to date.
pub(super) fn flatten(job: &mut Job<'_>, body: &mut Body, edges: &mut EdgeCounts, forwarding: &mut Forwarding) -> bool {
    let mut flattener = Flattener {
        module: job.module,
        context: job.context,
        body,
        edges,
        forwarding,
        insertions: Insertions::default(),
    };
    let (mut selects, mut tests): (usize, usize) = (0, 0);
    // Inner conditionals come later in the layout, and must go first.
    for position in (0..flattener.body.layout.len()).rev() {
        let block: Block = flattener.body.layout[position];
        tests += usize::from(flattener.merge_tests(block).is_some());
        selects += usize::from(flattener.make_selects(block).is_some());
    }
    if selects + tests > 0 {
        unlist_empty_blocks(flattener.body);
    }
    job.report.count("branches made selects", selects);
    job.report.count("range tests merged", tests);
    selects + tests > 0
}

struct Flattener<'a> {
    module: &'a Module,
    context: &'a Context,
    body: &'a mut Body,
    edges: &'a mut EdgeCounts,
    forwarding: &'a mut Forwarding,
    insertions: Insertions,
}

impl Flattener<'_> {
    /// The conditional branch that ends a block, with its targets.
    fn fork(&self, block: Block) -> Option<(Inst, [Block; 2])> {
        let branch: Inst = *self.body[block].insts.last()?;
        match (self.body[branch].op, self.body.targets(branch)) {
            (Op::Br, &[first, second]) if first != second => Some((branch, [first, second])),
            _ => None,
        }
    }

    fn input(&mut self, phi: Inst, from: Block) -> Option<Value> {
        let (value, _) = self.body.pairs(phi).find(|&(_, source)| source == from)?;
        Some(self.forwarding.resolve(value))
    }

    fn make_selects(&mut self, head: Block) -> Option<()> {
        let (branch, targets) = self.fork(head)?;
        let after_arm = |arm: Block| jump_target(self.body, arm).filter(|_| self.edges.is_private(self.body, arm));
        let (join, sources): (Block, [Block; 2]) = match targets.map(after_arm) {
            [Some(first), Some(second)] if first == second => (first, targets),
            [Some(first), _] if first == targets[1] => (first, [targets[0], head]),
            [_, Some(second)] if second == targets[0] => (second, [head, targets[1]]),
            _ => return None,
        };
        let arms = || sources.into_iter().filter(|&source| source != head);
        let stores: Option<[Inst; 2]> = self.twin_stores(sources).filter(|_| sources == targets);
        let is_twin = |inst: Inst| stores.is_some_and(|stores| stores.contains(&inst));
        let mut cost: usize = arms().map(|arm| self.arm_cost(arm, is_twin)).sum::<Option<usize>>()?;
        if self.edges.0[join.index()] > MAX_JOIN_EDGES
            || (self.is_predictable(branch) && (cost > 0 || stores.is_some()))
        {
            return None;
        }
        let condition: Value = self.forwarding.resolve(self.body.operands(branch)[0]);
        let mut choices: SmallVec<[(Inst, [Value; 2]); 4]> = SmallVec::new();
        for phi in self.body.phis(join).collect::<SmallVec<[Inst; 8]>>() {
            let values: [Value; 2] = [self.input(phi, sources[0])?, self.input(phi, sources[1])?];
            if values[0] != values[1] {
                cost += self.select_cost(condition, phi, join, values)?;
            }
            choices.push((phi, values));
        }
        (cost <= if self.orders_data(condition) { MAX_COST_IN_SEARCH } else { MAX_COST }).then_some(())?;

        self.body[head].insts.pop();
        arms().for_each(|arm| self.hoist(arm, head));
        if let Some(stores) = stores {
            self.merge_stores(head, branch, condition, stores);
        }
        for (phi, values) in choices {
            let mut chosen: Value = values[0];
            if values[0] != values[1] {
                let select: Inst = self.select(head, branch, condition, values);
                self.body.notes_mut(select).name = self.body.notes(phi).name;
                chosen = select.into();
            }
            self.body.retain_pairs(phi, |_, from| from != sources[1]);
            let index: usize = self.body.targets(phi).iter().position(|&from| from == sources[0])?;
            (self.body.operands_mut(phi)[index], self.body.targets_mut(phi)[index]) = (chosen, head);
        }
        self.body[head].insts.push(branch);
        self.body.make_jump(self.context, branch, join);
        self.edges.0[join.index()] -= 1;
        self.absorb_small_join(head, join);
        Some(())
    }

    /// The first store of each of two arms, if they differ only in the value.
    fn twin_stores(&self, arms: [Block; 2]) -> Option<[Inst; 2]> {
        let body: &Body = self.body;
        let is_store = |&inst: &Inst| matches!(body[inst].op, Op::Store(access) if access.is_plain());
        let [first, second] = arms.map(|arm| body[arm].insts.iter().copied().take(MAX_ARM_INSTS).find(is_store));
        let stores: [Inst; 2] = [first?, second?];
        let [first, second] = stores.map(|store| (body[store].op, access_of(self.context, body, store)));
        (first == second && fits_register(first.1?.1)).then_some(stores)
    }

    /// Replaces two stores that have been hoisted to the end of `head` with one, which comes last.
    fn merge_stores(&mut self, head: Block, branch: Inst, condition: Value, stores: [Inst; 2]) {
        let [(op, address, attachments), (_, _, other)] =
            stores.map(|store| (self.body[store].op, self.body.operands(store)[1], self.body.notes(store).attachments));
        let values: [Value; 2] = stores.map(|store| self.body.operands(store)[0]);
        let chosen: Inst = self.select(head, branch, condition, values);
        let merged: Inst = self.body.create_like(branch, op, Type::VOID, Flags::NONE, &[chosen.into(), address], &[]);
        if attachments == other {
            self.body.notes_mut(merged).attachments = attachments;
        }
        self.body[head].insts.push(merged);
        stores.into_iter().for_each(|store| self.body.remove(store));
    }

    /// What it costs to run a block whether needed or not, apart from its jump and what `is_exempt` accepts.
    fn arm_cost(&self, arm: Block, is_exempt: impl Fn(Inst) -> bool) -> Option<usize> {
        let body: &Body = self.body;
        let insts = body[arm].insts.split_last()?.1.iter().filter(|&&inst| !body.is_removed(inst) && !is_exempt(inst));
        let cost = |(index, &inst): (usize, &Inst)| {
            (index < MAX_ARM_INSTS && self.module.is_speculatable(body, inst)).then_some(())?;
            match body[inst].op {
                Op::FAdd | Op::FSub | Op::FMul | Op::FNeg if matches!(body[inst].ty, Type::FLOAT | Type::DOUBLE) => {
                    Some(1)
                }
                _ if !fits_register(body[inst].ty) => None,
                Op::Trunc | Op::PtrToInt | Op::IntToPtr | Op::Freeze => Some(0),
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem => None,
                Op::Mul if body.operands(inst)[1].is_constant() => Some(1),
                Op::Mul | Op::FCmp(_) | Op::FpToSi => Some(2),
                Op::FpToUi => None,
                Op::Call(..) => {
                    use Intrinsic::*;
                    matches!(self.module.called_intrinsic(body, inst)?, SMin | SMax | UMin | UMax | Abs | FShl | BSwap)
                        .then_some(2)
                }
                _ => Some(1),
            }
        };
        insts.enumerate().map(cost).sum()
    }

    fn select_cost(&mut self, condition: Value, phi: Inst, join: Block, values: [Value; 2]) -> Option<usize> {
        let ty: Type = self.body[phi].ty;
        if ty == Type::FLOAT || ty == Type::DOUBLE {
            // A minimum or maximum of floats is one instruction, and another comparison of their type gives a mask.
            let compare: Inst = condition.as_inst().filter(|&inst| matches!(self.body[inst].op, Op::FCmp(_)))?;
            self.forwarding.resolve_operands(self.body, compare);
            let compared: &[Value] = self.body.operands(compare);
            let is_extreme: bool = values.iter().all(|value| compared.contains(value));
            return (self.body.value_type(self.context, compared[0]) == ty).then_some(if is_extreme { 1 } else { 2 });
        }
        // A branch on the phi is better threaded: a constant input then skips it.
        let tested: Option<Value> = self.body.operands(self.body.terminator(join)).first().copied();
        let is_tested: bool = self.fork(join).is_some() && tested == Some(phi.into());
        (fits_register(ty) && !(is_tested && values.iter().any(|value| value.is_constant()))).then_some(1)
    }

    /// Whether a condition puts a loaded value and another variable in order, as a binary search does.
    fn orders_data(&mut self, condition: Value) -> bool {
        let is_order = |&inst: &Inst| matches!(self.body[inst].op, Op::ICmp(predicate) if !predicate.is_equality());
        let Some(compare) = condition.as_inst().filter(is_order) else { return false };
        self.forwarding.resolve_operands(self.body, compare);
        let sources = || self.body.operands(compare).iter().filter_map(|operand| operand.as_inst());
        sources().count() == 2 && sources().any(|source| matches!(self.body[source].op, Op::Load(_)))
    }

    fn is_predictable(&self, branch: Inst) -> bool {
        let Some(node) = self.context.attachment(self.body.notes(branch).attachments, KnownAttachment::Prof) else {
            return false;
        };
        let weights = self.context.md_fields(node).iter().filter_map(|&field| self.context.md_unsigned(field));
        weights.clone().min().zip(weights.max()).is_some_and(|(least, most)| most / PREDICTABLE_RATIO > least)
    }

    /// Empties `arm` into the end of `head`, without its terminator.
    fn hoist(&mut self, arm: Block, head: Block) {
        let mut insts: InstList = std::mem::take(&mut self.body[arm].insts);
        insts.pop();
        for &inst in &insts {
            prepare_speculation(self.context, self.body, inst);
            self.body.take_records(inst);
        }
        self.body[head].insts.append(&mut insts);
    }

    fn select(&mut self, head: Block, branch: Inst, condition: Value, [first, second]: [Value; 2]) -> Inst {
        let ty: Type = self.body.value_type(self.context, first);
        let select: Inst = self.body.create_like(branch, Op::Select, ty, Flags::NONE, &[condition, first, second], &[]);
        self.body[head].insts.push(select);
        select
    }

    /// Merges a join that may now be the rest of an outer arm. Other chains are left to the next round.
    fn absorb_small_join(&mut self, head: Block, join: Block) {
        let Some(next) = jump_target(self.body, join) else { return };
        let is_small: bool =
            self.body[join].insts.len() <= MAX_ARM_INSTS && self.edges.0[next.index()] <= MAX_JOIN_EDGES;
        if is_small && join != head && self.edges.is_private(self.body, join) {
            append_block(self.body, head, join, self.forwarding);
            self.body.rename_predecessor(next, join, head);
        }
    }

    /// `if (x < a) goto out; if (x > b) goto out;  =>  if (x - a > b - a) goto out;`
    ///
    /// Other pairs of tests become one logical `or`, if that leaves a conditional that may become selects.
    fn merge_tests(&mut self, head: Block) -> Option<()> {
        let (branch, targets) = self.fork(head)?;
        let is_lone_test = |block: Block| {
            self.edges.is_private(self.body, block) && self.body[block].insts.len() == 2 && block != head
        };
        let (side, inner_branch, inner_targets) =
            (0..2).filter(|&side| is_lone_test(targets[side])).find_map(|side| {
                let (inner_branch, inner_targets) = self.fork(targets[side])?;
                inner_targets.contains(&targets[1 - side]).then_some((side, inner_branch, inner_targets))
            })?;
        let (inner, shared): (Block, Block) = (targets[side], targets[1 - side]);
        let onward: Block = inner_targets[usize::from(inner_targets[0] == shared)];
        let compare: Inst = self.body[inner].insts[0];
        let is_own_compare: bool =
            self.body.operands(inner_branch)[0] == compare.into() && matches!(self.body[compare].op, Op::ICmp(_));
        if !is_own_compare || self.edges.0[shared.index()].max(self.edges.0[onward.index()]) > MAX_JOIN_EDGES {
            return None;
        }
        let range: Option<(Value, IntRange)> = self.joint_range([branch, inner_branch], shared);
        let is_alike: bool = inner_targets[1 - side] == shared;
        (range.is_some() || (is_alike && !self.is_predictable(branch) && self.is_small_conditional(shared, onward)))
            .then_some(())?;
        for phi in self.body.phis(shared).collect::<SmallVec<[Inst; 8]>>() {
            (self.input(phi, head) == self.input(phi, inner)).then_some(())?;
        }

        self.body[head].insts.pop();
        self.hoist(inner, head);
        let outer: Value = self.body.operands(branch)[0];
        let mut emitter: Emitter<'_> = self.insertions.at(self.module, self.body, branch);
        let (condition, targets): (Value, [Block; 2]) = match (range, side) {
            (Some((subject, range)), _) => (emitter.test_range(subject, range), [shared, onward]),
            (None, 0) => {
                (emitter.value(Op::Select, Type::I1, &[outer, compare.into(), Constant::FALSE.into()]), inner_targets)
            }
            (None, _) => {
                (emitter.value(Op::Select, Type::I1, &[outer, Constant::TRUE.into(), compare.into()]), inner_targets)
            }
        };
        emitter.append_to(head);
        self.body[head].insts.push(branch);
        self.body.set_operands(branch, &[condition], &targets);
        self.body.drop_attachment(self.context, branch, KnownAttachment::Prof);
        self.body.drop_edge(inner, shared);
        self.body.rename_predecessor(onward, inner, head);
        self.edges.0[shared.index()] -= 1;
        Some(())
    }

    /// The value that two branches both test, and the range for which either goes to `target`.
    fn joint_range(&mut self, branches: [Inst; 2], target: Block) -> Option<(Value, IntRange)> {
        let (subject, first) = self.range_towards(branches[0], target)?;
        let (other, second) = self.range_towards(branches[1], target)?;
        Some((subject, first.exact_union(second).filter(|_| subject == other)?))
    }

    /// Whether a block that two tests lead to, and the one that they otherwise reach, only choose the input of a phi.
    fn is_small_conditional(&self, shared: Block, onward: Block) -> bool {
        let past = |arm: Block, edges: u32| {
            jump_target(self.body, arm).filter(|_| {
                self.edges.0[arm.index()] == edges && self.arm_cost(arm, |_| false).is_some_and(|cost| cost < MAX_COST)
            })
        };
        match (past(shared, 2), past(onward, 1)) {
            (Some(join), other) => join == onward || Some(join) == other,
            (None, other) => other == Some(shared),
        }
    }

    /// The value that a branch tests, and the range for which it goes to `target`.
    fn range_towards(&mut self, branch: Inst, target: Block) -> Option<(Value, IntRange)> {
        let condition: Value = self.forwarding.resolve(self.body.operands(branch)[0]);
        let (subject, range) = tested_range(self.context, self.body, condition)?;
        Some((
            self.forwarding.resolve(subject),
            if self.body.targets(branch)[0] == target { range } else { range.complement()? },
        ))
    }
}

fn fits_register(ty: Type) -> bool {
    ty.is_ptr() || ty.int_bits().is_some_and(|bits| bits <= 64)
}
