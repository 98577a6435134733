; LLVM's vectorizer finds the element that ends a search loop with `llvm.experimental.cttz.elts`.
; RUN: ir-run -verify-machineinstrs %s | FileCheck %s

; CHECK: 5 8 2

@format = private constant [12 x i8] c"%ld %ld %d\0A\00"
declare i32 @printf(ptr, ...)

define internal i64 @find(<8 x i16> %haystack, i16 %needle) noinline {
  %one = insertelement <8 x i16> poison, i16 %needle, i32 0
  %all = shufflevector <8 x i16> %one, <8 x i16> poison, <8 x i32> zeroinitializer
  %matches = icmp eq <8 x i16> %haystack, %all
  %index = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %matches, i1 false)
  ret i64 %index
}

define internal i32 @first_nonzero(<4 x i32> %numbers) noinline {
  %index = call i32 @llvm.experimental.cttz.elts.i32.v4i32(<4 x i32> %numbers, i1 true)
  ret i32 %index
}

define i32 @main() {
  %found = call i64 @find(<8 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5, i16 9, i16 7, i16 9>, i16 9)
  %missing = call i64 @find(<8 x i16> zeroinitializer, i16 9)
  %nonzero = call i32 @first_nonzero(<4 x i32> <i32 0, i32 0, i32 256, i32 1>)
  call i32 (ptr, ...) @printf(ptr @format, i64 %found, i64 %missing, i32 %nonzero)
  ret i32 0
}
