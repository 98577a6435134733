//! Metadata. Every node is a kind and a row of four-byte fields; there is no struct per kind.

mod attachment;
pub mod dwarf;
mod field;
mod schema;

use std::sync::OnceLock;

pub use attachment::*;
pub use dwarf::{FlagNames, Vocabulary};
pub use field::*;
pub use schema::*;

use crate::{Constant, Context, Symbol};

keywords! {
    /// What a node is. A tuple's fields are its members and an expression's are its numbers. The other kinds have named
    /// fields.
    pub enum NodeKind {
        Tuple = 0 "",
        Location = 1 "DILocation",
        Expression = 2 "DIExpression",
        GlobalVariableExpression = 3 "DIGlobalVariableExpression",
        Generic = 4 "GenericDINode",
        Subrange = 5 "DISubrange",
        GenericSubrange = 6 "DIGenericSubrange",
        SubrangeType = 7 "DISubrangeType",
        Enumerator = 8 "DIEnumerator",
        BasicType = 9 "DIBasicType",
        FixedPointType = 10 "DIFixedPointType",
        StringType = 11 "DIStringType",
        DerivedType = 12 "DIDerivedType",
        CompositeType = 13 "DICompositeType",
        SubroutineType = 14 "DISubroutineType",
        File = 15 "DIFile",
        CompileUnit = 16 "DICompileUnit",
        Subprogram = 17 "DISubprogram",
        LexicalBlock = 18 "DILexicalBlock",
        LexicalBlockFile = 19 "DILexicalBlockFile",
        Namespace = 20 "DINamespace",
        CommonBlock = 21 "DICommonBlock",
        Module = 22 "DIModule",
        TemplateTypeParameter = 23 "DITemplateTypeParameter",
        TemplateValueParameter = 24 "DITemplateValueParameter",
        GlobalVariable = 25 "DIGlobalVariable",
        LocalVariable = 26 "DILocalVariable",
        Label = 27 "DILabel",
        ObjCProperty = 28 "DIObjCProperty",
        ImportedEntity = 29 "DIImportedEntity",
        AssignId = 30 "DIAssignID",
        Macro = 31 "DIMacro",
        MacroFile = 32 "DIMacroFile",
    }
}

const TAG_SHIFT: u32 = 29;
const PAYLOAD_MASK: u32 = (1 << TAG_SHIFT) - 1;
const NODE_TAG: u32 = 0;
const STRING_TAG: u32 = 1;
const NUMBER_TAG: u32 = 2;
const LARGE_NUMBER_TAG: u32 = 3;

/// A piece of metadata, or a field of a node. Except for distinct and cyclic nodes, equal ones have equal ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Md(u32);

/// An [`Md`], taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MdKind<'a> {
    Null,
    Node(&'a Node),
    String(Symbol),
    /// `i32 7`, `ptr @g`.
    Constant(Constant),
    /// A number, flag set or enumerator in a field of a specialized node.
    Number(u64),
}

impl Md {
    /// `null`, or a field that is absent.
    pub const NULL: Self = Self(0);

    fn pack(tag: u32, payload: u32) -> Self {
        assert!(payload <= PAYLOAD_MASK, "too much metadata");
        Self(tag << TAG_SHIFT | payload)
    }

    /// `!"text"`.
    pub fn string(symbol: Symbol) -> Self {
        Self::pack(STRING_TAG, symbol.0)
    }

    /// A constant as metadata.
    pub fn constant(constant: Constant) -> Self {
        Self(constant.0)
    }

    /// The node whose [`Self::node_index`] is `index`, which must be below [`Context::node_count`].
    pub fn from_node_index(index: usize) -> Self {
        Self::pack(NODE_TAG, index as u32 + 1)
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// For a node, a key for dense side tables. Nothing may be ordered by it.
    #[inline]
    pub fn node_index(self) -> Option<usize> {
        (self.0 >> TAG_SHIFT == NODE_TAG).then_some(self.0 as usize)?.checked_sub(1)
    }

    #[inline]
    pub fn as_string(self) -> Option<Symbol> {
        (self.0 >> TAG_SHIFT == STRING_TAG).then_some(Symbol(self.0 & PAYLOAD_MASK))
    }

    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        (self.0 >> TAG_SHIFT > LARGE_NUMBER_TAG).then_some(Constant(self.0))
    }
}

/// A metadata node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: NodeKind,
    pub distinct: bool,
    pub fields: Box<[Md]>,
}

pub(crate) enum NodeEntry {
    Uniqued(Node),
    /// Has an identity of its own, which other nodes can refer to before it is defined.
    Reserved(OnceLock<Node>),
}

impl Context {
    /// The node with this content, which is shared with every equal one.
    pub fn node(&self, kind: NodeKind, fields: &[Md]) -> Md {
        let matches = |entry: &NodeEntry| matches!(entry, NodeEntry::Uniqued(node) if node.kind == kind && *node.fields == *fields);
        let make = || NodeEntry::Uniqued(Node { kind, distinct: false, fields: fields.into() });
        Md::pack(NODE_TAG, self.nodes.intern((kind, fields), matches, make) + 1)
    }

    /// A new `distinct` node.
    pub fn distinct_node(&self, kind: NodeKind, fields: &[Md]) -> Md {
        let md: Md = self.reserve_node();
        self.define_node(md, Node { kind, distinct: true, fields: fields.into() });
        md
    }

    /// The id of a node that is distinct or on a cycle. Until [`Self::define_node`] it reads as null.
    pub fn reserve_node(&self) -> Md {
        Md::pack(NODE_TAG, self.nodes.push(NodeEntry::Reserved(OnceLock::new())) + 1)
    }

    /// Gives a reserved node its content, and returns false if it has one already.
    pub fn define_node(&self, md: Md, node: Node) -> bool {
        match md.node_index().map(|index| self.nodes.get(index as u32)) {
            Some(NodeEntry::Reserved(slot)) => slot.set(node).is_ok(),
            _ => false,
        }
    }

    /// Changes a field of a distinct node in place.
    pub(crate) fn change_field(&mut self, md: Md, field: Field, value: Md) {
        if let Some(NodeEntry::Reserved(slot)) = md.node_index().and_then(|index| self.nodes.get_mut(index as u32))
            && let Some(node) = slot.get_mut()
            && let Some(position) = node.kind.position(field)
        {
            node.fields[position] = value;
        }
    }

    /// A number for a field of a specialized node.
    #[inline]
    pub fn md_number(&self, number: u64) -> Md {
        match u32::try_from(number) {
            Ok(small @ ..=PAYLOAD_MASK) => Md::pack(NUMBER_TAG, small),
            _ => Md::pack(LARGE_NUMBER_TAG, self.large_numbers.intern_value(&number)),
        }
    }

    /// Takes metadata apart.
    #[inline]
    pub fn md_kind(&self, md: Md) -> MdKind<'_> {
        match md.0 >> TAG_SHIFT {
            NODE_TAG => self.as_node(md).map_or(MdKind::Null, MdKind::Node),
            STRING_TAG => MdKind::String(Symbol(md.0 & PAYLOAD_MASK)),
            NUMBER_TAG => MdKind::Number((md.0 & PAYLOAD_MASK).into()),
            LARGE_NUMBER_TAG => MdKind::Number(*self.large_numbers.get(md.0 & PAYLOAD_MASK)),
            _ => MdKind::Constant(Constant(md.0)),
        }
    }

    #[inline]
    pub fn as_node(&self, md: Md) -> Option<&Node> {
        match self.nodes.get(md.node_index()? as u32) {
            NodeEntry::Uniqued(node) => Some(node),
            NodeEntry::Reserved(slot) => slot.get(),
        }
    }

    /// The fields of a node; nothing for other metadata.
    #[inline]
    pub fn md_fields(&self, md: Md) -> &[Md] {
        self.as_node(md).map_or(&[], |node| &node.fields)
    }

    /// The value of a number, or of an integer constant of at most 64 bits.
    pub fn md_unsigned(&self, md: Md) -> Option<u64> {
        match self.md_kind(md) {
            MdKind::Number(number) => Some(number),
            MdKind::Constant(constant) => self.as_unsigned(constant),
            _ => None,
        }
    }

    /// The bytes of a metadata string.
    pub fn md_bytes(&self, md: Md) -> Option<&[u8]> {
        md.as_string().map(|symbol| self.bytes(symbol))
    }

    /// One more than the largest [`Md::node_index`].
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }
}
