; What rules inlining out, even for alwaysinline, and the remark that says so.
; RUN: ir-opt -passes=inline -pass-remarks-missed=inline -error-format=short -disable-output %s 2>&1 | FileCheck %s
; RUN: ir-opt -passes=inline %s | FileCheck %s --check-prefix=IR

declare i32 @setjmp(ptr) returns_twice
declare void @llvm.va_start.p0(ptr)
declare void @effect(ptr)
declare i32 @first(...)
declare i32 @second(...)

define weak void @weak() alwaysinline {
  ret void
}

define linkonce void @linkonce() alwaysinline {
  ret void
}

define void @jumps(ptr %p) alwaysinline {
  call i32 @setjmp(ptr %p)
  ret void
}

define void @reads_list(ptr %list, ...) alwaysinline {
  call void @llvm.va_start.p0(ptr %list)
  ret void
}

define void @ignores_list(ptr %p, ...) {
  call void @effect(ptr %p)
  ret void
}

define void @labelled() alwaysinline {
  br label %here
here:
  call void @effect(ptr blockaddress(@labelled, %here))
  ret void
}

define void @foreign() alwaysinline personality ptr @second {
  call void @effect(ptr null)
  ret void
}

define void @wide() alwaysinline "target-features"="+avx2,+sse2" {
  ret void
}

define fastcc void @fast() alwaysinline {
  ret void
}

define void @no_arguments() alwaysinline {
  ret void
}

; CHECK: 'weak' not inlined into 'caller' {{.*}} may be replaced at link time
; CHECK-NEXT: 'linkonce' {{.*}} may be replaced at link time
; CHECK-NEXT: 'jumps' {{.*}} returns twice
; CHECK-NEXT: 'reads_list' {{.*}} reads its variadic arguments
; CHECK-NEXT: 'labelled' {{.*}} takes the address of a block
; CHECK-NEXT: 'foreign' {{.*}} personalities differ
; CHECK-NEXT: 'wide' {{.*}} target features
; CHECK-NEXT: 'fast' {{.*}} calling conventions differ
; IR-LABEL: define void @caller(
; IR-COUNT-8: call void
; IR-NEXT: call void @no_arguments(i32 1)
; IR-NEXT: call void @effect(ptr %p)
define void @caller(ptr %p) "target-features"="+sse2" personality ptr @first {
  call void @weak()
  call void @linkonce()
  call void @jumps(ptr %p)
  call void (ptr, ...) @reads_list(ptr %p, i32 1)
  call void @labelled()
  call void @foreign()
  call void @wide()
  call void @fast()
  call void @no_arguments(i32 1)
  call void (ptr, ...) @ignores_list(ptr %p, i32 1)
  ret void
}
