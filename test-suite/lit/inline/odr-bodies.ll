; An `_odr` or `available_externally` body may be inlined. Where the call stays, the body proves nothing about it.
; RUN: ir-opt -passes=inline,sccp %s | FileCheck %s --check-prefixes=CHECK,INLINED
; RUN: ir-opt -O2 %s | FileCheck %s --check-prefixes=CHECK,INLINED
; RUN: ir-opt -passes=function-attrs,ipsccp,dce %s | FileCheck %s

define weak_odr i32 @shared() {
  ret i32 1
}

define available_externally i32 @borrowed() {
  ret i32 2
}

; INLINED-LABEL: @inlines(
; INLINED-NEXT: ret i32 3
define i32 @inlines() {
  %a = call i32 @shared()
  %b = call i32 @borrowed()
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @calls(
; CHECK-NEXT: %a = {{.*}}call i32 @shared()
; CHECK-NEXT: %b = {{.*}}call i32 @borrowed()
; CHECK-NEXT: add {{.*}}i32 %{{[ab]}}, %{{[ab]}}
define i32 @calls() {
  %a = call i32 @shared() noinline
  %b = call i32 @borrowed() noinline
  %sum = add i32 %a, %b
  ret i32 %sum
}
