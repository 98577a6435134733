//! Call frame information: how to find the caller's registers at each instruction, as `.eh_frame` stores it.

use iced_x86::Register;
use ir_core::Symbol;
use smallvec::SmallVec;

use super::{Content, Expression, Label, Reach, Reference, Referent, Unit, push_unsigned};

/// A 32-bit distance from the field itself.
pub const RELATIVE_POINTER: u8 = gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
/// As [`RELATIVE_POINTER`], to a slot that holds the pointer.
pub const INDIRECT_POINTER: u8 = gimli::DW_EH_PE_indirect.0 | RELATIVE_POINTER;
/// The DWARF number of the return address.
const RETURN_ADDRESS: u8 = 16;
/// Saved registers are located in multiples of this.
const SLOT_BYTES: u32 = 8;

/// A change in how the frame is unwound. The canonical frame address (CFA) is `rsp` before the call to the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The CFA is this many bytes above the same register as before.
    CfaOffset(u32),
    /// The CFA is this many bytes above this register.
    Cfa(Register, u32),
    /// The CFA is as many bytes as before above this register.
    CfaRegister(Register),
    /// The caller's value of a register lies this many bytes below the CFA.
    Saved(Register, u32),
    /// A register holds the caller's value again.
    Restored(Register),
    RememberState,
    RestoreState,
    /// One byte of a rule that is encoded already.
    Escape(u8),
}

/// The unwind rules of one stretch of code.
#[derive(Clone, Debug)]
pub struct Frame {
    pub start: Label,
    pub end: Label,
    pub handler: Option<Handler>,
    /// The encoded rules.
    pub program: SmallVec<[u8; 32]>,
}

/// What deals with the exceptions that pass through a frame.
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    /// The symbol of a slot that holds the address of the personality routine.
    pub personality_slot: Symbol,
    pub table: Referent,
}

/// The DWARF number of a general or vector register, or of `rip`.
pub fn dwarf_number(register: Register) -> u8 {
    const GENERAL: [u8; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let number: usize = register.full_register().number();
    match register {
        Register::RIP => RETURN_ADDRESS,
        _ if register.is_gpr() => GENERAL.get(number).copied().unwrap_or(number as u8),
        _ => RETURN_ADDRESS + 1 + number as u8,
    }
}

/// Encodes rules, each with its offset from the start of the frame's code.
pub fn encode_rules(rules: impl Iterator<Item = (u64, Unwind)>, program: &mut Vec<u8>) {
    let mut position: u64 = 0;
    for (offset, rule) in rules {
        match offset - position {
            0 => {}
            step @ ..0x40 => program.push(gimli::DW_CFA_advance_loc.0 | step as u8),
            step @ ..0x100 => program.extend([gimli::DW_CFA_advance_loc1.0, step as u8]),
            step @ ..0x1_0000 => program.extend([gimli::DW_CFA_advance_loc2.0, step as u8, (step >> 8) as u8]),
            step => program.extend([gimli::DW_CFA_advance_loc4.0].into_iter().chain((step as u32).to_le_bytes())),
        }
        position = offset;
        encode_rule(rule, program);
    }
}

fn encode_rule(rule: Unwind, program: &mut Vec<u8>) {
    let mut put = |start: &[u8], number: Option<u32>| {
        program.extend_from_slice(start);
        number.inspect(|&number| push_unsigned(program, number.into()));
    };
    match rule {
        Unwind::CfaOffset(offset) => put(&[gimli::DW_CFA_def_cfa_offset.0], Some(offset)),
        Unwind::Cfa(register, offset) => put(&[gimli::DW_CFA_def_cfa.0, dwarf_number(register)], Some(offset)),
        Unwind::CfaRegister(register) => put(&[gimli::DW_CFA_def_cfa_register.0, dwarf_number(register)], None),
        Unwind::Saved(register, below) => {
            put(&[gimli::DW_CFA_offset.0 | dwarf_number(register)], Some(below / SLOT_BYTES));
        }
        Unwind::Restored(register) => put(&[gimli::DW_CFA_restore.0 | dwarf_number(register)], None),
        Unwind::RememberState => put(&[gimli::DW_CFA_remember_state.0], None),
        Unwind::RestoreState => put(&[gimli::DW_CFA_restore_state.0], None),
        Unwind::Escape(byte) => put(&[byte], None),
    }
}

/// Appends the entry (CIE) that all frames with this personality share.
pub fn write_common_entry(section: &mut Content, personality_slot: Option<Symbol>) {
    write_entry(section, |section| {
        section.number(4, 0);
        section.slice(if personality_slot.is_some() { b"\x01zPLR\0" } else { b"\x01zR\0" });
        section.unsigned(1);
        section.signed(-i64::from(SLOT_BYTES));
        section.slice(&[RETURN_ADDRESS]);
        match personality_slot {
            Some(slot) => {
                section.slice(&[7, INDIRECT_POINTER]);
                section.address(4, relative(Referent::Name(slot)));
                section.slice(&[RELATIVE_POINTER, RELATIVE_POINTER]);
            }
            None => section.slice(&[1, RELATIVE_POINTER]),
        }
        encode_rule(Unwind::Cfa(Register::RSP, SLOT_BYTES), &mut section.bytes);
        encode_rule(Unwind::Saved(Register::RIP, SLOT_BYTES), &mut section.bytes);
    });
}

/// Appends the entry (FDE) of one frame of `unit`, whose common entry is at `common`.
pub fn write_frame_entry(section: &mut Content, common: u64, unit: &Unit, frame: &Frame) {
    write_entry(section, |section| {
        section.number(4, section.size() - common);
        section.address(4, relative(Referent::Label(frame.start)));
        section.number(4, unit.offset_of(frame.end) - unit.offset_of(frame.start));
        section.slice(&[if frame.handler.is_some() { 4 } else { 0 }]);
        if let Some(handler) = frame.handler {
            section.address(4, relative(handler.table));
        }
        section.slice(&frame.program);
    });
}

/// Puts the length before what `body` writes, and pads it.
fn write_entry(section: &mut Content, body: impl FnOnce(&mut Content)) {
    section.number(4, 0);
    let start: usize = section.bytes.len();
    body(section);
    let end: usize = section.bytes.len().next_multiple_of(4);
    section.bytes.resize(end, gimli::DW_CFA_nop.0);
    section.bytes[start - 4..start].copy_from_slice(&((end - start) as u32).to_le_bytes());
}

fn relative(referent: Referent) -> Expression {
    Reference::new(referent, Reach::Relative).into()
}
