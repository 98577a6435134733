//! Module flags whose way of merging has changed, and debug info of an unknown version.

use ir_core::{Context, Diagnostic, Md, Module, NamedMetadata, NodeKind, Severity, Type, edit};

const ERROR: u64 = 1;
const MAX: u64 = 7;
const MIN: u64 = 8;
const DEBUG_INFO_VERSION: u64 = 3;

/// Gives flags such as `PIC Level` the behavior that they have today.
pub fn upgrade_behaviors(module: &mut Module) {
    let context: &Context = &module.context;
    let lists = module.named_metadata.iter_mut().filter(|named| context.bytes(named.name) == b"llvm.module.flags");
    for flag in lists.flat_map(|named| &mut named.nodes) {
        let [behavior, key, value] = *context.md_fields(*flag) else { continue };
        let behavior: u64 = match (context.md_bytes(key).unwrap_or_default(), context.md_unsigned(behavior)) {
            (b"PIC Level", Some(ERROR | MAX)) | (b"branch-target-enforcement", Some(ERROR)) => MIN,
            (name, Some(ERROR)) if name.starts_with(b"sign-return-address") => MIN,
            (b"PIE Level", Some(ERROR)) => MAX,
            _ => continue,
        };
        *flag = context.node(NodeKind::Tuple, &[Md::constant(context.int(Type::I32, behavior as i64)), key, value]);
    }
}

/// Strips the debug info unless the module says that it is of today's version, and warns if that lost a compile unit.
pub fn drop_unversioned_debug_info(module: &mut Module) -> Option<Diagnostic> {
    let version: Option<u64> =
        module.module_flag("Debug Info Version").and_then(|flag| module.context.md_unsigned(flag));
    let mut kinds = (0..module.context.node_count()).map(|index| module.context.node_kind(Md::from_node_index(index)));
    if version == Some(DEBUG_INFO_VERSION) || kinds.all(|kind| kind == Some(NodeKind::Tuple)) {
        return None;
    }
    let is_units = |named: &&NamedMetadata| module.context.bytes(named.name) == b"llvm.dbg.cu";
    let units: Option<u32> = module.named_metadata.iter().find(is_units).and_then(|named| named.offset.get());
    edit::strip_debug_info(module);
    let note: &str = "to keep it, list `!{i32 2, !\"Debug Info Version\", i32 3}` in `!llvm.module.flags`";
    let warning =
        Diagnostic::new(Severity::Warning, "the debug info is dropped, since it does not say that it is version 3");
    units.map(|at| warning.at(at).with_note(note))
}
