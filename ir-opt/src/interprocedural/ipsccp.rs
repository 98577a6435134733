//! Interprocedural constant propagation: `sccp` on all functions at once, with facts flowing into the parameters of
//! internal functions, out of returns, and through internal variables.
//!
//! ```text
//! define internal i32 @twice(i32 %x) {            define internal i32 @twice(i32 %x) {
//!   %y = add i32 %x, %x                     =>      ret i32 poison
//!   ret i32 %y                                    }
//! }                                               ... and `call i32 @twice(i32 4)`, its only call, gives 8
//! ```
//!
//! Each function keeps its solver, and runs it again when a fact that it reads has changed. Linear time.

use std::collections::VecDeque;

use ir_core::analysis::{Cfg, Dominators};
use ir_core::edit::Forwarding;
use ir_core::{
    AttrKind, AttrSet, Body, Constant, Context, EntityRef, FunctionType, Global, GlobalData, HashMap, Inst, Module, Op,
    Signature, SignatureData, TailKind, Type, Value,
};

use super::{References, UseCounts};
use crate::facts::Subject;
use crate::facts::alias::access_of;
use crate::facts::range::with_range;
use crate::pass::{Changed, ModuleJob};
use crate::scalar::sccp::{Cell, Fact, Rewriter, Solver, component_count, component_type};

/// A value that passes between functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Channel {
    Param(Global, usize),
    /// What a function returns, or what a variable holds.
    Output(Global),
}

/// What is followed of one global.
#[derive(Clone, Default)]
struct Tracking {
    /// Every use is a call, or for a variable a load or store, in a function that is solved.
    is_private: bool,
    has_output: bool,
    /// The calls or loads that read its output, each after its function.
    readers: Vec<(Global, Inst)>,
}

struct Propagation<'a> {
    module: &'a Module,
    tracking: Vec<Tracking>,
    solvers: Vec<Option<Box<Solver>>>,
    cells: HashMap<(Channel, usize), Cell>,
    queue: VecDeque<Global>,
}

pub(crate) fn run(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let functions: Vec<Global> = module.definitions().filter(|&function| job.may_optimize(module, function)).collect();
    let solvers = std::iter::repeat_with(|| None).take(module.global_count()).collect();
    let tracking: Vec<Tracking> = find_tracked(module, &functions);
    let mut propagation = Propagation { module, tracking, solvers, cells: HashMap::default(), queue: VecDeque::new() };
    propagation.solve(&functions);

    let is_settled =
        |&global: &Global| propagation.tracking[global.index()].is_private && propagation.has_constant_output(global);
    let mut settled: Vec<bool> = vec![false; module.global_count()];
    module.globals().iter().copied().filter(is_settled).for_each(|global| settled[global.index()] = true);
    let (mut rewriter, mut changed) = (Rewriter::default(), Changed::Nothing);
    for &function in &functions {
        if let Some(solver) = propagation.solvers[function.index()].take() {
            changed |= rewriter.rewrite(&solver, module, function, &mut module.body_mut(function), job.report);
        }
    }
    let signatures: Vec<Signature> =
        functions.iter().map(|&function| propagation.narrowed_signature(function)).collect();
    for (&function, signature) in functions.iter().zip(signatures) {
        module[function].as_function_mut().into_iter().for_each(|function| function.signature = signature);
    }
    drop_settled_outputs(module, &functions, settled);
    changed | Changed::Instructions.when(!functions.is_empty())
}

fn find_tracked(module: &Module, functions: &[Global]) -> Vec<Tracking> {
    let mut tracking: Vec<Tracking> = vec![Tracking::default(); module.global_count()];
    let mut understood: Vec<u32> = vec![0; module.global_count()];
    for &function in functions {
        let body: &Body = &module.body(function);
        for (inst, global) in body.insts().filter_map(|inst| Some((inst, used_global(module, body, inst)?))) {
            understood[global.index()] += 1;
            if body[inst].ty != Type::VOID {
                tracking[global.index()].readers.push((function, inst));
            }
        }
        let attrs = module.function_attrs(function);
        tracking[function.index()].has_output = module[function].linkage.is_exact() && !attrs.has(AttrKind::Naked);
    }
    for (&global, UseCounts { calls, others }) in module.globals().iter().zip(ordered_counts(module)) {
        let (data, tracked): (&GlobalData, &mut Tracking) = (&module[global], &mut tracking[global.index()]);
        let is_plain_variable: bool = data.value_type.is_scalar()
            && data.as_variable().is_some_and(|variable| !variable.externally_initialized && !variable.constant);
        tracked.is_private = data.linkage.is_local()
            && understood[global.index()] == calls + others
            && (tracked.has_output || is_plain_variable);
        tracked.has_output |= tracked.is_private;
    }
    tracking
}

/// The uses of each global, in module order.
fn ordered_counts(module: &Module) -> impl Iterator<Item = UseCounts> {
    let counts: Vec<UseCounts> = References::new(module).use_counts();
    module.globals().iter().map(move |global| counts[global.index()])
}

/// The function that an instruction calls, or the variable that it loads or stores whole.
fn used_global(module: &Module, body: &Body, inst: Inst) -> Option<Global> {
    let Some((address, ty)) = access_of(&module.context, body, inst) else {
        return module.direct_callee(body, inst).filter(|_| !matches!(body[inst].op, Op::CallBr(_)));
    };
    let variable: Global = module.context.as_global(address)?;
    (module[variable].value_type == ty && !body[inst].op.access()?.volatile).then_some(variable)
}

impl Propagation<'_> {
    fn solve(&mut self, functions: &[Global]) {
        let module: &Module = self.module;
        functions.iter().for_each(|&function| self.prepare(function));
        for tracked in self.tracking.iter().filter(|tracked| tracked.has_output) {
            for &(function, reader) in &tracked.readers {
                self.solvers[function.index()].iter_mut().for_each(|solver| solver.expect_feed(reader));
            }
        }
        for &global in module.globals() {
            match module[global].as_variable().and_then(|variable| variable.initializer) {
                Some(initial) if self.tracking[global.index()].is_private => {
                    self.send(Channel::Output(global), 0, module[global].value_type, Fact::Constant(initial));
                }
                _ if !self.tracking[global.index()].is_private => self.start(global),
                _ => {}
            }
        }
        while let Some(function) = self.queue.pop_front() {
            let body: &Body = &module.body(function);
            let Some(solver) = &mut self.solvers[function.index()] else { continue };
            solver.solve(Subject { module, function, body });
            for inst in solver.observed.replace(Vec::new()).unwrap_or_default() {
                self.observe(Subject { module, function, body }, inst);
            }
        }
    }

    fn prepare(&mut self, function: Global) {
        let body: &Body = &self.module.body(function);
        let (mut solver, cfg): (Box<Solver>, Cfg) = (Box::default(), Cfg::new(body));
        solver.prepare(Subject { module: self.module, function, body }, &cfg, &Dominators::new(&cfg));
        solver.observed = Some(Vec::new());
        if self.tracking[function.index()].is_private {
            body.params().for_each(|param| solver.expect_feed(param));
        }
        self.solvers[function.index()] = Some(solver);
    }

    fn start(&mut self, function: Global) {
        if let Some(solver) = &mut self.solvers[function.index()] {
            solver.start(Subject { module: self.module, function, body: &self.module.body(function) });
            self.queue.push_back(function);
        }
    }

    /// Passes on what a call, store or return that can run gives to other functions.
    fn observe(&mut self, subject: Subject<'_>, inst: Inst) {
        let Subject { module, function, body } = subject;
        let private: Option<Global> =
            used_global(module, body, inst).filter(|global| self.tracking[global.index()].is_private);
        match (body[inst].op, private, body.operands(inst)) {
            (Op::Ret, _, &[result]) if self.tracking[function.index()].has_output => {
                self.pass_on(subject, inst, result, Channel::Output(function))
            }
            (Op::Store(_), Some(variable), &[value, _]) => {
                self.pass_on(subject, inst, value, Channel::Output(variable))
            }
            (_, Some(callee), arguments) => {
                for (index, &ty) in module.context.function_parts(module[callee].value_type).params.iter().enumerate() {
                    if is_opaque_argument(subject, inst, index) {
                        (0..component_count(&module.context, ty))
                            .for_each(|part| self.send(Channel::Param(callee, index), part, ty, Fact::Varying));
                    } else {
                        self.pass_on(subject, inst, arguments[index], Channel::Param(callee, index));
                    }
                }
                self.start(callee);
            }
            _ => {}
        }
    }

    fn pass_on(&mut self, subject: Subject<'_>, user: Inst, value: Value, channel: Channel) {
        let ty: Type = subject.body.value_type(&self.module.context, value);
        for component in 0..component_count(&self.module.context, ty) {
            let solver: Option<&Solver> = self.solvers[subject.function.index()].as_deref();
            let fact: Fact = solver.map_or(Fact::Varying, |solver| solver.fact_for(subject, value, component, user));
            self.send(channel, component, ty, fact);
        }
    }

    /// Adds a possibility to a component of a channel of type `ty`, and tells its readers if that is news.
    fn send(&mut self, channel: Channel, component: usize, ty: Type, fact: Fact) {
        let module: &Module = self.module;
        let cell: &mut Cell = self.cells.entry((channel, component)).or_default();
        if !cell.widen(fact, module, component_type(&module.context, ty, component)) {
            return;
        }
        let readers: &[(Global, Inst)] = match channel {
            Channel::Param(function, index) => &[(function, Inst::new(index))],
            Channel::Output(global) => &self.tracking[global.index()].readers,
        };
        for &(function, reader) in readers {
            if let Some(solver) = &mut self.solvers[function.index()] {
                solver.feed(Subject { module, function, body: &module.body(function) }, reader, component, cell.fact);
                self.queue.push_back(function);
            }
        }
    }

    /// A function's signature, with attributes for the ranges of its result and parameters.
    fn narrowed_signature(&self, function: Global) -> Signature {
        let context: &Context = &self.module.context;
        let mut data: SignatureData = context.signature_data(self.module.function(function).signature).clone();
        let FunctionType { result, params, .. } = context.function_parts(data.ty);
        let narrow = |set: &mut AttrSet, channel: Channel, ty: Type| {
            if let Some(Fact::Range(range)) =
                self.cells.get(&(channel, 0)).filter(|_| ty.is_scalar()).map(|cell| cell.fact)
            {
                *set = with_range(context, *set, ty, range);
            }
        };
        narrow(&mut data.result_attrs, Channel::Output(function), result);
        data.param_attrs.resize(params.len(), AttrSet::EMPTY);
        for (index, (set, &ty)) in data.param_attrs.iter_mut().zip(params).enumerate() {
            narrow(set, Channel::Param(function, index), ty);
        }
        context.signature(&data)
    }

    fn has_constant_output(&self, global: Global) -> bool {
        let (context, data): (&Context, &GlobalData) = (&self.module.context, &self.module[global]);
        let ty: Type =
            if data.as_function().is_some() { context.function_parts(data.value_type).result } else { data.value_type };
        let is_constant = |component: usize| {
            self.cells.get(&(Channel::Output(global), component)).is_some_and(|cell| cell.fact.as_constant().is_some())
        };
        (0..component_count(context, ty)).all(is_constant)
    }
}

/// Whether the callee must go on using its parameter, whatever the argument: it gets a copy, or its attributes promise
/// that it touches memory through its parameters and not through globals.
fn is_opaque_argument(Subject { module, body, .. }: Subject<'_>, call: Inst, index: usize) -> bool {
    let argument: Value = body.operands(call)[index];
    module.call_attrs(body, call).is_none_or(|attrs| {
        let is_special = |kind: AttrKind| attrs.param_has(index, kind);
        let limits_memory = || attrs.function_attrs().any(|attrs| attrs.has(AttrKind::Memory));
        [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError].into_iter().any(is_special)
            || (body.value_type(&module.context, argument).is_ptr()
                && argument != Constant::NULL.into()
                && limits_memory())
    })
}

/// Nothing reads a `settled` output any more: deletes such variables, and lets such functions return poison.
fn drop_settled_outputs(module: &mut Module, functions: &[Global], mut settled: Vec<bool>) {
    for &function in functions {
        let body: &Body = &module.body(function);
        for call in body.insts().filter(|&inst| matches!(body[inst].op, Op::Call(_, TailKind::MustTail))) {
            module
                .direct_callee(body, call)
                .into_iter()
                .chain([function])
                .for_each(|tied| settled[tied.index()] = false);
        }
    }
    for &function in functions {
        let (context, body): (&Context, &mut Body) = (&module.context, &mut module.body_mut(function));
        for inst in body.insts().collect::<Vec<Inst>>() {
            match (body[inst].op, used_global(module, body, inst).is_some_and(|global| settled[global.index()])) {
                (Op::Ret, _) if settled[function.index()] => {
                    body.operands_mut(inst)[0] =
                        context.poison(body.value_type(context, body.operands(inst)[0])).into();
                }
                (Op::Store(_), true) => body.remove(inst),
                (op, true) if let Some(signature) = op.signature() => {
                    body.set_op(inst, op.with_signature(without_promises(context, signature)))
                }
                _ => {}
            }
        }
        body.sweep(context, &mut Forwarding::default());
    }
    for &function in functions.iter().filter(|function| settled[function.index()]) {
        let signature: Signature = without_promises(&module.context, module.function(function).signature);
        module[function].as_function_mut().into_iter().for_each(|function| function.signature = signature);
    }
    functions.iter().for_each(|function| settled[function.index()] = false);
    let value_of = |&variable: &Global| Some((variable, module[variable].as_variable()?.initializer?));
    let values: Vec<(Global, Constant)> =
        module.globals().iter().filter(|it| settled[it.index()]).filter_map(value_of).collect();
    module.describe_by_value(values.into_iter());
    module.retain_globals(|global| !settled[global.index()]);
}

/// A signature that says nothing of the value that is returned.
fn without_promises(context: &Context, signature: Signature) -> Signature {
    use AttrKind::*;
    let mut data: SignatureData = context.signature_data(signature).clone();
    let drop_kinds = |set: &mut AttrSet, kinds: &[AttrKind]| {
        *set = context.attrs_filtered(*set, |attr| attr.kind().is_none_or(|kind| !kinds.contains(&kind)))
    };
    drop_kinds(&mut data.result_attrs, &[NoUndef, Dereferenceable, DereferenceableOrNull]);
    data.param_attrs.iter_mut().for_each(|set| drop_kinds(set, &[Returned]));
    context.signature(&data)
}
