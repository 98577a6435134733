//! Debug info nodes: the sort of node that each field may name, and the rules between the fields of one node.

use smallvec::SmallVec;

use crate::NodeKind::{self, *};
use crate::verify::checker::{Check, Checker};
use crate::{Field, FieldSpec, FieldType, Md, MdKind, Node, Vocabulary, dwarf};

/// A longer list is remembered, since many nodes may share it.
const LONGEST_RECHECKED_LIST: usize = 64;
const BOTH_REFERENCES: u64 = 3 << 13;

/// A set of node kinds.
#[derive(Clone, Copy)]
struct Kinds(u64);

impl Kinds {
    const fn of(kinds: &[NodeKind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    const fn and(self, more: &[NodeKind]) -> Self {
        Self(self.0 | Self::of(more).0)
    }

    fn contains(self, kind: Option<NodeKind>) -> bool {
        kind.is_some_and(|kind| self.0 >> kind as u32 & 1 != 0)
    }
}

const TYPES: Kinds =
    Kinds::of(&[BasicType, FixedPointType, StringType, DerivedType, CompositeType, SubroutineType, SubrangeType]);
const LOCAL_SCOPES: Kinds = Kinds::of(&[Subprogram, LexicalBlock, LexicalBlockFile]);
const SCOPES: Kinds = Kinds(TYPES.0 | LOCAL_SCOPES.0).and(&[File, CompileUnit, Namespace, CommonBlock, Module]);
const COMPUTED: Kinds = Kinds::of(&[LocalVariable, GlobalVariable, Expression, DerivedType]);
const NOT_ENTITIES: Kinds =
    Kinds::of(&[Tuple, Location, Expression, GlobalVariableExpression, AssignId, Macro, MacroFile]);

/// What a field that holds metadata may name.
enum Rule {
    Anything,
    /// Null, or a node of one of these kinds, which the text describes.
    Optional(Kinds, &'static str),
    Required(Kinds, &'static str),
    /// Null, or a tuple of nodes of these kinds.
    ListOf(Kinds, &'static str),
}

const fn one(kind: NodeKind) -> Kinds {
    Kinds::of(&[kind])
}

#[inline]
fn rule(kind: NodeKind, field: Field) -> Rule {
    use Rule::{Anything, ListOf, Optional, Required};
    match (kind, field) {
        (Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label, Field::Scope) => {
            Required(LOCAL_SCOPES, "a subprogram or a lexical block")
        }
        (Module, Field::Scope) | (LexicalBlock | LexicalBlockFile | ImportedEntity | Module, Field::File) => Anything,
        (_, Field::Scope) => Optional(SCOPES, "a scope"),
        (CompileUnit, Field::File) => Required(one(File), "a `DIFile`"),
        (_, Field::File) => Optional(one(File), "a `DIFile`"),
        (_, Field::InlinedAt) => Optional(one(Location), "a `DILocation`"),
        (Subprogram, Field::Type) => Optional(one(SubroutineType), "a `DISubroutineType`"),
        (LocalVariable, Field::Type) => Optional(Kinds(TYPES.0 & !one(SubroutineType).0), "the type of a value"),
        (_, Field::Type | Field::BaseType | Field::ContainingType | Field::VtableHolder) => Optional(TYPES, "a type"),
        (_, Field::Unit) => Optional(one(CompileUnit), "a `DICompileUnit`"),
        (_, Field::Var) => Required(one(GlobalVariable), "a `DIGlobalVariable`"),
        (_, Field::Expr) => Optional(one(Expression), "a `DIExpression`"),
        (Subprogram, Field::Declaration) => Optional(one(Subprogram), "a `DISubprogram`"),
        (GlobalVariable, Field::Declaration) | (_, Field::Discriminator) => Optional(one(DerivedType), "a member"),
        (_, Field::Entity) => Optional(Kinds(!NOT_ENTITIES.0), "a program entity"),
        (_, Field::Count | Field::LowerBound | Field::UpperBound | Field::Stride | Field::Bias | Field::Size) => {
            Optional(COMPUTED, "a number, a variable or an expression")
        }
        (CompositeType, Field::Elements) => ListOf(Kinds(u64::MAX), "nodes"),
        (_, Field::TemplateParams) => {
            ListOf(Kinds::of(&[TemplateTypeParameter, TemplateValueParameter]), "template parameters")
        }
        (_, Field::Types | Field::ThrownTypes) => ListOf(TYPES, "types"),
        (_, Field::Enums) => ListOf(one(CompositeType), "enumerations"),
        (_, Field::RetainedTypes) => ListOf(TYPES.and(&[Subprogram]), "types"),
        (_, Field::Globals) => ListOf(one(GlobalVariableExpression), "`DIGlobalVariableExpression`s"),
        (_, Field::Imports) => ListOf(one(ImportedEntity), "`DIImportedEntity`s"),
        (_, Field::Macros | Field::Nodes) => ListOf(Kinds::of(&[Macro, MacroFile]), "macros"),
        (_, Field::RetainedNodes) => {
            ListOf(TYPES.and(&[LocalVariable, Label, ImportedEntity]), "local variables, labels, imports and types")
        }
        _ => Anything,
    }
}

/// The tags that a kind of node may have, without their `DW_TAG_`.
fn tags(kind: NodeKind) -> &'static [&'static str] {
    match kind {
        BasicType => &["base_type", "unspecified_type", "string_type"],
        FixedPointType => &["base_type"],
        StringType => &["string_type"],
        DerivedType => &[
            "member",
            "pointer_type",
            "typedef",
            "const_type",
            "reference_type",
            "rvalue_reference_type",
            "inheritance",
            "ptr_to_member_type",
            "immutable_type",
            "volatile_type",
            "restrict_type",
            "atomic_type",
            "LLVM_ptrauth_type",
            "variable",
            "friend",
            "set_type",
            "template_alias",
        ],
        CompositeType => &[
            "structure_type",
            "array_type",
            "union_type",
            "enumeration_type",
            "class_type",
            "variant_part",
            "variant",
            "namelist",
        ],
        TemplateValueParameter => {
            &["template_value_parameter", "GNU_template_template_param", "GNU_template_parameter_pack"]
        }
        ImportedEntity => &["imported_module", "imported_declaration"],
        _ => &[],
    }
}

impl Checker<'_> {
    pub(super) fn debug_node(&mut self, node: &Node) -> Check {
        if node.kind == Expression {
            return self.debug_expression(node);
        }
        let specs: &[FieldSpec] = node.kind.fields();
        for &position in node.kind.operand_order() {
            self.reference(node.kind, &specs[position as usize], node.fields[position as usize])?;
        }
        let tag: &str = self.tag(node);
        let is_known: bool = tags(node.kind).is_empty() || tags(node.kind).contains(&tag);
        ensure!(is_known, "a `{}` can't have this `tag`", node.kind.spelling());
        let is_both: bool = node.number(self.context, Field::Flags) & BOTH_REFERENCES == BOTH_REFERENCES;
        ensure!(!is_both, "`flags` can't have both `DIFlagLValueReference` and `DIFlagRValueReference`");
        match node.kind {
            Subprogram => self.subprogram(node),
            DerivedType => self.derived_type(node, tag),
            CompositeType => self.composite_type(node, tag),
            _ => self.other_node(node),
        }
    }

    /// A node's tag without its prefix; empty if it has none.
    fn tag(&self, node: &Node) -> &'static str {
        let name =
            node.kind.position(Field::Tag).and_then(|_| Vocabulary::Tag.name(node.number(self.context, Field::Tag)));
        name.map_or("", |name| &name["DW_TAG_".len()..])
    }

    #[inline]
    fn reference(&mut self, kind: NodeKind, spec: &FieldSpec, md: Md) -> Check {
        let context = self.context;
        let (rule, name, owner): (Rule, &str, &str) = (rule(kind, spec.field), spec.field.spelling(), kind.spelling());
        match (rule, context.md_kind(md)) {
            (Rule::Required(kinds, what), _) => {
                ensure!(kinds.contains(context.node_kind(md)), "the `{name}` of a `{owner}` must be {what}")
            }
            (_, MdKind::Null) => {}
            (Rule::Anything, _) => self.member_of_tuple(md)?,
            (Rule::Optional(..), MdKind::Number(_) | MdKind::Constant(_)) if spec.ty != FieldType::Metadata => {
                self.member_of_tuple(md)?
            }
            (Rule::Optional(kinds, what), _) => {
                ensure!(kinds.contains(context.node_kind(md)), "the `{name}` of a `{owner}` must be {what}")
            }
            (Rule::ListOf(..), _) if self.valid.lists.contains(&(spec.field, md)) => {}
            (Rule::ListOf(kinds, what), _) => {
                let is_member = |&member: &Md| {
                    kinds.contains(context.node_kind(member)) || (member.is_null() && spec.field == Field::Types)
                };
                let is_list: bool = context.node_kind(md) == Some(Tuple) && context.md_fields(md).iter().all(is_member);
                ensure!(is_list, "the `{name}` of a `{owner}` must be a list of {what}");
                if context.md_fields(md).len() > LONGEST_RECHECKED_LIST {
                    self.valid.lists.insert((spec.field, md));
                }
            }
        }
        Ok(())
    }

    fn is_definition(&self, subprogram: &Node) -> bool {
        subprogram.number(self.context, Field::SpFlags) & dwarf::SP_FLAG_DEFINITION != 0
    }

    fn subprogram(&self, node: &Node) -> Check {
        let has = |field: Field| !node.get(field).is_null();
        ensure!(has(Field::File) || !has(Field::Line), "a `DISubprogram` that has a `line` needs a `file`");
        let declaration: Option<&Node> = self.context.as_node(node.get(Field::Declaration));
        ensure!(declaration.is_none_or(|other| !self.is_definition(other)), "a `declaration` can't be a definition");
        if self.is_definition(node) {
            ensure!(
                node.distinct && has(Field::Unit),
                "the definition of a subprogram must be `distinct` and have a `unit`"
            );
        } else {
            ensure!(
                !has(Field::Unit) && declaration.is_none(),
                "only the definition of a subprogram has a `unit` or a `declaration`"
            );
        }
        Ok(())
    }

    fn derived_type(&self, node: &Node, tag: &str) -> Check {
        let (base, extra): (Md, Md) = (node.get(Field::BaseType), node.get(Field::ExtraData));
        match tag {
            "pointer_type" | "reference_type" | "rvalue_reference_type" => return Ok(()),
            "ptr_to_member_type" => {
                let is_class: bool = extra.is_null() || TYPES.contains(self.context.node_kind(extra));
                ensure!(is_class, "the `extraData` of a pointer to member must be a type");
            }
            "set_type" => {
                let is_ordinal: bool = self.context.as_node(base).is_none_or(|base| self.is_ordinal(base));
                ensure!(is_ordinal, "the `baseType` of a set must be an integer or an enumeration");
            }
            _ => {}
        }
        ensure!(
            node.get(Field::DwarfAddressSpace).is_null(),
            "only a pointer or a reference has a `dwarfAddressSpace`"
        );
        Ok(())
    }

    fn is_ordinal(&self, ty: &Node) -> bool {
        let encoding: Option<&str> = Vocabulary::Encoding.name(ty.number(self.context, Field::Encoding));
        let is_integer = |name: &str| ["signed", "_char", "boolean"].iter().any(|ending| name.ends_with(ending));
        ty.kind == SubrangeType || self.tag(ty) == "enumeration_type" || encoding.is_some_and(is_integer)
    }

    fn composite_type(&self, node: &Node, tag: &str) -> Check {
        const BLOCK_BYREF: u64 = 1 << 4;
        const VECTOR: u64 = 1 << 11;
        const OF_ARRAYS: [Field; 4] = [Field::DataLocation, Field::Associated, Field::Allocated, Field::Rank];
        let (context, has) = (self.context, |field: Field| !node.get(field).is_null());
        let flags: u64 = node.number(context, Field::Flags);
        ensure!(flags & BLOCK_BYREF == 0, "a `DICompositeType` can't have `DIFlagReservedBit4`");
        let elements: &[Md] = context.md_fields(node.get(Field::Elements));
        let is_one_range: bool = matches!(*elements, [range] if context.node_kind(range) == Some(Subrange));
        ensure!(flags & VECTOR == 0 || is_one_range, "the `elements` of a vector must be one `DISubrange`");
        ensure!(tag == "variant_part" || !has(Field::Discriminator), "only a variant part has a `discriminator`");
        if tag == "array_type" {
            ensure!(has(Field::BaseType), "an array type needs a `baseType`");
        } else if let Some(field) = OF_ARRAYS.into_iter().find(|&field| has(field)) {
            fail!("only an array type has `{}`", field.spelling());
        }
        Ok(())
    }

    fn other_node(&self, node: &Node) -> Check {
        let context = self.context;
        let has = |field: Field| !node.get(field).is_null();
        match node.kind {
            LexicalBlock if has(Field::Column) && !has(Field::Line) => {
                fail!("a `DILexicalBlock` that has a `column` needs a `line`")
            }
            Location | LexicalBlock | LexicalBlockFile => {
                let subprogram: Option<&Node> =
                    context.as_node(node.get(Field::Scope)).filter(|scope| scope.kind == Subprogram);
                ensure!(
                    subprogram.is_none_or(|scope| self.is_definition(scope)),
                    "the `scope` is a subprogram that is only declared"
                );
            }
            Subrange | GenericSubrange | SubrangeType => {
                ensure!(
                    !(has(Field::Count) && has(Field::UpperBound)),
                    "a subrange can't have both `count` and `upperBound`"
                );
                ensure!(node.number(context, Field::Count) as i64 >= -1, "a `count` can't be below -1");
                let is_whole: bool =
                    (has(Field::Count) || has(Field::UpperBound)) && has(Field::LowerBound) && has(Field::Stride);
                ensure!(
                    node.kind != GenericSubrange || is_whole,
                    "a `DIGenericSubrange` needs both of its bounds and a `stride`"
                );
            }
            File => {
                let digits: usize =
                    [0, 32, 40, 64].get(node.number(context, Field::ChecksumKind) as usize).copied().unwrap_or(0);
                let checksum: &[u8] = context.md_bytes(node.get(Field::Checksum)).unwrap_or_default();
                let is_valid: bool = checksum.len() == digits && checksum.iter().all(u8::is_ascii_hexdigit);
                ensure!(is_valid, "for this `checksumkind`, the `checksum` must have {digits} hexadecimal digits");
            }
            CompileUnit => {
                ensure!(node.distinct, "a `DICompileUnit` must be `distinct`");
                ensure!(
                    !context.string_field(node.get(Field::File), Field::Filename).is_empty(),
                    "a compile unit's file needs a name"
                );
            }
            AssignId => ensure!(node.distinct, "a `DIAssignID` must be `distinct`"),
            GlobalVariable => {
                ensure!(
                    has(Field::Type) || node.number(context, Field::IsDefinition) == 0,
                    "a `DIGlobalVariable` needs a `type`"
                );
            }
            Module | Macro => ensure!(has(Field::Name), "a `{}` needs a `name`", node.kind.spelling()),
            _ => {}
        }
        Ok(())
    }

    fn debug_expression(&self, node: &Node) -> Check {
        let numbers: SmallVec<[u64; 8]> = self.context.expression_numbers(&node.fields);
        let mut previous: Option<u64> = None;
        for operation in dwarf::operations(&numbers) {
            let Some(operation) = operation else {
                fail!("a `DIExpression` has an operation that is unknown or incomplete")
            };
            ensure!(previous != Some(dwarf::OP_FRAGMENT), "`DW_OP_LLVM_fragment` must come last");
            let may_follow: bool = previous != Some(dwarf::OP_STACK_VALUE) || operation[0] == dwarf::OP_FRAGMENT;
            ensure!(may_follow, "only `DW_OP_LLVM_fragment` may follow `DW_OP_stack_value`");
            let is_entry: bool =
                matches!(previous, None | Some(dwarf::OP_ARG)) && operation == [dwarf::OP_ENTRY_VALUE, 1];
            ensure!(
                operation[0] != dwarf::OP_ENTRY_VALUE || is_entry,
                "`DW_OP_LLVM_entry_value` must come first and cover one operation"
            );
            previous = Some(operation[0]);
        }
        Ok(())
    }
}
