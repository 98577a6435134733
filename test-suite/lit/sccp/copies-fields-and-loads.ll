; RUN: ir-opt -passes=sccp %s | FileCheck %s

@table = constant [2 x i16] [i16 1, i16 2]
@replaceable = weak constant i32 1

; CHECK-LABEL: @copy_around_a_loop(
; CHECK-NOT: phi
; CHECK: ret i32 %x
define i32 @copy_around_a_loop(i32 %x, i1 %again) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = add i32 %a, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %b
}

; CHECK-LABEL: @field(
; CHECK-NEXT: ret i32 7
define i32 @field({ i32, i32 } %pair) {
  %changed = insertvalue { i32, i32 } %pair, i32 7, 1
  %r = extractvalue { i32, i32 } %changed, 1
  ret i32 %r
}

; CHECK-LABEL: @load(
; CHECK-NEXT: ret i32 131073
define i32 @load() {
  %r = load i32, ptr @table
  ret i32 %r
}

; CHECK-LABEL: @load_of_weak(
; CHECK-NEXT: load i32, ptr @replaceable
define i32 @load_of_weak() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}
