//! The `llvm.x86.*` intrinsics that compute a value from their arguments alone.
//!
//! Most are one instruction. Those on 256 or 512 bits are that instruction on each 128 of them, where that gives the
//! same result. For the rest there is a `template`.

mod table;
mod template;

use iced_x86::Code::{self, *};
use ir_core::{Access, Align, Flags, IntPredicate, Intrinsic, Op, Type, Value};

use super::arithmetic::uniform_shift_codes;
use super::native::repeated;
use super::{Lanes, Native, Operands, Outcome, XMM};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;
use table::Recipe::{self, *};
use table::{Test, look_up, own_name};

const UNALIGNED: Access = Access::plain(Align::ONE);

/// Whether the function of this name is one of those that are expanded here.
pub(in crate::legalize) fn is_x86_computation(name: &[u8]) -> bool {
    look_up(name).is_some() || own_name(name).is_some_and(template::has_template)
}

impl Legalizer<'_> {
    /// Expands a call, if the name is known and the types are those that it should have.
    pub(in crate::legalize) fn expand_x86(&mut self, name: &[u8], ty: Type, arguments: &[Value]) -> Option<Value> {
        let by_recipe: Option<Value> = look_up(name).and_then(|(recipe, needed)| {
            if self.has(needed) {
                return self.follow_recipe(recipe, ty, arguments);
            }
            Some(self.refuse(ty, format!("the intrinsic `{}` without its target feature", name.escape_ascii())))
        });
        by_recipe.or_else(|| self.expand_template(own_name(name)?, ty, arguments))
    }

    fn follow_recipe(&mut self, recipe: Recipe, ty: Type, arguments: &[Value]) -> Option<Value> {
        match recipe {
            ByIndices => return self.access_by_indices(ty, arguments),
            MaskSum | OfMasks(_) => return self.x86_masks(recipe, ty, arguments.try_into().ok()?),
            _ => {}
        }
        let types: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let is_whole = |ty: Type| {
            let fills_registers: bool = matches!(self.element_bits(ty) * self.length(ty), 128 | 256 | 512);
            self.shape(ty) == Shape::Packed && !self.is_mask(ty) && fills_registers
        };
        if !types.iter().chain([&ty]).all(|&ty| !ty.is_vector() || is_whole(ty)) {
            return None;
        }
        match recipe {
            MaskedLoad | MaskedStore | Load | Gather | Lookup => self.x86_access(recipe, ty, arguments, &types),
            _ if ty.is_vector() => self.x86_vector(recipe, ty, arguments, &types),
            _ => self.x86_scalar(recipe, ty, arguments, &types),
        }
    }

    /// Those that give a vector.
    fn x86_vector(&mut self, recipe: Recipe, ty: Type, arguments: &[Value], types: &[Type]) -> Option<Value> {
        match (recipe, arguments) {
            (Binary(code), [_, _]) => self.on_each_half(Native::new(code, Operands::Tied), ty, arguments),
            (ThreeOperand(code), [_, _]) | (Unary(code), [_]) => {
                self.on_each_half(Native::new(code, Operands::Separate), ty, arguments)
            }
            (FirstLane(code), &[only]) => self.on_each_half(Native::new(code, Operands::TiedRegisters), ty, &[only; 2]),
            // Each half has three bits of the immediate.
            (BinaryWith(code @ Mpsadbw_xmm_xmmm128_imm8), &[left, right, immediate])
                if types[0] == types[1] && self.fill_alike(ty, types[0]) =>
            {
                let whole = self.context.as_unsigned(immediate)? as u32;
                let mut immediates = (0..).map(|half| whole >> (3 * half) & 0b111);
                Some(self.per_register(ty, [left, right], |legalizer, parts| {
                    legalizer.sse_with(code, &parts, immediates.next().unwrap_or_default())
                }))
            }
            (Fused(code), &[left, right, addend]) if types == [ty; 3] => {
                Some(self.fused_on_registers(code, [left, right, addend]))
            }
            (Logic, &[first, second, third, table])
                if types[..3] == [ty; 3] && self.context.scalar_type(ty).is_int() =>
            {
                Some(self.ternary_logic([third, second, first], self.context.as_unsigned(table)? as u8))
            }
            (SignShift, &[value, count]) if types == [ty, Type::I32] && self.context.scalar_type(ty) == Type::I64 => {
                let count: Value = self.intrinsic(Intrinsic::UMin, Type::I32, &[count, self.int(Type::I32, 63)]);
                let count: Value = self.cast(Op::ZExt, count, Type::I64);
                let counts: Value = self.broadcast(count, self.length(ty));
                Some(self.binary(Op::AShr, value, counts))
            }
            (BinaryWith(code), &[left, right, immediate]) => {
                let native: Native = self.with_immediate(code, self.context.as_unsigned(immediate)? as u8)?;
                self.on_each_half(native, ty, &[left, right])
            }
            (UnaryWith(code), &[only, immediate]) => {
                let immediate = self.context.as_unsigned(immediate)? as u8;
                self.on_each_half(Native::new(code, Operands::Separate).with(immediate), ty, &[only])
            }
            (Narrowing(code), &[only])
                if types[0].is_vector() && self.register_count(types[0]) <= 2 && self.register_count(ty) == 1 =>
            {
                let lanes = Lanes { bits: 64, ..self.lanes(only) };
                let parts: Parts = self.convert_with(code, &lanes, 32);
                Some(self.join(ty, &parts))
            }
            (Shift(op), &[value, count]) if ty == types[0] => self.shift_all(op, value, count),
            (Blend, &[if_clear, if_set, signs]) if types == [ty; 3] => {
                let mask: Value = self.has_sign_bit(signs);
                Some(self.select(mask, if_set, if_clear))
            }
            (WithXmm0(code), &[first, second, third]) if types == [ty; 3] => {
                let native = Native::new(code, Operands::TiedWithXmm0);
                Some(
                    self.per_register(ty, [first, second, third], |legalizer, parts| {
                        legalizer.native(native, XMM, &parts)
                    }),
                )
            }
            (Search(code, Outcome::Mask), _) if self.register_count(ty) == 1 => {
                let mask: Value = self.search(code, Outcome::Mask, XMM, arguments, types)?;
                Some(self.join(ty, &[mask]))
            }
            _ => None,
        }
    }

    /// Those that give a number, or two.
    fn x86_scalar(&mut self, recipe: Recipe, ty: Type, arguments: &[Value], types: &[Type]) -> Option<Value> {
        let is_pair: bool = types.len() == 2 && types[0] == types[1] && types[0].is_vector();
        match (recipe, arguments) {
            (ToInt(code, result), &[only]) if ty == result && types[0].is_vector() => {
                let register: Value = self.parts(only)[0];
                Some(self.native(Native::new(code, Operands::Separate), ty, &[register]))
            }
            (SignBits, &[only]) if ty == Type::I32 && types[0].is_vector() && self.bits_of(only) != 16 => {
                let lanes: Lanes = self.lanes(only);
                Some(self.sign_bits(&lanes, ty))
            }
            (OfBits(test), &[left, right]) if is_pair && ty == Type::I32 => {
                Some(self.test_bits(test, u128::MAX, left, right))
            }
            (OfSigns(test), &[left, right]) if is_pair && ty == Type::I32 => {
                let bits: u32 = self.bits_of(left);
                Some(self.test_bits(test, repeated(bits, 1 << (bits - 1)), left, right))
            }
            (Search(code, outcome), _) if ty == Type::I32 && outcome != Outcome::Mask => {
                self.search(code, outcome, ty, arguments, types)
            }
            (CompareFirst(predicate), &[left, right])
                if is_pair && ty == Type::I32 && self.context.scalar_type(types[0]).is_float() =>
            {
                let (left, right) = (self.element(left, 0), self.element(right, 0));
                let holds: Value = self.compare_floats(predicate, left, right);
                Some(self.cast(Op::ZExt, holds, ty))
            }
            (Integer(code, operands, first, second), _)
                if types == [first, second].map(Type::int) && ty == types[0] =>
            {
                Some(self.native(Native::new(code, operands), ty, arguments))
            }
            (Carry(step), &[carry, left, right])
                if types == [Type::I8, types[1], types[1]]
                    && matches!(types[1], Type::I32 | Type::I64)
                    && ty == self.context.struct_type(&types[..2], false) =>
            {
                Some(self.with_carry(step, ty, carry, [left, right]))
            }
            _ => None,
        }
    }

    /// Those on two vectors of bits.
    fn x86_masks(&mut self, recipe: Recipe, ty: Type, masks: [Value; 2]) -> Option<Value> {
        let own: Type = self.type_of(masks[0]);
        let bits: Type = self.mask_as_int(own).filter(|_| own == self.type_of(masks[1]))?;
        let [left, right] = masks.map(|mask| self.cast(Op::BitCast, mask, bits));
        match recipe {
            MaskSum if ty == own => {
                let sum: Value = self.binary(Op::Add, left, right);
                Some(self.cast(Op::BitCast, sum, ty))
            }
            OfMasks(test) if ty == Type::I32 => {
                let left: Value = self.binary_with(Op::Xor, left, if let Test::Carry = test { -1 } else { 0 });
                let common: Value = self.binary(Op::And, left, right);
                let holds: Value = self.compare_with(IntPredicate::Eq, common, 0);
                Some(self.cast(Op::ZExt, holds, ty))
            }
            _ => None,
        }
    }

    /// Those that go through memory.
    fn x86_access(&mut self, recipe: Recipe, ty: Type, arguments: &[Value], types: &[Type]) -> Option<Value> {
        match (recipe, arguments) {
            (Load, &[pointer]) if types[0].is_ptr() && ty.is_vector() => Some(self.load_at(ty, pointer, 0, UNALIGNED)),
            (Gather, &[others, base, indices, signs, scale])
                if ty.is_vector() && types == [ty, Type::PTR, types[2], ty, Type::I8] =>
            {
                let length: u32 = self.length(ty).min(self.length(types[2]));
                let pointers: Value = self.indexed_addresses(base, indices, scale, length)?;
                let [others, signs] = [others, signs].map(|vector| self.slice(vector, 0, length));
                let mask: Value = self.has_sign_bit(signs);
                Some(self.gather_and_pad(ty, [pointers, mask, others]))
            }
            (MaskedLoad, &[pointer, signs]) if types[0].is_ptr() && self.have_same_length(ty, types[1]) => {
                let arguments: [Value; 3] = [pointer, self.has_sign_bit(signs), self.context.zero(ty).into()];
                Some(self.access_under_mask(Intrinsic::MaskedLoad, ty, &arguments))
            }
            (MaskedStore, &[pointer, signs, data])
                if ty == Type::VOID && types[0].is_ptr() && self.have_same_length(types[1], types[2]) =>
            {
                let arguments: [Value; 3] = [data, pointer, self.has_sign_bit(signs)];
                Some(self.access_under_mask(Intrinsic::MaskedStore, ty, &arguments))
            }
            (Lookup, &[table, indices])
                if ty == types[0] && ty.is_vector() && types[1] == self.context.with_scalar_type(ty, Type::I32) =>
            {
                let (place, element) = (self.spill(table), self.context.scalar_type(ty));
                let indices: Value = self.binary_with(Op::And, indices, self.length(ty) - 1);
                let elements: Vec<Value> = self.per_element(ty, &[indices], |legalizer, index| {
                    let address: Value = legalizer.emit(Op::GetElementPtr(element), Type::PTR, &[place, index[0]]);
                    legalizer.load_at(element, address, 0, UNALIGNED)
                });
                Some(self.vector_of(ty, &elements))
            }
            _ => None,
        }
    }

    /// The arguments are two strings and an immediate. The explicit searches have a length after each string.
    fn search(&mut self, code: Code, outcome: Outcome, ty: Type, arguments: &[Value], types: &[Type]) -> Option<Value> {
        let bytes: Type = self.context.vector_type(Type::I8, 16);
        let expected: &[Type] = match code {
            Pcmpestri_xmm_xmmm128_imm8 | Pcmpestrm_xmm_xmmm128_imm8 => &[bytes, Type::I32, bytes, Type::I32, Type::I8],
            _ => &[bytes, bytes, Type::I8],
        };
        let (&mode, rest) = arguments.split_last().filter(|_| types == expected)?;
        let native: Native = Native::new(code, Operands::Search(outcome)).with(self.context.as_unsigned(mode)? as u8);
        let order: &[usize] = if rest.len() == 2 { &[0, 1] } else { &[0, 2, 1, 3] };
        let operands: Parts = order.iter().flat_map(|&index| self.parts(rest[index])).collect();
        Some(self.native(native, ty, &operands))
    }

    /// The first `length` addresses of a gather or a scatter.
    fn indexed_addresses(&mut self, base: Value, indices: Value, scale: Value, length: u32) -> Option<Value> {
        let own: Type = self.type_of(indices);
        (self.type_of(base) == Type::PTR && own.is_vector() && self.context.scalar_type(own).is_int()).then_some(())?;
        let step: Type = self.context.array_type(Type::I8, self.context.as_unsigned(scale)?);
        let indices: Value = self.slice(indices, 0, length);
        Some(self.emit(Op::GetElementPtr(step), self.context.vector_type(Type::PTR, length), &[base, indices]))
    }

    /// A gather with these arguments, in a vector of type `ty` whose lanes that have no index are zero.
    fn gather_and_pad(&mut self, ty: Type, arguments: [Value; 3]) -> Value {
        let part: Type = self.type_of(arguments[2]);
        let loaded: Value = self.access_under_mask(Intrinsic::MaskedGather, part, &arguments);
        let choices: Vec<Option<u32>> = (0..self.length(ty)).map(|lane| Some(lane.min(self.length(part)))).collect();
        self.shuffle([loaded, self.context.zero(part).into()], &choices)
    }

    /// The function that has this truth table, as a sum of products modulo two. The first input is its index's lowest
    /// bit.
    fn ternary_logic(&mut self, inputs: [Value; 3], table: u8) -> Value {
        let ty: Type = self.type_of(inputs[0]);
        let terms: u8 = [(1, 0x55), (2, 0x33), (4, 0x0f)]
            .into_iter()
            .fold(table, |terms, (step, lower)| terms ^ (terms & lower) << step);
        (0..8).filter(|term| terms >> term & 1 != 0).fold(self.int(ty, 0), |sum, term| {
            let factors = (0..3).filter(|input| term >> input & 1 != 0).map(|input| inputs[input]);
            let product: Option<Value> = factors.reduce(|left, right| self.binary(Op::And, left, right));
            self.binary(Op::Xor, sum, product.unwrap_or(self.int(ty, -1)))
        })
    }

    /// Whether both are vectors, and take as many registers.
    fn fill_alike(&self, first: Type, second: Type) -> bool {
        first.is_vector() && second.is_vector() && self.register_count(first) == self.register_count(second)
    }

    fn have_same_length(&self, first: Type, second: Type) -> bool {
        first.is_vector() && second.is_vector() && self.length(first) == self.length(second)
    }

    /// The form of a two-operand instruction that suits its immediate.
    fn with_immediate(&self, code: Code, immediate: u8) -> Option<Native> {
        // The comparisons past the first eight came with AVX.
        let extended: Code = match code {
            Cmpps_xmm_xmmm128_imm8 => VEX_Vcmpps_xmm_xmm_xmmm128_imm8,
            Cmppd_xmm_xmmm128_imm8 => VEX_Vcmppd_xmm_xmm_xmmm128_imm8,
            Cmpss_xmm_xmmm32_imm8 => VEX_Vcmpss_xmm_xmm_xmmm32_imm8,
            Cmpsd_xmm_xmmm64_imm8 => VEX_Vcmpsd_xmm_xmm_xmmm64_imm8,
            // From memory it would not choose a lane.
            Insertps_xmm_xmmm32_imm8 => return Some(Native::new(code, Operands::TiedRegisters).with(immediate)),

            _ => INVALID,
        };
        if extended == INVALID || immediate < 8 {
            return Some(Native::new(code, Operands::Tied).with(immediate));
        }
        self.has(Features::AVX).then_some(Native::new(extended, Operands::Separate).with(immediate))
    }

    fn on_each_half(&mut self, native: Native, ty: Type, vectors: &[Value]) -> Option<Value> {
        vectors.iter().all(|&vector| self.fill_alike(ty, self.type_of(vector))).then_some(())?;
        let operands: [Value; 2] = [vectors[0], vectors[vectors.len() - 1]];
        Some(self.per_register(ty, operands, |legalizer, parts| legalizer.native(native, XMM, &parts[..vectors.len()])))
    }

    /// Unlike the shift instructions of the IR, these are defined for any count.
    fn shift_all(&mut self, op: Op, value: Value, count: Value) -> Option<Value> {
        let (ty, [by_immediate, by_register]) = (self.type_of(value), uniform_shift_codes(op, self.bits_of(value)));
        let count: Value = match (self.type_of(count), self.context.as_unsigned(count)) {
            _ if by_register == INVALID => return None,
            (_, Some(count)) => {
                let shift: Native = Native::new(by_immediate, Operands::Tied).with(count.min(u8::MAX.into()) as u8);
                return self.on_each_half(shift, ty, &[value]);
            }
            // `movd` clears the lanes above.
            (Type::I32, _) => self.append(Op::BitCast, XMM, Flags::NONE, &[count], &[]).into(),
            (counts, _) if counts.is_vector() => self.parts(count)[0],
            _ => return None,
        };
        Some(self.per_register(ty, [value], |legalizer, [part]| legalizer.sse(by_register, part, count)))
    }

    /// A test of the bits in each register that are set in `tested`, as an `i32`.
    fn test_bits(&mut self, test: Test, tested: u128, left: Value, right: Value) -> Value {
        let bytes: Type = self.context.vector_type(Type::I8, 16 * self.register_count(self.type_of(left)) as u32);
        let [zero, carry] = [Pand_xmm_xmmm128, Pandn_xmm_xmmm128].map(|code| {
            let common: Value = self.per_register(bytes, [left, right], |legalizer, [left, right]| {
                let common: Value = legalizer.sse(code, left, right);
                legalizer.and_registers(common, legalizer.register(tested))
            });
            let are_zero: Value = self.compare_with(IntPredicate::Eq, common, 0);
            let are_zero: Value = self.mask_to_int(are_zero);
            self.compare_with(IntPredicate::Eq, are_zero, -1)
        });
        let holds: Value = match test {
            Test::Zero => zero,
            Test::Carry => carry,
            Test::Neither => {
                let either: Value = self.binary(Op::Or, zero, carry);
                self.binary_with(Op::Xor, either, 1)
            }
        };
        self.cast(Op::ZExt, holds, Type::I32)
    }

    /// Gives the carry out, as a byte, and the result.
    fn with_carry(&mut self, step: Intrinsic, ty: Type, carry: Value, [left, right]: [Value; 2]) -> Value {
        let (word, has_carry) = (self.type_of(left), self.compare_with(IntPredicate::Ne, carry, 0));
        let (carry, pair) = (self.cast(Op::ZExt, has_carry, word), self.context.struct_type(&[word, Type::I1], false));
        let (mut result, mut carry_out) = (left, self.int(Type::I1, 0));
        for operand in [right, carry] {
            let outcome: Value = self.intrinsic(step, pair, &[result, operand]);
            let overflowed: Value = self.member(outcome, 1);
            (result, carry_out) = (self.member(outcome, 0), self.binary(Op::Or, carry_out, overflowed));
        }
        let carry_out: Value = self.cast(Op::ZExt, carry_out, Type::I8);
        self.aggregate(ty, &[carry_out, result])
    }
}
