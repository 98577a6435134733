; RUN: ir-opt -passes='print<sccp>' %s -o %t 2>&1 | FileCheck %s

define i32 @f(i32 %x) {
entry:
  ; CHECK: %x = varying
  ; CHECK: %low = range [0, 7]
  ; CHECK: %same = copy of %low
  ; CHECK: %big = constant false
  %low = and i32 %x, 7
  %same = or i32 %low, 0
  %big = icmp ugt i32 %same, 9
  br i1 %big, label %never, label %done
; CHECK: never: unreachable
never:
  ret i32 0
done:
  ret i32 %same
}
