//! Dead argument elimination: takes unused parameters and results out of the prototypes of internal functions.
//!
//! ```text
//! define internal i32 @f(i32 %unused, ptr %p)     =>      define internal void @f(ptr %p)
//! call i32 @f(i32 %x, ptr %q)                             call void @f(ptr %q)
//! ```
//!
//! Every parameter and result is taken to be dead until a use shows otherwise. One that is only passed to a parameter,
//! or returned, is live only if that is, so a value that merely goes round a recursion is removed too. Linear time.

use ir_core::analysis::Grouped;
use ir_core::edit::Forwarding;
use ir_core::{
    Attachments, AttrKind, AttrSet, Body, Context, EntityRef, Flags, Global, Inst, Module, Name, Op, Signature,
    SignatureData, TailKind, Type, Value, parallel,
};
use smallvec::SmallVec;

use super::{References, UseCounts};
use crate::pass::{Changed, ModuleJob};

/// The slot that is always live, which stands for any real use.
const USED: u32 = 0;
/// The attributes of a function that refer to its parameters by position, or to its result.
const POSITIONAL: [AttrKind; 2] = [AttrKind::AllocSize, AttrKind::AllocKind];
/// The attributes of a parameter that the convention depends on even if it is unused.
const BINDING: [AttrKind; 3] = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];

/// Numbers the results and parameters that may be removed.
struct Slots {
    /// For each global, the slot of its result, which those of its parameters follow.
    first: Vec<Option<u32>>,
    count: u32,
}

pub(crate) fn run(module: &mut Module, job: &mut ModuleJob<'_>) -> Changed {
    let slots = Slots::new(module, job);
    let weight = |&function: &Global| module.weight(function);
    let read = |(): &mut (), function: Global| slots.implications(module, function, job.may_optimize(module, function));
    let live: Vec<bool> = slots.solve(&parallel::map(module.definitions(), weight, || (), read).concat());

    let mut kept: Vec<Option<&[bool]>> = vec![None; module.global_count()];
    for function in module.definitions() {
        let flags: Option<&[bool]> =
            slots.of(module, function).map(|range| &live[range.start as usize..range.end as usize]);
        kept[function.index()] = flags.filter(|flags| flags.contains(&false));
    }
    if kept.iter().all(Option::is_none) {
        return Changed::Nothing;
    }
    let rewrite = |(): &mut (), function: Global| rewrite_body(module, &mut module.body_mut(function), function, &kept);
    parallel::map(module.definitions(), weight, || (), rewrite);
    for function in module.definitions().collect::<Vec<Global>>() {
        let Some(kept) = kept[function.index()] else { continue };
        module.set_signature(function, narrowed(&module.context, module.function(function).signature, kept));
        job.report.count("results removed", usize::from(!kept[0]));
        job.report.count("parameters removed", kept[1..].iter().filter(|&&is_kept| !is_kept).count());
    }
    Changed::Instructions
}

impl Slots {
    fn new(module: &Module, job: &ModuleJob<'_>) -> Self {
        let use_counts: Vec<UseCounts> = References::new(module).use_counts();
        let mut slots = Self { first: vec![None; module.global_count()], count: USED + 1 };
        for function in job.exact_definitions(module) {
            let signature: Signature = module.function(function).signature;
            let is_private: bool = module[function].linkage.is_local() && use_counts[function.index()].others == 0;
            if is_private && !is_rigid(&module.context, signature) {
                slots.first[function.index()] = Some(slots.count);
                slots.count += 1 + module.body(function).params().len() as u32;
            }
        }
        slots
    }

    fn of(&self, module: &Module, function: Global) -> Option<std::ops::Range<u32>> {
        let first: u32 = self.first[function.index()]?;
        Some(first..first + 1 + module.context.function_parts(module[function].value_type).params.len() as u32)
    }

    /// What one body shows: pairs of slots of which the second is live if the first is.
    fn implications(&self, module: &Module, function: Global, may_change: bool) -> Vec<(u32, u32)> {
        let (body, own): (&Body, Option<u32>) = (&module.body(function), self.first[function.index()]);
        let callee_of = |inst: Inst| module.direct_callee(body, inst).filter(|it| self.first[it.index()].is_some());
        let mut pairs: Vec<(u32, u32)> = Vec::new();
        if module.context.function_parts(module[function].value_type).result == Type::VOID {
            pairs.extend(own.map(|result| (USED, result)));
        }
        body.insts().for_each(|inst| {
            let (op, callee) = (body[inst].op, callee_of(inst).and_then(|callee| self.of(module, callee)));
            // Both sides of a musttail call keep their prototypes.
            let is_musttail: bool = matches!(op, Op::Call(_, TailKind::MustTail));
            if is_musttail {
                pairs.extend(self.of(module, function).into_iter().flatten().map(|slot| (USED, slot)));
            }
            if let (Some(callee), Some(signature)) = (callee.clone(), op.signature())
                && (is_musttail || !may_change || is_rigid(&module.context, signature))
            {
                pairs.extend(callee.map(|slot| (USED, slot)));
            }
            for (index, used) in body.operands(inst).iter().enumerate().filter_map(|(at, it)| Some((at, it.as_inst()?)))
            {
                let slot: Option<u32> = match body[used].op {
                    Op::Param => own.map(|first| first + 1 + used.as_u32()),
                    _ => callee_of(used).and_then(|callee| self.first[callee.index()]),
                };
                let Some(slot) = slot else { continue };
                let user: Option<u32> =
                    if op == Op::Ret { own } else { callee.clone().and_then(|mut it| it.nth(1 + index)) };
                pairs.push((user.unwrap_or(USED), slot));
            }
        });
        pairs
    }

    /// Whether each slot is live.
    fn solve(&self, implications: &[(u32, u32)]) -> Vec<bool> {
        let implied: Grouped<u32> =
            Grouped::new(self.count as usize, implications.iter().map(|&(a, b)| (a as usize, b)));
        let (mut live, mut pending): (Vec<bool>, Vec<u32>) = (vec![false; self.count as usize], vec![USED]);
        while let Some(slot) = pending.pop() {
            if !std::mem::replace(&mut live[slot as usize], true) {
                pending.extend(implied.get(slot as usize));
            }
        }
        live
    }
}

fn is_rigid(context: &Context, signature: Signature) -> bool {
    let data: &SignatureData = context.signature_data(signature);
    context.function_parts(data.ty).variadic
        || POSITIONAL.iter().any(|&kind| context.attrs(data.function_attrs).has(kind))
        || data.param_attrs.iter().any(|&set| BINDING.iter().any(|&kind| context.attrs(set).has(kind)))
}

/// A signature with only what `kept` has a true for: first the result, then each parameter.
fn narrowed(context: &Context, signature: Signature, kept: &[bool]) -> Signature {
    let old: &SignatureData = context.signature_data(signature);
    let parts = context.function_parts(old.ty);
    let indices = || (0..parts.params.len()).filter(|index| kept[1 + index]);
    let params: SmallVec<[Type; 8]> = indices().map(|index| parts.params[index]).collect();
    let attrs =
        |index: usize| context.attrs_filtered(old.param(index), |it| kept[0] || it.kind() != Some(AttrKind::Returned));
    let (result, result_attrs) = if kept[0] { (parts.result, old.result_attrs) } else { (Type::VOID, AttrSet::EMPTY) };
    let ty: Type = context.function_type(result, &params, false);
    context.signature(&SignatureData { ty, result_attrs, param_attrs: indices().map(attrs).collect(), ..old.clone() })
}

/// Rewrites the calls in a body, and its own parameters and returns.
fn rewrite_body(module: &Module, body: &mut Body, function: Global, kept: &[Option<&[bool]>]) {
    let (context, own): (&Context, Option<&[bool]>) = (&module.context, kept[function.index()]);
    let mut forwarding = Forwarding::default();
    let kept_by = |body: &Body, inst: Inst| module.direct_callee(body, inst).and_then(|callee| kept[callee.index()]);
    let drops_result: bool = own.is_some_and(|own| !own[0]);
    let affected = body.insts().filter(|&it| kept_by(body, it).is_some() || (drops_result && body[it].op == Op::Ret));
    for inst in affected.collect::<Vec<Inst>>() {
        let (Some(kept), Some(signature)) = (kept_by(body, inst), body[inst].op.signature()) else {
            body.set_operands(inst, &[], &[]);
            continue;
        };
        let operands = body.operands(inst).iter().enumerate().filter(|(index, _)| kept.get(1 + index) != Some(&false));
        let operands: SmallVec<[Value; 8]> = operands.map(|(_, &operand)| operand).collect();
        let targets: SmallVec<[_; 2]> = body.targets(inst).into();
        let (op, flags) = (body[inst].op.with_signature(narrowed(context, signature, kept)), body[inst].flags);
        body.rewrite(inst, op, if kept[0] { flags } else { Flags::NONE }, &operands, &targets);
        if !kept[0] {
            // Only debug records are left to see the poison.
            forwarding.insert(inst, context.poison(body[inst].ty).into());
            body.set_type(inst, Type::VOID);
            (body.notes_mut(inst).name, body.notes_mut(inst).attachments) = (Name::NONE, Attachments::NONE);
        }
    }
    let dead_params: Vec<Inst> = body.params().filter(|param| own.is_some_and(|own| !own[1 + param.index()])).collect();
    dead_params.iter().for_each(|&param| body.remove(param));
    if body.has_records() {
        body.sweep(context, &mut forwarding);
    }
    if !dead_params.is_empty() {
        body.compact();
    }
}
