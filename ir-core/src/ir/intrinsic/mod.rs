//! The table of intrinsics: the `llvm.*` functions whose meaning we know.
//!
//! A row has the wire number, the name, the function attributes, the memory that is touched, and the type. The words in
//! capitals are explained in [`prototype`].

mod prototype;

use prototype::*;

use crate::AttrKind;

macro_rules! intrinsics {
    ($($(#[$meta:meta])* $name:ident = $wire:literal $spelling:literal $attrs:ident $memory:ident
        ($($param:ident $($param_attr:ident)*),*) -> $result:ident $($result_attr:ident)*,)*) => {
        keywords! {
            /// An intrinsic, spelled without its `llvm.` prefix and its type suffixes.
            pub enum Intrinsic {
                /// Any other `llvm.*` function, such as a target's own.
                Other = 0 "",
                $($(#[$meta])* $name = $wire $spelling,)*
            }
        }

        impl Intrinsic {
            fn prototype(self) -> Option<&'static Prototype> {
                match self {
                    Self::Other => None,
                    $(Self::$name => Some(&Prototype {
                        attrs: $attrs,
                        memory: $memory,
                        result: ($result, &[$(AttrKind::$result_attr),*]),
                        params: &[$(($param, &[$(AttrKind::$param_attr),*])),*],
                    }),)*
                }
            }
        }
    };
}

intrinsics! {
    Abs = 1 "abs" SPECULATABLE NONE (SAME, I1 ImmArg) -> ANY_INT,
    AddressOfReturnAddress = 2 "addressofreturnaddress" QUIET NONE () -> ANY_PTR,
    Annotation = 3 "annotation" QUIET HIDDEN (SAME, ANY_PTR, SECOND, I32) -> ANY_INT,
    Assume = 4 "assume" QUIET WRITES_HIDDEN (I1 NoUndef) -> VOID,
    BitReverse = 5 "bitreverse" TOTAL NONE (SAME) -> ANY_INT,
    BSwap = 6 "bswap" TOTAL NONE (SAME) -> ANY_INT,
    Canonicalize = 7 "canonicalize" TOTAL NONE (SAME) -> ANY_FLOAT,
    ClearCache = 8 "clear_cache" NO_UNWIND ALL (PTR, PTR) -> VOID,
    Ctlz = 9 "ctlz" SPECULATABLE NONE (SAME, I1 ImmArg) -> ANY_INT,
    Ctpop = 10 "ctpop" TOTAL NONE (SAME) -> ANY_INT,
    Cttz = 11 "cttz" SPECULATABLE NONE (SAME, I1 ImmArg) -> ANY_INT,
    DebugTrap = 12 "debugtrap" NO_UNWIND ALL () -> VOID,
    DoNothing = 13 "donothing" QUIET NONE () -> VOID,
    EhTypeIdFor = 14 "eh.typeid.for" NO_UNWIND NONE (ANY_PTR) -> I32,
    Expect = 15 "expect" QUIET NONE (SAME, SAME) -> ANY_INT,
    ExpectWithProbability = 16 "expect.with.probability" QUIET NONE (SAME, SAME, DOUBLE ImmArg) -> ANY_INT,
    FakeUse = 17 "fake.use" QUIET HIDDEN (REST) -> VOID,
    FrameAddress = 18 "frameaddress" QUIET NONE (I32 ImmArg) -> ANY_PTR,
    FShl = 19 "fshl" TOTAL NONE (SAME, SAME, SAME) -> ANY_INT,
    FShr = 20 "fshr" TOTAL NONE (SAME, SAME, SAME) -> ANY_INT,
    InvariantEnd = 21 "invariant.end" QUIET ARGUMENTS (PTR, I64 ImmArg, ANY_PTR Captures) -> VOID,
    InvariantStart = 22 "invariant.start" QUIET ARGUMENTS (I64 ImmArg, ANY_PTR Captures) -> PTR,
    IsConstant = 23 "is.constant" CONVERGENT NONE (ANY) -> I1,
    IsFpClass = 24 "is.fpclass" TOTAL NONE (ANY_FLOAT, I32 ImmArg) -> MASK,
    LaunderInvariantGroup = 25 "launder.invariant.group" SPECULATABLE HIDDEN (SAME) -> ANY_PTR,
    StripInvariantGroup = 26 "strip.invariant.group" SPECULATABLE NONE (SAME) -> ANY_PTR,
    LifetimeEnd = 27 "lifetime.end" QUIET ARGUMENTS (ANY_PTR Captures) -> VOID,
    LifetimeStart = 28 "lifetime.start" QUIET ARGUMENTS (ANY_PTR Captures) -> VOID,
    LoadRelative = 29 "load.relative" QUIET READS_ARGUMENTS (PTR, ANY_INT) -> PTR,
    LocalEscape = 30 "localescape" QUIET ALL (REST) -> VOID,
    MemCpy = 31 "memcpy" MAYBE_VOLATILE ARGUMENTS
        (ANY_PTR NoAlias WriteOnly Captures, ANY_PTR NoAlias ReadOnly Captures, ANY_INT, I1 ImmArg) -> VOID,
    MemCpyInline = 32 "memcpy.inline" MAYBE_VOLATILE ARGUMENTS
        (ANY_PTR NoAlias WriteOnly Captures, ANY_PTR NoAlias ReadOnly Captures, ANY_INT, I1 ImmArg) -> VOID,
    MemMove = 33 "memmove" MAYBE_VOLATILE ARGUMENTS
        (ANY_PTR WriteOnly Captures, ANY_PTR ReadOnly Captures, ANY_INT, I1 ImmArg) -> VOID,
    MemSet = 34 "memset" MAYBE_VOLATILE WRITES_ARGUMENTS (ANY_PTR WriteOnly Captures, I8, ANY_INT, I1 ImmArg) -> VOID,
    MemSetInline = 35 "memset.inline" MAYBE_VOLATILE WRITES_ARGUMENTS
        (ANY_PTR WriteOnly Captures, I8, ANY_INT, I1 ImmArg) -> VOID,
    NoAliasScopeDecl = 36 "experimental.noalias.scope.decl" QUIET HIDDEN (METADATA) -> VOID,
    ObjectSize = 37 "objectsize" SPECULATABLE NONE (ANY_PTR, I1 ImmArg, I1 ImmArg, I1 ImmArg) -> ANY_INT,
    Prefetch = 38 "prefetch" QUIET ARGUMENTS_AND_HIDDEN
        (ANY_PTR ReadOnly Captures, I32 ImmArg, I32 ImmArg, I32 ImmArg) -> VOID,
    PtrAnnotation = 39 "ptr.annotation" QUIET HIDDEN (SAME, ANY_PTR, SECOND, I32, SECOND) -> ANY_PTR,
    PtrMask = 40 "ptrmask" TOTAL NONE (SAME, ANY_INT) -> ANY,
    ReadCycleCounter = 41 "readcyclecounter" QUIET ALL () -> I64,
    ReturnAddress = 42 "returnaddress" QUIET NONE (I32 ImmArg) -> PTR,
    SideEffect = 43 "sideeffect" QUIET HIDDEN () -> VOID,
    StackRestore = 44 "stackrestore" QUIET ALL (ANY_PTR) -> VOID,
    StackSave = 45 "stacksave" QUIET ALL () -> ANY_PTR,
    ThreadLocalAddress = 46 "threadlocal.address" SPECULATABLE NONE (SAME NonNull) -> ANY_PTR NonNull,
    ThreadPointer = 47 "thread.pointer" QUIET NONE () -> ANY_PTR,
    Trap = 48 "trap" FATAL WRITES_HIDDEN () -> VOID,
    UbsanTrap = 49 "ubsantrap" FATAL WRITES_HIDDEN (I8 ImmArg) -> VOID,
    VaCopy = 50 "va_copy" QUIET ALL (ANY_PTR, SAME) -> VOID,
    VaEnd = 51 "va_end" QUIET ALL (ANY_PTR) -> VOID,
    VaStart = 52 "va_start" QUIET ALL (ANY_PTR) -> VOID,
    VarAnnotation = 53 "var.annotation" QUIET HIDDEN (ANY_PTR, ANY_PTR, SECOND, I32, SECOND) -> VOID,
    SMax = 54 "smax" TOTAL NONE (SAME, SAME) -> ANY_INT,
    SMin = 55 "smin" TOTAL NONE (SAME, SAME) -> ANY_INT,
    UMax = 56 "umax" TOTAL NONE (SAME, SAME) -> ANY_INT,
    UMin = 57 "umin" TOTAL NONE (SAME, SAME) -> ANY_INT,
    SCmp = 58 "scmp" TOTAL NONE (ANY_INT, SECOND) -> ANY_INT Range,
    UCmp = 59 "ucmp" TOTAL NONE (ANY_INT, SECOND) -> ANY_INT Range,
    SAddOverflow = 60 "sadd.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    UAddOverflow = 61 "uadd.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    SSubOverflow = 62 "ssub.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    USubOverflow = 63 "usub.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    SMulOverflow = 64 "smul.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    UMulOverflow = 65 "umul.with.overflow" TOTAL NONE (SAME, SAME) -> INT_AND_FLAG,
    SAddSat = 66 "sadd.sat" TOTAL NONE (SAME, SAME) -> ANY_INT,
    UAddSat = 67 "uadd.sat" TOTAL NONE (SAME, SAME) -> ANY_INT,
    SSubSat = 68 "ssub.sat" TOTAL NONE (SAME, SAME) -> ANY_INT,
    USubSat = 69 "usub.sat" TOTAL NONE (SAME, SAME) -> ANY_INT,
    SShlSat = 70 "sshl.sat" SPECULATABLE NONE (SAME, SAME) -> ANY_INT,
    UShlSat = 71 "ushl.sat" SPECULATABLE NONE (SAME, SAME) -> ANY_INT,
    FpToSiSat = 72 "fptosi.sat" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    FpToUiSat = 73 "fptoui.sat" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    FAbs = 74 "fabs" TOTAL NONE (SAME) -> ANY_FLOAT,
    CopySign = 75 "copysign" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    Sqrt = 76 "sqrt" TOTAL NONE (SAME) -> ANY_FLOAT,
    Fma = 77 "fma" TOTAL NONE (SAME, SAME, SAME) -> ANY_FLOAT,
    FMulAdd = 78 "fmuladd" TOTAL NONE (SAME, SAME, SAME) -> ANY_FLOAT,
    Floor = 79 "floor" TOTAL NONE (SAME) -> ANY_FLOAT,
    Ceil = 80 "ceil" TOTAL NONE (SAME) -> ANY_FLOAT,
    Trunc = 81 "trunc" TOTAL NONE (SAME) -> ANY_FLOAT,
    Rint = 82 "rint" TOTAL NONE (SAME) -> ANY_FLOAT,
    NearbyInt = 83 "nearbyint" TOTAL NONE (SAME) -> ANY_FLOAT,
    Round = 84 "round" TOTAL NONE (SAME) -> ANY_FLOAT,
    RoundEven = 85 "roundeven" TOTAL NONE (SAME) -> ANY_FLOAT,
    LRound = 86 "lround" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    LLRound = 87 "llround" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    LRint = 88 "lrint" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    LLRint = 89 "llrint" TOTAL NONE (ANY_FLOAT) -> ANY_INT,
    MinNum = 90 "minnum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    MaxNum = 91 "maxnum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    Minimum = 92 "minimum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    Maximum = 93 "maximum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    MinimumNum = 94 "minimumnum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    MaximumNum = 95 "maximumnum" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    Sin = 96 "sin" TOTAL NONE (SAME) -> ANY_FLOAT,
    Cos = 97 "cos" TOTAL NONE (SAME) -> ANY_FLOAT,
    Tan = 98 "tan" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    ASin = 99 "asin" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    ACos = 100 "acos" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    ATan = 101 "atan" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    ATan2 = 102 "atan2" SPECULATABLE NONE (SAME, SAME) -> ANY_FLOAT,
    SinH = 103 "sinh" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    CosH = 104 "cosh" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    TanH = 105 "tanh" SPECULATABLE NONE (SAME) -> ANY_FLOAT,
    SinCos = 106 "sincos" SPECULATABLE NONE (SAME) -> TWO_FLOATS,
    Pow = 107 "pow" TOTAL NONE (SAME, SAME) -> ANY_FLOAT,
    PowI = 108 "powi" TOTAL NONE (SAME, ANY_INT) -> ANY_FLOAT,
    Exp = 109 "exp" TOTAL NONE (SAME) -> ANY_FLOAT,
    Exp2 = 110 "exp2" TOTAL NONE (SAME) -> ANY_FLOAT,
    Exp10 = 111 "exp10" TOTAL NONE (SAME) -> ANY_FLOAT,
    Log = 112 "log" TOTAL NONE (SAME) -> ANY_FLOAT,
    Log2 = 113 "log2" TOTAL NONE (SAME) -> ANY_FLOAT,
    Log10 = 114 "log10" TOTAL NONE (SAME) -> ANY_FLOAT,
    LdExp = 115 "ldexp" TOTAL NONE (SAME, ANY_INT) -> ANY_FLOAT,
    FrExp = 116 "frexp" TOTAL NONE (SAME) -> FLOAT_AND_INT,
    ModF = 117 "modf" SPECULATABLE NONE (SAME) -> TWO_FLOATS,
    ArithmeticFence = 118 "arithmetic.fence" TOTAL NONE (SAME) -> ANY_FLOAT,
    GetRounding = 119 "get.rounding" QUIET HIDDEN () -> I32,
    ReduceAdd = 120 "vector.reduce.add" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceMul = 121 "vector.reduce.mul" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceAnd = 122 "vector.reduce.and" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceOr = 123 "vector.reduce.or" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceXor = 124 "vector.reduce.xor" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceSMax = 125 "vector.reduce.smax" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceSMin = 126 "vector.reduce.smin" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceUMax = 127 "vector.reduce.umax" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceUMin = 128 "vector.reduce.umin" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceFAdd = 129 "vector.reduce.fadd" SPECULATABLE NONE (ELEMENT, ANY_VECTOR) -> ELEMENT,
    ReduceFMul = 130 "vector.reduce.fmul" SPECULATABLE NONE (ELEMENT, ANY_VECTOR) -> ELEMENT,
    ReduceFMax = 131 "vector.reduce.fmax" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceFMin = 132 "vector.reduce.fmin" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceFMaximum = 133 "vector.reduce.fmaximum" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    ReduceFMinimum = 134 "vector.reduce.fminimum" SPECULATABLE NONE (ANY_VECTOR) -> ELEMENT,
    MaskedLoad = 135 "masked.load" QUIET READS_ARGUMENTS (ANY_PTR Captures, MASK, SAME) -> ANY_VECTOR,
    MaskedStore = 136 "masked.store" QUIET WRITES_ARGUMENTS (ANY_VECTOR, ANY_PTR Captures, MASK) -> VOID,
    MaskedGather = 137 "masked.gather" QUIET READS (ADDRESSES, MASK, SAME) -> ANY_VECTOR,
    MaskedScatter = 138 "masked.scatter" QUIET WRITES (ANY_VECTOR, ADDRESSES, MASK) -> VOID,
    MaskedExpandLoad = 139 "masked.expandload" QUIET READS (PTR Captures, MASK, SAME) -> ANY_VECTOR,
    MaskedCompressStore = 140 "masked.compressstore" QUIET WRITES_ARGUMENTS (ANY_VECTOR, PTR Captures, MASK) -> VOID,
    SetRounding = 141 "set.rounding" QUIET HIDDEN (I32) -> VOID,
    VScale = 142 "vscale" SPECULATABLE NONE () -> ANY_INT,
    StepVector = 143 "stepvector" QUIET NONE () -> ANY_VECTOR,
    VectorReverse = 144 "vector.reverse" SPECULATABLE NONE (SAME) -> ANY_VECTOR,
    VectorInsert = 145 "vector.insert" SPECULATABLE NONE (SAME, ANY_VECTOR, I64 ImmArg) -> ANY_VECTOR,
    VectorExtract = 146 "vector.extract" SPECULATABLE NONE (ANY_VECTOR, I64 ImmArg) -> ANY_VECTOR,
    ActiveLaneMask = 147 "get.active.lane.mask" SPECULATABLE NONE (ANY_INT, SECOND) -> ANY_VECTOR,
    SMulFix = 148 "smul.fix" SPECULATABLE NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    UMulFix = 149 "umul.fix" SPECULATABLE NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    SMulFixSat = 150 "smul.fix.sat" SPECULATABLE NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    UMulFixSat = 151 "umul.fix.sat" SPECULATABLE NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    SDivFix = 152 "sdiv.fix" QUIET NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    UDivFix = 153 "udiv.fix" QUIET NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    SDivFixSat = 154 "sdiv.fix.sat" QUIET NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    UDivFixSat = 155 "udiv.fix.sat" QUIET NONE (SAME, SAME, I32 ImmArg) -> ANY_INT,
    AtomicMemCpy = 156 "memcpy.element.unordered.atomic" RETURNING ARGUMENTS
        (ANY_PTR WriteOnly Captures, ANY_PTR ReadOnly Captures, ANY_INT, I32 ImmArg) -> VOID,
    AtomicMemMove = 157 "memmove.element.unordered.atomic" RETURNING ARGUMENTS
        (ANY_PTR WriteOnly Captures, ANY_PTR ReadOnly Captures, ANY_INT, I32 ImmArg) -> VOID,
    AtomicMemSet = 158 "memset.element.unordered.atomic" RETURNING WRITES_ARGUMENTS
        (ANY_PTR WriteOnly Captures, I8, ANY_INT, I32 ImmArg) -> VOID,
    LocalRecover = 159 "localrecover" QUIET NONE (PTR, PTR, I32 ImmArg) -> PTR,
    GcRoot = 160 "gcroot" NO_UNWIND ALL (PTR, PTR) -> VOID,
    GcRead = 161 "gcread" NO_UNWIND READS_ARGUMENTS (PTR, PTR) -> PTR,
    GcWrite = 162 "gcwrite" NO_UNWIND ARGUMENTS (PTR, PTR Captures, PTR Captures) -> VOID,
    StackProtector = 163 "stackprotector" QUIET ALL (PTR, PTR) -> VOID,
    StackGuard = 164 "stackguard" QUIET ALL () -> PTR,
    Guard = 165 "experimental.guard" OPAQUE ALL (I1, REST) -> VOID,
    Deoptimize = 166 "experimental.deoptimize" OPAQUE ALL (REST) -> ANY,
    ReadSteadyCounter = 167 "readsteadycounter" QUIET ALL () -> I64,
    SpOnEntry = 168 "sponentry" QUIET NONE () -> ANY_PTR,
    CttzElements = 169 "experimental.cttz.elts" SPECULATABLE NONE (ANY_VECTOR, I1 ImmArg) -> ANY_INT,
}

impl Intrinsic {
    /// Whether this names one of the older intrinsics whose calls are read as debug records.
    pub fn is_debug_record(name: &[u8]) -> bool {
        matches!(name.strip_prefix(b"llvm.dbg."), Some(b"value" | b"declare" | b"assign" | b"label" | b"addr"))
    }

    /// The intrinsic that a function of this name is, if the name begins with `llvm.`.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let mut stem: &str = str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or_default();
        loop {
            if let Some(intrinsic) = Self::from_spelling(stem) {
                return Some(intrinsic);
            }
            match stem.rsplit_once('.') {
                Some((shorter, suffix)) if is_type_suffix(suffix) => stem = shorter,
                _ => return Some(Self::Other),
            }
        }
    }
}

/// Whether `word` is how an overloaded intrinsic's name spells a type, so that `llvm.memcpy.element.unordered.atomic`
/// is not taken for `llvm.memcpy`.
fn is_type_suffix(word: &str) -> bool {
    let after_kind = ["i", "f", "bf", "ppcf", "p", "v", "nxv", "a"].iter().filter_map(|kind| word.strip_prefix(kind));
    word.starts_with("sl_") || after_kind.into_iter().any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}
