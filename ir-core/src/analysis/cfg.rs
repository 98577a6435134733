//! The control-flow graph: predecessors, and the orders of a depth-first search.

use cranelift_entity::EntityRef;

use super::Grouped;
use crate::{Block, Body};

const UNREACHABLE: u32 = u32::MAX;

/// Predecessors and block orders. It serves any graph whose nodes are numbered as blocks.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    predecessors: Grouped<Block>,
    reverse_postorder: Vec<Block>,
    /// Each block's position in `reverse_postorder`.
    positions: Vec<u32>,
    /// The reachable blocks as the search first met them, each with the position here of the block it came from.
    pub(super) preorder: Vec<(Block, u32)>,
}

impl Cfg {
    /// The graph of a body whose blocks all end in a terminator.
    pub fn new(body: &Body) -> Self {
        Self::from_graph(body.block_count(), &body.layout, |block| body.successors(block))
    }

    /// The graph of `blocks`, which begin with the entry and whose ids are below `block_count`.
    pub fn from_graph<'a>(block_count: usize, blocks: &[Block], successors: impl Fn(Block) -> &'a [Block]) -> Self {
        // Finding a block's successors takes several dependent loads, and a walk along one list is easier to predict.
        let mut lists: Vec<&[Block]> = vec![&[]; block_count];
        let mut edges: Vec<(usize, Block)> = Vec::with_capacity(2 * blocks.len());
        for &from in blocks {
            lists[from.index()] = successors(from);
            edges.extend(lists[from.index()].iter().map(|to| (to.index(), from)));
        }
        let successors = |block: Block| lists[block.index()];
        let mut cfg = Self {
            predecessors: Grouped::new(block_count, edges.iter().copied()),
            reverse_postorder: Vec::with_capacity(blocks.len()),
            positions: vec![UNREACHABLE; block_count],
            preorder: Vec::with_capacity(blocks.len()),
        };
        cfg.search(blocks[0], successors);
        cfg
    }

    /// Visits successors last to first, so that reverse postorder follows the first successor first.
    fn search<'a>(&mut self, entry: Block, successors: impl Fn(Block) -> &'a [Block]) {
        let mut stack: Vec<(u32, &[Block])> = Vec::with_capacity(self.positions.len());
        stack.push((0, successors(entry)));
        self.positions[entry.index()] = 0;
        self.preorder.push((entry, 0));
        while let Some((number, unvisited)) = stack.last_mut() {
            match unvisited.split_off_last() {
                Some(&next) if self.is_reachable(next) => {}
                Some(&next) => {
                    self.positions[next.index()] = 0;
                    self.preorder.push((next, *number));
                    stack.push((self.preorder.len() as u32 - 1, successors(next)));
                }
                None => {
                    self.reverse_postorder.push(self.preorder[*number as usize].0);
                    stack.pop();
                }
            }
        }
        self.reverse_postorder.reverse();
        for (position, block) in self.reverse_postorder.iter().enumerate() {
            self.positions[block.index()] = position as u32;
        }
    }

    /// The source of each edge into `block`, in layout order. Includes unreachable blocks, and repeats a block that
    /// has several such edges.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// A block's place in reverse postorder; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block.index()]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHABLE
    }

    /// The size of a side table for blocks.
    pub fn block_count(&self) -> usize {
        self.positions.len()
    }
}
