; A phi is made where stores meet and a load needs it, and nowhere else.
; RUN: ir-opt -passes=mem2reg %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=phi

define i32 @f(i1 %c, i32 %x) {
entry:
  %read = alloca i32
  %unread = alloca i32
  store i32 1, ptr %read
  store i32 1, ptr %unread
  br i1 %c, label %then, label %join
then:
  store i32 %x, ptr %read
  store i32 %x, ptr %unread
  br label %join
join:
  ; CHECK: %read.0 = phi i32 [ 1, %entry ], [ %x, %then ]
  ; CHECK-NEXT: ret i32 %read.0
  %r = load i32, ptr %read
  ret i32 %r
}
