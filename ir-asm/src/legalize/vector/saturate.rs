//! Lanes that are clamped to a narrower type's range and then truncated, which the packing instructions do.

use iced_x86::Code::{self, *};
use ir_core::{Intrinsic, Type, Value, sign_extend};

use super::Lanes;
use crate::legalize::Legalizer;
use crate::legalize::shape::Shape;

/// The signed lanes of `source`, brought within two bounds.
#[derive(Clone, Copy)]
pub(in crate::legalize) struct Clamp {
    source: Value,
    least: i64,
    most: i64,
}

impl Legalizer<'_> {
    /// Remembers `result` if it is a minimum or maximum with a constant.
    pub(in crate::legalize) fn note_clamp(&mut self, result: Value, intrinsic: Intrinsic, arguments: &[Value]) {
        use Intrinsic::*;
        let (SMin | SMax | UMin, &[source, bound]) = (intrinsic, arguments) else { return };
        let is_packed: bool = self.shape(self.type_of(source)) == Shape::Packed;
        let number = || self.context.is_zero(bound).then_some(0).or_else(|| self.uniform_constant(bound));
        let Some(bound) = is_packed.then(number).flatten() else { return };
        let bound: i64 = sign_extend(bound, self.bits_of(source));
        let inner: Clamp =
            self.clamps.get(&source).copied().unwrap_or(Clamp { source, least: i64::MIN, most: i64::MAX });
        if (inner.least..=inner.most).contains(&bound) && (intrinsic != UMin || inner.least >= 0) {
            let clamp =
                if intrinsic == SMax { Clamp { least: bound, ..inner } } else { Clamp { most: bound, ..inner } };
            self.clamps.insert(result, clamp);
        }
    }

    /// `trunc (min (max x, least), most)`
    pub(super) fn pack_clamped(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let Clamp { source, least, most } = *self.clamps.get(&wide)?;
        let codes: &[Code] = match (self.bits_of(wide), self.element_bits(ty), least, most) {
            (32, 16, -32768, 32767) => &[Packssdw_xmm_xmmm128],
            (32, 8, -128, 127) => &[Packssdw_xmm_xmmm128, Packsswb_xmm_xmmm128],
            (32, 8, 0, 255) => &[Packssdw_xmm_xmmm128, Packuswb_xmm_xmmm128],
            (16, 8, -128, 127) => &[Packsswb_xmm_xmmm128],
            (16, 8, 0, 255) => &[Packuswb_xmm_xmmm128],
            _ => return None,
        };
        (self.shape(ty) == Shape::Packed).then_some(())?;
        let mut lanes: Lanes = self.lanes(source);
        for &code in codes {
            lanes = self.halved(&lanes, |legalizer, low, high| legalizer.sse(code, low, high.unwrap_or(low)));
        }
        Some(self.join(ty, &lanes.parts))
    }
}
