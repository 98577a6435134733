//! Finds what some globals and their bodies mention that has a number or a place in the text, in LLVM's order.

use cranelift_entity::EntityRef;

use super::locals::Locals;
use crate::{
    Attachments, Attr, AttrSet, Body, Constant, Context, DebugRecord, Global, GlobalKind, Inst, Md, Module, Op,
    RecordOperand, Signature, Symbol, Type, Value,
};

/// Something in which identified structs may be found.
#[derive(Clone, Copy)]
pub enum Typed {
    Type(Type),
    Constant(Constant),
}

/// What a run of globals mentions, in order. Repeats are mostly left out.
#[derive(Default)]
pub struct Mentions {
    pub typed: Vec<Typed>,
    /// The function attributes of calls.
    pub groups: Vec<AttrSet>,
    pub nodes: Vec<Md>,
    /// The text of each block whose address is taken.
    pub block_addresses: Vec<((Global, Symbol), Vec<u8>)>,
}

/// A set of dense keys that is emptied in constant time.
#[derive(Default)]
struct Seen {
    /// For each key, the last round in which it was seen.
    rounds: Vec<u32>,
}

impl Seen {
    #[inline]
    fn is_new(&mut self, key: usize, round: u32) -> bool {
        if self.rounds.len() <= key {
            self.rounds.resize(key + 1, 0);
        }
        std::mem::replace(&mut self.rounds[key], round) != round
    }
}

pub struct Finder<'a> {
    module: &'a Module,
    context: &'a Context,
    found: Mentions,
    round: u32,
    types: Seen,
    constants: Seen,
    signatures: Seen,
    attachments: Seen,
}

impl<'a> Finder<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (found, types, constants, signatures, attachments) = Default::default();
        Self { module, context: &module.context, found, round: 1, types, constants, signatures, attachments }
    }

    /// What has been found since the last call.
    pub fn take(&mut self) -> Mentions {
        self.round += 1;
        std::mem::take(&mut self.found)
    }

    /// Searches a global, apart from its body.
    pub fn global(&mut self, global: Global) {
        let data = &self.module[global];
        self.ty(data.value_type);
        if let GlobalKind::Function(function) = &data.kind {
            self.attribute_types(function.signature);
            function.personality.into_iter().for_each(|personality| self.value(personality.into()));
        }
        data.constants().for_each(|constant| self.value(constant.into()));
        self.attachments(data.attachments);
    }

    pub fn body(&mut self, function: Global, body: &Body) {
        body.insts().for_each(|inst| {
            body.records(inst).iter().for_each(|record| self.record(record));
            self.instruction(body, inst);
        });
        let mut addressed =
            body.layout.iter().filter_map(|&block| Some((block, body[block].address_label?))).peekable();
        if addressed.peek().is_some() {
            let mut locals = Locals::default();
            locals.name(body);
            let texts = addressed.map(|(block, label)| ((function, label), locals.blocks.get(block.index()).to_vec()));
            self.found.block_addresses.extend(texts);
        }
    }

    #[inline]
    fn instruction(&mut self, body: &Body, inst: Inst) {
        self.ty(body[inst].ty);
        if body.has_operand(inst, Value::is_global_or_interned) {
            body.operands(inst).iter().for_each(|&operand| self.value(operand));
        }
        match body[inst].op {
            Op::Alloca(ty, _) | Op::GetElementPtr(ty) => self.ty(ty),
            op => op.signature().into_iter().for_each(|signature| self.call(signature)),
        }
        self.node(body.notes(inst).location);
        self.attachments(body.notes(inst).attachments);
    }

    fn call(&mut self, signature: Signature) {
        if self.signatures.is_new(signature.index(), self.round) {
            self.attribute_types(signature);
            self.found.groups.push(self.context.signature_data(signature).function_attrs);
        }
    }

    fn attribute_types(&mut self, signature: Signature) {
        let (context, data) = (self.context, self.context.signature_data(signature));
        for &set in [data.function_attrs, data.result_attrs].iter().chain(&data.param_attrs) {
            for attr in context.attrs(set).iter() {
                if let Attr::Type(_, ty) = *attr {
                    self.ty(ty);
                }
            }
        }
    }

    fn record(&mut self, record: &DebugRecord) {
        let as_node = |operand: &RecordOperand| if let RecordOperand::Metadata(md) = *operand { md } else { Md::NULL };
        record.values().for_each(|value| self.value(value));
        self.node(as_node(&record.operand));
        self.node(record.variable);
        self.node(record.expression);
        if let Some(assignment) = &record.assignment {
            self.node(assignment.id);
            self.node(as_node(&assignment.address));
            self.node(assignment.address_expression);
        }
        self.node(record.location);
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if ty.table_index().is_some_and(|index| self.types.is_new(index, self.round)) {
            self.found.typed.push(Typed::Type(ty));
        }
    }

    #[inline]
    fn value(&mut self, value: Value) {
        let Some(constant) = value.as_constant() else { return };
        if constant.table_index().is_some_and(|index| self.constants.is_new(index, self.round)) {
            match self.context.constant_kind(constant) {
                crate::ConstantKind::Metadata(md) => self.node(md),
                _ => self.found.typed.push(Typed::Constant(constant)),
            }
        }
    }

    #[inline]
    fn attachments(&mut self, attachments: Attachments) {
        if attachments != Attachments::NONE && self.attachments.is_new(attachments.index(), self.round) {
            self.found.nodes.extend(self.context.attachment_list(attachments).iter().map(|attachment| attachment.node));
        }
    }

    #[inline]
    fn node(&mut self, md: Md) {
        if !md.is_null() && self.found.nodes.last() != Some(&md) {
            self.found.nodes.push(md);
        }
    }
}
