//! The upper lanes of `ymm` and `zmm` registers, which hold values only on their way into or out of a call.
//!
//! Nothing else writes such a register until the call, so the allocator need not know of them.

use iced_x86::Code;
use ir_core::Value;

use super::Selector;
use crate::abi::Place;
use crate::mir::x86::{Encoding, Special};
use crate::mir::{Kind, Reg, Rm};

impl Selector<'_> {
    /// Puts a value into an upper lane of a physical register. The lanes below must have been filled.
    pub(super) fn fill_lane(&mut self, reg: Reg, lane: u8, value: Value) {
        let code: Code = match lane {
            1 => Code::VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
            _ => Code::EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8,
        };
        let (encoding, value) = (Encoding::of(code).register_only().special(Special::Lane), self.reg(value));
        self.push(Kind::Plain(encoding, lane.into()), reg, reg, value.into());
    }

    /// Puts those values whose places are upper lanes there.
    pub(super) fn fill_lanes<'v>(&mut self, values: impl Iterator<Item = (&'v Value, &'v Place)>) {
        for (&value, &place) in values {
            if let Place::Lane(reg, lane) = place {
                self.fill_lane(reg, lane, value);
            }
        }
    }

    /// Takes an upper lane out of a physical register.
    pub(super) fn extract_lane(&mut self, reg: Reg, lane: u8) -> Reg {
        let code: Code = match lane {
            1 => Code::VEX_Vextractf128_xmmm128_ymm_imm8,
            _ => Code::EVEX_Vextractf32x4_xmmm128_k1z_zmm_imm8,
        };
        self.xmm(Encoding::of(code).special(Special::Lane), reg, Rm::None, lane.into())
    }

    /// Clears the upper lanes of all registers. SSE instructions are slow on many processors until that is done.
    pub(super) fn clear_upper_lanes(&mut self) {
        self.effect(Encoding::of(Code::VEX_Vzeroupper), Reg::NONE, Rm::None, 0);
    }
}
