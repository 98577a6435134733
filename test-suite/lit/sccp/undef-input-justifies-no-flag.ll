; RUN: ir-opt -passes=sccp %s | FileCheck %s
; RUN: ir-opt -passes='gvn<combine>' %s | FileCheck %s

define i64 @f(i1 %c, i32 %x) {
entry:
  %low = and i32 %x, 7
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi i32 [ %low, %entry ], [ undef, %then ]
  ; CHECK: %masked = and i32 %p, 255
  ; CHECK: %sum = add i32 %p, %masked
  ; CHECK: %r = sext i32 %sum to i64
  %masked = and i32 %p, 255
  %sum = add i32 %p, %masked
  %r = sext i32 %sum to i64
  ret i64 %r
}
