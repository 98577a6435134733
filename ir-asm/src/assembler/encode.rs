//! Encodes instructions with iced-x86, and notes the fields that wait for an address.

use iced_x86::{Code, ConstantOffsets, IcedError, Instruction, MemoryOperand, Mnemonic, OpKind, Register};
use ir_core::Global;
use object::elf;

use super::Assembler;
use crate::object::{Expression, Fixup, Line, Reach, Reference, Referent, Symbolic};

/// Instructions.
impl Assembler {
    /// Appends an instruction that refers to no address.
    #[inline]
    pub fn emit(&mut self, instruction: &Instruction) {
        if let Err(error) = self.encode(instruction) {
            encoding_failed(instruction, &error.to_string());
        }
        self.stream.content.list(|| Line::Instruction(*instruction, None));
    }

    /// Appends an instruction whose branch target, or else whose memory operand's displacement, is `reference`.
    pub fn emit_referring(&mut self, instruction: &Instruction, reference: Reference) {
        let operands: Symbolic = if instruction.op0_kind() == OpKind::NearBranch64 {
            Symbolic { immediate: Some(reference.into()), displacement: None }
        } else {
            Symbolic { displacement: Some(reference.into()), immediate: None }
        };
        if let Err(error) = self.try_emit(instruction, operands) {
            encoding_failed(instruction, &error);
        }
    }

    /// Appends an instruction, or says why it has no encoding.
    pub fn try_emit(&mut self, instruction: &Instruction, operands: Symbolic) -> Result<(), String> {
        self.encode_symbolic(*instruction, operands)?;
        self.stream.content.list(|| Line::Instruction(*instruction, Some(Box::new(operands))));
        Ok(())
    }

    /// Leaves the address of a thread-local variable in `rax`, and clobbers what a call does. The linker replaces this
    /// very sequence of bytes, padding prefixes included, when it knows a faster way.
    pub fn tls_address_call(&mut self, variable: Global) {
        let slot = MemoryOperand::with_base(Register::RIP);
        let load: Instruction = Instruction::with2(Code::Lea_r64_m, Register::RDI, slot).expect("the operands fit");
        let call: Instruction = Instruction::with_branch(Code::Call_rel32_64, 0).expect("the operand fits");
        self.stream.content.number(1, 0x66);
        self.emit_referring(&load, Reference::new(Referent::Global(variable), Reach::TlsGeneralDynamic));
        self.stream.content.number(2, 0x6666);
        self.stream.content.number(1, 0x48);
        self.emit_referring(&call, Reference::new(Referent::Name(self.tls_resolver), Reach::Plt));
    }

    /// Returns the instruction's length.
    #[inline]
    fn encode(&mut self, instruction: &Instruction) -> Result<usize, IcedError> {
        let bytes: &mut Vec<u8> = self.stream.content.filled();
        if matches!(instruction.code(), Code::Call_rel32_64 | Code::Call_rm64) && self.stream.index == 0 {
            self.exceptions.note_call(bytes.len() as u32);
        }
        self.encoder.set_buffer(std::mem::take(bytes));
        let length: Result<usize, IcedError> = self.encoder.encode(instruction, 0);
        *bytes = self.encoder.take_buffer();
        length
    }

    fn encode_symbolic(&mut self, mut instruction: Instruction, operands: Symbolic) -> Result<(), String> {
        if operands.displacement.is_some() {
            let is_narrow: bool = instruction.memory_base().is_gpr32() || instruction.memory_index().is_gpr32();
            instruction.set_memory_displ_size(if is_narrow { 4 } else { 8 });
        }
        let length: usize = self.encode(&instruction).map_err(|error| error.to_string())?;
        let fields: ConstantOffsets = self.encoder.get_constant_offsets();
        if let Some(value) = operands.displacement {
            let (start, size) = (fields.displacement_offset(), fields.displacement_size());
            let kind: u32 = match value.reference.reach {
                Reach::Absolute if size == 4 => elf::R_X86_64_32S,
                Reach::Got if value.reference.addend == 0 && is_relaxable(&instruction) => {
                    let bytes: &[u8] = &self.stream.content.bytes;
                    let has_rex: bool = start >= 3 && bytes[bytes.len() - length + start - 3] & 0xf0 == 0x40;
                    if has_rex { elf::R_X86_64_REX_GOTPCRELX } else { elf::R_X86_64_GOTPCRELX }
                }
                reach => relocation_type(reach, size)?,
            };
            self.add_fixup(length - start, size, kind, value);
        }
        if let Some(value) = operands.immediate {
            let (start, size) = (fields.immediate_offset(), fields.immediate_size());
            let kind: u32 = match value.reference.reach {
                Reach::Relative if size == 4 => elf::R_X86_64_PLT32,
                Reach::Absolute if instruction.op_kinds().any(|kind| kind == OpKind::Immediate32to64) => {
                    elf::R_X86_64_32S
                }
                reach => relocation_type(reach, size)?,
            };
            self.add_fixup(length - start, size, kind, value);
        }
        Ok(())
    }

    /// Notes a field that begins `from_end` bytes before the end of the last instruction.
    fn add_fixup(&mut self, from_end: usize, size: usize, kind: u32, mut value: Expression) {
        let content = &mut self.stream.content;
        let offset: usize = content.bytes.len() - from_end;
        content.bytes[offset..offset + size].fill(0);
        if value.reference.reach.is_relative() {
            value.reference.addend = value.reference.addend.wrapping_sub(from_end as i64);
        }
        content.fixups.push(Fixup { offset: offset as u32, size: size as u8, kind: kind as u8, value });
    }
}

fn relocation_type(reach: Reach, size: usize) -> Result<u32, String> {
    reach.relocation_type(size as u8).ok_or_else(|| format!("no relocation puts this address in {size} bytes"))
}

/// Whether the linker can rewrite an instruction that reads the global offset table to use the address itself.
fn is_relaxable(instruction: &Instruction) -> bool {
    use Code::*;
    matches!(instruction.mnemonic(), Mnemonic::Call | Mnemonic::Jmp)
        || matches!(instruction.code(), Mov_r64_rm64 | Add_r64_rm64 | Sub_r64_rm64 | Cmp_r64_rm64)
}

#[cold]
fn encoding_failed(instruction: &Instruction, why: &str) -> ! {
    panic!("`{instruction}` ({:?}) has no encoding: {why}", instruction.code())
}
