//! Keeps a variable's value known to the debugger when the instruction that computed it goes.
//!
//! ```text
//! %y = add i32 %x, 4
//!   #dbg_value(i32 %y, !1, !DIExpression())   =>   #dbg_value(i32 %x, !1, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value))
//! ```

use smallvec::SmallVec;

use super::Forwarding;
use crate::dwarf::{OP_CONSTU, OP_DEREF, OP_MINUS, OP_PLUS_UCONST};
use crate::{Body, Context, DebugRecord, Inst, Md, NodeKind, Op, RecordKind, RecordOperand, Value, dwarf};

/// Longer chains of instructions, and longer expressions, are given up.
const MAX_STEPS: usize = 8;
const MAX_EXPRESSION_LENGTH: usize = 32;

impl Body {
    /// If a record's value is a removed instruction that added a constant, makes its expression do the adding.
    pub(super) fn salvage(&self, context: &Context, record: &mut DebugRecord, forwarding: &mut Forwarding) {
        let RecordOperand::Value(value) = &mut record.operand else { return };
        let (mut base, mut offset): (Value, i64) = (forwarding.resolve(*value), 0);
        let steps = (0..MAX_STEPS).map_while(|_| {
            let (operand, step): (Value, i64) = self.former_offset(context, base.as_inst()?)?;
            (base, offset) = (forwarding.resolve(operand), offset.wrapping_add(step));
            Some(())
        });
        if steps.count() > 0
            && base.as_inst().is_none_or(|inst| !self.is_removed(inst))
            && let Some(expression) = with_offset(context, record.expression, record.kind, offset)
        {
            (*value, record.expression) = (base, expression);
        }
    }

    /// The operand of a removed instruction and the constant that it added.
    fn former_offset(&self, context: &Context, inst: Inst) -> Option<(Value, i64)> {
        match self.former_form(inst)? {
            (Op::Add, &[operand, step]) => Some((operand, context.as_signed(step)?)),
            (Op::Sub, &[operand, step]) => Some((operand, context.as_signed(step)?.wrapping_neg())),
            (Op::GetElementPtr(source), [base, indices @ ..]) => Some((*base, context.gep_offset(source, indices)?)),
            _ => None,
        }
    }
}

/// An expression that adds `offset` to its input and then does what `expression` does.
fn with_offset(context: &Context, expression: Md, kind: RecordKind, offset: i64) -> Option<Md> {
    let old: SmallVec<[u64; 8]> = context.expression_numbers(context.md_fields(expression));
    let mut new: SmallVec<[u64; 16]> = match offset {
        0 => return Some(expression),
        1.. => [OP_PLUS_UCONST, offset as u64][..].into(),
        _ => [OP_CONSTU, offset.unsigned_abs(), OP_MINUS][..].into(),
    };
    let mut fragment: &[u64] = &[];
    for operation in dwarf::operations(&old) {
        match operation? {
            part @ [dwarf::OP_FRAGMENT, ..] => fragment = part,
            [dwarf::OP_STACK_VALUE] => {}
            known @ [OP_CONSTU | OP_MINUS | OP_PLUS_UCONST | OP_DEREF, ..] => new.extend_from_slice(known),
            _ => return None,
        }
    }
    new.extend(matches!(kind, RecordKind::Value | RecordKind::Assign).then_some(dwarf::OP_STACK_VALUE));
    let fields: SmallVec<[Md; 16]> = new.iter().chain(fragment).map(|&number| context.md_number(number)).collect();
    (fields.len() <= MAX_EXPRESSION_LENGTH).then(|| context.node(NodeKind::Expression, &fields))
}
