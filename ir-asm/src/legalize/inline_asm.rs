//! Calls of inline assembly. Each operand has its own constraint, so none may be split; several results stay a tuple.

use ir_core::{Block, ConstantKind, Flags, Inst, Type, Value};
use smallvec::SmallVec;

use super::shape::members;
use super::{Legalizer, Operation, Parts};

impl Legalizer<'_> {
    /// Whether the operands of a call end in inline assembly.
    pub(super) fn calls_assembly(&self, operands: &[Value]) -> bool {
        let callee = operands.last().and_then(|callee| callee.as_constant());
        callee.is_some_and(|callee| matches!(self.context.constant_kind(callee), ConstantKind::InlineAsm(_)))
    }

    /// A `call`, or a `callbr` with these targets.
    pub(super) fn expand_assembly(
        &mut self,
        Operation { op, ty, operands }: Operation<'_>,
        targets: &[Block],
    ) -> Value {
        let results: Vec<Type> =
            if ty.is_struct() { members(self.context, ty).map(|member| member.0).collect() } else { vec![ty] };
        let mut types = results
            .into_iter()
            .filter(|&ty| ty != Type::VOID)
            .chain(operands.iter().map(|&operand| self.type_of(operand)));
        if let Some(split) =
            types.find(|&ty| self.part_types(ty).len() != 1 || (ty.is_aggregate() && self.part_types(ty)[0].is_ptr()))
        {
            let name: String = ir_core::print::ty(self.module, split);
            return self.refuse(ty, format!("inline assembly with an operand of type `{name}`"));
        }
        let operands: Parts = operands.iter().map(|&operand| self.parts(operand)[0]).collect();
        let types: SmallVec<[Type; 4]> = self.part_types(ty);
        let result: Type =
            if ty.is_struct() { self.context.struct_type(&types, false) } else { types.first().copied().unwrap_or(ty) };
        let position: usize = self.order.len();
        let call: Inst = self.append(op, result, Flags::NONE, &operands, targets);
        let parts: Parts =
            if ty.is_struct() { self.results_of(call, &types) } else { [call.into()].into_iter().collect() };
        // Taking a tuple apart gives no code, so it may stand before a terminator.
        if !targets.is_empty() {
            self.order[position..].rotate_left(1);
        }
        self.join(ty, &parts)
    }
}
