; RUN: ir-opt -passes=indvars,verify %s | FileCheck %s

declare void @use(i64, i64)

define void @f(i1 %again) {
entry:
  br label %loop
loop:
  ; CHECK: [[WIDE:%.*]] = phi i64 [ 0, %entry ]
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %wraps = phi i32 [ 0, %entry ], [ %wraps.next, %loop ]
  %a = sext i32 %i to i64
  %b = sext i32 %wraps to i64
  ; CHECK: call void @use(i64 [[WIDE]], i64 %b)
  call void @use(i64 %a, i64 %b)
  %i.next = add nsw i32 %i, 1
  %wraps.next = add i32 %wraps, 1
  br i1 %again, label %loop, label %done
done:
  ret void
}
