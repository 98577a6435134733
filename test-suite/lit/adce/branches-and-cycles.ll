; Branches and cycles of phis that no effect depends on go. A loop stays, since it may never end.
; RUN: ir-opt -passes=adce -verify-each %s | FileCheck %s

; CHECK-LABEL: define i32 @dead_diamond(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: ret i32 %x
define i32 @dead_diamond(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1
  br label %join
join:
  %unused = phi i32 [ %y, %then ], [ 0, %entry ]
  ret i32 %x
}

; CHECK-LABEL: define void @dead_counter(
; CHECK: loop:
; CHECK-NEXT: br i1 %c, label %loop, label %end
define void @dead_counter(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %end
end:
  ret void
}

; The first branch in the loop decides on a phi that only matters in the next round.
; CHECK-LABEL: define void @live_through_the_back_edge(
; CHECK: br i1 %flag, label %store, label %choose
; CHECK: br i1 %c, label %flip, label %latch
define void @live_through_the_back_edge(i1 %c, ptr %p) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ false, %entry ], [ %next, %latch ]
  br i1 %flag, label %store, label %choose
store:
  store volatile i8 0, ptr %p
  br label %choose
choose:
  br i1 %c, label %flip, label %latch
flip:
  br label %latch
latch:
  %next = phi i1 [ true, %flip ], [ false, %choose ]
  br label %loop
}
