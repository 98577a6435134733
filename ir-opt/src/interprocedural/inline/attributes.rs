//! What a caller takes over from the attributes of the functions that are inlined into it.

use ir_core::{Attr, AttrKind, AttrSet, AttrSetData, Constant, Context, Global, Module, SignatureData};

/// From the weakest to the strongest.
const STACK_PROTECTORS: [AttrKind; 3] = [AttrKind::Ssp, AttrKind::SspStrong, AttrKind::SspReq];
/// Requests that the inlined code makes of the function around it.
const KEPT_FLAGS: [AttrKind; 2] = [AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening];
const KEPT_STRINGS: [&str; 3] = ["no-jump-tables", "probe-stack", "profile-sample-accurate"];
/// Promises about all of a function's code, which hold only if the callee makes them too.
const SHARED_PROMISES: [&str; 6] = [
    "approx-func-fp-math",
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "unsafe-fp-math",
];
const PROBE_SIZE: &str = "stack-probe-size";
const VECTOR_WIDTH: &str = "min-legal-vector-width";

/// What inlining changes in a function besides its body.
#[derive(Clone, Copy, Default)]
pub(crate) struct Header {
    pub attrs: AttrSet,
    pub personality: Option<Constant>,
    /// How deeply large functions are nested in it that were inlined only because they had no other caller.
    pub(super) nesting: u32,
    /// It has kept an `alwaysinline` call because of the limit on growth. Its callers would only grow to that limit too.
    pub(super) is_saturated: bool,
}

impl Header {
    pub(super) fn of(module: &Module, function: Global) -> Self {
        let data = module.function(function);
        let attrs: AttrSet = module.context.signature_data(data.signature).function_attrs;
        Self { attrs, personality: data.personality, ..Self::default() }
    }

    pub(super) fn store(&self, module: &mut Module, function: Global) {
        let old: &SignatureData = module.context.signature_data(module.function(function).signature);
        let signature = match old.function_attrs == self.attrs {
            true => module.function(function).signature,
            false => module.context.signature(&SignatureData { function_attrs: self.attrs, ..old.clone() }),
        };
        if let Some(data) = module[function].as_function_mut() {
            (data.signature, data.personality) = (signature, self.personality);
        }
    }
}

/// What follows from the attributes of a caller and a callee.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub merged: AttrSet,
    pub conflict: Option<&'static str>,
    pub incompatibility: Option<&'static str>,
    pub features_differ: bool,
}

impl Pair {
    pub fn new(context: &Context, caller: AttrSet, callee: AttrSet) -> Self {
        Self {
            merged: merge(context, caller, callee),
            conflict: conflict(context, caller, callee),
            incompatibility: incompatibility(context, caller, callee),
            features_differ: ["target-cpu", "target-features"]
                .into_iter()
                .any(|key| context.attrs(caller).string(context, key) != context.attrs(callee).string(context, key)),
        }
    }
}

/// The attributes of a caller once a callee has been inlined into it.
fn merge(context: &Context, caller: AttrSet, callee: AttrSet) -> AttrSet {
    let (outer, inner): (&AttrSetData, &AttrSetData) = (context.attrs(caller), context.attrs(callee));
    let string = |key: &str, value: &[u8]| Attr::String(context.symbol(key.as_bytes()), context.symbol(value));
    let number = |attrs: &AttrSetData, key: &str| str::from_utf8(attrs.string(context, key)?).ok()?.parse::<u64>().ok();
    let mut attrs: Vec<Attr> = outer.iter().cloned().collect();

    // A caller without a protector is meant to have none.
    let strength = |attrs: &AttrSetData| STACK_PROTECTORS.iter().rposition(|&kind| attrs.has(kind));
    if let (Some(old), Some(new)) = (strength(outer), strength(inner)) {
        attrs.retain(|attr| attr.kind() != Some(STACK_PROTECTORS[old]));
        attrs.push(Attr::Flag(STACK_PROTECTORS[old.max(new)]));
    }
    if !inner.has(AttrKind::MustProgress) && !inner.has(AttrKind::WillReturn) {
        attrs.retain(|attr| attr.kind() != Some(AttrKind::MustProgress));
    }
    attrs.extend(KEPT_FLAGS.into_iter().filter(|&kind| inner.has(kind)).map(Attr::Flag));
    for key in KEPT_STRINGS.into_iter().filter(|key| matches!(outer.string(context, key), None | Some(b"false"))) {
        attrs.extend(inner.string(context, key).map(|value| string(key, value)));
    }
    for key in SHARED_PROMISES {
        if outer.string(context, key) == Some(b"true") && inner.string(context, key) != Some(b"true") {
            attrs.push(string(key, b"false"));
        }
    }
    if let Some(size) = number(inner, PROBE_SIZE).filter(|&size| number(outer, PROBE_SIZE).is_none_or(|it| size < it)) {
        attrs.push(string(PROBE_SIZE, size.to_string().as_bytes()));
    }
    match (number(outer, VECTOR_WIDTH), number(inner, VECTOR_WIDTH)) {
        (Some(old), Some(new)) => attrs.push(string(VECTOR_WIDTH, old.max(new).to_string().as_bytes())),
        _ => {
            attrs.retain(|attr| !matches!(*attr, Attr::String(key, _) if context.bytes(key) == VECTOR_WIDTH.as_bytes()))
        }
    }
    context.attr_set(&attrs)
}

/// Why code compiled for the attributes `callee` can't become part of a function that has `caller`.
fn conflict(context: &Context, caller: AttrSet, callee: AttrSet) -> Option<&'static str> {
    use AttrKind::*;
    const ALIKE_FLAGS: [AttrKind; 9] = [
        NoProfile,
        SafeStack,
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeThread,
        SanitizeType,
        ShadowCallStack,
    ];
    const ALIKE_STRINGS: [&str; 4] =
        ["denormal-fp-math", "sign-return-address", "sign-return-address-key", "branch-protection-pauth-lr"];
    let (outer, inner): (&AttrSetData, &AttrSetData) = (context.attrs(caller), context.attrs(callee));
    let bans_builtin =
        |attr: &&Attr| matches!(attr, Attr::String(key, _) if context.bytes(*key).starts_with(b"no-builtin"));
    let is_banned = |ban: &Attr| outer.string(context, "no-builtins").is_some() || outer.iter().any(|attr| attr == ban);
    let differs = |key: &&str| outer.string(context, key) != inner.string(context, key);
    let conflicts: bool = ALIKE_FLAGS.iter().any(|&kind| outer.has(kind) != inner.has(kind))
        || ALIKE_STRINGS.iter().any(differs)
        || !inner.iter().filter(bans_builtin).all(is_banned);
    conflicts.then_some("the attributes conflict")
}

/// As [`conflict`], for differences that would make the code wrong and that `alwaysinline` does not override.
fn incompatibility(context: &Context, caller: AttrSet, callee: AttrSet) -> Option<&'static str> {
    let (outer, inner): (&AttrSetData, &AttrSetData) = (context.attrs(caller), context.attrs(callee));
    let features = |attrs: &AttrSetData| {
        let list: &[u8] = attrs.string(context, "target-features").unwrap_or_default();
        list.split(|&byte| byte == b',').filter(|feature| feature.starts_with(b"+"))
    };
    let processor = |attrs: &AttrSetData| attrs.string(context, "target-cpu").filter(|&name| name != b"x86-64");
    let same_list: bool = outer.string(context, "target-features") == inner.string(context, "target-features");
    // Front ends list every feature, so the processor's name matters only where there is no list.
    let wider_processor: bool =
        features(inner).next().is_none() && processor(inner).is_some_and(|name| processor(outer) != Some(name));
    // rustc lists no features for a plain function, but repeats those that every x86-64 has on `core::arch`'s.
    let has_baseline: bool = outer.string(context, "target-features").is_none()
        && outer.string(context, "target-cpu").is_some_and(|name| name.starts_with(b"x86-64"));
    let is_available = |wanted: &[u8]| {
        (has_baseline && matches!(wanted, b"+sse" | b"+sse2" | b"+fxsr")) || features(outer).any(|had| had == wanted)
    };
    if wider_processor || !(same_list || features(inner).all(is_available)) {
        Some("the callee has target features that the caller lacks")
    } else if inner.has(AttrKind::NullPointerIsValid) && !outer.has(AttrKind::NullPointerIsValid) {
        Some("null is a valid address only in the callee")
    } else if inner.has(AttrKind::StrictFp) != outer.has(AttrKind::StrictFp) {
        Some("only one of the two is strictfp")
    } else {
        None
    }
}
