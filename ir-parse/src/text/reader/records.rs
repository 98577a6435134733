//! Debug records, and the calls of `llvm.dbg.*` that older text has in their place.

use ir_core::{Assignment, DebugRecord, Md, NodeKind, Offset, RecordKind, RecordOperand, Type, Value};
use smallvec::SmallVec;

use super::metadata::Member;
use super::{Meta, Reader, top};
use crate::text::lexer::Span;
use crate::text::{Fallible, error};

const OP_DEREF: u64 = 0x06;

impl Reader<'_> {
    /// `#dbg_value(...)` and its like, whose `count` operands are on top of the stack of members.
    pub fn debug_record(&mut self, name: Span, count: u32) -> Fallible {
        let word = Span { start: name.start + 1, ..name };
        let kind: RecordKind = self.keyword(word, "a kind of debug record", RecordKind::ALL, RecordKind::spelling)?;
        self.begin_statement(name.start)?;
        let last: usize = self.members.len() - 1;
        let location: Md = self.record_node(self.members[last])?;
        let record: DebugRecord = self.record(name.start, kind, &self.members[top(&self.members, count)..last])?;
        self.members.truncate(top(&self.members, count));
        self.push_record(DebugRecord { location, ..record });
        Ok(())
    }

    /// Turns the call that has been read into a record if its callee is a debug intrinsic, and says whether it is.
    pub(super) fn debug_call(&mut self, at: u32, callee: Span) -> Fallible<bool> {
        let kind: RecordKind = match callee.of(self.source) {
            b"@llvm.dbg.value" | b"@llvm.dbg.addr" => RecordKind::Value,
            b"@llvm.dbg.declare" => RecordKind::Declare,
            b"@llvm.dbg.assign" => RecordKind::Assign,
            b"@llvm.dbg.label" => RecordKind::Label,
            _ => return Ok(false),
        };
        // `llvm.dbg.value` once had an offset as its second argument. Only an offset of zero still has a meaning.
        if self.call.types.get(1) == Some(&Type::I64) && !self.context.is_zero(self.function.operands[1]) {
            return Ok(true);
        }
        let mut record: DebugRecord = self.record(at, kind, &self.call.metadata)?;
        if callee.of(self.source) == b"@llvm.dbg.addr" {
            record.expression = self.dereferenced(record.expression);
        }
        self.push_record(record);
        Ok(true)
    }

    /// An expression that also loads from the address that it computes.
    fn dereferenced(&self, expression: Md) -> Md {
        let mut fields: Vec<Md> = self.context.md_fields(expression).to_vec();
        let has_fragment: bool = self.context.expression_fragment(expression).is_some();
        fields.insert(fields.len() - if has_fragment { 3 } else { 0 }, self.context.md_number(OP_DEREF));
        self.context.node(NodeKind::Expression, &fields)
    }

    fn push_record(&mut self, record: DebugRecord) {
        self.function.records.push(record);
        self.argument_lists.clear();
    }

    /// A record that has no location yet.
    fn record(&self, at: u32, kind: RecordKind, operands: &[Member]) -> Fallible<DebugRecord> {
        let mut record = DebugRecord {
            kind,
            operand: RecordOperand::Metadata(Md::NULL),
            variable: Md::NULL,
            expression: Md::NULL,
            assignment: None,
            location: Md::NULL,
            offset: Offset::new(at),
        };
        match (kind, operands) {
            (RecordKind::Label, &[label]) => record.variable = self.record_node(label)?,
            (RecordKind::Value | RecordKind::Declare | RecordKind::DeclareValue, &[value, variable, expression])
            | (RecordKind::Assign, &[value, variable, expression, _, _, _]) => {
                record.operand = self.record_operand(value);
                (record.variable, record.expression) = (self.record_node(variable)?, self.record_node(expression)?);
            }
            _ => return Err(error(at, format!("a `#{}` takes {}, and then a location", kind.spelling(), parts(kind)))),
        }
        if let [_, _, _, id, address, expression] = *operands {
            let (id, address_expression): (Md, Md) = (self.record_node(id)?, self.record_node(expression)?);
            record.assignment =
                Some(Box::new(Assignment { id, address: self.record_operand(address), address_expression }));
        }
        Ok(record)
    }

    fn record_node(&self, member: Member) -> Fallible<Md> {
        let node: Option<Md> = member.meta.known().filter(|md| md.node_index().is_some());
        node.ok_or_else(|| error(member.at, "expected a metadata node, such as `!7`"))
    }

    fn record_operand(&self, member: Member) -> RecordOperand {
        match member.meta {
            Meta::Local(value) => RecordOperand::Value(value),
            Meta::ArgList(index) => {
                RecordOperand::List(SmallVec::<[Value; 4]>::clone(&self.argument_lists[index as usize]))
            }
            meta => {
                let md: Md = meta.known().unwrap_or_default();
                md.as_constant().map_or(RecordOperand::Metadata(md), |constant| RecordOperand::Value(constant.into()))
            }
        }
    }
}

fn parts(kind: RecordKind) -> &'static str {
    match kind {
        RecordKind::Label => "a label",
        RecordKind::Assign => "a value, a variable, an expression, an assignment, an address and a second expression",
        _ => "a value, a variable and an expression",
    }
}
