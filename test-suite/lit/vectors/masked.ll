; A masked access leaves alone the elements that are switched off, even if their address is null.
; RUN: ir-run %s | ir-filecheck %s
; CHECK: 30 -1 10 -1
; CHECK-NEXT: -1 10 -1 20
; CHECK-NEXT: 10 6 7 40

@numbers = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@format = constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define void @print(<4 x i32> %v) {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define i32 @main() {
  %p = getelementptr i32, <4 x ptr> <ptr @numbers, ptr null, ptr @numbers, ptr null>, <4 x i8> <i8 2, i8 0, i8 0, i8 0>
  %gathered = call <4 x i32> @llvm.masked.gather(<4 x ptr> %p, <4 x i1> <i1 1, i1 0, i1 1, i1 0>, <4 x i32> splat (i32 -1))
  call void @print(<4 x i32> %gathered)
  %expanded = call <4 x i32> @llvm.masked.expandload(ptr @numbers, <4 x i1> <i1 0, i1 1, i1 0, i1 1>, <4 x i32> splat (i32 -1))
  call void @print(<4 x i32> %expanded)
  call void @llvm.masked.store(<4 x i32> <i32 5, i32 6, i32 7, i32 8>, ptr @numbers, <4 x i1> <i1 0, i1 1, i1 1, i1 0>)
  %stored = load <4 x i32>, ptr @numbers, align 4
  call void @print(<4 x i32> %stored)
  ret i32 0
}
