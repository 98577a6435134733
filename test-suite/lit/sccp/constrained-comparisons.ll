; A constrained comparison of constants has a known result. The call stays if its exceptions must be raised.
; RUN: ir-opt -passes=sccp %s | FileCheck %s

declare i1 @llvm.experimental.constrained.fcmp.f64(double, double, metadata, metadata)
declare i1 @llvm.experimental.constrained.fcmps.f64(double, double, metadata, metadata)

; CHECK-LABEL: @ignored(
; CHECK-NEXT: ret i1 true
define i1 @ignored() strictfp {
  %r = call i1 @llvm.experimental.constrained.fcmp.f64(double 2.0, double 3.0, metadata !"olt", metadata !"fpexcept.ignore") strictfp
  ret i1 %r
}

; CHECK-LABEL: @signals(
; CHECK-NEXT: call i1 @llvm.experimental.constrained.fcmps.f64(
; CHECK-NEXT: ret i1 false
define i1 @signals() strictfp {
  %r = call i1 @llvm.experimental.constrained.fcmps.f64(double 0x7FF8000000000000, double 3.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  ret i1 %r
}
