//! How an instruction accesses memory: alignment, volatility and atomicity.

use crate::{Context, Symbol};

/// An alignment: a power of two from 1 to 2^32 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);
    const MAX_LOG2: u32 = 32;

    /// An alignment of `bytes`, if that is one.
    pub const fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros()) } else { None }
    }

    pub const fn from_log2(log2: u32) -> Option<Self> {
        if log2 <= Self::MAX_LOG2 { Some(Self(log2 as u8)) } else { None }
    }

    /// The smallest alignment that is at least `bytes`, or else the largest there is.
    pub fn at_least(bytes: u64) -> Self {
        Self(bytes.min(1 << Self::MAX_LOG2).next_power_of_two().trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The alignment of an address `offset` bytes from one that has this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }
}

keywords! {
    /// The ordering of an atomic access.
    #[derive(Default)]
    pub enum Ordering {
        #[default]
        NotAtomic = 0 "",
        Unordered = 1 "unordered",
        Monotonic = 2 "monotonic",
        Acquire = 3 "acquire",
        Release = 4 "release",
        AcqRel = 5 "acq_rel",
        SeqCst = 6 "seq_cst",
    }
}

keywords! {
    /// What an `atomicrmw` computes.
    pub enum RmwOp {
        Xchg = 0 "xchg",
        Add = 1 "add",
        Sub = 2 "sub",
        And = 3 "and",
        Nand = 4 "nand",
        Or = 5 "or",
        Xor = 6 "xor",
        Max = 7 "max",
        Min = 8 "min",
        UMax = 9 "umax",
        UMin = 10 "umin",
        FAdd = 11 "fadd",
        FSub = 12 "fsub",
        FMax = 13 "fmax",
        FMin = 14 "fmin",
        FMaximum = 15 "fmaximum",
        FMinimum = 16 "fminimum",
        UIncWrap = 17 "uinc_wrap",
        UDecWrap = 18 "udec_wrap",
        USubCond = 19 "usub_cond",
        USubSat = 20 "usub_sat",
    }
}

/// The threads that an atomic operation synchronizes with. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SyncScope(u8);

impl SyncScope {
    pub const SYSTEM: Self = Self(0);
}

impl Context {
    /// `syncscope("name")`, unless the module has 255 other scopes already.
    pub fn sync_scope(&self, name: &[u8]) -> Option<SyncScope> {
        if name.is_empty() {
            return Some(SyncScope::SYSTEM);
        }
        u8::try_from(self.sync_scopes.intern_value(&self.symbol(name)) + 1).ok().map(SyncScope)
    }

    /// The name of any scope but the default one.
    pub fn sync_scope_name(&self, scope: SyncScope) -> Option<Symbol> {
        Some(*self.sync_scopes.get(u32::from(scope.0).checked_sub(1)?))
    }
}

/// The manner of a load, a store or an atomic update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub ordering: Ordering,
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    pub const fn plain(align: Align) -> Self {
        Self { align, volatile: false, ordering: Ordering::NotAtomic, scope: SyncScope::SYSTEM }
    }

    /// Neither volatile nor atomic.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }

    /// Not volatile, and orders nothing: it may be removed if its value is not needed.
    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= Ordering::Unordered
    }
}

/// The manner of a `cmpxchg`. The ordering in `access` is the one on success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Exchange {
    pub access: Access,
    pub failure: Ordering,
    pub weak: bool,
}

/// The manner of an `alloca`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub align: Align,
    pub inalloca: bool,
    pub swifterror: bool,
}

impl Allocation {
    /// An ordinary `alloca`.
    pub const fn plain(align: Align) -> Self {
        Self { align, inalloca: false, swifterror: false }
    }
}
