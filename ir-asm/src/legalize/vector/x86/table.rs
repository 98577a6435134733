//! The name of each `llvm.x86.*` intrinsic that computes a value, and how it is done.

use iced_x86::Code::{self, *};
use ir_core::{FloatPredicate, Intrinsic, Op, Type};

use crate::legalize::vector::{Operands, Outcome};
use crate::mir::x86::Condition;
use crate::target::Features;
use Recipe::*;

/// How an intrinsic is done.
#[derive(Clone, Copy)]
pub(super) enum Recipe {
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
    /// An arithmetic shift of 64-bit lanes by a scalar.
    SignShift,
    /// A fused multiplication and addition, on each register.
    Fused(Code),
    /// Any function of three bits, which an immediate gives as a truth table.
    Logic,
    /// A gather or a scatter under a mask of bits.
    ByIndices,
    /// The sum of two masks, as numbers.
    MaskSum,
    OfMasks(Test),
    SignBits,
    /// A choice between the lanes of two vectors by the signs of a third.
    Blend,
    OfBits(Test),
    CompareFirst(FloatPredicate),
    MaskedLoad,
    MaskedStore,
    /// Each lane is the one that an index chooses from the whole vector.
    Lookup,
    OfSigns(Test),
    /// A load that need not be aligned.
    Load,
    Gather,
    /// An SSE4.2 search in two strings.
    Search(Code, Outcome),
    /// An instruction whose third operand is `xmm0`.
    WithXmm0(Code),
    /// An instruction on two integers of these widths.
    Integer(Code, Operands, u32, u32),
    /// A sum or a difference with a carry in and out.
    Carry(Intrinsic),
}

/// What `ptest` finds out about two vectors.
#[derive(Clone, Copy)]
pub(super) enum Test {
    /// They have no bit in common.
    Zero,
    /// The first has every bit of the second.
    Carry,
    Neither,
}

/// The beginning of a name, and the feature that it needs.
const EXTENSIONS: [(&str, Features); 19] = [
    ("sse.", Features::SSE),
    ("sse2.", Features::SSE2),
    ("sse3.", Features::SSE3),
    ("ssse3.", Features::SSSE3),
    ("sse41.", Features::SSE41),
    ("sse42.crc32", Features::CRC32),
    ("sse42.", Features::SSE42),
    ("avx.", Features::AVX),
    ("avx2.", Features::AVX2),
    ("avx512.", Features::AVX512F),
    ("fma.", Features::FMA),
    ("vgf2p8", Features::GFNI),
    ("aesni.", Features::AES),
    ("bmi.bextr", Features::BMI),
    ("bmi.", Features::BMI2),
    ("sha", Features::SHA),
    ("pclmulqdq", Features::PCLMUL),
    ("addcarry", Features::empty()),
    ("subborrow", Features::empty()),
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
        "pmadd.wd" | "pmaddw.d" => Binary(Pmaddwd_xmm_xmmm128),
        "pmadd.ub.sw" | "pmaddubs.w" => Binary(Pmaddubsw_xmm_xmmm128),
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
        "psrai.q" => SignShift,
        "pternlog.d" | "pternlog.q" => Logic,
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
        "ptestz" => OfBits(Test::Zero),
        "ptestc" => OfBits(Test::Carry),
        "ptestnzc" => OfBits(Test::Neither),
        "vtestz.ps" | "vtestz.pd" => OfSigns(Test::Zero),
        "vtestc.ps" | "vtestc.pd" => OfSigns(Test::Carry),
        "vtestnzc.ps" | "vtestnzc.pd" => OfSigns(Test::Neither),
        "ktestz.b" | "ktestz.w" | "ktestz.d" | "ktestz.q" => OfMasks(Test::Zero),
        "ktestc.b" | "ktestc.w" | "ktestc.d" | "ktestc.q" => OfMasks(Test::Carry),
        "kadd.b" | "kadd.w" | "kadd.d" | "kadd.q" => MaskSum,
        "ldu.dq" => Load,
        "gather.d.d" | "gather.d.q" | "gather.d.ps" | "gather.d.pd" => Gather,
        "gather.q.d" | "gather.q.q" | "gather.q.ps" | "gather.q.pd" => Gather,
        _ if stem.starts_with("mask.gather") || stem.starts_with("mask.scatter") => ByIndices,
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
        "vfmaddsub.ps" => Fused(VEX_Vfmaddsub231ps_xmm_xmm_xmmm128),
        "vfmaddsub.pd" => Fused(VEX_Vfmaddsub231pd_xmm_xmm_xmmm128),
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
        "vgf2p8mulb" => Binary(Gf2p8mulb_xmm_xmmm128),
        "vgf2p8affineqb" => BinaryWith(Gf2p8affineqb_xmm_xmmm128_imm8),
        "vgf2p8affineinvqb" => BinaryWith(Gf2p8affineinvqb_xmm_xmmm128_imm8),
        "sha1msg1" => Binary(Sha1msg1_xmm_xmmm128),
        "sha1msg2" => Binary(Sha1msg2_xmm_xmmm128),
        "sha1nexte" => Binary(Sha1nexte_xmm_xmmm128),
        "sha1rnds4" => BinaryWith(Sha1rnds4_xmm_xmmm128_imm8),
        "sha256msg1" => Binary(Sha256msg1_xmm_xmmm128),
        "sha256msg2" => Binary(Sha256msg2_xmm_xmmm128),
        "sha256rnds2" => WithXmm0(Sha256rnds2_xmm_xmmm128),
        "pcmpistrm128" => Search(Pcmpistrm_xmm_xmmm128_imm8, Outcome::Mask),
        "pcmpestrm128" => Search(Pcmpestrm_xmm_xmmm128_imm8, Outcome::Mask),
        _ if let Some(rest) = stem.strip_prefix("pcmpistri") => Search(Pcmpistri_xmm_xmmm128_imm8, outcome(rest)?),
        _ if let Some(rest) = stem.strip_prefix("pcmpestri") => Search(Pcmpestri_xmm_xmmm128_imm8, outcome(rest)?),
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

/// What a search gives, by the end of its name.
fn outcome(suffix: &str) -> Option<Outcome> {
    Some(match suffix {
        "128" => Outcome::Index,
        "a128" => Outcome::Flag(Condition::Above),
        "c128" => Outcome::Flag(Condition::Below),
        "o128" => Outcome::Flag(Condition::Overflow),
        "s128" => Outcome::Flag(Condition::Sign),
        "z128" => Outcome::Flag(Condition::Equal),
        _ => return None,
    })
}

/// A name without its `llvm.x86.`.
pub(super) fn own_name(name: &[u8]) -> Option<&str> {
    str::from_utf8(name.strip_prefix(b"llvm.x86.")?).ok()
}

/// The recipe of the intrinsic that has this name, and the features that it needs.
pub(super) fn look_up(name: &[u8]) -> Option<(Recipe, Features)> {
    let name: &str = own_name(name)?;
    let &(prefix, needed) = EXTENSIONS.iter().find(|(prefix, _)| name.starts_with(prefix))?;
    let stem: &str = &name[prefix.find('.').map_or(0, |dot| dot + 1)..];
    let unsized_stem: Option<&str> = [".128", ".256", ".512"].into_iter().find_map(|size| stem.strip_suffix(size));
    Some((recipe(unsized_stem.unwrap_or(stem))?, needed))
}
