; Statements that differ only in their names are parsed once. Each must still get its own meaning, and its own errors.
; RUN: ir-parse %s | FileCheck %s
; RUN: sed 's/%%second = add i32 %%b/%%second = add i32 %%p/' %s | not ir-parse 2>&1 | FileCheck %s --check-prefix=TYPE
; RUN: sed 's/call i32 @two/call i32 @three/' %s | not ir-parse 2>&1 | FileCheck %s --check-prefix=NAME

%a = type { i8 }
%b = type { i64 }

declare i32 @one(i32)
declare i32 @two(i32)

; CHECK: %first = add i32 %a, %x
; CHECK-NEXT: %second = add i32 %b, %x
; CHECK-NEXT: %small = alloca %a, align 1
; CHECK-NEXT: %large = alloca %b, align 1
; CHECK-NEXT: %r = call i32 @one(i32 %first)
; CHECK-NEXT: %s = call i32 @two(i32 %second)
; CHECK-NEXT: %t = sub i32 %r, %r
; CHECK-NEXT: %u = sub i32 %r, %s
; TYPE: error: {{.*}}%p{{.*}}ptr
; NAME: error: {{.*}}@three
define i32 @f(i32 %a, i32 %b, i32 %x, ptr %p) {
  %first = add i32 %a, %x
  %second = add i32 %b, %x
  %small = alloca %a, align 1
  %large = alloca %b, align 1
  %r = call i32 @one(i32 %first)
  %s = call i32 @two(i32 %second)
  %t = sub i32 %r, %r
  %u = sub i32 %r, %s
  ret i32 %u
}
