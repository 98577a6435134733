//! The intrinsics that are known only by their names, and the calls that a profiler's attributes ask for.

use ir_core::{Attr, AttrKind, Constant, ConstantKind, Inst, Intrinsic, Op, Symbol, TailKind, Type, Value};

use super::Legalizer;
use super::vector::is_x86_computation;
use crate::Syntax;

/// Stores where to go on in the second word of the buffer. The front end has put the frame's pointers beside it.
const SET_JUMP: &str = "leaq 1f(%rip), %rax; movq %rax, 8($1); xorl %eax, %eax; jmp 2f; 1: endbr64; movl $$1, %eax; 2:";
const LONG_JUMP: &str = "movq (%rax), %rbp; movq 16(%rax), %rsp; jmp *8(%rax)";
/// Puts the mode in `ecx`, as `FLT_ROUNDS` numbers it, into the control words of the x87 and of SSE.
const SET_ROUNDING: &str = "addl %ecx, %ecx; movl $$0x63, %eax; shrl %cl, %eax; andl $$3, %eax; shll $$10, %eax
    fnstcw ($1); andw $$0xf3ff, ($1); orw %ax, ($1); fldcw ($1)
    shll $$3, %eax; stmxcsr ($1); andl $$0xffff9fff, ($1); orl %eax, ($1); ldmxcsr ($1)";
const CALLEE_SAVED: &str = "~{rbx},~{r12},~{r13},~{r14},~{r15}";
const CALLER_SAVED_BUT_RAX: &str = "~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{xmm0},~{xmm1},~{xmm2},\
    ~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},~{xmm8},~{xmm9},~{xmm10},~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15}";

/// Whether legalization deals with the intrinsic of this name, if only by refusing it.
pub(super) fn is_expanded(name: &[u8]) -> bool {
    match name.strip_prefix(b"llvm.").unwrap_or(name) {
        b"type.test" | b"public.type.test" | b"get.dynamic.area.offset.i64" => false,
        rest => !rest.starts_with(b"x86.") || is_x86_computation(name),
    }
}

impl Legalizer<'_> {
    /// Expands a call, if the name is known and the types are those that it should have.
    pub(super) fn expand_named(&mut self, name: &[u8], ty: Type, arguments: &[Value]) -> Option<Value> {
        let words: Vec<&str> = str::from_utf8(name).ok()?.split('.').skip(1).collect();
        let types: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        Some(match (&words[..], ty, &types[..]) {
            (["x86", ..], ..) => self.expand_x86(name, ty, arguments)?,
            (["experimental", "constrained", operation, ..], ..) => {
                self.expand_constrained(operation, ty, arguments)?
            }
            // These say which threads of a graphics processor run together.
            (["experimental", "convergence", _], Type::TOKEN, []) => self.join(ty, &[]),
            (["pseudoprobe"] | ["codeview", "annotation"], Type::VOID, _) => self.nothing(),
            (["allow", "runtime" | "ubsan", "check"] | ["experimental", "widenable", "condition"], Type::I1, _) => {
                Constant::TRUE.into()
            }
            (["ssa", "copy", ..], _, &[only]) if only == ty => arguments[0],
            (["eh", "dwarf", "cfa"], Type::PTR, [Type::I32]) => {
                let return_address: Value = self.intrinsic(Intrinsic::AddressOfReturnAddress, ty, &[]);
                let frame: Value = self.offset(return_address, 8);
                self.emit(Op::GetElementPtr(Type::I8), ty, &[frame, arguments[0]])
            }
            (["eh", "unwind", "init"], Type::VOID, []) => self.assembly("", CALLEE_SAVED, ty, &[]),
            (["eh", "sjlj", "setjmp" | "longjmp"], ..) if self.target.has_shadow_stack => {
                self.refuse(ty, "`__builtin_setjmp` or `__builtin_longjmp` with a shadow stack")
            }
            (["eh", "sjlj", "setjmp"], Type::I32, [Type::PTR]) => self.set_jump(arguments[0]),
            (["eh", "sjlj", "longjmp"], Type::VOID, [Type::PTR]) => self.assembly(LONG_JUMP, "{rax}", ty, arguments),
            (["stackaddress", _], Type::PTR, []) => self.intrinsic(Intrinsic::StackSave, ty, &[]),
            (["read_register" | "read_volatile_register", _], Type::I64, [Type::METADATA]) => {
                self.read_register(arguments[0])?
            }
            _ => return None,
        })
    }

    fn set_jump(&mut self, buffer: Value) -> Value {
        let constraints: String = format!("=&{{rax}},{{rdi}},{CALLEE_SAVED},{CALLER_SAVED_BUT_RAX}");
        let attrs = self.context.attr_set(&[Attr::Flag(AttrKind::ReturnsTwice)]);
        self.call_assembly(self.own_assembly(Syntax::Att, SET_JUMP, &constraints), attrs, Type::I32, &[buffer])
    }

    pub(super) fn set_rounding(&mut self, mode: Value) -> Value {
        let place: Value = self.temporary(Type::I32);
        self.assembly(SET_ROUNDING, "{ecx},r,~{rax},~{rcx}", Type::VOID, &[mode, place])
    }

    /// Only the stack and frame pointers have a value that the program can count on.
    fn read_register(&mut self, name: Value) -> Option<Value> {
        let ConstantKind::Metadata(tuple) = self.context.constant_kind(name.as_constant()?) else { return None };
        let pointer: Value = match self.context.md_bytes(*self.context.md_fields(tuple).first()?)? {
            b"rsp" => self.intrinsic(Intrinsic::StackSave, Type::PTR, &[]),
            b"rbp" => self.intrinsic(Intrinsic::FrameAddress, Type::PTR, &[self.int(Type::I32, 0)]),
            _ => return None,
        };
        Some(self.cast(Op::PtrToInt, pointer, Type::I64))
    }

    /// Whether an instruction leaves the function, and is not the `ret` after one that has done so.
    pub(super) fn is_exit(&self, inst: Inst) -> bool {
        let is_jump = |inst: &Inst| matches!(self.body[*inst].op, Op::Call(_, TailKind::MustTail));
        is_jump(&inst) || (self.body[inst].op == Op::Ret && !self.order.iter().any(is_jump))
    }

    /// Calls the functions of a profiler. Those of `-finstrument-functions` get this function and its return address.
    pub(super) fn call_hooks(&mut self, hooks: &[Symbol]) {
        for &hook in hooks {
            let name = String::from_utf8_lossy(self.context.bytes(hook));
            let mut arguments: Vec<Value> = Vec::new();
            if matches!(&*name, "__cyg_profile_func_enter" | "__cyg_profile_func_exit") {
                let caller: Value = self.intrinsic(Intrinsic::ReturnAddress, Type::PTR, &[self.int(Type::I32, 0)]);
                arguments.extend([self.module.address_of(self.function).into(), caller]);
            }
            self.call_runtime(&name, Type::VOID, &arguments);
        }
    }
}
