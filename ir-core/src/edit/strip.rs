//! Removes a module's debug info, as `opt -strip-debug` does. The module flags stay.

use crate::{
    Attachment, AttachmentKind, Attachments, Body, Context, Global, HashMap, Inst, KnownAttachment, Md, Module, Node,
    NodeKind, parallel,
};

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
    parallel::map(module.definitions(), |&function| module.body(function).inst_count(), || (), strip);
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
                (*loops.entry(node).or_insert_with(|| loop_without_locations(context, node)))?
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

/// A loop's node less the locations of its start and end, or `None` if they were all that it said.
fn loop_without_locations(context: &Context, node: Md) -> Option<Md> {
    let members: &[Md] = context.md_fields(node).get(1..).unwrap_or_default();
    let properties: Vec<Md> = members.iter().copied().filter(|&member| !is_debug_info(context, member)).collect();
    if properties.len() == members.len() {
        return Some(node);
    }
    (!properties.is_empty()).then(|| {
        let new: Md = context.reserve_node();
        let fields: Box<[Md]> = [new].into_iter().chain(properties).collect();
        context.define_node(new, Node { kind: NodeKind::Tuple, distinct: true, fields });
        new
    })
}

fn is_debug_info(context: &Context, md: Md) -> bool {
    context.as_node(md).is_some_and(|node| node.kind != NodeKind::Tuple)
}
