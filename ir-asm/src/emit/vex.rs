//! The VEX form of each SSE instruction, which a function with AVX uses instead. Its result has an operand of its own.
//!
//! iced-x86 names both forms alike, so the table is made from the names, when the first such function is emitted.

use std::sync::LazyLock;

use iced_x86::{Code, EncodingKind};
use ir_core::HashMap;

/// The VEX form of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Vex {
    pub code: Code,
    /// It has one more operand, for the value that the SSE form reads from its destination.
    pub is_three_address: bool,
}

/// The forms that take a register, and those that take memory.
static FORMS: LazyLock<HashMap<Code, [Option<Vex>; 2]>> = LazyLock::new(|| {
    let named = |kind: EncodingKind| {
        let codes = Code::values().filter(move |code| code.encoding() == kind);
        codes.map(|code| (format!("{code:?}").to_ascii_lowercase(), code)).filter(|(name, _)| name.contains("xmm"))
    };
    let vex: HashMap<String, Code> = named(EncodingKind::VEX).collect();
    let forms = |(name, code): (String, Code)| {
        let (mnemonic, operands) = name.split_once('_')?;
        let find = |extra: &str, operands: &str| {
            let code: Code = *vex.get(&format!("vex_v{mnemonic}_{extra}{operands}"))?;
            Some(Vex { code, is_three_address: !extra.is_empty() })
        };
        let general: Option<Vex> = find("", operands).or_else(|| find("xmm_", operands));
        Some((code, [general, general.or_else(|| find("", &operands.replace("xmmm", "m")))]))
    };
    named(EncodingKind::Legacy).filter_map(forms).collect()
});

/// The form whose operands are all registers, if there is one.
pub(super) fn on_registers(code: Code) -> Option<Vex> {
    FORMS.get(&code)?[0]
}

/// The form that has an operand in memory, if there is one.
pub(super) fn on_memory(code: Code) -> Option<Vex> {
    FORMS.get(&code)?[1]
}
