; Recursion is not unrolled, also when it goes through pointers and only inlining makes it direct.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

define void @itself(i32 %n) alwaysinline {
  call void @itself(i32 %n)
  ret void
}

; CHECK-LABEL: define void @calls_it(
; CHECK-NEXT: call void @itself(i32 %n)
; CHECK-NEXT: ret void
define void @calls_it(i32 %n) {
  call void @itself(i32 %n)
  ret void
}

define void @twice(ptr %f) alwaysinline {
  call void %f(ptr %f)
  call void %f(ptr %f)
  ret void
}

; CHECK-LABEL: define void @applies_it_to_itself(
; CHECK-COUNT-2: call void @twice(ptr @twice)
; CHECK-NEXT: ret void
define void @applies_it_to_itself() {
  call void @twice(ptr @twice)
  ret void
}

define internal i32 @identity(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: define i32 @unreachable_cycle(
; CHECK: ret i32 poison
define i32 @unreachable_cycle() {
  ret i32 0
dead:
  %x = call i32 @identity(i32 %x)
  ret i32 %x
}
