//! The walk itself: which blocks and edges are alive, and what happens to each instruction.

use ir_core::analysis::{Cfg, Dominators};
use ir_core::{
    AttrKind, Block, Body, Constant, Context, EntityRef, Flags, Global, Inst, InstList, IntPredicate, Intrinsic,
    MemoryEffects, Module, Op, Properties, TailKind, Type, Value,
};

use super::Powers;
use super::conditions::Conditions;
use super::memory::Memory;
use super::numbering::Numbering;
use super::uses::Uses;
use crate::facts::Subject;
use crate::facts::conditions::{Relation, edge_condition, implied_relations};
use crate::pass::{Changed, Job};
use crate::rewrite::prepare_merge;

/// How deeply the simplification of new instructions may nest.
const MAX_NESTING: u32 = 8;

/// How far the walk has come with a block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Ahead,
    Dead,
    /// Any of its edges may be taken.
    Done,
    /// Its terminator has become a jump to this block.
    Folded(Block),
}

#[derive(Default)]
pub(super) struct Scratch {
    pub uses: Uses,
    pub conditions: Conditions,
    pub memory: Memory,
    numbering: Numbering,
    progress: Vec<Progress>,
    /// The constant of the `switch` case that leads to each block.
    cases: Vec<Option<Value>>,
    /// The new contents of the current block.
    pub kept: Vec<Inst>,
}

pub(super) struct Combiner<'a> {
    pub module: &'a Module,
    pub context: &'a Context,
    pub function: Global,
    pub body: &'a mut Body,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub powers: Powers,
    pub scratch: &'a mut Scratch,
    pub block: Block,
    /// The instruction of the block that is being visited, which gives new ones their debug location.
    current: Inst,
    /// The instruction that the innermost rule is working on.
    simplified: Inst,
    nesting: u32,
    pub changed: Changed,
    replaced: usize,
}

impl Combiner<'_> {
    pub fn run(scratch: &mut Scratch, body: &mut Body, job: &mut Job<'_>, powers: Powers) -> Changed {
        let (cfg, dominators) = (job.cfg(body), job.dominators(body));
        let (module, context, function, block) = (job.module, job.context, job.function, body.entry());
        let current: Inst = body.terminator(block);
        let mut combiner = Combiner {
            module,
            context,
            function,
            body,
            cfg: &cfg,
            dominators: &dominators,
            powers,
            scratch,
            block,
            current,
            simplified: current,
            nesting: 0,
            changed: Changed::Nothing,
            replaced: 0,
        };
        combiner.prepare();
        dominators.preorder().iter().for_each(|&block| combiner.visit_block(block));
        let Combiner { changed, replaced, .. } = combiner;
        if changed == Changed::ControlFlow {
            body.prune_cfg(context);
        }
        if changed.any() {
            body.sweep(context, &mut scratch.uses.forwarding);
        }
        job.report.count("instructions replaced", replaced);
        changed
    }

    #[inline]
    pub fn subject(&self) -> Subject<'_> {
        Subject { module: self.module, function: self.function, body: self.body }
    }

    fn prepare(&mut self) {
        let (Scratch { uses, memory, .. }, body): (&mut Scratch, &Body) = (self.scratch, self.body);
        uses.reset(body);
        memory.reset(body);
        for &block in self.dominators.preorder() {
            let insts = body[block].insts.iter().copied();
            memory.add_block(block, insts.filter(|&inst| self.powers.reuses && self.module.may_write(body, inst)));
        }
        if self.powers.is_global {
            memory
                .aliases
                .prepare(Subject { module: self.module, function: self.function, body }, self.dominators.preorder());
        }
        self.scratch.numbering.reset(body);
        self.scratch.cases.clear();
        self.scratch.progress.clear();
        self.scratch.progress.resize(body.block_count(), Progress::Ahead);
    }

    fn visit_block(&mut self, block: Block) {
        self.block = block;
        self.scratch.conditions.leave(self.depth());
        self.scratch.memory.enter(block, self.depth());
        let mut ways_in = self
            .cfg
            .predecessors(block)
            .iter()
            .copied()
            .filter(|&from| self.is_live_edge(from) && !self.dominators.dominates(block, from));
        let ways_in: [Option<Block>; 2] = [ways_in.next(), ways_in.next()];
        let mut insts: InstList = std::mem::take(&mut self.body[block].insts);
        match ways_in {
            [None, _] if self.depth() > 0 => {
                insts.iter().for_each(|&inst| self.scratch.uses.remove(self.body, inst));
                self.scratch.uses.remove_unused(self.module, self.body);
                self.scratch.progress[block.index()] = Progress::Dead;
                self.body[block].insts = insts;
                return;
            }
            [Some(from), None] if self.powers.reuses => self.learn_from_edge(from),
            _ => {}
        }
        for &inst in &insts {
            self.visit_listed(inst);
            self.scratch.kept.push(inst);
        }
        if self.scratch.kept.len() > insts.len() {
            insts = InstList::from_slice(&self.scratch.kept);
        }
        self.scratch.kept.clear();
        self.body[block].insts = insts;
        self.leave_block();
    }

    /// Whether the edge from `from` to the current block may be taken, as far as is known.
    #[inline]
    pub fn is_live_edge(&self, from: Block) -> bool {
        match self.scratch.progress[from.index()] {
            Progress::Ahead | Progress::Done => true,
            Progress::Dead => false,
            Progress::Folded(target) => target == self.block,
        }
    }

    pub fn has_visited(&self, block: Block) -> bool {
        self.scratch.progress[block.index()] != Progress::Ahead
    }

    /// How deep in the dominator tree the current block is.
    #[inline]
    pub fn depth(&self) -> u32 {
        self.dominators.depth(self.block)
    }

    fn learn_from_edge(&mut self, from: Block) {
        if self.scratch.progress[from.index()] != Progress::Done {
            return;
        }
        let terminator: Inst = self.body.terminator(from);
        if let Some((condition, outcome)) = edge_condition(self.body, from, self.block) {
            self.learn(condition, outcome);
        } else if self.body[terminator].op == Op::Switch
            && self.cfg.predecessors(self.block).len() == 1
            && let (Some(subject), Some(other)) =
                (self.body.operands(terminator)[0].as_inst(), self.scratch.cases[self.block.index()])
        {
            let (relation, depth) = (Relation { subject, predicate: IntPredicate::Eq, other }, self.depth());
            self.scratch.conditions.learn(self.context, self.body, relation, depth);
        }
    }

    fn learn(&mut self, condition: Value, outcome: bool) {
        let depth: u32 = self.depth();
        implied_relations(self.body, condition, outcome, |relation| {
            self.scratch.conditions.learn(self.context, self.body, relation, depth)
        });
    }

    fn leave_block(&mut self) {
        let (block, terminator): (Block, Inst) = (self.block, self.body.terminator(self.block));
        self.scratch.progress[block.index()] = Progress::Done;
        let selector: Option<Constant> =
            self.body.operands(terminator).first().and_then(|selector| selector.as_constant());
        if self.powers.is_global
            && let Some(target) = selector.and_then(|known| self.body.target_for(self.context, terminator, known))
        {
            self.body.make_jump(self.context, terminator, target);
            self.scratch.progress[block.index()] = Progress::Folded(target);
            self.changed = Changed::ControlFlow;
        } else if self.body[terminator].op == Op::Switch {
            self.scratch.cases.resize(self.body.block_count(), None);
            self.body.pairs(terminator).skip(1).for_each(|(case, to)| self.scratch.cases[to.index()] = Some(case));
        }
    }

    /// Visits an instruction that was in the block from the start.
    fn visit_listed(&mut self, inst: Inst) {
        self.current = inst;
        if self.scratch.uses.count(inst) == 0
            && self.body[inst].ty != Type::VOID
            && self.module.is_removable(self.body, inst)
        {
            self.remove(inst);
        } else {
            self.update_operands(inst);
            let first_new: usize = self.body.inst_count();

            if let Some(new) = self.visit(inst).as_inst().filter(|new| new.index() >= first_new) {
                self.body.notes_mut(new).name = self.body.notes(inst).name;
            }
        }
        self.scratch.memory.pass(inst);
        if self.powers.reuses {
            self.learn_from_effect(inst);
        }
        self.scratch.uses.remove_unused(self.module, self.body);
    }

    #[inline]
    fn update_operands(&mut self, inst: Inst) {
        let is_phi: bool = matches!(self.body[inst].op, Op::Phi);
        for index in 0..self.body.operands(inst).len() {
            let operand: Value = self.scratch.uses.forwarding.resolve(self.body.operands(inst)[index]);
            self.body.operands_mut(inst)[index] = operand;
            if let Some(used) = operand.as_inst()
                && let Some(number) = self.scratch.conditions.range(used).and_then(|range| range.as_single())
                && !is_phi
                && (self.body[used].ty.is_int() || number == 0)
                && !matches!(self.body[used].op, Op::Alloca(..))
            {
                let ty: Type = self.body[used].ty;
                let known: Constant = if ty.is_int() { self.context.int(ty, number as i64) } else { Constant::NULL };
                self.set_operand(inst, index, known.into());
            }
        }
    }

    #[inline]
    fn learn_from_effect(&mut self, inst: Inst) {
        match self.body[inst].op {
            Op::Store(_) => self.record_store(inst),
            Op::Call(..) if self.module.called_intrinsic(self.body, inst) == Some(Intrinsic::Assume) => {
                self.learn(self.body.operands(inst)[0], true)
            }
            _ => {}
        }
    }

    /// Simplifies an instruction and looks for an equal one. Returns what stands for it from now on.
    fn visit(&mut self, inst: Inst) -> Value {
        self.simplified = inst;
        let simpler: Option<Value> = if self.nesting < MAX_NESTING { self.simplify(inst) } else { None };
        let Some(value) = simpler.or_else(|| self.find_equal(inst)).filter(|&value| value != inst.into()) else {
            return inst.into();
        };
        self.scratch.uses.replace(self.body, inst, value);
        self.changed |= Changed::Instructions;
        self.replaced += 1;
        value
    }

    fn find_equal(&mut self, inst: Inst) -> Option<Value> {
        let is_repeatable: bool = match self.body[inst].op {
            _ if !self.powers.reuses => false,
            Op::Load(_) => return self.reuse_load(inst),
            Op::Phi => true,
            Op::Call(_, TailKind::MustTail) => false,
            Op::Call(..) => {
                self.body[inst].ty != Type::VOID
                    && self.body[inst].ty != Type::TOKEN
                    && !self.module.may_write(self.body, inst)
                    && self.module.call_attrs(self.body, inst).is_some_and(|call| {
                        call.memory() == MemoryEffects::NONE
                            && !call.has(AttrKind::Convergent)
                            && !call.has(AttrKind::StrictFp)
                    })
            }
            op => op.is(Properties::PURE),
        };
        let equal: Inst = is_repeatable
            .then(|| self.scratch.numbering.find_or_add(self.body, self.dominators, inst, self.block))??;
        prepare_merge(self.context, self.body, equal, inst);
        Some(equal.into())
    }
}

/// What rules change the body with.
impl Combiner<'_> {
    /// The simplest value of an operation, made before the current instruction. `None` if this walk makes nothing.
    pub fn make(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Option<Value> {
        if !self.powers.creates {
            return None;
        }
        let inst: Inst = self.body.create_like(self.current, op, ty, flags, operands, &[]);
        self.scratch.uses.add_new(self.body, inst);
        let (outer, leaving): (Inst, usize) = (self.simplified, self.scratch.uses.leaving.len());
        self.scratch.uses.note_leaving(self.body, outer, 0);
        self.nesting += 1;
        let value: Value = self.visit(inst);
        self.nesting -= 1;
        self.scratch.uses.leaving.truncate(leaving);
        self.simplified = outer;
        if value == inst.into() {
            self.scratch.kept.push(inst);
        }
        self.changed |= Changed::Instructions;
        Some(value)
    }

    /// Makes an instruction another of the same type, in place.
    pub fn rewrite(&mut self, inst: Inst, op: Op, flags: Flags, operands: &[Value]) {
        operands.iter().for_each(|&operand| self.scratch.uses.add(operand, 1));
        self.body.operands(inst).iter().for_each(|&operand| self.scratch.uses.release(operand));
        self.body.rewrite(inst, op, flags, operands, &[]);
        self.changed |= Changed::Instructions;
    }

    pub fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        self.scratch.uses.add(value, 1);
        self.scratch.uses.release(std::mem::replace(&mut self.body.operands_mut(inst)[index], value));
        self.changed |= Changed::Instructions;
    }

    /// Removes an instruction whose result is unused.
    pub fn remove(&mut self, inst: Inst) {
        self.scratch.uses.remove(self.body, inst);
        self.changed |= Changed::Instructions;
    }
}
