; Tail recursion becomes a loop, and other calls in tail position are marked, unless the callee may see the frame.
; RUN: ir-opt -passes=tailcallelim -verify-each %s | FileCheck %s

declare i32 @other(ptr)

; CHECK-LABEL: define i32 @factorial(
; CHECK: tailrecurse:
; CHECK-NEXT: %n.tr = phi i32 [ %n, %entry ], [ %m, %step ]
; CHECK-NEXT: %accumulator.tr = phi i32 [ 1, %entry ], [ %product, %step ]
; CHECK: %product = mul i32 %accumulator.tr, %n.tr
; CHECK-NEXT: br label %tailrecurse
; CHECK: [[TOTAL:%.*]] = mul i32 %accumulator.tr, %result
; CHECK-NEXT: ret i32 [[TOTAL]]
define i32 @factorial(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %step
step:
  %m = sub i32 %n, 1
  %r = call i32 @factorial(i32 %m)
  %product = mul nsw i32 %r, %n
  br label %end
end:
  %result = phi i32 [ 1, %entry ], [ %product, %step ]
  ret i32 %result
}

; CHECK-LABEL: define i32 @sibling(
; CHECK: %r = tail call i32 @other(ptr %p)
; CHECK-NEXT: ret i32 %r
define i32 @sibling(ptr %p, i1 %c) {
entry:
  br i1 %c, label %call, label %end
call:
  %r = call i32 @other(ptr %p)
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %r, %call ]
  ret i32 %result
}

; CHECK-LABEL: define i32 @lends_its_frame(
; CHECK: %r = call i32 @lends_its_frame(ptr %local)
define i32 @lends_its_frame(ptr %p) {
  %local = alloca i32
  %r = call i32 @lends_its_frame(ptr %local)
  ret i32 %r
}
