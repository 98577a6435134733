; RUN: ir-opt -passes=memcpyopt,sroa,verify %s | FileCheck %s

declare void @fill(ptr)

; CHECK-LABEL: @source_outlives_the_copy(
; CHECK-NOT: %temporary
; CHECK: @llvm.memcpy{{.*}}(ptr %out, ptr align 1 %a, i64 100
; CHECK-NEXT: @llvm.lifetime.end.p0(ptr %a)
define void @source_outlives_the_copy(ptr noalias %out) {
  %a = alloca [100 x i8]
  %temporary = alloca [100 x i8]
  call void @fill(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %a, i64 100, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %temporary, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: @swap(
; CHECK: @llvm.memcpy{{.*}}(ptr %b, ptr %temporary
define void @swap(ptr noalias %a, ptr noalias %b) {
  %temporary = alloca [100 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %a, i64 100, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 100, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %temporary, i64 100, i1 false)
  ret void
}
