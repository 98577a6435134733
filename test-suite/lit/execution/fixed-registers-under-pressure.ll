; Division and wide multiplication take `rax` and `rdx` while every register holds something else, and the flags of an
; overflow survive the spills before their use.
; RUN: ir-run -verify-machineinstrs %s
; RUN: ir-run -O0 -verify-machineinstrs %s

@number = global i64 7
@wide = global i128 u0x30000000000000005

define i32 @main() {
  %v0 = load volatile i64, ptr @number
  %v1 = load volatile i64, ptr @number
  %v2 = load volatile i64, ptr @number
  %v3 = load volatile i64, ptr @number
  %v4 = load volatile i64, ptr @number
  %v5 = load volatile i64, ptr @number
  %v6 = load volatile i64, ptr @number
  %v7 = load volatile i64, ptr @number
  %v8 = load volatile i64, ptr @number
  %v9 = load volatile i64, ptr @number
  %v10 = load volatile i64, ptr @number
  %v11 = load volatile i64, ptr @number
  %v12 = load volatile i64, ptr @number
  %v13 = load volatile i64, ptr @number
  %wide = load volatile i128, ptr @wide
  %square = call { i128, i1 } @llvm.smul.with.overflow(i128 %wide, i128 %wide)
  %product = extractvalue { i128, i1 } %square, 0
  %overflows = extractvalue { i128, i1 } %square, 1
  %low = trunc i128 %product to i64
  %quotient = sdiv i64 %low, %v3
  %remainder = urem i64 %low, %v9
  %both = mul i64 %quotient, %remainder
  %mixed = select i1 %overflows, i64 %both, i64 0
  %s0 = add i64 %v0, %mixed
  %s1 = add i64 %s0, %v1
  %s2 = add i64 %s1, %v2
  %s3 = add i64 %s2, %v3
  %s4 = add i64 %s3, %v4
  %s5 = add i64 %s4, %v5
  %s6 = add i64 %s5, %v6
  %s7 = add i64 %s6, %v7
  %s8 = add i64 %s7, %v8
  %s9 = add i64 %s8, %v9
  %s10 = add i64 %s9, %v10
  %s11 = add i64 %s10, %v11
  %s12 = add i64 %s11, %v12
  %s13 = add i64 %s12, %v13
  ; 25 / 7 * (25 % 7) + 14 * 7
  %is_wrong = icmp ne i64 %s13, 110
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
