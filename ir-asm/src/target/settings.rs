//! What a function's attributes ask of its code. Functions share a few sets of them, and each set is read once.

use ir_core::{Align, AttrKind, AttrSetData, Context, Symbol};

use super::Features;
use crate::abi::STACK_ALIGN;
use crate::mir::{Bank, RegSet};
use crate::{FramePointer, Options};

/// Attributes that ask for hardening or instrumentation that we don't provide, and so must not ignore.
const REFUSED_ATTRS: [AttrKind; 4] =
    [AttrKind::SafeStack, AttrKind::ShadowCallStack, AttrKind::SpeculativeLoadHardening, AttrKind::FnRetThunkExtern];
const REFUSED_STRING_ATTRS: [&str; 9] = [
    "split-stack",
    "function-instrument",
    "xray-instruction-threshold",
    "no_caller_saved_registers",
    "no_callee_saved_registers",
    "patchable-function-entry-section",
    "mnop-mcount",
    "mrecord-mcount",
    "use-soft-float",
];
/// The beginnings of features that harden the code or change the ABI.
const REFUSED_FEATURES: [&str; 9] = [
    "+soft-float",
    "+retpoline",
    "+lvi-",
    "+seses",
    "+harden-sls",
    "+tagged-globals",
    "+reserve-r",
    "+16bit",
    "+32bit",
];

/// The settings of one function.
#[derive(Debug)]
pub(crate) struct Settings {
    pub features: Features,
    pub frame_pointer: FramePointer,
    /// Each page of a large frame is touched in turn, so that a guard page can't be skipped.
    pub probes: bool,
    /// The function aligns the stack to this itself, and does not trust its caller to have.
    pub realignment: Option<Align>,
    /// The registers that are cleared on return, unless they are preserved or hold a result.
    pub cleared: RegSet,
    /// The one-byte `nop`s before the function's address and after it, which a tracer may overwrite.
    pub patch_space: [u16; 2],
    /// It begins with an instruction that a short jump can replace.
    pub is_redirectable: bool,
    /// It calls `__fentry__` before its prologue.
    pub calls_fentry: bool,
    /// The names of the functions that a profiler wants called on entry, and before each return.
    pub entry_hooks: Vec<Symbol>,
    pub exit_hooks: Vec<Symbol>,
}

impl Settings {
    /// Reads a set of function attributes, or says what in it is not supported.
    pub(super) fn read(context: &Context, attrs: &AttrSetData, options: &Options) -> Result<Self, String> {
        let text = |key: &str| str::from_utf8(attrs.string(context, key)?).ok();
        let is_set = |key: &str| text(key).is_some_and(|value| !matches!(value, "false" | "xray-never"));
        let keyword: Option<&str> = REFUSED_ATTRS.into_iter().find(|&kind| attrs.has(kind)).map(AttrKind::spelling);
        if let Some(name) = keyword.or_else(|| REFUSED_STRING_ATTRS.into_iter().find(|key| is_set(key))) {
            return Err(format!("the attribute `{name}`"));
        }
        let count = |key: &str| text(key).map_or(Ok(0), str::parse).map_err(|_| format!("a `{key}` above 65,535"));
        let hooks = |key: &str| {
            let names = [text(key), text(&format!("{key}-inlined"))].into_iter().flatten();
            names.map(|name| context.symbol(name.as_bytes())).collect()
        };
        let stated: Option<Align> = attrs.int(AttrKind::AlignStack).map(Align::at_least);
        Ok(Self {
            features: read_features(text("target-cpu"), text("target-features").unwrap_or_default(), options)?,
            frame_pointer: match text("frame-pointer") {
                Some("all" | "reserved") => FramePointer::All,
                Some("non-leaf" | "non-leaf-no-reserve") => FramePointer::NonLeaf,
                Some(_) => FramePointer::None,
                None => options.frame_pointer.unwrap_or(FramePointer::None),
            },
            probes: text("probe-stack").is_some(),
            realignment: (stated.is_some() || is_set("stackrealign"))
                .then(|| stated.unwrap_or_default().max(STACK_ALIGN)),
            // Clearing more than the used registers, or than those for arguments, does no harm.
            cleared: match text("zero-call-used-regs") {
                None | Some("skip") => RegSet::EMPTY,
                Some(choice) if choice.contains("gpr") => RegSet::from_mask(Bank::Int, u16::MAX),
                Some(_) => !RegSet::EMPTY,
            },
            patch_space: [count("patchable-function-prefix")?, count("patchable-function-entry")?],
            is_redirectable: is_set("patchable-function"),
            calls_fentry: is_set("fentry-call"),
            entry_hooks: hooks("instrument-function-entry"),
            exit_hooks: hooks("instrument-function-exit"),
        })
    }
}

fn read_features(processor: Option<&str>, list: &str, options: &Options) -> Result<Features, String> {
    let processor: Option<Features> = processor.or(options.cpu.as_deref()).and_then(Features::of_processor);
    let lists: [&str; 2] = [list, &options.features];
    let features: Features =
        lists.into_iter().fold(processor.unwrap_or(Features::SSE | Features::SSE2), Features::changed_by);
    let mut changes = lists.iter().flat_map(|list| list.split(','));
    match changes.find(|change| REFUSED_FEATURES.iter().any(|start| change.starts_with(start))) {
        Some(change) => Err(format!("the target feature `{change}`")),
        None if !features.contains(Features::SSE2) => Err("code without SSE2".to_owned()),
        None => Ok(features),
    }
}
