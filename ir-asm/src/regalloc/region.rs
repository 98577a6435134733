//! Decides where a split value is, at each block boundary: in which register, or in its slot.
//!
//! Boundaries that an edge connects must agree, and form a *bundle*. For each bundle and register, two chances are
//! estimated from block frequencies: that control came from a use of the value without passing a point where the
//! register is taken, and that it goes on to one in the same way. Keeping the value in the register there costs a load
//! for each arrival that fails the first, and keeping it in memory costs one for each departure that meets the second.
//! So the register wins where the two chances add up to more than one. All sixteen registers are tried at once.

use ir_core::{Block, EntityRef};
use wide::{f32x4, i32x4};

use super::END;
use crate::mir::Function;

/// A number for each register of a bank.
type Lanes = [f32x4; 4];

/// How much a register must gain over memory, so that ties go to memory and leave it free.
const MARGIN: f32 = 0.02;
/// A register that gains at least this share of the best one's gain is as good.
const NEARLY_BEST: f32 = 0.9;

/// The two ends of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Entry,
    Exit,
}

/// A block in which the value is live.
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveBlock {
    pub block: Block,
    pub frequency: f32,
    /// For each side, whether the value is live there.
    pub live: [bool; 2],
    /// For each side, the registers that are free from there to the nearest occurrence, or through the whole block.
    pub free: [u16; 2],
    /// The registers that are free across the terminator, and so can be loaded just before it.
    pub loadable: u16,
    /// Its occurrences are this part of the splitter's list.
    pub sites: (u32, u32),
}

impl LiveBlock {
    pub fn has_sites(&self) -> bool {
        self.sites.0 < self.sites.1
    }
}

/// A bundle that the value is live in.
#[derive(Clone, Copy)]
struct Node {
    bundle: u32,
    /// For the blocks that have this node on each side, their summed frequency, and that times their chance.
    flow: [f32; 2],
    chance: [Lanes; 2],
    /// For each side, whether some block has used the chance.
    was_read: [bool; 2],
    /// The registers that it may be in; none means memory.
    registers: u16,
    /// The node whose register it shares, or itself.
    leader: u32,
}

/// The bundles of one function, and working memory for one value at a time.
#[derive(Default)]
pub(super) struct Regions {
    /// A union-find forest over `2 * block + side`. Empty until the function's first split.
    bundles: Vec<u32>,
    node_of_bundle: Vec<u32>,
    nodes: Vec<Node>,
    /// For each live block, its nodes, and what it last added to one's chance.
    block_nodes: Vec<[u32; 2]>,
    contributions: Vec<Lanes>,
    links: Vec<u32>,
}

impl Regions {
    /// Forgets the last function's bundles.
    pub fn reset(&mut self) {
        self.bundles.clear();
    }

    /// Works out the place of a value that is live in `blocks`, which are in order; see [`Self::register_at`].
    /// `choose` picks one register from a mask.
    pub fn solve(&mut self, function: &Function, blocks: &[LiveBlock], mut choose: impl FnMut(u16) -> u32) {
        if self.bundles.is_empty() {
            self.find_bundles(function);
        }
        self.make_nodes(blocks);
        self.estimate(blocks, Side::Exit, 0..blocks.len());
        self.estimate(blocks, Side::Entry, (0..blocks.len()).rev());
        self.nodes.iter_mut().for_each(Node::keep_gainful_registers);
        self.agree_on_registers(blocks);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            self.node_of_bundle[node.bundle as usize] = END;
            if node.leader == index as u32 && node.registers != 0 {
                node.registers = 1 << choose(node.registers);
            }
        }
    }

    /// The register that the value is in on one side of the live block at `index`.
    #[inline]
    pub fn register_at(&mut self, index: usize, side: Side) -> Option<u32> {
        let node: u32 = Some(self.block_nodes[index][side as usize]).filter(|&node| node != END)?;
        let leader: u32 = self.leader(node);
        Some(self.nodes[leader as usize].registers).filter(|&mask| mask != 0).map(u16::trailing_zeros)
    }

    fn find_bundles(&mut self, function: &Function) {
        self.bundles.extend(0..2 * function.blocks.len() as u32);
        self.node_of_bundle.clear();
        self.node_of_bundle.resize(self.bundles.len(), END);
        for from in function.blocks.keys() {
            for &to in function.successors(from) {
                let (exit, entry) = (self.bundle(from, Side::Exit), self.bundle(to, Side::Entry));
                self.bundles[exit.max(entry) as usize] = exit.min(entry);
            }
        }
        // A parent comes before its children, so one pass points each side at its root.
        for side in 0..self.bundles.len() {
            self.bundles[side] = self.bundles[self.bundles[side] as usize];
        }
    }

    fn bundle(&mut self, block: Block, side: Side) -> u32 {
        let mut current: usize = 2 * block.index() + side as usize;
        while self.bundles[current] as usize != current {
            self.bundles[current] = self.bundles[self.bundles[current] as usize];
            current = self.bundles[current] as usize;
        }
        current as u32
    }

    fn make_nodes(&mut self, blocks: &[LiveBlock]) {
        self.nodes.clear();
        self.block_nodes.clear();
        for block in blocks {
            let mut node = |side: Side| if block.live[side as usize] { self.node(block.block, side) } else { END };
            let nodes: [u32; 2] = [node(Side::Entry), node(Side::Exit)];
            if let Some(exit) = self.nodes.get_mut(nodes[Side::Exit as usize] as usize) {
                exit.registers &= block.loadable;
            }
            self.block_nodes.push(nodes);
        }
    }

    #[inline]
    fn node(&mut self, block: Block, side: Side) -> u32 {
        let bundle: u32 = self.bundles[2 * block.index() + side as usize];
        if self.node_of_bundle[bundle as usize] == END {
            let leader = self.nodes.len() as u32;
            self.node_of_bundle[bundle as usize] = leader;
            self.nodes.push(Node {
                bundle,
                flow: [0.0; 2],
                chance: [[f32x4::ZERO; 4]; 2],
                was_read: [false; 2],
                registers: u16::MAX,
                leader,
            });
        }
        self.node_of_bundle[bundle as usize]
    }

    /// Sums, for each node, the chance of a free path to an occurrence through the blocks that have it on `side`.
    fn estimate(&mut self, blocks: &[LiveBlock], side: Side, order: impl Iterator<Item = usize> + Clone) {
        let (near, far) = (side as usize, 1 - side as usize);
        self.contributions.clear();
        self.contributions.resize(blocks.len(), [f32x4::ZERO; 4]);
        let mut has_cycle: bool = false;
        for index in order.clone().filter(|&index| blocks[index].live[near]) {
            let nodes: [u32; 2] = self.block_nodes[index];
            if let Some(beyond) = self.nodes.get_mut(nodes[far] as usize) {
                beyond.was_read[near] = true;
            }
            self.contribute(&blocks[index], index, side);
            let node: &mut Node = &mut self.nodes[nodes[near] as usize];
            node.flow[near] += blocks[index].frequency;
            has_cycle |= node.was_read[near];
        }
        // That sweep ignored back edges. One more is close enough for the loops that they close.
        if has_cycle {
            let passes_on = |&index: &usize| blocks[index].live[near] && !blocks[index].has_sites();
            order.filter(passes_on).for_each(|index| self.contribute(&blocks[index], index, side));
        }
    }

    /// Brings up to date what the live block at `index` adds to the chance of its node on `side`.
    #[inline]
    fn contribute(&mut self, block: &LiveBlock, index: usize, side: Side) {
        let (near, nodes) = (side as usize, self.block_nodes[index]);
        let (scale, beyond): (f32, &Lanes) = match self.nodes.get(nodes[1 - near] as usize) {
            _ if block.free[near] == 0 => return,
            _ if block.has_sites() => (block.frequency, &[f32x4::ONE; 4]),
            Some(node) if node.flow[near] > 0.0 => (block.frequency / node.flow[near], &node.chance[near]),
            _ => return,
        };
        let free: Lanes = lanes_of(block.free[near]);
        let new: Lanes = std::array::from_fn(|part| (beyond[part] * scale) & free[part]);
        let old: Lanes = std::mem::replace(&mut self.contributions[index], new);
        let sum: &mut Lanes = &mut self.nodes[nodes[near] as usize].chance[near];
        *sum = std::array::from_fn(|part| sum[part] + (new[part] - old[part]));
    }

    /// Makes the two sides of a block share a register where they can, hottest blocks first.
    fn agree_on_registers(&mut self, blocks: &[LiveBlock]) {
        let mut links: Vec<u32> = std::mem::take(&mut self.links);
        let has_register = |&node: &u32| self.nodes.get(node as usize).is_some_and(|node| node.registers != 0);
        links.clear();
        links.extend(
            (0..blocks.len() as u32).filter(|&index| self.block_nodes[index as usize].iter().all(has_register)),
        );
        links.sort_unstable_by_key(|&index| (!blocks[index as usize].frequency.to_bits(), index));
        for &index in &links {
            let [entry, exit] = self.block_nodes[index as usize].map(|node| self.leader(node) as usize);
            let [free_in, free_out] = blocks[index as usize].free;
            let common: u16 = self.nodes[entry].registers & self.nodes[exit].registers;
            if common != 0 {
                // Better still is a register that the block lets through.
                let through: u16 = common & free_in & free_out;
                self.nodes[entry].registers = if through != 0 { through } else { common };
                self.nodes[exit].leader = entry as u32;
            }
        }
        self.links = links;
    }

    fn leader(&mut self, mut node: u32) -> u32 {
        while self.nodes[node as usize].leader != node {
            self.nodes[node as usize].leader = self.nodes[self.nodes[node as usize].leader as usize].leader;
            node = self.nodes[node as usize].leader;
        }
        node
    }
}

/// All ones for the registers in `mask`, and zeros for the others.
#[inline]
fn lanes_of(mask: u16) -> Lanes {
    let mask = i32x4::splat(mask.into());
    std::array::from_fn(|quarter| {
        let bits = i32x4::from_array([1, 2, 4, 8].map(|bit: i32| bit << (4 * quarter)));
        bytemuck::cast((mask & bits).simd_eq(bits))
    })
}

impl Node {
    fn keep_gainful_registers(&mut self) {
        let [entry, exit]: [f32; 2] = self.flow.map(|flow| if flow > 0.0 { flow.recip() } else { 0.0 });
        let (allowed, [from, to]): (Lanes, &[Lanes; 2]) = (lanes_of(self.registers), &self.chance);
        let gains: Lanes = std::array::from_fn(|part| (from[part] * entry + to[part] * exit - 1.0) & allowed[part]);
        let best: [f32; 4] = gains.into_iter().fold(f32x4::ZERO, f32x4::fast_max).to_array();
        let best: f32 = best.into_iter().fold(0.0, |best, gain| if gain > best { gain } else { best });
        let enough = f32x4::splat(MARGIN.max(best * NEARLY_BEST));
        self.registers = gains.iter().rev().fold(0, |mask, gain| mask << 4 | gain.simd_ge(enough).to_bitmask() as u16);
    }
}
