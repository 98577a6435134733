; RUN: ir-opt -passes=licm,verify %s | FileCheck %s

declare void @use(i32) memory(none) nounwind willreturn

; CHECK: entry:
; CHECK-NEXT: %sure = load i32, ptr %p
; CHECK-NEXT: %product = mul i32 %x, %y
; CHECK-NEXT: br label %loop
; CHECK: sometimes:
; CHECK-NEXT: %unsure = load i32, ptr %q
; CHECK-NEXT: %quotient = udiv i32 %x, %y
define void @f(ptr %p, ptr %q, i32 %x, i32 %y, i1 %c, i1 %again) {
entry:
  br label %loop
loop:
  %sure = load i32, ptr %p
  br i1 %c, label %sometimes, label %latch
sometimes:
  %product = mul i32 %x, %y
  %unsure = load i32, ptr %q
  %quotient = udiv i32 %x, %y
  br label %latch
latch:
  br i1 %again, label %loop, label %done
done:
  ret void
}
