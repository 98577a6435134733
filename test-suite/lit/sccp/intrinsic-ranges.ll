; RUN: ir-opt -passes=sccp %s | FileCheck %s

; The highest set bit of a number from 16 to 255 is one of bits 4 to 7.
; CHECK-LABEL: @highest_bit(
; CHECK: ret i1 true
define i1 @highest_bit(i32 range(i32 16, 256) %x) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  %bit = xor i32 %zeros, 31
  %above = sub i32 %bit, 4
  %inside = icmp ult i32 %above, 4
  ret i1 %inside
}

; CHECK-LABEL: @any_scale(
; CHECK: ret i1 %large
define i1 @any_scale() {
  %scale = call i16 @llvm.vscale.i16()
  %zero = icmp eq i16 %scale, 0
  %large = icmp ugt i16 %scale, 1000
  %either = or i1 %zero, %large
  ret i1 %either
}

; CHECK-LABEL: @fixed_scale(
; CHECK-NEXT: ret i64 4
define i64 @fixed_scale() vscale_range(4,4) {
  %scale = call i64 @llvm.vscale.i64()
  ret i64 %scale
}

; CHECK-LABEL: @no_upper_bound(
; CHECK: ret i1 %two
define i1 @no_upper_bound() vscale_range(2,0) {
  %scale = call i64 @llvm.vscale.i64()
  %one = icmp eq i64 %scale, 1
  %two = icmp eq i64 %scale, 2
  %either = or i1 %one, %two
  ret i1 %either
}
