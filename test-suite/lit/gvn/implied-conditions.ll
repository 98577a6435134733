; RUN: ir-opt -passes=gvn %s | FileCheck %s --implicit-check-not=trap:

define i32 @f(i64 %i, i64 %length) {
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %check, label %done
check:
  %outside = icmp ule i64 %length, %i
  br i1 %outside, label %trap, label %fine
trap:
  br label %fine
fine:
  ; CHECK: ret i32 1
  %r = phi i32 [ 1, %check ], [ 2, %trap ]
  ret i32 %r
done:
  ret i32 0
}
