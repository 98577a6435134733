; Module assembly defines symbols for the IR and uses the IR's, in both syntaxes and in several sections.
; RUN: ir-run %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t
; RUN: ir-asm %s -x86-asm-syntax=intel -o %t.s && cc %t.s -o %t && %t

module asm ".set STEP, 2 * (1 + 2)  # a comment"
module asm ".macro bump register, amount=STEP; add $\5Camount, \5Cregister; .endm"
module asm ".pushsection .rodata.own, \22a\22"
module asm "  .p2align 2"
module asm "table: .long 10, 20; .rept 2; .long 0; .endr"
module asm "  table_size = . - table"
module asm ".popsection"
module asm ".globl sum; .type sum, @function"
module asm "sum: .cfi_startproc"
module asm "  pushq %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbx, 0"
module asm "  call start@PLT"
module asm "  lea table(%rip), %rbx; mov $table_size, %ecx"
module asm "1: addl -4(%rbx,%rcx), %eax; sub $4, %ecx; jnz 1b"
module asm "  jmp 1f; ud2"
module asm "1: bump %eax; bump %eax, 100"
module asm "  .intel_syntax noprefix"
module asm "  add eax, dword ptr [rip + extra] /* from the IR */"
module asm "  pop rbx; .cfi_def_cfa_offset 8; ret"
module asm "  .cfi_endproc; .size sum, . - sum"

@extra = internal global i32 1000

declare i32 @sum()

define i32 @start() {
  ret i32 1
}

define i32 @main() {
  %sum = call i32 @sum()
  %status = sub i32 %sum, 1137
  ret i32 %status
}
