; RUN: ir-opt -passes=dse %s | FileCheck %s

declare void @may_throw() memory(none) willreturn
declare void @use(ptr)

; CHECK-LABEL: @overwritten(
; CHECK-NEXT: store i64 2
define void @overwritten(ptr %p) {
  store i32 1, ptr %p
  store i64 2, ptr %p
  ret void
}

; CHECK-LABEL: @seen_by_a_handler(
; CHECK-NEXT: store i32 1
define void @seen_by_a_handler(ptr %p) {
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @slot(
; CHECK: store i32 1
; CHECK-NOT: store
define void @slot() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @use(ptr %slot)
  store i32 2, ptr %slot
  ret void
}
