; Undef may be taken for the stored value only if that can't be poison.
; RUN: ir-opt -passes=mem2reg %s | FileCheck %s

define i32 @f(i1 %c, i32 noundef %defined, i32 %unknown) {
entry:
  %a = alloca i32
  %b = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %defined, ptr %a
  store i32 %unknown, ptr %b
  br label %join
join:
  ; CHECK: %b.0 = phi i32 [ undef, %entry ], [ %unknown, %then ]
  ; CHECK-NEXT: %r = add i32 %defined, %b.0
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %r = add i32 %x, %y
  ret i32 %r
}
