//! Keeps variables visible to a debugger when their slot is promoted or split.

use ir_core::analysis::Grouped;
use ir_core::{
    Block, Body, Context, DebugRecord, EntityRef, Field, Inst, Md, NodeKind, Properties, RecordKind, RecordOperand,
    Value, dwarf,
};
use smallvec::SmallVec;

const OP_DEREF: u64 = 6;
/// How many typedefs and qualifiers are looked through for a type's size.
const MAX_TYPE_DEPTH: usize = 32;

/// The `#dbg_declare` records of a body, by the instruction that they name.
#[derive(Default)]
pub(super) struct Declarations {
    /// Each record with the instruction that it stands before.
    records: Vec<(Inst, DebugRecord)>,
    by_address: Grouped<u32>,
}

impl Declarations {
    pub fn collect(&mut self, body: &Body) {
        self.records.clear();
        if body.has_records() {
            for inst in body.insts() {
                let declarations = body.records(inst).iter().filter(|record| declared_address(record).is_some());
                self.records.extend(declarations.map(|record| (inst, record.clone())));
            }
        }
        let addresses = self.records.iter().filter_map(|(_, record)| declared_address(record)).map(Inst::index);
        self.by_address.rebuild(if self.records.is_empty() { 0 } else { body.inst_count() }, addresses.zip(0..));
    }

    /// Says, before `place`, that the variables which lived in `slot` now hold `value`.
    #[inline]
    pub fn note_value(&self, context: &Context, body: &mut Body, slot: Inst, value: Value, place: Inst) {
        for (_, declaration) in self.of(slot) {
            // Any other expression computes with the slot's address, which is gone.
            if let [] | [OP_DEREF] | [dwarf::OP_FRAGMENT, _, _] = numbers(context, declaration.expression)[..] {
                let operand = RecordOperand::Value(value);
                body.records_mut(place).push(DebugRecord { kind: RecordKind::Value, operand, ..declaration.clone() });
            }
        }
    }

    /// Says, at the start of `block`, that the variables which lived in `slot` now hold `phi`.
    pub fn note_phi(&self, context: &Context, body: &mut Body, slot: Inst, phi: Inst, block: Block) {
        if self.of(slot).next().is_none() {
            return;
        }
        let can_hold = |&&inst: &&Inst| body[inst].op != ir_core::Op::Phi && !body[inst].op.is(Properties::PAD);
        if let Some(&first) = body[block].insts.iter().find(can_hold) {
            let later: Vec<DebugRecord> = body.take_records(first);
            self.note_value(context, body, slot, phi.into(), first);
            body.records_mut(first).extend(later);
        }
    }

    /// Declares that `piece` holds these bytes of the variables that lived in `slot`.
    pub fn note_piece(&self, context: &Context, body: &mut Body, slot: Inst, piece: Inst, bytes: std::ops::Range<u32>) {
        let (start, end): (u64, u64) = (8 * u64::from(bytes.start), 8 * u64::from(bytes.end));
        for (holder, declaration) in self.of(slot) {
            let whole: Option<u64> = variable_bits(context, declaration.variable);
            let (base, room): (u64, u64) = match (&numbers(context, declaration.expression)[..], whole) {
                (&[dwarf::OP_FRAGMENT, base, room], _) => (base, room),
                ([], Some(room)) => (0, room),
                _ => continue,
            };
            if end > room {
                continue;
            }
            let fragment: [Md; 3] =
                [dwarf::OP_FRAGMENT, base.saturating_add(start), end - start].map(|number| context.md_number(number));
            let expression: Md =
                context.node(NodeKind::Expression, if whole == Some(end - start) { &[] } else { &fragment });
            let operand = RecordOperand::Value(piece.into());
            body.records_mut(*holder).push(DebugRecord { operand, expression, ..declaration.clone() });
        }
    }

    /// Drops the declarations of slots that have been removed.
    pub fn remove_stale(&self, body: &mut Body) {
        for (holder, declaration) in &self.records {
            if declared_address(declaration).is_some_and(|address| body.is_removed(address)) {
                body.records_mut(*holder).retain(|record| declared_address(record) != declared_address(declaration));
            }
        }
    }

    fn of(&self, slot: Inst) -> impl Iterator<Item = &(Inst, DebugRecord)> {
        self.by_address.get(slot.index()).iter().map(|&index| &self.records[index as usize])
    }
}

fn declared_address(record: &DebugRecord) -> Option<Inst> {
    match record.operand {
        RecordOperand::Value(address) if record.kind == RecordKind::Declare => address.as_inst(),
        _ => None,
    }
}

fn numbers(context: &Context, expression: Md) -> SmallVec<[u64; 4]> {
    context.md_fields(expression).iter().filter_map(|&field| context.md_unsigned(field)).collect()
}

fn variable_bits(context: &Context, variable: Md) -> Option<u64> {
    let base_type =
        |&ty: &Md| (context.node_kind(ty) == Some(NodeKind::DerivedType)).then(|| context.field(ty, Field::BaseType));
    let types = std::iter::successors(Some(context.field(variable, Field::Type)), base_type);
    types.take(MAX_TYPE_DEPTH).map(|ty| context.number_field(ty, Field::Size)).find(|&bits| bits != 0)
}
