//! The types and attributes of intrinsics: matching a declaration against the table, and making one.

use smallvec::SmallVec;

use crate::AttrKind::{self, NoCallback, NoFree, NoSync, NoUnwind, Speculatable, WillReturn};
use crate::{
    Attr, AttrSet, Context, FloatKind, FunctionType, Global, GlobalData, Intrinsic, MemoryAccess, MemoryEffects,
    MemoryLocation, Module, Primitive, Signature, SignatureData, StructName, Type, TypeKind,
};

/// The types that an overloaded intrinsic is declared for, in the order in which its name lists them.
pub type Overloads = SmallVec<[Type; 4]>;

/// What an intrinsic's declaration looks like. `Captures` stands for `captures(none)`, and `Range` for -1 to 1.
pub struct Prototype {
    pub attrs: &'static [AttrKind],
    pub memory: MemoryEffects,
    pub result: (Pattern, &'static [AttrKind]),
    pub params: &'static [(Pattern, &'static [AttrKind])],
}

/// The types that a result or a parameter may have.
#[derive(Clone, Copy)]
pub enum Pattern {
    Exactly(Type),
    /// Any type that passes a test. It becomes the next overload.
    Overload(fn(&Context, Type) -> bool),
    /// Depends on the overloads.
    Derived(fn(&Context, &[Type]) -> Type),
    /// A vector of pointers as long as the first overload. It becomes the next overload.
    Addresses,
    Pair(&'static [Pattern; 2]),
    /// The `...` of a variadic intrinsic.
    Rest,
}

pub const VOID: Pattern = Pattern::Exactly(Type::VOID);
pub const I1: Pattern = Pattern::Exactly(Type::I1);
pub const I8: Pattern = Pattern::Exactly(Type::I8);
pub const I32: Pattern = Pattern::Exactly(Type::I32);
pub const I64: Pattern = Pattern::Exactly(Type::I64);
pub const DOUBLE: Pattern = Pattern::Exactly(Type::DOUBLE);
pub const PTR: Pattern = Pattern::Exactly(Type::PTR);
pub const METADATA: Pattern = Pattern::Exactly(Type::METADATA);
pub const ANY: Pattern = Pattern::Overload(|_, _| true);
/// An integer, or a vector of them.
pub const ANY_INT: Pattern = Pattern::Overload(|context, ty| context.scalar_type(ty).is_int());
/// A float, or a vector of them.
pub const ANY_FLOAT: Pattern = Pattern::Overload(|context, ty| context.scalar_type(ty).is_float());
pub const ANY_PTR: Pattern = Pattern::Overload(|_, ty| ty.is_ptr());
pub const ANY_VECTOR: Pattern = Pattern::Overload(|_, ty| ty.is_vector());
/// The first overload.
pub const SAME: Pattern = Pattern::Derived(|_, overloads| overloads[0]);
/// The second overload.
pub const SECOND: Pattern = Pattern::Derived(|_, overloads| overloads[1]);
/// The element type of the first overload.
pub const ELEMENT: Pattern = Pattern::Derived(|context, overloads| context.scalar_type(overloads[0]));
/// `i1` in the shape of the first overload.
pub const MASK: Pattern = Pattern::Derived(|context, overloads| context.with_scalar_type(overloads[0], Type::I1));
pub const ADDRESSES: Pattern = Pattern::Addresses;
pub const INT_AND_FLAG: Pattern = Pattern::Pair(&[ANY_INT, MASK]);
pub const TWO_FLOATS: Pattern = Pattern::Pair(&[ANY_FLOAT, SAME]);
pub const FLOAT_AND_INT: Pattern = Pattern::Pair(&[ANY_FLOAT, ANY_INT]);
pub const REST: Pattern = Pattern::Rest;

pub const OPAQUE: &[AttrKind] = &[];
pub const NO_UNWIND: &[AttrKind] = &[NoUnwind];
pub const FATAL: &[AttrKind] = &[AttrKind::Cold, AttrKind::NoReturn, NoUnwind];
pub const RETURNING: &[AttrKind] = &[NoSync, NoUnwind, WillReturn];
pub const MAYBE_VOLATILE: &[AttrKind] = &[NoCallback, NoFree, NoUnwind, WillReturn];
/// Does nothing but compute, and touch the memory that it says.
pub const QUIET: &[AttrKind] = &[NoCallback, NoFree, NoSync, NoUnwind, WillReturn];
pub const CONVERGENT: &[AttrKind] = &[AttrKind::Convergent, NoCallback, NoFree, NoSync, NoUnwind, WillReturn];
pub const SPECULATABLE: &[AttrKind] = &[NoCallback, NoFree, NoSync, NoUnwind, Speculatable, WillReturn];
/// Speculatable, and gives poison only for poison.
pub const TOTAL: &[AttrKind] =
    &[NoCallback, AttrKind::NoCreateUndefOrPoison, NoFree, NoSync, NoUnwind, Speculatable, WillReturn];

pub const ALL: MemoryEffects = MemoryEffects::ANY;
pub const NONE: MemoryEffects = MemoryEffects::NONE;
pub const READS: MemoryEffects = MemoryEffects::everywhere(MemoryAccess::Read);
pub const WRITES: MemoryEffects = MemoryEffects::everywhere(MemoryAccess::Write);
pub const ARGUMENTS: MemoryEffects = NONE.with(MemoryLocation::Argument, MemoryAccess::ReadWrite);
pub const READS_ARGUMENTS: MemoryEffects = ARGUMENTS.intersection(READS);
pub const WRITES_ARGUMENTS: MemoryEffects = ARGUMENTS.intersection(WRITES);
/// Memory that the module can't reach.
pub const HIDDEN: MemoryEffects = NONE.with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite);
pub const WRITES_HIDDEN: MemoryEffects = HIDDEN.intersection(WRITES);
pub const ARGUMENTS_AND_HIDDEN: MemoryEffects = ARGUMENTS.union(HIDDEN);

impl Intrinsic {
    /// The overloads of a declaration whose function type is `ty`, unless the intrinsic can't have that type.
    pub fn overloads(self, context: &Context, ty: Type) -> Option<Overloads> {
        let (prototype, function): (&Prototype, FunctionType<'_>) = (self.prototype()?, context.function_parts(ty));
        let variadic: bool = matches!(prototype.params.last(), Some((Pattern::Rest, _)));
        if variadic != function.variadic || prototype.params.len() != function.params.len() + usize::from(variadic) {
            return None;
        }
        let mut places: SmallVec<[(Pattern, Type); 8]> = match (prototype.result.0, context.type_kind(function.result))
        {
            (Pattern::Pair(patterns), TypeKind::Struct { fields: fields @ &[_, _], .. })
                if function.result == context.struct_type(fields, false) =>
            {
                patterns.iter().copied().zip(fields.iter().copied()).collect()
            }
            (pattern, _) => SmallVec::from_slice(&[(pattern, function.result)]),
        };
        places.extend(prototype.params.iter().map(|param| param.0).zip(function.params.iter().copied()));

        let is_overload = |pattern: &Pattern| matches!(pattern, Pattern::Overload(_) | Pattern::Addresses);
        let overloads: Overloads = places.iter().filter(|place| is_overload(&place.0)).map(|place| place.1).collect();
        // In order, so that a `Pair` that did not match ends the search before anything looks for its overloads.
        let fits: bool = places.iter().all(|&(pattern, ty)| match pattern {
            Pattern::Exactly(wanted) => ty == wanted,
            Pattern::Overload(test) => test(context, ty),
            Pattern::Derived(derive) => ty == derive(context, &overloads),
            Pattern::Addresses => {
                context.scalar_type(ty).is_ptr()
                    && ty == context.with_scalar_type(overloads[0], context.scalar_type(ty))
            }
            Pattern::Pair(_) | Pattern::Rest => false,
        });
        fits.then_some(overloads)
    }

    /// The whole name for these overloads, such as `llvm.abs.i32`.
    pub fn full_name(self, context: &Context, overloads: &[Type]) -> Vec<u8> {
        let mut name: Vec<u8> = [b"llvm.", self.spelling().as_bytes()].concat();
        for &ty in overloads {
            name.push(b'.');
            push_suffix(context, ty, &mut name);
        }
        name
    }

    /// Whether an argument must be a plain integer or float constant.
    pub fn is_immediate(self, index: usize) -> bool {
        let param = self.prototype().and_then(|prototype| prototype.params.get(index));
        param.is_some_and(|(_, attrs)| attrs.contains(&AttrKind::ImmArg))
    }

    /// The signature, with its attributes, that LLVM gives a declaration of function type `ty`, if that type fits.
    pub fn signature(self, context: &Context, ty: Type) -> Option<Signature> {
        self.overloads(context, ty)?;
        let (prototype, result): (&Prototype, Type) = (self.prototype()?, context.function_parts(ty).result);
        let attr = |&kind: &AttrKind| match kind {
            AttrKind::Captures => Attr::Int(kind, 0),
            AttrKind::Range => {
                let bound = |value: i64| context.int(context.scalar_type(result), value);
                Attr::Ranges(kind, [(bound(-1), bound(2))].into())
            }
            _ => Attr::Flag(kind),
        };
        let set = |kinds: &[AttrKind]| -> AttrSet { context.attr_set(&kinds.iter().map(attr).collect::<Vec<Attr>>()) };
        let memory = (prototype.memory != ALL).then(|| Attr::Int(AttrKind::Memory, prototype.memory.0.into()));
        Some(context.signature(&SignatureData {
            function_attrs: context.attrs_with(set(prototype.attrs), memory),
            result_attrs: set(prototype.result.1),
            param_attrs: prototype.params.iter().map(|(_, kinds)| set(kinds)).collect(),
            ..SignatureData::new(ty)
        }))
    }
}

impl Module {
    /// The declaration of an intrinsic with these types, which must fit it, and a signature for calling it. The
    /// declaration is queued if the module lacks it, so this works from any thread.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, result: Type, params: &[Type]) -> (Global, Signature) {
        let context: &Context = &self.context;
        let ty: Type = context.function_type(result, params, false);
        let overloads: Overloads = intrinsic.overloads(context, ty).expect("the types fit the intrinsic");
        let name = context.symbol(&intrinsic.full_name(context, &overloads));
        let plain: Signature = context.signature(&SignatureData::new(ty));
        let declare = || GlobalData::function(context, Some(name), intrinsic.signature(context, ty).unwrap_or(plain));
        (self.find_or_queue(name, declare), plain)
    }
}

/// Appends how an intrinsic's name spells a type.
fn push_suffix(context: &Context, ty: Type, name: &mut Vec<u8>) {
    let (before, after): (String, &str) = match context.type_kind(ty) {
        TypeKind::Primitive(Primitive::Void) => ("isVoid".into(), ""),
        TypeKind::Primitive(Primitive::Metadata) => ("Metadata".into(), ""),
        TypeKind::Primitive(primitive) => (primitive.spelling().replace('_', ""), ""),
        TypeKind::Int(bits) => (format!("i{bits}"), ""),
        TypeKind::Float(FloatKind::BFloat) => ("bf16".into(), ""),
        TypeKind::Float(FloatKind::PpcFp128) => ("ppcf128".into(), ""),
        TypeKind::Float(kind) => (format!("f{}", kind.bits()), ""),
        TypeKind::Ptr(address_space) => (format!("p{address_space}"), ""),
        TypeKind::Vector { length, scalable, .. } => (format!("{}v{length}", if scalable { "nx" } else { "" }), ""),
        TypeKind::Array { length, .. } => (format!("a{length}"), ""),
        TypeKind::Struct { .. } | TypeKind::Opaque => match context.struct_name(ty) {
            Some(StructName::Named(own)) => return name.extend([b"s_", context.bytes(own), b"s"].concat()),
            Some(StructName::Numbered(_)) => return name.extend(b"s_s"),
            None => ("sl_".into(), "s"),
        },
        TypeKind::Function(function) => ("f_".into(), if function.variadic { "varargf" } else { "f" }),
        TypeKind::Target { name: own, types, ints } => {
            name.extend([b"t", context.bytes(own)].concat());
            for &parameter in types {
                name.push(b'_');
                push_suffix(context, parameter, name);
            }
            name.extend(ints.iter().flat_map(|parameter| format!("_{parameter}").into_bytes()));
            return name.push(b't');
        }
    };
    name.extend(before.bytes());
    context.type_operands(ty).for_each(|inner| push_suffix(context, inner, name));
    name.extend(after.bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declares_an_overload_once_under_its_full_name() {
        let mut module = Module::new();
        let params = [Type::PTR, Type::pointer(1), Type::I64, Type::I1];
        let (first, _) = module.declare_intrinsic(Intrinsic::MemCpy, Type::VOID, &params);
        assert_eq!(module.declare_intrinsic(Intrinsic::MemCpy, Type::VOID, &params).0, first);
        module.commit_queued();
        assert_eq!(
            crate::print::declaration(&module, first),
            "declare void @llvm.memcpy.p0.p1.i64(ptr noalias writeonly captures(none), \
             ptr addrspace(1) noalias readonly captures(none), i64, i1 immarg)"
        );
    }

    #[test]
    fn a_type_that_does_not_fit_has_no_overloads() {
        let context = Context::default();
        let pair = context.struct_type(&[Type::I32, Type::I1], false);
        let overloads = |result, params: &[Type]| {
            Intrinsic::SAddOverflow.overloads(&context, context.function_type(result, params, false))
        };
        assert_eq!(overloads(pair, &[Type::I32, Type::I32]).as_deref(), Some(&[Type::I32][..]));
        assert_eq!(overloads(pair, &[Type::I32, Type::I64]), None);
        assert_eq!(overloads(Type::I32, &[Type::I32, Type::I32]), None);
    }
}
