; RUN: ir-opt -passes=simplifycfg,verify %s | FileCheck %s

; A step of a search can't be predicted, so it may cost more than another conditional that becomes selects.
; CHECK-COUNT-2: select i1 %is_below
define { ptr, i64 } @step(ptr %first, ptr %middle, i64 %length, i64 %half, i32 %key) {
entry:
  %found = load i32, ptr %middle
  %is_below = icmp slt i32 %found, %key
  br i1 %is_below, label %upper, label %join
upper:
  %after = getelementptr i8, ptr %middle, i64 4
  %rest = sub i64 %length, %half
  %shorter = add i64 %rest, -1
  br label %join
join:
  %start = phi ptr [ %after, %upper ], [ %first, %entry ]
  %count = phi i64 [ %shorter, %upper ], [ %half, %entry ]
  %one = insertvalue { ptr, i64 } poison, ptr %start, 0
  %both = insertvalue { ptr, i64 } %one, i64 %count, 1
  ret { ptr, i64 } %both
}
