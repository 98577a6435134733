//! Estimates how often each block runs, after Wu and Larus.
//!
//! Each edge gets a probability from `!prof` metadata or from rules of thumb: paths that end in `unreachable` or an
//! exception are cold, loops tend to go on, and equality tends to fail. Each loop's trip count follows from those,
//! inner loops first, and one last pass spreads the entry's frequency over the function.

use ir_core::analysis::{Cfg, Dominators, Loop, Loops};
use ir_core::{AttrKind, Block, Body, EntityRef, Inst, IntPredicate, KnownAttachment, Md, Module, Op, Value};

const COLD_WEIGHT: f32 = 1.0 / 4096.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 16.0;
const EQUAL_WEIGHT: f32 = 0.6;
/// An edge with less than this probability leads to cold code.
const COLD_PROBABILITY: f32 = 1.0 / 1000.0;
const MAX_TRIP_COUNT: f32 = 32.0;
/// Loops nested deeper than this count as running once, which bounds the time and the numbers.
const MAX_LOOP_DEPTH: u32 = 10;
/// A cycle with several entries has no trip count, so frequency is passed round it this many times.
const IRREDUCIBLE_SWEEPS: usize = 12;
/// In a loop of more blocks, a constant is seldom used often enough to be worth a register.
const MAX_BLOCKS_FOR_CONSTANTS: usize = 24;
const MIN_FREQUENCY: f32 = 1e-7;

#[derive(Clone, Copy, Default)]
struct Estimate {
    frequency: f32,
    /// What has flowed in since the block was last visited.
    arriving: f32,
    /// For a loop's header, how often it runs each time the loop is entered.
    trip_count: f32,
    /// Where its edges' probabilities begin.
    first_edge: u32,
    /// Every path from here is cold.
    leads_to_cold: bool,
    /// Some path to here is not cold.
    is_warm: bool,
}

/// The estimated behaviour of one function. Without an estimate, every block runs once.
#[derive(Default)]
pub(crate) struct Profile {
    blocks: Vec<Estimate>,
    probabilities: Vec<f32>,
    /// For each block in a loop, the block before that loop where its constants are best made.
    constant_homes: Vec<Option<Block>>,
}

impl Profile {
    /// Drops the estimate.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.probabilities.clear();
        self.constant_homes.clear();
    }

    pub fn frequency(&self, block: Block) -> f32 {
        self.blocks.get(block.index()).map_or(1.0, |estimate| estimate.frequency.max(MIN_FREQUENCY))
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|estimate| !estimate.is_warm)
    }

    /// The chance that `block` goes on to its successor at `index`.
    pub fn probability(&self, block: Block, index: usize) -> f32 {
        self.blocks.get(block.index()).map_or(0.5, |estimate| self.probabilities[estimate.first_edge as usize + index])
    }

    /// A block that dominates `block` and runs much less often, if `block` is in a loop.
    pub fn constant_home(&self, block: Block) -> Option<Block> {
        self.constant_homes.get(block.index()).copied().flatten()
    }

    pub fn estimate(&mut self, module: &Module, body: &Body, cfg: &Cfg) {
        self.clear();
        let order: &[Block] = cfg.reverse_postorder();
        if order.len() == 1 {
            return;
        }
        let retreats = |&from: &Block| body.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from));
        let dominators: Option<Dominators> = order.iter().any(retreats).then(|| Dominators::new(cfg));
        let loops: Option<Loops> = dominators.as_ref().map(|dominators| Loops::new(cfg, dominators));
        self.blocks.resize(body.block_count(), Estimate { trip_count: 1.0, ..Estimate::default() });
        for &block in order.iter().rev() {
            self.weigh_edges(module, body, loops.as_ref(), block);
        }
        self.mark_warm_blocks(body, order);
        let graph = Graph { body, cfg, loops: loops.as_ref() };
        if let Some(loops) = &loops {
            loops.all().for_each(|current| self.count_trips(graph, loops, current));
        }
        for _ in 0..IRREDUCIBLE_SWEEPS {
            if !self.spread(graph, order, None).is_irreducible {
                break;
            }
        }
        if let (Some(dominators), Some(loops)) = (&dominators, &loops) {
            self.find_constant_homes(order, dominators, loops);
        }
    }

    /// Sets the probabilities of a block's edges. Its successors must be done, except along back edges.
    fn weigh_edges(&mut self, module: &Module, body: &Body, loops: Option<&Loops>, block: Block) {
        let (terminator, successors) = (body.terminator(block), body.successors(block));
        let first_edge: usize = self.probabilities.len();
        let is_cold = |to: &Block| self.blocks[to.index()].leads_to_cold;
        let leads_to_cold: bool = (successors.iter().all(is_cold) && body[terminator].op != Op::Ret)
            || body.is_pad(block)
            || body[block].insts.iter().any(|&inst| is_cold_call(module, body, inst));
        if let Some(weights) = branch_weights(module, body, terminator) {
            let weight = |&weight: &Md| module.context.md_unsigned(weight).unwrap_or(0) as f32 + COLD_WEIGHT;
            self.probabilities.extend(weights.iter().map(weight));
        } else {
            let innermost: Option<(&Loops, Loop)> = loops.and_then(|loops| Some((loops, loops.innermost(block)?)));
            let unlikely: Option<usize> = edge_for_equality(module, body, terminator);
            self.probabilities.extend(successors.iter().enumerate().map(|(index, to)| match innermost {
                _ if self.blocks[to.index()].leads_to_cold => COLD_WEIGHT,
                Some((loops, innermost)) if !loops.contains(innermost, *to) => LOOP_EXIT_WEIGHT,
                _ if unlikely == Some(index) => EQUAL_WEIGHT,
                _ => 1.0,
            }));
        }
        let weights: &mut [f32] = &mut self.probabilities[first_edge..];
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let estimate: &mut Estimate = &mut self.blocks[block.index()];
        (estimate.first_edge, estimate.leads_to_cold) = (first_edge as u32, leads_to_cold);
    }

    fn mark_warm_blocks(&mut self, body: &Body, order: &[Block]) {
        self.blocks[order[0].index()].is_warm = true;
        for &block in order {
            let successors: &[Block] = body.successors(block);
            for (index, to) in successors.iter().enumerate() {
                let is_likely: bool =
                    self.probability(block, index) * successors.len() as f32 >= 2.0 * COLD_PROBABILITY;
                self.blocks[to.index()].is_warm |= self.blocks[block.index()].is_warm && is_likely;
            }
        }
    }

    fn count_trips(&mut self, graph: Graph<'_>, loops: &Loops, current: Loop) {
        let header: Block = loops.header(current);
        if loops.depth(header) > MAX_LOOP_DEPTH {
            return;
        }
        let mut order: Vec<Block> = loops.blocks(current).to_vec();
        order.sort_by_key(|&block| graph.cfg.position(block));
        let returning: f32 = self.spread(graph, &order, Some(current)).returning;
        order.iter().for_each(|block| self.blocks[block.index()].arriving = 0.0);
        self.blocks[header.index()].trip_count = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIP_COUNT);
    }

    /// Sends one unit of frequency from the first of `order` through the others, staying `within` a loop if given.
    fn spread(&mut self, graph: Graph<'_>, order: &[Block], within: Option<Loop>) -> Flow {
        let mut flow = Flow { returning: 0.0, is_irreducible: false };
        self.blocks[order[0].index()].arriving = 1.0;
        for &block in order {
            let estimate: &mut Estimate = &mut self.blocks[block.index()];
            let frequency: f32 = std::mem::take(&mut estimate.arriving) * estimate.trip_count;
            estimate.frequency = frequency;
            for (index, &to) in graph.body.successors(block).iter().enumerate() {
                let amount: f32 = frequency * self.probability(block, index);
                let retreats: bool = graph.cfg.position(to) <= graph.cfg.position(block);
                if to == order[0] {
                    flow.returning += amount;
                } else if !(retreats && graph.is_back_edge(block, to)) && graph.is_within(within, to) {
                    self.blocks[to.index()].arriving += amount;
                    flow.is_irreducible |= retreats;
                }
            }
        }
        flow
    }

    fn find_constant_homes(&mut self, order: &[Block], dominators: &Dominators, loops: &Loops) {
        self.constant_homes.resize(self.blocks.len(), None);
        for &block in order {
            let small: Option<Loop> =
                loops.innermost(block).filter(|&inner| loops.blocks(inner).len() <= MAX_BLOCKS_FOR_CONSTANTS);
            let home: Option<Block> = small.and_then(|innermost| dominators.parent(loops.header(innermost)));
            self.constant_homes[block.index()] =
                home.filter(|&home| self.frequency(block) > 2.0 * self.frequency(home));
        }
    }
}

/// What one spreading of frequency found.
struct Flow {
    /// How much came back to the first block.
    returning: f32,
    is_irreducible: bool,
}

#[derive(Clone, Copy)]
struct Graph<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    loops: Option<&'a Loops>,
}

impl Graph<'_> {
    fn is_back_edge(self, from: Block, to: Block) -> bool {
        self.loops.is_some_and(|loops| loops.is_header(to) && self.is_within(loops.innermost(to), from))
    }

    fn is_within(self, outer: Option<Loop>, block: Block) -> bool {
        self.loops.zip(outer).is_none_or(|(loops, outer)| loops.contains(outer, block))
    }
}

#[inline]
fn is_cold_call(module: &Module, body: &Body, inst: Inst) -> bool {
    module.call_attrs(body, inst).is_some_and(|call| call.has(AttrKind::Cold))
}

/// The weights that `!prof` gives a terminator's edges.
fn branch_weights<'a>(module: &'a Module, body: &Body, terminator: Inst) -> Option<&'a [Md]> {
    let context = &module.context;
    let node: Md = context.attachment(body.notes(terminator).attachments, KnownAttachment::Prof)?;
    let (&name, rest) = context.md_fields(node).split_first()?;
    let weights: &[Md] = &rest[rest.iter().take_while(|field| field.as_string().is_some()).count()..];
    (context.md_bytes(name)? == b"branch_weights" && weights.len() == body.targets(terminator).len()).then_some(weights)
}

/// The edge that a branch takes if a pointer is null, a number equals a constant, or a number is negative.
fn edge_for_equality(module: &Module, body: &Body, terminator: Inst) -> Option<usize> {
    let condition: Inst = body.operands(terminator).first().filter(|_| body[terminator].op == Op::Br)?.as_inst()?;
    let Op::ICmp(predicate) = body[condition].op else { return None };
    let right: Value = body.operands(condition)[1];
    let is_telling: bool = right.is_constant() || body.value_type(&module.context, right).is_ptr();
    match predicate {
        IntPredicate::Eq if is_telling => Some(0),
        IntPredicate::Ne if is_telling => Some(1),
        IntPredicate::Slt if module.context.is_zero(right) => Some(0),
        _ => None,
    }
}
