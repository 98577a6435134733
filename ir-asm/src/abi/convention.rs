//! What sets each calling convention apart, and the operand bundles that would change a call.

use ir_core::{Context, Convention, SignatureData};

use crate::mir::{Bank, Reg, RegSet};

pub(crate) const INT_ARGUMENTS: [Reg; 6] = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9];
/// `rbx`, `rsp`, `rbp` and `r12` to `r15`.
pub(crate) const CALLEE_SAVED: RegSet = RegSet::from_mask(Bank::Int, 0b1111_0000_0011_1000);

/// The bundles that ask for code or tables. Any other only tells the optimizer something.
const BINDING_BUNDLES: [&str; 10] = [
    "deopt",
    "gc-transition",
    "gc-live",
    "funclet",
    "cfguardtarget",
    "preallocated",
    "ptrauth",
    "kcfi",
    "clang.arc.attachedcall",
    "deactivation-symbol",
];

/// How a convention uses the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stack {
    /// It holds what the registers have no room for, and the caller frees it.
    SystemV,
    /// The same, but the callee frees it.
    CalleePops,
    /// Every argument has a word there, even the first four, each of which takes both registers of its number.
    Windows,
    /// We only pass what fits the registers.
    Unused,
}

/// One calling convention.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    pub int_arguments: &'static [Reg],
    /// What a function leaves unchanged, apart from its results.
    pub preserved: RegSet,
    pub stack: Stack,
}

impl Rules {
    pub const C: Self = Self { int_arguments: &INT_ARGUMENTS, preserved: CALLEE_SAVED, stack: Stack::SystemV };
    const TAIL: Self = Self { stack: Stack::CalleePops, ..Self::C };
    /// All but `rax`.
    const COLD: Self = Self { preserved: RegSet::from_masks(!1, u16::MAX), ..Self::C };
    /// The integer registers but `r11`.
    const PRESERVE_MOST: Self = Self { preserved: RegSet::from_masks(!(1 << 11), 0), ..Self::C };
    const PRESERVE_ALL: Self = Self { preserved: RegSet::from_masks(!(1 << 11), u16::MAX), ..Self::C };
    const PRESERVE_NONE: Self = Self {
        int_arguments: &[
            Reg::R12,
            Reg::R13,
            Reg::R14,
            Reg::R15,
            Reg::RDI,
            Reg::RSI,
            Reg::RDX,
            Reg::RCX,
            Reg::R8,
            Reg::R9,
        ],
        preserved: RegSet::of(&[Reg::RSP, Reg::RBP]),
        stack: Stack::Unused,
    };
    /// Preserves `rsi`, `rdi` and `xmm6` to `xmm15` besides.
    const WINDOWS: Self = Self {
        int_arguments: &[Reg::RCX, Reg::RDX, Reg::R8, Reg::R9],
        preserved: RegSet::from_masks(0b1111_0000_1111_1000, u16::MAX << 6),
        stack: Stack::Windows,
    };

    /// The rules for a function or a call.
    #[inline]
    pub fn of(context: &Context, signature: &SignatureData) -> Result<&'static Self, String> {
        match signature.convention {
            Convention::C | Convention::FAST => Ok(&Self::C),
            other => Self::of_other(other, context.function_parts(signature.ty).variadic.then_some("variadic ")),
        }
    }

    fn of_other(convention: Convention, variadic: Option<&str>) -> Result<&'static Self, String> {
        let name: String = convention.spelling().map_or(format!("cc {}", convention.0), String::from);
        Ok(match (name.as_str(), variadic) {
            // The conventions of 32-bit code all mean the usual one here.
            ("x86_64_sysvcc" | "x86_stdcallcc" | "x86_fastcallcc" | "x86_thiscallcc", _) => &Self::C,
            ("coldcc", _) => &Self::COLD,
            ("preserve_mostcc", _) => &Self::PRESERVE_MOST,
            ("preserve_allcc", _) => &Self::PRESERVE_ALL,
            ("win64cc", _) => &Self::WINDOWS,
            ("preserve_nonecc", None) => &Self::PRESERVE_NONE,
            ("tailcc", None) => &Self::TAIL,
            _ => return Err(format!("the {}calling convention `{name}`", variadic.unwrap_or_default())),
        })
    }

    /// Whether the arguments of a tail call survive the epilogue, which restores the preserved registers.
    pub fn allows_tail_calls(&self) -> bool {
        !self.preserved.contains(self.int_arguments[0])
    }
}

/// Refuses a call that has an operand bundle which can't be ignored.
#[inline]
pub(crate) fn check_bundles(context: &Context, signature: &SignatureData) -> Result<(), String> {
    let mut tags = signature.bundles.iter().map(|bundle| context.bytes(bundle.tag));
    let binding = tags.find_map(|tag| BINDING_BUNDLES.into_iter().find(|known| known.as_bytes() == tag));
    binding.map_or(Ok(()), |tag| Err(format!("the operand bundle \"{tag}\"")))
}
