//! Metadata: references, attachments, and the lines that define nodes.

use std::ops::Range;

use smallvec::SmallVec;

use super::text;
use super::writer::{Cached, Writer};
use crate::{AttachmentKind, Attachments, Field, FieldSpec, FieldType, Md, MdKind, Node, NodeKind, Vocabulary, dwarf};

impl Writer<'_> {
    /// Metadata as an operand.
    #[inline]
    pub fn metadata(&mut self, md: Md) {
        match self.slots.node_number(md) {
            Some(number) => self.enclosed("!", number, ""),
            None => self.unnumbered_metadata(md),
        }
    }

    fn unnumbered_metadata(&mut self, md: Md) {
        match self.context.md_kind(md) {
            MdKind::Null => self.put("null"),
            MdKind::Constant(constant) if self.module.mentions_deleted(constant) => self.put("null"),
            MdKind::Constant(constant) => self.typed_constant(constant),
            MdKind::String(symbol) => self.labelled_string("!", Some(symbol)),
            MdKind::Number(number) => self.number(number),
            MdKind::Node(node) if node.kind == NodeKind::Expression => {
                self.cached(Cached::Expression, md.node_index().unwrap_or(0), |writer| writer.node(node));
            }
            MdKind::Node(_) => self.put("!_"),
        }
    }

    /// Each attachment after `separator`.
    pub fn attachments(&mut self, separator: &str, attachments: Attachments) {
        for attachment in self.context.attachment_list(attachments) {
            let name: &[u8] = match attachment.kind {
                AttachmentKind::Known(kind) => kind.spelling().as_bytes(),
                AttachmentKind::Custom(name) => self.context.bytes(name),
            };
            self.put(separator);
            text::put_metadata_name(&mut self.out, name);
            self.put(" ");
            self.metadata(attachment.node);
        }
    }

    pub fn named_metadata(&mut self) {
        self.put_if(!self.module.named_metadata.is_empty(), "\n");
        for named in &self.module.named_metadata {
            text::put_metadata_name(&mut self.out, self.context.bytes(named.name));
            self.put(" = ");
            self.members("!{", &named.nodes);
            self.put("\n");
        }
    }

    /// The definitions of the nodes with these numbers.
    pub fn node_lines(&mut self, numbers: Range<usize>) {
        self.put_if(numbers.start == 0, "\n");
        for number in numbers {
            if let Some(node) = self.context.as_node(self.slots.nodes[number]) {
                self.enclosed("!", number, " = ");
                self.put_if(node.distinct, "distinct ");
                self.node(node);
                self.put("\n");
            }
        }
    }

    /// What a node holds.
    pub fn node(&mut self, node: &Node) {
        if node.kind == NodeKind::Tuple {
            return self.members("!{", &node.fields);
        }
        self.put("!");
        self.put(node.kind.spelling());
        self.put("(");
        if node.kind == NodeKind::Expression {
            self.operations(&node.fields);
        }
        let context = self.context;
        let fields = node.kind.fields().iter().zip(&node.fields);
        let printed =
            fields.filter(|&(spec, md)| !md.is_null() || spec.always_printed || is_implied(context, node, spec));
        self.list(printed, |writer, (spec, &md)| {
            writer.put(spec.field.spelling());
            writer.put(": ");
            writer.field_value(node.kind, spec, md);
        });
        self.put(")");
    }

    fn members(&mut self, open: &str, members: &[Md]) {
        self.put(open);
        self.list(members.iter().copied(), Self::metadata);
        self.put("}");
    }

    fn operations(&mut self, fields: &[Md]) {
        let numbers: SmallVec<[u64; 8]> = self.context.expression_numbers(fields);
        let Some(operations) = dwarf::operations(&numbers).collect::<Option<Vec<&[u64]>>>() else {
            return self.list(numbers, Self::number);
        };
        self.list(operations, |writer, operation| match *operation {
            [dwarf::OP_CONVERT, bits, encoding] => {
                writer.enclosed("DW_OP_LLVM_convert, ", bits, ", ");
                writer.named_number(Vocabulary::Encoding, encoding);
            }
            _ => {
                writer.named_number(Vocabulary::Operation, operation[0]);
                operation[1..].iter().for_each(|&argument| writer.enclosed(", ", argument, ""));
            }
        });
    }

    #[inline]
    fn field_value(&mut self, kind: NodeKind, spec: &FieldSpec, md: Md) {
        let context = self.context;
        let number = || context.md_unsigned(md).or(spec.default).unwrap_or(0);
        match spec.ty {
            FieldType::Metadata => self.metadata(md),
            FieldType::Unsigned(_) => self.number(number()),
            FieldType::Signed => self.number(number() as i64),
            FieldType::Bool => self.put(if number() == 0 { "false" } else { "true" }),
            FieldType::Named(vocabulary) => self.named_number(vocabulary, number()),
            FieldType::Flags(names) => {
                let unnamed: u64 = self.flag_names(" | ", names.table(), number());
                if unnamed != 0 || number() == 0 {
                    self.enclosed(if unnamed == number() { "" } else { " | " }, unnamed, "");
                }
            }
            FieldType::BigInt => match context.md_bytes(md) {
                Some(digits) => self.out.extend_from_slice(digits),
                None => self.number(number()),
            },
            FieldType::String => text::put_quoted(&mut self.out, context.md_bytes(md).unwrap_or_default()),
            FieldType::UnsignedOrMetadata => match context.md_unsigned(md) {
                Some(number) => self.number(number),
                None => self.metadata(md),
            },
            FieldType::SignedOrMetadata => self.bound(kind, spec.field, md),
            FieldType::List => self.members("{", context.md_fields(md)),
        }
    }

    /// LLVM holds such a number as an `i64` constant, and in some fields prints it as one.
    fn bound(&mut self, kind: NodeKind, field: Field, md: Md) {
        let shows_type: bool = kind == NodeKind::SubrangeType || field == Field::BitStride;
        let constant: Option<i64> = md.as_constant().and_then(|constant| self.context.as_signed(constant));
        match (self.context.md_kind(md), constant) {
            (MdKind::Number(number), _) => self.enclosed(if shows_type { "i64 " } else { "" }, number as i64, ""),
            (_, Some(number)) if !shows_type => self.number(number),
            _ => self.metadata(md),
        }
    }

    fn named_number(&mut self, vocabulary: Vocabulary, number: u64) {
        match vocabulary.name(number) {
            Some(name) => self.put(name),
            None => self.number(number),
        }
    }
}

/// Whether a field that has its default value is printed because of what another field holds.
#[inline]
fn is_implied(context: &crate::Context, node: &Node, spec: &FieldSpec) -> bool {
    const RATIONAL: u64 = 2;
    match spec.field {
        Field::VirtualIndex => node.number(context, Field::SpFlags) & dwarf::SP_FLAG_VIRTUALITY != 0,
        Field::Numerator | Field::Denominator => node.number(context, Field::Kind) == RATIONAL,
        Field::PtrAuthIsAddressDiscriminated | Field::PtrAuthIsaPointer | Field::PtrAuthAuthenticatesNullValues => {
            !node.get(Field::PtrAuthKey).is_null()
        }
        _ => false,
    }
}
