//! The dominator tree, by the Semi-NCA algorithm of Georgiadis and Tarjan. Close to linear time; queries are constant.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::{Cfg, Grouped};
use crate::Block;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// The subtree is `preorder[first..first + size]`. An unreachable block has size 0.
    first: u32,
    size: u32,
    depth: u32,
}

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    children: Grouped<Block>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let order: &[Block] = cfg.reverse_postorder();
        let mut nodes: Vec<Node> = vec![Node::default(); cfg.block_count()];
        for (&(block, _), parent) in cfg.preorder.iter().zip(immediate_dominators(cfg)).skip(1) {
            nodes[block.index()].parent = cfg.preorder[parent as usize].0.into();
        }
        for block in order.iter().rev() {
            nodes[block.index()].size += 1;
            if let Some(parent) = nodes[block.index()].parent.expand() {
                nodes[parent.index()].size += nodes[block.index()].size;
            }
        }
        let edges = order.iter().filter_map(|&block| Some((nodes[block.index()].parent.expand()?.index(), block)));
        let children: Grouped<Block> = Grouped::new(nodes.len(), edges);

        let mut preorder: Vec<Block> = order.to_vec();
        for &block in order {
            let Node { first, depth, .. } = nodes[block.index()];
            preorder[first as usize] = block;
            let mut next: u32 = first + 1;
            for child in children.get(block.index()) {
                let child: &mut Node = &mut nodes[child.index()];
                (child.first, child.depth) = (next, depth + 1);
                next += child.size;
            }
        }
        Self { nodes, children, preorder }
    }

    /// Whether every path to `block` passes `dominator`. That holds for itself, and for any unreachable `block`.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, inner) = (self.nodes[dominator.index()], self.nodes[block.index()]);
        inner.size == 0 || inner.first.wrapping_sub(outer.first) < outer.size
    }

    /// The immediate dominator, which the entry and unreachable blocks lack.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent.expand()
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> &[Block] {
        self.children.get(block.index())
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// The reachable blocks, each followed by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Where a block and those that it dominates are in [`Self::preorder`]. Empty for an unreachable block.
    #[inline]
    pub fn span(&self, block: Block) -> std::ops::Range<u32> {
        let Node { first, size, .. } = self.nodes[block.index()];
        first..first + size
    }

    /// The nearest block that dominates two reachable blocks. Takes time in proportion to its distance from `first`.
    pub fn common_dominator(&self, first: Block, second: Block) -> Block {
        let mut candidates = std::iter::successors(Some(first), |&block| self.parent(block));
        candidates.find(|&block| self.dominates(block, second)).unwrap_or(self.preorder[0])
    }
}

/// Each reachable block's immediate dominator, with blocks known by their preorder numbers.
fn immediate_dominators(cfg: &Cfg) -> Vec<u32> {
    let count = cfg.preorder.len() as u32;
    let mut numbers: Vec<u32> = vec![0; cfg.block_count()];
    for (number, (block, _)) in cfg.preorder.iter().enumerate() {
        numbers[block.index()] = number as u32;
    }
    let mut parents: Vec<u32> = cfg.preorder.iter().map(|&(_, parent)| parent).collect();
    let mut semi: Vec<u32> = (0..count).collect();
    let mut forest = Forest { ancestors: parents.clone(), lowest: semi.clone(), path: Vec::new() };
    for number in (1..count).rev() {
        let sources = cfg.predecessors(cfg.preorder[number as usize].0).iter().filter(|&&from| cfg.is_reachable(from));
        let lowest: u32 = sources.map(|from| forest.lowest_above(numbers[from.index()], number)).fold(number, u32::min);
        semi[number as usize] = lowest;
        forest.lowest[number as usize] = lowest;
    }
    climb_to_semidominators(&mut parents, &semi, forest);
    parents
}

/// Makes each parent the nearest ancestor that is not below the semidominator. Each node also has a far ancestor, at
/// the distances of a skew-binary list, so that a climb takes logarithmic time.
fn climb_to_semidominators(parents: &mut [u32], semi: &[u32], spare: Forest) {
    let Forest { ancestors: mut far, lowest: mut depths, .. } = spare;
    for number in 1..parents.len() {
        let mut above = parents[number] as usize;
        while above > semi[number] as usize {
            above = if far[above] > semi[number] { far[above] } else { parents[above] } as usize;
        }
        let (first, second) = (far[above] as usize, far[far[above] as usize] as usize);
        let is_even: bool = depths[above] - depths[first] == depths[first] - depths[second];
        (parents[number], far[number]) = (above as u32, if is_even { second } else { above } as u32);
        depths[number] = depths[above] + 1;
    }
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    ancestors: Vec<u32>,
    /// The lowest semidominator from a node up to, but not including, its ancestor.
    lowest: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// The lowest semidominator of `node` and its ancestors that are numbered above `current`.
    fn lowest_above(&mut self, node: u32, current: u32) -> u32 {
        let mut top: u32 = node;
        while self.ancestors[top as usize] > current {
            self.path.push(top);
            top = self.ancestors[top as usize];
        }
        while let Some(below) = self.path.pop() {
            self.lowest[below as usize] = self.lowest[below as usize].min(self.lowest[top as usize]);
            self.ancestors[below as usize] = self.ancestors[top as usize];
            top = below;
        }
        self.lowest[node as usize]
    }
}
