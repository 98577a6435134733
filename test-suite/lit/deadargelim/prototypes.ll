; Unused parameters and results leave the prototype, unless something else depends on it.
; RUN: ir-opt -passes=deadargelim,verify %s | FileCheck %s

@taken = global ptr @address_taken

; CHECK-LABEL: define internal void @recursive(ptr nonnull %p, i1 %c)
; CHECK: call void @recursive(ptr %p, i1 %c)
; CHECK-NEXT: ret void
define internal signext i8 @recursive(i32 noundef %passed_on, ptr nonnull %p, i1 %c) {
  store i8 0, ptr %p
  br i1 %c, label %again, label %end
again:
  %r = call i8 @recursive(i32 %passed_on, ptr %p, i1 %c)
  ret i8 %r
end:
  ret i8 0
}

; CHECK-LABEL: define internal i32 @address_taken(i32 %unused)
define internal i32 @address_taken(i32 %unused) {
  ret i32 0
}

; CHECK-LABEL: define internal i32 @tail_callee(i32 %unused)
define internal i32 @tail_callee(i32 %unused) {
  ret i32 0
}

; CHECK-LABEL: define internal i32 @tail_caller(i32 %unused)
define internal i32 @tail_caller(i32 %unused) {
  %r = musttail call i32 @tail_callee(i32 0)
  ret i32 %r
}

; CHECK-LABEL: define internal i32 @called_as_another_type(i32 %unused)
define internal i32 @called_as_another_type(i32 %unused) {
  ret i32 0
}

; CHECK-LABEL: define void @exported(ptr %p, i1 %c, i32 %unused)
; CHECK-NEXT: call void @recursive(ptr %p, i1 %c)
define void @exported(ptr %p, i1 %c, i32 %unused) {
  %r = call signext i8 @recursive(i32 noundef 1, ptr %p, i1 %c)
  call i32 @address_taken(i32 1)
  call i32 @tail_caller(i32 1)
  call void @called_as_another_type()
  ret void
}
