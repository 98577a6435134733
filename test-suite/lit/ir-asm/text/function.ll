; A function reads as it does in llc's output.
; RUN: ir-asm %s | FileCheck %s --check-prefixes=CHECK,ATT
; RUN: ir-asm %s -x86-asm-syntax=intel | FileCheck %s --check-prefixes=CHECK,INTEL

; INTEL: .intel_syntax noprefix
; CHECK: .text
; CHECK-NEXT: .globl fetch
; CHECK-NEXT: .p2align 4
; CHECK-NEXT: .type fetch,@function
; CHECK-NEXT: fetch: # @fetch
; CHECK-NEXT: .cfi_startproc
; CHECK-NEXT: # %bb.0:
; ATT-NEXT: movl -8(%rdi,%rsi,4), %edi
; INTEL-NEXT: mov edi, dword ptr [rdi + 4*rsi - 8]
; CHECK-NEXT: jmp report@PLT
; CHECK-NEXT: .Lfunc_end0:
; CHECK-NEXT: .size fetch, .Lfunc_end0-fetch
; CHECK-NEXT: .cfi_endproc
define void @fetch(ptr %array, i64 %index) {
  %element = getelementptr i32, ptr %array, i64 %index
  %before = getelementptr i32, ptr %element, i64 -2
  %value = load i32, ptr %before
  tail call void @report(i32 %value)
  ret void
}

; CHECK-LABEL: leaf:
; CHECK-NOT: .cfi
; ATT: movq counter@GOTPCREL(%rip), %rax
; INTEL: mov rax, qword ptr [rip + counter@GOTPCREL]
define ptr @leaf() nounwind {
  ret ptr @counter
}

@counter = external global i32
declare void @report(i32)
