//! Signatures: the type, convention and attributes of a function or of a call site, interned as one id.

use smallvec::SmallVec;

use crate::{AttrKind, AttrSet, Context, MemoryEffects, Symbol, Type};

keywords! {
    /// The marker before `call`.
    #[derive(Default)]
    pub enum TailKind {
        #[default]
        None = 0 "",
        Tail = 1 "tail",
        MustTail = 2 "musttail",
        NoTail = 3 "notail",
    }
}

/// A calling convention, by the number that `cc N` gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Convention(pub u16);

impl Convention {
    /// The highest number that a convention may have.
    pub const HIGHEST: u16 = 1023;

    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const PRESERVE_MOST: Self = Self(14);
    pub const TAIL: Self = Self(18);
    pub const X86_64_SYSV: Self = Self(78);
    /// `riscv_vls_cc(32)`. Each of eleven doublings of the length adds one.
    pub const RISCV_VLS: Self = Self(112);

    /// The conventions that have a keyword.
    pub const SPELLINGS: &'static [(&'static str, u16)] = &[
        ("ccc", 0),
        ("fastcc", 8),
        ("coldcc", 9),
        ("ghccc", 10),
        ("anyregcc", 13),
        ("preserve_mostcc", 14),
        ("preserve_allcc", 15),
        ("swiftcc", 16),
        ("cxx_fast_tlscc", 17),
        ("tailcc", 18),
        ("cfguard_checkcc", 19),
        ("swifttailcc", 20),
        ("preserve_nonecc", 21),
        ("x86_stdcallcc", 64),
        ("x86_fastcallcc", 65),
        ("arm_apcscc", 66),
        ("arm_aapcscc", 67),
        ("arm_aapcs_vfpcc", 68),
        ("msp430_intrcc", 69),
        ("x86_thiscallcc", 70),
        ("ptx_kernel", 71),
        ("ptx_device", 72),
        ("spir_func", 75),
        ("spir_kernel", 76),
        ("intel_ocl_bicc", 77),
        ("x86_64_sysvcc", 78),
        ("win64cc", 79),
        ("x86_vectorcallcc", 80),
        ("hhvmcc", 81),
        ("hhvm_ccc", 82),
        ("x86_intrcc", 83),
        ("avr_intrcc", 84),
        ("avr_signalcc", 85),
        ("amdgpu_vs", 87),
        ("amdgpu_gs", 88),
        ("amdgpu_ps", 89),
        ("amdgpu_cs", 90),
        ("amdgpu_kernel", 91),
        ("x86_regcallcc", 92),
        ("amdgpu_hs", 93),
        ("amdgpu_ls", 95),
        ("amdgpu_es", 96),
        ("aarch64_vector_pcs", 97),
        ("aarch64_sve_vector_pcs", 98),
        ("amdgpu_gfx", 100),
        ("aarch64_sme_preservemost_from_x0", 102),
        ("aarch64_sme_preservemost_from_x2", 103),
        ("amdgpu_cs_chain", 104),
        ("amdgpu_cs_chain_preserve", 105),
        ("m68k_rtdcc", 106),
        ("graalcc", 107),
        ("riscv_vector_cc", 110),
        ("aarch64_sme_preservemost_from_x1", 111),
        ("amdgpu_gfx_whole_wave", 124),
        ("cheriot_compartmentcallcc", 125),
        ("cheriot_compartmentcalleecc", 126),
        ("cheriot_librarycallcc", 127),
    ];

    /// The keyword, if there is one.
    pub fn spelling(self) -> Option<&'static str> {
        Self::SPELLINGS.iter().find(|&&(_, number)| number == self.0).map(|&(word, _)| word)
    }

    pub fn from_spelling(word: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|&&(spelling, _)| spelling == word).map(|&(_, number)| Self(number))
    }
}

/// An operand bundle of a call. Its operands are among the call's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Symbol,
    pub operand_count: u32,
}

/// An interned [`SignatureData`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature(u32);

impl Signature {
    /// A key for dense side tables. Nothing may be ordered by it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a function is declared, or how a call site calls. The two need not agree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignatureData {
    /// The function type.
    pub ty: Type,
    pub convention: Convention,
    pub function_attrs: AttrSet,
    pub result_attrs: AttrSet,
    /// May be shorter than the arguments; see [`Self::param`].
    pub param_attrs: SmallVec<[AttrSet; 6]>,
    /// Only a call site has any.
    pub bundles: Vec<Bundle>,
}

/// A signature, with what passes ask of nearly every call.
pub(crate) struct SignatureEntry {
    pub data: SignatureData,
    /// The kinds of its function attributes, one bit each.
    pub kinds: u128,
    pub memory: MemoryEffects,
    /// Some parameter is `byval`.
    pub copies_argument: bool,
}

impl SignatureData {
    /// The C convention without attributes, for the function type `ty`.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            convention: Convention::C,
            function_attrs: AttrSet::EMPTY,
            result_attrs: AttrSet::EMPTY,
            param_attrs: SmallVec::new(),
            bundles: Vec::new(),
        }
    }

    /// The attributes of a parameter or argument.
    #[inline]
    pub fn param(&self, index: usize) -> AttrSet {
        self.param_attrs.get(index).copied().unwrap_or_default()
    }

    /// How many of a call's operands belong to bundles.
    #[inline]
    pub fn bundle_operand_count(&self) -> usize {
        self.bundles.iter().map(|bundle| bundle.operand_count as usize).sum()
    }
}

impl Context {
    /// Interns a signature.
    pub fn signature(&self, data: &SignatureData) -> Signature {
        let needed: usize = data.param_attrs.iter().rposition(|&set| set != AttrSet::EMPTY).map_or(0, |last| last + 1);
        if needed < data.param_attrs.len() {
            return self.signature(&SignatureData { param_attrs: data.param_attrs[..needed].into(), ..data.clone() });
        }
        let make = || SignatureEntry {
            kinds: self.attrs(data.function_attrs).kinds,
            memory: self.attrs(data.function_attrs).memory(),
            copies_argument: data.param_attrs.iter().any(|&set| self.attrs(set).has(AttrKind::ByVal)),
            data: data.clone(),
        };
        Signature(self.signatures.intern(data, |entry| entry.data == *data, make))
    }

    #[inline]
    pub fn signature_data(&self, signature: Signature) -> &SignatureData {
        &self.signatures.get(signature.0).data
    }

    #[inline]
    pub(crate) fn signature_entry(&self, signature: Signature) -> &SignatureEntry {
        self.signatures.get(signature.0)
    }
}
