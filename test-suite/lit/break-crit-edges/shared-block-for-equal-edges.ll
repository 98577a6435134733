; RUN: ir-opt -passes=break-crit-edges,verify %s | FileCheck %s

define i32 @f(i32 %x) {
entry:
  ; CHECK: i32 0, label %entry.join_crit_edge
  ; CHECK-NEXT: i32 1, label %entry.join_crit_edge
  switch i32 %x, label %other [ i32 0, label %join i32 1, label %join ]
other:
  br label %join
join:
  ; CHECK: %r = phi i32 [ 1, %entry.join_crit_edge ], [ 2, %other ]
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %other ]
  ret i32 %r
}
