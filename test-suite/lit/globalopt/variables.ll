; An internal variable that never changes becomes constant, and writes to one that is never read go.
; RUN: ir-opt -passes=globalopt,verify %s | FileCheck %s

; CHECK: @unwritten = internal constant
; CHECK: @restored = internal constant
; CHECK: @changed = internal global
; CHECK: @passed = internal global
; CHECK: @pointed_to = internal global
; CHECK: @as_number = internal global
; CHECK: @visible = global
@unwritten = internal global [2 x i32] [i32 1, i32 2]
@restored = internal global i32 5
@unread = internal global i32 0
@watched = internal global i32 0
@changed = internal global i32 0
@passed = internal global i32 0
@pointed_to = internal global i32 0
@as_number = internal global i32 0
@visible = global ptr @pointed_to
@alias = dso_local alias void (), ptr @function
@weak_alias = weak alias void (), ptr @function

declare void @use(...)

define internal void @function() {
  ret void
}

; CHECK-LABEL: define void @f(
; CHECK-NEXT: store volatile i32 1, ptr @watched
; CHECK-NEXT: store i32 1, ptr @changed
; CHECK: call void @function()
; CHECK-NEXT: call void @weak_alias()
define void @f(i64 %index) {
  store i32 5, ptr @restored
  store i32 1, ptr @unread
  store volatile i32 1, ptr @watched
  store i32 1, ptr @changed
  %element = getelementptr i32, ptr @unwritten, i64 %index
  %a = load i32, ptr %element
  %b = load i32, ptr @restored
  %c = load i32, ptr @changed
  call void (...) @use(i32 %a, i32 %b, i32 %c, ptr @passed, i64 ptrtoint (ptr @as_number to i64))
  call void @alias()
  call void @weak_alias()
  ret void
}
