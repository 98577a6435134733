//! Sends edges past blocks that do nothing but jump. Such a block's phis dissolve into those of its target.
//!
//! For each target, its phis are read into a table with a row for each incoming edge. The row of an empty block is then
//! replaced by rows for that block's own edges, unless one block would end up with two different rows.

use std::rc::Rc;

use ir_core::analysis::Cfg;
use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef, Inst, Op, Value};
use smallvec::SmallVec;

use super::{EdgeCounts, jump_target, unlist_empty_blocks};
use crate::pass::Job;

/// How many phi inputs a skipped block may add, for each of its edges, to those that it had itself.
const MAX_NEW_INPUTS_PER_EDGE: usize = 8;

#[derive(Clone, Copy, Default)]
struct State {
    /// Where edges to it go instead.
    skipped_to: Option<Block>,
    /// It has gained edges, so the graph's list of its predecessors is stale.
    is_target: bool,
}

/// The phis of one block, with a row for each predecessor.
#[derive(Default)]
struct Table {
    phis: Vec<Inst>,
    /// Each predecessor with its number of edges.
    sources: Vec<(Block, usize)>,
    values: Vec<Value>,
    /// Each block's row. It is left over from another table unless `sources` agrees.
    rows: Vec<u32>,
}

#[derive(Default)]
pub(super) struct EmptyBlocks {
    states: Vec<State>,
    target: Table,
    empty: Table,
}

impl EmptyBlocks {
    /// Returns whether it skipped any, and keeps `edges` up to date.
    pub fn skip(
        &mut self,
        body: &mut Body,
        job: &mut Job<'_>,
        edges: &mut EdgeCounts,
        forwarding: &mut Forwarding,
    ) -> bool {
        if !body.layout[1..].iter().any(|&block| is_empty(body, block)) {
            return false;
        }
        let cfg: Rc<Cfg> = job.cfg(body);
        self.states.clear();
        self.states.resize(body.block_count(), State::default());
        let mut skipped: bool = false;
        for &target in cfg.reverse_postorder().iter().rev() {
            if self.states[target.index()].skipped_to.is_none()
                && cfg.predecessors(target).iter().any(|&from| is_empty(body, from))
            {
                skipped |= self.skip_to(body, &cfg, target, forwarding);
            }
        }
        if skipped {
            self.redirect(body);
            edges.count(body);
        }
        skipped
    }

    fn skip_to(&mut self, body: &mut Body, cfg: &Cfg, target: Block, forwarding: &mut Forwarding) -> bool {
        let is_loop_header: bool =
            cfg.predecessors(target).iter().any(|&from| cfg.position(from) >= cfg.position(target));
        self.target.read(body, cfg, target, forwarding);
        let mut row: usize = 0;
        while let Some(&(source, _)) = self.target.sources.get(row) {
            // A loop keeps one way in and one way back. A block that leads into it may also have phis that it uses.
            let shapes_loop =
                || is_loop_header && (cfg.predecessors(source).len() > 1 || body.phis(source).next().is_some());
            if source != target
                && self.can_skip(body, cfg, source)
                && !shapes_loop()
                && cfg.predecessors(target).len() > 1
            {
                self.empty.read(body, cfg, source, forwarding);
                if self.target.dissolve(row, &self.empty) {
                    self.states[source.index()].skipped_to = Some(target);
                    self.states[target.index()].is_target = true;
                }
            }
            row += 1;
        }
        if self.states[target.index()].is_target {
            self.target.write(body);
        }
        self.states[target.index()].is_target
    }

    fn can_skip(&self, body: &Body, cfg: &Cfg, block: Block) -> bool {
        let can_redirect =
            |&from: &Block| matches!(body[body.terminator(from)].op, Op::Br | Op::Switch | Op::Invoke(_));
        is_empty(body, block)
            && block != body.entry()
            && !self.states[block.index()].is_target
            && cfg.predecessors(block).iter().all(can_redirect)
    }

    fn redirect(&self, body: &mut Body) {
        for position in 0..body.layout.len() {
            let block: Block = body.layout[position];
            if self.states[block.index()].skipped_to.is_some() {
                std::mem::take(&mut body[block].insts).into_iter().for_each(|inst| body.remove(inst));
                continue;
            }
            for target in body.targets_mut(body.terminator(block)) {
                *target = self.states[target.index()].skipped_to.unwrap_or(*target);
            }
        }
        unlist_empty_blocks(body);
    }
}

#[inline]
fn is_empty(body: &Body, block: Block) -> bool {
    body.phi_prefix(block).len() + 1 == body[block].insts.len()
        && jump_target(body, block).is_some()
        && body[block].address_label.is_none()
}

impl Table {
    fn read(&mut self, body: &Body, cfg: &Cfg, block: Block, forwarding: &mut Forwarding) {
        self.phis.clear();
        self.phis.extend(body.phis(block));
        self.sources.clear();
        self.rows.resize(self.rows.len().max(body.block_count()), 0);
        cfg.predecessors(block).iter().for_each(|&source| self.add_edges(source, 1));
        self.values.clear();
        self.values.resize(self.sources.len() * self.phis.len(), ir_core::Constant::NULL.into());
        for (column, &phi) in self.phis.iter().enumerate() {
            for (value, source) in body.pairs(phi) {
                self.values[self.rows[source.index()] as usize * self.phis.len() + column] = forwarding.resolve(value);
            }
        }
    }

    fn write(&self, body: &mut Body) {
        let edges = || {
            self.sources
                .iter()
                .enumerate()
                .flat_map(|(row, &(source, count))| std::iter::repeat_n((row, source), count))
        };
        let blocks: SmallVec<[Block; 8]> = edges().map(|(_, source)| source).collect();
        for (column, &phi) in self.phis.iter().enumerate() {
            let values: SmallVec<[Value; 8]> = edges().map(|(row, _)| self.row(row)[column]).collect();
            body.set_operands(phi, &values, &blocks);
        }
    }

    /// Replaces a row, whose block has the phis `empty`, with rows for that block's predecessors, if that can be done.
    fn dissolve(&mut self, row: usize, empty: &Table) -> bool {
        if empty.sources.len() > 1 && self.phis.len() > empty.phis.len() + MAX_NEW_INPUTS_PER_EDGE {
            return false;
        }
        let old: SmallVec<[Value; 8]> = self.row(row).into();
        let column_of = |&value: &Value| empty.phis.iter().position(|&phi| value == phi.into());
        let columns: SmallVec<[Option<usize>; 8]> = old.iter().map(column_of).collect();
        let translated = |index: usize| {
            old.iter()
                .zip(&columns)
                .map(move |(&value, column)| column.map_or(value, |column| empty.row(index)[column]))
        };
        let conflicts = |(index, &(source, _)): (usize, &(Block, usize))| {
            self.row_of(source).is_some_and(|existing| !translated(index).eq(self.row(existing).iter().copied()))
        };
        if empty.sources.iter().enumerate().any(conflicts) {
            return false;
        }
        self.sources[row].1 = 0;
        for (index, &(source, count)) in empty.sources.iter().enumerate() {
            if self.row_of(source).is_none() {
                self.values.extend(translated(index));
            }
            self.add_edges(source, count);
        }
        true
    }

    fn add_edges(&mut self, source: Block, count: usize) {
        match self.row_of(source) {
            Some(row) => self.sources[row].1 += count,
            None => {
                self.rows[source.index()] = self.sources.len() as u32;
                self.sources.push((source, count));
            }
        }
    }

    fn row_of(&self, source: Block) -> Option<usize> {
        let row = self.rows[source.index()] as usize;
        self.sources.get(row).is_some_and(|&(listed, _)| listed == source).then_some(row)
    }

    fn row(&self, row: usize) -> &[Value] {
        &self.values[row * self.phis.len()..][..self.phis.len()]
    }
}
