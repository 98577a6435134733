//! Instructions as text: iced-x86's formatters, with symbols in place of the numbers that stand for them.

use iced_x86::{
    Code, ConditionCode, CpuidFeature, EncodingKind, Formatter, FormatterOptions, FormatterOutput, FormatterTextKind,
    GasFormatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic, NumberBase, NumberKind, OpKind, Register,
    RoundingControl,
};

use super::{Printer, put};
use crate::Syntax;
use crate::inline_asm::is_newer_than_evex_form;
use crate::object::{Expression, Label, Reach, Referent, Symbolic};

/// A formatter for each syntax.
pub struct Formatters {
    att: GasFormatter,
    intel: IntelFormatter,
    /// The instruction, in which [`DISPLACEMENT`] and [`IMMEDIATE`] stand for addresses.
    text: Vec<u8>,
}

const DISPLACEMENT: u8 = 1;
const IMMEDIATE: u8 = 2;

impl Formatters {
    pub fn new() -> Self {
        let (mut att, mut intel) = (GasFormatter::new(), IntelFormatter::new());
        set_common_options(att.options_mut());
        set_common_options(intel.options_mut());
        intel.options_mut().set_memory_size_options(MemorySizeOptions::Always);
        intel.options_mut().set_space_between_memory_add_operators(true);
        intel.options_mut().set_scale_before_index(true);
        Self { att, intel, text: Vec::new() }
    }

    pub fn register(&mut self, syntax: Syntax, register: Register) -> &str {
        match syntax {
            Syntax::Att => self.att.format_register(register),
            Syntax::Intel => self.intel.format_register(register),
        }
    }

    fn format(&mut self, syntax: Syntax, instruction: &Instruction, operands: Symbolic) {
        let formatter: &mut dyn Formatter = match syntax {
            Syntax::Att => &mut self.att,
            Syntax::Intel => &mut self.intel,
        };
        formatter.options_mut().set_gas_show_mnemonic_size_suffix(has_suffix(instruction));
        formatter.options_mut().set_use_pseudo_ops(instruction.mnemonic() != Mnemonic::Imul);
        // The immediate of a vector instruction is a set of fields.
        let is_on_vectors: bool =
            (0..instruction.op_count()).any(|operand| instruction.op_register(operand).is_vector_register());
        formatter.options_mut().set_signed_immediate_operands(!is_on_vectors);
        self.text.clear();
        let mut output = Output { text: &mut self.text, operands };
        if instruction.encoding() == EncodingKind::VEX && is_newer_than_evex_form(instruction) {
            output.text.extend(b"{vex} ");
        }
        match (syntax, instruction.code()) {
            (Syntax::Intel, Code::Mov_r64_imm64) => output.text.extend(b"movabs"),
            _ => formatter.format_mnemonic(instruction, &mut output),
        }
        let mut separator: &[u8] = b"\t";
        for operand in 0..formatter.operand_count(instruction) {
            let source: Option<u32> = formatter.get_instruction_operand(instruction, operand).ok().flatten();
            if !is_implied_count(instruction, source) && (syntax == Syntax::Att || !is_implied_top(instruction, source))
            {
                output.text.extend(std::mem::replace(&mut separator, b", "));
                formatter.format_operand(instruction, &mut output, operand).expect("the operand exists");
            }
        }
    }
}

/// Whether `llc` writes a size after the mnemonic even where the operands make it plain.
fn has_suffix(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let is_set: bool = instruction.condition_code() != ConditionCode::None && instruction.op_count() == 1;
    !is_set && !matches!(instruction.mnemonic(), Cvtsi2ss | Cvtsi2sd | Vcvtsi2ss | Vcvtsi2sd | Leave)
}

/// Whether an operand is the 1 of a shift that has no immediate, which `llc` leaves out.
fn is_implied_count(instruction: &Instruction, operand: Option<u32>) -> bool {
    use Mnemonic::*;
    let is_shift: bool = matches!(instruction.mnemonic(), Shl | Shr | Sar | Rol | Ror | Rcl | Rcr);
    is_shift && operand == Some(1) && instruction.op1_kind() == OpKind::Immediate8 && instruction.immediate8() == 1
}

/// Whether an operand is the `st` that iced-x86 adds to x87 instructions, and that the GNU assembler refuses.
fn is_implied_top(instruction: &Instruction, operand: Option<u32>) -> bool {
    use Mnemonic::*;
    match operand {
        None => instruction.cpuid_features().contains(&CpuidFeature::FPU),
        Some(0) => {
            matches!(instruction.mnemonic(), Fxch | Fcom | Fcomp | Fucom | Fucomp) && instruction.op_count() == 2
        }
        Some(_) => false,
    }
}

/// Whether iced-x86 and the GNU assembler disagree on how Intel syntax writes an instruction.
fn lacks_intel_spelling(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let is_narrow_stack_operation: bool =
        instruction.is_stack_instruction() && instruction.op_code().operand_size() == 16;
    instruction.rounding_control() != RoundingControl::None
        || instruction.suppress_all_exceptions()
        || (instruction.is_vsib() && instruction.encoding() == EncodingKind::EVEX)
        || is_narrow_stack_operation
        || matches!(instruction.mnemonic(), Lgdt | Lidt | Sgdt | Sidt | Retf)
}

fn set_common_options(options: &mut FormatterOptions) {
    options.set_number_base(NumberBase::Decimal);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_show_useless_prefixes(true);
}

struct Output<'a> {
    text: &'a mut Vec<u8>,
    operands: Symbolic,
}

impl FormatterOutput for Output<'_> {
    fn write(&mut self, text: &str, _: FormatterTextKind) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn write_number(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        text: &str,
        _: u64,
        _: NumberKind,
        kind: FormatterTextKind,
    ) {
        match operand.map(|operand| instruction.op_kind(operand)) {
            Some(OpKind::Memory) if self.operands.displacement.is_some() => self.text.push(DISPLACEMENT),
            Some(other) if other != OpKind::Memory && self.operands.immediate.is_some() => self.text.push(IMMEDIATE),
            _ => self.write(text, kind),
        }
    }
}

impl Printer<'_> {
    pub(super) fn print_instruction(&mut self, instruction: &Instruction, operands: Option<&Symbolic>) {
        let (mut instruction, operands): (Instruction, Symbolic) =
            (*instruction, operands.copied().unwrap_or_default());
        if operands.displacement.is_some() {
            // A displacement of zero would not be printed.
            instruction.set_memory_displacement64(1);
            instruction.set_memory_displ_size(8);
        }
        self.needs_att_syntax |= self.syntax == Syntax::Intel && lacks_intel_spelling(&instruction);
        self.formatters.format(self.syntax, &instruction, operands);
        let text: Vec<u8> = std::mem::take(&mut self.formatters.text);
        self.out.push(b'\t');
        for &byte in &text {
            match (byte, operands) {
                (DISPLACEMENT, Symbolic { displacement: Some(value), .. }) => self.put_expression(value),
                (IMMEDIATE, Symbolic { immediate: Some(value), .. }) => self.put_immediate(value),
                _ => self.out.push(byte),
            }
        }
        if let (Code::Jmp_rel32_64, Some(target)) = (instruction.code(), operands.immediate)
            && matches!(target.reference.referent, Referent::Global(_))
        {
            put!(self, "  # TAILCALL");
        }
        self.out.push(b'\n');
        self.formatters.text = text;
    }

    fn put_immediate(&mut self, value: Expression) {
        if self.syntax == Syntax::Intel && !matches!(value.reference.reach, Reach::Relative | Reach::Plt) {
            put!(self, "offset ");
        }
        self.put_expression(value);
    }

    pub(super) fn print_jump(&mut self, condition: Option<ConditionCode>, target: Label) {
        const MNEMONICS: [&str; 17] = [
            "jmp", "jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja", "js", "jns", "jp", "jnp", "jl", "jge", "jle",
            "jg",
        ];
        put!(self, "\t{}\t", MNEMONICS[condition.unwrap_or(ConditionCode::None) as usize]);
        self.put_label(self.unit, target);
        put!(self, "\n");
    }
}
