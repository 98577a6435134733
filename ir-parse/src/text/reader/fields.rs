//! The fields of specialized metadata nodes, read by ir-core's schema.

use ir_core::dwarf::{self, FlagNames, Vocabulary};
use ir_core::{Field, FieldSpec, FieldType, Md, NodeKind, Value};
use num_bigint::BigInt;
use smallvec::SmallVec;

use super::metadata::Member;
use super::{Meta, Reader, top};
use crate::text::lexer::{Literal, Span, spells};
use crate::text::{Fallible, Fault, error};

/// What follows a field's label.
#[derive(Clone, Copy, Debug)]
pub enum FieldValue {
    Integer(Span),
    /// `!7`.
    Numbered(Span),
    String(Span),
    Word(Span),
    Literal(Literal),
    /// `A | B`: this many words wait on their stack.
    Union(u32),
    Metadata(Meta),
    /// `{...}`.
    List(Meta),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct WrittenField {
    /// With its colon. Empty if there is none.
    label: Span,
    at: u32,
    value: FieldValue,
    /// How high the stack of words was after it.
    words_end: u32,
}

/// The fields that a subprogram had before `spFlags`, and the bit that each is.
const OLDER_SUBPROGRAM_FLAGS: [(&str, u64); 4] = [
    ("isLocal:", dwarf::SP_FLAG_LOCAL_TO_UNIT),
    ("isDefinition:", dwarf::SP_FLAG_DEFINITION),
    ("isOptimized:", dwarf::SP_FLAG_OPTIMIZED),
    ("virtuality:", dwarf::SP_FLAG_VIRTUALITY),
];

impl Reader<'_> {
    #[inline]
    pub fn push_field(&mut self, label: Span, at: u32, value: FieldValue) {
        self.fields.push(WrittenField { label, at, value, words_end: self.words.len() as u32 });
    }

    /// A field whose label begins at `start`, and ends one space before `value`.
    #[inline]
    pub fn push_joined_field(&mut self, start: u32, value: Span, kind: impl Fn(Span) -> FieldValue) {
        self.push_field(Span { start, end: value.start - 1 }, value.start, kind(value));
    }

    /// Builds the row of the node `name` from the last `count` fields.
    pub(super) fn build_specialized(&mut self, name: Span, count: u32) -> Fallible<NodeKind> {
        let word = Span { start: name.start + 1, ..name };
        let kind: NodeKind = self.keyword(word, "a kind of metadata node", NodeKind::ALL, NodeKind::spelling)?;
        let start: usize = top(&self.fields, count);
        let mut words: u32 = 0;
        if kind == NodeKind::Expression {
            self.build_expression(start)?;
        } else {
            words = self.build_row(name, kind, start)?;
        }
        self.fields.truncate(start);
        self.words.truncate(top(&self.words, words));
        Ok(kind)
    }

    /// Returns how many words the fields have on their stack.
    fn build_row(&mut self, name: Span, kind: NodeKind, start: usize) -> Fallible<u32> {
        let specs: &[FieldSpec] = kind.fields();
        self.drafts.begin(specs.len());
        let (mut given, mut next, mut words): (u32, usize, u32) = (0, 0, 0);
        let mut older_flags: u64 = dwarf::SP_FLAG_DEFINITION;
        for index in start..self.fields.len() {
            let written: WrittenField = self.fields[index];
            let label: &[u8] = written.label.of(self.source).strip_suffix(b":").unwrap_or_default();
            // Fields mostly come in the schema's order, so the search starts after the one before.
            let is_named = |&position: &usize| spells(label, specs[position].field.spelling());
            let Some(position) = (next..specs.len()).find(is_named).or_else(|| (0..next).find(is_named)) else {
                older_flags = self.older_field(kind, written, older_flags)?;
                continue;
            };
            if given & 1 << position != 0 {
                return Err(error(
                    written.label.start,
                    format!("`{}` is given twice", specs[position].field.spelling()),
                ));
            }
            (given, next) = (given | 1 << position, position + 1);
            words += if let FieldValue::Union(count) = written.value { count } else { 0 };
            let meta: Meta = self.field_value(&specs[position], written)?;
            if meta.known() == Some(Md::NULL) && needs_value(kind, specs[position].field) {
                return Err(error(
                    written.at,
                    format!("`{}` can't be null or empty here", specs[position].field.spelling()),
                ));
            }
            self.set_field(position, Member { at: written.at, meta })?;
        }
        if let Some((_, spec)) =
            specs.iter().enumerate().find(|(position, spec)| spec.required && given & 1 << position == 0)
        {
            return Err(error(
                name.start,
                format!("`{}` needs the field `{}`", self.text(name), spec.field.spelling()),
            ));
        }
        if let Some(position) = kind.position(Field::SpFlags).filter(|position| given & 1 << position == 0) {
            self.drafts.row()[position] = specs[position].number(self.context, older_flags);
        }
        Ok(words)
    }

    /// Applies a field that is not in the schema to `flags`, if it is one that `spFlags` has replaced.
    fn older_field(&self, kind: NodeKind, written: WrittenField, flags: u64) -> Fallible<u64> {
        let label: &[u8] = written.label.of(self.source);
        let older =
            OLDER_SUBPROGRAM_FLAGS.iter().find(|(name, _)| name.as_bytes() == label && kind == NodeKind::Subprogram);
        match (older, written.value) {
            (Some(&(_, dwarf::SP_FLAG_VIRTUALITY)), FieldValue::Word(word) | FieldValue::Integer(word)) => {
                Ok(flags | self.named_number(Vocabulary::Virtuality, word)?)
            }
            (Some(&(_, bit)), FieldValue::Literal(Literal::True)) => Ok(flags | bit),
            (Some(&(_, bit)), FieldValue::Literal(Literal::False)) => Ok(flags & !bit),
            (Some(_), _) => Err(error(written.at, "expected `true` or `false`")),
            (None, _) if label.is_empty() => Err(error(written.at, "expected a field's label, such as `name:`")),
            (None, _) => {
                let (word, what) = (
                    Span { end: written.label.end - 1, ..written.label },
                    format!("a field of `!{}`", kind.spelling()),
                );
                Err(self.unknown_word(word, &what, kind.fields().iter().map(|spec| spec.field.spelling())))
            }
        }
    }

    #[inline]
    fn field_value(&self, spec: &FieldSpec, written: WrittenField) -> Fallible<Meta> {
        use {FieldType as Type, FieldValue as Written};
        let what: &str = "this field";
        let takes_metadata: bool =
            matches!(spec.ty, Type::Metadata | Type::UnsignedOrMetadata | Type::SignedOrMetadata);
        let number: u64 = match (spec.ty, written.value) {
            (Type::Unsigned(most), Written::Integer(span)) => self.bounded(span, what, most)?,
            (_, Written::Numbered(name)) if takes_metadata => return self.numbered_node(name),
            (_, Written::Metadata(meta)) if takes_metadata => return Ok(meta),
            (_, Written::Literal(Literal::Null)) if takes_metadata => return Ok(Meta::Known(Md::NULL)),
            (Type::List, Written::List(meta)) => return Ok(meta),
            (Type::String, Written::String(span)) => {
                return Ok(Meta::Known(spec.string(self.context, &self.string(span))));
            }
            (Type::UnsignedOrMetadata, Written::Integer(span)) => self.unsigned(span, what)?,
            (Type::Signed | Type::SignedOrMetadata, Written::Integer(span)) => self.signed(span, what)? as u64,
            (Type::BigInt, Written::Integer(span)) => {
                let value: BigInt = self.big_integer(span)?;
                match u64::try_from(&value) {
                    Ok(number) => number,
                    Err(_) => return Ok(Meta::Known(Md::string(self.context.symbol(value.to_string().as_bytes())))),
                }
            }
            (Type::Bool, Written::Literal(literal @ (Literal::True | Literal::False))) => {
                (literal == Literal::True).into()
            }
            (Type::Named(vocabulary), Written::Word(word) | Written::Integer(word)) => {
                self.named_number(vocabulary, word)?
            }
            (Type::Flags(names), Written::Word(word) | Written::Integer(word)) => self.flag_bits(names, word)?,
            (Type::Flags(names), Written::Union(count)) => {
                let words: &[Span] = &self.words[(written.words_end - count) as usize..written.words_end as usize];
                words.iter().try_fold(0, |all: u64, &word| self.flag_bits(names, word).map(|bits| all | bits))?
            }
            _ => return Err(wrong_field_value(spec, written.at)),
        };
        Ok(Meta::Known(spec.number(self.context, number)))
    }

    fn named_number(&self, vocabulary: Vocabulary, word: Span) -> Fallible<u64> {
        if !word.of(self.source)[0].is_ascii_uppercase() {
            return self.bounded(word, "a value that is not a name", vocabulary.max());
        }
        vocabulary
            .number(&self.text(word))
            .ok_or_else(|| self.unknown_word(word, "a name for this field", vocabulary.names()))
    }

    fn flag_bits(&self, names: FlagNames, word: Span) -> Fallible<u64> {
        if !word.of(self.source)[0].is_ascii_uppercase() {
            return self.bounded(word, "a flag that is not a name", u32::MAX.into());
        }
        names
            .bits(&self.text(word))
            .ok_or_else(|| self.unknown_word(word, "a flag", names.table().iter().map(|flag| flag.0)))
    }

    fn build_expression(&mut self, start: usize) -> Fallible {
        self.drafts.begin(self.fields.len() - start);
        for (position, index) in (start..self.fields.len()).enumerate() {
            let WrittenField { label, at, value, .. } = self.fields[index];
            let number: u64 = match value {
                _ if label.start != label.end => return Err(error(label.start, "a `DIExpression` has no labels")),
                FieldValue::Word(word) if word.of(self.source).starts_with(b"DW_ATE_") => {
                    self.named_number(Vocabulary::Encoding, word)?
                }
                FieldValue::Word(word) | FieldValue::Integer(word) => self.named_number(Vocabulary::Operation, word)?,
                _ => return Err(error(at, "expected an operation, such as `DW_OP_deref`, or a number")),
            };
            self.drafts.row()[position] = self.context.md_number(number);
        }
        Ok(())
    }

    /// The values of a `DIArgList`, which are the last `count` fields.
    pub(super) fn argument_list(&mut self, name: Span, count: u32) -> Fallible<SmallVec<[Value; 4]>> {
        if !self.function.is_open {
            return Err(error(name.start, "a `DIArgList` can only be inside a function"));
        }
        let value = |written: WrittenField| {
            let value: Option<Value> = match written.value {
                FieldValue::Metadata(Meta::Local(value)) => Some(value),
                FieldValue::Metadata(Meta::Known(md)) => md.as_constant().map(Value::from),
                _ => None,
            };
            value.ok_or_else(|| error(written.at, "a `DIArgList` lists values, each with its type"))
        };
        self.fields.drain(top(&self.fields, count)..).map(value).collect()
    }
}

/// Whether a field must not be written as `null` or `""`.
fn needs_value(kind: NodeKind, field: Field) -> bool {
    use NodeKind::{CompileUnit, GlobalVariable, Label, LexicalBlock, LexicalBlockFile, LocalVariable, Location};
    matches!(
        (kind, field),
        (Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label, Field::Scope)
            | (CompileUnit, Field::File)
            | (GlobalVariable, Field::Name)
    )
}

#[cold]
fn wrong_field_value(spec: &FieldSpec, at: u32) -> Fault {
    let expected: &str = match spec.ty {
        FieldType::Unsigned(_) | FieldType::Signed | FieldType::BigInt => "a number",
        FieldType::Bool => "`true` or `false`",
        FieldType::Named(_) => "a name or a number",
        FieldType::Flags(_) => "flags joined by `|`",
        FieldType::String => "a string",
        FieldType::Metadata => "metadata, such as `!7`",
        FieldType::UnsignedOrMetadata | FieldType::SignedOrMetadata => "a number or metadata",
        FieldType::List => "a list in braces",
    };
    error(at, format!("the field `{}` takes {expected}", spec.field.spelling()))
}
