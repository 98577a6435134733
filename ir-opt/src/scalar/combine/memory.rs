//! What memory is known to hold, from the loads and stores that dominate the current instruction.
//!
//! Nothing is forgotten at a write. Instead a load that finds an entry for its address checks the writes on the paths
//! from there, which is cheap because most addresses are never loaded again.

use ir_core::analysis::Cfg;
use ir_core::{Block, Body, EntityRef, HashMap, Inst, Value};

use crate::facts::alias::Aliases;

/// How many blocks and writes one load looks at.
const MAX_STEPS: usize = 96;

/// A place in the function: a block, and how many writes come before in the order of the walk.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub block: Block,
    writes_before: u32,
}

/// An address holds `value` at `point`.
#[derive(Clone, Copy)]
pub(super) struct Content {
    pub value: Value,
    /// The load that gave the value, unless it was stored.
    pub load: Option<Inst>,
    pub point: Point,
}

#[derive(Default)]
pub(super) struct Memory {
    pub aliases: Aliases,
    /// The instructions that may write, in the order of the walk.
    writes: Vec<Inst>,
    /// Each block's part of `writes`, and the number of the last search that reached it.
    blocks: Vec<(std::ops::Range<u32>, u32)>,
    searches: u32,
    pending: Vec<Block>,
    writes_before: u32,
    contents: HashMap<Value, Content>,
    /// For each change to `contents`, its depth in the dominator tree, the address, and what that held before.
    history: Vec<(u32, Value, Option<Content>)>,
}

impl Memory {
    pub fn reset(&mut self, body: &Body) {
        self.leave(0);
        self.writes.clear();
        self.blocks.clear();
        self.blocks.resize(body.block_count(), (0..0, 0));
        self.searches = 0;
    }

    /// Lists the writes of the next block of the walk to come.
    pub fn add_block(&mut self, block: Block, writes: impl Iterator<Item = Inst>) {
        let start = self.writes.len() as u32;
        self.writes.extend(writes);
        self.blocks[block.index()].0 = start..self.writes.len() as u32;
    }

    /// Moves to the start of a block at this depth of the dominator tree.
    pub fn enter(&mut self, block: Block, depth: u32) {
        self.leave(depth);
        self.writes_before = self.blocks[block.index()].0.start;
    }

    /// Moves past an instruction.
    #[inline]
    pub fn pass(&mut self, inst: Inst) {
        self.writes_before += u32::from(self.writes.get(self.writes_before as usize) == Some(&inst));
    }

    /// The current place, which is in `block`.
    pub fn here(&self, block: Block) -> Point {
        Point { block, writes_before: self.writes_before }
    }

    /// What an address held at the latest dominating place that tells.
    pub fn latest(&self, address: Value) -> Option<Content> {
        self.contents.get(&address).copied()
    }

    pub fn record(&mut self, address: Value, content: Content, depth: u32) {
        let before: Option<Content> = self.contents.insert(address, content);
        self.history.push((depth, address, before));
    }

    /// Whether `is_harmless` accepts every write on every path from `start`, which dominates `end`, to `end`.
    pub fn all_writes_between(
        &mut self,
        cfg: &Cfg,
        start: Point,
        end: Point,
        mut is_harmless: impl FnMut(&mut Aliases, Inst) -> bool,
    ) -> bool {
        let mut steps: usize = 0;
        let (aliases, writes) = (&mut self.aliases, &self.writes);
        let mut accepts = |part: std::ops::Range<u32>| {
            steps += 1 + part.len();
            steps <= MAX_STEPS
                && writes[part.start as usize..part.end as usize].iter().all(|&write| is_harmless(aliases, write))
        };
        if start.block == end.block {
            return accepts(start.writes_before..end.writes_before);
        }
        if !accepts(start.writes_before..self.blocks[start.block.index()].0.end)
            || !accepts(self.blocks[end.block.index()].0.start..end.writes_before)
        {
            return false;
        }
        self.searches += 1;
        self.blocks[start.block.index()].1 = self.searches;
        self.pending.clear();
        self.pending.push(end.block);
        while let Some(block) = self.pending.pop() {
            for &source in cfg.predecessors(block) {
                let (part, reached) = &mut self.blocks[source.index()];
                let is_new: bool = std::mem::replace(reached, self.searches) != self.searches;
                if !accepts(if is_new { part.clone() } else { 0..0 }) {
                    return false;
                }
                self.pending.extend(is_new.then_some(source));
            }
        }
        true
    }

    fn leave(&mut self, depth: u32) {
        while let Some((_, address, before)) = self.history.pop_if(|change| change.0 >= depth) {
            match before {
                Some(content) => self.contents.insert(address, content),
                None => self.contents.remove(&address),
            };
        }
    }
}
