//! The branch conditions and assumptions that narrow a value in part of a function.
//!
//! Instructions are numbered along the dominator tree, so the part where a guard holds is one interval of positions.

use ir_core::analysis::{Cfg, Dominators, Grouped};
use ir_core::{Block, Body, EntityRef, Inst, IntPredicate, Intrinsic, Op, Value};

use super::solver::Order;
use crate::facts::Subject;
use crate::facts::conditions::{Relation, edge_condition, implied_relations};
use crate::facts::range::range_bits;

/// How many of the guards that start before a use are tried.
const MAX_GUARDS_TRIED: usize = 12;

/// A value with more uses is only narrowed by constants, since they are all revisited when the other side changes.
const MAX_DEPENDENT_USES: u32 = 64;

/// Where a value is used: at a position, or by a phi at the end of the edge from that terminator to a block.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub position: u32,
    pub edge_to: Option<Block>,
}

#[derive(Clone, Copy)]
struct Guard {
    relation: Relation,
    start: u32,
    end: u32,
    /// If set, it holds only on the edge to this block.
    edge_to: Option<Block>,
}

#[derive(Default)]
pub(super) struct Guards {
    /// In order of their starts.
    all: Vec<Guard>,
    by_subject: Grouped<u32>,
    /// For each instruction and a spare entry, whether it has a guard.
    is_subject: Vec<bool>,
    /// For each instruction, the values that guards compare with it.
    dependents: Grouped<Inst>,
    /// The constant of the `switch` case that leads to each block.
    cases: Vec<Option<Value>>,
}

impl Guards {
    pub fn collect(&mut self, subject: Subject<'_>, cfg: &Cfg, dominators: &Dominators, order: &Order) {
        let Subject { module, body, .. } = subject;
        self.all.clear();
        self.cases.clear();
        for &block in dominators.preorder() {
            let start: u32 = order.position(body[block].insts[0]);
            let after: Option<&Block> = dominators.preorder().get(dominators.span(block).end as usize);
            let end: u32 = after.map_or(u32::MAX, |&after| order.position(body[after].insts[0]));
            if let &[from] = cfg.predecessors(block) {
                self.add_edge(body, order, (from, block), start..end, None);
            }
            for (&inst, position) in body[block].insts.iter().zip(start..) {
                if matches!(body[inst].op, Op::Call(..))
                    && module.called_intrinsic(body, inst) == Some(Intrinsic::Assume)
                {
                    let add = |relation: Relation| {
                        self.add(body, order, Guard { relation, start: position + 1, end, edge_to: None })
                    };
                    implied_relations(body, body.operands(inst)[0], true, add);
                }
            }
            self.add_exits(body, order, block);
        }
        self.is_subject.clear();
        self.is_subject.resize(body.inst_count() + 1, false);
        self.all.iter().for_each(|guard| self.is_subject[guard.relation.subject.index()] = true);
        let keys: usize = if self.all.is_empty() { 0 } else { body.inst_count() };
        self.by_subject.rebuild(keys, self.all.iter().map(|guard| guard.relation.subject.index()).zip(0..));
        let dependents =
            self.all.iter().filter_map(|guard| Some((guard.relation.other.as_inst()?.index(), guard.relation.subject)));
        self.dependents.rebuild(keys, dependents);
    }

    /// The relations of `inst` that are known to hold at `site`.
    #[inline]
    pub fn relations(&self, inst: Inst, site: Site) -> impl Iterator<Item = Relation> {
        let guards: &[u32] = self.by_subject.get(inst.index());
        let started: usize = guards.partition_point(|&index| self.all[index as usize].start <= site.position);
        let nearest = guards[..started].iter().rev().take(MAX_GUARDS_TRIED).map(|&index| &self.all[index as usize]);
        nearest
            .filter(move |guard| site.position < guard.end && guard.edge_to.is_none_or(|to| Some(to) == site.edge_to))
            .map(|guard| guard.relation)
    }

    #[inline]
    pub fn has_any(&self, value: Value) -> bool {
        self.is_subject[value.index_or(self.is_subject.len() - 1)]
    }

    /// The values whose uses may be narrowed differently when `inst` changes.
    pub fn dependents(&self, inst: Inst) -> &[Inst] {
        self.dependents.get(inst.index())
    }

    fn add_exits(&mut self, body: &Body, order: &Order, block: Block) {
        let terminator: Inst = body.terminator(block);
        if body[terminator].op == Op::Switch {
            self.cases.resize(body.block_count(), None);
            body.pairs(terminator).skip(1).for_each(|(case, to)| self.cases[to.index()] = Some(case));
        } else if body[terminator].op == Op::Br {
            let position: u32 = order.position(terminator);
            for &to in body.targets(terminator).iter().filter(|&&to| body[body[to].insts[0]].op == Op::Phi) {
                self.add_edge(body, order, (block, to), position..position + 1, Some(to));
            }
        }
    }

    fn add_edge(
        &mut self,
        body: &Body,
        order: &Order,
        (from, to): (Block, Block),
        part: std::ops::Range<u32>,
        edge_to: Option<Block>,
    ) {
        let guard = |relation: Relation| Guard { relation, start: part.start, end: part.end, edge_to };
        let terminator: Inst = body.terminator(from);
        if let Some((condition, outcome)) = edge_condition(body, from, to) {
            implied_relations(body, condition, outcome, |relation| self.add(body, order, guard(relation)));
        } else if body[terminator].op == Op::Switch
            && let (Some(subject), Some(&Some(other))) =
                (body.operands(terminator)[0].as_inst(), self.cases.get(to.index()))
        {
            self.add(body, order, guard(Relation { subject, predicate: IntPredicate::Eq, other }));
        }
    }

    fn add(&mut self, body: &Body, order: &Order, guard: Guard) {
        let subject: Inst = guard.relation.subject;
        // The one use that is certain is in the condition itself.
        let most_uses: u32 = if guard.relation.other.is_constant() { u32::MAX } else { MAX_DEPENDENT_USES };
        if (2..=most_uses).contains(&order.use_count(subject)) && range_bits(body[subject].ty).is_some() {
            self.all.push(guard);
        }
    }
}
