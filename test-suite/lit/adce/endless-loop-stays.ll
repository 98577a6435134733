; A loop with no effect may still never end, so neither it nor a call of it goes.
; RUN: ir-opt -passes=adce,simplifycfg,function-attrs,dce %s | FileCheck %s
; RUN: ir-opt -O2 %s | FileCheck %s

; CHECK-LABEL: @search(
; CHECK: br i1
define void @search(i32 %start) noinline {
entry:
  br label %round
round:
  %x = phi i32 [ %start, %entry ], [ %next, %round ]
  %next = mul i32 %x, %x
  %found = icmp eq i32 %next, 1
  br i1 %found, label %done, label %round
done:
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @search(
define void @caller(i32 %x) {
  call void @search(i32 %x)
  ret void
}
