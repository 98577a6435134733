//! `lower-expect` and `lower-constant-intrinsics`: replace the intrinsics that only talk to the optimizer.
//!
//! ```text
//! %e = call i1 @llvm.expect.i1(i1 %c, i1 true)    =>      br i1 %c, label %a, label %b, !prof !0
//! br i1 %e, label %a, label %b                            !0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
//!
//! %known = call i1 @llvm.is.constant.i32(i32 %x)  =>      false
//! ```
//!
//! Linear time.

use ir_core::edit::Forwarding;
use ir_core::{
    Body, Constant, ConstantKind, Context, Global, Inst, Intrinsic, KnownAttachment, Md, Module, NodeKind, Op,
    Properties, Type, Value, fold,
};
use smallvec::SmallVec;

use crate::facts::pointer::{alloca_size, split_pointer};
use crate::pass::{Changed, FunctionPass, Job};

/// LLVM's weights for the expected edge and for each other.
const DEFAULT_WEIGHTS: (u32, u32) = (2000, 1);
/// How many casts and comparisons may lie between an `llvm.expect` and its branch.
const MAX_STEPS: usize = 4;
/// With more overloads, one walk is quicker than a search for each.
const MAX_SEARCHED_CALLEES: usize = 16;

#[derive(Default)]
pub(crate) struct LowerExpect {
    callees: Callees,
    forwarding: Forwarding,
}

impl FunctionPass for LowerExpect {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let calls: Vec<Inst> =
            self.callees.calls(job.module, body, [Intrinsic::Expect, Intrinsic::ExpectWithProbability]);
        if calls.is_empty() {
            return Changed::Nothing;
        }
        let chooses = |&inst: &Inst| matches!(body[inst].op, Op::Br | Op::Switch | Op::Select);
        for choice in body.insts().filter(chooses).collect::<Vec<Inst>>() {
            if let Some(weights) = expected_weights(job.module, body, choice) {
                set_weights(job.context, body, choice, &weights);
                job.report.count("branches given weights", 1);
            }
        }
        for call in calls {
            // Only unreachable code can pass a call its own result.
            let value: Value = self.forwarding.resolve(body.operands(call)[0]);
            self.forwarding
                .insert(call, if value == call.into() { job.context.poison(body[call].ty).into() } else { value });
            body.remove(call);
        }
        body.sweep(job.context, &mut self.forwarding);
        Changed::Instructions
    }
}

/// The addresses of the module's declarations of some intrinsics, once they have been looked for.
#[derive(Default)]
struct Callees(Option<Vec<Constant>>);

impl Callees {
    /// The calls of two intrinsics, which are the same ones each time.
    fn calls(&mut self, module: &Module, body: &Body, wanted: [Intrinsic; 2]) -> Vec<Inst> {
        let is_wanted = |intrinsic: Option<Intrinsic>| intrinsic.is_some_and(|intrinsic| wanted.contains(&intrinsic));
        let declares = |&&global: &&Global| is_wanted(module[global].as_function().and_then(|it| it.intrinsic));
        let find = || module.globals().iter().filter(declares).map(|&global| module.address_of(global)).collect();
        let addresses: &[Constant] = self.0.get_or_insert_with(find);
        if addresses.len() <= MAX_SEARCHED_CALLEES && !body.may_use_any(addresses) {
            return Vec::new();
        }
        let is_call = |&inst: &Inst| matches!(body[inst].op, Op::Call(..));
        body.insts().filter(is_call).filter(|&call| is_wanted(module.called_intrinsic(body, call))).collect()
    }
}

/// The weights of a branch, switch or select whose condition comes from an `llvm.expect`.
fn expected_weights(module: &Module, body: &Body, choice: Inst) -> Option<SmallVec<[u32; 4]>> {
    let (selector, call): (Constant, Inst) = expected_value(module, body, *body.operands(choice).first()?, MAX_STEPS)?;
    let (count, likely): (usize, usize) = match body[choice].op {
        Op::Switch => (
            body.targets(choice).len(),
            body.operands(choice).iter().position(|&it| it == selector.into()).unwrap_or(0),
        ),
        _ => (2, [Constant::TRUE, Constant::FALSE].iter().position(|&it| it == selector)?),
    };
    let probability: Option<Constant> = body.arguments(&module.context, call).get(2).and_then(|it| it.as_constant());
    let (high, low): (u32, u32) = match probability.map(|it| module.context.constant_kind(it)) {
        Some(ConstantKind::Float(bits)) => {
            let weight = |share: f64| (share.clamp(0.0, 1.0) * f64::from(i32::MAX - 1)).ceil() as u32 + 1;
            let probability = f64::from_bits(bits as u64);
            (weight(probability), weight((1.0 - probability) / (count - 1).max(1) as f64))
        }
        _ => DEFAULT_WEIGHTS,
    };
    Some((0..count).map(|index| if index == likely { high } else { low }).collect())
}

/// What `value` is when an `llvm.expect` is right, and that call.
fn expected_value(module: &Module, body: &Body, value: Value, steps: usize) -> Option<(Constant, Inst)> {
    let inst: Inst = value.as_inst()?;
    let (data, operands) = (body[inst], body.operands(inst));
    if let Some(Intrinsic::Expect | Intrinsic::ExpectWithProbability) = module.called_intrinsic(body, inst) {
        return Some((operands[1].as_constant()?, inst));
    }
    let (&first, rest) = operands.split_first().filter(|_| data.op.is(Properties::PURE))?;
    let (expected, call): (Constant, Inst) = expected_value(module, body, first, steps.checked_sub(1)?)?;
    let constants = [Some(expected)].into_iter().chain(rest.iter().map(|operand| operand.as_constant()));
    let constants: SmallVec<[Constant; 4]> = constants.collect::<Option<_>>()?;
    Some((fold::fold(module, data.op, data.flags, data.ty, &constants)?, call))
}

fn set_weights(context: &Context, body: &mut Body, inst: Inst, weights: &[u32]) {
    let words = ["branch_weights", "expected"].map(|word| Md::string(context.symbol(word.as_bytes())));
    let numbers = weights.iter().map(|&weight| Md::constant(context.int(Type::I32, weight.into())));
    let node: Md = context.node(NodeKind::Tuple, &words.into_iter().chain(numbers).collect::<Vec<Md>>());
    body.set_attachment(context, inst, KnownAttachment::Prof, node);
}

/// Gives `llvm.is.constant` and `llvm.objectsize` their final answers, and folds the branches on them.
#[derive(Default)]
pub(crate) struct LowerConstantIntrinsics {
    callees: Callees,
    forwarding: Forwarding,
}

impl FunctionPass for LowerConstantIntrinsics {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let calls: Vec<Inst> = self.callees.calls(job.module, body, [Intrinsic::IsConstant, Intrinsic::ObjectSize]);
        if calls.is_empty() {
            return Changed::Nothing;
        }
        job.report.count("calls replaced", calls.len());
        for call in calls {
            let answer: Constant = match *body.arguments(job.context, call) {
                [value] => Constant::bool(value.as_constant().is_some_and(|it| is_manifest(job.context, it))),
                [pointer, wants_minimum, ..] => {
                    let unknown: i64 = if job.context.is_zero(wants_minimum) { -1 } else { 0 };
                    job.context.int(body[call].ty, bytes_left(job.module, body, pointer).unwrap_or(unknown))
                }
                [] => continue,
            };
            self.forwarding.insert(call, answer.into());
            body.remove(call);
        }
        body.sweep(job.context, &mut self.forwarding);
        // The code behind such a branch may be valid only if the answer is the other one.
        let folded: usize =
            body.layout.clone().into_iter().filter(|&block| body.fold_terminator(job.context, block)).count();
        if folded > 0 {
            body.prune_cfg(job.context);
        }
        Changed::Instructions | Changed::ControlFlow.when(folded > 0)
    }
}

/// Whether a constant is known without linking.
fn is_manifest(context: &Context, constant: Constant) -> bool {
    match context.constant_kind(constant) {
        ConstantKind::Global(_) | ConstantKind::BlockAddress(..) | ConstantKind::Expr(_) => false,
        _ => context.constant_operands(constant).iter().all(|&member| is_manifest(context, member)),
    }
}

/// How many bytes of its object lie at and after an address, if that is known.
fn bytes_left(module: &Module, body: &Body, pointer: Value) -> Option<i64> {
    let (base, offset): (Value, i64) = split_pointer(&module.context, body, pointer);
    let size: u64 = match base.as_inst() {
        Some(alloca) => alloca_size(&module.context, body, alloca)?,
        None => {
            let data = &module[module.context.as_global(base)?];
            let is_final: bool =
                data.as_variable().is_some() && !data.is_declaration() && !data.linkage.is_interposable();
            module.context.size_of(data.value_type).filter(|_| is_final)?
        }
    };
    Some(if offset < 0 { 0 } else { (i64::try_from(size).ok()? - offset).max(0) })
}
