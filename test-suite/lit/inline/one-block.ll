; A callee of one block goes in without touching the graph, and is deleted once it is unused.
; RUN: ir-opt -passes=inline %s | FileCheck %s --implicit-check-not=@twice

define internal i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT: %y.i = shl i32 %a, 1
; CHECK-NEXT: [[AGAIN:%.*]] = shl i32 %y.i, 1
; CHECK-NEXT: ret i32 [[AGAIN]]
define i32 @caller(i32 %a) {
  %b = call i32 @twice(i32 %a)
  %c = call i32 @twice(i32 %b)
  ret i32 %c
}

define i32 @sum_of_fields(ptr %pair) {
  %first = getelementptr inbounds { i32, i32 }, ptr %pair, i32 0, i32 0
  %second = getelementptr inbounds { i32, i32 }, ptr %pair, i32 0, i32 1
  %a = load i32, ptr %first
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: define i32 @first_field_needs_no_address(
; CHECK-NEXT: %second.i = getelementptr inbounds { i32, i32 }, ptr %p, i32 0, i32 1
; CHECK-NEXT: %a.i = load i32, ptr %p
define i32 @first_field_needs_no_address(ptr %p) {
  %sum = call i32 @sum_of_fields(ptr %p)
  ret i32 %sum
}
