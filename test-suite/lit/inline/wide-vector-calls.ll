; In a caller with AVX, the callee's own call would pass its vector in another register than `@external` expects.
; RUN: ir-opt -passes=inline %s | FileCheck %s

declare void @external(<8 x float>)

define void @narrow() "target-features"="+sse2" {
  call void @external(<8 x float> zeroinitializer)
  ret void
}

; CHECK-LABEL: @with_avx(
; CHECK-NEXT:  call void @narrow()
define void @with_avx() "target-features"="+sse2,+avx" {
  call void @narrow()
  ret void
}

; CHECK-LABEL: @without_avx(
; CHECK-NEXT:  call void @external(
define void @without_avx() "target-features"="+sse2" {
  call void @narrow()
  ret void
}
