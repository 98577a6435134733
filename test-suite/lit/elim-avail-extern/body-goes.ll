; An available_externally body may be inlined, and is then of no further use.
; RUN: ir-opt -passes=inline,elim-avail-extern,verify %s | FileCheck %s

; CHECK: declare i32 @elsewhere()
define available_externally i32 @elsewhere() {
  ret i32 1
}

; CHECK: store ptr @elsewhere
; CHECK-NEXT: ret i32 1
define i32 @caller(ptr %p) {
  store ptr @elsewhere, ptr %p
  %r = call i32 @elsewhere()
  ret i32 %r
}
