; Promoting the slot that holds an address frees the slot that it points to.
; RUN: ir-opt -passes=mem2reg %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: ret i32 %x
define i32 @f(i32 %x) {
  %value = alloca i32
  %pointer = alloca ptr
  store ptr %value, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 %x, ptr %p
  %r = load i32, ptr %value
  ret i32 %r
}
