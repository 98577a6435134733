; RUN: ir-opt -O2 -verify-each %s | FileCheck %s --implicit-check-not='load i8'

; The loop is left to the vectorizer instead of being unrolled, and no scalar round remains.
; CHECK: xor <16 x i8>
define void @xor_block(ptr noalias %state, ptr noalias %key) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i8, ptr %state, i64 %i
  %q = getelementptr i8, ptr %key, i64 %i
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %both = xor i8 %a, %b
  store i8 %both, ptr %p
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret void
}
