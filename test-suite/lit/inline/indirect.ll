; An indirect call with one target becomes direct, and one with a few is split.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

@table = internal constant [2 x ptr] [ptr @increment, ptr @negate]

declare i32 @outside(i32)
declare i32 @personality(...)

define i32 @increment(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define i32 @negate(i32 %x) {
  %y = sub i32 0, %x
  ret i32 %y
}

define internal i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @revealed_by_inlining(
; CHECK-NEXT: add i32 %x, 1
; CHECK-NEXT: ret
define i32 @revealed_by_inlining(i32 %x) {
  %r = call i32 @apply(ptr @increment, i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @one_target(
; CHECK-NEXT: call i32 @outside(i32 %x)
define i32 @one_target(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x), !callees !{ptr @outside}
  ret i32 %r
}

; CHECK-LABEL: define i32 @from_a_table(
; CHECK: icmp eq ptr %f, @increment
; CHECK-NOT: {{call|icmp}}
; CHECK: %r = phi i32
define i32 @from_a_table(i64 %index, i32 %x) {
  %entry = getelementptr inbounds [2 x ptr], ptr @table, i64 0, i64 %index
  %f = load ptr, ptr %entry
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @keeps_a_fallback(
; CHECK: icmp eq ptr %f, @negate
; CHECK: sub i32 0, %x
; CHECK: invoke i32 %f(i32 %x)
; CHECK-NEXT: unwind label %pad
define i32 @keeps_a_fallback(i1 %c, ptr %other, i32 %x) personality ptr @personality {
  %f = select i1 %c, ptr @negate, ptr %other
  %r = invoke i32 %f(i32 %x) to label %done unwind label %pad
done:
  ret i32 %r
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret i32 0
}
