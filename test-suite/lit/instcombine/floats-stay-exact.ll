; RUN: ir-opt -passes=instcombine %s | FileCheck %s

declare void @use(double, double, double, double, double, double, i1)

define void @f(double %x) {
  ; CHECK: %plus_zero = fadd double %x, 0.0
  ; CHECK: %times_zero = fmul double %x, 0.0
  ; CHECK: %third = fdiv double %x, 3.0
  ; CHECK: %quarter = fmul double %x, 2.5
  ; CHECK: %not_nan = fcmp oeq double %x, %x
  %plus_zero = fadd double %x, 0.0
  %times_zero = fmul double %x, 0.0
  %third = fdiv double %x, 3.0
  %quarter = fdiv double %x, 4.0
  %minus_zero = fadd double %x, -0.0
  %any_zero = fadd nsz double %x, 0.0
  %not_nan = fcmp oeq double %x, %x
  ; CHECK: double %quarter, double %x, double %x, i1 %not_nan)
  call void @use(double %plus_zero, double %times_zero, double %third, double %quarter, double %minus_zero, double %any_zero, i1 %not_nan)
  ret void
}
