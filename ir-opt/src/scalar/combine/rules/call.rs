//! Calls of intrinsics, and of the library functions whose result is known.

use ir_core::{
    Access, Align, Attachments, AttrKind, Constant, Flags, Global, Inst, IntPredicate, Intrinsic, Op, TailKind, Type,
    Value, fold,
};

use super::Combiner;
use crate::facts::allows_builtins;
use crate::facts::pointer::argument_alignment;

/// The longest constant string that is measured.
const MAX_STRING_LENGTH: u64 = 1024;

impl Combiner<'_> {
    pub(super) fn call(&mut self, call: Inst) -> Option<Value> {
        use Intrinsic::*;
        let callee: Global = self.module.direct_callee(self.body, call)?;
        let arguments: &[Value] = self.body.arguments(self.context, call);
        if arguments.len() + 1 != self.body.operands(call).len()
            || matches!(self.body[call].op, Op::Call(_, TailKind::MustTail))
        {
            return None;
        }
        let Some(intrinsic) = self.module.function(callee).intrinsic else { return self.library_call(call, callee) };
        match (intrinsic, arguments) {
            (Assume, &[condition]) if condition == Constant::TRUE.into() => self.remove(call),
            (MemCpy | MemMove | MemSet, &[target, source, length, volatile]) if volatile == Constant::FALSE.into() => {
                match self.number(length) {
                    Some(0) => self.remove(call),
                    _ if target == source => self.remove(call),
                    Some(bytes @ (1 | 2 | 4 | 8)) => {
                        self.write_word(call, target, source, Type::int(8 * bytes as u32))?
                    }
                    _ => {}
                }
            }
            (SMin | SMax | UMin | UMax, &[x, y]) => return self.extreme(intrinsic, x, y),
            (FMulAdd, &[x, y, addend]) => return self.multiply_add(call, [x, y, addend]),
            (Abs, &[x, _]) => return self.is_non_negative(x).then_some(x),
            (BSwap, &[x]) => return self.intrinsic(x).filter(|&(inner, _)| inner == BSwap).map(|(_, inner)| inner[0]),
            _ => {}
        }
        None
    }

    /// Makes a copy or fill of one word a store. It keeps its id, under which it is listed as a write.
    fn write_word(&mut self, call: Inst, target: Value, source: Value, ty: Type) -> Option<()> {
        let accesses: [Access; 2] =
            [0, 1].map(|index| Access::plain(argument_alignment(self.module, self.body, call, index)));
        let word: Value = if self.type_of(source).is_ptr() {
            self.make(Op::Load(accesses[1]), ty, Flags::NONE, &[source])?
        } else {
            let byte: Value = self.make_cast(Op::ZExt, ty, source)?;
            self.make_with_number(Op::Mul, Flags::NONE, byte, u64::MAX / 0xff)?
        };
        self.rewrite(call, Op::Store(accesses[0]), Flags::NONE, &[word, target]);
        self.body.notes_mut(call).attachments = Attachments::NONE;
        Some(())
    }

    /// A minimum or maximum of which one argument always wins.
    fn extreme(&mut self, intrinsic: Intrinsic, x: Value, y: Value) -> Option<Value> {
        let prefers_first: IntPredicate = match intrinsic {
            Intrinsic::SMin => IntPredicate::Sle,
            Intrinsic::SMax => IntPredicate::Sge,
            Intrinsic::UMin => IntPredicate::Ule,
            _ => IntPredicate::Uge,
        };
        let wins = |first: Value, second: Value| self.decide(prefers_first, first, second) == Some(true);
        if wins(x, y) { Some(x) } else { wins(y, x).then_some(y) }
    }

    fn library_call(&mut self, call: Inst, callee: Global) -> Option<Value> {
        let takes_pointer: bool = self.type_of(self.body.operands(call)[0]) == Type::PTR;
        match (self.body[call].ty, self.body.operands(call)) {
            (Type::I64, &[text, _])
                if takes_pointer && text.is_constant() && self.is_builtin(call, callee, &["strlen"]) =>
            {
                self.string_length(text.as_constant()?)
            }
            (Type::I32, &[left, right, length, _])
                if let Some(bytes @ (1 | 2 | 4 | 8)) = self.number(length)
                    && takes_pointer
                    && self.type_of(right) == Type::PTR
                    && self.is_builtin(call, callee, &["memcmp", "bcmp"]) =>
            {
                self.compare_words([left, right], Type::int(8 * bytes as u32))
            }
            _ => None,
        }
    }

    /// `memcmp` of one word: an unsigned comparison with the first byte as the most significant.
    fn compare_words(&mut self, addresses: [Value; 2], ty: Type) -> Option<Value> {
        let [left, right] = addresses.map(|address| {
            let word: Value = self.make(Op::Load(Access::plain(Align::ONE)), ty, Flags::NONE, &[address])?;
            if ty == Type::I8 || self.context.data_layout().big_endian {
                Some(word)
            } else {
                self.make_intrinsic(Intrinsic::BSwap, &[word])
            }
        });
        self.make_call(Intrinsic::UCmp, Type::I32, &[left?, right?])
    }

    fn string_length(&self, text: Constant) -> Option<Value> {
        let (base, offset) = fold::split_address(self.context, text);
        let bytes: Constant = fold::constant_initializer(self.module, self.context.as_global(base)?)?;
        for length in 0..MAX_STRING_LENGTH {
            if self.context.as_unsigned(fold::read(
                self.context,
                Type::I8,
                bytes,
                u64::try_from(offset).ok()? + length,
            )?)? == 0
            {
                return Some(self.int(Type::I64, length));
            }
        }
        None
    }

    /// Whether a call may be taken for a call of one of these library functions.
    fn is_builtin(&self, call: Inst, callee: Global, names: &[&str]) -> bool {
        names.iter().any(|name| self.module.name(callee) == name.as_bytes())
            && self.module[callee].is_declaration()
            && self.module.call_attrs(self.body, call).is_some_and(|attrs| !attrs.has(AttrKind::NoBuiltin))
            && allows_builtins(self.module, self.function)
    }
}
