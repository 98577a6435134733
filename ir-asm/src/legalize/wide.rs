//! Integers of several words.

use ir_core::{Flags, IntPredicate, Intrinsic, Op, Type, Value};

use super::{Legalizer, Operation, Parts};

impl Legalizer<'_> {
    pub(super) fn expand_wide(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        if matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem) {
            return self.divide_wide(op, operands[0], operands[1]);
        }
        let (left, right) = (self.parts(operands[0]), self.parts(operands[1]));
        let words: Parts = match op {
            Op::ICmp(predicate) => return self.compare_words(predicate, &left, &right),
            Op::Add | Op::Sub => self.add_words(op, &left, &right),
            Op::Mul => self.multiply_words(&left, &right),
            Op::Shl | Op::LShr | Op::AShr => self.shift_words(op, left, right[0]),
            _ => left.iter().zip(&right).map(|(&left, &right)| self.binary(op, left, right)).collect(),
        };
        self.join(ty, &words)
    }

    fn add_words(&mut self, op: Op, left: &[Value], right: &[Value]) -> Parts {
        let are_zero = |words: &[Value]| words.iter().all(|&word| self.context.is_zero(word));
        match (left, right) {
            _ if are_zero(right) => left.into(),
            _ if op == Op::Add && are_zero(left) => right.into(),
            (&[left], &[right]) => Parts::from_elem(self.binary(op, left, right), 1),
            _ => self.append_with_results(op, &vec![Type::I64; left.len()], Flags::NONE, &[left, right].concat()),
        }
    }

    /// Long multiplication: for each word of `left`, adds the low halves of its products and then the high halves.
    fn multiply_words(&mut self, left: &[Value], right: &[Value]) -> Parts {
        let (count, zero) = (left.len(), self.int(Type::I64, 0));
        if self.is_sign_extended_word(left) && self.is_sign_extended_word(right) {
            return self.append_with_results(Op::Mul, &[Type::I64; 2], Flags::NSW, &[left[0], right[0]]);
        }
        let mut sum = Parts::from_elem(zero, count);
        for (row, &factor) in left.iter().enumerate() {
            let (mut lows, mut highs) = (Parts::new(), Parts::new());
            for &other in &right[..count - row - 1] {
                let is_zero: bool = self.context.is_zero(factor) || self.context.is_zero(other);
                let product: Parts = if is_zero {
                    Parts::from_elem(zero, 2)
                } else {
                    self.append_with_results(Op::Mul, &[Type::I64; 2], Flags::NONE, &[factor, other])
                };
                lows.push(product[0]);
                highs.push(product[1]);
            }
            lows.push(self.binary(Op::Mul, factor, right[count - row - 1]));
            for addend in [lows, highs] {
                let upper: &mut [Value] = &mut sum[count - addend.len()..];
                upper.copy_from_slice(&self.add_words(Op::Add, upper, &addend));
            }
        }
        sum
    }

    fn is_sign_extended_word(&self, words: &[Value]) -> bool {
        let &[low, high] = words else { return false };
        let is_shift = |shift: ir_core::Inst| {
            self.body[shift].op == Op::AShr && self.body.operands(shift) == [low, self.int(Type::I64, 63)]
        };
        high.as_inst().is_some_and(is_shift)
            || self.context.as_signed(low).is_some_and(|low| high == self.int(Type::I64, low >> 63))
    }

    fn shift_words(&mut self, op: Op, mut words: Parts, count: Value) -> Parts {
        let top: Value = words[words.len() - 1];
        let fill: Value = if op == Op::AShr { self.binary_with(Op::AShr, top, 63) } else { self.int(Type::I64, 0) };
        // From here on, bits move toward the start of the list.
        if op == Op::Shl {
            words.reverse();
        }
        let moved = |words: &[Value], by: usize| {
            (0..words.len()).map(|index| words.get(index + by).copied().unwrap_or(fill)).collect::<Parts>()
        };
        let within_word: Value = self.binary_with(Op::And, count, 63);
        for index in (0..words.len()).filter(|_| !self.context.is_zero(within_word)) {
            words[index] = match (op, words.get(index + 1)) {
                (Op::Shl, Some(&lower)) => {
                    self.intrinsic(Intrinsic::FShl, Type::I64, &[words[index], lower, within_word])
                }
                (_, Some(&higher)) => self.intrinsic(Intrinsic::FShr, Type::I64, &[higher, words[index], within_word]),
                (_, None) => self.binary(op, words[index], within_word),
            };
        }
        if let Some(count) = self.context.as_unsigned(count) {
            words = moved(&words, (count / 64).min(words.len() as u64) as usize);
        } else {
            for step in (0..=(words.len() - 1).ilog2()).map(|bit| 1usize << bit) {
                let bit: Value = self.binary_with(Op::And, count, 64 * step as i64);
                let is_set: Value = self.compare_with(IntPredicate::Ne, bit, 0);
                words = moved(&words, step)
                    .into_iter()
                    .zip(&words)
                    .map(|(far, &near)| self.select(is_set, far, near))
                    .collect();
            }
        }
        if op == Op::Shl {
            words.reverse();
        }
        words
    }

    fn compare_words(&mut self, predicate: IntPredicate, left: &[Value], right: &[Value]) -> Value {
        match predicate {
            IntPredicate::Eq | IntPredicate::Ne => {
                let differences: Value =
                    left.iter().zip(right).fold(self.int(Type::I64, 0), |differences, (&left, &right)| {
                        let difference: Value = self.binary(Op::Xor, left, right);
                        self.binary(Op::Or, differences, difference)
                    });
                self.compare_with(predicate, differences, 0)
            }
            IntPredicate::Ugt | IntPredicate::Ule | IntPredicate::Sgt | IntPredicate::Sle => {
                self.compare_words(predicate.swapped(), right, left)
            }
            // Nothing is less than a word of zeros, so the words above decide.
            _ if left.len() > 1 && self.context.is_zero(right[0]) => {
                self.compare_words(predicate, &left[1..], &right[1..])
            }
            _ => self.append(Op::ICmp(predicate), Type::I1, Flags::NONE, &[left, right].concat(), &[]).into(),
        }
    }

    fn divide_wide(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty: Type = self.type_of(dividend);
        if ty == Type::I128 {
            let name: &str = match op {
                Op::UDiv => "__udivti3",
                Op::SDiv => "__divti3",
                Op::URem => "__umodti3",
                _ => "__modti3",
            };
            return self.call_runtime(name, ty, &[dividend, divisor]);
        }
        if matches!(op, Op::UDiv | Op::URem) {
            let (quotient, remainder) = self.long_division(dividend, divisor);
            return if op == Op::UDiv { quotient } else { remainder };
        }
        let signs: [Value; 2] =
            [dividend, divisor].map(|value| self.binary_with(Op::AShr, value, self.bits_of(value) - 1));
        let (dividend, divisor) = (self.negate_if(signs[0], dividend), self.negate_if(signs[1], divisor));
        let (quotient, remainder) = self.long_division(dividend, divisor);
        let (sign, magnitude) =
            if op == Op::SDiv { (self.binary(Op::Xor, signs[0], signs[1]), quotient) } else { (signs[0], remainder) };
        self.negate_if(sign, magnitude)
    }

    /// `-value` if every bit of `sign` is set, and `value` if none is.
    pub(super) fn negate_if(&mut self, sign: Value, value: Value) -> Value {
        let flipped: Value = self.binary(Op::Xor, value, sign);
        self.binary(Op::Sub, flipped, sign)
    }

    /// The unsigned quotient and remainder, by a loop that finds one bit at a time.
    fn long_division(&mut self, dividend: Value, divisor: Value) -> (Value, Value) {
        let (ty, bits) = (self.type_of(dividend), self.bits_of(dividend));
        let count = bits as usize / 64;
        let mut state: Parts = self.parts(dividend);
        state.extend(self.parts(self.int(ty, 0)).into_iter().chain([self.int(Type::I32, bits.into())]));
        // The dividend's bits move out at the top, into the remainder, as the quotient's come in at the bottom. The
        // remainder is never more than the bits taken so far, so doubling it can't overflow.
        let state: Parts = self.repeat(&state, |legalizer, state| {
            let (quotient, remainder) =
                (legalizer.join(ty, &state[..count]), legalizer.join(ty, &state[count..2 * count]));
            let (taken, doubled) =
                (legalizer.binary_with(Op::LShr, quotient, bits - 1), legalizer.binary_with(Op::Shl, remainder, 1));
            let remainder: Value = legalizer.binary(Op::Or, doubled, taken);
            let (fits, reduced) = (
                legalizer.compare(IntPredicate::Uge, remainder, divisor),
                legalizer.binary(Op::Sub, remainder, divisor),
            );
            let (shifted, digit) = (legalizer.binary_with(Op::Shl, quotient, 1), legalizer.cast(Op::ZExt, fits, ty));
            let next: [Value; 2] =
                [legalizer.binary(Op::Or, shifted, digit), legalizer.select(fits, reduced, remainder)];
            let left: Value = legalizer.binary_with(Op::Sub, state[2 * count], 1);
            let next: Parts = next.into_iter().flat_map(|value| legalizer.parts(value)).chain([left]).collect();
            (next, legalizer.compare_with(IntPredicate::Eq, left, 0))
        });
        (self.join(ty, &state[..count]), self.join(ty, &state[count..2 * count]))
    }
}
