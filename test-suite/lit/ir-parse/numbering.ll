; Numbers may have gaps, and what has no name takes the next number.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: @0 = global i8 0
; CHECK: @1 = global ptr @0
@5 = global i8 0
@9 = global ptr @5

; CHECK:      define i32 @f(i32 %0, i32 %1) {
; CHECK-NEXT:   %3 = add i32 %0, %1
; CHECK-NEXT:   %4 = mul i32 %3, %3
; CHECK-NEXT:   br label %5
; CHECK:      5:
; CHECK-NEXT:   %6 = sub i32 %4, 1
; CHECK-NEXT:   %"7" = xor i32 %6, 1
; CHECK-NEXT:   ret i32 %"7"
define i32 @f(i32 %3, i32) {
  %10 = add i32 %3, %4
  mul i32 %10, %10
  br label %12
  %4000000000 = sub i32 %11, 1
  %"7" = xor i32 %4000000000, 1
  ret i32 %"7"
}
