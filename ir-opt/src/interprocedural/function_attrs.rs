//! Infers what functions can't do, so that unused calls go and values stay in registers across calls.
//!
//! ```text
//! define i32 @get(ptr %p) {       =>      define i32 @get(ptr captures(none) %p) nounwind willreturn memory(argmem: read) {
//! ```
//!
//! It infers `memory`, `nounwind`, `willreturn`, `noreturn` and `captures(none)`, and only from exact definitions: the
//! linker may keep another copy of any other, which the compiler has optimized differently. Bodies are read in parallel
//! into summaries, and those are then combined callees first. A cycle starts from the best case and is repeated until
//! nothing changes, a bounded number of times. Linear time.

use ir_core::analysis::Cfg;
use ir_core::{
    Attr, AttrKind, AttrSet, Body, Constant, EntityRef, Global, Inst, MemoryAccess, MemoryEffects, MemoryLocation,
    Module, Op, Properties, SignatureData, Value, ValueKind, parallel,
};

use super::Components;
use super::addresses::{self, AddressUse};
use crate::pass::{Changed, ModuleJob};

/// Nothing is inferred for a cycle that has not settled after this many rounds.
const MAX_ROUNDS: usize = 12;
/// Later parameters are taken to be captured.
const TRACKED_PARAMS: usize = u64::BITS as usize;

/// What a function may do.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Behavior {
    memory: MemoryEffects,
    may_unwind: bool,
    may_not_return: bool,
    /// A bit for each parameter.
    captured: u64,
}

/// Where an address points, as callers see it.
#[derive(Clone, Copy)]
enum Origin {
    /// An `alloca` or a constant.
    Unseen,
    Param(usize),
    Global,
    Unknown,
}

/// A body, less what depends on the other functions that are being inferred.
struct Summary {
    own: Behavior,
    has_return: bool,
    /// Each such callee, and whether an exception from it would pass through.
    calls: Vec<(Global, bool)>,
    /// The addresses passed to them: the callee, the position and the origin.
    arguments: Vec<(Global, usize, Origin)>,
}

pub(crate) fn run(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let functions: Vec<Global> = job.exact_definitions(module);
    let mut behaviors: Vec<Option<Behavior>> = vec![None; module.global_count()];
    functions.iter().for_each(|function| behaviors[function.index()] = Some(Behavior::BEST));
    let weight = |&function: &Global| module.weight(function);
    let read = |(): &mut (), function: Global| Summary::new(module, function, &behaviors);
    let found: Vec<Summary> = parallel::map(functions.iter().copied(), weight, || (), read);
    let mut summaries: Vec<Option<&Summary>> = vec![None; module.global_count()];
    functions.iter().zip(&found).for_each(|(function, summary)| summaries[function.index()] = Some(summary));

    let callees =
        |function: Global| summaries[function.index()].into_iter().flat_map(|it| &it.calls).map(|call| call.0);
    for cycle in Components::new(module.global_count(), &functions, callees).groups() {
        let is_recursive: bool = cycle.len() > 1 || callees(cycle[0]).any(|callee| callee == cycle[0]);
        let mut round = || {
            let changes = cycle.iter().filter(|&&function| {
                let mut new: Option<Behavior> = summaries[function.index()].map(|summary| summary.combine(&behaviors));
                new.iter_mut().for_each(|new| new.may_not_return |= is_recursive);
                let new: Option<Behavior> = new.map(|new| new.within_promises(module, function));
                std::mem::replace(&mut behaviors[function.index()], new) != new
            });
            changes.count() == 0 || !is_recursive
        };
        if !(0..MAX_ROUNDS).any(|_| round()) {
            cycle.iter().for_each(|&it| behaviors[it.index()] = Some(Behavior::WORST.within_promises(module, it)));
        }
    }
    let improved = functions.iter().zip(&found).filter(|&(&function, summary)| {
        behaviors[function.index()].is_some_and(|behavior| annotate(module, function, behavior, summary.has_return))
    });
    let improved: usize = improved.count();
    job.report.count("functions given attributes", improved);
    Changed::Instructions.when(improved > 0)
}

impl Behavior {
    const BEST: Self = Self { memory: MemoryEffects::NONE, may_unwind: false, may_not_return: false, captured: 0 };
    const WORST: Self = Self { memory: MemoryEffects::ANY, may_unwind: true, may_not_return: true, captured: u64::MAX };

    /// Less what the function's attributes already rule out.
    fn within_promises(self, module: &Module, function: Global) -> Self {
        let attrs = module.function_attrs(function);
        let memory: MemoryEffects = self.memory.intersection(attrs.memory());
        // A function that must make progress and has no effect to make it with must return.
        let must_return: bool =
            attrs.has(AttrKind::WillReturn) || (attrs.has(AttrKind::MustProgress) && !memory.may_write());
        let may_unwind: bool = self.may_unwind && !attrs.has(AttrKind::NoUnwind);
        Self { memory, may_unwind, may_not_return: self.may_not_return && !must_return, ..self }
    }

    fn note_use(&mut self, origin: Origin, access: MemoryAccess, escapes: bool) {
        let (through_params, elsewhere): (bool, bool) = match origin {
            Origin::Unseen => (false, false),
            Origin::Param(index) => {
                self.captured |= u64::from(escapes).checked_shl(index as u32).unwrap_or(0);
                (true, false)
            }
            Origin::Global => (false, true),
            Origin::Unknown => (true, true),
        };
        let places = [
            (MemoryLocation::Argument, through_params),
            (MemoryLocation::Errno, elsewhere),
            (MemoryLocation::Other, elsewhere),
        ];
        for (place, _) in places.into_iter().filter(|place| place.1) {
            self.memory = self.memory.union(MemoryEffects::NONE.with(place, access));
        }
    }

    /// Adds what a callee does other than through its arguments. That may reach one of ours that has escaped.
    fn note_call(&mut self, memory: MemoryEffects) {
        self.memory = self.memory.union(memory.with(MemoryLocation::Argument, memory.get(MemoryLocation::Other)));
    }

    fn captures(self, index: usize) -> bool {
        index >= TRACKED_PARAMS || self.captured & 1 << index != 0
    }
}

impl Summary {
    /// `inferred` has an entry for each function whose behavior is still to be found.
    fn new(module: &Module, function: Global, inferred: &[Option<Behavior>]) -> Self {
        let body: &Body = &module.body(function);
        let mut summary = Self { own: Behavior::BEST, has_return: false, calls: Vec::new(), arguments: Vec::new() };
        summary.has_return = body.layout.iter().any(|&block| body[body.terminator(block)].op == Op::Ret);
        let params = body.params().take(TRACKED_PARAMS).filter(|&param| body[param].ty.is_ptr());
        let pointers: u64 = params.fold(0, |bits, param| bits | 1 << param.index());
        let is_nounwind: bool = module.function_attrs(function).has(AttrKind::NoUnwind);
        for &block in &body.layout {
            body[block].insts.iter().for_each(|&inst| summary.add(module, body, inst, inferred));
            let Behavior { memory, may_unwind, may_not_return, captured } = summary.own;
            if memory == MemoryEffects::ANY && may_not_return && (may_unwind || is_nounwind) && captured == pointers {
                summary.own = Behavior::WORST;
                break;
            }
        }
        summary.own.may_not_return = summary.own.may_not_return || has_cycle(body);
        summary
    }

    fn add(&mut self, module: &Module, body: &Body, inst: Inst, inferred: &[Option<Behavior>]) {
        let op: Op = body[inst].op;
        let is_plain_call: bool = op.signature().is_some_and(|it| module.context.signature_data(it).bundles.is_empty());
        let callee: Option<Global> =
            module.direct_callee(body, inst).filter(|it| is_plain_call && inferred[it.index()].is_some());
        let throws: bool = module.may_unwind(body, inst) && !catches_everything(body, inst);
        match (callee, module.call_attrs(body, inst)) {
            (Some(callee), _) => self.calls.push((callee, throws)),
            (None, call) => {
                self.own.may_unwind |= throws;
                self.own.may_not_return |= module.may_not_return(body, inst);
                match call {
                    Some(call) if call.memory().may_write() || !module.may_write(body, inst) => {
                        self.own.note_call(call.memory())
                    }
                    _ if op.access().is_none() && op.is(Properties::WRITES) => self.own.memory = MemoryEffects::ANY,
                    _ => {}
                }
            }
        }
        addresses::for_each_use(module, body, inst, |found: AddressUse| {
            let origin: Origin = origin_of(module, body, found.base);
            let is_copied =
                || module.call_attrs(body, inst).is_some_and(|it| it.param_has(found.index, AttrKind::ByVal));
            match callee.filter(|&it| found.index < module.context.function_parts(module[it].value_type).params.len()) {
                Some(callee) if !is_copied() => self.arguments.push((callee, found.index, origin)),
                _ => self.own.note_use(origin, found.access, found.escapes),
            }
            if found.is_observable {
                self.own.memory = MemoryEffects::ANY;
            }
        });
        // The lanes of a vector of pointers are not traced.
        if op.signature().is_some() && body.operands(inst).iter().any(|&it| is_pointer_vector(module, body, it)) {
            self.own.memory = MemoryEffects::ANY;
        }
    }

    fn combine(&self, behaviors: &[Option<Behavior>]) -> Behavior {
        let of = |callee: Global| behaviors[callee.index()].unwrap_or(Behavior::WORST);
        let mut behavior: Behavior = self.own;
        for &(callee, throws) in &self.calls {
            behavior.note_call(of(callee).memory);
            behavior.may_unwind |= throws && of(callee).may_unwind;
            behavior.may_not_return |= of(callee).may_not_return;
        }
        for &(callee, index, origin) in &self.arguments {
            behavior.note_use(origin, of(callee).memory.get(MemoryLocation::Argument), of(callee).captures(index));
        }
        behavior
    }
}

fn origin_of(module: &Module, body: &Body, base: Value) -> Origin {
    match base.kind() {
        ValueKind::Inst(inst) => match body[inst].op {
            Op::Param => Origin::Param(inst.index()),
            Op::Alloca(..) => Origin::Unseen,
            _ => Origin::Unknown,
        },
        ValueKind::Constant(constant) => match module.context.as_global(constant).map(|it| module[it].as_variable()) {
            Some(Some(variable)) if variable.constant => Origin::Unseen,
            Some(_) => Origin::Global,
            None => Origin::Unknown,
        },
    }
}

fn is_pointer_vector(module: &Module, body: &Body, value: Value) -> bool {
    let ty = body.value_type(&module.context, value);
    ty.is_vector() && module.context.scalar_type(ty).is_ptr()
}

/// Whether an instruction is an `invoke` whose pad stops the unwinder's search for a handler, whatever is thrown.
fn catches_everything(body: &Body, inst: Inst) -> bool {
    let (Op::Invoke(_), &[_, pad]) = (body[inst].op, body.targets(inst)) else { return false };
    let first: Inst = body[pad].insts[body.phi_prefix(pad).len()];
    matches!(body[first].op, Op::LandingPad(_)) && body.operands(first).contains(&Constant::NULL.into())
}

fn has_cycle(body: &Body) -> bool {
    if body.layout.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(body);
    let goes_back = |&from| body.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from));
    cfg.reverse_postorder().iter().any(goes_back)
}

/// Gives a function the attributes that say what it can't do, and returns whether any is new.
fn annotate(module: &mut Module, function: Global, behavior: Behavior, has_return: bool) -> bool {
    let (context, old) = (&module.context, module.function(function).signature);
    let mut signature: SignatureData = context.signature_data(old).clone();
    let flags = [
        (!behavior.may_unwind, AttrKind::NoUnwind),
        (!behavior.may_not_return, AttrKind::WillReturn),
        (!has_return, AttrKind::NoReturn),
    ];
    let memory = (behavior.memory != MemoryEffects::ANY).then(|| Attr::Int(AttrKind::Memory, behavior.memory.0.into()));
    let attrs = flags.into_iter().filter(|flag| flag.0).map(|flag| Attr::Flag(flag.1)).chain(memory);
    signature.function_attrs = context.attrs_with(signature.function_attrs, attrs);

    let params = context.function_parts(signature.ty).params;
    let writes_params: bool = MemoryEffects::everywhere(behavior.memory.get(MemoryLocation::Argument)).may_write();
    signature.param_attrs.resize(params.len(), AttrSet::EMPTY);
    for (index, set) in signature.param_attrs.iter_mut().enumerate().filter(|&(index, _)| params[index].is_ptr()) {
        if !behavior.captures(index) && context.attrs(*set).int(AttrKind::Captures) != Some(0) {
            *set = context.attrs_with(*set, [Attr::Int(AttrKind::Captures, 0)]);
        }
        // The verifier rejects it on a function that can't write there.
        if !writes_params && context.attrs(*set).has(AttrKind::Writable) {
            *set = context.attrs_filtered(*set, |attr| attr.kind() != Some(AttrKind::Writable));
        }
    }
    let new = context.signature(&signature);
    module.set_signature(function, new);
    new != old
}
