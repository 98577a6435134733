; RUN: ir-opt -passes=memcpyopt,verify %s | FileCheck %s

@table = private constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

; CHECK-LABEL: @only_read(
; CHECK-NEXT: %address = getelementptr i32, ptr @table, i64 %i
; CHECK-NEXT: %prime = load i32, ptr %address
; CHECK-NEXT: ret i32 %prime
define i32 @only_read(i64 %i) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  %address = getelementptr i32, ptr %slot, i64 %i
  %prime = load i32, ptr %address
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %prime
}

; CHECK-LABEL: @written_too(
; CHECK-NEXT: alloca
define i32 @written_too(i64 %i) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  %address = getelementptr i32, ptr %slot, i64 %i
  store i32 0, ptr %address
  %first = load i32, ptr %slot
  ret i32 %first
}

; CHECK-LABEL: @better_aligned(
; CHECK-NEXT: alloca
define i32 @better_aligned(i64 %i) {
  %slot = alloca [4 x i32], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  %address = getelementptr i32, ptr %slot, i64 %i
  %prime = load i32, ptr %address
  ret i32 %prime
}
