; RUN: ir-opt -passes='gvn<combine>' %s | FileCheck %s

; CHECK-LABEL: @shared_product(
; CHECK-NEXT: [[PRODUCT:%.*]] = fmul double %x, %y
; CHECK-NEXT: %sum = fadd double %z, [[PRODUCT]]
; CHECK-NEXT: %difference = fsub double %sum, [[PRODUCT]]
define double @shared_product(double %x, double %y, double %z) "target-features"="+sse2" {
  %sum = call double @llvm.fmuladd.f64(double %x, double %y, double %z)
  %minus = fneg double %x
  %difference = call double @llvm.fmuladd.f64(double %minus, double %y, double %sum)
  ret double %difference
}

; CHECK-LABEL: @fused(
; CHECK-NEXT: call double @llvm.fmuladd
define double @fused(double %x, double %y, double %z) "target-features"="+sse2,+fma" {
  %sum = call double @llvm.fmuladd.f64(double %x, double %y, double %z)
  ret double %sum
}
