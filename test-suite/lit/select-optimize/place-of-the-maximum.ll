; RUN: ir-opt -passes=select-optimize,verify %s | FileCheck %s --implicit-check-not=' select '

; A new maximum is rare, and as a select each round would wait for the load through the last one's choice.
; CHECK: %next.best = phi ptr
define ptr @max_element(ptr %first, ptr %end) {
entry:
  br label %loop
loop:
  %best = phi ptr [ %first, %entry ], [ %next.best, %loop ]
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %most = load i32, ptr %best
  %value = load i32, ptr %p
  %is_more = icmp sgt i32 %value, %most
  %next.best = select i1 %is_more, ptr %p, ptr %best
  %next = getelementptr i32, ptr %p, i64 1
  %is_done = icmp eq ptr %next, %end
  br i1 %is_done, label %done, label %loop
done:
  ret ptr %next.best
}
