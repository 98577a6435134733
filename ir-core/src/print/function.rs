//! Functions: their headers, their blocks and the debug records in them.

use cranelift_entity::EntityRef;

use super::writer::{Cached, Writer};
use crate::analysis::Grouped;
use crate::{
    Attachments, Block, Body, DebugRecord, Function, FunctionType, Global, GlobalData, Inst, Name, RecordKind,
    RecordOperand, SignatureData, Value,
};

/// Where the comment after a label begins.
const COMMENT_COLUMN: usize = 50;

impl Writer<'_> {
    /// A function as part of its module.
    pub fn listed_function(&mut self, function: Global) {
        self.put("\n");
        if self.module.function(function).defined {
            let body = self.module.body(function);
            self.locals.name(&body);
            self.definition(function, &body);
        } else {
            self.attribute_comment(
                self.context.signature_data(self.module.function(function).signature).function_attrs,
            );
            self.function_header(function, None);
            self.put("\n");
        }
    }

    /// A function with its body, whose locals have been named.
    pub fn definition(&mut self, function: Global, body: &Body) {
        self.attribute_comment(self.context.signature_data(self.module.function(function).signature).function_attrs);
        self.function_header(function, Some(body));
        self.put(" {\n");
        let successors = |block: Block| -> &[Block] {
            let terminator = body[block].insts.last().filter(|&&last| body[last].op.is_terminator());
            terminator.map_or(&[], |&last| body.targets(last))
        };
        let edges = body.layout.iter().flat_map(|&from| successors(from).iter().map(move |to| (to.index(), from)));
        let predecessors: Grouped<Block> = Grouped::new(body.block_count(), edges);
        for (position, &block) in body.layout.iter().enumerate() {
            if position > 0 {
                self.label_with_predecessors(block, predecessors.get(block.index()));
            } else if body[block].name != Name::NONE {
                self.label(block);
                self.put("\n");
            }
            body[block].insts.iter().filter(|&&inst| !body.is_removed(inst)).for_each(|&inst| self.line(body, inst));
        }
        self.put("}\n");
    }

    /// `define ...` if there is a body, and otherwise `declare ...`.
    pub fn function_header(&mut self, global: Global, body: Option<&Body>) {
        let (data, function): (&GlobalData, &Function) = (&self.module[global], self.module.function(global));
        let signature: &SignatureData = self.context.signature_data(function.signature);
        let parts: FunctionType<'_> = self.context.function_parts(signature.ty);
        self.put(if body.is_some() { "define" } else { "declare" });
        self.attachments(" ", if body.is_some() { Attachments::NONE } else { data.attachments });
        self.linkage(data);
        self.convention(signature.convention);
        self.attributes(signature.result_attrs);
        self.put(" ");
        self.ty(parts.result);
        self.put(" ");
        self.global_name(global);
        self.put("(");
        self.list(parts.params.iter().enumerate(), |writer, (index, &ty)| {
            writer.ty(ty);
            writer.attributes(signature.param(index));
            if body.is_some() {
                writer.put(" ");
                writer.value(Inst::new(index).into());
            }
        });
        self.close_parameters(parts);
        if let Some(unnamed) = data.unnamed_addr {
            self.put(" ");
            self.put(unnamed.spelling());
        }
        self.code_address_space(data.address_space);
        self.group_reference(signature.function_attrs);
        self.function_properties(data, function);
        self.attachments(" ", if body.is_some() { data.attachments } else { Attachments::NONE });
    }

    fn function_properties(&mut self, data: &GlobalData, function: &Function) {
        self.labelled_string(" section ", data.section);
        self.labelled_string(" partition ", data.partition);
        self.comdat_and_alignment(" ", data);
        self.labelled_string(" gc ", function.gc);
        let constants =
            [(" prefix ", function.prefix), (" prologue ", function.prologue), (" personality ", function.personality)];
        for (keyword, constant) in constants {
            if let Some(constant) = constant {
                self.put(keyword);
                self.typed_constant(constant);
            }
        }
    }

    /// The address space of a function or a callee, unless that goes without saying.
    pub fn code_address_space(&mut self, address_space: u32) {
        if address_space != 0 || self.context.data_layout().program_address_space != 0 {
            self.enclosed(" addrspace(", address_space, ")");
        }
    }

    fn label(&mut self, block: Block) {
        self.out.extend_from_slice(self.locals.blocks.get(block.index()).get(1..).unwrap_or_default());
        self.put(":");
    }

    /// LLVM lists predecessors by their uses of the block, and the latest use is first.
    fn label_with_predecessors(&mut self, block: Block, predecessors: &[Block]) {
        self.put("\n");
        let line_start: usize = self.out.len();
        self.label(block);
        self.out.resize((line_start + COMMENT_COLUMN).max(self.out.len() + 1), b' ');
        self.put(if predecessors.is_empty() { "; No predecessors!" } else { "; preds = " });
        self.list(predecessors.iter().rev().copied(), Self::block);
        self.put("\n");
    }

    /// An instruction with its records and attachments.
    #[inline]
    fn line(&mut self, body: &Body, inst: Inst) {
        body.records(inst).iter().for_each(|record| self.record(body, record));
        self.put("  ");
        self.instruction(body, inst);
        let notes = body.notes(inst);
        if !notes.location.is_null() {
            self.put(", !dbg ");
            self.metadata(notes.location);
        }
        if notes.attachments != Attachments::NONE {
            let key: usize = notes.attachments.index();
            self.cached(Cached::Attachments, key, |writer| writer.attachments(", ", notes.attachments));
        }
        self.put("\n");
    }

    fn record(&mut self, body: &Body, record: &DebugRecord) {
        let next = |writer: &mut Self, md| {
            writer.metadata(md);
            writer.put(", ");
        };
        self.put("    #");
        self.put(record.kind.spelling());
        self.put("(");
        if record.kind == RecordKind::Label {
            next(self, record.variable);
        } else {
            self.record_operand(body, &record.operand);
            next(self, record.variable);
            next(self, record.expression);
        }
        if let Some(assignment) = &record.assignment {
            next(self, assignment.id);
            self.record_operand(body, &assignment.address);
            next(self, assignment.address_expression);
        }
        self.metadata(record.location);
        self.put(")\n");
    }

    /// An operand and the comma after it.
    fn record_operand(&mut self, body: &Body, operand: &RecordOperand) {
        let value = |writer: &mut Self, value: Value| writer.typed_value(body, writer.module.recorded_value(value));
        match *operand {
            RecordOperand::Value(single) => value(self, single),
            RecordOperand::Metadata(md) => self.metadata(md),
            RecordOperand::List(ref values) => {
                self.put("!DIArgList(");
                self.list(values.iter().copied(), value);
                self.put(")");
            }
        }
        self.put(", ");
    }
}
