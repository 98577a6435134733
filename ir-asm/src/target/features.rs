//! The optional parts of the instruction set, and the processors that have them.

bitflags::bitflags! {
    /// What a function may use.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        const SSE = 1 << 0;
        const SSE2 = 1 << 1;
        const SSE3 = 1 << 2;
        const SSSE3 = 1 << 3;
        const SSE41 = 1 << 4;
        const SSE42 = 1 << 5;
        const AVX = 1 << 6;
        const AVX2 = 1 << 7;
        const AVX512F = 1 << 8;
        const FMA = 1 << 9;
        const F16C = 1 << 10;
        const POPCNT = 1 << 11;
        const LZCNT = 1 << 12;
        const BMI = 1 << 13;
        const BMI2 = 1 << 14;
        const CX16 = 1 << 15;
        const MOVBE = 1 << 16;
        const AES = 1 << 17;
        const PCLMUL = 1 << 18;
        const CRC32 = 1 << 19;
        const SHA = 1 << 20;
        const ADX = 1 << 21;
        const XSAVE = 1 << 22;
        const RDRND = 1 << 23;
        const RDSEED = 1 << 24;
        const PRFCHW = 1 << 25;
        const GFNI = 1 << 26;
    }
}

/// Each feature's name, its bit, and the features that it directly builds on, which come before it.
const FEATURES: &[(&str, Features, Features)] = &[
    ("sse", Features::SSE, Features::empty()),
    ("sse2", Features::SSE2, Features::SSE),
    ("sse3", Features::SSE3, Features::SSE2),
    ("ssse3", Features::SSSE3, Features::SSE3),
    ("sse4.1", Features::SSE41, Features::SSSE3),
    ("sse4.2", Features::SSE42, Features::SSE41),
    ("avx", Features::AVX, Features::SSE42),
    ("avx2", Features::AVX2, Features::AVX),
    ("fma", Features::FMA, Features::AVX),
    ("f16c", Features::F16C, Features::AVX),
    ("avx512f", Features::AVX512F, Features::AVX2.union(Features::FMA).union(Features::F16C)),
    ("popcnt", Features::POPCNT, Features::empty()),
    ("lzcnt", Features::LZCNT, Features::empty()),
    ("bmi", Features::BMI, Features::empty()),
    ("bmi2", Features::BMI2, Features::empty()),
    ("cx16", Features::CX16, Features::empty()),
    ("movbe", Features::MOVBE, Features::empty()),
    ("aes", Features::AES, Features::SSE2),
    ("pclmul", Features::PCLMUL, Features::SSE2),
    ("crc32", Features::CRC32, Features::empty()),
    ("sha", Features::SHA, Features::SSE2),
    ("adx", Features::ADX, Features::empty()),
    ("xsave", Features::XSAVE, Features::empty()),
    ("rdrnd", Features::RDRND, Features::empty()),
    ("rdseed", Features::RDSEED, Features::empty()),
    ("prfchw", Features::PRFCHW, Features::empty()),
    ("gfni", Features::GFNI, Features::SSE2),
];

/// Features whose instructions we select only where an intrinsic names them. Turning one on still turns on what it
/// builds on.
const UNUSED_FEATURES: &[(&str, Features)] = &[
    ("avx512bw avx512cd avx512dq avx512vl avx512vbmi avx512vbmi2 avx512ifma avx512vnni avx512bf16", Features::AVX512F),
    ("avx512bitalg avx512vpopcntdq avx512fp16 avx512vp2intersect avx10.1 avx10.2", Features::AVX512F),
    ("avxvnni avxvnniint8 avxvnniint16 avxifma avxneconvert sha512 sm4", Features::AVX2),
    ("vaes", Features::AVX2.union(Features::AES)),
    ("vpclmulqdq", Features::AVX.union(Features::PCLMUL)),
    ("fma4 xop sm3", Features::AVX),
    ("sse4a", Features::SSE3),
    ("xsavec xsaveopt xsaves", Features::XSAVE),
    ("64bit cmov cx8 fxsr mmx x87 sahf nopl fsgsbase clflushopt clwb clzero invpcid rdpid", Features::empty()),
    ("rtm pku shstk serialize movdiri movdir64b waitpkg tbm lwp mwaitx wbnoinvd ermsb fsrm evex512", Features::empty()),
];

/// Each family of processors, the one that it extends, and what it adds.
const PROCESSORS: &[(&str, &str, &str)] = &[
    ("x86-64 generic k8 athlon64 athlon-fx opteron", "", "sse2"),
    ("k8-sse3 athlon64-sse3 opteron-sse3 nocona", "x86-64", "sse3 cx16"),
    ("core2", "nocona", "ssse3"),
    ("atom bonnell", "core2", "movbe"),
    ("penryn", "core2", "sse4.1"),
    ("x86-64-v2 nehalem corei7", "penryn", "sse4.2 popcnt crc32"),
    ("westmere", "nehalem", "pclmul"),
    ("silvermont slm", "westmere", "movbe rdrnd prfchw"),
    ("goldmont goldmont-plus tremont", "silvermont", "aes sha xsave rdseed"),
    ("sandybridge corei7-avx", "westmere", "avx xsave"),
    ("ivybridge core-avx-i", "sandybridge", "f16c rdrnd"),
    ("x86-64-v3", "x86-64-v2", "avx2 fma f16c bmi bmi2 lzcnt movbe xsave"),
    ("x86-64-v4", "x86-64-v3", "avx512f"),
    ("haswell core-avx2", "x86-64-v3", "pclmul rdrnd"),
    ("broadwell", "haswell", "adx rdseed prfchw"),
    ("skylake", "broadwell", "aes"),
    ("skylake-avx512 skx cascadelake cooperlake knl knm", "skylake", "avx512f"),
    ("alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake", "skylake", "sha gfni"),
    ("gracemont sierraforest grandridge clearwaterforest znver1 znver2 znver3", "skylake", "sha"),
    ("cannonlake", "skx", "sha"),
    ("icelake-client icelake-server tigerlake rocketlake znver4 znver5", "skx", "sha gfni"),
    ("sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids", "skx", "sha gfni"),
    ("amdfam10 barcelona", "k8-sse3", "popcnt lzcnt prfchw"),
    ("btver1", "amdfam10", "ssse3"),
    ("bdver1", "btver1", "avx crc32 aes pclmul xsave"),
    ("btver2", "bdver1", "bmi f16c movbe"),
    ("bdver2 bdver3", "bdver1", "bmi f16c fma"),
    ("bdver4", "bdver2", "avx2 bmi2 movbe rdrnd"),
];

impl Features {
    /// What a processor has, if it is one that we know. `native` is the one that runs this code.
    pub fn of_processor(name: &str) -> Option<Self> {
        if name == "native" {
            return Some(Self::of_host());
        }
        let &(_, base, added) = PROCESSORS.iter().find(|entry| entry.0.split(' ').any(|known| known == name))?;
        Some(added.split(' ').fold(Self::of_processor(base).unwrap_or_default(), Self::with))
    }

    /// The names that [`Self::of_processor`] knows.
    pub fn processor_names() -> impl Iterator<Item = &'static str> {
        PROCESSORS.iter().flat_map(|entry| entry.0.split(' ')).chain(["native"])
    }

    /// The names of the features that we know, whether or not we use them.
    pub fn names() -> impl Iterator<Item = &'static str> {
        FEATURES.iter().map(|entry| entry.0).chain(UNUSED_FEATURES.iter().flat_map(|entry| entry.0.split(' ')))
    }

    /// These features, changed by a list such as `+avx2,-bmi`. Unknown names change nothing.
    pub fn changed_by(self, list: &str) -> Self {
        list.split(',').fold(self, |features, change| match change.strip_prefix('-') {
            Some(name) => features.without(name),
            None => features.with(change.trim_start_matches('+')),
        })
    }

    fn named(name: &str) -> Option<Self> {
        FEATURES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Adds a feature and all that it builds on.
    fn with(self, name: &str) -> Self {
        let unused = || UNUSED_FEATURES.iter().find(|entry| entry.0.split(' ').any(|known| known == name));
        let added: Self = Self::named(name).or_else(|| unused().map(|entry| entry.1)).unwrap_or_default();
        let close = |all: Self, &(_, bit, base): &(&str, Self, Self)| if all.contains(bit) { all | base } else { all };
        FEATURES.iter().rev().fold(self | added, close)
    }

    /// Removes a feature and all that builds on it.
    fn without(self, name: &str) -> Self {
        let close = |all: Self, &(_, bit, base): &(&str, Self, Self)| if all.contains(base) { all } else { all - bit };
        FEATURES.iter().fold(self - Self::named(name).unwrap_or_default(), close)
    }

    #[cfg(target_arch = "x86_64")]
    fn of_host() -> Self {
        macro_rules! detect {
            ($($name:tt => $bit:ident),*) => {
                Self::SSE | Self::SSE2 $(| if is_x86_feature_detected!($name) { Self::$bit } else { Self::empty() })*
            };
        }
        detect!(
            "sse3" => SSE3, "ssse3" => SSSE3, "sse4.1" => SSE41, "sse4.2" => SSE42, "sse4.2" => CRC32, "avx" => AVX,
            "avx2" => AVX2, "avx512f" => AVX512F, "fma" => FMA, "f16c" => F16C, "popcnt" => POPCNT, "lzcnt" => LZCNT,
            "bmi1" => BMI, "bmi2" => BMI2, "cmpxchg16b" => CX16, "movbe" => MOVBE, "aes" => AES, "pclmulqdq" => PCLMUL,
            "sha" => SHA, "adx" => ADX, "xsave" => XSAVE, "rdrand" => RDRND, "rdseed" => RDSEED, "gfni" => GFNI
        )
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn of_host() -> Self {
        Self::SSE | Self::SSE2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_brings_its_bases_and_takes_its_dependents() {
        let baseline = Features::of_processor("x86-64").unwrap();
        assert_eq!(baseline, Features::SSE | Features::SSE2);
        assert!(baseline.changed_by("+avx512vl").contains(Features::AVX2 | Features::FMA | Features::SSSE3));
        assert_eq!(baseline.changed_by("+avx2,+bmi,-ssse3"), baseline | Features::SSE3 | Features::BMI);
    }

    #[test]
    fn the_processor_table_names_only_known_things() {
        for &(names, base, added) in &PROCESSORS[1..] {
            assert!(Features::of_processor(base).is_some(), "{names}");
            assert!(added.split(' ').all(|name| Features::named(name).is_some()), "{names}");
        }
    }
}
