; RUN: ir-opt -passes=ipsccp,verify %s | FileCheck %s

declare void @effect()

; CHECK-LABEL: @callee(
; CHECK: ret i32 1
define internal i32 @callee() {
  call void @effect()
  ret i32 1
}

; CHECK-LABEL: @caller(
; CHECK: ret i32 %r
define i32 @caller() {
  %r = musttail call i32 @callee()
  ret i32 %r
}
