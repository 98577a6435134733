//! Constant expressions. They are folded as they are read, so the verifier sees each one at once.

use ir_core::{Constant, ConstantExpr, ConstantKind, Flags, Op, Opcode, Type, fold};
use smallvec::{SmallVec, smallvec};

use super::instructions::bare;
use super::{Reader, Typed, top};
use crate::text::lexer::Span;
use crate::text::syntax_error::removed_expression;
use crate::text::{Fallible, error};

const CASTS: [Opcode; 6] =
    [Opcode::Trunc, Opcode::PtrToInt, Opcode::PtrToAddr, Opcode::IntToPtr, Opcode::BitCast, Opcode::AddrSpaceCast];

impl Reader<'_> {
    pub fn cast_expression(&mut self, at: u32, opcode: Opcode, operand: Typed, ty: Type) -> Fallible<Constant> {
        if !CASTS.contains(&opcode) {
            return Err(removed_expression(at, opcode));
        }
        let operands: SmallVec<[Constant; 4]> = smallvec![self.constant(operand)?];
        self.expression(at, ty, ConstantExpr { op: bare(opcode), flags: Flags::NONE, operands, in_range: None })
    }

    /// `getelementptr (...)`, whose `count` operands are on top of the stack of values.
    pub fn address_expression(
        &mut self,
        at: u32,
        flags: Flags,
        range: Option<(Span, Span)>,
        source: Type,
        count: u32,
    ) -> Fallible<Constant> {
        let bound = |span: Span| self.signed(span, "a bound of `inrange`");
        let in_range: Option<(i64, i64)> = match range {
            Some((start, end)) => Some((bound(start)?, bound(end)?)),
            None => None,
        };
        let ty: Type = self.address_type(self.values[top(&self.values, count)..].iter().map(|operand| operand.ty));
        let operands: SmallVec<[Constant; 4]> = self.pop_constants(count)?;
        self.expression(at, ty, ConstantExpr { op: Op::GetElementPtr(source), flags, operands, in_range })
    }

    /// Any other expression, whose `count` operands are on top of the stack of values.
    pub fn plain_expression(&mut self, at: u32, opcode: Opcode, flags: Flags, count: u32) -> Fallible<Constant> {
        let operands: &[Typed] = &self.values[top(&self.values, count)..];
        let ty: Type = match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Xor => operands[0].ty,
            Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector => {
                self.plain_result_type(at, opcode, operands)?
            }
            _ => return Err(removed_expression(at, opcode)),
        };
        let operands: SmallVec<[Constant; 4]> = self.pop_constants(count)?;
        self.expression(at, ty, ConstantExpr { op: bare(opcode), flags, operands, in_range: None })
    }

    fn expression(&mut self, at: u32, ty: Type, expr: ConstantExpr) -> Fallible<Constant> {
        self.expressions.check(ty, &expr).map_err(|fault| fault.at(at))?;
        Ok(fold::constant_expr(self.context, ty, expr))
    }

    /// `ptrauth (...)`, whose `count` operands are on top of the stack of values. Those that are left out are zero.
    pub fn signed_pointer(&mut self, at: u32, count: u32) -> Fallible<Constant> {
        let Some(optional) = (count as usize).checked_sub(2) else {
            return Err(error(at, "`ptrauth` needs a pointer and a key"));
        };
        let mut operands: SmallVec<[Constant; 4]> = self.pop_constants(count)?;
        operands.extend([self.context.zero(Type::I64), Constant::NULL, Constant::NULL].into_iter().skip(optional));
        Ok(self.context.constant(self.context.constant_type(operands[0]), ConstantKind::PtrAuth(&operands)))
    }
}
