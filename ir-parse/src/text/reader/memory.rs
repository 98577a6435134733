//! `alloca` and the instructions that access memory, with the alignments that they get when the text gives none.

use ir_core::{Access, Align, Allocation, Exchange, Op, Opcode, Ordering, RmwOp, SyncScope, Type, Value};
use smallvec::SmallVec;

use super::instructions::operand_count;
use super::{Operation, Reader, Typed, top};
use crate::text::lexer::Span;
use crate::text::{Fallible, error, unsupported};

/// The scope and the orderings after an instruction's operands.
#[derive(Default)]
pub(super) struct Atomicity {
    scope: SyncScope,
    orderings: SmallVec<[Ordering; 2]>,
}

impl Reader<'_> {
    pub fn alloca(&mut self, ty: Type, count: Option<Typed>, align: Option<Span>, space: u32) -> Fallible<Operation> {
        let [inalloca, swifterror] = self.take_modifiers(["inalloca", "swifterror"])?;
        let align: Align =
            align.map_or_else(|| Ok(self.context.preferred_align_of(ty)), |bytes| self.alignment(bytes))?;
        let count: Value = count.map_or_else(|| self.context.int(Type::I32, 1).into(), |count| count.value);
        self.function.operands.push(count);
        Ok(Operation::new(Op::Alloca(ty, Allocation { align, inalloca, swifterror }), Type::pointer(space)))
    }

    #[inline]
    pub fn load(&mut self, ty: Type, address: Typed, align: Option<Span>) -> Fallible<Operation> {
        let access: Access = self.access(address.at, ty, align)?;
        Ok(self.operation(Op::Load(access), ty, &[address]))
    }

    #[inline]
    pub fn store(&mut self, value: Typed, address: Typed, align: Option<Span>) -> Fallible<Operation> {
        let access: Access = self.access(address.at, value.ty, align)?;
        Ok(self.operation(Op::Store(access), Type::VOID, &[value, address]))
    }

    #[inline]
    fn access(&mut self, at: u32, ty: Type, align: Option<Span>) -> Fallible<Access> {
        match align {
            Some(bytes) if self.words.is_empty() && self.atomicity.is_absent() => {
                self.alignment(bytes).map(Access::plain)
            }
            _ => self.unusual_access(at, ty, align),
        }
    }

    fn unusual_access(&mut self, at: u32, ty: Type, align: Option<Span>) -> Fallible<Access> {
        let [atomic, volatile] = self.take_modifiers(["atomic", "volatile"])?;
        let (scope, [ordering]) = match (atomic, self.atomicity.is_absent()) {
            (true, _) => self.take_atomicity(at)?,
            (false, true) => (SyncScope::SYSTEM, [Ordering::NotAtomic]),
            (false, false) => return Err(error(at, "an access with an ordering needs `atomic` after its opcode")),
        };
        let align: Align = match align {
            Some(bytes) => self.alignment(bytes)?,
            None if atomic => return Err(error(at, "an atomic load or store needs an `align`")),
            None => self.context.align_of(ty),
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    /// `cmpxchg` or `atomicrmw`, whose `count` operands are on top of the stack of values.
    pub fn update(&mut self, at: u32, opcode: Opcode, count: u32, align: Option<Span>) -> Fallible<Operation> {
        let operands: SmallVec<[Typed; 4]> = self.values.drain(top(&self.values, count)..).collect();
        let ty: Type = operands[operands.len() - 1].ty;
        let natural = Align::at_least(self.context.store_size_of(ty).unwrap_or(1));
        let align: Align = align.map_or(Ok(natural), |bytes| self.alignment(bytes))?;
        let (op, ty): (Op, Type) = match (opcode, count) {
            (Opcode::CmpXchg, 3) => {
                let [weak, volatile] = self.take_modifiers(["weak", "volatile"])?;
                let (scope, [ordering, failure]) = self.take_atomicity(at)?;
                let exchange = Exchange { access: Access { align, volatile, ordering, scope }, failure, weak };
                (Op::CmpXchg(exchange), self.context.struct_type(&[ty, Type::I1], false))
            }
            (Opcode::AtomicRmw, 2) => {
                let word: Span =
                    self.words.pop().ok_or_else(|| operand_count(at, opcode, "an operation, such as `add`"))?;
                let operation: RmwOp =
                    self.keyword(word, "an operation of `atomicrmw`", RmwOp::ALL, RmwOp::spelling)?;
                let [volatile] = self.take_modifiers(["volatile"])?;
                let (scope, [ordering]) = self.take_atomicity(at)?;
                (Op::AtomicRmw(operation, Access { align, volatile, ordering, scope }), ty)
            }
            (Opcode::CmpXchg, _) => return Err(operand_count(at, opcode, "three operands")),
            _ => return Err(operand_count(at, opcode, "two operands")),
        };
        Ok(self.operation(op, ty, &operands))
    }

    pub fn fence(&mut self, at: u32) -> Fallible<Operation> {
        self.take_atomicity(at).map(|(scope, [ordering])| Operation::void(Op::Fence(ordering, scope)))
    }

    pub fn sync_scope(&mut self, name: Span) -> Fallible {
        let scope: Option<SyncScope> = self.context.sync_scope(&self.string(name));
        self.atomicity.scope = scope.ok_or_else(|| unsupported(name.start, "a module is limited to 255 scopes"))?;
        Ok(())
    }

    pub fn ordering(&mut self, word: Span) -> Fallible {
        let ordering = self.keyword(word, "an ordering or an instruction", Ordering::ALL, Ordering::spelling)?;
        self.atomicity.orderings.push(ordering);
        Ok(())
    }

    fn take_atomicity<const COUNT: usize>(&mut self, at: u32) -> Fallible<(SyncScope, [Ordering; COUNT])> {
        let Atomicity { scope, orderings } = std::mem::take(&mut self.atomicity);
        let expected: &str = if COUNT == 1 { "one ordering" } else { "an ordering for success and one for failure" };
        let orderings =
            orderings[..].try_into().map_err(|_| error(at, format!("this needs {expected}, such as `seq_cst`")))?;
        Ok((scope, orderings))
    }

    /// Empties the stack of words, which must be some of `known` in that order, and says which were there.
    #[inline]
    fn take_modifiers<const COUNT: usize>(&mut self, known: [&str; COUNT]) -> Fallible<[bool; COUNT]> {
        let mut words = self.words.iter().peekable();
        let present = known.map(|name| words.next_if(|word| word.of(self.source) == name.as_bytes()).is_some());
        if let Some(&word) = words.next() {
            return Err(self.unknown_word(word, &format!("`{}` or a type", known.join("`, then `")), known));
        }
        self.words.clear();
        Ok(present)
    }
}

impl Atomicity {
    #[inline]
    fn is_absent(&self) -> bool {
        self.orderings.is_empty() && self.scope == SyncScope::SYSTEM
    }
}
