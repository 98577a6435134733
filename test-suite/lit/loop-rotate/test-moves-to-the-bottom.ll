; RUN: ir-opt -passes=loop-rotate,simplifycfg,verify %s | FileCheck %s

declare void @use(i32)

; CHECK: [[ENTER:%.*]] = icmp slt i32 0, %n
; CHECK-NEXT: br i1 [[ENTER]], label %body, label %done
; CHECK: call void @use
; CHECK-NEXT: %next = add
; CHECK-NEXT: %more = icmp slt i32 %next, %n
; CHECK-NEXT: br i1 %more, label %body, label %done
; CHECK: [[LAST:%.*]] = phi i32
; CHECK-NEXT: ret i32 [[LAST]]
define i32 @f(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %test
done:
  ret i32 %i
}
