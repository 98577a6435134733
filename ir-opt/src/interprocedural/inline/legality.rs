//! When inlining would change what a program does. Each answer is the reason that a remark gives.

use ir_core::{
    AttrKind, Body, Context, Global, Inst, Intrinsic, Module, Op, Opcode, OpcodeSet, SignatureData, TailKind, Type,
};

use super::Session;

/// The intrinsics outside our table that are tied to the frame of the function that calls them.
const FRAME_BOUND_PREFIXES: [&[u8]; 5] = [
    b"llvm.coro.",
    b"llvm.experimental.convergence.",
    b"llvm.gcroot",
    b"llvm.icall.branch.funnel",
    b"llvm.stackprotector",
];

/// Why the code of a defined function must not stand in for a call of it.
pub(super) fn obstacle_in_definition(session: &Session, module: &Module, callee: Global) -> Option<&'static str> {
    let attrs = module.function_attrs(callee);
    let data = module.function(callee);
    if module[callee].linkage.is_interposable() || (session.semantic_interposition && !module[callee].is_dso_local()) {
        Some("its definition may be replaced at link time")
    } else if attrs.has(AttrKind::Naked) || attrs.has(AttrKind::PresplitCoroutine) || data.prologue.is_some() {
        Some("it needs a frame of its own")
    } else if attrs.has(AttrKind::ReturnsTwice) {
        Some("it returns twice")
    } else {
        None
    }
}

/// Why the body of `function` can't be copied into any other.
pub(super) fn obstacle_in_body(module: &Module, function: Global, body: &Body) -> Option<&'static str> {
    const FUNCLETS: OpcodeSet = OpcodeSet::of(&[Opcode::CatchSwitch, Opcode::CleanupPad]);
    if body.layout.iter().any(|&block| body[block].address_label.is_some()) {
        return Some("it takes the address of a block");
    }
    let is_variadic: bool = module.context.function_parts(module[function].value_type).variadic;
    body.insts().find_map(|inst| match body[inst].op {
        Op::IndirectBr => Some("it has an indirect branch"),
        Op::Call(_, TailKind::MustTail) if is_variadic => Some("it passes on its variadic arguments"),
        Op::Call(..) | Op::Invoke(_) => obstacle_in_call(module, body, inst),
        op => FUNCLETS.contains(op.opcode()).then_some("it uses funclets"),
    })
}

fn obstacle_in_call(module: &Module, body: &Body, call: Inst) -> Option<&'static str> {
    let is_frame_bound = |callee: Global| FRAME_BOUND_PREFIXES.iter().any(|it| module.name(callee).starts_with(it));
    match module.called_intrinsic(body, call) {
        Some(Intrinsic::VaStart) => Some("it reads its variadic arguments"),
        Some(Intrinsic::LocalEscape | Intrinsic::Deoptimize) => Some("it needs a frame of its own"),
        Some(Intrinsic::Other) if module.direct_callee(body, call).is_some_and(is_frame_bound) => {
            Some("it needs a frame of its own")
        }
        Some(_) => None,
        None => module.call_attrs(body, call)?.has(AttrKind::ReturnsTwice).then_some("it calls what returns twice"),
    }
}

/// Whether a call passes or returns a vector of more than 16 bytes, which goes in `ymm` registers only with AVX.
pub(super) fn passes_wide_vector(module: &Module, body: &Body, call: Inst) -> bool {
    let is_wide = |ty: Type| ty.is_vector() && module.context.size_of(ty) > Some(16);
    let mut types = body.operands(call).iter().map(|&operand| body.value_type(&module.context, operand));
    (is_wide(body[call].ty) || types.any(is_wide)) && module.called_intrinsic(body, call).is_none()
}

/// Why nothing can be put in place of this call, whatever it calls.
pub(super) fn obstacle_at_site(context: &Context, body: &Body, call: Inst) -> Option<&'static str> {
    if !context.signature_data(body[call].op.signature()?).bundles.is_empty() {
        return Some("the call has operand bundles");
    }
    let pad = *body.targets(call).get(1)?;
    let first: Inst = body[pad].insts[body.phi_prefix(pad).len()];
    (!matches!(body[first].op, Op::LandingPad(_))).then_some("the call unwinds to a funclet")
}

/// Why this call does not fit its callee.
pub(super) fn mismatch(module: &Module, caller: Global, op: Op, callee: Global) -> Option<&'static str> {
    let context: &Context = &module.context;
    let site: &SignatureData = context.signature_data(op.signature()?);
    let declared: &SignatureData = context.signature_data(module.function(callee).signature);
    let params: &[Type] = context.function_parts(declared.ty).params;
    let copied_type =
        |signature: &SignatureData, index: usize| context.attrs(signature.param(index)).ty(AttrKind::ByVal);
    if site.convention != declared.convention {
        return Some("the calling conventions differ");
    }
    if module.function(callee).gc.is_some_and(|gc| module.function(caller).gc != Some(gc)) {
        return Some("the garbage collectors differ");
    }
    params.iter().enumerate().find_map(|(index, &ty)| match (copied_type(site, index), copied_type(declared, index)) {
        (None, None) => None,
        (passed, expected) if passed.is_some() && passed != expected => Some("the byval arguments differ"),
        _ if ty != Type::PTR => Some("a byval argument is in another address space"),
        _ => matches!(op, Op::Call(_, TailKind::MustTail)).then_some("a musttail call can't pass a local copy"),
    })
}
