; RUN: ir-opt -passes='simplifycfg<switch-to-lookup>,verify' %s | FileCheck %s

; The hole at 12 gets the default.
; CHECK: @switch.table.f.0 = private unnamed_addr constant [4 x i32] [i32 7, i32 3, i32 -1, i32 9]
; CHECK: [[INDEX:%.*]] = add i32 %x, -10
; CHECK-NEXT: icmp ult i32 [[INDEX]], 4
; CHECK: getelementptr inbounds nuw i32, ptr @switch.table.f.0
define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 10, label %a i32 11, label %b i32 13, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ -1, %entry ], [ 7, %a ], [ 3, %b ], [ 9, %c ]
  ret i32 %r
}
