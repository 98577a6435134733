//! What the branches and assumptions on the way to the current block say about values.

use ir_core::{Body, Context, EntityRef, Inst, IntPredicate, Value};

use crate::facts::conditions::{Relation, decide};
use crate::facts::range::{IntRange, range_bits};

/// How many of a value's latest relations are searched for one with a given other value.
const MAX_RELATIONS_SEARCHED: usize = 8;

#[derive(Clone, Copy)]
struct Entry {
    relation: Relation,
    /// What this and the earlier relations of the subject to constants amount to.
    range: IntRange,
    /// How deep in the dominator tree it was learnt.
    depth: u32,
    /// One more than the index of the subject's previous entry.
    previous: u32,
}

#[derive(Default)]
pub(super) struct Conditions {
    stack: Vec<Entry>,
    /// For each instruction, one more than the index of its latest entry.
    latest: Vec<u32>,
}

impl Conditions {
    /// Forgets what was learnt at this depth of the dominator tree or deeper.
    pub fn leave(&mut self, depth: u32) {
        while let Some(entry) = self.stack.pop_if(|entry| entry.depth >= depth) {
            self.latest[entry.relation.subject.index()] = entry.previous;
        }
    }

    pub fn learn(&mut self, context: &Context, body: &Body, relation: Relation, depth: u32) {
        let Relation { subject, predicate, other } = relation;
        let Some(bits) = range_bits(body[subject].ty) else { return };
        let number: Option<u64> = context.as_unsigned(other).or(context.is_zero(other).then_some(0));
        let old: IntRange = self.range(subject).unwrap_or(IntRange::full(bits));
        let allowed = IntRange::satisfying(
            predicate,
            number.map_or(IntRange::full(bits), |number| IntRange::single(number, bits)),
        );
        let range: IntRange = allowed.and_then(|allowed| old.intersection(allowed)).unwrap_or(old);
        self.latest.resize(self.latest.len().max(body.inst_count()), 0);
        self.stack.push(Entry { relation, range, depth, previous: self.latest[subject.index()] });
        self.latest[subject.index()] = self.stack.len() as u32;
    }

    /// The range that the conditions leave for `inst`.
    #[inline]
    pub fn range(&self, inst: Inst) -> Option<IntRange> {
        self.entries(inst).next().map(|entry| entry.range)
    }

    /// Whether `left predicate right` holds, if the conditions relate the two and decide it.
    pub fn decide(&self, predicate: IntPredicate, left: Inst, right: Value) -> Option<bool> {
        decide(self.entries(left).take(MAX_RELATIONS_SEARCHED).map(|entry| entry.relation), predicate, right)
    }

    #[inline]
    fn entries(&self, inst: Inst) -> impl Iterator<Item = &Entry> {
        let at = |number: u32| self.stack.get((number as usize).wrapping_sub(1));
        std::iter::successors(self.latest.get(inst.index()).and_then(|&number| at(number)), move |entry| {
            at(entry.previous)
        })
    }
}
