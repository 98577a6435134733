//! Calls of inline assembly. Each operand has its own constraint, so none may be split but a vector for a `ymm` or `zmm`
//! register. Several results stay a tuple.

use ir_core::{AttrSet, Block, ConstantKind, Flags, InlineAsm, Inst, Op, SignatureData, TailKind, Type, Value};
use smallvec::SmallVec;

use super::shape::{Shape, members};
use super::{Legalizer, Operation, Parts};
use crate::Syntax;

impl Legalizer<'_> {
    /// Whether the operands of a call end in inline assembly.
    pub(super) fn calls_assembly(&self, operands: &[Value]) -> bool {
        let callee = operands.last().and_then(|callee| callee.as_constant());
        callee.is_some_and(|callee| matches!(self.context.constant_kind(callee), ConstantKind::InlineAsm(_)))
    }

    /// Calls assembly text of our own, in AT&T syntax.
    pub(super) fn assembly(&mut self, text: &str, constraints: &str, ty: Type, arguments: &[Value]) -> Value {
        self.call_assembly(self.own_assembly(Syntax::Att, text, constraints), AttrSet::EMPTY, ty, arguments)
    }

    pub(super) fn own_assembly(&self, syntax: Syntax, text: &str, constraints: &str) -> InlineAsm {
        let [text, constraints] = [text, constraints].map(|string| self.context.symbol(string.as_bytes()));
        InlineAsm {
            text,
            constraints,
            side_effect: true,
            align_stack: false,
            intel_dialect: syntax == Syntax::Intel,
            unwind: false,
        }
    }

    pub(super) fn call_assembly(
        &mut self,
        asm: InlineAsm,
        function_attrs: AttrSet,
        ty: Type,
        arguments: &[Value],
    ) -> Value {
        self.refuse_segments(arguments);
        let params: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let signature =
            SignatureData { function_attrs, ..SignatureData::new(self.context.function_type(ty, &params, false)) };
        let callee: Value = self.context.constant(Type::PTR, ConstantKind::InlineAsm(&asm)).into();
        let operands: Parts = arguments.iter().copied().chain([callee]).collect();
        self.emit(Op::Call(self.context.signature(&signature), TailKind::None), ty, &operands)
    }

    fn fits_one_register(&self, ty: Type) -> bool {
        match (&self.part_types(ty)[..], self.context.size_of(ty)) {
            ([only], _) => !(ty.is_aggregate() && only.is_ptr()),
            (parts, Some(size @ (32 | 64))) => self.shape(ty) == Shape::Packed && parts.len() as u64 == size / 16,
            _ => false,
        }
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
        if let Some(split) = types.find(|&ty| !self.fits_one_register(ty)) {
            let name: String = ir_core::print::ty(self.module, split);
            return self.refuse(ty, format!("inline assembly with an operand of type `{name}`"));
        }
        let operands: Parts = operands.iter().flat_map(|&operand| self.parts(operand)).collect();
        let types: SmallVec<[Type; 4]> = self.part_types(ty);
        let is_tuple: bool = ty.is_struct() || types.len() > 1;
        let result: Type =
            if is_tuple { self.context.struct_type(&types, false) } else { types.first().copied().unwrap_or(ty) };
        let position: usize = self.order.len();
        let call: Inst = self.append(op, result, Flags::NONE, &operands, targets);
        let parts: Parts = if is_tuple { self.results_of(call, &types) } else { [call.into()].into_iter().collect() };
        // Taking a tuple apart gives no code, so it may stand before a terminator.
        if !targets.is_empty() {
            self.order[position..].rotate_left(1);
        }
        self.join(ty, &parts)
    }
}
