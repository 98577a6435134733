; RUN: ir-opt -passes='gvn<combine>,verify' %s | FileCheck %s

; CHECK-LABEL: @max_by_reference(
; CHECK: %result = call i32 @llvm.smax.i32(
define i32 @max_by_reference(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %is_less = icmp slt i32 %a, %b
  %greater = select i1 %is_less, ptr %q, ptr %p
  %result = load i32, ptr %greater
  ret i32 %result
}

; CHECK-LABEL: @written_since(
; CHECK: %result = load i32, ptr %greater
define i32 @written_since(ptr %p, ptr %q, ptr %other) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %is_less = icmp slt i32 %a, %b
  %greater = select i1 %is_less, ptr %q, ptr %p
  store i32 0, ptr %other
  %result = load i32, ptr %greater
  ret i32 %result
}
