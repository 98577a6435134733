; RUN: ir-opt -passes=ipsccp,verify %s | FileCheck %s

define internal i32 @seven() nounwind willreturn memory(none) {
  ret i32 7
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: ret i32 7
define i32 @caller() {
  %r = musttail call i32 @seven()
  ret i32 %r
}
