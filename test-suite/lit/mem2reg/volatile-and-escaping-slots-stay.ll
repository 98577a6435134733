; RUN: ir-opt -passes=mem2reg %s | FileCheck %s
; RUN: ir-opt -passes=sroa %s | FileCheck %s

declare void @use(ptr)

define i32 @f() {
  ; CHECK: %watched = alloca
  ; CHECK: %passed = alloca
  %watched = alloca i32
  %passed = alloca i32
  ; CHECK: store volatile i32 1, ptr %watched
  store volatile i32 1, ptr %watched
  store i32 2, ptr %passed
  call void @use(ptr %passed)
  ; CHECK: load i32, ptr %passed
  %r = load i32, ptr %passed
  ret i32 %r
}
