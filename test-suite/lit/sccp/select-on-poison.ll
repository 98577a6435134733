; A select on poison is poison, but one on undef is still one of its arms.
; RUN: ir-opt -passes=sccp %s | FileCheck %s

; CHECK-LABEL: @on_poison(
; CHECK-NEXT: ret { i8, i32 } poison
define { i8, i32 } @on_poison({ i8, i32 } %a, { i8, i32 } %b) {
  %r = select i1 poison, { i8, i32 } %a, { i8, i32 } %b
  ret { i8, i32 } %r
}

; CHECK-LABEL: @on_undef(
; CHECK: ret i8 %r
define i8 @on_undef(i8 %a, i8 %b) {
  %r = select i1 undef, i8 %a, i8 %b
  ret i8 %r
}
