; RUN: ir-opt -passes=select-optimize,verify %s | FileCheck %s

define void @f(ptr %heap, i64 %limit) {
entry:
  br label %loop
loop:
  %parent = phi i64 [ 1, %entry ], [ %child, %loop ]
  %left = shl i64 %parent, 1
  %right = or i64 %left, 1
  %address = getelementptr i64, ptr %heap, i64 %left
  %key = load i64, ptr %address
  %small = icmp ult i64 %key, %limit
  ; CHECK: [[FROZEN:%.*]] = freeze i1 %small
  ; CHECK-NEXT: br i1 [[FROZEN]]
  ; CHECK: %child = phi i64 [ %right, %{{.*}} ], [ %left, %loop ]
  %child = select i1 %small, i64 %right, i64 %left
  %more = icmp ult i64 %child, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}
