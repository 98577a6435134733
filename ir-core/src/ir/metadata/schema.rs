//! The named fields of each kind of specialized node, which the parser, printer, verifier and binary form all read.
//!
//! A node holds one [`Md`] for each row of [`NodeKind::fields`], in that order. A field that has its default value
//! holds [`Md::NULL`], so that equal nodes are shared however they were written.

use smallvec::SmallVec;

use crate::{Context, Field, FlagNames, Md, MdKind, Node, NodeKind, Vocabulary, dwarf};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// A number from zero to this one.
    Unsigned(u64),
    /// A number in two's complement.
    Signed,
    /// The number 0 or 1.
    Bool,
    /// A number that is written as a name where it has one.
    Named(Vocabulary),
    /// A number that is written as names joined by `|`.
    Flags(FlagNames),
    /// An integer of any size: a number from zero to `u64::MAX`, and otherwise a string of its decimal digits and sign.
    BigInt,
    /// A string. The empty one is the default.
    String,
    /// Any metadata.
    Metadata,
    /// A number, or any metadata.
    UnsignedOrMetadata,
    /// A number in two's complement, or any metadata.
    SignedOrMetadata,
    /// A uniqued tuple that is written in place as `{...}`. The empty one is the default.
    List,
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    pub field: Field,
    pub ty: FieldType,
    /// The text must give it.
    pub required: bool,
    /// It is printed even when it has its default value.
    pub always_printed: bool,
    /// The number that [`Md::NULL`] stands for. Without one, an absent field differs from zero and from `""`.
    pub default: Option<u64>,
}

impl FieldSpec {
    const fn new(field: Field, ty: FieldType) -> Self {
        Self { field, ty, required: false, always_printed: false, default: Some(0) }
    }

    const fn required(self) -> Self {
        Self { required: true, always_printed: true, ..self }
    }

    const fn always(self) -> Self {
        Self { always_printed: true, ..self }
    }

    const fn unless_default(self) -> Self {
        Self { always_printed: false, ..self }
    }

    const fn default(self, number: u64) -> Self {
        Self { default: Some(number), ..self }
    }

    const fn no_default(self) -> Self {
        Self { default: None, ..self }
    }

    /// What the field holds for this number.
    #[inline]
    pub fn number(&self, context: &Context, number: u64) -> Md {
        if self.default == Some(number) { Md::NULL } else { context.md_number(number) }
    }

    /// What the field holds for this string.
    #[inline]
    pub fn string(&self, context: &Context, bytes: &[u8]) -> Md {
        if bytes.is_empty() && self.default.is_some() { Md::NULL } else { Md::string(context.symbol(bytes)) }
    }
}

const BOOL: FieldType = FieldType::Bool;
const U8: FieldType = FieldType::Unsigned(u8::MAX as u64);
const U16: FieldType = FieldType::Unsigned(u16::MAX as u64);
const U32: FieldType = FieldType::Unsigned(u32::MAX as u64);
const U64: FieldType = FieldType::Unsigned(u64::MAX);
const I64: FieldType = FieldType::Signed;
const BIG: FieldType = FieldType::BigInt;
const STR: FieldType = FieldType::String;
const MD: FieldType = FieldType::Metadata;
const SIZE: FieldType = FieldType::UnsignedOrMetadata;
const BOUND: FieldType = FieldType::SignedOrMetadata;
const TAG: FieldType = FieldType::Named(Vocabulary::Tag);
const ENCODING: FieldType = FieldType::Named(Vocabulary::Encoding);
const LANGUAGE: FieldType = FieldType::Named(Vocabulary::Language);
const MACINFO: FieldType = FieldType::Named(Vocabulary::Macinfo);
const FLAGS: FieldType = FieldType::Flags(FlagNames::Node);

const fn named(vocabulary: Vocabulary) -> FieldType {
    FieldType::Named(vocabulary)
}

macro_rules! schema {
    ($($kind:ident { $($field:ident: $ty:expr $(=> $($how:ident($($argument:expr)?)).+)?),* $(,)? } [$($operand:ident)*])*) => {
        impl NodeKind {
            /// The named fields, in printing order. A tuple and an expression have none.
            #[inline]
            pub const fn fields(self) -> &'static [FieldSpec] {
                match self {
                    $(Self::$kind => const { &[$(FieldSpec::new(Field::$field, $ty)$($(.$how($($argument)?))+)?),*] },)*
                }
            }

            /// The positions of the named fields that may hold a node, in the order in which LLVM numbers them.
            #[inline]
            pub const fn operand_order(self) -> &'static [u8] {
                match self {
                    $(Self::$kind => const { &[$(POSITIONS[Self::$kind as usize][Field::$operand as usize]),*] },)*
                }
            }
        }
    };
}

schema! {
    Tuple {} []
    Expression {} []
    AssignId {} []
    Location {
        Line: U32 => always(), Column: U16, Scope: MD => required(), InlinedAt: MD, IsImplicitCode: BOOL,
        AtomGroup: U64, AtomRank: U8,
    } [Scope InlinedAt]
    GlobalVariableExpression { Var: MD => required().unless_default(), Expr: MD => required().unless_default() } [Var Expr]
    Generic { Tag: TAG => required(), Header: STR, Operands: FieldType::List } [Operands]
    Subrange {
        Count: BOUND => no_default(), LowerBound: BOUND => no_default(), UpperBound: BOUND => no_default(),
        Stride: BOUND => no_default(),
    } [Count LowerBound UpperBound Stride]
    GenericSubrange {
        Count: BOUND => no_default(), LowerBound: BOUND => no_default(), UpperBound: BOUND => no_default(),
        Stride: BOUND => no_default(),
    } [Count LowerBound UpperBound Stride]
    SubrangeType {
        Name: STR, Scope: MD, File: MD, Line: U32, Size: SIZE, Align: U32, Flags: FLAGS, BaseType: MD => always(),
        LowerBound: BOUND => no_default(), UpperBound: BOUND => no_default(), Stride: BOUND => no_default(),
        Bias: BOUND => no_default(),
    } [File Scope Size BaseType LowerBound UpperBound Stride Bias]
    Enumerator { Name: STR => required(), Value: BIG => required(), IsUnsigned: BOOL } []
    BasicType {
        Tag: TAG => default(dwarf::TAG_BASE_TYPE), Name: STR, Size: SIZE, Align: U32, DataSize: U32, Encoding: ENCODING,
        ExtraInhabitants: U32, Flags: FLAGS,
    } [Size]
    FixedPointType {
        Tag: TAG => default(dwarf::TAG_BASE_TYPE), Name: STR, Size: SIZE, Align: U32, Encoding: ENCODING, Flags: FLAGS,
        Kind: named(Vocabulary::FixedPoint) => always(), Factor: I64, Numerator: BIG, Denominator: BIG,
    } [Size]
    StringType {
        Tag: TAG => default(dwarf::TAG_STRING_TYPE), Name: STR, StringLength: MD, StringLengthExpression: MD,
        StringLocationExpression: MD, Size: SIZE, Align: U32, Encoding: ENCODING,
    } [Size StringLength StringLengthExpression StringLocationExpression]
    DerivedType {
        Tag: TAG => required(), Name: STR, Scope: MD, File: MD, Line: U32, BaseType: MD => required(), Size: SIZE,
        Align: U32, Offset: SIZE, Flags: FLAGS, ExtraData: MD, DwarfAddressSpace: U32 => no_default(), Annotations: MD,
        PtrAuthKey: FieldType::Unsigned(7), PtrAuthIsAddressDiscriminated: BOOL, PtrAuthExtraDiscriminator: U16,
        PtrAuthIsaPointer: BOOL, PtrAuthAuthenticatesNullValues: BOOL,
    } [File Scope Size Offset BaseType ExtraData Annotations]
    CompositeType {
        Tag: TAG => required(), Name: STR, Scope: MD, File: MD, Line: U32, BaseType: MD, Size: SIZE, Align: U32,
        Offset: SIZE, ExtraInhabitants: U32, Flags: FLAGS, Elements: MD, RuntimeLang: LANGUAGE, VtableHolder: MD,
        TemplateParams: MD, Identifier: STR, Discriminator: MD, DataLocation: MD, Associated: MD, Allocated: MD,
        Rank: BOUND => no_default(), Annotations: MD, Specification: MD,
        EnumKind: named(Vocabulary::EnumKind) => no_default(), BitStride: BOUND => no_default(),
    } [File Scope Size Offset BaseType Elements VtableHolder TemplateParams Discriminator DataLocation Associated
        Allocated Rank Annotations Specification BitStride]
    SubroutineType { Flags: FLAGS, Cc: named(Vocabulary::Convention), Types: MD => required() } [Types]
    File {
        Filename: STR => required(), Directory: STR => required(), ChecksumKind: named(Vocabulary::Checksum),
        Checksum: STR => no_default(), Source: STR => no_default(),
    } []
    CompileUnit {
        Language: LANGUAGE => no_default(), SourceLanguageName: named(Vocabulary::LanguageName) => no_default(),
        SourceLanguageVersion: U32, File: MD => required(), Producer: STR, IsOptimized: BOOL => always(), Flags: STR,
        RuntimeVersion: U32 => always(), SplitDebugFilename: STR, EmissionKind: named(Vocabulary::Emission) => always(),
        Enums: MD, RetainedTypes: MD, Globals: MD, Imports: MD, Macros: MD, DwoId: U64,
        SplitDebugInlining: BOOL => default(1), DebugInfoForProfiling: BOOL, NameTableKind: named(Vocabulary::NameTable),
        RangesBaseAddress: BOOL, Sysroot: STR, Sdk: STR,
    } [File Enums RetainedTypes Globals Imports Macros]
    Subprogram {
        Name: STR, LinkageName: STR, Scope: MD => always(), File: MD, Line: U32, Type: MD, ScopeLine: U32,
        ContainingType: MD, VirtualIndex: U32, ThisAdjustment: I64, Flags: FLAGS,
        SpFlags: FieldType::Flags(FlagNames::Subprogram) => always(), Unit: MD, TemplateParams: MD, Declaration: MD,
        RetainedNodes: MD, ThrownTypes: MD, Annotations: MD, TargetFuncName: STR, KeyInstructions: BOOL,
    } [File Scope Type Unit Declaration RetainedNodes ContainingType TemplateParams ThrownTypes Annotations]
    LexicalBlock { Scope: MD => required(), File: MD, Line: U32, Column: U16 } [File Scope]
    LexicalBlockFile { Scope: MD => required(), File: MD, Discriminator: U32 => required() } [File Scope]
    Namespace { Name: STR, Scope: MD => required(), ExportSymbols: BOOL } [Scope]
    CommonBlock {
        Scope: MD => required(), Declaration: MD => always(), Name: STR, File: MD, Line: U32,
    } [Scope Declaration File]
    Module {
        Scope: MD => required(), Name: STR => required().unless_default(), ConfigMacros: STR, IncludePath: STR,
        ApiNotes: STR, File: MD, Line: U32, IsDecl: BOOL,
    } [File Scope]
    TemplateTypeParameter { Name: STR, Type: MD => required(), Defaulted: BOOL } [Type]
    TemplateValueParameter {
        Tag: TAG => default(dwarf::TAG_TEMPLATE_VALUE_PARAMETER), Name: STR, Type: MD, Defaulted: BOOL,
        Value: MD => required(),
    } [Type Value]
    GlobalVariable {
        Name: STR, LinkageName: STR, Scope: MD => always(), File: MD, Line: U32, Type: MD, IsLocal: BOOL => always(),
        IsDefinition: BOOL => always().default(1), Declaration: MD, TemplateParams: MD, Align: U32, Annotations: MD,
    } [Scope File Type Declaration TemplateParams Annotations]
    LocalVariable {
        Name: STR, Arg: U16, Scope: MD => required(), File: MD, Line: U32, Type: MD, Flags: FLAGS, Align: U32,
        Annotations: MD,
    } [Scope File Type Annotations]
    Label {
        Scope: MD => required(), Name: STR => required().unless_default(), File: MD => required().unless_default(),
        Line: U32 => required().unless_default(), Column: U16, IsArtificial: BOOL, CoroSuspendIdx: U32 => no_default(),
    } [Scope File]
    ObjCProperty { Name: STR, File: MD, Line: U32, Setter: STR, Getter: STR, Attributes: U32, Type: MD } [File Type]
    ImportedEntity {
        Tag: TAG => required(), Name: STR, Scope: MD => required(), Entity: MD, File: MD, Line: U32, Elements: MD,
    } [Scope Entity File Elements]
    Macro { Type: MACINFO => required(), Line: U32, Name: STR => required().unless_default(), Value: STR } []
    MacroFile {
        Type: MACINFO => default(dwarf::MACINFO_START_FILE), Line: U32, File: MD => required(), Nodes: MD,
    } [File Nodes]
}

const ABSENT: u8 = u8::MAX;

/// For each kind and field, where the field is in a node of that kind.
static POSITIONS: [[u8; Field::ALL.len()]; NodeKind::ALL.len()] = {
    let mut table = [[ABSENT; Field::ALL.len()]; NodeKind::ALL.len()];
    let mut kind: usize = 0;
    while kind < table.len() {
        let specs: &[FieldSpec] = NodeKind::ALL[kind].fields();
        let mut position: usize = 0;
        while position < specs.len() {
            table[kind][specs[position].field as usize] = position as u8;
            position += 1;
        }
        kind += 1;
    }
    table
};

impl NodeKind {
    /// Where `field` is in [`Self::fields`], if this kind has it.
    #[inline]
    pub fn position(self, field: Field) -> Option<usize> {
        Some(POSITIONS[self as usize][field as usize]).filter(|&position| position != ABSENT).map(usize::from)
    }

    /// Whether a node has any number of unnamed fields: a tuple's members, or an expression's numbers.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Tuple | Self::Expression)
    }
}

impl Node {
    /// What a named field holds; [`Md::NULL`] if this kind has no such field.
    #[inline]
    pub fn get(&self, field: Field) -> Md {
        self.kind.position(field).map_or(Md::NULL, |position| self.fields[position])
    }

    /// The number in a named field, or its default; zero if it holds none.
    #[inline]
    pub fn number(&self, context: &Context, field: Field) -> u64 {
        let Some(position) = self.kind.position(field) else { return 0 };
        match context.md_kind(self.fields[position]) {
            MdKind::Number(number) => number,
            _ => self.kind.fields()[position].default.unwrap_or(0),
        }
    }
}

impl Context {
    /// What sort of node `md` is, if it is one.
    #[inline]
    pub fn node_kind(&self, md: Md) -> Option<NodeKind> {
        self.as_node(md).map(|node| node.kind)
    }

    /// What a named field holds; [`Md::NULL`] if `md` is not a node that has it.
    #[inline]
    pub fn field(&self, md: Md, field: Field) -> Md {
        self.as_node(md).map_or(Md::NULL, |node| node.get(field))
    }

    /// The number in a named field, or its default; zero if `md` is not a node that has it.
    #[inline]
    pub fn number_field(&self, md: Md, field: Field) -> u64 {
        self.as_node(md).map_or(0, |node| node.number(self, field))
    }

    /// The string in a named field; empty if there is none.
    pub fn string_field(&self, md: Md, field: Field) -> &[u8] {
        self.md_bytes(self.field(md, field)).unwrap_or_default()
    }

    /// The numbers of a `DIExpression`; see [`dwarf::operations`].
    pub fn expression_numbers(&self, fields: &[Md]) -> SmallVec<[u64; 8]> {
        fields.iter().map(|&md| self.md_unsigned(md).unwrap_or(0)).collect()
    }

    /// The offset and the size, in bits, of the part of a variable that a `DIExpression` describes, if only a part.
    pub fn expression_fragment(&self, expression: Md) -> Option<(u64, u64)> {
        let fields: &[Md] = Some(self.md_fields(expression)).filter(|fields| fields.len() >= 3)?;
        match *dwarf::operations(&self.expression_numbers(fields)).last()?? {
            [dwarf::OP_FRAGMENT, offset, size] => Some((offset, size)),
            _ => None,
        }
    }

    /// The uniqued node of this kind with these fields, and the defaults for the others.
    pub fn node_from_fields(&self, kind: NodeKind, fields: &[(Field, Md)]) -> Md {
        let mut row: SmallVec<[Md; 32]> = SmallVec::from_elem(Md::NULL, kind.fields().len());
        self.set_fields(kind, &mut row, fields);
        self.node(kind, &row)
    }

    /// A copy of the node `md` with some fields changed. The copy of a distinct node is a new distinct node.
    pub fn node_with_fields(&self, md: Md, changes: &[(Field, Md)]) -> Md {
        let node: &Node = self.as_node(md).expect("the metadata is a node");
        let mut row: SmallVec<[Md; 32]> = node.fields[..].into();
        self.set_fields(node.kind, &mut row, changes);
        if node.distinct { self.distinct_node(node.kind, &row) } else { self.node(node.kind, &row) }
    }

    /// Stores named fields, which `kind` must have, in the row of a node.
    pub fn set_fields(&self, kind: NodeKind, row: &mut [Md], fields: &[(Field, Md)]) {
        for &(field, value) in fields {
            let position: usize = kind.position(field).expect("this kind of node has the field");
            let spec: &FieldSpec = &kind.fields()[position];
            row[position] = match self.md_kind(value) {
                MdKind::Number(number) => spec.number(self, number),
                MdKind::String(symbol) if spec.ty == FieldType::String => spec.string(self, self.bytes(symbol)),
                _ => value,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_that_may_hold_a_node_is_numbered() {
        for &kind in NodeKind::ALL {
            let mut numbered: Vec<u8> = kind.operand_order().to_vec();
            numbered.sort_unstable();
            let holds_node =
                |&position: &u8| matches!(kind.fields()[position as usize].ty, MD | SIZE | BOUND | FieldType::List);
            assert_eq!(numbered, (0..kind.fields().len() as u8).filter(holds_node).collect::<Vec<u8>>(), "{kind:?}");
        }
    }

    #[test]
    fn a_default_value_is_the_same_as_none() {
        let context = Context::default();
        let tag = (Field::Tag, context.md_number(dwarf::TAG_BASE_TYPE));
        let plain = context.node_from_fields(NodeKind::BasicType, &[]);
        assert_eq!(context.node_from_fields(NodeKind::BasicType, &[tag]), plain);
        assert_eq!(context.number_field(plain, Field::Tag), dwarf::TAG_BASE_TYPE);
        let sized = context.node_with_fields(plain, &[(Field::Size, context.md_number(32))]);
        assert_eq!(context.number_field(sized, Field::Size), 32);
    }
}
