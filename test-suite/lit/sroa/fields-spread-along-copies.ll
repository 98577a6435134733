; The middle slot is only copied, and takes its fields from its neighbours.
; RUN: ir-opt -passes=sroa %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: ret double %d
define double @f(ptr %p, double %d) {
  %a = alloca { ptr, double }
  %b = alloca [16 x i8]
  %c = alloca { ptr, double }
  store ptr %p, ptr %a
  %a.1 = getelementptr i8, ptr %a, i64 8
  store double %d, ptr %a.1
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  %c.1 = getelementptr i8, ptr %c, i64 8
  %r = load double, ptr %c.1
  ret double %r
}
