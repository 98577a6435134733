; A slot escapes through a cast of its address only if the cast is used.
; RUN: ir-opt -passes=mem2reg,verify %s | FileCheck %s
; RUN: ir-opt -passes=sroa,verify %s | FileCheck %s

; CHECK-LABEL: @unused(
; CHECK-NEXT: ret i32 %x
define i32 @unused(i32 %x) {
  %slot = alloca i32
  %far = addrspacecast ptr %slot to ptr addrspace(1)
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

; CHECK-LABEL: @used(
; CHECK: %r = load i32, ptr %slot
define i32 @used(i32 %x) {
  %slot = alloca i32
  %far = addrspacecast ptr %slot to ptr addrspace(1)
  store i32 %x, ptr addrspace(1) %far
  %r = load i32, ptr %slot
  ret i32 %r
}
