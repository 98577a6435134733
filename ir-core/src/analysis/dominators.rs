//! The dominator tree. Close to linear time; queries are constant.
//!
//! Most graphs need one round of Cooper, Harvey and Kennedy's method. Any that would need more, or much time, go to the
//! Semi-NCA algorithm of Georgiadis and Tarjan.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use smallvec::SmallVec;

use super::Cfg;
use crate::Block;

/// The steps up the tree that the quick method may take, for each block.
const STEPS_PER_BLOCK: usize = 16;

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
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        Self::of_reducible(cfg).unwrap_or_else(|| {
            let mut nodes: Vec<Node> = vec![Node::default(); cfg.block_count()];
            for (&(block, _), parent) in cfg.preorder.iter().zip(immediate_dominators(cfg)).skip(1) {
                nodes[block.index()].parent = cfg.preorder[parent as usize].0.into();
            }
            Self::from_parents(nodes, cfg.reverse_postorder())
        })
    }

    /// The tree of the graph without its retreating edges, which is right if each of those goes to a dominator.
    fn of_reducible(cfg: &Cfg) -> Option<Self> {
        let order: &[Block] = cfg.reverse_postorder();
        let mut nodes: Vec<Node> = vec![Node::default(); cfg.block_count()];
        let mut retreating: SmallVec<[(Block, Block); 16]> = SmallVec::new();
        let mut steps_left: usize = STEPS_PER_BLOCK * order.len();
        for (&block, position) in order.iter().zip(0..).skip(1) {
            let mut common: Option<Block> = None;
            for &source in cfg.predecessors(block) {
                if cfg.position(source) >= position {
                    retreating.push((source, block));
                    continue;
                }
                let (mut first, mut second): (Block, Block) = (common.unwrap_or(source), source);
                while first != second {
                    let later: &mut Block =
                        if cfg.position(first) > cfg.position(second) { &mut first } else { &mut second };
                    *later = nodes[later.index()].parent.expand()?;
                    steps_left = steps_left.checked_sub(1)?;
                }
                common = Some(first);
            }
            nodes[block.index()].parent = common.into();
        }
        Some(Self::from_parents(nodes, order))
            .filter(|tree| retreating.iter().all(|&(from, to)| tree.dominates(to, from)))
    }

    /// Numbers a tree so that the children of a block are in `order`, which is reverse postorder.
    fn from_parents(mut nodes: Vec<Node>, order: &[Block]) -> Self {
        for block in order.iter().rev() {
            nodes[block.index()].size += 1;
            if let Some(parent) = nodes[block.index()].parent.expand() {
                // For now `first` counts the blocks of the later siblings.
                nodes[block.index()].first = nodes[parent.index()].size;
                nodes[parent.index()].size += nodes[block.index()].size;
            }
        }
        let mut preorder: Vec<Block> = order.to_vec();
        for &block in order {
            if let Some(parent) = nodes[block.index()].parent.expand().map(|parent| nodes[parent.index()]) {
                let node: &mut Node = &mut nodes[block.index()];
                (node.first, node.depth) = (parent.first + parent.size - node.first - node.size, parent.depth + 1);
                preorder[node.first as usize] = block;
            }
        }
        Self { nodes, preorder }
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
