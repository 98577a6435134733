; RUN: ir-opt -passes=licm,verify %s | FileCheck %s

; CHECK-LABEL: @only_the_loop_writes_it(
; CHECK: [[FIRST:%.*]] = load i32, ptr %total
; CHECK: [[OLD:%.*]] = phi i32 [ [[FIRST]], %entry ], [ %new, %loop ]
; CHECK-NEXT: %new = add i32 [[OLD]], 1
; CHECK-NEXT: store i32 %new, ptr %total
define void @only_the_loop_writes_it(ptr %total, i1 %again) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %total
  %new = add i32 %old, 1
  store i32 %new, ptr %total
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @another_pointer_may(
; CHECK: loop:
; CHECK-NEXT: %old = load
define void @another_pointer_may(ptr %total, ptr %other, i1 %again) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %total
  store i32 %old, ptr %other
  br i1 %again, label %loop, label %done
done:
  ret void
}
