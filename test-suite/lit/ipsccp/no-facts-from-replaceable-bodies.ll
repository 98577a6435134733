; RUN: ir-opt -passes=ipsccp %s | FileCheck %s

@address = global ptr @taken

define weak i32 @weak() {
  ret i32 1
}

define linkonce_odr i32 @odr() {
  ret i32 2
}

; CHECK-LABEL: @taken(
; CHECK-NEXT: ret i32 %x
define internal i32 @taken(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: @called_as_another_type(
; CHECK-NEXT: ret i32 %x
define internal i32 @called_as_another_type(i32 %x) {
  ret i32 %x
}

define i32 @f() {
  %a = call i32 @weak()
  %b = call i32 @odr()
  call i32 @taken(i32 5)
  call i32 @called_as_another_type(i32 5)
  call i32 @called_as_another_type(i64 6)
  ; CHECK: %r = add i32 %a, %b
  %r = add i32 %a, %b
  ret i32 %r
}
