//! Keeps a variable known to the debugger when it is deleted because it always holds one value.

use crate::dwarf::{OP_CONSTU, OP_STACK_VALUE};
use crate::{Constant, ConstantKind, Context, Field, Global, HashMap, KnownAttachment, Md, Module, NodeKind};

impl Module {
    /// Makes the compile units describe each of these variables by its value instead of its address.
    pub fn describe_by_value(&mut self, variables: impl Iterator<Item = (Global, Constant)>) {
        let context: &Context = &self.context;
        let describe = |(variable, value): (Global, Constant)| {
            let old: Md = context.attachment(self[variable].attachments, KnownAttachment::Dbg)?;
            let is_plain: bool = context.md_fields(context.field(old, Field::Expr)).is_empty();
            let numbers: [u64; 3] = [OP_CONSTU, bits_of(context, value).filter(|_| is_plain)?, OP_STACK_VALUE];
            let expression: Md = context.node(NodeKind::Expression, &numbers.map(|it| context.md_number(it)));
            Some((old, context.node_with_fields(old, &[(Field::Expr, expression)])))
        };
        let described: HashMap<Md, Md> = variables.filter_map(describe).collect();
        let lists = self.named_metadata.iter().filter(|named| context.bytes(named.name) == b"llvm.dbg.cu");
        let update = |&unit: &Md| {
            let old: &[Md] = context.md_fields(context.field(unit, Field::Globals));
            let new: Vec<Md> = old.iter().map(|entry| *described.get(entry).unwrap_or(entry)).collect();
            (new != old).then(|| (unit, context.node(NodeKind::Tuple, &new)))
        };
        let updates: Vec<(Md, Md)> = lists.flat_map(|named| &named.nodes).filter_map(update).collect();
        updates.into_iter().for_each(|(unit, globals)| self.context.change_field(unit, Field::Globals, globals));
    }
}

fn bits_of(context: &Context, value: Constant) -> Option<u64> {
    match context.constant_kind(value) {
        ConstantKind::Int(_) => context.as_signed(value).map(|number| number as u64),
        ConstantKind::Float(bits) => bits.try_into().ok(),
        ConstantKind::Zero => Some(0),
        _ => None,
    }
}
