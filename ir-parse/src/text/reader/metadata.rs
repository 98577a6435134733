//! Metadata: references, tuples, attachments and numbered definitions.
//!
//! While the numbered definitions are being read, a node that refers to one of them can't be interned yet. It becomes a
//! draft with links, which [`crate::text::link`] resolves. In every later stage all nodes are known.

use ir_core::{
    Attachment, AttachmentKind, Field, KnownAttachment, Md, NamedMetadata, NodeKind, Offset, Value, ValueKind, dwarf,
};
use smallvec::SmallVec;

use super::{Reader, Typed, top};
use crate::text::entity::Entity;
use crate::text::lexer::{Literal, Span, spells, unescape};
use crate::text::link::{Link, Target, undefined_node};
use crate::text::{Fallible, error};

/// Metadata as it is written.
#[derive(Clone, Copy, Debug)]
pub enum Meta {
    Known(Md),
    Pending(Target),
    Local(Value),
    /// A `DIArgList`, by its position among the reader's.
    ArgList(u32),
}

impl Meta {
    #[inline]
    pub fn known(self) -> Option<Md> {
        if let Self::Known(md) = self { Some(md) } else { None }
    }
}

impl From<Typed> for Meta {
    #[inline]
    fn from(typed: Typed) -> Self {
        match typed.value.kind() {
            ValueKind::Constant(constant) => Self::Known(Md::constant(constant)),
            ValueKind::Inst(_) => Self::Local(typed.value),
        }
    }
}

/// Metadata, and where it is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub at: u32,
    pub meta: Meta,
}

/// Parts of nodes.
impl Reader<'_> {
    /// `!7`.
    #[inline]
    pub fn numbered_node(&self, name: Span) -> Fallible<Meta> {
        let number: u32 = self.numbered(name)?;
        match &self.symbols.nodes {
            None => Ok(Meta::Pending(Target::Numbered(number))),
            Some(nodes) => nodes.get(number).map(Meta::Known).ok_or_else(|| undefined_node(name.start, number, nodes)),
        }
    }

    pub fn metadata_string(&self, string: Span) -> Meta {
        Meta::Known(Md::string(self.symbol(string)))
    }

    #[inline]
    pub fn push_member(&mut self, at: u32, meta: Meta) {
        self.members.push(Member { at, meta });
    }

    pub fn null_member(&mut self, at: u32, literal: Literal) -> Fallible {
        if literal != Literal::Null {
            return Err(error(at, "a constant in metadata needs its type before it"));
        }
        self.push_member(at, Meta::Known(Md::NULL));
        Ok(())
    }

    /// Stores `member` at `position` in the row of the node that is being built.
    #[inline]
    pub(super) fn set_field(&mut self, position: usize, Member { at, meta }: Member) -> Fallible {
        match meta {
            Meta::Known(md) => self.drafts.row()[position] = md,
            Meta::Pending(target) => self.drafts.link(Link { position: position as u32, target, at }),
            Meta::Local(_) | Meta::ArgList(_) => {
                return Err(error(at, "a node can't contain a function's local value"));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn attachment(&self, name: Span, node: Meta) -> Fallible<Attachment> {
        let text: &[u8] = &name.of(self.source)[1..];
        let kind: AttachmentKind = known_attachment(text).unwrap_or_else(|| {
            let text = unescape(text);
            known_attachment(&text).unwrap_or_else(|| AttachmentKind::Custom(self.context.symbol(&text)))
        });
        let node: Md = node.known().ok_or_else(|| error(name.start, "a `DIArgList` can't be attached"))?;
        Ok(Attachment { kind, node })
    }
}

/// Whole nodes.
impl Reader<'_> {
    /// `!{...}` in place, whose `count` members are on top of their stack.
    pub fn tuple(&mut self, count: u32) -> Fallible<Meta> {
        self.build_tuple(count)?;
        Ok(self.finish_inline(NodeKind::Tuple))
    }

    /// `!DIExpression(...)` or its like in place, whose `count` fields are on top of their stack.
    pub fn specialized(&mut self, name: Span, count: u32) -> Fallible<Meta> {
        if name.of(self.source) == b"!DIArgList" {
            let values: SmallVec<[Value; 4]> = self.argument_list(name, count)?;
            self.argument_lists.push(values);
            return Ok(Meta::ArgList(self.argument_lists.len() as u32 - 1));
        }
        let kind: NodeKind = self.build_specialized(name, count)?;
        self.check_may_be_shared(name, kind)?;
        Ok(self.finish_inline(kind))
    }

    pub fn define_tuple(&mut self, name: Span, distinct: bool, count: u32) -> Fallible {
        self.build_tuple(count)?;
        self.drafts.finish_numbered(self.numbered(name)?, name.start, NodeKind::Tuple, distinct);
        Ok(())
    }

    pub fn define_specialized(&mut self, name: Span, distinct: bool, kind_name: Span, count: u32) -> Fallible {
        let kind: NodeKind = self.build_specialized(kind_name, count)?;
        if !distinct {
            self.check_may_be_shared(kind_name, kind)?;
        }
        if kind == NodeKind::CompileUnit
            && self.field(kind, Field::Language).is_null() == self.field(kind, Field::SourceLanguageName).is_null()
        {
            return Err(error(kind_name.start, "a compile unit needs either `language` or `sourceLanguageName`"));
        }
        // `opt` makes every type that has an identifier distinct, as the one definition of that type.
        let distinct: bool =
            distinct || (kind == NodeKind::CompositeType && !self.field(kind, Field::Identifier).is_null());
        self.drafts.finish_numbered(self.numbered(name)?, name.start, kind, distinct);
        Ok(())
    }

    pub fn finish_nodes(&mut self) {
        self.entity = Entity::Nodes(Box::new(self.drafts.take()));
    }

    pub fn define_named_metadata(&mut self, name: Span, count: u32) -> Fallible {
        let node = |member: Member| {
            let node: Option<Md> = member.meta.known().filter(|md| md.node_index().is_some());
            node.ok_or_else(|| error(member.at, "named metadata lists only nodes, such as `!7`"))
        };
        let nodes: Vec<Md> = self.members.drain(top(&self.members, count)..).map(node).collect::<Fallible<_>>()?;
        let (offset, name) = (Offset::new(name.start), self.context.symbol(&unescape(&name.of(self.source)[1..])));
        self.entity = Entity::NamedMetadata(NamedMetadata { name, nodes, offset });
        Ok(())
    }

    fn build_tuple(&mut self, count: u32) -> Fallible {
        let start: usize = top(&self.members, count);
        self.drafts.begin(count as usize);
        (0..count as usize).try_for_each(|position| self.set_field(position, self.members[start + position]))?;
        self.members.truncate(start);
        Ok(())
    }

    fn finish_inline(&mut self, kind: NodeKind) -> Meta {
        match self.drafts.finish_inline(self.context, kind) {
            Ok(md) => Meta::Known(md),
            Err(target) => Meta::Pending(target),
        }
    }

    /// What the node that is being built holds in a field.
    fn field(&mut self, kind: NodeKind, field: Field) -> Md {
        kind.position(field).map_or(Md::NULL, |position| self.drafts.row()[position])
    }

    #[inline]
    fn check_may_be_shared(&mut self, name: Span, kind: NodeKind) -> Fallible {
        let what: &str = match kind {
            NodeKind::CompileUnit => "a compile unit",
            NodeKind::AssignId => "an assignment's id",
            NodeKind::Subprogram => match self.context.md_unsigned(self.field(kind, Field::SpFlags)) {
                Some(flags) if flags & dwarf::SP_FLAG_DEFINITION != 0 => "the definition of a subprogram",
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        let note: String = format!("define it as `!7 = distinct {}(...)`", self.text(name));
        Err(error(name.start, format!("{what} must be `distinct`")).with_note(note).into())
    }
}

#[inline]
fn known_attachment(name: &[u8]) -> Option<AttachmentKind> {
    KnownAttachment::ALL.iter().copied().find(|known| spells(name, known.spelling())).map(AttachmentKind::Known)
}
