//! Call frame information: how to find the caller's registers at each instruction, as `.eh_frame` stores it.

use iced_x86::Register;
use ir_core::{Align, Context, Global, HashSet, Module, Offset, Symbol};
use object::elf;
use smallvec::SmallVec;

use super::{
    Content, Expression, Label, Reach, Reference, Referent, Section, Standard, SymbolProperty, Unit, push_unsigned,
    symbol_offset,
};

/// A 32-bit distance from the field itself.
pub const RELATIVE_POINTER: u8 = gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
/// As [`RELATIVE_POINTER`], to a slot that holds the pointer.
pub const INDIRECT_POINTER: u8 = gimli::DW_EH_PE_indirect.0 | RELATIVE_POINTER;
/// The DWARF number of the return address.
const RETURN_ADDRESS: u8 = 16;
const ENTRY_ALIGN: Align = Align::new(4).expect("a power of two");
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

/// A function's personality routine, and the name of the slot that holds its address.
pub fn personality_slot(module: &Module, function: Global) -> Option<(Global, Symbol)> {
    let (Some(Referent::Global(routine)), 0) = symbol_offset(module, module.function(function).personality?)? else {
        return None;
    };
    let name: &[u8] = module.context.bytes(module[routine].name?);
    Some((routine, module.context.symbol(&[b"DW.ref.", name].concat())))
}

/// Adds the entries (FDEs) of a unit's frames to it. Assembly text leaves that to the assembler.
pub fn add_frame_entries(context: &Context, unit: &mut Unit) {
    for frame in unit.frames.clone() {
        let mut entry = Content { bytes: Vec::with_capacity(24 + frame.program.len()), ..Content::default() };
        write_entry(&mut entry, |entry| {
            let common =
                Referent::Name(common_entry_name(context, frame.handler.map(|handler| handler.personality_slot)));
            let here = Referent::Label(unit.label_end_of(entry));
            entry.address(4, Expression::distance(common, here));
            entry.address(4, relative(Referent::Label(frame.start)));
            entry.number(4, unit.offset_of(frame.end) - unit.offset_of(frame.start));
            entry.slice(&[if frame.handler.is_some() { 4 } else { 0 }]);
            if let Some(handler) = frame.handler {
                entry.address(4, relative(handler.table));
            }
            entry.slice(&frame.program);
        });
        unit.push(Standard::FRAMES.section(context), ENTRY_ALIGN, entry);
    }
}

/// What the frames of `units` share: a slot for each personality routine and, unless `blank` has a listing, the
/// common entries (CIEs). It must come before them.
pub fn shared_unit(module: &Module, units: &[Unit], blank: &Content) -> Unit {
    let context: &Context = &module.context;
    let mut shared = Unit::new(None, Offset::NONE);
    let mut seen: HashSet<Option<Symbol>> = HashSet::default();
    for unit in units {
        for slot in unit.frames.iter().map(|frame| frame.handler.map(|handler| handler.personality_slot)) {
            if !seen.insert(slot) {
                continue;
            }
            if let Some((routine, name)) = slot.and(unit.owner).and_then(|owner| personality_slot(module, owner)) {
                add_personality_slot(context, &mut shared, blank.blank(), routine, name);
            }
            if blank.listing.is_none() {
                let mut entry = Content::default();
                shared.name_end_of(&mut entry, common_entry_name(context, slot));
                write_common_entry(&mut entry, slot);
                shared.push(Standard::FRAMES.section(context), ENTRY_ALIGN, entry);
            }
        }
    }
    shared
}

fn common_entry_name(context: &Context, personality_slot: Option<Symbol>) -> Symbol {
    const PREFIX: &[u8] = b".Lcommon_frame_entry.";
    match personality_slot {
        Some(slot) => context.symbol(&[PREFIX, context.bytes(slot)].concat()),
        None => context.symbol(PREFIX),
    }
}

/// Every compiler gives the slot this name and group, so that a program has only one.
fn add_personality_slot(context: &Context, unit: &mut Unit, mut slot: Content, routine: Global, name: Symbol) {
    use SymbolProperty::{Binding, Kind, Size, Visibility};
    let properties = [Visibility(elf::STV_HIDDEN), Binding(elf::STB_WEAK), Kind(elf::STT_OBJECT), Size(8)];
    unit.symbols.extend(properties.map(|property| (name, property)));
    unit.name_end_of(&mut slot, name);
    slot.address(8, Expression::address(Referent::Global(routine)));
    let section = Section { group: Some(name), ..Standard::DATA.with_suffix(context, context.bytes(name)) };
    unit.push(section, Align::at_least(8), slot);
}

fn write_common_entry(entry: &mut Content, personality_slot: Option<Symbol>) {
    write_entry(entry, |entry| {
        entry.number(4, 0);
        entry.slice(if personality_slot.is_some() { b"\x01zPLR\0" } else { b"\x01zR\0" });
        entry.unsigned(1);
        entry.signed(-i64::from(SLOT_BYTES));
        entry.slice(&[RETURN_ADDRESS]);
        match personality_slot {
            Some(slot) => {
                entry.slice(&[7, INDIRECT_POINTER]);
                entry.address(4, relative(Referent::Name(slot)));
                entry.slice(&[RELATIVE_POINTER, RELATIVE_POINTER]);
            }
            None => entry.slice(&[1, RELATIVE_POINTER]),
        }
        encode_rule(Unwind::Cfa(Register::RSP, SLOT_BYTES), &mut entry.bytes);
        encode_rule(Unwind::Saved(Register::RIP, SLOT_BYTES), &mut entry.bytes);
    });
}

/// Puts the length before what `body` writes, and pads it: a gap between entries would end the section.
fn write_entry(entry: &mut Content, body: impl FnOnce(&mut Content)) {
    entry.number(4, 0);
    body(entry);
    let end: usize = entry.bytes.len().next_multiple_of(ENTRY_ALIGN.bytes() as usize);
    entry.bytes.resize(end, gimli::DW_CFA_nop.0);
    entry.bytes[..4].copy_from_slice(&(end as u32 - 4).to_le_bytes());
}

fn relative(referent: Referent) -> Expression {
    Reference::new(referent, Reach::Relative).into()
}
