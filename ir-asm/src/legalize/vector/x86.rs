//! The `llvm.x86.*` intrinsics that compute a value from their arguments alone.
//!
//! Most are one instruction. Those on 256 bits are that instruction on each half.

use iced_x86::Code::{self, *};
use ir_core::{Flags, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};

use super::arithmetic::uniform_shift_codes;
use super::{Lanes, Native, Operands, XMM};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;

/// How an intrinsic is done.
#[derive(Clone, Copy)]
enum Recipe {
    /// One instruction on each register of two vectors.
    Binary(Code),
    /// The same with an immediate.
    BinaryWith(Code),
    /// The same, where the instruction has an operand for its result.
    ThreeOperand(Code),
    Unary(Code),
    UnaryWith(Code),
    /// An instruction that changes only the first lane of its operand.
    FirstLane(Code),
    /// An instruction that halves the width of the lanes.
    Narrowing(Code),
    /// The first lane, rounded to an integer of this type.
    ToInt(Code, Type),
    /// All lanes shifted by one count, which is a scalar or the low half of a vector.
    Shift(Op),
    SignBits,
    /// A choice between the lanes of two vectors by the signs of a third.
    Blend,
    /// Whether two vectors have no bit in common, whether the first has all bits of the second, or neither.
    TestZero,
    TestCarry,
    TestNeither,
    CompareFirst(FloatPredicate),
    MaskedLoad,
    MaskedStore,
    /// Each lane is the one that an index chooses from the whole vector.
    Lookup,
    /// An instruction on two integers of these widths.
    Integer(Code, Operands, u32, u32),
    /// A sum or a difference with a carry in and out.
    Carry(Intrinsic),
}

use Recipe::*;

/// The first word of a name, and the feature that it needs.
const EXTENSIONS: [(&str, Features); 12] = [
    ("sse.", Features::SSE),
    ("sse2.", Features::SSE2),
    ("sse3.", Features::SSE3),
    ("ssse3.", Features::SSSE3),
    ("sse41.", Features::SSE41),
    ("sse42.", Features::CRC32),
    ("avx.", Features::AVX),
    ("avx2.", Features::AVX2),
    ("aesni.", Features::AES),
    ("bmi.bextr", Features::BMI),
    ("bmi.", Features::BMI2),
    ("", Features::empty()),
];

/// What a name means, without the extension before it and the size after it.
fn recipe(stem: &str) -> Option<Recipe> {
    Some(match stem {
        "packsswb" => Binary(Packsswb_xmm_xmmm128),
        "packssdw" => Binary(Packssdw_xmm_xmmm128),
        "packuswb" => Binary(Packuswb_xmm_xmmm128),
        "packusdw" => Binary(Packusdw_xmm_xmmm128),
        "pavg.b" => Binary(Pavgb_xmm_xmmm128),
        "pavg.w" => Binary(Pavgw_xmm_xmmm128),
        "pmadd.wd" => Binary(Pmaddwd_xmm_xmmm128),
        "pmadd.ub.sw" => Binary(Pmaddubsw_xmm_xmmm128),
        "pmulh.w" => Binary(Pmulhw_xmm_xmmm128),
        "pmulhu.w" => Binary(Pmulhuw_xmm_xmmm128),
        "pmul.hr.sw" => Binary(Pmulhrsw_xmm_xmmm128),
        "psad.bw" => Binary(Psadbw_xmm_xmmm128),
        "pshuf.b" => Binary(Pshufb_xmm_xmmm128),
        "psign.b" => Binary(Psignb_xmm_xmmm128),
        "psign.w" => Binary(Psignw_xmm_xmmm128),
        "psign.d" => Binary(Psignd_xmm_xmmm128),
        "phadd.w" => Binary(Phaddw_xmm_xmmm128),
        "phadd.d" => Binary(Phaddd_xmm_xmmm128),
        "phadd.sw" => Binary(Phaddsw_xmm_xmmm128),
        "phsub.w" => Binary(Phsubw_xmm_xmmm128),
        "phsub.d" => Binary(Phsubd_xmm_xmmm128),
        "phsub.sw" => Binary(Phsubsw_xmm_xmmm128),
        "phminposuw" => Unary(Phminposuw_xmm_xmmm128),
        "mpsadbw" => BinaryWith(Mpsadbw_xmm_xmmm128_imm8),
        "psll.w" | "psll.d" | "psll.q" | "pslli.w" | "pslli.d" | "pslli.q" => Shift(Op::Shl),
        "psrl.w" | "psrl.d" | "psrl.q" | "psrli.w" | "psrli.d" | "psrli.q" => Shift(Op::LShr),
        "psra.w" | "psra.d" | "psrai.w" | "psrai.d" => Shift(Op::AShr),
        "psllv.d" => ThreeOperand(VEX_Vpsllvd_xmm_xmm_xmmm128),
        "psllv.q" => ThreeOperand(VEX_Vpsllvq_xmm_xmm_xmmm128),
        "psrlv.d" => ThreeOperand(VEX_Vpsrlvd_xmm_xmm_xmmm128),
        "psrlv.q" => ThreeOperand(VEX_Vpsrlvq_xmm_xmm_xmmm128),
        "psrav.d" => ThreeOperand(VEX_Vpsravd_xmm_xmm_xmmm128),
        "vpermilvar.ps" => ThreeOperand(VEX_Vpermilps_xmm_xmm_xmmm128),
        "vpermilvar.pd" => ThreeOperand(VEX_Vpermilpd_xmm_xmm_xmmm128),
        "permd" | "permps" => Lookup,
        "pmovmskb" | "movmsk.ps" | "movmsk.pd" => SignBits,
        "pblendvb" | "blendvps" | "blendvpd" | "blendv.ps" | "blendv.pd" => Blend,
        "ptestz" => TestZero,
        "ptestc" => TestCarry,
        "ptestnzc" => TestNeither,
        "maskload.ps" | "maskload.pd" | "maskload.d" | "maskload.q" => MaskedLoad,
        "maskstore.ps" | "maskstore.pd" | "maskstore.d" | "maskstore.q" => MaskedStore,

        "min.ps" => Binary(Minps_xmm_xmmm128),
        "min.pd" => Binary(Minpd_xmm_xmmm128),
        "min.ss" => Binary(Minss_xmm_xmmm32),
        "min.sd" => Binary(Minsd_xmm_xmmm64),
        "max.ps" => Binary(Maxps_xmm_xmmm128),
        "max.pd" => Binary(Maxpd_xmm_xmmm128),
        "max.ss" => Binary(Maxss_xmm_xmmm32),
        "max.sd" => Binary(Maxsd_xmm_xmmm64),
        "addsub.ps" => Binary(Addsubps_xmm_xmmm128),
        "addsub.pd" => Binary(Addsubpd_xmm_xmmm128),
        "hadd.ps" => Binary(Haddps_xmm_xmmm128),
        "hadd.pd" => Binary(Haddpd_xmm_xmmm128),
        "hsub.ps" => Binary(Hsubps_xmm_xmmm128),
        "hsub.pd" => Binary(Hsubpd_xmm_xmmm128),
        "rcp.ps" => Unary(Rcpps_xmm_xmmm128),
        "rcp.ss" => FirstLane(Rcpss_xmm_xmmm32),
        "rsqrt.ps" => Unary(Rsqrtps_xmm_xmmm128),
        "rsqrt.ss" => FirstLane(Rsqrtss_xmm_xmmm32),
        "round.ps" => UnaryWith(Roundps_xmm_xmmm128_imm8),
        "round.pd" => UnaryWith(Roundpd_xmm_xmmm128_imm8),
        "round.ss" => BinaryWith(Roundss_xmm_xmmm32_imm8),
        "round.sd" => BinaryWith(Roundsd_xmm_xmmm64_imm8),
        "dpps" | "dp.ps" => BinaryWith(Dpps_xmm_xmmm128_imm8),
        "dppd" => BinaryWith(Dppd_xmm_xmmm128_imm8),
        "insertps" => BinaryWith(Insertps_xmm_xmmm32_imm8),
        "cmp.ps" => BinaryWith(Cmpps_xmm_xmmm128_imm8),
        "cmp.pd" => BinaryWith(Cmppd_xmm_xmmm128_imm8),
        "cmp.ss" => BinaryWith(Cmpss_xmm_xmmm32_imm8),
        "cmp.sd" => BinaryWith(Cmpsd_xmm_xmmm64_imm8),
        "comieq.ss" | "comieq.sd" | "ucomieq.ss" | "ucomieq.sd" => CompareFirst(FloatPredicate::Oeq),
        "comineq.ss" | "comineq.sd" | "ucomineq.ss" | "ucomineq.sd" => CompareFirst(FloatPredicate::Une),
        "comilt.ss" | "comilt.sd" | "ucomilt.ss" | "ucomilt.sd" => CompareFirst(FloatPredicate::Olt),
        "comile.ss" | "comile.sd" | "ucomile.ss" | "ucomile.sd" => CompareFirst(FloatPredicate::Ole),
        "comigt.ss" | "comigt.sd" | "ucomigt.ss" | "ucomigt.sd" => CompareFirst(FloatPredicate::Ogt),
        "comige.ss" | "comige.sd" | "ucomige.ss" | "ucomige.sd" => CompareFirst(FloatPredicate::Oge),
        "cvtps2dq" | "cvt.ps2dq" => Unary(Cvtps2dq_xmm_xmmm128),
        "cvttps2dq" | "cvtt.ps2dq" => Unary(Cvttps2dq_xmm_xmmm128),
        "cvtpd2dq" | "cvt.pd2dq" => Narrowing(Cvtpd2dq_xmm_xmmm128),
        "cvttpd2dq" | "cvtt.pd2dq" => Narrowing(Cvttpd2dq_xmm_xmmm128),
        "cvtpd2ps" | "cvt.pd2.ps" => Narrowing(Cvtpd2ps_xmm_xmmm128),
        "cvtsd2ss" => Binary(Cvtsd2ss_xmm_xmmm64),
        "cvtss2si" => ToInt(Cvtss2si_r32_xmmm32, Type::I32),
        "cvtsd2si" => ToInt(Cvtsd2si_r32_xmmm64, Type::I32),
        "cvttss2si" => ToInt(Cvttss2si_r32_xmmm32, Type::I32),
        "cvttsd2si" => ToInt(Cvttsd2si_r32_xmmm64, Type::I32),
        "cvtss2si64" => ToInt(Cvtss2si_r64_xmmm32, Type::I64),
        "cvtsd2si64" => ToInt(Cvtsd2si_r64_xmmm64, Type::I64),
        "cvttss2si64" => ToInt(Cvttss2si_r64_xmmm32, Type::I64),
        "cvttsd2si64" => ToInt(Cvttsd2si_r64_xmmm64, Type::I64),

        "aesenc" => Binary(Aesenc_xmm_xmmm128),
        "aesenclast" => Binary(Aesenclast_xmm_xmmm128),
        "aesdec" => Binary(Aesdec_xmm_xmmm128),
        "aesdeclast" => Binary(Aesdeclast_xmm_xmmm128),
        "aesimc" => Unary(Aesimc_xmm_xmmm128),
        "aeskeygenassist" => UnaryWith(Aeskeygenassist_xmm_xmmm128_imm8),
        "pclmulqdq" => BinaryWith(Pclmulqdq_xmm_xmmm128_imm8),
        "crc32.32.8" => Integer(Crc32_r32_rm8, Operands::Tied, 32, 8),
        "crc32.32.16" => Integer(Crc32_r32_rm16, Operands::Tied, 32, 16),
        "crc32.32.32" => Integer(Crc32_r32_rm32, Operands::Tied, 32, 32),
        "crc32.64.64" => Integer(Crc32_r64_rm64, Operands::Tied, 64, 64),
        "pdep.32" => Integer(VEX_Pdep_r32_r32_rm32, Operands::Separate, 32, 32),
        "pdep.64" => Integer(VEX_Pdep_r64_r64_rm64, Operands::Separate, 64, 64),
        "pext.32" => Integer(VEX_Pext_r32_r32_rm32, Operands::Separate, 32, 32),
        "pext.64" => Integer(VEX_Pext_r64_r64_rm64, Operands::Separate, 64, 64),
        "bzhi.32" => Integer(VEX_Bzhi_r32_rm32_r32, Operands::MemoryFirst, 32, 32),
        "bzhi.64" => Integer(VEX_Bzhi_r64_rm64_r64, Operands::MemoryFirst, 64, 64),
        "bextr.32" => Integer(VEX_Bextr_r32_rm32_r32, Operands::MemoryFirst, 32, 32),
        "bextr.64" => Integer(VEX_Bextr_r64_rm64_r64, Operands::MemoryFirst, 64, 64),
        "addcarry.32" | "addcarry.64" => Carry(Intrinsic::UAddOverflow),
        "subborrow.32" | "subborrow.64" => Carry(Intrinsic::USubOverflow),
        _ => return None,
    })
}

/// The recipe of the intrinsic that has this name, and the features that it needs.
fn look_up(name: &[u8]) -> Option<(Recipe, Features)> {
    let name: &str = str::from_utf8(name.strip_prefix(b"llvm.x86.")?).ok()?;
    let &(prefix, needed) = EXTENSIONS.iter().find(|(prefix, _)| name.starts_with(prefix))?;
    let stem: &str = &name[prefix.find('.').map_or(0, |dot| dot + 1)..];
    match recipe(stem.strip_suffix(".128").or(stem.strip_suffix(".256")).unwrap_or(stem))? {
        pclmul @ BinaryWith(Pclmulqdq_xmm_xmmm128_imm8) => Some((pclmul, Features::PCLMUL)),
        recipe => (!prefix.is_empty() || matches!(recipe, Carry(_))).then_some((recipe, needed)),
    }
}

/// Whether the function of this name is one of those that are expanded here.
pub(in crate::legalize) fn is_x86_computation(name: &[u8]) -> bool {
    look_up(name).is_some()
}

impl Legalizer<'_> {
    /// Expands a call, if the name is known and the types are those that it should have.
    pub(in crate::legalize) fn expand_x86(&mut self, name: &[u8], ty: Type, arguments: &[Value]) -> Option<Value> {
        let (recipe, needed) = look_up(name)?;
        if !self.has(needed) {
            let name = String::from_utf8_lossy(name);
            return Some(self.refuse(ty, format!("the intrinsic `{name}` without its target feature")));
        }
        let types: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let is_whole = |ty: Type| {
            let fills_registers: bool = matches!(self.element_bits(ty) * self.length(ty), 128 | 256);
            self.shape(ty) == Shape::Packed && !self.is_mask(ty) && fills_registers
        };
        if !types.iter().chain([&ty]).all(|&ty| !ty.is_vector() || is_whole(ty)) {
            return None;
        }
        let is_pair: bool = types.len() == 2 && types[0] == types[1] && types[0].is_vector();
        match (recipe, arguments) {
            (Binary(code), [_, _]) => self.on_each_half(Native::new(code, Operands::Tied), ty, arguments),
            (ThreeOperand(code), [_, _]) | (Unary(code), [_]) => {
                self.on_each_half(Native::new(code, Operands::Separate), ty, arguments)
            }
            (FirstLane(code), &[only]) => self.on_each_half(Native::new(code, Operands::TiedRegisters), ty, &[only; 2]),
            (BinaryWith(code), &[left, right, immediate]) => {
                let native: Native = self.with_immediate(code, ty, self.context.as_unsigned(immediate)? as u8)?;
                self.on_each_half(native, ty, &[left, right])
            }
            (UnaryWith(code), &[only, immediate]) => {
                let immediate = self.context.as_unsigned(immediate)? as u8;
                self.on_each_half(Native::new(code, Operands::Separate).with(immediate), ty, &[only])
            }
            (Narrowing(code), &[only]) if types[0].is_vector() && ty.is_vector() && self.register_count(ty) == 1 => {
                let lanes = Lanes { bits: 64, ..self.lanes(only) };
                let parts: Parts = self.convert_with(code, &lanes, 32);
                Some(self.join(ty, &parts))
            }
            (ToInt(code, result), &[only]) if ty == result && types[0].is_vector() => {
                let register: Value = self.parts(only)[0];
                Some(self.native(Native::new(code, Operands::Separate), ty, &[register]))
            }
            (Shift(op), &[value, count]) if ty == types[0] && ty.is_vector() => self.shift_all(op, value, count),
            (SignBits, &[only]) if ty == Type::I32 && types[0].is_vector() && self.bits_of(only) != 16 => {
                let lanes: Lanes = self.lanes(only);
                Some((0..).zip(&lanes.parts).fold(self.int(ty, 0), |below, (index, &part): (u32, &Value)| {
                    let signs: Value = self.sign_bits(part, lanes.bits);
                    let placed: Value = self.binary_with(Op::Shl, signs, index * super::XMM_BITS / lanes.bits);
                    self.binary(Op::Or, below, placed)
                }))
            }
            (Blend, &[if_clear, if_set, signs]) if types == [ty; 3] && ty.is_vector() => {
                let mask: Value = self.has_sign_bit(signs);
                Some(self.select(mask, if_set, if_clear))
            }
            (TestZero | TestCarry | TestNeither, &[left, right]) if is_pair && ty == Type::I32 => {
                let holds: Value = self.test_bits(recipe, left, right);
                Some(self.cast(Op::ZExt, holds, ty))
            }
            (CompareFirst(predicate), &[left, right])
                if is_pair && ty == Type::I32 && self.context.scalar_type(types[0]).is_float() =>
            {
                let (left, right) = (self.element(left, 0), self.element(right, 0));
                let holds: Value = self.compare_floats(predicate, left, right);
                Some(self.cast(Op::ZExt, holds, ty))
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
                    legalizer.load_at(element, address, 0, ir_core::Access::plain(ir_core::Align::ONE))
                });
                Some(self.vector_of(ty, &elements))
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

    fn have_same_length(&self, first: Type, second: Type) -> bool {
        first.is_vector() && second.is_vector() && self.length(first) == self.length(second)
    }

    /// The form of a two-operand instruction that suits its immediate.
    fn with_immediate(&self, code: Code, ty: Type, immediate: u8) -> Option<Native> {
        // The comparisons past the first eight came with AVX.
        let extended: Code = match code {
            Cmpps_xmm_xmmm128_imm8 => VEX_Vcmpps_xmm_xmm_xmmm128_imm8,
            Cmppd_xmm_xmmm128_imm8 => VEX_Vcmppd_xmm_xmm_xmmm128_imm8,
            Cmpss_xmm_xmmm32_imm8 => VEX_Vcmpss_xmm_xmm_xmmm32_imm8,
            Cmpsd_xmm_xmmm64_imm8 => VEX_Vcmpsd_xmm_xmm_xmmm64_imm8,
            // From memory it would not choose a lane.
            Insertps_xmm_xmmm32_imm8 => return Some(Native::new(code, Operands::TiedRegisters).with(immediate)),
            // Each half would need its own part of the immediate.
            Mpsadbw_xmm_xmmm128_imm8 if self.register_count(ty) > 1 => return None,
            _ => INVALID,
        };
        if extended == INVALID || immediate < 8 {
            return Some(Native::new(code, Operands::Tied).with(immediate));
        }
        self.has(Features::AVX).then_some(Native::new(extended, Operands::Separate).with(immediate))
    }

    fn on_each_half(&mut self, native: Native, ty: Type, vectors: &[Value]) -> Option<Value> {
        let registers = |ty: Type| ty.is_vector().then(|| self.register_count(ty));
        registers(ty).filter(|&count| vectors.iter().all(|&vector| registers(self.type_of(vector)) == Some(count)))?;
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

    fn test_bits(&mut self, test: Recipe, left: Value, right: Value) -> Value {
        let bytes: Type = self.context.vector_type(Type::I8, 16 * self.register_count(self.type_of(left)) as u32);
        let [zero, carry] = [Pand_xmm_xmmm128, Pandn_xmm_xmmm128].map(|code| {
            let common: Value =
                self.per_register(bytes, [left, right], |legalizer, [left, right]| legalizer.sse(code, left, right));
            let are_zero: Value = self.compare_with(IntPredicate::Eq, common, 0);
            let are_zero: Value = self.mask_to_int(are_zero);
            self.compare_with(IntPredicate::Eq, are_zero, -1)
        });
        match test {
            TestZero => zero,
            TestCarry => carry,
            _ => {
                let either: Value = self.binary(Op::Or, zero, carry);
                self.binary_with(Op::Xor, either, 1)
            }
        }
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
