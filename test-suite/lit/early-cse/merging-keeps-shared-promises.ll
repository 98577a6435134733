; RUN: ir-opt -passes=early-cse %s | FileCheck %s

declare void @use(i32, i32)

define void @f(i32 %x, ptr %p) {
  ; CHECK: %a = add nuw i32 %x, 1
  ; CHECK-NEXT: %first = load i32, ptr %p, align 4{{$}}
  %a = add nuw nsw i32 %x, 1
  %b = add nuw i32 %x, 1
  %first = load i32, ptr %p, !range !0
  %second = load i32, ptr %p
  ; CHECK-NEXT: call void @use(i32 %a, i32 %a)
  ; CHECK-NEXT: call void @use(i32 %first, i32 %first)
  call void @use(i32 %a, i32 %b)
  call void @use(i32 %first, i32 %second)
  ; CHECK-NEXT: %third = load
  %third = load i32, ptr %p
  call void @use(i32 %third, i32 0)
  ret void
}

!0 = !{i32 0, i32 10}
