; RUN: ir-opt -passes=ipsccp %s | FileCheck %s --implicit-check-not=@mode

@mode = internal global i32 3

; CHECK-LABEL: define internal i32 @scale(
; CHECK-NEXT: ret i32 poison
define internal noundef i32 @scale(i32 %x) {
  %mode = load i32, ptr @mode
  %r = mul i32 %x, %mode
  ret i32 %r
}

; CHECK-LABEL: @f(
; CHECK: ret i32 12
define i32 @f() {
  store i32 3, ptr @mode
  %r = call i32 @scale(i32 4)
  ret i32 %r
}
