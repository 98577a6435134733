//! A function's body: its blocks, and the instructions that the statements append to them.

use ir_core::{
    Attachment, AttachmentKind, Block, Body, DebugRecord, Inst, InstData, KnownAttachment, Offset, Op, Type, Value,
};

use super::locals::Binding;
use super::{Meta, Operation, Reader, Typed};
use crate::text::entity::{Definition, Entity};
use crate::text::lexer::{Name, Span};
use crate::text::{Fallible, Fault, error, unsupported};

/// No instruction is much shorter, so a text of blank lines gets no more room than this says.
const LEAST_INSTRUCTION_BYTES: usize = 16;

/// The body that is being read.
#[derive(Default)]
pub(super) struct BodyDraft {
    pub body: Body,
    pub is_open: bool,
    /// The block that has no terminator yet, and its instructions so far.
    block: Option<Block>,
    insts: Vec<Inst>,
    /// The blocks that have numbers, in rising order, by the ids that they have once the body is finished.
    block_numbers: Vec<(u32, Block)>,
    /// Those of the next instruction.
    pub operands: Vec<Value>,
    pub targets: Vec<Block>,
    pub records: Vec<DebugRecord>,
    last: Statement,
    /// How many labels, instructions, records and directives there have been.
    pub statement_count: usize,
}

/// What an attachment would belong to.
#[derive(Clone, Copy, Default)]
pub(super) enum Statement {
    #[default]
    Other,
    Instruction(Inst),
    /// A call of `llvm.dbg.value` or its like. Its record, if it has become one, is the last and has no location yet.
    DebugCall,
}

impl<'a> Reader<'a> {
    pub fn begin_body(&mut self) -> Fallible {
        self.finish_header();
        let text: &[u8] = self.piece.of(self.source);
        let lines: usize = memchr::memchr_iter(b'\n', text).count();
        self.function.body = Body::with_capacity(&self.call.types, lines.min(text.len() / LEAST_INSTRUCTION_BYTES));
        self.function.is_open = true;
        for (index, binding) in self.define_parameters()?.into_iter().enumerate() {
            self.describe(self.function.body.param(index), &binding);
        }
        Ok(())
    }

    pub(super) fn define_parameters(&mut self) -> Fallible<smallvec::SmallVec<[Binding<'a>; 8]>> {
        (0..self.global.params.len())
            .map(|index| {
                let binding: Binding<'a> = match self.global.params[index] {
                    (_, Some(name)) => self.bind(name.start, Some(self.name(name)?))?,
                    (at, None) => self.bind(at, None)?,
                };
                self.define_local(&binding, self.call.types[index], index).map(|_| binding)
            })
            .collect()
    }

    /// `at` is where the closing brace is.
    pub fn finish_body(&mut self, at: u32) -> Fallible {
        self.end_statement();
        self.check_terminated(at, None)?;
        if self.function.body.layout.is_empty() {
            let fault: Fault = error(at, "a function's body needs at least one block");
            return Err(fault.with_note("a function without a body begins with `declare`").into());
        }
        self.check_all_defined()?;
        self.locals.clear();
        self.function.is_open = false;
        // The binary form gives these ids too, so what passes do does not depend on the form.
        self.function.body.number_in_order();
        let body: Option<Body> = Some(std::mem::take(&mut self.function.body));
        let block_numbers: Vec<(u32, Block)> = self.function.block_numbers.clone();
        self.function.block_numbers.clear();
        self.entity = Entity::Global(Box::new(Definition { data: self.take_global(), body, block_numbers }));
        Ok(())
    }

    pub fn label(&mut self, label: Span) -> Fallible {
        self.function.statement_count += 1;
        self.end_statement();
        let text = Span { end: label.end - 1, ..label };
        self.check_terminated(label.start, Some(text))?;
        let name: Name<'a> = Name::decode(text.of(self.source)).map_err(|why| error(label.start, why))?;
        self.begin_block(label.start, Some(name))
    }

    fn begin_block(&mut self, at: u32, name: Option<Name<'a>>) -> Fallible {
        let binding: Binding<'a> = self.bind(at, name)?;
        let used: Option<u32> = self.define_local(&binding, Type::LABEL, self.function.body.block_count())?;
        let body: &mut Body = &mut self.function.body;
        let block: Block = used.map_or_else(|| body.create_block(), Block::from_u32);
        body.layout.push(block);
        body[block].offset = Offset::new(at);
        match binding.name {
            Name::Number(number) => {
                self.function.block_numbers.push((number, Block::from_u32(body.layout.len() as u32 - 1)))
            }
            Name::Text(text) => body[block].name = body.add_name(&[&text]),
        }
        self.function.block = Some(block);
        Ok(())
    }

    /// Checks that no block is open at `at`, where the function ends or the block `next` begins.
    fn check_terminated(&self, at: u32, next: Option<Span>) -> Fallible {
        let Some(block) = self.function.block else { return Ok(()) };
        let note: String = match next {
            Some(next) => {
                format!("a block never falls through: to go on to the next, add `br label %{}`", self.text(next))
            }
            None => "end it with `ret`, `br`, `switch` or `unreachable`".to_owned(),
        };
        let fault: Fault = error(at, "the block before this has no terminator");
        Err(fault.with_label(self.function.body[block].offset, "the block begins here").with_note(note).into())
    }

    pub fn named_instruction(&mut self, name: Span, operation: Operation) -> Fallible {
        self.instruction_with(Some(name), name.start, operation).map(drop)
    }

    pub fn unnamed_instruction(&mut self, at: u32, operation: Operation) -> Fallible {
        if !matches!(operation.op, Op::Removed) {
            return self.instruction_with(None, at, operation).map(drop);
        }
        self.begin_statement(at)?;
        self.function.last = Statement::DebugCall;
        Ok(())
    }

    /// Appends the instruction that begins at `at`, whose operands and targets have been pushed.
    #[inline(always)]
    pub(super) fn instruction_with(&mut self, name: Option<Span>, at: u32, operation: Operation) -> Fallible<Inst> {
        if let (Some(name), Type::VOID) = (name, operation.ty) {
            let fault: Fault = error(at, "this instruction has no result to name");
            return Err(fault.with_note(format!("remove `{} =`", self.text(name))).into());
        }
        self.begin_statement(at)?;
        if operation.ty != Type::VOID {
            let binding: Binding<'a> = self.bind(at, name.map(|name| self.name(name)).transpose()?)?;
            return self.append_with_result(&binding, operation);
        }
        let inst: Inst = self.append(at, operation, None)?;
        self.function.body.notes_mut(inst).offset = Offset::new(at);
        Ok(inst)
    }

    /// Ends the statement before, and begins a block if that was a terminator.
    #[inline]
    pub(super) fn begin_statement(&mut self, at: u32) -> Fallible {
        self.function.statement_count += 1;
        self.end_statement();
        if self.function.block.is_none() { self.begin_block(at, None) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn end_statement(&mut self) -> Statement {
        let last: Statement = std::mem::take(&mut self.function.last);
        if let (Statement::Instruction(inst), false) = (last, self.attachments.is_empty()) {
            self.function.body.notes_mut(inst).attachments = self.context.attachments(&self.attachments);
            self.attachments.clear();
        }
        last
    }

    #[inline]
    fn append_with_result(&mut self, binding: &Binding<'a>, operation: Operation) -> Fallible<Inst> {
        let used: Option<u32> = self.define_local(binding, operation.ty, self.function.body.inst_count())?;
        let inst: Inst = self.append(binding.at, operation, used.map(Inst::from_u32))?;
        self.describe(inst, binding);
        Ok(inst)
    }

    #[inline]
    fn describe(&mut self, inst: Inst, binding: &Binding<'a>) {
        let body: &mut Body = &mut self.function.body;
        let name: ir_core::Name = body.add_name(&[binding.bytes()]);
        let notes = body.notes_mut(inst);
        (notes.name, notes.offset) = (name, Offset::new(binding.at));
    }

    /// Adds an instruction to the open block, in the row `used` if an earlier use has made one for it.
    #[inline(always)]
    fn append(&mut self, at: u32, Operation { op, ty, flags }: Operation, used: Option<Inst>) -> Fallible<Inst> {
        let BodyDraft { body, operands, targets, block, insts, records, .. } = &mut self.function;
        if targets.len() > InstData::MAX_UNPAIRED_TARGETS && targets.len() != operands.len() {
            let most: usize = InstData::MAX_UNPAIRED_TARGETS;
            return Err(unsupported(at, format!("`{}` is limited to {most} targets", op.opcode().spelling())));
        }
        let inst: Inst = match used {
            None => body.create(op, ty, flags, operands, targets),
            Some(inst) => {
                body.rewrite(inst, op, flags, operands, targets);
                inst
            }
        };
        operands.clear();
        targets.clear();
        insts.push(inst);
        if !records.is_empty() {
            body.records_mut(inst).reserve_exact(records.len());
            body.records_mut(inst).append(records);
        }
        if op.is_terminator()
            && let Some(block) = block.take()
        {
            body[block].insts = insts[..].into();
            insts.clear();
        }
        self.function.last = Statement::Instruction(inst);
        Ok(inst)
    }

    #[inline]
    pub fn push_operand(&mut self, operand: Typed) {
        self.function.operands.push(operand.value);
    }

    #[inline]
    pub fn push_target(&mut self, name: Span) -> Fallible {
        self.use_block(name).map(|block| self.function.targets.push(block))
    }

    #[inline]
    pub fn attach_to_instruction(&mut self, name: Span, node: Meta) -> Fallible {
        let attachment: Attachment = self.attachment(name, node)?;
        let is_location: bool = attachment.kind == AttachmentKind::Known(KnownAttachment::Dbg);
        match self.function.last {
            Statement::Other => return Err(error(name.start, "an attachment must follow an instruction")),
            Statement::Instruction(inst) if is_location => {
                self.function.body.notes_mut(inst).location = attachment.node
            }
            Statement::Instruction(_) => {
                self.attachments.retain(|earlier| earlier.kind != attachment.kind);
                self.attachments.push(attachment);
            }
            Statement::DebugCall => {
                if let (Some(record), true) =
                    (self.function.records.last_mut().filter(|record| record.location.is_null()), is_location)
                {
                    record.location = attachment.node;
                }
            }
        }
        Ok(())
    }
}
