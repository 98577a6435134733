//! The debug locations and debug records in a body.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{BodyChecker, Site};
use crate::verify::checker::Check;
use crate::{
    AttrKind, DebugRecord, Field, Global, KnownAttachment, Md, NodeKind, Op, RecordKind, RecordOperand, Type, Value,
    ValueKind, dwarf,
};

impl BodyChecker<'_, '_> {
    #[inline]
    pub(super) fn debug_info(&mut self, site: &Site<'_>) -> Check {
        let body = self.body;
        for record in body.records(site.inst) {
            ensure!(!matches!(site.op, Op::Phi), "a debug record can't stand before a phi");
            self.record(record).map_err(|error| Box::new(error.at(record.offset)))?;
        }
        let location: Md = body.notes(site.inst).location;
        if location.is_null() { Ok(()) } else { self.location(location) }
    }

    fn expect_node(&self, what: &str, md: Md, kind: NodeKind) -> Check {
        ensure!(self.context.node_kind(md) == Some(kind), "{what} must be a `{}`", kind.spelling());
        Ok(())
    }

    pub(super) fn location(&mut self, location: Md) -> Check {
        let Some(node) = self.context.as_node(location).filter(|node| node.kind == NodeKind::Location) else {
            fail!("a debug location must be a `DILocation`");
        };
        let Some(own) = self.subprogram else { return Ok(()) };
        let outer: Md =
            Some(node.get(Field::InlinedAt)).filter(|call| !call.is_null()).unwrap_or(node.get(Field::Scope));
        if outer != own {
            let found: Md = self.subprogram_of(outer);
            let name = || String::from_utf8_lossy(self.context.string_field(found, Field::Name));
            ensure!(!found.is_null(), "the scopes of this debug location do not lead to a `DISubprogram`");
            ensure!(
                found == own,
                "this debug location is in the subprogram \"{}\", which is not the function's own",
                name()
            );
        }
        Ok(())
    }

    /// The subprogram that holds a scope, or into which a location was inlined; null if there is none.
    fn subprogram_of(&mut self, start: Md) -> Md {
        let context = self.context;
        let known = &mut self.scratch.subprograms;
        let mut path: SmallVec<[Md; 8]> = SmallVec::new();
        let mut current: Md = start;
        let found: Md = loop {
            if let Some(&found) = known.get(&current) {
                break found;
            }
            let Some(node) = context.as_node(current) else { break Md::NULL };
            // Until the end is known this reads as null, which ends a cycle.
            known.insert(current, Md::NULL);
            path.push(current);
            current = match node.kind {
                NodeKind::Subprogram => break current,
                NodeKind::Location if !node.get(Field::InlinedAt).is_null() => node.get(Field::InlinedAt),
                NodeKind::Location | NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => node.get(Field::Scope),
                _ => break Md::NULL,
            };
        };
        known.extend(path.into_iter().map(|md| (md, found)));
        found
    }

    fn record(&mut self, record: &DebugRecord) -> Check {
        self.expect_node("a debug location", record.location, NodeKind::Location)?;
        ensure!(
            record.assignment.is_some() == (record.kind == RecordKind::Assign),
            "only `#dbg_assign` has seven operands"
        );
        if record.kind == RecordKind::Label {
            self.expect_node("the label", record.variable, NodeKind::Label)?;
        } else {
            self.expect_node("the variable", record.variable, NodeKind::LocalVariable)?;
            self.expect_node("the expression", record.expression, NodeKind::Expression)?;
            self.record_operand(&record.operand)?;
            self.fragment(record.variable, record.expression)?;
            self.entry_value(record)?;
            self.argument_variable(record)?;
        }
        if let (RecordKind::Declare, &RecordOperand::Value(address)) = (record.kind, &record.operand) {
            let ty: Type = self.body.value_type(self.context, address);
            ensure!(ty.is_ptr() || ty.is_int(), "`#dbg_declare` takes an address, not {}", self.show(ty));
        }
        if let Some(assignment) = &record.assignment {
            self.expect_node("the assignment's id", assignment.id, NodeKind::AssignId)?;
            self.expect_node("the address's expression", assignment.address_expression, NodeKind::Expression)?;
            self.record_operand(&assignment.address)?;
        }
        let [declared, located] = [record.variable, record.location].map(|md| self.context.field(md, Field::Scope));
        let agree: bool = declared == located || self.subprogram_of(declared) == self.subprogram_of(located);
        ensure!(agree, "this record's variable or label and its location are in different subprograms");
        Ok(())
    }

    fn record_operand(&mut self, operand: &RecordOperand) -> Check {
        if let RecordOperand::Metadata(md) = *operand {
            let is_empty: bool = self.context.as_node(md).is_some_and(|node| node.fields.is_empty());
            ensure!(is_empty, "a debug record describes a value, a `DIArgList` or `!{{}}`");
        }
        for &value in operand.values() {
            match self.module.recorded_value(value).kind() {
                ValueKind::Constant(constant) => self.constant(constant)?,
                ValueKind::Inst(inst) => {
                    let is_listed: bool = self.scratch.places.get(inst.index()).is_some_and(|place| place.0.is_some());
                    ensure!(
                        is_listed && self.body[inst].ty != Type::VOID,
                        "a debug record mentions a value that has been removed"
                    );
                }
            }
        }
        Ok(())
    }

    /// The value that a register had on entry means something only after instruction selection, except in Swift.
    fn entry_value(&self, record: &DebugRecord) -> Check {
        let first: Option<u64> =
            self.context.md_fields(record.expression).first().and_then(|&md| self.context.md_unsigned(md));
        let is_exempt = |&value: &Value| {
            self.context.is_undef_or_poison(value) || self.is_parameter_with(value, AttrKind::SwiftAsync)
        };
        let is_allowed: bool = first != Some(dwarf::OP_ENTRY_VALUE) || record.operand.values().iter().all(is_exempt);
        ensure!(is_allowed, "`DW_OP_LLVM_entry_value` can only describe a `swiftasync` parameter");
        Ok(())
    }

    /// Checks that no two variables claim to be the same parameter of this function.
    fn argument_variable(&mut self, record: &DebugRecord) -> Check {
        let number: u64 = self.context.number_field(record.variable, Field::Arg);
        if number > 0 && self.subprogram.is_some() && self.context.field(record.location, Field::InlinedAt).is_null() {
            let first: Md = *self.scratch.arguments.entry(number).or_insert(record.variable);
            let name = String::from_utf8_lossy(self.context.string_field(first, Field::Name));
            ensure!(first == record.variable, "this variable has `arg: {number}`, and so has the variable \"{name}\"");
        }
        Ok(())
    }

    /// Checks that the part of a variable that an expression describes is a proper part.
    fn fragment(&self, variable: Md, expression: Md) -> Check {
        const ARTIFICIAL: u64 = 1 << 6;
        const MOST_TYPEDEFS: usize = 64;
        let context = self.context;
        let Some((offset, size)) = context.expression_fragment(expression) else { return Ok(()) };
        let types = std::iter::successors(Some(context.field(variable, Field::Type)), |&ty| {
            (context.node_kind(ty) == Some(NodeKind::DerivedType)).then(|| context.field(ty, Field::BaseType))
        });
        let whole: Option<u64> =
            types.take(MOST_TYPEDEFS).map(|ty| context.number_field(ty, Field::Size)).find(|&bits| bits > 0);
        let is_part: bool = whole.is_none_or(|whole| size < whole && offset.saturating_add(size) <= whole);
        let is_exempt = || context.number_field(variable, Field::Flags) & ARTIFICIAL != 0;
        ensure!(is_part || is_exempt(), "a fragment must be inside its variable, and smaller than it");
        Ok(())
    }

    /// Without a location on such a call, the inliner could not say where the callee's code came from.
    #[inline]
    pub(super) fn inlinable_call(&self, site: &Site<'_>, callee: Global) -> Check {
        if self.subprogram.is_some() && self.body.notes(site.inst).location.is_null() {
            let data = &self.module[callee];
            let has_debug_info: bool = self.context.attachment(data.attachments, KnownAttachment::Dbg).is_some();
            let is_inlinable: bool = !data.is_declaration() && !data.linkage.is_interposable();
            ensure!(
                !(has_debug_info && is_inlinable),
                "a call between functions that have debug info needs a `!dbg` location"
            );
        }
        Ok(())
    }
}
