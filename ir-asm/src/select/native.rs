//! Instructions that are chosen already: by legalization, or by the name of an `llvm.x86.*` intrinsic.

use iced_x86::Code;
use ir_core::{Inst, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::abi::bank_of;
use crate::legalize::{Native, Operands, Outcome};
use crate::mir::x86::{Encoding, Form, Special};
use crate::mir::{Address, Kind, Reg, Rm, Size};
use crate::target::Features;

impl Selector<'_> {
    pub(super) fn select_native(&mut self, inst: Inst) -> Reg {
        let (ty, operands): (Type, &[Value]) = (self.body[inst].ty, self.body.operands(inst));
        let (native, first, second) =
            (Native::described_by(self.context, operands[0]), operands[1], operands.get(2).copied());
        let (form, in_src, in_rm): (Form, Option<Value>, Option<Value>) = match (native.operands, second) {
            (Operands::Commutative, Some(second)) => {
                let (left, right) = self.best_order(first, second);
                (Form::Commutative, Some(left), Some(right))
            }
            (Operands::Search(outcome), _) => return self.select_search(native, outcome, &operands[1..]),
            (
                Operands::Tied
                | Operands::TiedRegisters
                | Operands::TiedWithXmm0
                | Operands::Fused
                | Operands::Commutative,
                _,
            ) => (Form::Tied, Some(first), second),
            (Operands::Separate, None) => (Form::Plain, None, Some(first)),
            (Operands::Separate | Operands::InRegister, _) => (Form::Plain, Some(first), second),
            (Operands::MemoryFirst, _) => (Form::SourceLast, second, Some(first)),
        };
        let accepts_memory: bool = native.operands != Operands::TiedRegisters;
        let src: Reg = in_src.map_or(Reg::NONE, |value| self.reg(value));
        let rm: Rm =
            in_rm.map_or(Rm::None, |value| if accepts_memory { self.rm(value) } else { self.reg(value).into() });
        let rm_size: Size = size_of(in_rm.map_or(ty, |value| self.type_of(value)));
        let mut encoding = Encoding { form, rm_size, accepts_memory, ..Encoding::new(native.code, size_of(ty)) };
        if let Operands::TiedWithXmm0 | Operands::Fused = native.operands {
            self.move_value_to(Reg::XMM0, operands[3], ty);
            encoding = encoding.special(if native.operands == Operands::Fused {
                Special::FactorInXmm0
            } else {
                Special::ReadsXmm0
            });
        }
        let (encoding, immediate) = native.immediate.map_or((encoding, 0), |byte| (encoding.with_byte(), byte.into()));
        let dst: Reg = self.out.new_reg(bank_of(ty));
        self.push(Kind::Plain(encoding, immediate), dst, src, rm);
        dst
    }

    fn select_search(&mut self, native: Native, outcome: Outcome, operands: &[Value]) -> Reg {
        let (first, second, lengths) = (self.reg(operands[0]), self.rm(operands[1]), &operands[2..]);
        for (register, &length) in [Reg::RAX, Reg::RDX].into_iter().zip(lengths) {
            self.move_value_to(register, length, Type::I32);
        }
        let special: Special = if lengths.is_empty() { Special::Search } else { Special::SearchWithLengths };
        let mode: i32 = native.immediate.unwrap_or(0).into();
        self.effect(Encoding::of(native.code).with_byte().special(special), first, second, mode);
        match outcome {
            Outcome::Index => self.copy_of(Reg::RCX, Size::B32),
            Outcome::Mask => self.copy_of(Reg::XMM0, Size::B64),
            Outcome::Flag(condition) => {
                let byte: Reg = self.flag(condition);
                self.load_int(Size::B8, byte)
            }
        }
    }

    /// The `llvm.x86.*` intrinsics that read or change the state of the machine.
    pub(super) fn select_x86_effect(&mut self, inst: Inst, name: &[u8]) -> Reg {
        let arguments: &[Value] = self.body.arguments(self.context, inst);
        let types: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let code: Code = match (name.strip_prefix(b"llvm.x86.").unwrap_or(&[]), self.body[inst].ty, &types[..]) {
            (b"sse2.pause", Type::VOID, []) => Code::Pause,
            (b"sse.sfence", Type::VOID, []) => Code::Sfence,
            (b"sse2.lfence", Type::VOID, []) => Code::Lfence,
            (b"sse2.mfence", Type::VOID, []) => Code::Mfence,
            (b"avx.vzeroupper", Type::VOID, []) if self.has(Features::AVX) => Code::VEX_Vzeroupper,
            (b"sse2.clflush", Type::VOID, [Type::PTR]) => Code::Clflush_m8,
            (b"sse.ldmxcsr", Type::VOID, [Type::PTR]) => Code::Ldmxcsr_m32,
            (b"sse.stmxcsr", Type::VOID, [Type::PTR]) => Code::Stmxcsr_m32,
            (b"rdtsc", Type::I64, []) => return self.read_counter(),
            (b"xgetbv", Type::I64, [Type::I32]) => {
                self.move_value_to(Reg::RCX, arguments[0], Type::I32);
                self.effect(Encoding::of(Code::Xgetbv).special(Special::NumberedCounter), Reg::NONE, Rm::None, 0);
                return self.joined_halves();
            }
            _ => return self.refuse_intrinsic(inst),
        };
        let address: Option<Address> = arguments.first().map(|&pointer| self.address(pointer));
        self.effect(Encoding::of(code), Reg::NONE, address.map_or(Rm::None, Rm::from), 0);
        Reg::NONE
    }

    pub(super) fn read_counter(&mut self) -> Reg {
        self.effect(Encoding::of(Code::Rdtsc).special(Special::Counter), Reg::NONE, Rm::None, 0);
        self.joined_halves()
    }
}
