; The phi is undef in the first round and 2.0 later. Once it is replaced, its users and their branch fold too.
; RUN: ir-opt -passes=sccp -verify-each %s | FileCheck %s --implicit-check-not=fcmp --implicit-check-not=xor

declare void @report(i1)

; CHECK: call void @report(i1 false)
; CHECK-NEXT: br label %round
; CHECK-NOT: ret
define void @f() {
entry:
  br label %round
round:
  %level = phi double [ undef, %entry ], [ 2.0, %round ], [ 2.0, %again ]
  %high = fcmp ogt double %level, 1.0
  %low = xor i1 %high, true
  call void @report(i1 %low)
  br i1 %high, label %round, label %again
again:
  br label %round
}
