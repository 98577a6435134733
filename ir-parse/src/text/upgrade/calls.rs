//! Rewrites the calls of the intrinsics that have been replaced.

use ir_core::edit::Forwarding;
use ir_core::{
    Align, Attachments, Attr, AttrKind, AttrSet, Body, Context, FunctionType, Global, HashMap, HashSet, Inst,
    Intrinsic, Module, Op, SignatureData, TailKind, Type, Value, parallel,
};
use smallvec::SmallVec;

/// A lifetime marker's address is followed through at most this many casts. Unreachable code may have a cycle of them.
const MOST_CASTS: usize = 64;

/// What takes the place of a declaration.
pub struct Replacement {
    pub intrinsic: Intrinsic,
    pub callee: Global,
    pub old_type: Type,
    pub change: Change,
}

/// How an intrinsic's parameters have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    /// The size is gone, and the address must be an `alloca` itself.
    Lifetime,
    /// The alignment that was the argument `at` is now an attribute of the arguments `of`.
    Alignment {
        at: usize,
        of: &'static [usize],
    },
    /// There are more parameters, for which zero means what the call used to mean.
    Append(&'static [Type]),
}

impl Change {
    /// Today's function type for one that an older declaration has.
    pub fn apply_to_type(self, context: &Context, old: Type) -> Type {
        let FunctionType { result, params, variadic } = context.function_parts(old);
        let mut params: Vec<Type> = params.to_vec();
        match self {
            Self::None => {}
            Self::Lifetime => drop(params.remove(0)),
            Self::Alignment { at, .. } => drop(params.remove(at)),
            Self::Append(types) => params.extend(types),
        }
        context.function_type(result, &params, variadic)
    }
}

/// Points calls at the replacements, and takes what is then called out of `obsolete`. That includes an old declaration
/// that is called wrongly, so that the verifier can report the call.
pub fn redirect(module: &mut Module, replacements: &HashMap<Global, Replacement>, obsolete: &mut HashSet<Global>) {
    let shared: &Module = module;
    let job = |(): &mut (), function: Global| redirect_in(shared, &mut shared.body_mut(function), replacements);
    let weight = |&function: &Global| shared.weight(function) / 8;
    for global in parallel::map(shared.definitions(), weight, || (), job).into_iter().flatten() {
        obsolete.remove(&global);
    }
    module.commit_queued();
}

/// Returns what the calls of the old declarations now call.
fn redirect_in(module: &Module, body: &mut Body, replacements: &HashMap<Global, Replacement>) -> Vec<Global> {
    let context: &Context = &module.context;
    let replaced = |inst: Inst| Some((inst, replacements.get(&context.as_global(body.callee(inst)?)?)?));
    let calls: Vec<(Inst, &Replacement)> = body.insts().filter_map(replaced).collect();
    let mut still_called: Vec<Global> = Vec::new();
    for &(call, replacement) in &calls {
        rewrite_call(module, body, call, replacement);
        still_called.extend(body.callee(call).and_then(|callee| context.as_global(callee)));
    }
    if calls.iter().any(|&(call, ..)| body.is_removed(call)) {
        body.sweep(context, &mut Forwarding::default());
    }
    still_called
}

/// Gives `None` and changes nothing if the call does not fit the old declaration.
fn rewrite_call(module: &Module, body: &mut Body, call: Inst, replacement: &Replacement) -> Option<()> {
    let (context, op): (&Context, Op) = (&module.context, body[call].op);
    let mut signature: SignatureData = context.signature_data(op.signature()?).clone();
    let argument_count: usize = body.arguments(context, call).len();
    let is_whole: bool = argument_count == context.function_parts(signature.ty).params.len();
    if signature.ty != replacement.old_type || (replacement.change != Change::None && !is_whole) {
        return None;
    }
    let mut operands: SmallVec<[Value; 8]> = body.operands(call).into();
    *operands.last_mut()? = module.address_of(replacement.callee).into();
    signature.ty = module[replacement.callee].value_type;
    signature.param_attrs.resize(argument_count, AttrSet::EMPTY);
    match replacement.change {
        Change::None => {}
        Change::Lifetime => return rewrite_marker(module, body, call, replacement.intrinsic),
        Change::Append(types) => operands.insert_many(argument_count, types.iter().map(|&ty| context.zero(ty).into())),
        Change::Alignment { at, of } => {
            let bytes: u64 =
                context.as_unsigned(operands.remove(at)).filter(|&bytes| bytes == 0 || Align::new(bytes).is_some())?;
            signature.param_attrs.remove(at);
            // LLVM keeps the other attributes only for `memcpy` and its kin.
            if !matches!(replacement.intrinsic, Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) {
                signature.param_attrs.fill(AttrSet::EMPTY);
                (signature.function_attrs, signature.result_attrs) = (AttrSet::EMPTY, AttrSet::EMPTY);
            }
            let bytes: Option<u64> =
                Some(bytes).filter(|&bytes| bytes != 0).or_else(|| natural_alignment(context, replacement));
            for &pointer in of {
                let attrs: &mut AttrSet = &mut signature.param_attrs[pointer];
                *attrs = context.attrs_with(*attrs, bytes.map(|bytes| Attr::Int(AttrKind::Align, bytes)));
            }
        }
    }
    let targets: SmallVec<[_; 2]> = body.targets(call).into();
    body.rewrite(call, op.with_signature(context.signature(&signature)), body[call].flags, &operands, &targets);
    Some(())
}

/// What an alignment of zero meant, if it meant more than nothing.
fn natural_alignment(context: &Context, replacement: &Replacement) -> Option<u64> {
    let declared: FunctionType<'_> = context.function_parts(replacement.old_type);
    let vector: Type = match replacement.intrinsic {
        Intrinsic::MaskedGather => declared.result,
        Intrinsic::MaskedScatter => declared.params[0],
        _ => return None,
    };
    Some(context.align_of(context.scalar_type(vector)).bytes())
}

/// Marks the `alloca` behind the address. A marker on anything else is removed, which only loses information.
fn rewrite_marker(module: &Module, body: &mut Body, call: Inst, intrinsic: Intrinsic) -> Option<()> {
    if !matches!(body[call].op, Op::Call(..)) {
        return None;
    }
    let Some(alloca) = underlying_alloca(&module.context, body, body.operands(call)[1]) else {
        body.remove(call);
        return Some(());
    };
    let (callee, signature) = module.declare_intrinsic(intrinsic, Type::VOID, &[body[alloca].ty]);
    let operands: [Value; 2] = [alloca.into(), module.address_of(callee).into()];
    body.rewrite(call, Op::Call(signature, TailKind::None), body[call].flags, &operands, &[]);
    body.notes_mut(call).attachments = Attachments::NONE;
    Some(())
}

fn underlying_alloca(context: &Context, body: &Body, address: Value) -> Option<Inst> {
    let through_cast = |&inst: &Inst| match (body[inst].op, body.operands(inst)) {
        (Op::BitCast | Op::AddrSpaceCast, [source]) => source.as_inst(),
        (Op::GetElementPtr(_), [base, indices @ ..]) if indices.iter().all(|&index| context.is_zero(index)) => {
            base.as_inst()
        }
        _ => None,
    };
    std::iter::successors(address.as_inst(), through_cast)
        .take(MOST_CASTS)
        .find(|&inst| matches!(body[inst].op, Op::Alloca(..)))
}
