; An unused call of a math function goes only if its constant arguments can't set errno.
; RUN: ir-opt -passes=dce %s | FileCheck %s

declare double @log(double)
declare float @expf(float)

; CHECK-LABEL: define void @f(
; CHECK-NEXT: @log(double 0.0
; CHECK-NEXT: @log(double %x)
; CHECK-NEXT: @log(double 3.0
; CHECK-NEXT: @expf(float 1.000000e+02)
; CHECK-NEXT: ret void
define void @f(double %x) {
  call double @log(double 2.0)
  call double @log(double 0.0)
  call double @log(double %x)
  call double @log(double 3.0) nobuiltin
  call float @expf(float 1.0)
  call float @expf(float 100.0)
  ret void
}
