//! Calls of inline assembly. Each operand has its own constraint, so none may be split but a vector for a `ymm` or
//! `zmm` register. Several results stay a tuple.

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

    /// The type of the same bits in which an operand or a result is handed over. An `i128` can go whole into memory or
    /// an xmm register, and a vector of `i1` is for a mask register.
    fn carrier(&self, ty: Type) -> Type {
        match self.context.fixed_vector(ty) {
            Some((Type::I1, length)) => Type::int(length),
            _ if ty == Type::I128 => Type::FP128,
            _ => ty,
        }
    }

    /// A `call`.
    pub(super) fn expand_assembly(&mut self, operation: Operation<'_>) -> Value {
        let types: Vec<Type> = self.assembly_results(operation.ty);
        let carriers: Vec<Type> = types.iter().map(|&ty| self.carrier(ty)).collect();
        if carriers == types {
            return self.append_assembly(operation, &[]);
        }
        let tuple: Value =
            self.append_assembly(Operation { ty: self.context.struct_type(&carriers, false), ..operation }, &[]);
        let convert = |(index, ty): (u32, Type)| {
            let carried: Value = self.member(tuple, index);
            self.cast(Op::BitCast, carried, ty)
        };
        let results: Vec<Value> = (0..).zip(types).map(convert).collect();
        if operation.ty.is_struct() { self.aggregate(operation.ty, &results) } else { results[0] }
    }

    fn assembly_results(&self, ty: Type) -> Vec<Type> {
        match ty {
            Type::VOID => Vec::new(),
            _ if ty.is_struct() => members(self.context, ty).map(|member| member.0).collect(),
            _ => vec![ty],
        }
    }

    /// A `call` whose results are their own carriers, or a `callbr` with these targets.
    pub(super) fn append_assembly(
        &mut self,
        Operation { op, ty, operands }: Operation<'_>,
        targets: &[Block],
    ) -> Value {
        let carry = |&operand: &Value| self.cast(Op::BitCast, operand, self.carrier(self.type_of(operand)));
        let operands: Parts = operands.iter().map(carry).collect();
        let mut types =
            self.assembly_results(ty).into_iter().chain(operands.iter().map(|&operand| self.type_of(operand)));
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
