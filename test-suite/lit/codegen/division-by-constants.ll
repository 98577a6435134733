; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s --implicit-check-not='{{div[lq]}}'

; CHECK-LABEL: tenth:
; CHECK:       imulq
; CHECK-NEXT:  shrq $35
define i32 @tenth(i32 %x) {
  %quotient = udiv i32 %x, 10
  ret i32 %quotient
}

; CHECK-LABEL: count_of_elements:
; CHECK:       sarq $3
; CHECK:       imulq
define i64 @count_of_elements(i64 %bytes) {
  %count = sdiv exact i64 %bytes, 24
  ret i64 %count
}
