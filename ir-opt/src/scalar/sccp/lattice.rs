//! What the solver knows about one scalar, and how two such facts combine.

use ir_core::{Constant, ConstantKind, Context, Module, Type};

use crate::facts::range::{IntRange, range_bits, range_of_constant};

/// How often a range that may feed itself grows before it is given up.
const MAX_GROWTH_STEPS: u8 = 4;

/// A fact only ever moves down this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fact {
    /// No execution has been found that computes the value.
    #[default]
    Unreached,
    Constant(Constant),
    /// This constant or undef. It is as good as the constant, which will replace it, but it never becomes a range:
    /// the undef would then stay, and could be outside.
    OrUndef(Constant),
    /// Has several members, but not all.
    Range(IntRange),
    Varying,
}

impl Fact {
    /// The fact for a value of type `ty` that is in `range`.
    pub fn from_range(context: &Context, ty: Type, range: IntRange) -> Self {
        match range.as_single() {
            Some(value) if ty.is_int() => Self::Constant(context.int(ty, value as i64)),
            Some(0) => Self::Constant(Constant::NULL),
            _ if range.is_full() || (ty.is_ptr() && range.contains(0)) => Self::Varying,
            _ if ty.is_ptr() => Self::Range(IntRange::nonzero(range.bits())),
            _ => Self::Range(range),
        }
    }

    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        match self {
            Self::Constant(constant) | Self::OrUndef(constant) => Some(constant),
            _ => None,
        }
    }

    /// The range of a value whose type has ranges of `bits` bits.
    #[inline]
    pub fn range(self, module: &Module, bits: u32) -> IntRange {
        match self {
            Self::Range(range) => range,
            _ => self.as_constant().map_or(IntRange::full(bits), |constant| range_of_constant(module, constant, bits)),
        }
    }

    /// What is known of a value of type `ty` that may be either.
    pub fn join(self, other: Self, module: &Module, ty: Type) -> Self {
        let is = |constant: Constant, kind: ConstantKind<'_>| module.context.constant_kind(constant) == kind;
        match (self, other) {
            _ if self == other => self,
            (Self::Unreached, fact) | (fact, Self::Unreached) => fact,
            (Self::Varying, _) | (_, Self::Varying) => Self::Varying,
            (Self::Constant(poison), fact) | (fact, Self::Constant(poison)) if is(poison, ConstantKind::Poison) => fact,
            (Self::Constant(undef), fact) | (fact, Self::Constant(undef)) if is(undef, ConstantKind::Undef) => {
                fact.as_constant().map_or(Self::Varying, Self::OrUndef)
            }
            (Self::OrUndef(constant), fact) | (fact, Self::OrUndef(constant)) => {
                if fact.as_constant() == Some(constant) { Self::OrUndef(constant) } else { Self::Varying }
            }
            _ => range_bits(ty).map_or(Self::Varying, |bits| {
                Self::from_range(&module.context, ty, self.range(module, bits).union(other.range(module, bits)))
            }),
        }
    }
}

/// A fact that is being worked out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    pub fact: Fact,
    growth_steps: u8,
}

impl Cell {
    /// A cell with its first fact. One that `widens` counts a range as a step of growth.
    #[inline]
    pub fn first(fact: Fact, widens: bool) -> Self {
        Self { fact, growth_steps: u8::from(widens && matches!(fact, Fact::Range(_))) }
    }

    /// Takes in another possibility, and returns whether that changed the fact.
    #[inline]
    pub fn merge(&mut self, fact: Fact, module: &Module, ty: Type) -> bool {
        let merged: Fact = if self.fact == Fact::Unreached { fact } else { self.fact.join(fact, module, ty) };
        std::mem::replace(&mut self.fact, merged) != merged
    }

    /// As [`Self::merge`], for a value that may depend on itself. A range that keeps growing first jumps to the end of
    /// the non-negative numbers, where a loop counter stays, and then to everything.
    pub fn widen(&mut self, fact: Fact, module: &Module, ty: Type) -> bool {
        if !self.merge(fact, module, ty) {
            return false;
        }
        if let Fact::Range(range) = self.fact {
            self.growth_steps += 1;
            let greatest: u64 = IntRange::full(range.bits()).signed_bounds().1 as u64;
            self.fact = match self.growth_steps.cmp(&MAX_GROWTH_STEPS) {
                std::cmp::Ordering::Less => self.fact,
                std::cmp::Ordering::Equal if range.is_non_negative() => {
                    Fact::Range(IntRange::between(0, greatest, range.bits()))
                }
                _ => Fact::Varying,
            };
        }
        true
    }
}
