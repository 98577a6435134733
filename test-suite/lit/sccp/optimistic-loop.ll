; Neither the value nor the dead branch can be found without assuming the other.
; RUN: ir-opt -passes=sccp %s | FileCheck %s --implicit-check-not=changed:

define i32 @f(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %same = icmp eq i32 %x, 1
  br i1 %same, label %latch, label %changed
changed:
  br label %latch
latch:
  %y = phi i32 [ %x, %loop ], [ 2, %changed ]
  br i1 %again, label %loop, label %done
done:
  ; CHECK: ret i32 1
  ret i32 %y
}
