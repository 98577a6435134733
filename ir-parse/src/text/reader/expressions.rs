//! Constant expressions. They are folded as they are read, so unlike instructions they are type-checked here.

use ir_core::{Constant, ConstantExpr, ConstantKind, Context, Flags, Op, Opcode, Type, TypeKind, fold};
use smallvec::{SmallVec, smallvec};

use super::instructions::{bare, operand_count};
use super::{Reader, Typed, top};
use crate::text::lexer::Span;
use crate::text::{Fallible, Fault, error};

const CASTS: [Opcode; 6] =
    [Opcode::Trunc, Opcode::PtrToInt, Opcode::PtrToAddr, Opcode::IntToPtr, Opcode::BitCast, Opcode::AddrSpaceCast];

impl Reader<'_> {
    pub fn cast_expression(&mut self, at: u32, opcode: Opcode, operand: Typed, ty: Type) -> Fallible<Constant> {
        if !CASTS.contains(&opcode) {
            return Err(Self::removed_expression(at, opcode));
        }
        if !is_valid_cast(self.context, opcode, operand.ty, ty) {
            let (from, to): (String, String) = (self.show(operand.ty), self.show(ty));
            return Err(error(at, format!("`{}` can't turn `{from}` into `{to}`", opcode.spelling())));
        }
        let operands: SmallVec<[Constant; 4]> = smallvec![self.constant(operand)?];
        Ok(fold::constant_expr(
            self.context,
            ty,
            ConstantExpr { op: bare(opcode), flags: Flags::NONE, operands, in_range: None },
        ))
    }

    /// `getelementptr (...)`. Its operands are on top of the stack of values, and any `inrange` on that of words.
    pub fn address_expression(
        &mut self,
        at: u32,
        flags: Flags,
        has_range: bool,
        source: Type,
        count: u32,
    ) -> Fallible<Constant> {
        check_flags(at, Opcode::GetElementPtr, flags)?;
        let in_range: Option<(i64, i64)> = has_range.then(|| self.in_range()).transpose()?;
        let operands: &[Typed] = &self.values[top(&self.values, count)..];
        let ty: Type = self.address_type(operands.iter().map(|operand| operand.ty));
        if !self.context.scalar_type(operands[0].ty).is_ptr() {
            return Err(error(operands[0].at, "the base of a `getelementptr` must be a pointer"));
        }
        self.check_indices(at, ty, source, &operands[1..])?;
        let expr =
            ConstantExpr { op: Op::GetElementPtr(source), flags, operands: self.pop_constants(count)?, in_range };
        Ok(fold::constant_expr(self.context, ty, expr))
    }

    fn in_range(&mut self) -> Fallible<(i64, i64)> {
        let bounds: Vec<Span> = self.words.split_off(top(&self.words, 2));
        match (self.signed(bounds[0], "a bound")?, self.signed(bounds[1], "a bound")?) {
            (start, end) if start < end => Ok((start, end)),
            _ => Err(error(bounds[1].start, "the end of `inrange` must be above its start")),
        }
    }

    fn check_indices(&self, at: u32, result: Type, source: Type, indices: &[Typed]) -> Fallible {
        let context: &Context = self.context;
        if !indices.is_empty() && context.extent(source).is_none() {
            return Err(error(
                at,
                format!("`getelementptr` needs a type with a size, and `{}` has none", self.show(source)),
            ));
        }
        let mut outer: Option<Type> = None;
        for index in indices {
            let scalar: Type = context.scalar_type(index.ty);
            if !scalar.is_int() || (index.ty.is_vector() && context.with_scalar_type(result, scalar) != index.ty) {
                return Err(error(index.at, "an index must be an integer, or a vector of them as long as the others"));
            }
            let field: Option<u64> = context.field_index(index.value).filter(|_| scalar == Type::I32);
            let inner: Option<Type> = match outer {
                None => Some(source),
                Some(ty) if ty.is_struct() => field.and_then(|field| context.member_type(ty, field)),
                Some(ty) => context.member_type(ty, 0),
            };
            if inner.is_none() {
                let fault: Fault =
                    error(index.at, format!("this index selects nothing in `{}`", self.show(outer.unwrap_or(source))));
                return Err(fault.with_note("a struct's field is selected by an `i32` constant").into());
            }
            outer = inner;
        }
        Ok(())
    }

    /// An expression whose `count` operands are on top of the stack of values.
    pub fn plain_expression(&mut self, at: u32, opcode: Opcode, flags: Flags, count: u32) -> Fallible<Constant> {
        check_flags(at, opcode, flags)?;
        let operands: &[Typed] = &self.values[top(&self.values, count)..];
        let ty: Type = match (opcode, operands) {
            (Opcode::Add | Opcode::Sub | Opcode::Xor, &[left, right]) if self.context.scalar_type(left.ty).is_int() => {
                self.check_type(right, left.ty).map(|()| left.ty)?
            }
            (Opcode::Add | Opcode::Sub | Opcode::Xor, _) => return Err(operand_count(at, opcode, "two integers")),
            (Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector, _) => {
                let ty: Type = self.plain_result_type(at, opcode, operands)?;
                self.check_vector_operands(opcode, operands).map(|()| ty)?
            }
            _ => return Err(Self::removed_expression(at, opcode)),
        };
        let expr = ConstantExpr { op: bare(opcode), flags, operands: self.pop_constants(count)?, in_range: None };
        Ok(fold::constant_expr(self.context, ty, expr))
    }

    fn check_vector_operands(&self, opcode: Opcode, operands: &[Typed]) -> Fallible {
        let (vector, last): (Type, Typed) = (operands[0].ty, operands[operands.len() - 1]);
        if opcode == Opcode::ShuffleVector {
            self.check_type(operands[1], vector)?;
            let is_mask: bool = self.is_shuffle_mask(self.constant(last)?, vector);
            return if is_mask {
                Ok(())
            } else {
                Err(error(last.at, "a mask lists `i32` positions in the two vectors"))
            };
        }
        if opcode == Opcode::InsertElement {
            self.check_type(operands[1], self.context.scalar_type(vector))?;
        }
        if last.ty.is_int() { Ok(()) } else { Err(error(last.at, "the index of an element must be an integer")) }
    }

    fn is_shuffle_mask(&self, mask: Constant, vector: Type) -> bool {
        let context: &Context = self.context;
        let (ty, length): (Type, Option<u64>) = (context.constant_type(mask), context.member_count(vector));
        let is_position = |&lane: &Constant| {
            context.is_undef_or_poison(lane)
                || context.as_unsigned(lane).zip(length).is_some_and(|(lane, length)| lane < 2 * length)
        };
        let has_positions: bool = match context.constant_kind(mask) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Splat(_) | ConstantKind::Aggregate(_) => {
                context.constant_operands(mask).iter().all(is_position)
            }
            _ => false,
        };
        has_positions && context.scalar_type(ty) == Type::I32 && context.member_count(ty).is_some() == length.is_some()
    }

    /// `ptrauth (...)`, whose `count` operands are on top of the stack of values.
    pub fn signed_pointer(&mut self, at: u32, count: u32) -> Fallible<Constant> {
        let written: &[Typed] = &self.values[top(&self.values, count)..];
        let (ty, usage) =
            (written[0].ty, "`ptrauth` takes a pointer, an `i32` key, and at most an `i64` and two pointers");
        let fits = |(index, operand): (usize, &Typed)| match index {
            0 | 3 | 4 => operand.ty.is_ptr(),
            1 | 2 => {
                operand.ty == [Type::I32, Type::I64][index - 1] && self.context.as_unsigned(operand.value).is_some()
            }
            _ => false,
        };
        if count < 2 || !written.iter().enumerate().all(fits) {
            return Err(error(at, usage));
        }
        let mut operands: SmallVec<[Constant; 4]> = self.pop_constants(count)?;
        operands.extend(
            [self.context.zero(Type::I64), Constant::NULL, Constant::NULL].into_iter().skip(count as usize - 2),
        );
        Ok(self.context.constant(ty, ConstantKind::PtrAuth(&operands)))
    }

    pub fn removed_expression(at: u32, opcode: Opcode) -> Fault {
        let name: &str = opcode.spelling();
        let note: String = format!("compute the value with a `{name}` instruction before its use, or write its result");
        error(at, format!("LLVM no longer has `{name}` as a constant expression")).with_note(note).into()
    }

    pub fn removed_in_range(at: u32) -> Fault {
        let note = "write the bytes around the result that may be accessed: `getelementptr inrange(-16, 8) (...)`";
        error(at, "LLVM no longer has `inrange` on an index").with_note(note).into()
    }
}

fn check_flags(at: u32, opcode: Opcode, flags: Flags) -> Fallible {
    match Flags::SPELLINGS.iter().find(|&&(_, flag)| flags.contains(flag) && !opcode.allowed_flags().contains(flag)) {
        Some((flag, _)) => Err(error(at, format!("`{}` can't be `{flag}`", opcode.spelling()))),
        None => Ok(()),
    }
}

fn is_valid_cast(context: &Context, opcode: Opcode, from: Type, to: Type) -> bool {
    let (source, target): (Type, Type) = (context.scalar_type(from), context.scalar_type(to));
    let same_shape: bool = context.with_scalar_type(from, target) == to;
    let lanes = |ty: Type| match context.type_kind(ty) {
        TypeKind::Vector { length, scalable, .. } => (u64::from(length), scalable),
        _ => (1, false),
    };
    let bits = |ty: Type| (lanes(ty).0 * u64::from(context.scalar_bits(context.scalar_type(ty))), lanes(ty).1);
    match opcode {
        Opcode::Trunc => same_shape && target.is_int() && source.int_bits() > target.int_bits(),
        Opcode::PtrToInt | Opcode::PtrToAddr => same_shape && source.is_ptr() && target.is_int(),
        Opcode::IntToPtr => same_shape && source.is_int() && target.is_ptr(),
        Opcode::AddrSpaceCast => same_shape && source.is_ptr() && target.is_ptr() && source != target,
        _ if source.is_ptr() || target.is_ptr() => source == target && lanes(from) == lanes(to),
        _ => source.is_scalar() && bits(from) == bits(to),
    }
}
