; RUN: ir-opt -passes=instcombine,verify %s | FileCheck %s

; CHECK-LABEL: @rotation_in_a_long(
; CHECK-NEXT: [[R:%.*]] = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 7)
; CHECK-NEXT: %result = add i32 [[R]], %y
; CHECK-NEXT: ret i32 %result
define i32 @rotation_in_a_long(i32 %x, i32 %y) {
  %wide = zext i32 %x to i64
  %up = shl i64 %wide, 7
  %down = lshr i64 %wide, 25
  %both = or i64 %up, %down
  %rotated = and i64 %both, 4294967295
  %term = zext i32 %y to i64
  %sum = add i64 %rotated, %term
  %result = trunc i64 %sum to i32
  ret i32 %result
}

; CHECK-LABEL: @carry_comes_down(
; CHECK: lshr i32 %sum, 1
define i8 @carry_comes_down(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %sum = add i32 %a, %b
  %half = lshr i32 %sum, 1
  %result = trunc i32 %half to i8
  ret i8 %result
}

; CHECK-LABEL: @amount_may_pass_the_width(
; CHECK: shl i32
define i8 @amount_may_pass_the_width(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %amount = and i32 %b, 15
  %shifted = shl i32 %a, %amount
  %result = trunc i32 %shifted to i8
  ret i8 %result
}

; CHECK-LABEL: @small_amount(
; CHECK: lshr i8 %x,
define i8 @small_amount(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %amount = and i32 %b, 7
  %shifted = lshr i32 %a, %amount
  %result = trunc i32 %shifted to i8
  ret i8 %result
}

; CHECK-LABEL: @swapped_bytes(
; CHECK-NEXT: %result = call i32 @llvm.bswap.i32(i32 %x)
define i32 @swapped_bytes(i32 %x) {
  %a = shl i32 %x, 24
  %b.moved = shl i32 %x, 8
  %b = and i32 %b.moved, 16711680
  %c.moved = lshr i32 %x, 8
  %c = and i32 %c.moved, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %result = or i32 %abc, %d
  ret i32 %result
}
