//! Instructions, other than calls and memory accesses. Each pushes its operands and works out its result type.

use ir_core::{Flags, FloatPredicate, IntPredicate, Op, Opcode, Type};

use super::{Operand, Reader, Typed, top};
use crate::text::lexer::Span;
use crate::text::{Fallible, Fault, error};

/// An instruction whose operands and targets wait in the reader.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
}

impl Operation {
    #[inline]
    pub fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: Flags::NONE }
    }

    #[inline]
    pub fn void(op: Op) -> Self {
        Self::new(op, Type::VOID)
    }
}

/// The operation of an opcode that the lexer has put in a family without details.
#[inline]
pub(super) fn bare(opcode: Opcode) -> Op {
    opcode.without_details().expect("the opcode has no details")
}

impl Reader<'_> {
    #[inline]
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Typed]) -> Operation {
        operands.iter().for_each(|&operand| self.push_operand(operand));
        Operation::new(op, ty)
    }

    #[inline]
    pub fn binary(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        left: Typed,
        at: u32,
        right: Operand,
    ) -> Fallible<Operation> {
        let right: Typed = self.typed(left.ty, at, right)?;
        Ok(Operation { flags, ..self.operation(bare(opcode), left.ty, &[left, right]) })
    }

    pub fn compare(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        predicate: Span,
        left: Typed,
        at: u32,
        right: Operand,
    ) -> Fallible<Operation> {
        let op: Op = if opcode == Opcode::ICmp {
            Op::ICmp(self.keyword(predicate, "a condition of `icmp`", IntPredicate::ALL, IntPredicate::spelling)?)
        } else {
            Op::FCmp(self.keyword(predicate, "a condition of `fcmp`", FloatPredicate::ALL, FloatPredicate::spelling)?)
        };
        let right: Typed = self.typed(left.ty, at, right)?;
        Ok(Operation { flags, ..self.operation(op, self.context.with_scalar_type(left.ty, Type::I1), &[left, right]) })
    }

    #[inline]
    pub fn cast(&mut self, opcode: Opcode, flags: Flags, operand: Typed, ty: Type) -> Operation {
        Operation { flags, ..self.operation(bare(opcode), ty, &[operand]) }
    }

    /// An instruction whose `count` operands are on top of the stack of values.
    pub fn plain(&mut self, at: u32, opcode: Opcode, flags: Flags, count: u32) -> Fallible<Operation> {
        let start: usize = top(&self.values, count);
        let ty: Type = self.plain_result_type(at, opcode, &self.values[start..])?;
        self.function.operands.extend(self.values.drain(start..).map(|operand| operand.value));
        Ok(Operation { op: bare(opcode), ty, flags })
    }

    pub(super) fn plain_result_type(&self, at: u32, opcode: Opcode, operands: &[Typed]) -> Fallible<Type> {
        let vector = |operand: &Typed| match operand.ty {
            ty if ty.is_vector() => Ok(ty),
            ty => {
                Err(error(operand.at, format!("`{}` needs a vector here, not `{}`", opcode.spelling(), self.show(ty))))
            }
        };
        Ok(match (opcode, operands) {
            (Opcode::Resume, [_]) => Type::VOID,
            (Opcode::FNeg | Opcode::Freeze, [operand]) | (Opcode::Select, [_, operand, _]) => operand.ty,
            (Opcode::ExtractElement, [whole, _]) => self.context.scalar_type(vector(whole)?),
            (Opcode::InsertElement, [whole, _, _]) => vector(whole)?,
            (Opcode::ShuffleVector, [first, _, mask]) => {
                self.context.with_scalar_type(vector(mask)?, self.context.scalar_type(vector(first)?))
            }
            (Opcode::Resume | Opcode::FNeg | Opcode::Freeze, _) => {
                return Err(operand_count(at, opcode, "one operand"));
            }
            (Opcode::ExtractElement, _) => return Err(operand_count(at, opcode, "two operands")),
            _ => return Err(operand_count(at, opcode, "three operands")),
        })
    }

    /// `getelementptr`, whose operands have been pushed.
    #[inline]
    pub fn address(&self, flags: Flags, source: Type) -> Operation {
        let types = self.function.operands.iter().map(|&operand| self.function.body.value_type(self.context, operand));
        Operation { op: Op::GetElementPtr(source), ty: self.address_type(types), flags }
    }

    /// The result of a `getelementptr` whose operands have these types: a vector if any of them is.
    #[inline]
    pub(super) fn address_type(&self, mut operands: impl Iterator<Item = Type>) -> Type {
        let base: Type = operands.next().unwrap_or(Type::PTR);
        match operands.find(|index| index.is_vector()) {
            Some(index) if base.is_ptr() => self.context.with_scalar_type(index, base),
            _ => base,
        }
    }

    /// `extractvalue` or `insertvalue`, whose operands have been pushed, and whose indices are the stack of words.
    pub fn member(&mut self, at: u32, opcode: Opcode) -> Fallible<Operation> {
        let whole: Type = match (opcode, &self.function.operands[..]) {
            (Opcode::ExtractValue, &[whole]) | (Opcode::InsertValue, &[whole, _]) => {
                self.function.body.value_type(self.context, whole)
            }
            (Opcode::ExtractValue, _) => {
                return Err(operand_count(at, opcode, "one operand, and indices without types"));
            }
            _ => return Err(operand_count(at, opcode, "two operands, and indices without types")),
        };
        let mut ty: Type = whole;
        for position in 0..self.words.len() {
            let word: Span = self.words[position];
            let index: u32 = self.unsigned(word, "an index")?;
            let is_member: bool = ty.is_aggregate() && Some(u64::from(index)) < self.context.member_count(ty);
            ty = self.context.member_type(ty, index.into()).filter(|_| is_member).ok_or_else(|| {
                error(word.start, format!("`{}` is not a struct or array with a member {index}", self.show(ty)))
            })?;
            self.function.operands.push(self.context.int(Type::I32, index.into()).into());
        }
        self.words.clear();
        Ok(Operation::new(bare(opcode), if opcode == Opcode::ExtractValue { ty } else { whole }))
    }

    /// One more `[ value, %block ]` of a phi.
    #[inline]
    pub fn incoming(&mut self, phi: Operation, at: u32, value: Operand, block: Span) -> Fallible<Operation> {
        let value: Typed = self.typed(phi.ty, at, value)?;
        self.push_operand(value);
        self.push_target(block).map(|()| phi)
    }

    pub fn cleanup(&self, pad: Operation, word: Span) -> Fallible<Operation> {
        self.keyword(word, "a clause or an instruction", &["cleanup"], |spelling| spelling)?;
        Ok(Operation { op: Op::LandingPad(true), ..pad })
    }

    /// A clause of a `landingpad`. Only its type is kept to tell a `filter` from a `catch`.
    pub fn clause(&mut self, keyword: Span, value: Typed) -> Fallible {
        if (keyword.of(self.source) == b"filter") != value.ty.is_array() {
            return Err(error(value.at, "a `filter` takes an array, and a `catch` anything else"));
        }
        self.constant(value).map(|_| self.push_operand(value))
    }

    /// `within %pad` or `from %pad`.
    pub fn pad_operand(&mut self, word: Span, expected: &str, at: u32, pad: Operand) -> Fallible {
        self.expect_word(word, expected)?;
        self.typed(Type::TOKEN, at, pad).map(|pad| self.push_operand(pad))
    }

    pub fn pad(&self, opcode: Opcode) -> Operation {
        Operation::new(bare(opcode), Type::TOKEN)
    }
}

#[cold]
pub(super) fn operand_count(at: u32, opcode: Opcode, expected: &str) -> Fault {
    error(at, format!("`{}` takes {expected}", opcode.spelling()))
}
