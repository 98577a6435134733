; An intrinsic needs neither a declaration nor the suffixes that stand for its types.
; RUN: ir-parse %s | ir-filecheck %s

define void @f(i32 %x, <2 x i8> %v) {
  ; CHECK: call <2 x i8> @llvm.umax.v2i8(
  %a = call <2 x i8> @llvm.umax(<2 x i8> %v, <2 x i8> %v)
  ; CHECK: call i32 @llvm.umax.i32(
  %b = call i32 @llvm.umax(i32 %x, i32 1)
  ret void
}

; CHECK-DAG: declare i32 @llvm.umax.i32(i32, i32) #0
; CHECK-DAG: declare <2 x i8> @llvm.umax.v2i8(<2 x i8>, <2 x i8>) #0
; CHECK:     attributes #0 = { {{.*}} speculatable willreturn memory(none) }
