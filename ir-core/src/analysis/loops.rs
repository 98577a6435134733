//! The forest of natural loops. A cycle with several entries is not a loop. Close to linear time.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Cfg, Dominators, Grouped};
use crate::Block;

/// A natural loop. An inner loop has a lower id than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, Debug)]
struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    depth: u32,
    /// In a preorder of the forest, this loop and those inside it are numbered from `first`, `size` in all.
    first: u32,
    size: u32,
}

/// The loops of a graph and how they nest.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
    /// The blocks directly in each loop, keyed by the loop's preorder number.
    blocks: Grouped<Block>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self { innermost: vec![None.into(); cfg.block_count()], ..Self::default() };
        let mut outermost: PrimaryMap<Loop, Loop> = PrimaryMap::new();
        let mut work: Vec<Block> = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            let sources = cfg.predecessors(header).iter();
            work.extend(sources.filter(|&&from| cfg.is_reachable(from) && dominators.dominates(header, from)));
            if !work.is_empty() {
                loops.collect(cfg, header, &mut work, &mut outermost);
            }
        }
        if !loops.is_empty() {
            loops.number(cfg);
        }
        loops
    }

    /// Makes the loop of `header` from all that reaches the latches in `work` without passing the header.
    fn collect(&mut self, cfg: &Cfg, header: Block, work: &mut Vec<Block>, outermost: &mut PrimaryMap<Loop, Loop>) {
        let new: Loop = self.loops.push(LoopData { header, parent: None.into(), depth: 1, first: 0, size: 1 });
        outermost.push(new);
        self.innermost[header.index()] = new.into();
        while let Some(mut block) = work.pop() {
            if let Some(mut inner) = self.innermost(block) {
                while outermost[inner] != inner {
                    outermost[inner] = outermost[outermost[inner]];
                    inner = outermost[inner];
                }
                if inner == new {
                    continue;
                }
                outermost[inner] = new;
                self.loops[inner].parent = new.into();
                self.loops[new].size += self.loops[inner].size;
                block = self.header(inner);
            } else {
                self.innermost[block.index()] = new.into();
            }
            work.extend(cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from)));
        }
    }

    fn number(&mut self, cfg: &Cfg) {
        let mut next_inside: Vec<u32> = vec![0; self.loops.len()];
        let mut next_outside: u32 = 0;
        for current in self.all().rev() {
            let parent: Option<Loop> = self.parent(current);
            let depth: u32 = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            let next: &mut u32 = parent.map_or(&mut next_outside, |parent| &mut next_inside[parent.index()]);
            let data: &mut LoopData = &mut self.loops[current];
            (data.first, data.depth) = (*next, depth);
            *next += data.size;
            next_inside[current.index()] = data.first + 1;
        }
        let order = cfg.reverse_postorder().iter();
        let members = order.filter_map(|&block| Some((self.loops[self.innermost(block)?].first as usize, block)));
        self.blocks = Grouped::new(self.loops.len(), members);
    }

    /// Every loop, inner ones before those around them.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// The smallest loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()].expand()
    }

    /// The only block of a loop that is entered from outside.
    #[inline]
    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|innermost| self.header(innermost) == block)
    }

    /// The loop directly around another.
    #[inline]
    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent.expand()
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |innermost| self.loops[innermost].depth)
    }

    /// Whether a loop has no other inside it.
    pub fn is_leaf(&self, of: Loop) -> bool {
        self.loops[of].size == 1
    }

    #[inline]
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let outer: LoopData = self.loops[outer];
        self.innermost(block).is_some_and(|inner| self.loops[inner].first.wrapping_sub(outer.first) < outer.size)
    }

    /// The blocks of a loop that are in no inner loop, in reverse postorder, so the header first.
    pub fn own_blocks(&self, of: Loop) -> &[Block] {
        self.blocks.get(self.loops[of].first as usize)
    }

    /// Every block of a loop: its own, then those of each inner loop.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        let LoopData { first, size, .. } = self.loops[of];
        self.blocks.span(first as usize..(first + size) as usize)
    }
}
