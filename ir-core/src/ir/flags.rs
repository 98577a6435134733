//! The flags that let an instruction give poison or an inexact result. Dropping one is always correct.

bitflags::bitflags! {
    /// An instruction's flags. The binary form stores these bits, so they never change.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        /// Always set together with `NUSW`, which it implies.
        const INBOUNDS = 1 << 2;
        const NUSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();
    pub const NO_WRAP: Self = Self::NUW.union(Self::NSW);
    /// What the keyword `inbounds` sets.
    pub const INBOUNDS_NUSW: Self = Self::INBOUNDS.union(Self::NUSW);
    pub const GEP: Self = Self::INBOUNDS_NUSW.union(Self::NUW);
    /// Every fast-math flag.
    pub const FAST: Self = Self::from_bits_retain(0x7f00);

    /// Each keyword with the flags it sets, in printing order. One that sets several comes before its parts.
    pub const SPELLINGS: [(&'static str, Self); 16] = [
        ("inbounds", Self::INBOUNDS_NUSW),
        ("nusw", Self::NUSW),
        ("nuw", Self::NUW),
        ("nsw", Self::NSW),
        ("exact", Self::EXACT),
        ("disjoint", Self::DISJOINT),
        ("nneg", Self::NNEG),
        ("samesign", Self::SAMESIGN),
        ("fast", Self::FAST),
        ("reassoc", Self::REASSOC),
        ("nnan", Self::NNAN),
        ("ninf", Self::NINF),
        ("nsz", Self::NSZ),
        ("arcp", Self::ARCP),
        ("contract", Self::CONTRACT),
        ("afn", Self::AFN),
    ];
}
