; The first byte outlives the second store, but that says nothing of the whole word.
; RUN: ir-opt -passes='gvn<combine>' %s | FileCheck %s

; CHECK:      store i8 0
; CHECK-NEXT: %word = load i32, ptr %p
; CHECK-NOT:  load
define i32 @f(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %third = getelementptr i8, ptr %p, i64 2
  store i8 0, ptr %third
  %byte = load i8, ptr %p
  %word = load i32, ptr %p
  %wide = zext i8 %byte to i32
  %sum = add i32 %word, %wide
  ret i32 %sum
}
