//! Jump threading: where the edge into a small block decides that block's branch, the edge gets a copy of the block
//! that goes straight on.
//!
//! ```text
//! a:    br label %test                            a:    br label %yes
//! b:    br label %test                    =>      b:    br i1 %c, label %yes, label %no
//! test: %p = phi i1 [true, %a], [%c, %b]
//!       br i1 %p, label %yes, label %no
//! ```
//!
//! It makes one pass in reverse postorder, so an edge can be threaded through several blocks in a row. A loop's header
//! is never copied, since that would give the loop a second entry.

use ir_core::analysis::Cfg;
use ir_core::{Block, Body, Constant, EntityRef, Inst, InstData, IntPredicate, Op, Properties, Type, Value, fold};
use smallvec::SmallVec;

use super::SimplifyCfg;
use crate::facts::Subject;
use crate::facts::conditions::{edge_condition, implied_relations};
use crate::facts::range::{IntRange, range_bits, range_of};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Duplicator, duplication_cost};

/// The most instructions that are copied, counting the compare.
const MAX_COST: usize = 7;
/// Blocks with more edges in or out are left alone, since each copy takes time in proportion to them.
const MAX_EDGES: usize = 256;
const MAX_COPIES_PER_BLOCK: usize = 16;
const MAX_EVALUATION_DEPTH: u32 = 4;
/// How many branches before a predecessor are asked what they imply.
const MAX_EARLIER_BRANCHES: usize = 3;

#[derive(Default)]
pub(crate) struct JumpThreading {
    merger: SimplifyCfg,
    duplicator: Duplicator,
}

impl FunctionPass for JumpThreading {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        if body.layout.len() < 4 {
            return Changed::Nothing;
        }
        // A phi and the branch on it must be in one block.
        let tidied: Changed = super::remove_unreachable_blocks(body, job) | self.merger.merge_chains(body, job);
        let cfg = job.cfg(body);
        for &block in cfg.reverse_postorder() {
            let is_join: bool = cfg.predecessors(block).len() > 1 || self.duplicator.has_new_edges(block);
            if is_join && body.successors(block).len() > 1 && is_copyable(job, body, &cfg, block) {
                self.thread(job, body, &cfg, block);
            }
        }
        tidied | self.duplicator.finish(body, job)
    }
}

fn is_copyable(job: &Job<'_>, body: &Body, cfg: &Cfg, block: Block) -> bool {
    let sources: &[Block] = cfg.predecessors(block);
    sources.len().max(body.successors(block).len()) <= MAX_EDGES
        && sources.iter().all(|&from| cfg.position(from) < cfg.position(block))
        && duplication_cost(job.module, body, block, MAX_COST).is_some()
}

impl JumpThreading {
    fn thread(&mut self, job: &mut Job<'_>, body: &mut Body, cfg: &Cfg, block: Block) {
        let subject = job.subject(body);
        let terminator: Inst = body.terminator(block);
        let can_redirect = |from: Block| {
            matches!(body[body.terminator(from)].op, Op::Br | Op::Switch) && body.successors(from).len() <= MAX_EDGES
        };
        let is_small = |to: &Block| cfg.predecessors(*to).len() <= MAX_EDGES;
        let mut routes: SmallVec<[(Block, Block); 8]> = SmallVec::new();
        let mut tested: SmallVec<[Block; 4]> = SmallVec::new();
        let sources: SmallVec<[(Block, Block); 8]> = self.duplicator.predecessors(cfg, block);
        for &(from, _) in sources.iter().filter(|&&(from, _)| can_redirect(from)) {
            let edge = Edge { subject, cfg, duplicator: &self.duplicator, from, to: block };
            let selector: Option<Constant> = edge.evaluate(body.operands(terminator)[0], 0);
            match selector.and_then(|selector| body.target_for(job.context, terminator, selector)) {
                Some(target) => routes.extend(Some(target).filter(is_small).map(|target| (target, from))),
                None if edge.brings_comparison() && body.successors(block).iter().all(is_small) => tested.push(from),
                None => {}
            }
        }
        routes.sort_unstable();
        for group in routes.chunk_by(|a, b| a.0 == b.0).take(MAX_COPIES_PER_BLOCK) {
            let sources: SmallVec<[Block; 8]> = group.iter().map(|&(_, from)| from).collect();
            self.duplicator.duplicate(job.context, body, block, &sources, Some(group[0].0));
            job.report.count("edges threaded", sources.len());
        }
        // The block itself serves the last edge that is left.
        let is_last: bool = routes.len() + tested.len() == sources.len();
        for &from in tested.iter().skip(is_last.into()).take(MAX_COPIES_PER_BLOCK) {
            self.duplicator.duplicate(job.context, body, block, &[from], None);
        }
    }
}

/// An edge into a block that may be copied.
struct Edge<'a> {
    subject: Subject<'a>,
    cfg: &'a Cfg,
    duplicator: &'a Duplicator,
    from: Block,
    to: Block,
}

impl Edge<'_> {
    /// What a value is in the block after coming along the edge, if that is a constant.
    fn evaluate(&self, value: Value, depth: u32) -> Option<Constant> {
        let Subject { module, body, .. } = self.subject;
        let Some(inst) = self.own_inst(value).filter(|&inst| body[inst].op != Op::Phi) else {
            let input: Value = self.incoming(value)?;
            let single = || self.range(input)?.as_single().filter(|_| body.value_type(&module.context, input).is_int());
            return input
                .as_constant()
                .or_else(|| Some(module.context.int(body.value_type(&module.context, input), single()? as i64)));
        };
        let InstData { op, ty, flags, .. } = body[inst];
        if depth >= MAX_EVALUATION_DEPTH || !op.is(Properties::PURE) || op == Op::Freeze {
            return None;
        }
        if let (Op::ICmp(predicate), &[left, right], Type::I1) = (op, body.operands(inst), ty)
            && let (Some(left), Some(right)) = (self.incoming(left), self.incoming(right))
            && let Some(holds) = self.compare(predicate, left, right)
        {
            return Some(Constant::bool(holds));
        }
        let operands = body.operands(inst).iter().map(|&operand| self.evaluate(operand, depth + 1));
        fold::fold(module, op, flags, ty, &operands.collect::<Option<SmallVec<[Constant; 4]>>>()?)
    }

    /// Whether the block only branches on a phi, whose input is a comparison just before the jump, perhaps as a number.
    /// A copy lets the back end branch on the flags.
    fn brings_comparison(&self) -> bool {
        let body: &Body = self.subject.body;
        let is_comparison = |inst: Inst| matches!(body[inst].op, Op::ICmp(_) | Op::FCmp(_));
        let tests = |user: Inst, inst: Inst| matches!(body.operands(user), [first, rest @ ..] if *first == inst.into() && rest.iter().all(|it| it.is_constant()));
        let (phi, input, branch, condition) = match (&body[self.to].insts[..], &body[self.from].insts[..]) {
            (&[phi, branch], &[.., compare, _]) if is_comparison(compare) => (phi, compare, branch, phi),
            (&[phi, test, branch], &[.., compare, number, _])
                if is_comparison(compare)
                    && is_comparison(test)
                    && body[number].op == Op::ZExt
                    && tests(number, compare)
                    && tests(test, phi) =>
            {
                (phi, number, branch, test)
            }
            _ => return false,
        };
        (body[phi].op, body[branch].op) == (Op::Phi, Op::Br)
            && tests(branch, condition)
            && body.successors(self.from).len() == 1
            && self.incoming(phi.into()) == Some(input.into())
    }

    fn own_inst(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|inst| self.subject.body[self.to].insts.contains(inst))
    }

    /// What stands for `value` at the end of the predecessor; `None` if the block computes it.
    fn incoming(&self, value: Value) -> Option<Value> {
        let body: &Body = self.subject.body;
        let Some(phi) = self.own_inst(value) else { return Some(value) };
        body.pairs(phi).find(|&(_, from)| from == self.from).map(|(input, _)| input)
    }

    fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let mut related: Option<bool> = None;
        self.relations(left, |known, other| {
            if other == right && (known == predicate || known == predicate.inverse()) {
                related = Some(known == predicate);
            }
        });
        related.or_else(|| self.range(left)?.compare(predicate, self.range(right).filter(|_| right.is_constant())?))
    }

    fn range(&self, value: Value) -> Option<IntRange> {
        let context = &self.subject.module.context;
        let mut range: IntRange = range_of(self.subject, value, &|_| None)?;
        let bits: u32 = range_bits(self.subject.body.value_type(context, value))?;
        self.relations(value, |predicate, other| {
            let number: Option<u64> = context.as_unsigned(other).or(context.is_zero(other).then_some(0));
            let allowed = number.and_then(|number| IntRange::satisfying(predicate, IntRange::single(number, bits)));
            range = allowed.and_then(|allowed| range.intersection(allowed)).unwrap_or(range);
        });
        Some(range)
    }

    /// Calls `found` with what the branches that lead to the edge say about `value`.
    fn relations(&self, value: Value, mut found: impl FnMut(IntPredicate, Value)) {
        let body: &Body = self.subject.body;
        let (mut from, mut to): (Block, Block) = (self.from, self.to);
        for _ in 0..if value.is_constant() { 0 } else { MAX_EARLIER_BRANCHES } {
            if let Some((condition, outcome)) = edge_condition(body, from, to) {
                implied_relations(body, condition, outcome, |relation| {
                    if value == relation.subject.into() {
                        found(relation.predicate, relation.other);
                    }
                });
            }
            let is_unchanged: bool = from.index() < self.cfg.block_count() && !self.duplicator.has_new_edges(from);
            match *self.cfg.predecessors(from) {
                [earlier] if is_unchanged => (from, to) = (earlier, from),
                _ => return,
            }
        }
    }
}
