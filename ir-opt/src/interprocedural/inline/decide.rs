//! The first phase: what becomes of each call site.
//!
//! A direct call becomes a constant, is inlined, or stays. An indirect call with one possible target becomes direct
//! and is then treated so. One with a few is split into a chain of tests, whose arms the next round looks at.

use ir_core::analysis::CallAttrs;
use ir_core::{
    Attr, AttrKind, AttrSet, Block, Body, Constant, Context, EntityRef, Global, HashMap, Inst, Module, Op,
    SignatureData, Type, Value,
};
use smallvec::SmallVec;

use super::attributes::{self, Header};
use super::cost::{self, Heat};
use super::evaluate::Evaluator;
use super::heat::HeatMap;
use super::remarks::{explain, quoted_name};
use super::residue::{Callee, Estimate, Fact, Residue};
use super::summary::{Details, Summary};
use super::targets::{self, Targets};
use super::{Policy, Session, legality, locations};
use crate::pass::{Changed, Job, RemarkKind};

/// A caller may grow by this many instructions, and by [`GROWTH_FACTOR`] for each of its own.
const GROWTH_ALLOWANCE: usize = 20_000;
const GROWTH_FACTOR: usize = 10;
/// `alwaysinline` may add this many more. Without a limit, a few lines could ask for exponential growth.
const MANDATORY_ALLOWANCE: usize = 1_000_000;
const SATURATED: &str = "`alwaysinline` has added too much code";
/// Each level of [`Header::nesting`] copies the code once more, so a long chain of single calls is cut at this depth.
const MAX_NESTING: u32 = 6;
/// A recursive caller pays for a callee's frame at every level.
const MAX_FRAME_BYTES_IN_RECURSION: u64 = 1024;
/// How many `getelementptr`s are followed back to an `alloca`.
const MAX_OFFSET_STEPS: usize = 4;

/// A call to look at. Its block only tells how often it runs.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub call: Inst,
    pub block: Block,
    pub origin: Origin,
}

/// The inlining that brought a call into the caller, as an index into [`Decider::history`].
pub(super) type Origin = Option<u32>;

/// A decision that is still to be carried out.
pub(super) struct Planned {
    pub call: Inst,
    pub replacement: Replacement,
    /// For the calls in the replacement.
    pub origin: Origin,
}

/// What takes the place of a call.
pub(super) enum Replacement {
    Constant(Constant),
    Inline {
        callee: Global,
        /// The caller may have target features for want of which calls have stayed in the callee.
        features_differ: bool,
    },
    /// Code that takes the call's operands, tests the callee and calls it directly.
    Dispatch(Box<Body>),
}

/// Why a call stays.
pub(super) enum Refusal {
    Never(&'static str),
    TooCostly { cost: i64, threshold: i64 },
}

/// Why a call goes.
pub(super) enum Approval {
    Constant(Constant),
    Mandatory { size: usize },
    Profitable { size: usize, cost: i64, threshold: i64, needs_bonus: bool },
}

/// The call that is being decided.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    session: &'a Session,
    pub module: &'a Module,
    pub caller: Global,
    pub body: &'a Body,
    pub site: Site,
    pub callee: Global,
}

#[derive(Default)]
pub(super) struct Decider {
    pub plan: Vec<Planned>,
    /// The callees whose only call has gone.
    pub consumed: Vec<Global>,
    pub header: Header,
    policy: Policy,
    growth: usize,
    growth_limit: usize,
    /// Instructions from this index on were copied from callees.
    first_copy: usize,
    /// Each callee that has been inlined, and where its call came from.
    history: Vec<(Global, Origin)>,
    /// The results of this round's constant calls, which later calls may take as arguments.
    results: HashMap<Value, Constant>,
    /// By the attributes of caller and callee. A module has few different ones.
    pairs: HashMap<(AttrSet, AttrSet), attributes::Pair>,
    heat: HeatMap,
    residue: Residue,
    evaluator: Evaluator,
}

impl Decider {
    /// Starts on a function, and lists its calls that may have a body to look at.
    pub fn begin(&mut self, session: &Session, body: &Body, job: &Job<'_>, sites: &mut Vec<Site>) {
        self.header = Header::of(job.module, job.function);
        let is_optnone: bool = job.attrs.has(AttrKind::OptNone) && !session.ignore_optnone;
        self.policy = if is_optnone { Policy::Mandatory } else { session.policy };
        self.consumed.clear();
        self.history.clear();
        let mut size: usize = 0;
        for &block in &body.layout {
            size += body[block].insts.len();
            let calls = body[block].insts.iter().filter(|&&inst| is_candidate(job.module, body, inst));
            sites.extend(calls.map(|&call| Site { call, block, origin: None }));
        }
        (self.growth, self.growth_limit) = (0, GROWTH_ALLOWANCE + GROWTH_FACTOR * size);
        self.first_copy = body.inst_count();
    }

    /// Plans a round. Leaves in `sites` the indirect calls, whose targets the round may reveal.
    pub fn decide(&mut self, session: &Session, body: &mut Body, job: &mut Job<'_>, sites: &mut Vec<Site>) -> Changed {
        let mut changed = Changed::Nothing;
        self.heat.forget();
        self.results = HashMap::default();
        sites.retain(|&site| {
            if !is_candidate(job.module, body, site.call) {
                return false;
            }
            if job.module.direct_callee(body, site.call).is_none() && self.policy == Policy::Profitable {
                changed |= self.decide_indirect(session, body, job, site);
            }
            match job.module.direct_callee(body, site.call) {
                Some(callee) if !job.module[callee].is_declaration() => {
                    self.decide_direct(session, body, job, site, callee);
                    if self.came_from(site, callee) {
                        forbid_inlining(job.context, body, site.call);
                    }
                }
                Some(_) => {}
                None => return self.plan.last().is_none_or(|planned| planned.call != site.call),
            }
            false
        });
        changed
    }

    fn decide_indirect(&mut self, session: &Session, body: &mut Body, job: &mut Job<'_>, site: Site) -> Changed {
        let (module, caller, call) = (job.module, job.function, site.call);
        let Some(Targets { functions, is_complete }) = targets::find(session, module, body, call) else {
            return Changed::Nothing;
        };
        let name = |function: Global| quoted_name(module, function);
        if let (&[only], true) = (&functions[..], is_complete) {
            let last: usize = body.operands(call).len() - 1;
            body.operands_mut(call)[last] = module.address_of(only).into();
            body.notes_mut(call).location = locations::of_call(module, caller, body, call);
            job.report.count("indirect calls made direct", 1);
            let message = || format!("indirect call in {} made a direct call of {}", name(caller), name(only));
            job.report.remark(RemarkKind::Passed, "Direct", caller, body.notes(call), message);
            return Changed::Instructions;
        }
        let gains = |&callee: &Global| {
            !module[callee].is_declaration()
                && self.judge(Question { session, module, caller, body, site, callee }).is_ok()
        };
        if targets::can_split(module, body, call) && functions.iter().any(gains) {
            let dispatch: Body =
                targets::dispatch(module, body, call, &Targets { functions: functions.clone(), is_complete });
            self.growth += dispatch.inst_count();
            self.plan.push(Planned {
                call,
                replacement: Replacement::Dispatch(Box::new(dispatch)),
                origin: site.origin,
            });
            job.report.count("indirect calls split", 1);
            job.report.remark(RemarkKind::Passed, "Split", caller, body.notes(call), || {
                let names: Vec<String> = functions.iter().copied().map(name).collect();
                let fallback: &str = if is_complete { "" } else { " and a fallback" };
                format!("indirect call in {} split into calls of {}{fallback}", name(caller), names.join(", "))
            });
        }
        Changed::Nothing
    }

    fn decide_direct(&mut self, session: &Session, body: &Body, job: &mut Job<'_>, site: Site, callee: Global) {
        let (module, caller): (&Module, Global) = (job.module, job.function);
        let question = Question { session, module, caller, body, site, callee };
        if self.policy == Policy::Mandatory && !question.marked(AttrKind::AlwaysInline) {
            return;
        }
        let verdict: Result<Approval, Refusal> = self.judge(question);
        explain(job, question, &verdict);
        self.header.is_saturated |= matches!(verdict, Err(Refusal::Never(SATURATED)));
        let Ok(approval) = verdict else { return };
        session.note_lost_call(callee);
        if self.is_last_call(question) {
            self.consumed.push(callee);
        }
        let inner: Header = session.header(module, callee);
        let attributes::Pair { merged, features_differ, .. } = self.attribute_pair(module, inner.attrs);
        self.header.attrs = merged;
        let (size, needs_bonus): (usize, bool) = match approval {
            Approval::Constant(result) => {
                self.results.insert(site.call.into(), result);
                self.plan.push(Planned { call: site.call, replacement: Replacement::Constant(result), origin: None });
                return job.report.count("calls replaced by their value", 1);
            }
            Approval::Mandatory { size } => (size, false),
            Approval::Profitable { size, needs_bonus, .. } => (size, needs_bonus),
        };
        self.growth += size;
        self.header.personality = self.header.personality.or(inner.personality);
        self.header.nesting = self.header.nesting.max(inner.nesting + u32::from(needs_bonus));
        let origin: Origin = Some(self.history.len() as u32);
        self.history.push((callee, site.origin));
        self.plan.push(Planned {
            call: site.call,
            replacement: Replacement::Inline { callee, features_differ },
            origin,
        });
        job.report.count("calls inlined", 1);
    }

    fn judge(&mut self, question: Question<'_>) -> Result<Approval, Refusal> {
        let Question { session, module, callee, .. } = question;
        let is_mandatory: bool = question.marked(AttrKind::AlwaysInline);
        if let Some(reason) =
            question.obstacle().or_else(|| self.came_from(question.site, callee).then_some("it is recursive"))
        {
            return Err(Refusal::Never(reason));
        }
        let inner: Header = session.header(module, callee);
        let pair: attributes::Pair = self.attribute_pair(module, inner.attrs);
        if let Some(reason) = pair.incompatibility.or(pair.conflict.filter(|_| !is_mandatory)) {
            return Err(Refusal::Never(reason));
        }
        let callee_body = module.body(callee);
        let summary: &Summary = session.summary(module, callee, &callee_body, &mut self.residue);
        let arguments: SmallVec<[Fact; 8]> = self.argument_facts(question);
        if !is_mandatory && let Some(result) = self.constant_result(question, summary, &arguments) {
            return Ok(Approval::Constant(result));
        }
        let approval: Approval = match is_mandatory.then(|| callee_body.live_inst_count()) {
            Some(size) if inner.is_saturated || self.growth + size > self.growth_limit + MANDATORY_ALLOWANCE => {
                return Err(Refusal::Never(SATURATED));
            }
            Some(size) => Approval::Mandatory { size },
            None => {
                let callee = Callee { module, function: Some(callee), body: &callee_body, cfg: &summary.cfg };
                self.weigh(question, callee, summary.estimate, &arguments)?
            }
        };
        let details: &Details = summary.details(module, Some(callee), &callee_body);
        let clashes: bool = self.header.personality.zip(inner.personality).is_some_and(|(outer, inner)| outer != inner);
        let obstacle = (details.obstacle)
            .or(clashes.then_some("the personalities differ"))
            .or((pair.features_differ && details.passes_wide_vectors)
                .then_some("its calls would pass vectors otherwise"))
            .or((is_mandatory && details.calls_itself).then_some("it is recursive"));
        obstacle.map_or(Ok(approval), |reason| Err(Refusal::Never(reason)))
    }

    /// The cost model. `general` is the estimate for unknown arguments.
    fn weigh(
        &mut self,
        question: Question<'_>,
        callee: Callee<'_>,
        general: Estimate,
        arguments: &[Fact],
    ) -> Result<Approval, Refusal> {
        let Question { session, module, caller, body, site, .. } = question;
        let may_nest: bool = session.header(module, question.callee).nesting < MAX_NESTING;
        // Code that only runs on the way out is better off in a function of its own.
        let moves: bool =
            may_nest && self.is_last_call(question) && self.heat.of(module, body, site.block) != Heat::Final;
        let bonus: i64 = if moves { cost::LAST_CALL_BONUS } else { 0 };
        let saved: i64 = cost::of_call(module, body, site.call) + bonus;
        // Even free instructions take time to copy, and must not add up without bound.
        let cost_of = |estimate: &Estimate| estimate.cost.max(estimate.size as i64) - saved;
        let base: i64 = self.threshold(question, cost_of(&general));
        let threshold_for =
            |estimate: &Estimate| if estimate.has_branches { base } else { cost::straight_line_threshold(base) };
        let is_cheap =
            |estimate: &Estimate| !estimate.is_cut_short && cost_of(estimate) < threshold_for(estimate).max(1);

        let is_settled: bool = is_cheap(&general) && drawback(&general, bonus).is_none();
        let estimate: Estimate = if is_settled || arguments.iter().all(|&fact| fact == Fact::Unknown) {
            general
        } else {
            self.residue.walk(callee, arguments, cost::straight_line_threshold(base) + saved)
        };
        let (size, cost, threshold) = (estimate.size, cost_of(&estimate), threshold_for(&estimate));
        if let Some(reason) = drawback(&estimate, bonus) {
            Err(Refusal::Never(reason))
        } else if !is_cheap(&estimate) {
            Err(Refusal::TooCostly { cost, threshold })
        } else if estimate.frame_bytes > MAX_FRAME_BYTES_IN_RECURSION && session.schedule.is_recursive(caller) {
            Err(Refusal::Never("the caller is recursive and the callee's frame is large"))
        } else if self.growth + size > self.growth_limit {
            Err(Refusal::Never("the caller has grown too much"))
        } else {
            Ok(Approval::Profitable { size, cost, threshold, needs_bonus: bonus > 0 && cost + bonus >= threshold })
        }
    }

    /// The threshold of a site. Loops are only looked for if the callee's usual cost makes that matter.
    fn threshold(&mut self, question: Question<'_>, usual_cost: i64) -> i64 {
        let Question { session, module, body, site, callee, .. } = question;
        let heat: Heat = self.heat.of(module, body, site.block);
        let full: i64 = session.thresholds.of_site(module.context.attrs(self.header.attrs), question.attrs(), heat);
        let reduced: i64 = session.thresholds.outside_loops(full, session.use_counts[callee.index()].calls);
        if reduced < full && usual_cost >= reduced && self.heat.is_in_loop(body, site.block) { full } else { reduced }
    }

    fn constant_result(&mut self, question: Question<'_>, summary: &Summary, arguments: &[Fact]) -> Option<Constant> {
        summary.estimate.constant.or_else(|| {
            let constant = |&fact: &Fact| if let Fact::Constant(constant) = fact { Some(constant) } else { None };
            let arguments: SmallVec<[Constant; 8]> = arguments.iter().map(constant).collect::<Option<_>>()?;
            self.evaluator.evaluate(question.session, question.module, question.caller, question.callee, &arguments)
        })
    }

    fn argument_facts(&self, question: Question<'_>) -> SmallVec<[Fact; 8]> {
        let (body, attrs) = (question.body, question.attrs());
        let fact = |(index, &argument): (usize, &Value)| match argument.as_constant() {
            _ if attrs.param_has(index, AttrKind::ByVal) || is_local_address(body, argument) => {
                Fact::Local(index as u32)
            }
            Some(constant) => Fact::Constant(constant),
            None => self.results.get(&argument).copied().map_or(Fact::Unknown, Fact::Constant),
        };
        body.arguments(&question.module.context, question.site.call).iter().enumerate().map(fact).collect()
    }

    /// Whether the call is part of a copy of its own callee, so that inlining it would only unroll a recursion.
    fn came_from(&self, site: Site, callee: Global) -> bool {
        let step = |origin: Origin| origin.map(|index| self.history[index as usize]);
        std::iter::successors(step(site.origin), |&(_, origin)| step(origin)).any(|it| it.0 == callee)
    }

    /// Whether this is the one use that the callee had to begin with, rather than a copy of it.
    fn is_last_call(&self, question: Question<'_>) -> bool {
        question.site.call.index() < self.first_copy && question.session.has_one_use(question.module, question.callee)
    }

    fn attribute_pair(&mut self, module: &Module, callee: AttrSet) -> attributes::Pair {
        let caller: AttrSet = self.header.attrs;
        *self.pairs.entry((caller, callee)).or_insert_with(|| attributes::Pair::new(&module.context, caller, callee))
    }
}

impl<'a> Question<'a> {
    fn attrs(self) -> CallAttrs<'a> {
        self.module.call_attrs_for(self.body, self.site.call, self.callee)
    }

    /// Whether `kind`, which is `alwaysinline` or `noinline`, applies. The call site overrides the callee.
    fn marked(self, kind: AttrKind) -> bool {
        let mut sets = self.attrs().function_attrs();
        let deciding = sets.find(|attrs| attrs.has(AttrKind::AlwaysInline) || attrs.has(AttrKind::NoInline));
        deciding.is_some_and(|attrs| attrs.has(kind))
    }

    /// Why the callee's body may not even be looked at. If there is no reason, the callee is finished.
    fn obstacle(self) -> Option<&'static str> {
        let Self { session, module, caller, body, site, callee, .. } = self;
        // The `noinline` that `optnone` requires is ignored along with it.
        let is_waived: bool = session.ignore_optnone && module.function_attrs(callee).has(AttrKind::OptNone);
        (self.marked(AttrKind::NoInline) && !is_waived)
            .then_some("it is marked noinline")
            .or_else(|| legality::obstacle_in_definition(session, module, callee))
            .or_else(|| legality::obstacle_at_site(&module.context, body, site.call))
            .or_else(|| legality::mismatch(module, caller, body[site.call].op, callee))
            .or_else(|| (!session.schedule.wait_for(callee, caller)).then_some("it is recursive"))
    }
}

/// Whether an instruction calls a defined function or an unknown one.
#[inline]
pub(super) fn is_candidate(module: &Module, body: &Body, inst: Inst) -> bool {
    matches!(body[inst].op, Op::Call(..) | Op::Invoke(_))
        && match module.direct_callee(body, inst) {
            Some(callee) => !module[callee].is_declaration(),
            None => body.callee(inst).is_some_and(|callee| !callee.is_constant()),
        }
}

/// Marks a call `noinline`, so that this function's callers do not unroll a recursion that it has stopped at.
fn forbid_inlining(context: &Context, body: &mut Body, call: Inst) {
    let Some(old) = body[call].op.signature().map(|signature| context.signature_data(signature)) else { return };
    let kept: AttrSet = context.attrs_filtered(old.function_attrs, |attr| attr.kind() != Some(AttrKind::AlwaysInline));
    let function_attrs: AttrSet = context.attrs_with(kept, [Attr::Flag(AttrKind::NoInline)]);
    body.set_op(
        call,
        body[call].op.with_signature(context.signature(&SignatureData { function_attrs, ..old.clone() })),
    );
}

/// Whether a value is an address at a constant offset in an `alloca`.
pub(super) fn is_local_address(body: &Body, mut value: Value) -> bool {
    for _ in 0..MAX_OFFSET_STEPS {
        let Some(inst) = value.as_inst().filter(|&inst| body[inst].ty == Type::PTR) else { return false };
        match (body[inst].op, body.operands(inst)) {
            (Op::Alloca(..), [count]) => return count.is_constant(),
            (Op::GetElementPtr(_), [base, indices @ ..]) if indices.iter().all(|it| it.is_constant()) => value = *base,
            _ => return false,
        }
    }
    false
}

/// Why code that is cheap enough is not copied.
fn drawback(estimate: &Estimate, last_call_bonus: i64) -> Option<&'static str> {
    if estimate.calls_itself {
        Some("it is recursive")
    } else if estimate.has_dynamic_alloca {
        Some("it has a dynamic alloca")
    } else {
        (estimate.forbids_copies && last_call_bonus == 0).then_some("it has a call that must not be duplicated")
    }
}
