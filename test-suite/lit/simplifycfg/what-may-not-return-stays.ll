; RUN: ir-opt -O2 %s | FileCheck %s

declare void @pure_but_may_hang() memory(none) nounwind

; CHECK-LABEL: @before_unreachable(
; CHECK-NEXT: store volatile
; CHECK-NEXT: call void @pure_but_may_hang()
; CHECK-NEXT: unreachable
define void @before_unreachable(ptr %p) {
  store volatile i32 0, ptr %p
  call void @pure_but_may_hang()
  store i32 1, ptr %p
  unreachable
}

; CHECK-LABEL: @endless(
; CHECK: [[LOOP:[a-z]+]]: {{.*}}preds
; CHECK-NEXT: br label %[[LOOP]]
define void @endless() {
  br label %first
first:
  br label %second
second:
  br label %first
}
