; RUN: ir-opt -passes=simplifycfg,verify %s | FileCheck %s

; This is what is left of Rust's `unreachable_unchecked`.
; CHECK-LABEL: @never_taken(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret void
define void @never_taken(i1 %c) {
entry:
  br i1 %c, label %impossible, label %done
impossible:
  call void @llvm.assume(i1 false)
  call void @panic()
  unreachable
done:
  ret void
}

; CHECK-LABEL: @call_comes_first(
; CHECK-NEXT: call void @panic()
; CHECK-NEXT: unreachable
define void @call_comes_first() {
  call void @panic()
  call void @llvm.assume(i1 false)
  unreachable
}

declare void @panic()
