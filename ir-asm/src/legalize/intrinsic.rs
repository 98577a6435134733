//! The intrinsics that selection does not take, and those of them that are a few integer operations.

use ir_core::{Access, Align, Flags, IntPredicate, Intrinsic, Op, Type, Value};

use super::shape::Shape;
use super::{Legalizer, Operation, Parts};

impl<'a> Legalizer<'a> {
    pub(super) fn expand_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operation: Operation<'_>,
        arguments: &[Value],
    ) -> Value {
        let result: Value = self.expansion_of(intrinsic, operation, arguments);
        self.note_clamp(result, intrinsic, arguments);
        result
    }

    fn expansion_of(&mut self, intrinsic: Intrinsic, operation: Operation<'_>, arguments: &[Value]) -> Value {
        use Intrinsic::*;
        let ty: Type = operation.ty;
        if let Some(result) = self.expand_vector_intrinsic(intrinsic, ty, arguments) {
            return result;
        }
        match intrinsic {
            Other => self
                .expand_named(self.callee_name(operation), ty, arguments)
                .unwrap_or_else(|| self.refuse_intrinsic(operation)),
            Expect | ExpectWithProbability | Annotation | ArithmeticFence => arguments[0],
            FakeUse | InvariantStart | InvariantEnd => self.nothing(),
            IsConstant | ReadSteadyCounter => self.int(ty, 0),
            SetRounding => self.set_rounding(arguments[0]),
            ObjectSize => self.int(ty, if self.context.is_zero(arguments[1]) { -1 } else { 0 }),
            PtrMask => {
                let address: Value = self.cast(Op::PtrToInt, arguments[0], Type::I64);
                let masked: Value = self.binary(Op::And, address, arguments[1]);
                self.cast(Op::IntToPtr, masked, ty)
            }
            LoadRelative => {
                let entry: Value = self.emit(Op::GetElementPtr(Type::I8), ty, arguments);
                let distance: Value = self.load_at(Type::I32, entry, 0, Access::plain(Align::ONE));
                self.emit(Op::GetElementPtr(Type::I8), ty, &[arguments[0], distance])
            }
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                let length: Value = self.resize(Op::ZExt, arguments[2], Type::I64);
                self.intrinsic(intrinsic, ty, &[arguments[0], arguments[1], length, arguments[3]])
            }
            SMax => self.keep_if(IntPredicate::Sgt, arguments[0], arguments[1]),
            SMin => self.keep_if(IntPredicate::Slt, arguments[0], arguments[1]),
            UMax => self.keep_if(IntPredicate::Ugt, arguments[0], arguments[1]),
            UMin => self.keep_if(IntPredicate::Ult, arguments[0], arguments[1]),
            Abs => {
                let sign: Value = self.spread_sign(arguments[0]);
                self.negate_if(sign, arguments[0])
            }
            SCmp => self.three_way(IntPredicate::Sgt, arguments[0], arguments[1], ty),
            UCmp => self.three_way(IntPredicate::Ugt, arguments[0], arguments[1], ty),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                let results: [Value; 2] = self.with_overflow(intrinsic, operation).into();
                self.aggregate(ty, &results)
            }
            SAddSat | UAddSat | SSubSat | USubSat => self.saturate(intrinsic, arguments[0], arguments[1]),
            SShlSat | UShlSat => self.shift_saturating(intrinsic, arguments[0], arguments[1]),
            SMulFix | UMulFix | SMulFixSat | UMulFixSat | SDivFix | UDivFix | SDivFixSat | UDivFixSat => {
                self.fixed_point(intrinsic, arguments)
            }
            Ctpop | Ctlz | Cttz | BSwap | BitReverse | FShl | FShr => self.expand_bit_operation(intrinsic, arguments),
            _ => self
                .expand_float_intrinsic(intrinsic, ty, arguments)
                .unwrap_or_else(|| self.refuse_intrinsic(operation)),
        }
    }

    fn callee_name(&self, operation: Operation<'_>) -> &'a [u8] {
        let callee = operation.operands.last().and_then(|&callee| self.context.as_global(callee));
        callee.map_or(&[], |callee| self.module.name(callee))
    }

    fn refuse_intrinsic(&mut self, operation: Operation<'_>) -> Value {
        let name: &[u8] = self.callee_name(operation);
        self.refuse(operation.ty, format!("the intrinsic `{}`", String::from_utf8_lossy(name)))
    }

    /// `left` if the comparison holds, and otherwise `right`.
    fn keep_if(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let holds: Value = self.compare(predicate, left, right);
        self.select(holds, left, right)
    }

    /// The sign bit, in every bit.
    fn spread_sign(&mut self, value: Value) -> Value {
        self.binary_with(Op::AShr, value, self.bits_of(value) - 1)
    }

    fn three_way(&mut self, greater: IntPredicate, left: Value, right: Value, ty: Type) -> Value {
        let [above, below] = [greater, greater.swapped()].map(|predicate| {
            let holds: Value = self.compare(predicate, left, right);
            self.cast(Op::ZExt, holds, ty)
        });
        self.binary(Op::Sub, above, below)
    }

    /// The wrapped result, and whether it overflowed.
    fn with_overflow(&mut self, intrinsic: Intrinsic, call: Operation<'_>) -> (Value, Value) {
        let (left, right, ty) = (call.operands[0], call.operands[1], self.type_of(call.operands[0]));
        if self.shape(ty) == Shape::Legal && ty != Type::I1 {
            let results: Parts = self.append_with_results(call.op, &[ty, Type::I1], Flags::NONE, call.operands);
            return (results[0], results[1]);
        }
        if let Intrinsic::SMulOverflow | Intrinsic::UMulOverflow = intrinsic {
            let (extension, double) = (
                if intrinsic == Intrinsic::SMulOverflow { Op::SExt } else { Op::ZExt },
                Type::int(2 * self.bits_of(left)),
            );
            if self.shape(double) == Shape::Unsupported {
                return (
                    self.refuse(ty, "a multiplication with overflow of more than 8,192 bits"),
                    self.int(Type::I1, 0),
                );
            }
            let (left, right) = (self.cast(extension, left, double), self.cast(extension, right, double));
            let product: Value = self.binary(Op::Mul, left, right);
            let result: Value = self.cast(Op::Trunc, product, ty);
            let kept: Value = self.cast(extension, result, double);
            return (result, self.compare(IntPredicate::Ne, kept, product));
        }
        let is_sum: bool = matches!(intrinsic, Intrinsic::SAddOverflow | Intrinsic::UAddOverflow);
        let result: Value = self.binary(if is_sum { Op::Add } else { Op::Sub }, left, right);
        // A sum is below its left operand, and a difference above it, only by overflow or for a negative right one.
        let wrong_way: IntPredicate = if is_sum { IntPredicate::Slt } else { IntPredicate::Sgt };
        if let Intrinsic::UAddOverflow | Intrinsic::USubOverflow = intrinsic {
            return (result, self.compare(wrong_way.unsigned(), result, left));
        }
        let (went_wrong_way, is_negative) =
            (self.compare(wrong_way, result, left), self.compare_with(IntPredicate::Slt, right, 0));
        (result, self.binary(Op::Xor, went_wrong_way, is_negative))
    }

    fn saturate(&mut self, intrinsic: Intrinsic, left: Value, right: Value) -> Value {
        let ty: Type = self.type_of(left);
        match intrinsic {
            // a -sat b => max(a, b) - b
            Intrinsic::USubSat => {
                let larger: Value = self.intrinsic(Intrinsic::UMax, ty, &[left, right]);
                self.binary(Op::Sub, larger, right)
            }
            // a +sat b => min(a, ~b) + b
            Intrinsic::UAddSat => {
                let room: Value = self.binary_with(Op::Xor, right, -1);
                let smaller: Value = self.intrinsic(Intrinsic::UMin, ty, &[left, room]);
                self.binary(Op::Add, smaller, right)
            }
            _ => {
                let checked: Intrinsic =
                    if intrinsic == Intrinsic::SAddSat { Intrinsic::SAddOverflow } else { Intrinsic::SSubOverflow };
                let flag: Type = self.context.with_scalar_type(ty, Type::I1);
                let results: Value =
                    self.intrinsic(checked, self.context.struct_type(&[ty, flag], false), &[left, right]);
                let (result, overflowed, limit) =
                    (self.member(results, 0), self.member(results, 1), self.signed_limit(left));
                self.select(overflowed, limit, result)
            }
        }
    }

    /// A product or a quotient of two numbers that have a binary point, rounded down. It is exact in twice the width.
    fn fixed_point(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let (name, ty, bits) = (intrinsic.spelling(), self.type_of(arguments[0]), self.bits_of(arguments[0]));
        let (is_signed, double) =
            (name.starts_with('s'), Type::int((2 * bits + 1).next_power_of_two().min(2 * bits + 64)));
        let scale = self.context.as_unsigned(arguments[2]).unwrap_or(0).min(bits.into()) as i64;
        if self.shape(double) == Shape::Unsupported {
            return self.refuse(ty, "fixed-point arithmetic on more than 8,160 bits");
        }
        let [left, right] =
            [0, 1].map(|index| self.cast(if is_signed { Op::SExt } else { Op::ZExt }, arguments[index], double));
        let mut result: Value = if name.contains("mul") {
            let product: Value = self.binary(Op::Mul, left, right);
            self.binary_with(Op::AShr, product, scale)
        } else {
            let dividend: Value = self.binary_with(Op::Shl, left, scale);
            self.divide_rounding_down(dividend, right)
        };
        if name.ends_with("sat") {
            let highest: Value = self.low_mask(double, bits - u32::from(is_signed));
            let lowest: Value = self.binary_with(Op::Xor, highest, -1);
            result = self.keep_if(IntPredicate::Slt, result, highest);
            result = self.keep_if(IntPredicate::Sgt, result, lowest);
        }
        self.cast(Op::Trunc, result, ty)
    }

    fn divide_rounding_down(&mut self, dividend: Value, divisor: Value) -> Value {
        let (quotient, rest) = (self.binary(Op::SDiv, dividend, divisor), self.binary(Op::SRem, dividend, divisor));
        let (is_exact, signs) = (self.compare_with(IntPredicate::Eq, rest, 0), self.binary(Op::Xor, rest, divisor));
        let correction: Value = self.spread_sign(signs);
        let corrected: Value = self.binary(Op::Add, quotient, correction);
        self.select(is_exact, quotient, corrected)
    }

    /// The largest signed number if `value` is not negative, and otherwise the smallest.
    fn signed_limit(&mut self, value: Value) -> Value {
        let sign: Value = self.spread_sign(value);
        self.binary(Op::Xor, sign, self.low_mask(self.type_of(value), self.bits_of(value) - 1))
    }

    fn shift_saturating(&mut self, intrinsic: Intrinsic, value: Value, count: Value) -> Value {
        let (back, limit) = match intrinsic {
            Intrinsic::SShlSat => (Op::AShr, self.signed_limit(value)),
            _ => (Op::LShr, self.int(self.type_of(value), -1)),
        };
        let shifted: Value = self.binary(Op::Shl, value, count);
        let restored: Value = self.binary(back, shifted, count);
        let lost_bits: Value = self.compare(IntPredicate::Ne, restored, value);
        self.select(lost_bits, limit, shifted)
    }
}
