//! The fixed point: which blocks can run, and a fact for each value.
//!
//! Instructions are evaluated in sweeps along an order in which operands come first, and only where something changed.
//! So a function without loops takes one sweep and needs no lists of users, and a phi with many inputs is evaluated
//! once per sweep, not once per input.

use ir_core::analysis::{Cfg, Dominators, Users};
use ir_core::{Block, Body, Constant, Context, EntityRef, HashSet, Inst, Module, Op, Type, Value, ValueKind};

use super::agenda::Agenda;
use super::guards::{Guards, Site};
use super::lattice::{Cell, Fact};
use crate::facts::Subject;
use crate::facts::range::{IntRange, range_bits};

/// A struct with more fields than this is one value, like an array.
const MAX_FIELDS: u64 = 16;
const NO_POSITION: u32 = u32::MAX;

/// How many facts describe a value of type `ty`: one for each field of a small struct, and otherwise one.
#[inline]
pub(crate) fn component_count(context: &Context, ty: Type) -> usize {
    field_count(context, ty).unwrap_or(1)
}

#[inline]
pub(super) fn field_count(context: &Context, ty: Type) -> Option<usize> {
    ty.is_struct()
        .then(|| context.member_count(ty))?
        .filter(|count| (1..=MAX_FIELDS).contains(count))
        .map(|count| count as usize)
}

/// The type of one component of a value of type `ty`.
#[inline]
pub(crate) fn component_type(context: &Context, ty: Type, component: usize) -> Type {
    field_count(context, ty).and_then(|_| context.member_type(ty, component as u64)).unwrap_or(ty)
}

/// The reachable instructions along the dominator tree.
#[derive(Default)]
pub(super) struct Order {
    insts: Vec<(Inst, Block)>,
    /// Each instruction's position and number of uses.
    by_inst: Vec<(u32, u32)>,
}

impl Order {
    pub fn iter(&self) -> impl Iterator<Item = (Inst, Block)> {
        self.insts.iter().copied()
    }

    #[inline]
    pub fn position(&self, inst: Inst) -> u32 {
        self.by_inst[inst.index()].0
    }

    #[inline]
    pub fn use_count(&self, inst: Inst) -> u32 {
        self.by_inst.get(inst.index()).map_or(0, |&(_, count)| count)
    }
}

/// The edges out of a block that can be taken.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Exits {
    #[default]
    None,
    Only(Block),
    /// Those in `listed_edges`.
    Listed,
    All,
}

/// What the solver has for each instruction besides its facts.
#[derive(Clone, Copy, Default)]
struct State {
    /// Where the cells of a struct's fields start; otherwise the cell has the instruction's own index.
    first_field: u32,
    /// The value that it is a copy of.
    original: Option<Value>,
    is_evaluated: bool,
    /// Its facts come from [`Solver::feed`].
    is_fed: bool,
}

#[derive(Default)]
pub(crate) struct Solver {
    pub(super) order: Order,
    pub(super) guards: Guards,
    cells: Vec<Cell>,
    states: Vec<State>,
    /// For each block, whether it can run, and its exits.
    blocks: Vec<(bool, Exits)>,
    listed_edges: HashSet<(Block, Block)>,
    users: Users,
    has_users: bool,
    agenda: Agenda,
    /// The calls, stores and returns that have been evaluated, for whoever set this to `Some`.
    pub observed: Option<Vec<Inst>>,
}

/// Running.
impl Solver {
    /// Forgets the last function, and takes `subject` to be unreached.
    pub fn prepare(&mut self, subject: Subject<'_>, cfg: &Cfg, dominators: &Dominators) {
        let (body, count): (&Body, usize) = (subject.body, subject.body.inst_count());
        reset(&mut self.cells, count, Cell::default());
        reset(&mut self.states, count, State::default());
        reset(&mut self.blocks, body.block_count(), (false, Exits::None));
        reset(&mut self.order.by_inst, count + 1, (NO_POSITION, 0));
        self.order.insts.clear();
        self.listed_edges.clear();
        self.has_users = false;
        body.params().for_each(|param| self.add_field_cells(subject, param));
        for &block in dominators.preorder() {
            for &inst in &body[block].insts {
                self.order.by_inst[inst.index()].0 = self.order.insts.len() as u32;
                self.order.insts.push((inst, block));
                self.add_field_cells(subject, inst);
                body.for_each_operand(inst, |used| self.order.by_inst[used.index_or(count)].1 += 1);
            }
        }
        self.order.by_inst.pop();
        self.agenda.reset(self.order.insts.len());
        self.guards.collect(subject, cfg, dominators, &self.order);
    }

    /// Says that the facts of a parameter, call or load will come from [`Self::feed`].
    pub fn expect_feed(&mut self, inst: Inst) {
        self.states[inst.index()].is_fed = true;
    }

    /// Takes in another possibility for a component of `inst`.
    pub fn feed(&mut self, subject: Subject<'_>, inst: Inst, component: usize, fact: Fact) {
        let fact: Fact = if fact == Fact::Varying { self.declared(subject, inst) } else { fact };
        let ty: Type = component_type(&subject.module.context, subject.body[inst].ty, component);
        let cell: usize = self.cell_index(inst, component);
        if self.cells[cell].merge(fact, subject.module, ty) && self.can_run(subject.body.entry()) {
            self.mark_users(subject.body, inst);
        }
    }

    /// Says that the function is called.
    pub fn start(&mut self, subject: Subject<'_>) {
        if !self.can_run(subject.body.entry()) {
            subject
                .body
                .params()
                .for_each(|param| self.update_value(subject, param, Site { position: 0, edge_to: None }));
            self.enter(subject.body, subject.body.entry());
        }
    }

    /// Evaluates until nothing changes.
    pub fn solve(&mut self, subject: Subject<'_>) {
        while let Some(position) = self.agenda.next() {
            let (inst, block): (Inst, Block) = self.order.insts[position as usize];
            let site = Site { position, edge_to: None };
            let op: Op = subject.body[inst].op;
            if subject.body[inst].ty != Type::VOID {
                self.update_value(subject, inst, site);
            }
            if op.is_terminator() {
                self.update_exits(subject, block, site);
            }
            if let Some(observed) = &mut self.observed
                && matches!(op, Op::Call(..) | Op::Invoke(_) | Op::Store(_) | Op::Ret)
            {
                observed.push(inst);
            }
        }
    }

    #[inline]
    fn add_field_cells(&mut self, subject: Subject<'_>, inst: Inst) {
        if let Some(count) = field_count(&subject.module.context, subject.body[inst].ty) {
            self.states[inst.index()].first_field = self.cells.len() as u32;
            self.cells.resize(self.cells.len() + count, Cell::default());
        }
    }

    fn update_value(&mut self, subject: Subject<'_>, inst: Inst, site: Site) {
        let Subject { module, body, .. } = subject;
        let State { is_evaluated, is_fed, original: old_original, .. } = self.states[inst.index()];
        if is_fed {
            return;
        }
        if !is_evaluated && !body[inst].ty.is_struct() {
            // Most values are evaluated only once, and then there is nothing to merge with.
            let (fact, original) = self.transfer(subject, inst, 0, site);
            self.cells[inst.index()] = Cell::first(fact, body[inst].op == Op::Phi);
            self.states[inst.index()] = State { original, is_evaluated: true, ..State::default() };
            return;
        }
        let mut changed: bool = false;
        let mut original: Option<Value> = None;
        let was_reached: bool = self.cells[self.cell_index(inst, 0)].fact != Fact::Unreached;
        for component in 0..component_count(&module.context, body[inst].ty) {
            let fact: Fact;
            (fact, original) = self.transfer(subject, inst, component, site);
            let (ty, index) =
                (component_type(&module.context, body[inst].ty, component), self.cell_index(inst, component));
            let cell: &mut Cell = &mut self.cells[index];
            changed |=
                if body[inst].op == Op::Phi { cell.widen(fact, module, ty) } else { cell.merge(fact, module, ty) };
        }
        // A copy that turns out to be of something else is given up, so that this ends.
        let is_kept: bool = !was_reached || original == old_original;
        let original: Option<Value> = original.filter(|_| is_kept && !body[inst].ty.is_struct());
        self.states[inst.index()].original = original;
        self.states[inst.index()].is_evaluated = true;
        // The first time, no user has been evaluated yet, or it is a phi whose edge is still to be found.
        if is_evaluated && (changed || original != old_original) {
            self.mark_users(body, inst);
        }
    }

    fn update_exits(&mut self, subject: Subject<'_>, block: Block, site: Site) {
        let Subject { module, body, .. } = subject;
        let terminator: Inst = body.terminator(block);
        let selector: Fact = match (body[terminator].op, body.operands(terminator)) {
            _ if self.exits(block) == Exits::All => return,
            (Op::Br | Op::Switch | Op::IndirectBr, &[selector, ..]) => self.fact_at(subject, selector, 0, site),
            _ => Fact::Varying,
        };
        match (selector, selector.as_constant().and_then(|known| body.target_for(&module.context, terminator, known))) {
            (Fact::Unreached, _) => {}
            // To branch on these is undefined.
            (Fact::Constant(selector), _) if module.context.is_undef_or_poison(selector) => {}
            (_, Some(target)) => self.take_edge(body, block, target),
            (Fact::Range(range), _) if body[terminator].op == Op::Switch => {
                let mut covered: u64 = 0;
                for (case, target) in body.pairs(terminator).skip(1) {
                    if module.context.as_unsigned(case).is_none_or(|case| range.contains(case)) {
                        self.take_edge(body, block, target);
                        covered += 1;
                    }
                }
                if covered <= range.span() {
                    self.take_edge(body, block, body.targets(terminator)[0]);
                }
            }
            _ => {
                self.blocks[block.index()].1 = Exits::All;
                body.targets(terminator).iter().for_each(|&target| self.enter(body, target));
            }
        }
    }

    fn take_edge(&mut self, body: &Body, from: Block, to: Block) {
        if self.can_take(from, to) {
            return;
        }
        if let Exits::Only(other) = self.exits(from) {
            self.listed_edges.insert((from, other));
        }
        self.blocks[from.index()].1 = if self.exits(from) == Exits::None {
            Exits::Only(to)
        } else {
            self.listed_edges.insert((from, to));
            Exits::Listed
        };
        self.enter(body, to);
    }

    /// Notes that there is a new way into a block.
    fn enter(&mut self, body: &Body, block: Block) {
        let is_known: bool = std::mem::replace(&mut self.blocks[block.index()].0, true);
        let count: usize = if is_known { body.phi_prefix(block).len() } else { body[block].insts.len() };
        let first: u32 = self.order.position(body[block].insts[0]);
        self.agenda.add_all(first..first + count as u32);
    }

    fn mark_users(&mut self, body: &Body, inst: Inst) {
        if !std::mem::replace(&mut self.has_users, true) {
            self.users.rebuild(body);
        }
        for &user in [inst].iter().chain(self.guards.dependents(inst)).flat_map(|&used| self.users.of(used)) {
            let position: u32 = self.order.position(user);
            if self.order.insts.get(position as usize).is_some_and(|&(_, block)| self.blocks[block.index()].0) {
                self.agenda.add_all(position..position + 1);
            }
        }
    }
}

/// Results.
impl Solver {
    #[inline]
    pub fn can_run(&self, block: Block) -> bool {
        self.blocks[block.index()].0
    }

    /// What is known about a component of a value wherever it is used.
    #[inline]
    pub fn fact(&self, context: &Context, value: Value, component: usize) -> Fact {
        match value.kind() {
            ValueKind::Inst(inst) => self.cells[self.cell_index(inst, component)].fact,
            ValueKind::Constant(constant) => constant_fact(context, constant, component),
        }
    }

    /// What is known about a component of a value where `user`, which is no phi, uses it.
    pub fn fact_for(&self, subject: Subject<'_>, value: Value, component: usize, user: Inst) -> Fact {
        self.fact_at(subject, value, component, Site { position: self.order.position(user), edge_to: None })
    }

    /// The constant that a value always is.
    pub fn constant(&self, context: &Context, inst: Inst, ty: Type) -> Option<Constant> {
        let component = |index: usize| self.fact(context, inst.into(), index).as_constant();
        match field_count(context, ty) {
            Some(count) => Some(context.aggregate(ty, &(0..count).map(component).collect::<Option<Vec<Constant>>>()?)),
            None => component(0),
        }
    }

    #[inline]
    pub(super) fn fact_at(&self, subject: Subject<'_>, value: Value, component: usize, site: Site) -> Fact {
        match (self.fact(&subject.module.context, value, component), value.as_inst()) {
            (Fact::OrUndef(constant), _) => Fact::Constant(constant),
            (fact @ (Fact::Range(_) | Fact::Varying), Some(inst)) if self.guards.has_any(value) => {
                self.narrow(subject, inst, fact, site)
            }
            (fact, _) => fact,
        }
    }

    fn narrow(&self, subject: Subject<'_>, inst: Inst, fact: Fact, site: Site) -> Fact {
        let (module, ty): (&Module, Type) = (subject.module, subject.body[inst].ty);
        let Some(bits) = range_bits(ty) else { return fact };
        let narrowed = self.guards.relations(inst, site).try_fold(fact.range(module, bits), |range, relation| {
            let other: Fact =
                Some(self.fact(&module.context, relation.other, 0)).filter(|&other| other != Fact::Unreached)?;
            range.intersection(IntRange::satisfying(relation.predicate, other.range(module, bits))?)
        });
        narrowed.map_or(Fact::Unreached, |range| Fact::from_range(&module.context, ty, range))
    }

    /// Whether an instruction has no result, or one that is neither a constant nor a copy.
    #[inline]
    pub(super) fn knows_nothing_of(&self, inst: Inst) -> bool {
        let State { first_field, original, .. } = self.states[inst.index()];
        first_field == 0 && original.is_none() && self.cells[inst.index()].fact.as_constant().is_none()
    }

    /// The value that `value` is a copy of, or else itself.
    #[inline]
    pub(super) fn original(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.states[inst.index()].original).unwrap_or(value)
    }

    pub(super) fn block_at(&self, site: Site) -> Block {
        self.order.insts[site.position as usize].1
    }

    pub(super) fn exits(&self, block: Block) -> Exits {
        self.blocks[block.index()].1
    }

    #[inline]
    pub(super) fn can_take(&self, from: Block, to: Block) -> bool {
        match self.exits(from) {
            Exits::None => false,
            Exits::Only(only) => only == to,
            Exits::Listed => self.listed_edges.contains(&(from, to)),
            Exits::All => true,
        }
    }

    #[inline]
    fn cell_index(&self, inst: Inst, component: usize) -> usize {
        match self.states[inst.index()].first_field {
            0 => inst.index(),
            first => first as usize + component,
        }
    }
}

#[inline]
pub(super) fn constant_fact(context: &Context, constant: Constant, component: usize) -> Fact {
    match field_count(context, context.constant_type(constant)) {
        Some(_) => context.constant_member(constant, component as u64).map_or(Fact::Varying, Fact::Constant),
        None => Fact::Constant(constant),
    }
}

fn reset<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
