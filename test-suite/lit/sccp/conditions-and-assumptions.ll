; RUN: ir-opt -passes=sccp %s | FileCheck %s

; CHECK-LABEL: @branch(
define i1 @branch(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  ; CHECK: ret i1 true
  %a = icmp slt i32 %x, 20
  ret i1 %a
no:
  ; CHECK: ret i1 %b
  %b = icmp slt i32 %x, 20
  ret i1 %b
}

; The second assumption says nothing new.
; CHECK-LABEL: @assumed(
; CHECK: call void @llvm.assume(i1 %first)
; CHECK-NEXT: ret i1 false
define i1 @assumed(ptr %p) {
  %first = icmp ne ptr %p, null
  call void @llvm.assume(i1 %first)
  %second = icmp ne ptr %p, null
  call void @llvm.assume(i1 %second)
  %r = icmp eq ptr %p, null
  ret i1 %r
}
