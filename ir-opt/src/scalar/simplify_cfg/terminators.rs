//! Makes single terminators simpler: those that can go only one way, and those with a way that leads nowhere.

use ir_core::edit::Forwarding;
use ir_core::{
    Block, Body, Constant, Context, Flags, Inst, Intrinsic, KnownAttachment, Module, Op, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::jump_target;
use crate::facts::range::{IntRange, range_bits};
use crate::rewrite::{Emitter, Insertions};

/// Returns whether anything changed. It leaves no unreachable blocks.
pub(super) fn simplify(
    module: &Module,
    body: &mut Body,
    insertions: &mut Insertions,
    forwarding: &mut Forwarding,
) -> bool {
    let mut changed: bool = false;
    for position in (0..body.layout.len()).rev() {
        let block: Block = body.layout[position];
        let terminator: Inst = body.terminator(block);
        if let Some(selector) = body.operands_mut(terminator).first_mut() {
            *selector = forwarding.resolve(*selector);
        }
        changed |= match body[terminator].op {
            Op::Br => body.fold_terminator(&module.context, block) | avoid_dead_end(&module.context, body, terminator),
            Op::IndirectBr => body.fold_terminator(&module.context, block),
            Op::Switch => {
                body.fold_terminator(&module.context, block)
                    || simplify_switch(&mut insertions.at(module, body, terminator))
            }
            Op::Invoke(_) => invoke_to_call(module, body, block, forwarding),
            _ => false,
        };
        if body[terminator].op == Op::Unreachable {
            changed |= trim_before_unreachable(module, body, block);
        }
    }
    insertions.apply(body);
    if changed {
        body.prune_cfg(&module.context);
    }
    changed
}

/// Whether to enter a block is undefined behaviour.
pub(super) fn is_dead_end(body: &Body, block: Block) -> bool {
    body[body.terminator(block)].op == Op::Unreachable && body.phi_prefix(block).len() + 1 == body[block].insts.len()
}

fn avoid_dead_end(context: &Context, body: &mut Body, branch: Inst) -> bool {
    match *body.targets(branch) {
        [only] if is_dead_end(body, only) => body.make_unreachable(branch),
        [first, second] if is_dead_end(body, first) => body.make_jump(context, branch, second),
        [first, second] if is_dead_end(body, second) => body.make_jump(context, branch, first),
        _ => return false,
    }
    true
}

/// Removes the instructions that are sure to run into the `unreachable` that ends a block, or that follow an
/// `llvm.assume(false)` in it.
fn trim_before_unreachable(module: &Module, body: &mut Body, block: Block) -> bool {
    let is_impossible = |&inst: &Inst| {
        body.operands(inst).first() == Some(&Constant::FALSE.into())
            && matches!(body[inst].op, Op::Call(..))
            && module.called_intrinsic(body, inst) == Some(Intrinsic::Assume)
    };
    let reached: usize = body[block].insts.iter().take_while(|inst| !is_impossible(inst)).count();
    let mut trimmed: bool = false;
    for index in (0..body[block].insts.len() - 1).rev() {
        let inst: Inst = body[block].insts[index];
        let is_volatile: bool = body[inst].op.access().is_some_and(|access| access.volatile);
        let is_pad: bool = body[inst].op.is(ir_core::Properties::PAD);
        if index < reached && (is_volatile || is_pad || !module.always_continues(body, inst)) {
            break;
        }
        trimmed |= !body.is_removed(inst);
        body.remove(inst);
    }
    trimmed
}

/// Makes an `invoke` a call if it can't unwind, or if its handler does nothing about that.
fn invoke_to_call(module: &Module, body: &mut Body, block: Block, forwarding: &mut Forwarding) -> bool {
    let invoke: Inst = body.terminator(block);
    let (Op::Invoke(signature), &[normal, handler]) = (body[invoke].op, body.targets(invoke)) else { return false };
    if module.may_unwind(body, invoke) && !only_resumes(module, body, handler, forwarding) {
        return false;
    }
    let operands: SmallVec<[Value; 8]> = body.operands(invoke).into();
    body.rewrite(invoke, Op::Call(signature, TailKind::None), Flags::NONE, &operands, &[]);
    body.drop_attachment(&module.context, invoke, KnownAttachment::Prof);
    let jump: Inst = body.create_like(invoke, Op::Br, Type::VOID, Flags::NONE, &[], &[normal]);
    body[block].insts.push(jump);
    true
}

/// Whether a handler is a cleanup that at once resumes unwinding, by itself or in a block that it shares.
fn only_resumes(module: &Module, body: &Body, handler: Block, forwarding: &mut Forwarding) -> bool {
    /// How many inputs of a shared block's phi are searched.
    const MAX_SHARERS: usize = 64;
    let work = |block: Block| {
        let insts = body[block].insts.iter().copied();
        insts.filter(|&inst| {
            !matches!(body[inst].op, Op::Phi | Op::Removed) && module.marked_object(body, inst).is_none()
        })
    };
    let mut own = work(handler);
    let (Some(pad), Some(next)) = (own.next(), own.next()) else { return false };
    if body[pad].op != Op::LandingPad(true) || !body.operands(pad).is_empty() || !body[next].op.is_terminator() {
        return false;
    }
    let shared: Option<Block> = jump_target(body, handler);
    let Some(resume) =
        shared.map_or(Some(next), |shared| work(shared).next()).filter(|&last| body[last].op == Op::Resume)
    else {
        return false;
    };
    let thrown: Value = forwarding.resolve(body.operands(resume)[0]);
    let phi: Option<Inst> = shared.and_then(|shared| body.phis(shared).find(|&phi| thrown == phi.into()));
    let incoming = phi.and_then(|phi| body.pairs(phi).take(MAX_SHARERS).find(|&(_, from)| from == handler));
    forwarding.resolve(incoming.map_or(thrown, |(value, _)| value)) == pad.into()
}

/// Drops the cases that change nothing, and makes a branch of a switch that tests one range.
fn simplify_switch(emitter: &mut Emitter<'_>) -> bool {
    let (context, switch): (&Context, Inst) = (emitter.context, emitter.anchor);
    let body: &mut Body = emitter.body;
    let (default, count): (Block, usize) = (body.targets(switch)[0], body.targets(switch).len());
    let is_needless = |target: Block| target == default || is_dead_end(body, target);
    if body.targets(switch)[1..].iter().any(|&target| is_needless(target)) {
        let kept: Vec<bool> =
            body.targets(switch).iter().enumerate().map(|(index, &to)| index == 0 || !is_needless(to)).collect();
        let mut kept = kept.into_iter();
        body.retain_pairs(switch, |_, _| kept.next() == Some(true));
        body.drop_attachment(context, switch, KnownAttachment::Prof);
    }
    let (&selector, cases) = body.operands(switch).split_first().expect("a switch has a selector");
    let targets: &[Block] = &body.targets(switch)[1..];
    let Some(&chosen) = targets.first() else {
        body.make_jump(context, switch, default);
        return true;
    };
    let other: Block =
        targets.iter().copied().find(|&to| to != chosen).filter(|_| is_dead_end(body, default)).unwrap_or(default);
    let tested = cases.iter().zip(targets).filter(|&(_, &to)| to == chosen).map(|(&case, _)| context.as_unsigned(case));
    let range: Option<IntRange> = range_bits(body.value_type(context, selector))
        .filter(|_| targets.iter().all(|&to| to == chosen || to == other))
        .and_then(|bits| as_one_range(tested.collect::<Option<SmallVec<[u64; 8]>>>()?, bits));
    let Some(range) = range else { return body.targets(switch).len() < count };
    let condition: Value = emitter.test_range(selector, range);
    emitter.body.rewrite(switch, Op::Br, Flags::NONE, &[condition], &[chosen, other]);
    emitter.body.drop_attachment(context, switch, KnownAttachment::Prof);
    true
}

fn as_one_range(mut distinct: SmallVec<[u64; 8]>, bits: u32) -> Option<IntRange> {
    distinct.sort_unstable();
    let (&first, &last) = (distinct.first()?, distinct.last()?);
    (last - first == distinct.len() as u64 - 1).then(|| IntRange::between(first, last, bits))
}
