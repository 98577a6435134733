; Several returns join in a phi, a constant argument prunes the copy, and a callee that never returns cuts the rest.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

declare void @stop()

define internal i32 @pick(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %no
yes:
  ret i32 %x
no:
  %y = add i32 %x, 1
  ret i32 %y
}

; CHECK-LABEL: define i32 @joins(
; CHECK: pick.exit:
; CHECK-NEXT: %r = phi i32 [ %x, %yes.i ], [ %y.i, %no.i ]
; CHECK: end:
; CHECK-NEXT: phi i32 [ 0, %entry ], [ %r, %pick.exit ]
define i32 @joins(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %d, label %call, label %end
call:
  %r = call i32 @pick(i1 %c, i32 %x)
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %r, %call ]
  ret i32 %result
}

; CHECK-LABEL: define i32 @prunes(
; CHECK-NEXT: %y.i = add i32 %x, 1
; CHECK-NEXT: ret i32 %y.i
define i32 @prunes(i32 %x) {
  %r = call i32 @pick(i1 false, i32 %x)
  ret i32 %r
}

define internal i32 @fail() {
  call void @stop()
  unreachable
}

; CHECK-LABEL: define i32 @cuts(
; CHECK-NEXT: call void @stop()
; CHECK-NEXT: unreachable
; CHECK-NEXT: }
define i32 @cuts(ptr %p) {
  %r = call i32 @fail()
  store i32 %r, ptr %p
  ret i32 %r
}
