; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s

declare i32 @next(i32)
declare i32 @seven(i32, i32, i32, i32, i32, i32, i32)
declare i1 @unextended()

; CHECK-LABEL: direct:
; CHECK-NOT:   call
; CHECK:       jmp next@PLT
define i32 @direct(i32 %x) {
  %result = tail call i32 @next(i32 %x)
  ret i32 %result
}

; CHECK-LABEL: indirect:
; CHECK:       jmp{{q?}} *%r11
define i32 @indirect(ptr %function) {
  %result = tail call i32 %function(i32 1)
  ret i32 %result
}

; CHECK-LABEL: needs_the_stack:
; CHECK:       call{{q?}} seven@PLT
define i32 @needs_the_stack(i32 %x) {
  %result = tail call i32 @seven(i32 %x, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6)
  ret i32 %result
}

; CHECK-LABEL: promises_more_than_its_callee:
; CHECK:       call{{q?}} unextended@PLT
; CHECK-NEXT:  andl $1, %eax
define zeroext i1 @promises_more_than_its_callee() {
  %result = tail call i1 @unextended()
  ret i1 %result
}
