//! Writes a group of bodies, without looking at any other group or at the module's tables.

use std::hash::Hash;

use ir_core::print::UniqueNames;
use ir_core::{
    Attachments, Block, Body, Constant, DebugRecord, EntityRef, Global, HashMap, Inst, InstData, Md, Module,
    RecordOperand, Symbol, Value, ValueKind,
};

use crate::binary::wire::{Shape, Sink, record_code};

/// What `blockaddress` constants call a block, and its position in its function.
pub type Label = ((Global, Symbol), u32);

/// The code of some functions, and the lists that it refers to.
pub struct Group {
    pub shapes: Vec<Shape>,
    pub constants: Vec<Constant>,
    pub metadata: Vec<Md>,
    /// Each function with the length of its part of `code`.
    pub bodies: Vec<(Global, usize)>,
    pub code: Sink,
    pub labels: Vec<Label>,
}

/// Items numbered by first use.
struct List<T> {
    items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Copy + Eq + Hash> List<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: HashMap::default() }
    }

    #[inline]
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }

    fn take(&mut self) -> Vec<T> {
        self.numbers.clear();
        std::mem::take(&mut self.items)
    }
}

pub struct GroupWriter<'a> {
    module: &'a Module,
    out: Sink,
    shapes: List<Shape>,
    constants: List<Constant>,
    metadata: List<Md>,
    labels: Vec<Label>,
    /// The parameters and instructions of the current body, in order.
    order: Vec<Inst>,
    inst_numbers: Vec<u32>,
    block_numbers: Vec<u32>,
}

impl<'a> GroupWriter<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (out, labels, order, inst_numbers, block_numbers) = Default::default();
        let (shapes, constants, metadata) = (List::new(), List::new(), List::new());
        Self { module, out, shapes, constants, metadata, labels, order, inst_numbers, block_numbers }
    }

    pub fn group(&mut self, functions: &[Global]) -> Group {
        let mut bodies: Vec<(Global, usize)> = Vec::with_capacity(functions.len());
        for &function in functions {
            let start: usize = self.out.0.len();
            self.body(function, &self.module.body(function));
            bodies.push((function, self.out.0.len() - start));
        }
        let (shapes, constants, metadata) = (self.shapes.take(), self.constants.take(), self.metadata.take());
        Group {
            shapes,
            constants,
            metadata,
            bodies,
            code: std::mem::take(&mut self.out),
            labels: std::mem::take(&mut self.labels),
        }
    }

    fn body(&mut self, function: Global, body: &Body) {
        self.number_everything(body);
        let order: Vec<Inst> = std::mem::take(&mut self.order);
        let insts: &[Inst] = &order[body.params().len()..];
        self.out.count(insts.len());
        self.out.count(body.layout.len());
        for (block_number, &block) in (0..).zip(&body.layout) {
            let listed = || body[block].insts.iter().copied().filter(|&inst| !body.is_removed(inst));
            self.out.count(listed().count());
            listed().for_each(|inst| self.instruction(body, inst, block_number));
        }

        let names = UniqueNames::new(body);
        let all_names =
            || order.iter().map(|&inst| names.value(inst)).chain(body.layout.iter().map(|&block| names.block(block)));
        let has_names: bool = body.has_names() && all_names().any(|name| !name.is_empty());
        let has_locations: bool = insts.iter().any(|&inst| !body.notes(inst).location.is_null());
        self.out.flags([has_names, has_locations]);
        if has_names {
            all_names().for_each(|name| self.out.bytes(name));
        }
        self.out.count(self.metadata.items.len());
        if has_locations {
            insts.iter().for_each(|&inst| self.metadata(body.notes(inst).location));
        }
        self.records(body, if body.has_records() { insts } else { &[] });
        self.addressed_blocks(function, body);
        self.order = order;
    }

    fn number_everything(&mut self, body: &Body) {
        self.order.clear();
        self.order.extend(body.params());
        body.insts().filter(|&inst| !body.is_removed(inst)).for_each(|inst| self.order.push(inst));
        self.inst_numbers.clear();
        self.inst_numbers.resize(body.inst_count(), u32::MAX);
        (0..).zip(&self.order).for_each(|(number, inst)| self.inst_numbers[inst.index()] = number);
        self.block_numbers.clear();
        self.block_numbers.resize(body.block_count(), u32::MAX);
        (0..).zip(&body.layout).for_each(|(number, block)| self.block_numbers[block.index()] = number);
    }

    #[inline]
    fn instruction(&mut self, body: &Body, inst: Inst, block_number: u32) {
        let InstData { op, ty, flags, .. } = body[inst];
        let (operands, targets): (&[Value], &[Block]) = (body.operands(inst), body.targets(inst));
        let attachments: Attachments = body.notes(inst).attachments;
        let shape =
            Shape { op, ty, flags, attachments, operands: operands.len() as u32, targets: targets.len() as u32 };
        self.out.number(self.shapes.number(shape));
        let number: u32 = self.inst_numbers[inst.index()];
        operands.iter().for_each(|&operand| self.value(operand, number));
        for target in targets {
            self.out.signed(i64::from(self.block_numbers[target.index()]) - i64::from(block_number));
        }
    }

    /// An operand of the instruction that has the number `user`.
    #[inline]
    fn value(&mut self, value: Value, user: u32) {
        match value.kind() {
            ValueKind::Constant(constant) => self.out.number(u64::from(self.constants.number(constant)) << 1 | 1),
            ValueKind::Inst(inst) => match self.inst_numbers[inst.index()] {
                earlier if earlier < user => self.out.number(u64::from(user - earlier) << 1),
                later => {
                    self.out.number(0u8);
                    self.out.number(later - user);
                }
            },
        }
    }

    /// Zero for null, one for the next member of the list, and more for those before it.
    #[inline]
    fn metadata(&mut self, md: Md) {
        let next = self.metadata.items.len() as u32;
        self.out.number(if md.is_null() { 0 } else { next + 1 - self.metadata.number(md) });
    }

    fn records(&mut self, body: &Body, insts: &[Inst]) {
        self.out.count(insts.iter().map(|&inst| body.records(inst).len()).sum());
        let mut previous: u32 = 0;
        for &inst in insts {
            let number: u32 = self.inst_numbers[inst.index()];
            for record in body.records(inst) {
                self.out.number(number - std::mem::replace(&mut previous, number));
                self.record(record, number);
            }
        }
    }

    fn record(&mut self, record: &DebugRecord, holder: u32) {
        self.out.tagged(record.assignment.is_some().into(), record.kind.wire());
        self.record_operand(&record.operand, holder);
        [record.variable, record.expression, record.location].into_iter().for_each(|md| self.metadata(md));
        if let Some(assignment) = &record.assignment {
            self.metadata(assignment.id);
            self.record_operand(&assignment.address, holder);
            self.metadata(assignment.address_expression);
        }
    }

    fn record_operand(&mut self, operand: &RecordOperand, holder: u32) {
        match *operand {
            RecordOperand::Value(_) => self.out.number(record_code::VALUE),
            RecordOperand::List(ref values) => {
                self.out.number(record_code::LIST);
                self.out.count(values.len());
            }
            RecordOperand::Metadata(md) => {
                self.out.number(record_code::METADATA);
                self.metadata(md);
            }
        }
        operand.values().iter().for_each(|&value| self.value(self.module.recorded_value(value), holder));
    }

    fn addressed_blocks(&mut self, function: Global, body: &Body) {
        let start: usize = self.labels.len();
        let labels = (0..)
            .zip(&body.layout)
            .filter_map(|(number, &block)| Some(((function, body[block].address_label?), number)));
        self.labels.extend(labels);
        self.out.count(self.labels.len() - start);
        self.labels[start..].iter().for_each(|&(_, number)| self.out.number(number));
    }
}
