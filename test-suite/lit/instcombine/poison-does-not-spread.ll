; RUN: ir-opt -passes=instcombine %s | FileCheck %s

; As an `and`, this would be poison when only the second condition is.
; CHECK-LABEL: @logical_and(
; CHECK-NEXT: select i1 %a, i1 %b, i1 false
define i1 @logical_and(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @undef_arm(
; CHECK-NEXT: freeze i32 %x
define i32 @undef_arm(i1 %c, i32 %x) {
  %r = select i1 %c, i32 %x, i32 undef
  ret i32 %r
}

; CHECK-LABEL: @constants_overflow(
; CHECK-NEXT: add i8 %x, -56
define i8 @constants_overflow(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = add nsw i8 %a, 100
  ret i8 %r
}
