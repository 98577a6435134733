//! The intrinsics that legalization leaves for selection.

use iced_x86::Code;
use ir_core::{Inst, IntPredicate, Intrinsic, Module, Type, Value};

use super::Selector;
use super::memory::MAX_INLINE_BYTES;
use super::operand::Extension;
use crate::mir::x86::{self, Encoding};
use crate::mir::{Address, Anchor, Reg, Rm, Size};
use crate::target::is_segment_pointer;

/// The longest `memcpy.inline` or `memset.inline`, which may never become a call.
const MAX_FORCED_INLINE_BYTES: u64 = 1 << 15;

/// Whether an intrinsic only informs the optimizer.
pub(super) fn gives_no_code(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        LifetimeStart
            | LifetimeEnd
            | Assume
            | NoAliasScopeDecl
            | DoNothing
            | SideEffect
            | VaEnd
            | InvariantEnd
            | VarAnnotation
            | FakeUse
            | ClearCache
    )
}

impl Selector<'_> {
    pub(super) fn select_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Reg {
        use Intrinsic::*;
        let (ty, arguments): (Type, &[Value]) = (self.body[inst].ty, self.body.arguments(self.context, inst));
        match intrinsic {
            _ if gives_no_code(intrinsic) => {}
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                self.select_block_operation(intrinsic, arguments)
            }
            Expect
            | ExpectWithProbability
            | ThreadLocalAddress
            | LaunderInvariantGroup
            | StripInvariantGroup
            | Annotation
            | PtrAnnotation
            | ArithmeticFence => return self.reg(arguments[0]),
            FAbs if ty == Type::X86_FP80 => return self.x87_unary(Code::Fabs, arguments[0]),
            Sqrt if ty == Type::X86_FP80 => return self.x87_unary(Code::Fsqrt, arguments[0]),
            FAbs => return self.absolute_float(arguments[0]),
            Sqrt => return self.square_root(arguments[0]),
            CopySign => return self.copy_sign(arguments[0], arguments[1]),
            Other => return self.select_by_name(inst),
            _ if let Some(mode) = x86::rounding_mode(intrinsic) => return self.round(arguments[0], mode.into()),
            SMax => return self.select_extreme(IntPredicate::Sgt, arguments[0], arguments[1]),
            SMin => return self.select_extreme(IntPredicate::Slt, arguments[0], arguments[1]),
            UMax => return self.select_extreme(IntPredicate::Uge, arguments[0], arguments[1]),
            UMin => return self.select_extreme(IntPredicate::Ult, arguments[0], arguments[1]),
            Abs => return self.select_absolute(arguments[0]),
            BSwap => return self.select_byte_swap(arguments[0]),
            Ctpop | Ctlz | Cttz => return self.select_bit_count(intrinsic, arguments),
            FShl | FShr => return self.select_funnel_shift(intrinsic, arguments),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                self.select_with_overflow(inst, intrinsic, arguments[0], arguments[1]);
            }
            VaStart => self.select_va_start(arguments[0]),
            VaCopy => self.select_va_copy(arguments[0], arguments[1]),
            StackSave => return self.copy_of(Reg::RSP, Size::B64),
            StackRestore => {
                self.need_moving_stack();
                self.move_value_to(Reg::RSP, arguments[0], Type::PTR);
            }
            FrameAddress | ReturnAddress => return self.select_frame_walk(intrinsic, arguments[0]),
            AddressOfReturnAddress => return self.lea(Size::B64, Address::anchored(Anchor::INCOMING).plus(-8)),
            ThreadPointer => return self.load_int(Size::B64, Address::anchored(Anchor::THREAD)),
            EhTypeIdFor => {
                let Some(type_info) = arguments[0].as_constant() else {
                    return self.refuse("`llvm.eh.typeid.for` of a variable");
                };
                let selector: i32 = self.assembler.type_id(type_info);
                return self.number(u64::from(selector as u32));
            }
            Trap | UbsanTrap | DebugTrap if let Some(name) = self.trap_function(inst) => {
                let code: Vec<Reg> =
                    arguments.iter().map(|&code| self.extended(code, Extension::Zero, Size::B32)).collect();
                self.call_runtime(&name, &code);
            }
            Trap | UbsanTrap => self.effect(Encoding::of(Code::Ud2), Reg::NONE, Rm::None, 0),
            DebugTrap => self.effect(Encoding::of(Code::Int3), Reg::NONE, Rm::None, 0),
            GetRounding => return self.rounding_mode(),
            Prefetch => self.select_prefetch(arguments),
            ReadCycleCounter => return self.read_counter(),
            _ => return self.refuse_intrinsic(inst),
        }
        Reg::NONE
    }

    /// The function that `-ftrap-function` wants called in place of a trap.
    fn trap_function(&self, trap: Inst) -> Option<String> {
        let name: &[u8] =
            self.context.attrs(self.call_signature(trap).function_attrs).string(self.context, "trap-func-name")?;
        Some(String::from_utf8_lossy(name).into_owned())
    }

    /// The intrinsics that are known only by their names, and that legalization leaves alone.
    fn select_by_name(&mut self, inst: Inst) -> Reg {
        let module: &Module = self.input.module;
        match module.direct_callee(self.body, inst).map_or(&[][..], |callee| module.name(callee)) {
            // It only feeds `llvm.assume`. Any other use checks a pointer, which takes the whole program.
            b"llvm.type.test" | b"llvm.public.type.test" if !self.state(inst).is_needed => Reg::NONE,
            b"llvm.get.dynamic.area.offset.i64" if self.body[inst].ty == Type::I64 => {
                let above: Reg = self.int(
                    Encoding::sized(&x86::LEA, Size::B64),
                    Reg::NONE,
                    Address::anchored(Anchor::ABOVE_OUTGOING),
                    0,
                );
                self.alu(&x86::SUB, Size::B64, above, Reg::RSP)
            }
            name => self.select_x86_effect(inst, name),
        }
    }

    pub(super) fn refuse_intrinsic(&mut self, inst: Inst) -> Reg {
        let callee = self.body.callee(inst).and_then(|callee| self.context.as_global(callee));
        let name: &[u8] = callee.map_or(&[], |callee| self.input.module.name(callee));
        self.refuse(format!("the intrinsic `{}`", String::from_utf8_lossy(name)))
    }

    /// The 64-bit number whose halves are in `edx` and `eax`.
    pub(super) fn joined_halves(&mut self) -> Reg {
        let (low, high) = (self.copy_of(Reg::RAX, Size::B64), self.copy_of(Reg::RDX, Size::B64));
        let high: Reg = self.shift(&x86::SHL, Size::B64, high, 32);
        self.alu(&x86::OR, Size::B64, low, high)
    }

    fn select_block_operation(&mut self, intrinsic: Intrinsic, arguments: &[Value]) {
        let is_fill: bool = matches!(intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline);
        let is_forced: bool = matches!(intrinsic, Intrinsic::MemCpyInline | Intrinsic::MemSetInline);
        let limit: u64 = if is_forced { MAX_FORCED_INLINE_BYTES } else { MAX_INLINE_BYTES };
        match self.context.as_unsigned(arguments[2]).filter(|&length| length <= limit) {
            Some(length) if is_fill => {
                let to: Address = self.address(arguments[0]);
                self.fill_in_line(to, arguments[1], length);
            }
            Some(length) => {
                let (to, from) = (self.address(arguments[0]), self.address(arguments[1]));
                self.copy_in_line(to, from, length);
            }
            None if is_forced => _ = self.refuse("an in-line copy or fill of unknown length, or of more than 32 KiB"),
            None if arguments.iter().any(|&argument| is_segment_pointer(self.context, self.type_of(argument))) => {
                self.refuse("a long copy or fill through `fs` or `gs`");
            }
            None => {
                let name: &str = if is_fill {
                    "memset"
                } else if intrinsic == Intrinsic::MemMove {
                    "memmove"
                } else {
                    "memcpy"
                };
                let second: Reg = self.extended(arguments[1], Extension::Zero, Size::B32);
                let arguments: [Reg; 3] =
                    [self.reg(arguments[0]), second, self.extended(arguments[2], Extension::Zero, Size::B64)];
                self.call_runtime(name, &arguments);
            }
        }
    }

    fn select_prefetch(&mut self, arguments: &[Value]) {
        let code: Code = match self.context.as_unsigned(arguments[2]) {
            Some(0) => Code::Prefetchnta_m8,
            Some(1) => Code::Prefetcht2_m8,
            Some(2) => Code::Prefetcht1_m8,
            _ => Code::Prefetcht0_m8,
        };
        let address: Address = self.address(arguments[0]);
        self.effect(Encoding::of(code), Reg::NONE, address, 0);
    }
}
