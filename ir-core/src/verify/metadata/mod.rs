//! Metadata that belongs to the module as a whole, and the graph of nodes.
//!
//! Each node is checked by itself, in parallel and in the order of the table, without following references. Only if
//! one fails is the graph searched, to learn whether the module still uses that node.

mod attached;
mod debug_nodes;
mod named;

use super::checker::{Check, Checker, KeySet};
use crate::{
    Attachments, Body, ConstantKind, Diagnostic, Global, HashMap, HashSet, KnownAttachment, Md, Module, NodeKind,
    Place, RecordOperand, parallel, print,
};

const NODES_PER_JOB: usize = 8192;

/// Adds the errors of named metadata and of the nodes that the module uses.
pub fn check_module(module: &Module, errors: &mut Vec<Diagnostic>) {
    let checker = Checker::new(module);
    for named in &module.named_metadata {
        errors.extend(checker.named_metadata(named).err().map(|error| error.at(named.offset)));
    }
    shared_subprograms(&checker, errors);
    let faulty: HashSet<Md> = faulty_nodes(module);
    if !faulty.is_empty() {
        report_used(module, &faulty, errors);
    }
}

fn shared_subprograms(checker: &Checker<'_>, errors: &mut Vec<Diagnostic>) {
    let module: &Module = checker.module;
    let mut owners: HashMap<Md, Global> = HashMap::default();
    for function in module.definitions() {
        let subprogram: Option<Md> = module.context.attachment(module[function].attachments, KnownAttachment::Dbg);
        if let Some(first) = subprogram.and_then(|subprogram| owners.insert(subprogram, function)) {
            let error = Diagnostic::error(format!(
                "this function has the same `DISubprogram` as {}",
                checker.show_global(first)
            ));
            let error = error.at(module[function].offset).with_label(module[first].offset, "first attached here");
            errors.push(error.with_place(print::global_place(module, function)));
        }
    }
}

fn faulty_nodes(module: &Module) -> HashSet<Md> {
    let count: usize = module.context.node_count();
    let runs = (0..count).step_by(NODES_PER_JOB).map(|start| start..count.min(start + NODES_PER_JOB));
    let check_run = |checker: &mut Checker<'_>, run: std::ops::Range<usize>| -> Vec<Md> {
        run.map(Md::from_node_index).filter(|&md| checker.node(md).is_err()).collect()
    };
    parallel::map(runs, |run| run.len() / 2, || Checker::new(module), check_run).into_iter().flatten().collect()
}

/// Reports each faulty node that can be reached, at its own line if that is known, and else at what leads to it.
fn report_used(module: &Module, faulty: &HashSet<Md>, errors: &mut Vec<Diagnostic>) {
    let mut checker = Checker::new(module);
    let mut seen = KeySet::default();
    let mut search = |mut pending: Vec<Md>, offset: Option<u32>, place: &dyn Fn() -> Option<Place>| {
        while let Some(md) = pending.pop() {
            if !md.node_index().is_some_and(|index| seen.insert(index)) {
                continue;
            }
            pending.extend(module.context.md_fields(md));
            if faulty.contains(&md)
                && errors.len() <= super::MOST_ERRORS
                && let Err(error) = checker.node(md)
            {
                errors.push(match module.node_offsets.iter().find(|&&(node, _)| node == md) {
                    Some(&(_, own)) => error.at(own),
                    None => {
                        let error = error.at(offset).with_note(format!("the node is {}", print::metadata(module, md)));
                        Diagnostic { place: place().map(Box::new), ..error }
                    }
                });
            }
        }
    };
    for named in &module.named_metadata {
        search(named.nodes.clone(), named.offset.get(), &|| None);
    }
    for &global in module.globals() {
        let roots: Vec<Md> = roots(module, module[global].attachments, &module.body(global));
        search(roots, module[global].offset.get(), &|| Some(print::global_place(module, global)));
    }
}

/// The metadata that a global with these attachments and this body names directly.
fn roots(module: &Module, attachments: Attachments, body: &Body) -> Vec<Md> {
    let context = &module.context;
    let attached =
        |attachments: Attachments| context.attachment_list(attachments).iter().map(|attachment| attachment.node);
    let mut roots: Vec<Md> = attached(attachments).collect();
    for inst in body.insts() {
        roots.extend(attached(body.notes(inst).attachments).chain([body.notes(inst).location]));
        for constant in body.operands(inst).iter().filter_map(|operand| operand.as_constant()) {
            if let ConstantKind::Metadata(md) = context.constant_kind(constant) {
                roots.push(md);
            }
        }
        for record in body.records(inst) {
            roots.extend([record.variable, record.expression, record.location]);
            roots
                .extend(record.assignment.iter().flat_map(|assignment| [assignment.id, assignment.address_expression]));
            if let RecordOperand::Metadata(md) = record.operand {
                roots.push(md);
            }
        }
    }
    roots
}

impl Checker<'_> {
    #[inline]
    fn node(&mut self, md: Md) -> Check {
        let Some(node) = self.context.as_node(md) else { return Ok(()) };
        match node.kind {
            NodeKind::Tuple => node.fields.iter().try_for_each(|&member| self.member_of_tuple(member)),
            _ => self.debug_node(node),
        }
    }

    fn member_of_tuple(&mut self, member: Md) -> Check {
        // Metadata may name what code may not: an intrinsic, or a global that has been deleted.
        match member.as_constant().filter(|&constant| self.context.as_global(constant).is_none()) {
            Some(constant) if !self.module.mentions_deleted(constant) => self.constant(constant),
            _ => Ok(()),
        }
    }
}
