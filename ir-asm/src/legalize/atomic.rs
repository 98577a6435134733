//! Atomic operations that are not one instruction: loops around `cmpxchg`, and library calls above eight bytes, or
//! above sixteen with `cmpxchg16b`.

use ir_core::{Access, Exchange, Flags, IntPredicate, Intrinsic, Op, Ordering, RmwOp, Type, Value};

use super::{Legalizer, Operation, Parts};
use crate::target::Features;

/// How the `__atomic` functions spell `seq_cst`, which serves for every ordering.
const SEQUENTIAL: i64 = 5;

impl Legalizer<'_> {
    pub(super) fn expand_atomic(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        let (pointer, value) = (operands[0], operands[1]);
        match op {
            Op::CmpXchg(exchange) => {
                let results: [Value; 2] = self.compare_exchange(pointer, value, operands[2], exchange.access).into();
                self.aggregate(ty, &results)
            }
            Op::AtomicRmw(RmwOp::Sub, access) if self.bits_of(value) <= 64 => {
                let negated: Value = self.binary(Op::Sub, self.int(ty, 0), value);
                self.emit(Op::AtomicRmw(RmwOp::Add, access), ty, &[pointer, negated])
            }
            Op::AtomicRmw(operation, access) => self.update_in_loop(operation, pointer, value, access),
            _ => unreachable!("not an atomic update"),
        }
    }

    /// The old value, and whether it was replaced.
    fn compare_exchange(&mut self, pointer: Value, expected: Value, new: Value, access: Access) -> (Value, Value) {
        let ty: Type = self.type_of(expected);
        if self.bits_of(expected) <= 64 {
            let op = Op::CmpXchg(Exchange { access, failure: Ordering::Monotonic, weak: false });
            let results: Parts = self.append_with_results(op, &[ty, Type::I1], Flags::NONE, &[pointer, expected, new]);
            return (results[0], results[1]);
        }
        if self.has_double_exchange(ty, access) {
            return self.exchange_two_words(pointer, expected, new);
        }
        let (old, new, order) = (self.spill(expected), self.spill(new), self.int(Type::I32, SEQUENTIAL));
        let succeeded: Value = self.call_runtime(
            "__atomic_compare_exchange",
            Type::I1,
            &[self.size_value(ty), pointer, old, new, order, order],
        );
        (self.load_at(ty, old, 0, Self::TEMPORARY), succeeded)
    }

    fn has_double_exchange(&self, ty: Type, access: Access) -> bool {
        self.has(Features::CX16) && self.context.store_size_of(ty) == Some(16) && access.align.bytes() >= 16
    }

    fn exchange_two_words(&mut self, pointer: Value, expected: Value, new: Value) -> (Value, Value) {
        let operands: Parts = self.parts(expected).into_iter().chain(self.parts(new)).chain([pointer]).collect();
        let ty: Type = self.context.struct_type(&[Type::I64, Type::I64, Type::I8], false);
        let results: Value =
            self.assembly("lock cmpxchg16b ($7)", "={rax},={rdx},={@ccz},0,1,{rbx},{rcx},r", ty, &operands);
        let parts: Parts = self.parts(results);
        (self.join(Type::I128, &parts[..2]), self.cast(Op::Trunc, parts[2], Type::I1))
    }

    pub(super) fn load_atomically(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        if self.has_double_exchange(ty, access) {
            let (value, _) = self.exchange_two_words(pointer, self.int(Type::I128, 0), self.int(Type::I128, 0));
            return self.cast(Op::BitCast, value, ty);
        }
        let place: Value = self.temporary(ty);
        self.call_runtime(
            "__atomic_load",
            Type::VOID,
            &[self.size_value(ty), pointer, place, self.int(Type::I32, SEQUENTIAL)],
        );
        self.load_at(ty, place, 0, Self::TEMPORARY)
    }

    pub(super) fn store_atomically(&mut self, value: Value, pointer: Value, access: Access) {
        if self.has_double_exchange(self.type_of(value), access) {
            self.update_in_loop(RmwOp::Xchg, pointer, value, access);
            return;
        }
        let (size, place) = (self.size_value(self.type_of(value)), self.spill(value));
        self.call_runtime("__atomic_store", Type::VOID, &[size, pointer, place, self.int(Type::I32, SEQUENTIAL)]);
    }

    fn update_in_loop(&mut self, operation: RmwOp, pointer: Value, value: Value, access: Access) -> Value {
        let ty: Type = self.type_of(value);
        let bits_type: Type = Type::int(8 * self.context.store_size_of(ty).unwrap_or(1) as u32);
        // A torn first guess only costs another round.
        let guess: Value =
            self.load_at(bits_type, pointer, 0, Access { volatile: true, ..Access::plain(access.align) });
        let guess: Parts = self.parts(guess);
        let old: Parts = self.repeat(&guess, |legalizer, guess| {
            let guess: Value = legalizer.join(bits_type, guess);
            let old: Value = legalizer.cast(Op::BitCast, guess, ty);
            let new: Value = legalizer.updated(operation, old, value);
            let new: Value = legalizer.cast(Op::BitCast, new, bits_type);
            let (found, succeeded) = legalizer.compare_exchange(pointer, guess, new, access);
            (legalizer.parts(found), succeeded)
        });
        let old: Value = self.join(bits_type, &old);
        self.cast(Op::BitCast, old, ty)
    }

    /// What an `atomicrmw` stores.
    fn updated(&mut self, operation: RmwOp, old: Value, value: Value) -> Value {
        let ty: Type = self.type_of(old);
        let intrinsic: Intrinsic = match operation {
            RmwOp::Xchg => return value,
            RmwOp::Add => return self.binary(Op::Add, old, value),
            RmwOp::Sub => return self.binary(Op::Sub, old, value),
            RmwOp::And => return self.binary(Op::And, old, value),
            RmwOp::Or => return self.binary(Op::Or, old, value),
            RmwOp::Xor => return self.binary(Op::Xor, old, value),
            RmwOp::FAdd => return self.binary(Op::FAdd, old, value),
            RmwOp::FSub => return self.binary(Op::FSub, old, value),
            RmwOp::Nand => {
                let both: Value = self.binary(Op::And, old, value);
                return self.binary_with(Op::Xor, both, -1);
            }
            RmwOp::UIncWrap => {
                let (wraps, next) = (self.compare(IntPredicate::Uge, old, value), self.binary_with(Op::Add, old, 1));
                return self.select(wraps, self.int(ty, 0), next);
            }
            RmwOp::UDecWrap => {
                // Zero becomes the largest number, so both ways of wrapping end above `value`.
                let previous: Value = self.binary_with(Op::Sub, old, 1);
                return self.intrinsic(Intrinsic::UMin, ty, &[previous, value]);
            }
            RmwOp::USubCond => {
                let (fits, reduced) = (self.compare(IntPredicate::Uge, old, value), self.binary(Op::Sub, old, value));
                return self.select(fits, reduced, old);
            }
            RmwOp::Max => Intrinsic::SMax,
            RmwOp::Min => Intrinsic::SMin,
            RmwOp::UMax => Intrinsic::UMax,
            RmwOp::UMin => Intrinsic::UMin,
            RmwOp::FMax => Intrinsic::MaxNum,
            RmwOp::FMin => Intrinsic::MinNum,
            RmwOp::FMaximum => Intrinsic::Maximum,
            RmwOp::FMinimum => Intrinsic::Minimum,
            RmwOp::USubSat => Intrinsic::USubSat,
        };
        self.intrinsic(intrinsic, ty, &[old, value])
    }
}
