; The output's name chooses its form, unless -filetype does.
; RUN: ir-asm %s | FileCheck %s
; RUN: ir-asm %s -o %t.s && FileCheck %s < %t.s
; RUN: ir-asm %s -o %t.o && head -c 4 %t.o | grep -q ELF
; RUN: ir-asm %s -filetype=obj | cmp - %t.o
; RUN: ir-parse -b %s | ir-asm -j1 -o %t.again.o && cmp %t.o %t.again.o
; RUN: ir-asm %s -filetype=null | count 0
; RUN: ir-asm %s -filetype=null -time-passes -print-after=isel 2>&1 | FileCheck %s --check-prefix=REPORT

; CHECK: answer:
; REPORT: IR Dump After isel on @answer
; REPORT: write-object
source_filename = "answer.c"

define i32 @answer() {
  ret i32 42
}
