; RUN: ir-opt -passes=gvn %s | FileCheck %s
; RUN: ir-opt -passes=sccp %s | FileCheck %s
; RUN: ir-opt -O2 %s | FileCheck %s

@a = global i32 0

define ptr @f(ptr %p, ptr %q) {
  %past_a = icmp eq ptr %p, getelementptr (i32, ptr @a, i64 1)
  br i1 %past_a, label %equal, label %done
equal:
  ; CHECK: store i32 1, ptr %p
  store i32 1, ptr %p
  br label %done
done:
  ; CHECK: select i1 %same, ptr %p, ptr %q
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}
