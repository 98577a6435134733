; Intrinsics get today's names, parameters and attributes, and what is printed reads again unchanged.
; RUN: ir-parse %s -o %t && ir-filecheck %s --implicit-check-not=p0i8 < %t
; RUN: ir-parse %t | diff %t -

declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare <2 x i8> @llvm.masked.load.v2i8.p0v2i8(<2 x i8>*, i32, <2 x i1>, <2 x i8>)
declare i32 @llvm.flt.rounds()
declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.va_end(i8*)

; CHECK-LABEL: define void @f(
; CHECK:      %bytes = bitcast ptr %slot to ptr
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr align 4 %bytes, i8 0, i64 4, i1 false)
; CHECK-NEXT: call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 2 %vector, <2 x i1> %mask, <2 x i8> undef)
; CHECK-NEXT: %mode = call i32 @llvm.get.rounding()
; CHECK-NEXT: call i32 @llvm.ctlz.i32(i32 %mode, i1 false)
; CHECK-NEXT: call void @llvm.va_end.p0(ptr %other)
define void @f(i8* %other, <2 x i8>* %vector, <2 x i1> %mask) {
  %slot = alloca i32
  %bytes = bitcast i32* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %bytes)
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %other)
  call void @llvm.memset.p0i8.i64(i8* align 4 %bytes, i8 0, i64 4, i1 false)
  %some = call <2 x i8> @llvm.masked.load.v2i8.p0v2i8(<2 x i8>* %vector, i32 2, <2 x i1> %mask, <2 x i8> undef)
  %mode = call i32 @llvm.flt.rounds()
  %zeros = call i32 @llvm.ctlz.i32(i32 %mode)
  call void @llvm.va_end(i8* %other)
  ret void
}

; CHECK: declare void @llvm.lifetime.start.p0(ptr captures(none))
; CHECK: declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg)
