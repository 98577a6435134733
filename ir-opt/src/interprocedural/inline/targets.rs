//! The functions that an indirect call may reach, and the chain of tests that calls them directly.

use ir_core::{
    AttrKind, Block, Body, Constant, ConstantKind, Context, EntityRef, Flags, Global, Inst, IntPredicate,
    KnownAttachment, Module, Op, TailKind, Type, Value, ValueKind, fold,
};
use smallvec::SmallVec;

use super::{Session, legality};

const MAX_TARGETS: usize = 4;
/// How many selects, phis and table entries are looked at.
const MAX_STEPS: usize = 64;

/// What a call may reach, each of the call's own type.
pub(super) struct Targets {
    pub functions: SmallVec<[Global; MAX_TARGETS]>,
    /// Whether it can reach nothing else.
    pub is_complete: bool,
}

/// The targets of an indirect call, if some are known and they are few.
pub(super) fn find(session: &Session, module: &Module, body: &Body, call: Inst) -> Option<Targets> {
    let context: &Context = &module.context;
    let mut seen: SmallVec<[Value; 16]> = SmallVec::new();
    let listed = context.attachment(body.notes(call).attachments, KnownAttachment::Callees);
    match listed {
        Some(list) => seen.extend(context.md_fields(list).iter().filter_map(|md| md.as_constant()).map(Value::from)),
        None => seen.push(body.callee(call)?),
    }
    let ty: Type = context.signature_data(body[call].op.signature()?).ty;
    let pointer: Type = body.value_type(context, body.callee(call)?);
    let mut targets = Targets { functions: SmallVec::new(), is_complete: true };
    let mut visited: usize = 0;
    while let Some(&value) = seen.get(visited) {
        visited += 1;
        match (context.as_global(value), sources(module, body, value)) {
            (Some(function), _) if module[function].value_type == ty && is_addressable(session, module, function) => {
                targets.functions.push(function);
                (body.value_type(context, value) == pointer).then_some(())?;
            }
            // Calling these is undefined.
            _ if context.is_undef_or_poison(value) => {}
            (_, Some(sources)) => {
                for source in sources {
                    if !seen.contains(&source) {
                        seen.push(source);
                    }
                }
            }
            _ => targets.is_complete = false,
        }
        if targets.functions.len() > MAX_TARGETS || seen.len() > MAX_STEPS {
            return None;
        }
    }
    (!targets.functions.is_empty()).then_some(targets)
}

/// Whether a global is a function that a pointer can point to. Only `!callees` can name any other.
fn is_addressable(session: &Session, module: &Module, global: Global) -> bool {
    module[global].as_function().is_some_and(|function| function.intrinsic.is_none())
        && (!module[global].linkage.is_local() || session.use_counts[global.index()].others > 0)
}

/// Values of which `value` is sure to be one or to be a member of one.
fn sources(module: &Module, body: &Body, value: Value) -> Option<SmallVec<[Value; 8]>> {
    let inst: Inst = match value.kind() {
        ValueKind::Inst(inst) => inst,
        ValueKind::Constant(table) => {
            let ConstantKind::Aggregate(members) = module.context.constant_kind(table) else { return None };
            return (members.len() <= MAX_STEPS).then(|| members.iter().copied().map(Value::from).collect());
        }
    };
    match (body[inst].op, body.operands(inst)) {
        (Op::Select, [_, choices @ ..]) | (Op::Phi, choices) if choices.len() <= MAX_STEPS => Some(choices.into()),
        (Op::Load(access), &[address]) if access.is_plain() => {
            let entry: Constant = match address.kind() {
                ValueKind::Constant(address) => fold::load(module, body[inst].ty, address)?,
                ValueKind::Inst(gep) => table_indexed_by(module, body, gep)?,
            };
            Some([entry.into()][..].into())
        }
        _ => None,
    }
}

/// The initializer of the constant global that an instruction computes an address in.
fn table_indexed_by(module: &Module, body: &Body, gep: Inst) -> Option<Constant> {
    let Op::GetElementPtr(_) = body[gep].op else { return None };
    let (base, _) = fold::split_address(&module.context, body.operands(gep)[0].as_constant()?);
    fold::constant_initializer(module, module.context.as_global(base)?)
}

/// Whether a call may be replaced by several.
pub(super) fn can_split(module: &Module, body: &Body, call: Inst) -> bool {
    let is_unique = |attrs: ir_core::analysis::CallAttrs<'_>| {
        [AttrKind::NoDuplicate, AttrKind::Convergent, AttrKind::ReturnsTwice].into_iter().any(|kind| attrs.has(kind))
    };
    !matches!(body[call].op, Op::Call(_, TailKind::MustTail))
        && legality::obstacle_at_site(&module.context, body, call).is_none()
        && !module.call_attrs(body, call).is_some_and(is_unique)
}

/// A body whose parameters are the operands of `call`, and which does what the call does.
pub(super) fn dispatch(module: &Module, caller: &Body, call: Inst, targets: &Targets) -> Body {
    let types: Vec<Type> = caller.operands(call).iter().map(|&it| caller.value_type(&module.context, it)).collect();
    let mut body = Body::new(&types);
    let mut operands: Vec<Value> = body.params().map(Value::from).collect();
    let pointer: Value = operands[operands.len() - 1];
    let mut callees: Vec<Value> = targets.functions.iter().map(|&it| module.address_of(it).into()).collect();
    callees.extend((!targets.is_complete).then_some(pointer));

    let data = caller[call];
    let op: Op = if let Op::Invoke(signature) = data.op { Op::Call(signature, TailKind::None) } else { data.op };
    let mut block: Block = body.append_block();
    for (index, &callee) in callees.iter().enumerate() {
        let mut arm: Block = block;
        if index + 1 < callees.len() {
            let test: Inst = body.create(Op::ICmp(IntPredicate::Eq), Type::I1, Flags::NONE, &[pointer, callee], &[]);
            let successors: [Block; 2] = [body.append_block(), body.append_block()];
            let branch: Inst = body.create(Op::Br, Type::VOID, Flags::NONE, &[test.into()], &successors);
            body[block].insts.extend([test, branch]);
            [arm, block] = successors;
        }
        operands.pop();
        operands.push(callee);
        let direct: Inst = body.create(op, data.ty, data.flags, &operands, &[]);
        let result: Option<Value> = (data.ty != Type::VOID).then_some(direct.into());
        let ret: Inst = body.create(Op::Ret, Type::VOID, Flags::NONE, result.as_slice(), &[]);
        body.notes_mut(direct).offset = caller.notes(call).offset;
        body[arm].insts.extend([direct, ret]);
    }
    body
}
