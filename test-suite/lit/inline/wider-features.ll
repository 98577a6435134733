; A call that had to stay for want of a target feature goes once it has been copied to a caller that has the feature.
; RUN: ir-opt -passes=inline %s | FileCheck %s

define i32 @needs_avx(i32 %x) "target-features"="+avx" {
  %y = add i32 %x, 1
  ret i32 %y
}

; CHECK-LABEL: @generic(
; CHECK-NEXT:  call i32 @needs_avx(
define i32 @generic(i32 %x) alwaysinline {
  %y = call i32 @needs_avx(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: @with_avx(
; CHECK-NEXT:  add i32 %x, 1
; CHECK-NEXT:  ret i32
define i32 @with_avx(i32 %x) "target-features"="+avx" {
  %y = call i32 @generic(i32 %x)
  ret i32 %y
}
