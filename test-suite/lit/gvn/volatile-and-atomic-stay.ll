; RUN: ir-opt -O2 %s | FileCheck %s

define i32 @f(ptr %p, ptr %flag) {
  ; CHECK-COUNT-2: store volatile i32 1, ptr %p
  store volatile i32 1, ptr %p
  store volatile i32 1, ptr %p
  ; CHECK: %before = load i32, ptr %p
  ; CHECK: load atomic i8, ptr %flag acquire
  ; CHECK: %after = load i32, ptr %p
  ; CHECK: load volatile i32, ptr %p
  %before = load i32, ptr %p
  %ready = load atomic i8, ptr %flag acquire, align 1
  %after = load i32, ptr %p
  %unused = load volatile i32, ptr %p
  %r = sub i32 %after, %before
  ret i32 %r
}
