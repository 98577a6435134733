//! The debug locations and other metadata of copied instructions.

use ir_core::{
    Attachment, AttachmentKind, Attachments, Body, Context, Field, Global, HashMap, Inst, KnownAttachment, Md, Module,
    NodeKind, edit,
};
use smallvec::SmallVec;

/// A table that has grown beyond this is dropped rather than cleared, which takes time in proportion to its capacity.
const LARGE_TABLE: usize = 256;

/// The location of a call. If it lacks one in a function with debug info, line zero, since calls there need one.
pub(super) fn of_call(module: &Module, caller: Global, body: &Body, call: Inst) -> Md {
    match (body.notes(call).location, subprogram(module, caller)) {
        (Md::NULL, Some(scope)) => module.context.node_from_fields(NodeKind::Location, &[(Field::Scope, scope)]),
        (location, _) => location,
    }
}

fn subprogram(module: &Module, function: Global) -> Option<Md> {
    module.context.attachment(module[function].attachments, KnownAttachment::Dbg)
}

/// Rewrites the metadata of one copy of a callee.
#[derive(Default)]
pub(super) struct Relocator {
    /// The location of the call.
    call: Md,
    /// What an instruction without a location gets: the call's, if the callee has no debug info.
    missing: Md,
    /// What the chains of `inlinedAt` now end in. Null if all the code gets the call's location instead.
    inlined_at: Md,
    /// The copies of locations, links of chains, loop ids and assignment ids.
    copies: HashMap<Md, Md>,
    links: HashMap<Md, Md>,
}

impl Relocator {
    /// Starts on a copy of `callee`, or of code that belongs to no function, in place of a call at `call`.
    pub fn begin(&mut self, module: &Module, caller: Global, call: Md, callee: Option<Global>) {
        let context: &Context = &module.context;
        let keeps_lines: bool = !call.is_null()
            && callee.is_some()
            && module.function_attrs(caller).string(context, "no-inline-line-tables").is_none();
        // Distinct, so that two calls on one line stay apart.
        let distinct = || context.distinct_node(NodeKind::Location, context.md_fields(call));
        (self.call, self.inlined_at) = (call, if keeps_lines { distinct() } else { Md::NULL });
        self.missing = if callee.and_then(|callee| subprogram(module, callee)).is_some() { Md::NULL } else { call };
        for table in [&mut self.copies, &mut self.links] {
            table.clear();
            table.shrink_to(LARGE_TABLE);
        }
    }

    /// Whether the callee's own lines and variables are kept.
    pub fn keeps_lines(&self) -> bool {
        !self.inlined_at.is_null()
    }

    #[inline]
    pub fn location(&mut self, context: &Context, location: Md) -> Md {
        if !self.keeps_lines() {
            return self.call;
        }
        if location.is_null() {
            return self.missing;
        }
        if let Some(&copy) = self.copies.get(&location) {
            return copy;
        }
        let chain: Md = self.extend_chain(context, context.field(location, Field::InlinedAt));
        let copy: Md = context.node_with_fields(location, &[(Field::InlinedAt, chain)]);
        self.copies.insert(location, copy);
        copy
    }

    /// A copy of a chain of `inlinedAt` that ends in this call.
    fn extend_chain(&mut self, context: &Context, mut link: Md) -> Md {
        let mut uncopied: SmallVec<[Md; 8]> = SmallVec::new();
        while context.node_kind(link) == Some(NodeKind::Location) && !self.links.contains_key(&link) {
            // Entered now, so that even a chain with a cycle comes to an end.
            self.links.insert(link, self.inlined_at);
            uncopied.push(link);
            link = context.field(link, Field::InlinedAt);
        }
        let rest: Md = self.links.get(&link).copied().unwrap_or(self.inlined_at);
        uncopied.into_iter().rfold(rest, |rest, link| {
            let copy: Md = context.node_with_fields(link, &[(Field::InlinedAt, rest)]);
            self.links.insert(link, copy);
            copy
        })
    }

    /// This copy's own `DIAssignID` for one of the callee's.
    pub fn assignment(&mut self, context: &Context, id: Md) -> Md {
        *self.copies.entry(id).or_insert_with(|| context.distinct_node(NodeKind::AssignId, &[]))
    }

    #[inline]
    pub fn attachments(&mut self, context: &Context, attachments: Attachments) -> Attachments {
        use KnownAttachment::*;
        let list: &[Attachment] = context.attachment_list(attachments);
        let is_local = |it: &Attachment| {
            matches!(it.kind, AttachmentKind::Known(AliasScope | NoAlias | Loop | AssignId | Callsite | Memprof))
        };
        if !list.iter().any(is_local) {
            return attachments;
        }
        let copy = |&Attachment { kind, node }: &Attachment| {
            let node: Md = match kind {
                // A scope tells apart the accesses of one run of the callee, and says nothing of two copies. The
                // other two describe the call stack.
                AttachmentKind::Known(AliasScope | NoAlias | Callsite | Memprof) => return None,
                AttachmentKind::Known(AssignId) if !self.keeps_lines() => return None,
                AttachmentKind::Known(AssignId) => self.assignment(context, node),
                AttachmentKind::Known(Loop) => self.loop_id(context, node)?,
                _ => node,
            };
            Some(Attachment { kind, node })
        };
        context.attachments(&list.iter().filter_map(copy).collect::<SmallVec<[Attachment; 4]>>())
    }

    fn loop_id(&mut self, context: &Context, id: Md) -> Option<Md> {
        if let Some(&copy) = self.copies.get(&id) {
            return Some(copy);
        }
        let copy: Md = edit::relocate_loop(context, id, |location| self.location(context, location))?;
        self.copies.insert(id, copy);
        Some(copy)
    }
}
