//! Tail call elimination: turns tail recursion into a loop, and marks the other calls in tail position `tail`.
//!
//! ```text
//! define i32 @factorial(i32 %n) {                 tailrecurse:
//!   ...                                             %n.tr = phi i32 [ %n, %entry ], [ %m, %step ]
//!   %r = call i32 @factorial(i32 %m)      =>        %accumulator.tr = phi i32 [ 1, %entry ], [ %p, %step ]
//!   %p = mul i32 %r, %n                             ...
//!   ret i32 %p                                      %p = mul i32 %accumulator.tr, %n.tr
//!                                                   br label %tailrecurse
//! ```
//!
//! Both need that no callee can see the function's frame. A call that jumps to a block which only returns gets a `ret`
//! of its own, so that the back end can make it a jump. Linear time.

use ir_core::edit::Forwarding;
use ir_core::{AttrKind, Block, Body, Context, EntityRef, Flags, Inst, Op, Opcode, Properties, TailKind, Type, Value};

use crate::interprocedural::addresses;
use crate::pass::{Changed, FunctionPass, Job};

/// A call after which its function only returns.
#[derive(Clone, Copy)]
struct Exit {
    block: Block,
    call: Inst,
    /// The operation that the result goes through first.
    accumulation: Option<Inst>,
}

#[derive(Default)]
pub(crate) struct TailCallElim {
    exits: Vec<Exit>,
    /// For each block that only returns a phi, that phi's input from each predecessor, by the predecessor's index.
    returned: Vec<Option<Value>>,
}

impl FunctionPass for TailCallElim {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        self.find_exits(body, job);
        if self.exits.is_empty() || !is_frame_private(body, job) {
            return Changed::Nothing;
        }
        let mut changed = Changed::Nothing;
        for &Exit { block, call, accumulation } in &self.exits {
            let terminator: Inst = body.terminator(block);
            if body[terminator].op == Op::Br {
                let result: Option<Value> =
                    (result_type(job) != Type::VOID).then(|| accumulation.unwrap_or(call).into());
                body.rewrite(terminator, Op::Ret, Flags::NONE, result.as_slice(), &[]);
                body.notes_mut(terminator).attachments = ir_core::Attachments::NONE;
                changed = Changed::ControlFlow;
            }
            if let Op::Call(signature, TailKind::None) = body[call].op {
                body.set_op(call, Op::Call(signature, TailKind::Tail));
                job.report.count("calls marked tail", 1);
                changed |= Changed::Instructions;
            }
        }
        if changed == Changed::ControlFlow {
            body.prune_cfg(job.context);
        }
        self.exits.retain(|exit| !body.is_removed(exit.call) && is_plain_recursion(body, job, exit.call));
        if self.exits.is_empty() {
            return changed;
        }
        job.report.count("recursive calls turned into jumps", self.exits.len());
        make_loop(job.context, body, &self.exits);
        Changed::ControlFlow
    }
}

impl TailCallElim {
    fn find_exits(&mut self, body: &Body, job: &Job<'_>) {
        self.exits.clear();
        self.returned.clear();
        self.returned.resize(body.block_count(), None);
        for &block in &body.layout {
            if let [phi, ret] = body[block].insts[..]
                && (body[phi].op, body[ret].op) == (Op::Phi, Op::Ret)
                && body.operands(ret) == [phi.into()]
            {
                body.pairs(phi).for_each(|(value, source)| self.returned[source.index()] = Some(value));
            }
        }
        for &block in &body.layout {
            let Some(exit) = self.exit_in(body, job, block) else { continue };
            // All accumulations must be the same operation.
            let operation = |exit: &Exit| exit.accumulation.map(|inst| body[inst].op);
            if operation(&exit).is_none_or(|op| self.exits.iter().rev().find_map(operation).is_none_or(|it| it == op)) {
                self.exits.push(exit);
            }
        }
    }

    fn exit_in(&self, body: &Body, job: &Job<'_>, block: Block) -> Option<Exit> {
        let (&terminator, insts) = body[block].insts.split_last()?;
        let result: Option<Value> = match (body[terminator].op, body.targets(terminator)) {
            (Op::Ret, _) => body.operands(terminator).first().copied(),
            (Op::Br, &[next]) if let [only] = body[next].insts[..] => {
                (body[only].op == Op::Ret).then(|| body.operands(only).first().copied())?
            }
            (Op::Br, &[_]) => Some(self.returned[block.index()]?),
            _ => return None,
        };
        let mut insts = insts.iter().copied().rev().filter(|&inst| job.module.marked_object(body, inst).is_none());
        let last: Inst = insts.next().filter(|&last| result.is_none_or(|result| result == last.into()))?;
        let accumulates: bool = result.is_some() && body[last].op.is(Properties::ASSOCIATIVE);
        let call: Inst = if accumulates { insts.next()? } else { last };
        let is_call: bool = matches!(body[call].op, Op::Call(signature, TailKind::None | TailKind::Tail)
            if job.context.signature_data(signature).bundles.is_empty());
        let is_of_code: bool = body.callee(call)?.as_inst().is_some() || job.module.direct_callee(body, call).is_some();
        let uses_once = || body.operands(last).iter().filter(|&&operand| operand == call.into()).count() == 1;
        let fits: bool = !accumulates || (uses_once() && is_plain_recursion(body, job, call));
        (is_call && is_of_code && fits && job.module.called_intrinsic(body, call).is_none()).then_some(Exit {
            block,
            call,
            accumulation: accumulates.then_some(last),
        })
    }
}

fn result_type(job: &Job<'_>) -> Type {
    job.context.function_parts(job.module[job.function].value_type).result
}

/// Whether the frame may be given up before a call: nothing outside can hold an address in it or come back to it.
fn is_frame_private(body: &Body, job: &Job<'_>) -> bool {
    const IN_FRAME: [AttrKind; 4] = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];
    let signature = job.context.signature_data(job.module.function(job.function).signature);
    let has_frame_param: bool =
        signature.param_attrs.iter().any(|&set| IN_FRAME.iter().any(|&it| job.context.attrs(set).has(it)));
    let exposes = |inst: Inst| {
        let mut exposes: bool = job.module.call_attrs(body, inst).is_some_and(|call| call.has(AttrKind::ReturnsTwice));
        if body.opcodes().contains(Opcode::Alloca) {
            let is_opaque_call: bool = body.callee(inst).is_some() && job.module.called_intrinsic(body, inst).is_none();
            addresses::for_each_use(job.module, body, inst, |found| {
                let is_local: bool = found.base.as_inst().is_some_and(|base| matches!(body[base].op, Op::Alloca(..)));
                exposes |= is_local && (found.escapes || is_opaque_call);
            });
        }
        exposes || matches!(body[inst].op, Op::Call(_, TailKind::MustTail))
    };
    !has_frame_param
        && job.attrs.string(job.context, "disable-tail-calls") != Some(b"true")
        && !body.insts().any(exposes)
}

/// Whether a call is of the function itself, and could be a jump back to its start.
fn is_plain_recursion(body: &Body, job: &Job<'_>, call: Inst) -> bool {
    let convention = |signature| job.context.signature_data(signature).convention;
    job.module.direct_callee(body, call) == Some(job.function)
        && body[call].op.signature().map(convention) == Some(convention(job.module.function(job.function).signature))
        && !job.context.function_parts(job.module[job.function].value_type).variadic
}

/// Makes the entry block the header of a loop, and each of `exits` a jump back to it.
fn make_loop(context: &Context, body: &mut Body, exits: &[Exit]) {
    let header: Block = body.entry();
    let entry: Block = create_entry(body);
    let sources: Vec<Block> = [entry].into_iter().chain(exits.iter().map(|exit| exit.block)).collect();
    let mut forwarding = Forwarding::default();
    let mut phis: Vec<Inst> = Vec::new();
    let changes =
        |body: &Body, param: Inst| exits.iter().any(|it| body.operands(it.call)[param.index()] != param.into());
    let params: Vec<Inst> = body.params().filter(|&param| changes(body, param)).collect();
    for &param in &params {
        let name: Vec<u8> = body.name_bytes(body.notes(param).name).to_vec();
        phis.push(create_phi(body, body[param].ty, &name));
        forwarding.insert(param, phis[phis.len() - 1].into());
    }
    body.sweep(context, &mut forwarding);
    for (&param, &phi) in params.iter().zip(&phis) {
        let arguments = exits.iter().map(|exit| body.operands(exit.call)[param.index()]);
        body.set_operands(phi, &[param.into()].into_iter().chain(arguments).collect::<Vec<Value>>(), &sources);
    }
    for exit in exits {
        body.make_jump(context, body.terminator(exit.block), header);
        body.remove(exit.call);
    }
    if let Some(first) = exits.iter().find_map(|exit| exit.accumulation) {
        phis.push(accumulate(context, body, exits, first, &sources));
    }
    body[header].insts.insert_many(0, phis);
    body.sweep(context, &mut forwarding);
}

/// Puts a new entry block, which takes the name and the static `alloca`s, before the old one.
fn create_entry(body: &mut Body) -> Block {
    let header: Block = body.entry();
    let entry: Block = body.create_block();
    let is_static = |inst: &Inst| matches!(body[*inst].op, Op::Alloca(..)) && body.operands(*inst)[0].is_constant();
    (body[entry].insts, body[header].insts) = body[header].insts.iter().copied().partition(is_static);
    let jump: Inst = body.create(Op::Br, Type::VOID, Flags::NONE, &[], &[header]);
    body[entry].insts.push(jump);
    body[entry].name = body[header].name;
    if body.has_names() {
        body[header].name = body.add_name(&[b"tailrecurse"]);
    }
    body.layout.insert(0, entry);
    entry
}

fn create_phi(body: &mut Body, ty: Type, name: &[u8]) -> Inst {
    let phi: Inst = body.create(Op::Phi, ty, Flags::NONE, &[], &[]);
    if body.has_names() && !name.is_empty() {
        body.notes_mut(phi).name = body.add_name(&[name, b".tr"]);
    }
    phi
}

/// Carries the operations that waited for the calls' results round the loop, and applies them at each `ret`.
fn accumulate(context: &Context, body: &mut Body, exits: &[Exit], first: Inst, sources: &[Block]) -> Inst {
    let (op, ty): (Op, Type) = (body[first].op, body[first].ty);
    let phi: Inst = create_phi(body, ty, b"accumulator");
    let identity: i64 = match op {
        Op::Mul => 1,
        Op::And => -1,
        _ => 0,
    };
    let mut inputs: Vec<Value> = vec![context.int(ty, identity).into()];
    for exit in exits {
        if let Some(step) = exit.accumulation {
            body.operands_mut(step).iter_mut().filter(|it| **it == exit.call.into()).for_each(|it| *it = phi.into());
            // The operations now happen in another order, in which they may overflow.
            body.set_flags(step, Flags::NONE);
        }
        inputs.push(exit.accumulation.unwrap_or(phi).into());
    }
    body.set_operands(phi, &inputs, sources);
    for block in body.layout.clone() {
        let ret: Inst = body.terminator(block);
        if let (Op::Ret, &[value]) = (body[ret].op, body.operands(ret)) {
            let total: Inst = body.create_like(ret, op, ty, Flags::NONE, &[phi.into(), value], &[]);
            body.operands_mut(ret)[0] = total.into();
            let last: usize = body[block].insts.len() - 1;
            body[block].insts.insert(last, total);
        }
    }
    phi
}
