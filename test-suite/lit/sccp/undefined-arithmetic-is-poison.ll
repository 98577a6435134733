; RUN: ir-opt -passes=sccp %s | FileCheck %s
; RUN: ir-opt -passes=instsimplify %s | FileCheck %s

declare void @use(i64, i64, i64, i64, i128)

define void @f() {
  %overflow = sdiv i64 -9223372036854775808, -1
  %remainder = srem i64 -9223372036854775808, -1
  %by_zero = udiv i64 1, 0
  %too_far = shl i64 1, 64
  %wide = lshr i128 1, -1
  ; CHECK: call void @use(i64 poison, i64 poison, i64 poison, i64 poison, i128 poison)
  call void @use(i64 %overflow, i64 %remainder, i64 %by_zero, i64 %too_far, i128 %wide)
  ret void
}
