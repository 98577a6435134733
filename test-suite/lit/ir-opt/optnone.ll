; optnone functions are left alone, unless -ignore-optnone is given.
; RUN: ir-opt -O2 %s | FileCheck %s
; RUN: ir-opt -O2 -ignore-optnone -mtriple=x86_64-pc-linux-gnu %s | FileCheck %s --check-prefix=IGNORED

; IGNORED: target triple = "x86_64-pc-linux-gnu"
define internal i32 @callee(i32 %x) noinline optnone {
  ret i32 %x
}

; CHECK-LABEL: define i32 @f(
; CHECK-NEXT: %sum = add i32 1, 2
; CHECK-NEXT: call i32 @callee(i32 %sum)
; IGNORED-LABEL: define {{.*}} @f(
; IGNORED-NEXT: ret i32 3
define i32 @f() noinline optnone {
  %sum = add i32 1, 2
  %r = call i32 @callee(i32 %sum)
  ret i32 %r
}
