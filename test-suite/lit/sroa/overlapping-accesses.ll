; RUN: ir-opt -passes=sroa,instcombine %s | FileCheck %s

; CHECK-LABEL: @byte_into_word(
; CHECK-NEXT: ret i32 286418756
define i32 @byte_into_word() {
  %slot = alloca i32
  store i32 u0x11223344, ptr %slot
  %third = getelementptr i8, ptr %slot, i64 1
  store i16 u0x1267, ptr %third
  %r = load i32, ptr %slot
  ret i32 %r
}

; CHECK-LABEL: @filled(
; CHECK-NEXT: ret i16 257
define i16 @filled() {
  %slot = alloca [100 x i8]
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 100, i1 false)
  %inside = getelementptr i8, ptr %slot, i64 41
  %r = load i16, ptr %inside
  ret i16 %r
}

; CHECK-LABEL: @pair_in_a_register(
; CHECK-NEXT: [[HIGH:%.*]] = lshr i64 %pair, 32
; CHECK-NEXT: [[R:%.*]] = trunc i64 [[HIGH]] to i32
; CHECK-NEXT: ret i32 [[R]]
define i32 @pair_in_a_register(i64 %pair) {
  %slot = alloca { i32, i32 }
  store i64 %pair, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  %r = load i32, ptr %second
  ret i32 %r
}
