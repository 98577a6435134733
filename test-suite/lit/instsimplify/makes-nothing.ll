; RUN: ir-opt -passes=instsimplify %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: %r = mul i32 %x, 8
define i32 @f(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %back = sub i32 %sum, %y
  %r = mul i32 %back, 8
  ret i32 %r
}
