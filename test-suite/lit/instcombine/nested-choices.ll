; RUN: ir-opt -passes=instcombine,verify %s | FileCheck %s

; CHECK-LABEL: @clamp(
; CHECK-NEXT: %raised = call i8 @llvm.smax.i8(i8 %x, i8 -8)
; CHECK-NEXT: %result = call i8 @llvm.smin.i8(i8 %raised, i8 7)
define i8 @clamp(i8 %x) {
  %raised = call i8 @llvm.smax.i8(i8 %x, i8 -8)
  %is_high = icmp sgt i8 %x, 7
  %result = select i1 %is_high, i8 7, i8 %raised
  ret i8 %result
}

; CHECK-LABEL: @clamp_from_below(
; CHECK: %result = call i8 @llvm.smax.i8(i8 %lowered, i8 0)
define i8 @clamp_from_below(i8 %x) {
  %lowered = call i8 @llvm.smin.i8(i8 %x, i8 15)
  %is_low = icmp slt i8 %x, 0
  %result = select i1 %is_low, i8 0, i8 %lowered
  ret i8 %result
}

; CHECK-LABEL: @bounds_cross(
; CHECK: select
define i8 @bounds_cross(i8 %x) {
  %raised = call i8 @llvm.smax.i8(i8 %x, i8 9)
  %is_high = icmp sgt i8 %x, 7
  %result = select i1 %is_high, i8 7, i8 %raised
  ret i8 %result
}

; CHECK-LABEL: @in_a_range(
; CHECK: [[IS_LETTER:%.*]] = icmp ult i8 {{.*}}, 26
; CHECK-NEXT: %result = select i1 [[IS_LETTER]], i8 %y, i8 %x
define i8 @in_a_range(i8 %x, i8 %y) {
  %from_a = icmp ugt i8 %x, 96
  %up_to_z = icmp ult i8 %x, 123
  %inner = select i1 %up_to_z, i8 %y, i8 %x
  %result = select i1 %from_a, i8 %inner, i8 %x
  ret i8 %result
}
