; RUN: ir-opt -passes=gvn %s | FileCheck %s

declare void @unknown()
declare void @borrow(ptr captures(none))

; CHECK-LABEL: @other_field_and_type(
; CHECK: ret i32 1
define i32 @other_field_and_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  %next = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %next
  store float 3.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}

; CHECK-LABEL: @slot_that_does_not_escape(
; CHECK: ret i32 1
define i32 @slot_that_does_not_escape() {
  %slot = alloca i32
  call void @borrow(ptr %slot)
  store i32 1, ptr %slot
  call void @unknown()
  %r = load i32, ptr %slot
  ret i32 %r
}

; CHECK-LABEL: @written_later_in_the_loop(
; CHECK: ret i32 %r
define i32 @written_later_in_the_loop(ptr %p, ptr %q, i1 %again) {
  store i32 1, ptr %p
  br label %loop
loop:
  %r = load i32, ptr %p
  store i32 2, ptr %q
  br i1 %again, label %loop, label %done
done:
  ret i32 %r
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
