; Only calls marked alwaysinline go, and the call site overrides the callee. That holds in optnone functions too.
; RUN: ir-opt -passes=always-inline %s | FileCheck %s
; RUN: ir-opt -O0 %s | FileCheck %s

define internal i32 @marked() alwaysinline {
  ret i32 1
}

define internal i32 @plain() {
  ret i32 2
}

; CHECK-LABEL: define void @caller(
; CHECK-NEXT: %b = call i32 @marked()
; CHECK-NEXT: %c = call i32 @plain()
; CHECK-NEXT: call void @use(i32 1, i32 %b, i32 %c, i32 2)
define void @caller() noinline optnone {
  %a = call i32 @marked()
  %b = call i32 @marked() noinline
  %c = call i32 @plain()
  %d = call i32 @plain() alwaysinline
  call void @use(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

declare void @use(i32, i32, i32, i32)
