//! Reads the table of metadata nodes, and references to metadata.

use ir_core::{Context, Field, FieldSpec, FieldType, Md, MdKind, Node, NodeKind};

use super::tables::Tables;
use crate::binary::wire::{
    Cursor, DANGLING, Damage, Decoded, OUT_OF_RANGE, UNKNOWN_CODE, lookup, metadata_tag, narrow, node_tag, unzigzag,
};

const MISFIT: Damage = Damage(&"a field of a node holds what it can't");

/// What many nodes share.
struct Form {
    kind: NodeKind,
    distinct: bool,
    /// The positions of the named fields that are written.
    positions: Vec<usize>,
}

impl Tables {
    pub fn read_nodes(&mut self, context: &Context, mut cursor: Cursor<'_>) -> Decoded {
        let (mut forms, mut row): (Vec<Form>, Vec<Md>) = Default::default();
        let mut unfilled: usize = 0;
        while !cursor.0.is_empty() {
            match cursor.tagged()? {
                (node_tag::FORM, kind) => forms.push(read_form(kind, &mut cursor)?),
                (node_tag::RESERVE, _) => {
                    self.nodes.push(context.reserve_node());
                    unfilled += 1;
                }
                (tag, form) => {
                    let form: &Form = forms.get(narrow::<u64, usize>(form)?).ok_or(DANGLING)?;
                    let distance: Option<u64> = (tag == node_tag::FILL).then(|| cursor.number()).transpose()?;
                    self.row(context, form, &mut cursor, &mut row)?;
                    match distance {
                        None if form.distinct => return Err(Damage(&"a distinct node was not reserved")),
                        None => self.nodes.push(context.node(form.kind, &row)),
                        Some(distance) => {
                            let reserved: Md = lookup(&self.nodes, (self.nodes.len() as u64).wrapping_sub(distance))?;
                            let node = Node { kind: form.kind, distinct: form.distinct, fields: row[..].into() };
                            unfilled -= context
                                .define_node(reserved, node)
                                .then_some(1)
                                .ok_or(Damage(&"a node is defined twice"))?;
                        }
                    }
                }
            }
        }
        if unfilled == 0 { Ok(()) } else { Err(DANGLING) }
    }

    #[inline]
    fn row(&self, context: &Context, form: &Form, cursor: &mut Cursor<'_>, row: &mut Vec<Md>) -> Decoded {
        let specs: &[FieldSpec] = form.kind.fields();
        row.clear();
        row.resize(specs.len(), Md::NULL);
        for &position in &form.positions {
            row[position] = self.field(context, &specs[position], cursor)?;
        }
        for _ in 0..if form.kind.is_list() { cursor.count()? } else { 0 } {
            row.push(match form.kind {
                NodeKind::Expression => context.md_number(cursor.number()?),
                _ => self.metadata(context, cursor, &mut (self.nodes.len() as u64))?,
            });
        }
        Ok(())
    }

    #[inline]
    fn field(&self, context: &Context, spec: &FieldSpec, cursor: &mut Cursor<'_>) -> Decoded<Md> {
        let largest: u64 = match spec.ty {
            FieldType::Unsigned(largest) => largest,
            FieldType::Bool => 1,
            FieldType::Named(vocabulary) => vocabulary.max(),
            FieldType::Flags(_) => u32::MAX.into(),
            FieldType::Metadata => return self.metadata(context, cursor, &mut (self.nodes.len() as u64)),
            _ => return self.mixed_field(context, spec, cursor),
        };
        let number: u64 = cursor.number()?;
        if number <= largest { Ok(spec.number(context, number)) } else { Err(OUT_OF_RANGE) }
    }

    fn mixed_field(&self, context: &Context, spec: &FieldSpec, cursor: &mut Cursor<'_>) -> Decoded<Md> {
        let md: Md = self.metadata_or_number(context, cursor, &mut (self.nodes.len() as u64))?;
        let fits: bool = match (spec.ty, context.md_kind(md)) {
            (FieldType::String, MdKind::String(_)) | (FieldType::Signed | FieldType::BigInt, MdKind::Number(_)) => true,
            (FieldType::UnsignedOrMetadata | FieldType::SignedOrMetadata, _) => true,
            (FieldType::BigInt, MdKind::String(digits)) => {
                let digits: &[u8] = context.bytes(digits).strip_prefix(b"-").unwrap_or(context.bytes(digits));
                !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
            }
            // The tuple is still only reserved if it is on a cycle.
            (FieldType::List, kind) => matches!(kind, MdKind::Null | MdKind::Node(Node { kind: NodeKind::Tuple, .. })),
            _ => false,
        };
        if fits { Ok(md) } else { Err(MISFIT) }
    }

    /// A reference to metadata. If it is to a node, its number becomes the next `base`.
    #[inline]
    pub fn metadata(&self, context: &Context, cursor: &mut Cursor<'_>, base: &mut u64) -> Decoded<Md> {
        let is_number: bool = cursor.0.first().is_some_and(|first| first & 3 == metadata_tag::NUMBER);
        if is_number { Err(MISFIT) } else { self.metadata_or_number(context, cursor, base) }
    }

    #[inline]
    fn metadata_or_number(&self, context: &Context, cursor: &mut Cursor<'_>, base: &mut u64) -> Decoded<Md> {
        match cursor.tagged()? {
            (metadata_tag::NODE, 0) => Ok(Md::NULL),
            (metadata_tag::NODE, distance) => {
                *base = base.wrapping_add_signed(unzigzag(distance - 1));
                lookup(&self.nodes, *base)
            }
            (metadata_tag::STRING, index) => lookup(&self.strings, index).map(Md::string),
            (metadata_tag::NUMBER, number) => Ok(context.md_number(number)),
            _ => self.plain_constant(context, cursor).map(Md::constant),
        }
    }
}

fn read_form(kind: u64, cursor: &mut Cursor<'_>) -> Decoded<Form> {
    let kind: NodeKind = NodeKind::from_wire(narrow(kind)?).ok_or(UNKNOWN_CODE)?;
    let [distinct] = cursor.flags()?;
    let positions: Vec<usize> =
        cursor.list(|cursor| kind.position(cursor.keyword(Field::from_wire)?).ok_or(UNKNOWN_CODE))?;
    Ok(Form { kind, distinct, positions })
}
