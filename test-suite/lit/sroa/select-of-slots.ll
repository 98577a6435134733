; RUN: ir-opt -passes=sroa %s | FileCheck %s

; CHECK-LABEL: @of_two_slots(
; CHECK-NEXT: %r = select i1 %c, i32 %x, i32 %y
define i32 @of_two_slots(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %r = load i32, ptr %p
  ret i32 %r
}

; The other pointer may be null when it is not chosen.
; CHECK-LABEL: @of_an_unknown_pointer(
; CHECK: %r = load i32, ptr %p
define i32 @of_an_unknown_pointer(i1 %c, ptr %other) {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %other
  %r = load i32, ptr %p
  ret i32 %r
}
