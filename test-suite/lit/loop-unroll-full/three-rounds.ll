; RUN: ir-opt -passes=loop-unroll-full,instsimplify,simplifycfg,verify %s | FileCheck %s

declare void @use(i32)

; CHECK: call void @use(i32 0)
; CHECK-NEXT: call void @use(i32 1)
; CHECK-NEXT: call void @use(i32 2)
; CHECK-NEXT: ret i32 3
define i32 @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
