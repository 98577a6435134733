//! Finds the value of a variable that is assigned in several blocks, and makes the phis that this takes.
//!
//! A phi can only be needed in the iterated dominance frontier of the assignments (Cytron et al.), and is made only
//! when a query reaches that block, so none is dead. A query is a binary search for the nearest dominator that assigns
//! or merges, so a variable costs time for its own assignments and frontier, not for the size of the function.

use std::rc::Rc;

use ir_core::analysis::{Cfg, Dominators, Grouped};
use ir_core::{Block, Body, Context, EntityRef, Flags, Inst, Name, Op, Type, Value};
use smallvec::SmallVec;

/// Frontiers can be quadratic in size. Past this many entries per block, every join counts as one of any block's.
const MAX_FRONTIER_ENTRIES_PER_BLOCK: usize = 64;

/// What the current variable does in one block.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The mark is left over from another variable unless this is the current one's number.
    variable: u32,
    assigned: Option<Value>,
    merges: bool,
    phi: Option<Inst>,
}

/// Serves one graph after [`Self::prepare`], and in it one variable after each [`Self::begin`].
#[derive(Default)]
pub(crate) struct SsaBuilder {
    cfg: Rc<Cfg>,
    dominators: Rc<Dominators>,
    has_frontiers: bool,
    frontiers: Grouped<Block>,
    /// Every join, if the frontiers were too large.
    joins: Vec<Block>,
    marks: Vec<Mark>,
    variable: u32,
    ty: Type,
    name: Name,
    /// The blocks that assign, followed after the first search by those that only merge.
    marked: Vec<Block>,
    /// From each of these positions in dominator preorder on, the nearest marked dominator.
    nearest: Vec<(u32, Option<Block>)>,
    phis: Vec<(Block, Inst)>,
    /// Where the current variable's phis start in `phis`, and where those without operands do.
    first_phi: usize,
    first_empty_phi: usize,
}

impl SsaBuilder {
    /// Begins work on a graph. [`Self::finish`] ends it.
    pub fn prepare(&mut self, cfg: Rc<Cfg>, dominators: Rc<Dominators>) {
        self.marks.clear();
        self.marks.resize(cfg.block_count(), Mark::default());
        (self.cfg, self.dominators, self.has_frontiers, self.variable) = (cfg, dominators, false, 0);
    }

    /// Begins a variable, which is undef until assigned. Its assignments all come before its queries.
    pub fn begin(&mut self, ty: Type, name: Name) {
        (self.variable, self.ty, self.name) = (self.variable + 1, ty, name);
        self.marked.clear();
        self.nearest.clear();
        (self.first_phi, self.first_empty_phi) = (self.phis.len(), self.phis.len());
    }

    /// Says what the variable holds at the end of `block`.
    pub fn assign(&mut self, block: Block, value: Value) {
        self.mark(block).assigned = Some(value);
    }

    /// What the variable holds when `block` begins.
    pub fn value_at_start(&mut self, context: &Context, body: &mut Body, block: Block) -> Value {
        if let Some(value) = self.sole_value(block).filter(|_| self.marked[0] != block) {
            return value;
        }
        self.index_marks();
        let mark: Mark = self.marks[block.index()];
        let value: Value = match self.dominators.parent(block) {
            _ if mark.variable == self.variable && mark.merges => self.phi(body, block),
            Some(parent) => self.lookup(context, body, parent),
            None => context.undef(self.ty).into(),
        };
        self.fill_phis(context, body);
        value
    }

    /// What the variable holds when `block` ends.
    pub fn value_at_end(&mut self, context: &Context, body: &mut Body, block: Block) -> Value {
        let mark: Mark = self.marks[block.index()];
        let assigned: Option<Value> = mark.assigned.filter(|_| mark.variable == self.variable);
        assigned.unwrap_or_else(|| self.value_at_start(context, body, block))
    }

    /// The phis made for the current variable, each with its block.
    pub fn phis(&self) -> &[(Block, Inst)] {
        &self.phis[self.first_phi..]
    }

    /// Puts all the phis into their blocks, and returns how many there are. Some may be trivial.
    pub fn finish(&mut self, body: &mut Body) -> usize {
        self.phis.sort_unstable_by_key(|&(block, phi)| (block, std::cmp::Reverse(phi)));
        for group in self.phis.chunk_by(|a, b| a.0 == b.0) {
            body[group[0].0].insts.insert_many(0, group.iter().map(|&(_, phi)| phi));
        }
        self.phis.drain(..).len()
    }

    fn mark(&mut self, block: Block) -> &mut Mark {
        let mark: &mut Mark = &mut self.marks[block.index()];
        if mark.variable != self.variable {
            *mark = Mark { variable: self.variable, ..Mark::default() };
            self.marked.push(block);
        }
        mark
    }

    /// The value of the variable's only assignment, if that dominates `block`.
    fn sole_value(&self, block: Block) -> Option<Value> {
        let [only] = self.marked[..] else { return None };
        self.marks[only.index()].assigned.filter(|_| self.dominators.dominates(only, block))
    }

    /// Marks the blocks where values merge, and fills `nearest`.
    fn index_marks(&mut self) {
        if !self.nearest.is_empty() {
            return;
        }
        if !std::mem::replace(&mut self.has_frontiers, true) {
            self.find_frontiers();
        }
        for index in 0..self.joins.len() {
            self.mark(self.joins[index]).merges = true;
        }
        let mut visited: usize = 0;
        while let Some(&block) = self.marked.get(visited) {
            visited += 1;
            for index in 0..self.frontiers.get(block.index()).len() {
                self.mark(self.frontiers.get(block.index())[index]).merges = true;
            }
        }

        let dominators: &Dominators = &self.dominators;
        self.marked.sort_unstable_by_key(|&block| dominators.span(block).start);
        self.nearest.push((0, None));
        let mut open: SmallVec<[Block; 16]> = SmallVec::new();
        for next in self.marked.iter().copied().map(Some).chain([None]) {
            let start: u32 = next.map_or(u32::MAX, |block| dominators.span(block).start);
            while let Some(end) = open.last().map(|&block| dominators.span(block).end).filter(|&end| end <= start) {
                open.pop();
                self.nearest.push((end, open.last().copied()));
            }
            if let Some(block) = next.filter(|&block| self.cfg.is_reachable(block)) {
                open.push(block);
                self.nearest.push((start, next));
            }
        }
    }

    /// Cooper, Harvey and Kennedy's method: a join is in the frontier of all between its predecessors and its parent.
    fn find_frontiers(&mut self) {
        let (cfg, dominators): (&Cfg, &Dominators) = (&self.cfg, &self.dominators);
        let joins = cfg.reverse_postorder().iter().copied().filter(|&block| cfg.predecessors(block).len() > 1);
        let mut entries: Vec<(usize, Block)> = Vec::new();
        let mut latest_join: Vec<Option<Block>> = vec![None; cfg.block_count()];
        self.joins.clear();
        for join in joins.clone() {
            for &source in cfg.predecessors(join).iter().filter(|&&source| cfg.is_reachable(source)) {
                let above = std::iter::successors(Some(source), |&block| dominators.parent(block));
                let between = above.take_while(|&block| {
                    Some(block) != dominators.parent(join) && latest_join[block.index()].replace(join) != Some(join)
                });
                entries.extend(between.map(|block| (block.index(), join)));
            }
            if entries.len() > MAX_FRONTIER_ENTRIES_PER_BLOCK * cfg.block_count() {
                entries.clear();
                self.joins.extend(joins);
                break;
            }
        }
        self.frontiers.rebuild(cfg.block_count(), entries.iter().copied());
    }

    /// What the variable holds when `block` ends. A phi that this makes has no operands yet.
    fn lookup(&mut self, context: &Context, body: &mut Body, block: Block) -> Value {
        let position: u32 = self.dominators.span(block).start;
        match self.nearest[self.nearest.partition_point(|&(start, _)| start <= position) - 1].1 {
            Some(marked) if self.cfg.is_reachable(block) => {
                self.marks[marked.index()].assigned.unwrap_or_else(|| self.phi(body, marked))
            }
            _ => context.undef(self.ty).into(),
        }
    }

    fn phi(&mut self, body: &mut Body, block: Block) -> Value {
        if let Some(phi) = self.marks[block.index()].phi {
            return phi.into();
        }
        let phi: Inst = body.create(Op::Phi, self.ty, Flags::NONE, &[], &[]);
        if self.name != Name::NONE {
            let stem: SmallVec<[u8; 32]> = body.name_bytes(self.name).into();
            let number: usize = self.phis.len() - self.first_phi;
            body.notes_mut(phi).name = body.add_name(&[&stem, b".", itoa::Buffer::new().format(number).as_bytes()]);
        }
        self.marks[block.index()].phi = Some(phi);
        self.phis.push((block, phi));
        phi.into()
    }

    fn fill_phis(&mut self, context: &Context, body: &mut Body) {
        while let Some(&(block, phi)) = self.phis.get(self.first_empty_phi) {
            self.first_empty_phi += 1;
            let cfg: Rc<Cfg> = self.cfg.clone();
            let sources: &[Block] = cfg.predecessors(block);
            let inputs: SmallVec<[Value; 8]> = sources.iter().map(|&from| self.lookup(context, body, from)).collect();
            body.set_operands(phi, &inputs, sources);
        }
    }
}
