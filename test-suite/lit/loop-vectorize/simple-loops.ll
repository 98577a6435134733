; RUN: ir-opt -passes=loop-vectorize,verify %s | FileCheck %s
; A second run finds nothing more.
; RUN: ir-opt -passes=loop-vectorize %s > %t && ir-opt -passes=loop-simplify,simplifycfg,loop-vectorize -stats %t 2>&1 | not grep 'loops vectorized'

; The store must not be just ahead of the load.
; CHECK-LABEL: @scale(
; CHECK: icmp uge i64 {{.*}}, 31
; CHECK: [[X:%.*]] = load <8 x float>, ptr {{.*}}, align 4
; CHECK-NEXT: fmul <8 x float> [[X]], splat (float 3.000000e+00)
; CHECK: br i1 {{.*}}, label %done, label %loop
define void @scale(ptr %to, ptr %from, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %from, i64 %i
  %target = getelementptr float, ptr %to, i64 %i
  %x = load float, ptr %source
  %y = fmul float %x, 3.0
  store float %y, ptr %target
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

; Bytes that C has promoted to `int` get lanes no wider than they need.
; CHECK-LABEL: @brighten(
; CHECK: add <16 x i16>
; CHECK-NEXT: call <16 x i16> @llvm.smin.v16i16
define void @brighten(ptr %pixels, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pixel = getelementptr i8, ptr %pixels, i64 %i
  %byte = load i8, ptr %pixel
  %wide = zext i8 %byte to i32
  %more = add i32 %wide, 40
  %clamped = call i32 @llvm.smin.i32(i32 %more, i32 255)
  %narrow = trunc i32 %clamped to i8
  store i8 %narrow, ptr %pixel
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

; A 32-bit index may wrap, which is checked. The loop keeps the last round, since its sum is used.
; CHECK-LABEL: @sum(
; CHECK: [[END:%.*]] = trunc i64 [[LAST:%.*]] to i32
; CHECK-NEXT: [[BACK:%.*]] = zext i32 [[END]] to i64
; CHECK-NEXT: icmp eq i64 [[BACK]], [[LAST]]
; CHECK: call i32 @llvm.vector.reduce.add.v8i32
; CHECK-NEXT: add i32 7,
; CHECK-NEXT: br label %loop
define i32 @sum(ptr %p, i32 %from, i32 %to) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %total = phi i32 [ 7, %entry ], [ %more, %loop ]
  %index = zext i32 %i to i64
  %element = getelementptr i32, ptr %p, i64 %index
  %x = load i32, ptr %element
  %more = add nsw i32 %total, %x
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, %to
  br i1 %last, label %done, label %loop
done:
  ret i32 %more
}

; Each round reads what the one before wrote.
; CHECK-LABEL: @carry_on(
; CHECK-NOT: x i32>
define void @carry_on(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i64 %i
  %following = getelementptr i8, ptr %element, i64 4
  %x = load i32, ptr %element
  %y = add i32 %x, 1
  store i32 %y, ptr %following
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

; In another order, floats would round otherwise.
; CHECK-LABEL: @float_sum(
; CHECK-NOT: x float>
; CHECK: ret float
define float @float_sum(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %more, %loop ]
  %element = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %element
  %more = fadd float %total, %x
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret float %more
}
