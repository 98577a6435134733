//! Removes a module's debug info, as `opt -strip-debug` does. The module flags stay.

use crate::{
    Attachment, AttachmentKind, Attachments, Body, Context, Global, HashMap, Inst, KnownAttachment, Md, Module, Node,
    NodeKind, parallel,
};

/// How deeply and widely the properties of a loop are searched for locations.
const MAX_PROPERTY_DEPTH: usize = 4;
const MAX_PROPERTY_LENGTH: usize = 16;

/// Removes locations, debug records, compile units and every attachment that is debug info.
pub fn strip_debug_info(module: &mut Module) {
    let context: &Context = &module.context;
    module.named_metadata.retain(|named| !context.bytes(named.name).starts_with(b"llvm.dbg."));
    for global in module.globals().to_vec() {
        module[global].attachments =
            without_debug_info(&module.context, module[global].attachments, &mut HashMap::default());
    }
    let module: &Module = module;
    let strip = |(): &mut (), function: Global| strip_body(&module.context, &mut module.body_mut(function));
    parallel::map(module.definitions(), |&function| module.weight(function), || (), strip);
}

fn strip_body(context: &Context, body: &mut Body) {
    body.clear_records();
    // The latches of one loop must go on sharing a node.
    let mut loops: HashMap<Md, Option<Md>> = HashMap::default();
    for inst in body.insts().collect::<Vec<Inst>>() {
        let notes = body.notes_mut(inst);
        notes.location = Md::NULL;
        notes.attachments = without_debug_info(context, notes.attachments, &mut loops);
    }
}

fn without_debug_info(context: &Context, attachments: Attachments, loops: &mut HashMap<Md, Option<Md>>) -> Attachments {
    if attachments == Attachments::NONE {
        return attachments;
    }
    let kept = context.attachment_list(attachments).iter().filter_map(|&Attachment { kind, node }| {
        let node: Md = match kind {
            AttachmentKind::Known(KnownAttachment::Loop) => {
                (*loops.entry(node).or_insert_with(|| relocate_loop(context, node, |_| Md::NULL)))?
            }
            // This one says which field a BPF program reads.
            AttachmentKind::Known(KnownAttachment::PreserveAccessIndex) => node,
            _ if is_debug_info(context, node) => return None,
            _ => node,
        };
        Some(Attachment { kind, node })
    });
    context.attachments(&kept.collect::<Vec<Attachment>>())
}

/// The `!llvm.loop` node `id` with other locations, of which the null ones are left out. `None` if nothing is left.
pub fn relocate_loop(context: &Context, id: Md, mut relocate: impl FnMut(Md) -> Md) -> Option<Md> {
    let properties: &[Md] = context.md_fields(id).get(1..).unwrap_or_default();
    if !properties.iter().any(|&property| holds_debug_info(context, property, 0)) {
        return Some(id);
    }
    let copy: Md = context.reserve_node();
    let mut fields: Vec<Md> = vec![copy];
    fields.extend(properties.iter().filter_map(|&property| match context.node_kind(property) {
        Some(NodeKind::Location) => Some(relocate(property)).filter(|location| !location.is_null()),
        // A property is only a hint, so one with locations inside can be dropped.
        _ => (!holds_debug_info(context, property, 0)).then_some(property),
    }));
    let is_empty: bool = fields.len() == 1;
    context.define_node(copy, Node { kind: NodeKind::Tuple, distinct: true, fields: fields.into() });
    (!is_empty).then_some(copy)
}

fn holds_debug_info(context: &Context, md: Md, depth: usize) -> bool {
    context.as_node(md).is_some_and(|node| match node.kind {
        NodeKind::Tuple if depth < MAX_PROPERTY_DEPTH => {
            let mut inner = node.fields.iter().take(MAX_PROPERTY_LENGTH).filter(|&&field| field != md);
            inner.any(|&field| holds_debug_info(context, field, depth + 1))
        }
        kind => kind != NodeKind::Tuple,
    })
}

fn is_debug_info(context: &Context, md: Md) -> bool {
    context.as_node(md).is_some_and(|node| node.kind != NodeKind::Tuple)
}
