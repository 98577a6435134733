; RUN: ir-opt -passes=simplifycfg %s | FileCheck %s

; CHECK-LABEL: @cheap(
; CHECK: %y = add i32 %x, 1
; CHECK-NEXT: %r = select i1 %c, i32 %y, i32 %x
; CHECK-NEXT: ret i32 %r
define i32 @cheap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ %x, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @may_trap(
; CHECK: br i1 %c
; CHECK: sdiv
define i32 @may_trap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = sdiv i32 %x, -1
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ %x, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @loses_noundef(
; CHECK: %y = call i32 @llvm.bswap.i32(i32 %x)
; CHECK-NEXT: select
define i32 @loses_noundef(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = call noundef i32 @llvm.bswap.i32(i32 noundef %x)
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ 0, %entry ]
  ret i32 %r
}
