; RUN: ir-asm %s | FileCheck %s --check-prefix=BASE --implicit-check-not='{{popcnt|lzcnt|shlx|round}}'
; RUN: ir-asm -mcpu=x86-64-v3 %s | FileCheck %s --check-prefix=V3

; BASE: bsrq
; BASE: shlq %cl
; BASE: floor@PLT
; V3:   popcntq
; V3:   lzcntq
; V3:   shlxq
; V3:   roundsd
define double @mixture(i64 %x, double %y, ptr %out) {
  %ones = call i64 @llvm.ctpop.i64(i64 %x)
  %zeros = call i64 @llvm.ctlz.i64(i64 %ones, i1 false)
  %shifted = shl i64 %x, %zeros
  store i64 %shifted, ptr %out
  %whole = call double @llvm.floor.f64(double %y)
  ret double %whole
}
