//! Calls of inline assembly, and `callbr`.
//!
//! The text is one call whose operands have fixed places. It is assembled when the code is emitted, since only then are
//! the frame's offsets and the targets' labels known.

mod constraint;
mod places;

use iced_x86::{Code, Register};
use ir_core::{AttrKind, Block, ConstantKind, EntityRef, InlineAsm, Inst, Op, Type, Value};

use super::Selector;
use super::call::RegisterMove;
use crate::abi::bank_of;
use crate::inline_asm::{Argument, sized_register};
use crate::mir::x86::{Encoding, Special};
use crate::mir::{Address, Assembly, AssemblyOperand, Bank, CallId, CallInfo, Callee, Kind, Reg, RegSet, Size};

use places::{Operand, Place};

/// How often a `callbr` is taken to go to each of its indirect targets.
const INDIRECT_SHARE: f32 = 0.25;
/// Holds any value that has a register.
const SLOT_BYTES: u64 = 16;

/// A call of inline assembly whose inputs are in place.
struct Prepared<'a> {
    call: CallId,
    operands: Vec<Operand<'a>>,
    /// By operand, the slot of one that is in memory only for the text's sake.
    slots: Vec<Option<Address>>,
    /// How many inputs the text leaves on the x87 stack, below its outputs.
    left_on_stack: usize,
}

impl<'a> Selector<'a> {
    /// The inline assembly that an instruction calls.
    pub(super) fn called_assembly(&self, inst: Inst) -> Option<&'a InlineAsm> {
        match self.context.constant_kind(self.body.callee(inst)?.as_constant()?) {
            ConstantKind::InlineAsm(asm) => Some(asm),
            _ => None,
        }
    }

    pub(super) fn select_assembly(&mut self, inst: Inst, asm: &'a InlineAsm) {
        if let Some(prepared) = self.prepare_assembly(inst, asm) {
            self.push_bare(Kind::Call(prepared.call));
            self.take_outputs(inst, &prepared);
        }
    }

    /// Each way out gets a block of its own, which takes the outputs.
    pub(super) fn select_call_branch(&mut self, inst: Inst) {
        let Some(asm) = self.called_assembly(inst) else {
            self.refuse("a `callbr` of anything but inline assembly");
            return;
        };
        let Some(prepared) = self.prepare_assembly(inst, asm) else { return };
        let targets: &[Block] = self.body.targets(inst);
        let ways: Vec<Block> =
            (0..targets.len()).map(|index| self.new_block(if index == 0 { 1.0 } else { INDIRECT_SHARE })).collect();
        // The phis that come next may be the only users of the result.
        let inputs: Vec<Value> =
            targets.iter().flat_map(|&target| self.phi_inputs(target)).map(|input| input.value).collect();
        for value in inputs {
            let is_result = |source: Inst| source == inst || self.body[source].op == Op::ExtractValue;
            if self.without_aliases(value).as_inst().is_some_and(is_result) {
                self.reg(value);
            }
        }
        let list = self.out.target_lists.push(ways.clone());
        self.push_bare(Kind::CallBranch(prepared.call, list));
        for (&target, way) in targets.iter().zip(ways) {
            self.label(way);
            self.take_outputs(inst, &prepared);
            self.go_to(target);
        }
    }

    fn prepare_assembly(&mut self, inst: Inst, asm: &'a InlineAsm) -> Option<Prepared<'a>> {
        let (constraints, mut operands) =
            self.place_operands(inst, self.context.bytes(asm.constraints)).map_err(|what| self.refuse(what)).ok()?;
        self.fill_tied_memory(&mut operands);
        let slots: Vec<Option<Address>> = operands.iter().map(|operand| self.spill_for_text(operand)).collect();
        let pushed: Vec<u32> = self.push_stack_inputs(&operands);
        self.fill_masks(&operands);
        let reads: RegSet = self.fill_operand_registers(&operands);
        for (reg, input) in wide_registers(&operands) {
            (1..).zip(input.upper_lanes).for_each(|(lane, &value)| self.fill_lane(reg, lane, value));
        }
        self.out.frame.returns_twice |= self.call_attrs(inst).has(AttrKind::ReturnsTwice);

        let written = operands.iter().filter(|operand| operand.is_output()).filter_map(|output| match output.place {
            Place::Register(reg) => Some(reg),
            _ => None,
        });
        let clobbers: RegSet =
            written.fold(constraints.clobbers, |set, reg| set | reg.into()) & !RegSet::from(Reg::RSP);
        let is_replaced = |depth: u32| {
            operands.iter().any(|input| input.place == Place::Stack(depth) && input.constraint.tie.is_some())
        };
        let left_on_stack: usize =
            pushed.into_iter().filter(|&depth| !is_replaced(depth) && constraints.popped & 1 << depth == 0).count();

        // The text may push or call, so it gets an aligned stack with nothing below the pointer.
        self.out.frame.makes_calls |= !self.context.bytes(asm.text).is_empty();
        let assembly = Assembly {
            asm: *asm,
            operands: operands
                .iter()
                .zip(&slots)
                .map(|(operand, &slot)| self.operand_for_text(operand, slot))
                .collect(),
            unique: (self.input.function.index() as u64) << 24 | self.out.assemblies.len() as u64,
            offset: self.body.notes(inst).offset,
        };
        let callee = Callee::Assembly(self.out.assemblies.push(assembly));
        let call: CallId = self.out.calls.push(CallInfo::new(callee, reads, clobbers));
        Some(Prepared { call, operands, slots, left_on_stack })
    }

    /// Stores each input that is tied to an output in memory there, and makes it stand for that memory.
    fn fill_tied_memory(&mut self, operands: &mut [Operand<'a>]) {
        for index in 0..operands.len() {
            let input: Operand<'a> = operands[index];
            let (Place::Memory(_), Some(tie), Some(value)) = (input.place, input.constraint.tie, input.argument) else {
                continue;
            };
            let Some(pointer) = operands[tie].argument else { continue };
            operands[index] = operands[tie];
            let to: Address = self.address(pointer);
            if !input.constraint.is_indirect {
                let lanes = (0..).step_by(16).zip(std::iter::once(&value).chain(input.upper_lanes));
                lanes.for_each(|(offset, &lane)| self.store_value(to.plus(offset), lane));
            } else if value != pointer {
                let from: Address = self.address(value);
                self.copy_memory(to, from, self.context.size_of(input.ty).unwrap_or(0));
            }
        }
    }

    /// Moves inputs into mask registers, by way of memory. No other code touches those.
    fn fill_masks(&mut self, operands: &[Operand<'_>]) {
        let inputs = operands.iter().filter(|operand| operand.is_input());
        let filled = inputs.filter_map(|input| match input.place {
            Place::Untracked(mask) => Some((mask, input.ty, self.input_in_slot(input))),
            _ => None,
        });
        for (mask, ty, slot) in filled.collect::<Vec<(Register, Type, Address)>>() {
            let load: Encoding = Encoding::of(mask_transfers(ty)[0]).special(Special::Mask);
            self.effect(load, Reg::NONE, slot, mask.number() as i32);
        }
    }

    /// The slot that now holds an output's mask register.
    fn save_mask(&mut self, mask: Register, ty: Type) -> Address {
        let slot: Address = self.scratch_slot(SLOT_BYTES);
        let store: Encoding = Encoding::of(mask_transfers(ty)[1]).reversed().special(Special::Mask);
        self.effect(store, Reg::NONE, slot, mask.number() as i32);
        slot
    }

    /// Gives a slot to a value that the text wants in memory.
    fn spill_for_text(&mut self, operand: &Operand<'_>) -> Option<Address> {
        if operand.place != Place::Memory(None) || operand.constraint.is_indirect || operand.constraint.is_address {
            return None;
        }
        let slot: Address = self.scratch_slot(SLOT_BYTES);
        operand.argument.inspect(|&value| self.store_value(slot, value));
        Some(slot)
    }

    /// Returns the depths that have been filled.
    fn push_stack_inputs(&mut self, operands: &[Operand<'_>]) -> Vec<u32> {
        let inputs: Vec<(u32, Operand<'_>)> = self.stack_operands(operands.iter().filter(|operand| operand.is_input()));
        // Everything is loaded first, since making a constant's address may take a call.
        let slots: Vec<Address> = inputs.iter().map(|(_, input)| self.input_in_slot(input)).collect();
        for ((_, input), slot) in inputs.iter().zip(slots).rev() {
            self.x87_memory(x87_transfers(input.ty)[0], slot);
        }
        inputs.into_iter().map(|(depth, _)| depth).collect()
    }

    /// Those of `operands` that are on the x87 stack, from the top down.
    fn stack_operands<'o>(&mut self, operands: impl Iterator<Item = &'o Operand<'o>>) -> Vec<(u32, Operand<'o>)> {
        let with_depth = |operand: &Operand<'o>| {
            if let Place::Stack(depth) = operand.place { Some((depth, *operand)) } else { None }
        };
        let mut found: Vec<(u32, Operand<'o>)> = operands.filter_map(with_depth).collect();
        found.sort_by_key(|entry| entry.0);
        if !found.iter().map(|entry| entry.0).eq(0..found.len() as u32) {
            self.refuse("inline assembly whose operands leave a gap in the x87 stack");
        }
        found
    }

    fn input_in_slot(&mut self, input: &Operand<'_>) -> Address {
        let (slot, value): (Address, Reg) = (self.scratch_slot(SLOT_BYTES), self.input_value(input));
        self.store(input.ty, slot, value);
        slot
    }

    fn input_value(&mut self, input: &Operand<'_>) -> Reg {
        let argument: Value = input.argument.expect("an input has an argument");
        if !input.constraint.is_indirect {
            return self.reg(argument);
        }
        let address: Address = self.address(argument);
        self.load(input.ty, address)
    }

    /// Returns the registers that the text reads.
    fn fill_operand_registers(&mut self, operands: &[Operand<'_>]) -> RegSet {
        let (mut moves, mut computed): (Vec<RegisterMove>, Vec<(Reg, Reg)>) = (Vec::new(), Vec::new());
        for operand in operands {
            match (operand.place, operand.argument) {
                (Place::Memory(Some(reg)), Some(pointer)) => moves.push((reg, pointer, None)),
                // The stack pointer has no other value than its own.
                (Place::Register(Reg::RSP), _) => {}
                (Place::Register(reg), Some(value)) if operand.is_input() => {
                    if operand.constraint.is_indirect || bank_of(operand.ty) != reg.physical_bank() {
                        let value: Reg = self.input_value(operand);
                        computed.push((reg, self.in_bank(value, operand.ty, reg.physical_bank())));
                    } else {
                        moves.push((reg, value, None));
                    }
                }
                _ => {}
            }
        }
        self.first_fresh = self.out.banks.len();
        let filled: RegSet = self.fill_registers(&moves);
        computed.into_iter().fold(filled, |filled, (reg, value)| {
            self.copy(reg, value, Size::B64);
            filled | reg.into()
        })
    }

    /// The bits of a value of type `ty`, in a register of `bank`.
    fn in_bank(&mut self, value: Reg, ty: Type, bank: Bank) -> Reg {
        if bank_of(ty) == bank {
            return value;
        }
        let slot: Address = self.scratch_slot(SLOT_BYTES);
        self.store(ty, slot, value);
        self.load(word_of(bank), slot)
    }

    fn operand_for_text(&mut self, operand: &Operand<'_>, slot: Option<Address>) -> AssemblyOperand {
        AssemblyOperand::Known(match operand.place {
            Place::Register(reg) if operand.lanes > 1 => {
                Argument::Register((if operand.lanes == 2 { Register::YMM0 } else { Register::ZMM0 }) + reg.number())
            }
            Place::Register(reg) => Argument::Register(self.register_for_text(reg, operand.ty)),
            Place::Memory(Some(base)) => Argument::Memory(self.register_for_text(base, Type::PTR), 0),
            Place::Memory(None) => match slot.or_else(|| self.frame_address(operand.argument?.as_inst()?)) {
                Some(address) => return AssemblyOperand::InFrame(address),
                None => {
                    let symbol = operand.argument.and_then(|pointer| self.near_symbol(pointer));
                    let (referent, offset) = symbol.expect("any other pointer has a register");
                    Argument::NearMemory(referent, offset)
                }
            },
            Place::Untracked(register) => Argument::Register(register),
            Place::Stack(depth) => Argument::Register(Register::ST0 + depth),
            Place::Number(number) => Argument::Number(number),
            Place::Symbol(referent, offset) => Argument::Address(referent, offset),
            Place::Flags(_) => Argument::Condition,
            Place::Target(index) => return AssemblyOperand::Target(index),
        })
    }

    fn register_for_text(&mut self, reg: Reg, ty: Type) -> Register {
        if reg.physical_bank() == Bank::Xmm {
            return Register::XMM0 + reg.number();
        }
        let bytes: u64 = self.context.store_size_of(ty).unwrap_or(0);
        sized_register(Register::RAX + reg.number(), bytes as usize).unwrap_or_else(|| {
            self.refuse(format!("inline assembly that has {bytes} bytes in an integer register"));
            Register::RAX
        })
    }

    fn take_outputs(&mut self, inst: Inst, prepared: &Prepared<'_>) {
        let is_wanted =
            |output: &Operand<'_>| output.result.is_none_or(|index| self.needed_result(inst, index).is_some());
        let outputs: Vec<(&Operand<'_>, Option<Address>)> = prepared
            .operands
            .iter()
            .zip(prepared.slots.iter().copied())
            .filter(|(operand, _)| operand.is_output() && is_wanted(operand))
            .collect();
        // The registers and the flags are read before any other code can change them.
        let mut raw = Vec::with_capacity(outputs.len());
        raw.extend(outputs.iter().map(|(output, _)| match output.place {
            Place::Register(reg) => self.copy_of(reg, Size::B64),
            Place::Flags(condition) => self.flag(condition),
            Place::Untracked(mask) => {
                let slot: Address = self.save_mask(mask, output.ty);
                self.load(output.ty, slot)
            }
            _ => Reg::NONE,
        }));
        let upper_lanes = self.take_upper_lanes(&prepared.operands);
        let popped: Vec<Address> = self.pop_stack_outputs(prepared);
        for ((output, slot), raw) in outputs.into_iter().zip(raw) {
            let value: Reg = match (output.place, slot) {
                (Place::Register(reg), _) if reg.physical_bank() != bank_of(output.ty) => {
                    self.in_bank(raw, word_of(reg.physical_bank()), bank_of(output.ty))
                }
                (Place::Register(_) | Place::Untracked(_), _) => raw,
                (Place::Flags(_), _) => self.load_int(Size::B8, raw),
                (Place::Stack(depth), _) if let Some(&slot) = popped.get(depth as usize) => self.load(output.ty, slot),
                (_, Some(slot)) => self.load(output.ty, slot),
                _ => continue,
            };
            self.deliver(inst, output, 0, value);
        }
        upper_lanes.into_iter().for_each(|(output, lane, value)| self.deliver(inst, output, lane, value));
    }

    /// Gives each upper lane of the outputs in wide registers: its output, its number, and the register that now has
    /// it.
    fn take_upper_lanes<'o>(&mut self, operands: &'o [Operand<'o>]) -> Vec<(&'o Operand<'o>, u8, Reg)> {
        let outputs = wide_registers(operands).filter(|(_, operand)| operand.is_output());
        let lanes = outputs.flat_map(|(reg, output)| (1..output.lanes).map(move |lane| (output, lane, reg)));
        let taken = lanes.map(|(output, lane, reg)| (output, lane, self.extract_lane(reg, lane))).collect();
        if wide_registers(operands).next().is_some() {
            self.clear_upper_lanes();
        }
        taken
    }

    /// Empties the x87 stack, and returns the slots of the outputs by their depth.
    fn pop_stack_outputs(&mut self, prepared: &Prepared<'_>) -> Vec<Address> {
        let outputs: Vec<(u32, Operand<'_>)> =
            self.stack_operands(prepared.operands.iter().filter(|operand| operand.is_output()));
        let pop = |(_, output): (u32, Operand<'_>)| {
            let slot: Address = self.scratch_slot(SLOT_BYTES);
            self.x87_memory(x87_transfers(output.ty)[1], slot);
            slot
        };
        let slots: Vec<Address> = outputs.into_iter().map(pop).collect();
        (0..prepared.left_on_stack).for_each(|_| self.discard_x87());
        slots
    }

    /// Makes a value one lane of the call's result, or stores it where the call's argument points.
    fn deliver(&mut self, inst: Inst, output: &Operand<'_>, lane: u8, value: Reg) {
        let value: Reg = if output.ty == Type::I1 { self.low_bit(value) } else { value };
        if let Some(index) = output.result {
            self.set_result(inst, index + u32::from(lane), value, output.ty);
        } else if let Some(pointer) = output.argument {
            let address: Address = self.address(pointer);
            self.store(output.ty, address.plus(16 * i32::from(lane)), value);
        }
    }
}

/// The operands that are in `ymm` or `zmm` registers, with those.
fn wide_registers<'o>(operands: &'o [Operand<'o>]) -> impl Iterator<Item = (Reg, &'o Operand<'o>)> {
    operands.iter().filter_map(|operand| match operand.place {
        Place::Register(reg) if operand.lanes > 1 => Some((reg, operand)),
        _ => None,
    })
}

/// The type of 64 bits that a bank holds.
fn word_of(bank: Bank) -> Type {
    if bank == Bank::Int { Type::I64 } else { Type::DOUBLE }
}

/// The instructions that load a mask register from an integer of this type in memory, and that store one there.
fn mask_transfers(ty: Type) -> [Code; 2] {
    match ty {
        Type::I64 => [Code::VEX_Kmovq_kr_km64, Code::VEX_Kmovq_m64_kr],
        Type::I32 => [Code::VEX_Kmovd_kr_km32, Code::VEX_Kmovd_m32_kr],
        _ => [Code::VEX_Kmovw_kr_km16, Code::VEX_Kmovw_m16_kr],
    }
}

/// The instructions that push a float of this type from memory, and that pop one to there.
fn x87_transfers(ty: Type) -> [Code; 2] {
    match ty {
        Type::FLOAT => [Code::Fld_m32fp, Code::Fstp_m32fp],
        Type::DOUBLE => [Code::Fld_m64fp, Code::Fstp_m64fp],
        _ => [Code::Fld_m80fp, Code::Fstp_m80fp],
    }
}
