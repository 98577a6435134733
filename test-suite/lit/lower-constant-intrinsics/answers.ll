; llvm.is.constant and llvm.objectsize get their answers, and the code that they rule out goes.
; RUN: ir-opt -passes=lower-constant-intrinsics,verify %s | FileCheck %s --implicit-check-not=asm

declare void @use(...)

; CHECK: @use(i1 true, i64 6, i64 -1, i64 0)
define void @f(i32 %x, ptr %p) {
  %buffer = alloca [10 x i8]
  %inside = getelementptr i8, ptr %buffer, i64 4
  %literal = call i1 @llvm.is.constant.i32(i32 1)
  %left = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  call void (...) @use(i1 %literal, i64 %left, i64 %most, i64 %least)
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %known, label %immediate, label %end
immediate:
  call void asm sideeffect "", "i"(i32 %x)
  br label %end
end:
  ret void
}
