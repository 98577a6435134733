; Each global goes into the section that its nature asks for.
; RUN: ir-asm %s | FileCheck %s
; RUN: ir-asm %s -relocation-model=static | FileCheck %s --check-prefix=STATIC
; RUN: ir-asm %s -function-sections -data-sections | FileCheck %s --check-prefix=OWN

; CHECK: .text
; OWN: .section .text.function,"ax",@progbits
define void @function() {
  ret void
}

; CHECK-LABEL: .type changed,@object
; CHECK-NEXT: .data
; OWN: .section .data.changed,"aw",@progbits
@changed = global i32 1
; CHECK-LABEL: .type zeroed,@object
; CHECK-NEXT: .bss
@zeroed = global i32 0
; CHECK-LABEL: .type fixed,@object
; CHECK-NEXT: .section .rodata,"a",@progbits
@fixed = constant i32 0
; CHECK-LABEL: .type .Lstring,@object
; CHECK-NEXT: .section .rodata.str1.1,"aMS",@progbits,1
; CHECK: .asciz "abc"
@string = private unnamed_addr constant [4 x i8] c"abc\00"
; CHECK-LABEL: .type pointer,@object
; CHECK-NEXT: .section .data.rel.ro,"aw",@progbits
; STATIC-LABEL: .type pointer,@object
; STATIC-NEXT: .section .rodata,"a",@progbits
@pointer = constant ptr @string
; A zero in the middle would end the string for the linker.
; CHECK-LABEL: .type .Ltwo_strings,@object
; CHECK-NEXT: .section .rodata.cst4,"aM",@progbits,4
@two_strings = private unnamed_addr constant [4 x i8] c"a\00b\00"
; CHECK-LABEL: .type per_thread,@object
; CHECK-NEXT: .section .tbss,"awT",@nobits
@per_thread = thread_local global i32 0
; CHECK-LABEL: .type kept,@object
; CHECK-NEXT: .section .data.kept,"awR",@progbits
@kept = internal global i32 1
; CHECK: .comm shared,8,8
@shared = common global i64 0

; CHECK-NOT: llvm.used
; CHECK: .section ".note.GNU-stack","",@progbits
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
