//! Attributes of functions, parameters, results and call sites, and the interned sets that hold them.

use crate::{Constant, Context, Symbol, Type};

keywords! {
    /// The attributes that are keywords, in the order LLVM prints them, which groups them by [`AttrShape`].
    pub enum AttrKind {
        AllocAlign = 0 "allocalign",
        AllocPtr = 1 "allocptr",
        AlwaysInline = 2 "alwaysinline",
        Builtin = 3 "builtin",
        Cold = 4 "cold",
        Convergent = 5 "convergent",
        CoroOnlyDestroyWhenComplete = 6 "coro_only_destroy_when_complete",
        CoroElideSafe = 7 "coro_elide_safe",
        DeadOnReturn = 8 "dead_on_return",
        DeadOnUnwind = 9 "dead_on_unwind",
        DisableSanitizerInstrumentation = 10 "disable_sanitizer_instrumentation",
        FnRetThunkExtern = 11 "fn_ret_thunk_extern",
        Hot = 12 "hot",
        HybridPatchable = 13 "hybrid_patchable",
        ImmArg = 14 "immarg",
        InReg = 15 "inreg",
        InlineHint = 16 "inlinehint",
        JumpTable = 17 "jumptable",
        MinSize = 18 "minsize",
        MustProgress = 19 "mustprogress",
        Naked = 20 "naked",
        Nest = 21 "nest",
        NoAlias = 22 "noalias",
        NoBuiltin = 23 "nobuiltin",
        NoCallback = 24 "nocallback",
        NoCfCheck = 25 "nocf_check",
        NoCreateUndefOrPoison = 26 "nocreateundeforpoison",
        NoDivergenceSource = 27 "nodivergencesource",
        NoDuplicate = 28 "noduplicate",
        NoExt = 29 "noext",
        NoFree = 30 "nofree",
        NoImplicitFloat = 31 "noimplicitfloat",
        NoInline = 32 "noinline",
        NoMerge = 33 "nomerge",
        NoProfile = 34 "noprofile",
        NoRecurse = 35 "norecurse",
        NoRedZone = 36 "noredzone",
        NoReturn = 37 "noreturn",
        NoSanitizeBounds = 38 "nosanitize_bounds",
        NoSanitizeCoverage = 39 "nosanitize_coverage",
        NoSync = 40 "nosync",
        NoUndef = 41 "noundef",
        NoUnwind = 42 "nounwind",
        NonLazyBind = 43 "nonlazybind",
        NonNull = 44 "nonnull",
        NullPointerIsValid = 45 "null_pointer_is_valid",
        OptForFuzzing = 46 "optforfuzzing",
        OptDebug = 47 "optdebug",
        OptSize = 48 "optsize",
        OptNone = 49 "optnone",
        PresplitCoroutine = 50 "presplitcoroutine",
        ReadNone = 51 "readnone",
        ReadOnly = 52 "readonly",
        Returned = 53 "returned",
        ReturnsTwice = 54 "returns_twice",
        SignExt = 55 "signext",
        SafeStack = 56 "safestack",
        SanitizeAddress = 57 "sanitize_address",
        SanitizeAllocToken = 58 "sanitize_alloc_token",
        SanitizeHwAddress = 59 "sanitize_hwaddress",
        SanitizeMemTag = 60 "sanitize_memtag",
        SanitizeMemory = 61 "sanitize_memory",
        SanitizeNumericalStability = 62 "sanitize_numerical_stability",
        SanitizeRealtime = 63 "sanitize_realtime",
        SanitizeRealtimeBlocking = 64 "sanitize_realtime_blocking",
        SanitizeThread = 65 "sanitize_thread",
        SanitizeType = 66 "sanitize_type",
        ShadowCallStack = 67 "shadowcallstack",
        SkipProfile = 68 "skipprofile",
        Speculatable = 69 "speculatable",
        SpeculativeLoadHardening = 70 "speculative_load_hardening",
        Ssp = 71 "ssp",
        SspReq = 72 "sspreq",
        SspStrong = 73 "sspstrong",
        StrictFp = 74 "strictfp",
        SwiftAsync = 75 "swiftasync",
        SwiftError = 76 "swifterror",
        SwiftSelf = 77 "swiftself",
        WillReturn = 78 "willreturn",
        Writable = 79 "writable",
        WriteOnly = 80 "writeonly",
        ZeroExt = 81 "zeroext",
        ByRef = 82 "byref",
        ByVal = 83 "byval",
        ElementType = 84 "elementtype",
        InAlloca = 85 "inalloca",
        Preallocated = 86 "preallocated",
        StructRet = 87 "sret",
        /// In bytes.
        Align = 88 "align",
        /// Bits, lowest first: alloc, realloc, free, uninitialized, zeroed, aligned.
        AllocKind = 89 "allockind",
        /// The size argument in the high half, and the count argument or `u32::MAX` in the low half.
        AllocSize = 90 "allocsize",
        /// Four bits for the return value, then four for everything else: 1 address_is_null, 3 address, 4 read_provenance,
        /// 12 provenance. So `captures(none)` is 0.
        Captures = 91 "captures",
        Dereferenceable = 92 "dereferenceable",
        DereferenceableOrNull = 93 "dereferenceable_or_null",
        /// A [`MemoryEffects`].
        Memory = 94 "memory",
        /// The mask of `llvm.is.fpclass`.
        NoFpClass = 95 "nofpclass",
        /// In bytes.
        AlignStack = 96 "alignstack",
        /// 1 for sync, 2 for async.
        UwTable = 97 "uwtable",
        /// The minimum in the high half and the maximum in the low half.
        VScaleRange = 98 "vscale_range",
        Range = 99 "range",
        Initializes = 100 "initializes",
    }
}

/// The words of `allockind`, with their bits.
pub const ALLOC_KIND_NAMES: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

/// The words of `captures`, with their bits. One that has several comes before its parts.
pub const CAPTURE_NAMES: &[(&str, u64)] =
    &[("address", 3), ("address_is_null", 1), ("provenance", 12), ("read_provenance", 4)];

/// The words of `nofpclass`, with their bits. One that has several comes before its parts.
pub const FLOAT_CLASS_NAMES: &[(&str, u64)] = &[
    ("all", 0x3ff),
    ("nan", 0x3),
    ("snan", 0x1),
    ("qnan", 0x2),
    ("inf", 0x204),
    ("ninf", 0x4),
    ("pinf", 0x200),
    ("zero", 0x60),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("sub", 0x90),
    ("nsub", 0x10),
    ("psub", 0x80),
    ("norm", 0x108),
    ("nnorm", 0x8),
    ("pnorm", 0x100),
];

/// What follows an attribute's keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrShape {
    Flag,
    Type,
    Int,
    Ranges,
}

impl AttrKind {
    /// Which variant of [`Attr`] holds this attribute.
    pub fn shape(self) -> AttrShape {
        match self {
            _ if self < Self::ByRef => AttrShape::Flag,
            _ if self < Self::Align => AttrShape::Type,
            _ if self < Self::Range => AttrShape::Int,
            _ => AttrShape::Ranges,
        }
    }
}

/// One attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Flag(AttrKind),
    Type(AttrKind, Type),
    Int(AttrKind, u64),
    /// Half-open ranges of integer constants: one for `range`, and any number of `i64` ones for `initializes`.
    Ranges(AttrKind, Box<[(Constant, Constant)]>),
    /// `"key"="value"`; the value may be empty.
    String(Symbol, Symbol),
}

impl Attr {
    /// The keyword, unless this is a string attribute.
    pub fn kind(&self) -> Option<AttrKind> {
        match *self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) | Self::Ranges(kind, _) => Some(kind),
            Self::String(..) => None,
        }
    }
}

/// An interned set of attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet(u32);

impl AttrSet {
    pub const EMPTY: Self = Self(0);

    /// A key for dense side tables. Nothing may be ordered by it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The members of an [`AttrSet`].
#[derive(Debug)]
pub struct AttrSetData {
    /// One bit for each [`AttrKind`].
    pub(crate) kinds: u128,
    attrs: Vec<Attr>,
}

impl AttrSetData {
    /// The attributes in printing order.
    pub fn iter(&self) -> std::slice::Iter<'_, Attr> {
        self.attrs.iter()
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds & 1 << kind as u32 != 0
    }

    #[inline]
    pub fn get(&self, kind: AttrKind) -> Option<&Attr> {
        self.has(kind).then(|| &self.attrs[(self.kinds & ((1 << kind as u32) - 1)).count_ones() as usize])
    }

    /// The number that an attribute such as `align` holds.
    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        if let Attr::Int(_, value) = self.get(kind)? { Some(*value) } else { None }
    }

    /// The type that an attribute such as `byval` holds.
    pub fn ty(&self, kind: AttrKind) -> Option<Type> {
        if let Attr::Type(_, ty) = self.get(kind)? { Some(*ty) } else { None }
    }

    /// The value of a string attribute.
    pub fn string<'a>(&self, context: &'a Context, key: &str) -> Option<&'a [u8]> {
        self.attrs[self.kinds.count_ones() as usize..].iter().find_map(|attr| match *attr {
            Attr::String(name, value) if context.bytes(name) == key.as_bytes() => Some(context.bytes(value)),
            _ => None,
        })
    }

    /// What the `memory` attribute allows, which is everything if there is none.
    pub fn memory(&self) -> MemoryEffects {
        self.int(AttrKind::Memory).map_or(MemoryEffects::ANY, |bits| MemoryEffects(bits as u16))
    }
}

impl Context {
    /// The set of these attributes. Of two with the same keyword or key, the later one counts.
    pub fn attr_set(&self, attrs: &[Attr]) -> AttrSet {
        if attrs.is_empty() {
            return AttrSet::EMPTY;
        }
        let rank = |attr: &Attr| match *attr {
            Attr::String(key, _) => (true, None, self.bytes(key)),
            _ => (false, attr.kind(), &[][..]),
        };
        if !attrs.is_sorted_by(|a, b| rank(a) < rank(b)) {
            let mut sorted: Vec<Attr> = attrs.iter().rev().cloned().collect();
            sorted.sort_by_key(rank);
            sorted.dedup_by_key(|attr| rank(attr));
            return self.attr_set(&sorted);
        }
        let kinds = || attrs.iter().filter_map(Attr::kind).fold(0, |kinds: u128, kind| kinds | 1 << kind as u32);
        let make = || AttrSetData { kinds: kinds(), attrs: attrs.to_vec() };
        AttrSet(self.attr_sets.intern(attrs, |data| data.attrs == attrs, make) + 1)
    }

    /// The members of a set.
    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &AttrSetData {
        static EMPTY: AttrSetData = AttrSetData { kinds: 0, attrs: Vec::new() };
        set.0.checked_sub(1).map_or(&EMPTY, |index| self.attr_sets.get(index))
    }

    /// `set` with more attributes, which replace those of the same keyword or key.
    pub fn attrs_with(&self, set: AttrSet, more: impl IntoIterator<Item = Attr>) -> AttrSet {
        self.attr_set(&self.attrs(set).iter().cloned().chain(more).collect::<Vec<Attr>>())
    }

    /// The members of `set` that `keep` accepts.
    pub fn attrs_filtered(&self, set: AttrSet, keep: impl Fn(&Attr) -> bool) -> AttrSet {
        self.attr_set(&self.attrs(set).iter().filter(|attr| keep(attr)).cloned().collect::<Vec<Attr>>())
    }
}

keywords! {
    /// The kinds of memory that the `memory` attribute tells apart.
    pub enum MemoryLocation {
        Argument = 0 "argmem",
        Inaccessible = 1 "inaccessiblemem",
        Errno = 2 "errnomem",
        Other = 3 "",
        Target0 = 4 "target_mem0",
        Target1 = 5 "target_mem1",
    }
}

keywords! {
    /// What may be done to one kind of memory. The number has a bit for reading and one for writing.
    pub enum MemoryAccess {
        None = 0 "none",
        Read = 1 "read",
        Write = 2 "write",
        ReadWrite = 3 "readwrite",
    }
}

/// The value of the `memory` attribute: a [`MemoryAccess`] in two bits for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(pub u16);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self::everywhere(MemoryAccess::ReadWrite);

    /// The same access to every kind of memory.
    pub const fn everywhere(access: MemoryAccess) -> Self {
        Self(0b01_01_01_01_01_01 * access as u16)
    }

    pub const fn get(self, location: MemoryLocation) -> MemoryAccess {
        MemoryAccess::ALL[(self.0 >> (2 * location as u32) & 3) as usize]
    }

    /// These effects with another access to one kind of memory.
    pub const fn with(self, location: MemoryLocation, access: MemoryAccess) -> Self {
        let shift: u32 = 2 * location as u32;
        Self(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    pub const fn may_read(self) -> bool {
        self.0 & Self::everywhere(MemoryAccess::Read).0 != 0
    }

    pub const fn may_write(self) -> bool {
        self.0 & Self::everywhere(MemoryAccess::Write).0 != 0
    }

    /// What either allows.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What both allow.
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
