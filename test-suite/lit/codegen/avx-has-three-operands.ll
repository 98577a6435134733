; With AVX, an operand that is still needed takes no copy.
; RUN: ir-asm -mattr=+avx %s | FileCheck %s
; RUN: ir-asm %s | FileCheck %s --check-prefix=SSE

; CHECK:      %bb.0:
; CHECK-NEXT: vmulsd {{%xmm[01], %xmm[01]}}, [[PRODUCT:%xmm[0-9]+]]
; CHECK-NEXT: vsubsd %xmm0, [[PRODUCT]], [[DIFFERENCE:%xmm[0-9]+]]
; CHECK-NEXT: vmovsd [[DIFFERENCE]], (%rdi)
; SSE-NOT:    {{[[:space:]]v}}
define void @f(double %x, double %y, ptr %place) {
  %product = fmul double %x, %y
  %difference = fsub double %product, %x
  store double %difference, ptr %place
  ret void
}
