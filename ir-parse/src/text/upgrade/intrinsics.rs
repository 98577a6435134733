//! Gives each intrinsic's declaration today's name, parameters and attributes.
//!
//! A declaration that changes its name or its type is replaced by one at the end of the module, where LLVM puts it.

use ir_core::{
    Context, EntityRef, FunctionType, Global, GlobalData, HashMap, HashSet, Intrinsic, Module, SignatureData, Symbol,
    Type,
};

use super::calls::{self, Change, Replacement};

/// The beginnings of names that have changed, and what they are now.
const RENAMED: [(&str, &str); 9] = [
    ("llvm.flt.rounds", "llvm.get.rounding"),
    ("llvm.experimental.stepvector", "llvm.stepvector"),
    ("llvm.experimental.vector.reduce.v2.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.reduce.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.reverse", "llvm.vector.reverse"),
    ("llvm.experimental.vector.insert", "llvm.vector.insert"),
    ("llvm.experimental.vector.extract", "llvm.vector.extract"),
    ("llvm.invariant.group.barrier", "llvm.launder.invariant.group"),
    ("llvm.aarch64.thread.pointer", "llvm.thread.pointer"),
];

pub fn upgrade(module: &mut Module, pinned: &HashSet<Global>) {
    let is_intrinsic = |global: &Global| {
        module[*global].as_function().is_some_and(|function| function.intrinsic.is_some() && !function.defined)
    };
    let declared: Vec<Global> = module.globals().iter().copied().filter(is_intrinsic).collect();
    let first_new: usize = module.global_count();
    let mut replacements: HashMap<Global, Replacement> = HashMap::default();
    let mut obsolete: HashSet<Global> = HashSet::default();
    for global in declared.into_iter().filter(|global| !pinned.contains(global)) {
        if Intrinsic::is_debug_record(module.name(global)) {
            obsolete.insert(global);
        } else if let Some(replacement) = upgrade_declaration(module, global) {
            obsolete.insert(global);
            // Markers may all be dropped, and then there is no new declaration either.
            if replacement.change == Change::Lifetime && replacement.callee.index() >= first_new {
                obsolete.insert(replacement.callee);
            }
            replacements.insert(global, replacement);
        }
    }
    if !replacements.is_empty() {
        calls::redirect(module, &replacements, &mut obsolete);
    }
    if !obsolete.is_empty() {
        module.retain_globals(|global| !obsolete.contains(&global));
    }
}

/// Sets a declaration's attributes, or else declares what replaces it.
fn upgrade_declaration(module: &mut Module, global: Global) -> Option<Replacement> {
    let (context, old_type): (&Context, Type) = (&module.context, module[global].value_type);
    let intrinsic: Intrinsic = current_intrinsic(module.name(global))?;
    let change: Change = change_of(intrinsic, context.function_parts(old_type));
    let ty: Type = change.apply_to_type(context, old_type);
    let name: Symbol = context.symbol(&intrinsic.full_name(context, &intrinsic.overloads(context, ty)?));
    if module[global].name == Some(name) && ty == old_type {
        let convention = context.signature_data(module.function(global).signature).convention;
        let standard: &SignatureData = context.signature_data(intrinsic.signature(context, ty)?);
        let signature = context.signature(&SignatureData { convention, ..standard.clone() });
        module[global].as_function_mut()?.signature = signature;
        return None;
    }
    // The name may be taken by a declaration of another type, such as this one, which is on its way out.
    if let Some(holder) = module.find_symbol(name).filter(|&holder| module[holder].value_type != ty) {
        let renamed: Symbol = module.context.symbol(&[module.name(holder), b".i0"].concat());
        if holder != global && module.find_symbol(renamed).is_some() {
            return None;
        }
        module.rename(holder, (holder != global).then_some(renamed));
    }
    if change == Change::Lifetime {
        declare_sized_marker(module, intrinsic, old_type);
    }
    let signature = intrinsic.signature(&module.context, ty)?;
    let offset = module[global].offset;
    let declaration = GlobalData { offset, ..GlobalData::function(&module.context, Some(name), signature) };
    let callee: Global = module.find_symbol(name).unwrap_or_else(|| module.add_global(declaration));
    Some(Replacement { intrinsic, callee, old_type, change })
}

/// LLVM 22 leaves this unused declaration behind when it upgrades a lifetime marker, and our output is to equal its
/// own.
fn declare_sized_marker(module: &mut Module, intrinsic: Intrinsic, old_type: Type) {
    let context: &Context = &module.context;
    let size: &[Type] = &context.function_parts(old_type).params[..1];
    let name: Symbol = context.symbol(&intrinsic.full_name(context, size));
    let signature = context.signature(&SignatureData::new(context.function_type(Type::VOID, size, false)));
    if module.find_symbol(name).is_none() {
        module.add_global(GlobalData::function(context, Some(name), signature));
    }
}

/// The intrinsic that has or had this name, if it is one that we know.
fn current_intrinsic(name: &[u8]) -> Option<Intrinsic> {
    let renamed =
        RENAMED.iter().find_map(|(old, new)| Some([new.as_bytes(), name.strip_prefix(old.as_bytes())?].concat()));
    let known = |name: &[u8]| Intrinsic::from_name(name).filter(|&intrinsic| intrinsic != Intrinsic::Other);
    known(name).or_else(|| known(&renamed?))
}

/// How the parameters of a declaration differ from today's.
fn change_of(intrinsic: Intrinsic, declared: FunctionType<'_>) -> Change {
    use Intrinsic::{Ctlz, Cttz, LifetimeEnd, LifetimeStart, MemCpy, MemMove, MemSet, ObjectSize};
    match (intrinsic, declared.params) {
        (LifetimeStart | LifetimeEnd, [Type::I64, _]) => Change::Lifetime,
        (Intrinsic::MaskedLoad | Intrinsic::MaskedGather, [_, Type::I32, _, _]) => {
            Change::Alignment { at: 1, of: &[0] }
        }
        (Intrinsic::MaskedStore | Intrinsic::MaskedScatter, [_, _, Type::I32, _]) => {
            Change::Alignment { at: 2, of: &[1] }
        }
        (MemCpy | MemMove, [_, _, _, Type::I32, _]) => Change::Alignment { at: 3, of: &[0, 1] },
        (MemSet, [_, _, _, Type::I32, _]) => Change::Alignment { at: 3, of: &[0] },
        (Ctlz | Cttz, [_]) | (ObjectSize, [_, _, _]) => Change::Append(&[Type::I1]),
        (ObjectSize, [_, _]) => Change::Append(&[Type::I1, Type::I1]),
        (Intrinsic::VarAnnotation | Intrinsic::PtrAnnotation, [_, _, _, _]) => Change::Append(&[Type::PTR]),
        _ => Change::None,
    }
}
