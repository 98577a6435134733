//! Finds the encoding of an instruction: tries its operands in each form that iced-x86 has for the mnemonic, lets the
//! encoder judge, and takes the shortest.

use iced_x86::{
    Code, CpuidFeature, Encoder, EncodingKind, Instruction, MemorySize, Mnemonic, OpCodeInfo,
    OpCodeOperandKind as Slot, OpKind, Register,
};
use smallvec::{SmallVec, smallvec};

use super::Fault;
use super::expression::Value;
use super::mnemonic::{Meaning, STRING_OPERATIONS, meanings};
use super::operand::{Decorations, Memory, Operand, Operands};
use crate::Syntax;
use crate::object::{Reach, Symbolic};

/// An instruction as it was written.
pub struct Written<'a> {
    /// In lower case.
    pub name: &'a str,
    pub syntax: Syntax,
    pub operands: Operands,
    pub decorations: Decorations,
    /// What `{vex}` or `{evex}` has asked for.
    pub encoding: Option<EncodingKind>,
}

/// One way to encode it.
#[derive(Clone, Copy)]
pub struct Match {
    pub instruction: Instruction,
    pub symbolic: Symbolic,
    length: usize,
}

impl Written<'_> {
    pub fn best_match(&self) -> Result<Match, Fault> {
        let meanings = meanings(&self.sized_name(), self.syntax);
        if meanings.is_empty() {
            return Err(format!("`{}` is not an instruction", self.name));
        }
        let mut encoder = Encoder::new(64);
        for meaning in meanings.into_iter().map(|meaning| self.undo_reversal(meaning)) {
            for operands in self.readings(meaning) {
                let matches: Vec<Match> = meaning
                    .forms
                    .iter()
                    .filter_map(|&code| self.try_form(code, meaning, &operands, &mut encoder))
                    .collect();
                if !matches.is_empty() {
                    return choose(matches);
                }
            }
        }
        Err(format!("no form of `{}` takes these operands", self.name))
    }

    /// The name, with the size that a string operation may have left to its operands.
    fn sized_name(&self) -> String {
        let size = |operand: &Operand| match operand {
            Operand::Register(register) if *register != Register::DX => Some(register.size()),
            Operand::Memory(memory) => memory.size,
            _ => None,
        };
        let suffix: &str = match self.operands.iter().find_map(size).filter(|_| STRING_OPERATIONS.contains(&self.name))
        {
            Some(1) => "b",
            Some(2) => "w",
            Some(4) => "d",
            Some(8) => "q",
            _ => "",
        };
        format!("{}{suffix}", self.name)
    }

    /// AT&T syntax exchanges the names of the plain and the reversed operation when the result is not in `st(0)`.
    fn undo_reversal(&self, meaning: Meaning) -> Meaning {
        use Mnemonic::*;
        let is_into_other: bool = matches!(self.operands[..], [Operand::Register(to), _] if to != Register::ST0);
        let other: &str = match meaning.mnemonic() {
            _ if self.syntax == Syntax::Intel => return meaning,
            Fsubp => "fsubrp",
            Fsubrp => "fsubp",
            Fdivp => "fdivrp",
            Fdivrp => "fdivp",
            Fsub if is_into_other => "fsubr",
            Fsubr if is_into_other => "fsub",
            Fdiv if is_into_other => "fdivr",
            Fdivr if is_into_other => "fdiv",
            _ => return meaning,
        };
        Meaning::of(other).unwrap_or(meaning)
    }

    /// The operands as written, and then with those added or dropped that assemblers leave optional.
    fn readings(&self, meaning: Meaning) -> SmallVec<[Operands; 2]> {
        use Mnemonic::*;
        let mut given: Operands = self.operands.clone();
        if meaning.mnemonic() == Enter && self.syntax == Syntax::Att {
            given.reverse();
        }
        given.extend(meaning.immediate.map(|number| Operand::Immediate(Value::number(number))));
        let (top, second) = (Operand::Register(Register::ST0), Operand::Register(Register::ST1));
        let is_x87: bool = self.name.starts_with('f');
        let others: Vec<Vec<Operand>> = match (meaning.mnemonic(), &given[..]) {
            (Xchg | Test, [a, b]) => vec![vec![b.clone(), a.clone()]],
            (Shl | Shr | Sar | Rol | Ror | Rcl | Rcr, [a]) => {
                vec![vec![a.clone(), Operand::Immediate(Value::number(1))]]
            }
            (Shld | Shrd, [a, b]) => vec![vec![a.clone(), b.clone(), Operand::Register(Register::CL)]],
            (Imul, [a, b @ Operand::Immediate(_)]) => vec![vec![a.clone(), a.clone(), b.clone()]],
            (Blendvps | Blendvpd | Pblendvb | Sha256rnds2, [a, b, Operand::Register(Register::XMM0)]) => {
                vec![vec![a.clone(), b.clone()]]
            }
            (Fnstsw | Fstsw, []) => vec![vec![Operand::Register(Register::AX)]],
            (Fadd | Fmul | Fsub | Fsubr | Fdiv | Fdivr, []) => vec![],
            (_, []) if is_x87 => vec![vec![top.clone(), second.clone()], vec![second, top]],
            (_, [a @ Operand::Register(_)]) if is_x87 => vec![vec![top.clone(), a.clone()], vec![a.clone(), top]],
            (_, [_, ..])
                if meaning.forms[0].is_string_instruction() && given.iter().all(is_implied_by_string_operation) =>
            {
                vec![vec![]]
            }
            _ => vec![],
        };
        let mut all: SmallVec<[Operands; 2]> = smallvec![given];
        all.extend(others.into_iter().map(Operands::from_vec));
        all
    }

    fn try_form(&self, code: Code, meaning: Meaning, operands: &[Operand], encoder: &mut Encoder) -> Option<Match> {
        let form: &OpCodeInfo = code.op_code();
        if !self.allows(form) {
            return None;
        }
        let mut found = Match { instruction: Instruction::default(), symbolic: Symbolic::default(), length: 0 };
        found.instruction.set_code(code);
        let mut rest = operands.iter();
        for (index, &slot) in (0..).zip(form.op_kinds()) {
            if found.set_implied(index, slot).is_none() {
                found.set_operand(index, slot, rest.next()?)?;
            }
        }
        if rest.next().is_some() || !self.has_sizes(&found.instruction, meaning, operands) {
            return None;
        }
        self.decorate(&mut found.instruction)?;
        found.length = encoder.encode(&found.instruction, 0).ok()?;
        // That encoding is `nop`, which would leave the upper half of `rax` alone.
        (code != Code::Xchg_r32_EAX || found.instruction.op0_register() != Register::EAX).then_some(found)
    }

    fn allows(&self, form: &OpCodeInfo) -> bool {
        let has_wide_field: bool = form.op_kinds().iter().any(|slot| matches!(slot, Slot::imm64 | Slot::mem_offs));
        let is_far: bool =
            matches!(form.memory_size(), MemorySize::SegPtr16 | MemorySize::SegPtr32 | MemorySize::SegPtr64)
                && matches!(form.mnemonic(), Mnemonic::Call | Mnemonic::Jmp);
        form.is_instruction()
            && form.mode64()
            && !is_far
            && self.encoding.is_none_or(|encoding| form.encoding() == encoding)
            && if self.name.starts_with("movabs") { has_wide_field } else { !form.op_kinds().contains(&Slot::mem_offs) }
    }

    /// Whether an instruction has the sizes that the suffix or the operands have named.
    fn has_sizes(&self, instruction: &Instruction, meaning: Meaning, operands: &[Operand]) -> bool {
        let form: &OpCodeInfo = instruction.op_code();
        let memory_size: usize =
            if self.decorations.broadcast.is_some() { form.broadcast_memory_size() } else { form.memory_size() }.size();
        let written_size: Option<usize> =
            operands.iter().find_map(|operand| if let Operand::Memory(memory) = operand { memory.size } else { None });
        let first_register = (0..).zip(form.op_kinds()).find_map(|(index, slot)| {
            let register: Register = instruction.op_register(index);
            (register.is_gpr() && !matches!(slot, Slot::dx | Slot::cl)).then(|| register.size())
        });
        let size: usize = match form.operand_size() {
            0 => first_register.unwrap_or(memory_size),
            bits => bits as usize / 8,
        };
        written_size.is_none_or(|written| written == memory_size || memory_size == 0)
            && meaning.source_size.is_none_or(|source| source == memory_size)
            && meaning.size.is_none_or(|named| named == size || size == 0)
    }

    fn decorate(&self, instruction: &mut Instruction) -> Option<()> {
        let Decorations { mask, zeroes, broadcast, rounding, suppresses_exceptions } = self.decorations;
        let form: &OpCodeInfo = instruction.op_code();
        let is_decorated: bool =
            mask != Register::None || zeroes || suppresses_exceptions || rounding != Default::default();
        let fills_vector =
            |count: usize| count.checked_mul(form.broadcast_memory_size().size()) == Some(form.memory_size().size());
        if (is_decorated && form.encoding() != EncodingKind::EVEX) || !broadcast.is_none_or(fills_vector) {
            return None;
        }
        instruction.set_op_mask(mask);
        instruction.set_zeroing_masking(zeroes);
        instruction.set_is_broadcast(broadcast.is_some());
        instruction.set_rounding_control(rounding);
        instruction.set_suppress_all_exceptions(suppresses_exceptions);
        Some(())
    }
}

fn is_implied_by_string_operation(operand: &Operand) -> bool {
    match operand {
        Operand::Register(register) => matches!(register.full_register(), Register::RAX | Register::RDX),
        Operand::Memory(memory) => {
            matches!(memory.base, Register::RSI | Register::RDI | Register::DX)
                && !matches!(memory.segment, Register::FS | Register::GS)
        }
        Operand::Immediate(_) | Operand::Bare(_) => false,
    }
}

/// The best of several encodings, provided that they all do the same.
fn choose(mut matches: Vec<Match>) -> Result<Match, Fault> {
    use Mnemonic::*;
    let memory_size = |found: &Match| {
        found.instruction.op_kinds().any(|kind| kind == OpKind::Memory).then(|| found.instruction.memory_size().size())
    };
    let mut prefer = |is_preferred: &dyn Fn(&Match) -> bool| {
        if matches.iter().any(is_preferred) {
            matches.retain(is_preferred);
        }
    };
    prefer(&|found| found.instruction.op_code().operand_size() != 16);
    prefer(&|found| {
        matches!(found.instruction.mnemonic(), Bt | Bts | Btr | Btc | Nop | Cvtsi2ss | Cvtsi2sd)
            && memory_size(found) == Some(4)
    });
    // An address needs all the room there is, short of the 64 bits that only `movabs` asks for.
    prefer(&|found| {
        let is_wide = |kind: OpKind| matches!(kind, OpKind::Immediate32 | OpKind::Immediate32to64);
        found.symbolic.immediate.is_some()
            && (found.instruction.op_kinds().any(is_wide) || found.instruction.op_code().op0_kind() == Slot::br64_4)
    });
    prefer(&|found| !is_newer_than_evex_form(&found.instruction));
    prefer(&|found| found.instruction.encoding() != EncodingKind::EVEX);
    if matches.iter().any(|found| memory_size(found) != memory_size(&matches[0])) {
        return Err("the size of the memory operand is not given".to_owned());
    }
    Ok(matches.into_iter().min_by_key(|found| found.length).expect("there is a match"))
}

/// Whether an instruction came to AVX-512 first, so that its VEX form needs a newer processor and must be asked for.
pub fn is_newer_than_evex_form(instruction: &Instruction) -> bool {
    matches!(
        instruction.cpuid_features(),
        [CpuidFeature::AVX_VNNI | CpuidFeature::AVX_IFMA | CpuidFeature::AVX_NE_CONVERT]
    )
}

impl Match {
    /// Fills a slot that the text does not have to.
    fn set_implied(&mut self, index: u32, slot: Slot) -> Option<()> {
        let instruction: &mut Instruction = &mut self.instruction;
        let kind: OpKind = match slot {
            Slot::seg_rSI => OpKind::MemorySegRSI,
            Slot::es_rDI => OpKind::MemoryESRDI,
            Slot::seg_rDI => OpKind::MemorySegRDI,
            Slot::seg_rBX_al => {
                instruction.set_memory_base(Register::RBX);
                instruction.set_memory_index(Register::AL);
                OpKind::Memory
            }
            _ if instruction.is_string_instruction() => {
                let fixed = [
                    (Slot::al, Register::AL),
                    (Slot::ax, Register::AX),
                    (Slot::eax, Register::EAX),
                    (Slot::rax, Register::RAX),
                ];
                instruction.set_op_register(
                    index,
                    fixed.iter().find(|entry| entry.0 == slot).map_or(Register::DX, |entry| entry.1),
                );
                OpKind::Register
            }
            _ => return None,
        };
        instruction.try_set_op_kind(index, kind).ok()
    }

    fn set_operand(&mut self, index: u32, slot: Slot, operand: &Operand) -> Option<()> {
        match operand {
            Operand::Register(register) => {
                self.instruction.try_set_op_kind(index, OpKind::Register).ok()?;
                self.instruction.try_set_op_register(index, *register).ok()
            }
            Operand::Immediate(value) => self.set_immediate(index, slot, value),
            Operand::Bare(value) if matches!(slot, Slot::br64_1 | Slot::br64_4 | Slot::xbegin_4) => {
                let mut target = value.symbolic().ok()?.filter(|target| target.base.is_none())?;
                target.reference.reach = relative(target.reference.reach)?;
                self.symbolic.immediate = Some(target);
                self.instruction.try_set_op_kind(index, OpKind::NearBranch64).ok()
            }
            Operand::Bare(_) if matches!(self.instruction.mnemonic(), Mnemonic::Call | Mnemonic::Jmp) => None,
            Operand::Bare(value) => {
                self.set_memory(index, slot, &Memory { displacement: value.clone(), scale: 1, ..Memory::default() })
            }
            // The port of `in` and `out` may be written as an address.
            Operand::Memory(Memory { base: Register::DX, .. }) => {
                self.set_operand(index, slot, &Operand::Register(Register::DX))
            }
            Operand::Memory(memory) => self.set_memory(index, slot, memory),
        }
    }

    fn set_immediate(&mut self, index: u32, slot: Slot, value: &Value) -> Option<()> {
        let follows_another: bool =
            index > 0 && matches!(self.instruction.op_kind(index - 1), OpKind::Immediate8 | OpKind::Immediate16);
        // The kind, the bits that are stored, and the bits that they are extended to.
        let (kind, stored, used): (OpKind, u32, u32) = match slot {
            Slot::imm8_const_1 if value.as_number() != Some(1) => return None,
            Slot::imm8 if follows_another => (OpKind::Immediate8_2nd, 8, 8),
            Slot::imm8 | Slot::imm8_const_1 | Slot::imm4_m2z => (OpKind::Immediate8, 8, 8),
            Slot::imm8sex16 => (OpKind::Immediate8to16, 8, 16),
            Slot::imm8sex32 => (OpKind::Immediate8to32, 8, 32),
            Slot::imm8sex64 => (OpKind::Immediate8to64, 8, 64),
            Slot::imm16 => (OpKind::Immediate16, 16, 16),
            Slot::imm32 => (OpKind::Immediate32, 32, 32),
            Slot::imm32sex64 => (OpKind::Immediate32to64, 32, 64),
            Slot::imm64 => (OpKind::Immediate64, 64, 64),
            _ => return None,
        };
        self.instruction.try_set_op_kind(index, kind).ok()?;
        if let Some(address) = value.symbolic().ok()? {
            let is_free: bool = self.symbolic.immediate.replace(address).is_none() && !follows_another;
            return (is_free && !address.reference.reach.is_relative() && (stored == used || stored == 32))
                .then_some(());
        }
        let number: i64 = ir_core::sign_extend(value.number as u64, used);
        let fits: bool = (used == 64 || matches!(value.number >> used, 0 | -1))
            && ir_core::sign_extend(number as u64, stored) == number;
        self.instruction.try_set_immediate_i64(index, number).ok().filter(|()| fits)
    }

    fn set_memory(&mut self, index: u32, slot: Slot, memory: &Memory) -> Option<()> {
        let instruction: &mut Instruction = &mut self.instruction;
        if !memory.is_encodable() || (0..index).any(|before| instruction.op_kind(before) == OpKind::Memory) {
            return None;
        }
        instruction.try_set_op_kind(index, OpKind::Memory).ok()?;
        instruction.set_segment_prefix(
            Some(memory.segment).filter(|segment| segment.is_segment_register()).unwrap_or_default(),
        );
        instruction.set_memory_base(memory.base);
        instruction.set_memory_index(memory.index);
        instruction.set_memory_index_scale(memory.scale);
        let is_narrow: bool = memory.base.is_gpr32() || memory.index.is_gpr32();
        let full_size: u32 = if is_narrow { 4 } else { 8 };
        if let Some(mut address) = memory.displacement.symbolic().ok()? {
            if memory.base == Register::RIP {
                address.reference.reach = relative(address.reference.reach).filter(|_| address.base.is_none())?;
            }
            instruction.set_memory_displ_size(full_size);
            self.symbolic.displacement = Some(address);
            return (address.reference.reach.is_relative() == (memory.base == Register::RIP)).then_some(());
        }
        let number: i64 = memory.displacement.number;
        let is_wrapped: bool = is_narrow && u32::try_from(number).is_ok();
        let number: i64 = if is_wrapped { (number as i32).into() } else { number };
        instruction.set_memory_displacement64(number as u64);
        // The encoder takes a size of 1 to mean the shortest that fits.
        instruction.set_memory_displ_size(if memory.base == Register::None { full_size } else { (number != 0).into() });
        (slot == Slot::mem_offs || i32::try_from(number).is_ok()).then_some(())
    }
}

/// The reach of an address that is written where the instruction pointer is added.
fn relative(reach: Reach) -> Option<Reach> {
    if reach == Reach::Absolute { Some(Reach::Relative) } else { reach.is_relative().then_some(reach) }
}
