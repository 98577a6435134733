; RUN: ir-opt -passes=loop-simplify,verify %s | FileCheck %s

define void @f(i1 %c, i1 %again) {
entry:
  br i1 %c, label %other, label %loop
other:
  br label %loop
; CHECK: [[START:%.*]] = phi i32 [ 0, %entry ], [ 5, %other ]
; CHECK-NEXT: br label %loop
loop:
  ; CHECK: %i = phi i32 [ %next, %loop ], [ [[START]], %{{.*}} ]
  %i = phi i32 [ 0, %entry ], [ 5, %other ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %again, label %loop, label %done
done:
  ret void
}
