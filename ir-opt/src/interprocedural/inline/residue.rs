//! What is left of a callee once the arguments of one call site are known.
//!
//! One walk in reverse postorder folds instructions, follows only the edges that can be taken, and adds up the cost of
//! the rest. The cost model reads the total and the copier reads the details, so they agree. The walk stops at a limit
//! on the cost, and touches only what it visits, so a large callee does not make a call site slow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ir_core::analysis::Cfg;
use ir_core::{
    AttrKind, Block, Body, Constant, EntityRef, Global, Inst, Intrinsic, Module, Op, Type, Value, ValueKind, fold,
};
use smallvec::SmallVec;

use super::cost::{self, INSTRUCTION};

/// An `alloca` whose size turns out to be constant goes to the caller's frame only up to this size.
const MAX_FOLDED_ALLOCA_BYTES: u64 = 65_536;
/// Folded instructions are free, but only this many are visited for each one that the limit would pay for.
const VISITS_PER_PAID_INSTRUCTION: i64 = 16;
const MIN_VISITS: i64 = 500;

/// What is known of an argument or an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Fact {
    #[default]
    Unknown,
    Constant(Constant),
    /// An address at a constant offset in the caller's `alloca` that is passed as this argument.
    Local(u32),
}

/// The totals of a walk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Estimate {
    pub cost: i64,
    /// How many instructions would be copied.
    pub size: usize,
    pub frame_bytes: u64,
    /// The walk stopped at its limit, so the totals are too low.
    pub is_cut_short: bool,
    /// It has an instruction or a branch that folds.
    pub folds: bool,
    pub has_branches: bool,
    pub has_dynamic_alloca: bool,
    /// It has a `noduplicate` call.
    pub forbids_copies: bool,
    pub calls_itself: bool,
    /// The result, if it is always the same and nothing else happens. Poison for `void`.
    pub constant: Option<Constant>,
}

/// A callee as one walk sees it.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub module: &'a Module,
    pub function: Option<Global>,
    pub body: &'a Body,
    pub cfg: &'a Cfg,
}

/// How a block is entered and left.
#[derive(Clone, Copy, Default)]
struct Flow {
    is_live: bool,
    /// The number of live edges into it.
    entries: u32,
    /// The only target that its terminator can take, if it has been folded.
    taken: Option<Block>,
}

/// How much a walk finds out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Depth {
    /// Only the blocks and edges, of a callee in which nothing folds.
    Blocks,
    Folding,
    #[default]
    Costs,
}

/// Why a walk ended early.
enum Stop {
    TooCostly,
    /// A block became live after its turn, which only a cycle with several entries can cause.
    OutOfOrder,
}

#[derive(Default)]
pub(super) struct Residue {
    facts: Vec<Fact>,
    /// The instructions that have a fact.
    known: Vec<Inst>,
    flows: Vec<Flow>,
    /// The live blocks in the order of their visits, then those that wait for one.
    live: Vec<Block>,
    waiting: BinaryHeap<Reverse<(u32, Block)>>,
    /// For each argument, the cost of the accesses that go away if its `alloca` is promoted. `None` once it escapes.
    savings: Vec<Option<i64>>,
    estimate: Estimate,
    /// What all returns so far give, or `Some(None)` if they differ or something has an effect.
    result: Option<Option<Constant>>,
    folds_branches: bool,
    depth: Depth,
    has_locals: bool,
}

impl Residue {
    /// Walks all that is live, without working out the cost. `general` is the estimate for unknown arguments.
    pub fn prepare_copy(&mut self, callee: Callee<'_>, arguments: &[Fact], general: Estimate) -> Estimate {
        let is_as_general: bool = arguments.iter().all(|&fact| fact == Fact::Unknown) && !general.is_cut_short;
        self.depth = if is_as_general && !general.folds { Depth::Blocks } else { Depth::Folding };
        let estimate: Estimate = self.walk(callee, arguments, i64::MAX);
        if std::mem::take(&mut self.depth) == Depth::Blocks { general } else { estimate }
    }

    /// Walks the callee for these arguments, until the cost passes `limit`.
    pub fn walk(&mut self, callee: Callee<'_>, arguments: &[Fact], limit: i64) -> Estimate {
        self.folds_branches = true;
        loop {
            self.reset(callee.body, arguments);
            match self.visit_blocks(callee, limit) {
                Ok(()) => return Estimate { constant: self.result.flatten(), ..self.estimate },
                Err(Stop::TooCostly) => {
                    return Estimate { cost: self.estimate.cost.max(limit + 1), is_cut_short: true, ..self.estimate };
                }
                Err(Stop::OutOfOrder) => self.folds_branches = false,
            }
        }
    }

    /// The live blocks, each after its dominators.
    pub fn live_blocks(&self) -> &[Block] {
        &self.live
    }

    /// The constant that a value of the callee has become.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant> {
        if let Fact::Constant(constant) = self.fact(value) { Some(constant) } else { None }
    }

    /// The number of live edges into a block.
    pub fn entries(&self, block: Block) -> u32 {
        self.flows[block.index()].entries
    }

    /// The one target that is left of a live block's conditional terminator.
    pub fn taken(&self, block: Block) -> Option<Block> {
        self.flows[block.index()].taken
    }

    /// Whether control can pass from a visited block to its successor `to`.
    pub fn is_edge_live(&self, from: Block, to: Block) -> bool {
        let Flow { is_live, taken, .. } = self.flows[from.index()];
        is_live && taken.is_none_or(|taken| taken == to)
    }

    /// The size of an `alloca` in `block`, if it can go to the caller's entry block.
    pub fn static_size(&self, callee: Callee<'_>, block: Block, alloca: Inst) -> Option<u64> {
        let Op::Alloca(ty, allocation) = callee.body[alloca].op else { return None };
        let (context, count) = (&callee.module.context, callee.body.operands(alloca)[0]);
        // The size of a scalable type is not known, but it is the same throughout a run.
        let bytes: u64 = context.size_of(ty).unwrap_or(0).saturating_mul(context.as_unsigned(self.constant(count)?)?);
        let fits: bool = count.is_constant() || bytes <= MAX_FOLDED_ALLOCA_BYTES;
        (fits && block == callee.body.entry() && !allocation.inalloca).then_some(bytes)
    }

    fn reset(&mut self, body: &Body, arguments: &[Fact]) {
        self.known.drain(..).for_each(|inst| self.facts[inst.index()] = Fact::Unknown);
        self.live.extend(self.waiting.drain().map(|Reverse((_, block))| block));
        self.live.drain(..).for_each(|block| self.flows[block.index()] = Flow::default());
        self.facts.resize(self.facts.len().max(body.inst_count()), Fact::Unknown);
        self.flows.resize(self.flows.len().max(body.block_count()), Flow::default());
        self.has_locals = arguments.iter().any(|fact| matches!(fact, Fact::Local(_)));
        self.savings.clear();
        self.savings.resize(arguments.len(), Some(0));
        (self.estimate, self.result) = (Estimate::default(), None);
        body.params().zip(arguments).for_each(|(param, &fact)| self.learn(param, fact));
    }

    fn visit_blocks(&mut self, callee: Callee<'_>, limit: i64) -> Result<(), Stop> {
        let mut visits_left: i64 = (limit / INSTRUCTION).saturating_mul(VISITS_PER_PAID_INSTRUCTION).max(MIN_VISITS);
        self.make_live(callee.cfg, callee.body.entry());
        while let Some(Reverse((_, block))) = self.waiting.pop() {
            self.live.push(block);
            for &inst in if self.depth == Depth::Blocks { &[][..] } else { &callee.body[block].insts } {
                visits_left -= 1 + callee.body.operands(inst).len() as i64 / 8;
                if self.estimate.cost > limit || visits_left < 0 {
                    return Err(Stop::TooCostly);
                }
                self.visit(callee, block, inst);
            }
            self.follow_edges(callee, block)?;
        }
        Ok(())
    }

    fn visit(&mut self, callee: Callee<'_>, block: Block, inst: Inst) {
        let Callee { module, body, .. } = callee;
        let (op, operands): (Op, &[Value]) = (body[inst].op, body.operands(inst));
        if let Some(constant) = self.fold(callee, block, inst) {
            self.estimate.folds = true;
            return self.learn(inst, Fact::Constant(constant));
        }
        self.estimate.size += 1;
        match op {
            Op::Br | Op::Switch if !operands.is_empty() => {
                let selector: Option<Constant> = self.constant(operands[0]).filter(|_| self.folds_branches);
                self.flows[block.index()].taken = selector.and_then(|it| body.target_for(&module.context, inst, it));
                if self.taken(block).is_some() {
                    self.estimate.folds = true;
                    return;
                }
                self.estimate.has_branches = true;
            }
            Op::Br => {}
            Op::Ret => {
                let poison = || Some(module.context.poison(Type::I1));
                let value: Option<Constant> = operands.first().map_or_else(poison, |&value| self.constant(value));
                self.result = Some(value.filter(|_| self.result.is_none_or(|earlier| earlier == value)));
            }
            Op::GetElementPtr(_) if operands[1..].iter().all(|&index| self.constant(index).is_some()) => {
                // It folds into the addressing mode of its user.
                if let base @ Fact::Local(_) = self.fact(operands[0]) {
                    self.learn(inst, base);
                }
                return;
            }
            Op::Alloca(..) => match self.static_size(callee, block, inst) {
                Some(bytes) => self.estimate.frame_bytes = self.estimate.frame_bytes.saturating_add(bytes),
                None => self.estimate.has_dynamic_alloca = true,
            },
            _ if self.depth == Depth::Folding => return,
            _ => self.note_effects(callee, inst),
        }
        let price: i64 = cost::of_instruction(module, body, inst, |value| self.constant(value).is_some());
        if !self.accesses_local(callee, inst, price) {
            self.estimate.cost += price;
        }
    }

    fn note_effects(&mut self, Callee { module, body, function, .. }: Callee<'_>, inst: Inst) {
        if self.result != Some(None) && !module.is_removable(body, inst) {
            self.result = Some(None);
        }
        let Some(target) = body.callee(inst) else { return };
        if function.is_some() && self.constant(target).and_then(|it| module.context.as_global(it)) == function {
            self.estimate.calls_itself = true;
        }
        if module.call_attrs(body, inst).is_some_and(|call| call.has(AttrKind::NoDuplicate)) {
            self.estimate.forbids_copies = true;
        }
    }

    /// Whether an instruction goes away when the caller's `alloca` that it accesses is promoted. Any other use of such
    /// an `alloca` rules promotion out, so the accesses before it are paid for after all.
    fn accesses_local(&mut self, Callee { module, body, .. }: Callee<'_>, inst: Inst, price: i64) -> bool {
        if !self.has_locals {
            return false;
        }
        let mut is_saved: bool = false;
        for (index, &operand) in body.operands(inst).iter().enumerate() {
            let Fact::Local(argument) = self.fact(operand) else { continue };
            let keeps_promotable: bool = match body[inst].op {
                Op::Load(access) => access.is_plain(),
                Op::Store(access) => access.is_plain() && index == 1,
                Op::ICmp(_) => body.operands(inst).contains(&Constant::NULL.into()),
                _ => module.called_intrinsic(body, inst).is_some_and(|intrinsic| match intrinsic {
                    Intrinsic::MemCpy | Intrinsic::MemSet => self.constant(body.operands(inst)[2]).is_some(),
                    _ => cost::generates_no_code(intrinsic),
                }),
            };
            match &mut self.savings[argument as usize] {
                Some(saved) if keeps_promotable => {
                    *saved += if std::mem::replace(&mut is_saved, true) { 0 } else { price }
                }
                savings => self.estimate.cost += savings.take().unwrap_or(0),
            }
        }
        is_saved
    }

    #[inline]
    fn fold(&self, Callee { module, body, cfg, .. }: Callee<'_>, block: Block, inst: Inst) -> Option<Constant> {
        let data = body[inst];
        match data.op {
            Op::Phi => {
                // An edge from a later block may yet turn out to be live, and its value is not known yet.
                let is_later = |from: Block| cfg.is_reachable(from) && cfg.position(from) >= cfg.position(block);
                let mut inputs = body.pairs(inst).filter(|&(_, from)| is_later(from) || self.is_edge_live(from, block));
                let first: Constant = self.constant(inputs.next()?.0)?;
                inputs.all(|(value, _)| self.constant(value) == Some(first)).then_some(first)
            }
            Op::Select
                if let Some(condition @ (Constant::TRUE | Constant::FALSE)) = self.constant(body.operands(inst)[0]) =>
            {
                self.constant(body.operands(inst)[if condition == Constant::TRUE { 1 } else { 2 }])
            }
            _ if data.ty == Type::VOID || data.op.is_terminator() || matches!(data.op, Op::Alloca(..)) => None,
            _ => {
                let operands: &[Value] = body.operands(inst);
                if operands.is_empty() || operands.iter().any(|&operand| self.constant(operand).is_none()) {
                    return None;
                }
                let constants: SmallVec<[Constant; 4]> =
                    operands.iter().filter_map(|&operand| self.constant(operand)).collect();
                fold::fold(module, data.op, data.flags, data.ty, &constants)
            }
        }
    }

    fn follow_edges(&mut self, Callee { body, cfg, .. }: Callee<'_>, block: Block) -> Result<(), Stop> {
        let taken: Option<Block> = self.taken(block);
        for &target in if taken.is_some() { taken.as_slice() } else { body.successors(block) } {
            if cfg.position(target) <= cfg.position(block) {
                // A loop may never end, which is an effect.
                self.result = Some(None);
                if !self.flows[target.index()].is_live {
                    return Err(Stop::OutOfOrder);
                }
            }
            self.make_live(cfg, target);
            self.flows[target.index()].entries += 1;
        }
        Ok(())
    }

    fn make_live(&mut self, cfg: &Cfg, block: Block) {
        if !std::mem::replace(&mut self.flows[block.index()].is_live, true) {
            self.waiting.push(Reverse((cfg.position(block), block)));
        }
    }

    #[inline]
    fn fact(&self, value: Value) -> Fact {
        match value.kind() {
            ValueKind::Inst(inst) => self.facts[inst.index()],
            ValueKind::Constant(constant) => Fact::Constant(constant),
        }
    }

    fn learn(&mut self, inst: Inst, fact: Fact) {
        self.facts[inst.index()] = fact;
        self.known.push(inst);
    }
}
