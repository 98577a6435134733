; Effects are inferred callees first, and only from the definition that is sure to run.
; RUN: ir-opt -passes=function-attrs,verify %s | FileCheck %s
; RUN: ir-opt -passes=function-attrs,dce %s | FileCheck %s --check-prefix=DCE

@global = global ptr null

; CHECK: ; Function Attrs: nounwind willreturn memory(argmem: read){{$}}
; CHECK-NEXT: @get(ptr captures(none) %p)
define i32 @get(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 4
  %value = load i32, ptr %field
  ret i32 %value
}

; CHECK: ; Function Attrs: nounwind willreturn memory(none)
; CHECK-NEXT: @only_local(
define i32 @only_local() {
  %local = alloca i64
  store i64 1, ptr %local
  %r = call i32 @get(ptr %local)
  ret i32 %r
}

; CHECK: ; Function Attrs: nounwind memory(write,
; CHECK-NEXT: @even(ptr %kept, ptr captures(none) %passed,
define void @even(ptr %kept, ptr %passed, i1 %c) {
  call void @odd(ptr %kept, ptr %passed, i1 %c)
  ret void
}

define void @odd(ptr %kept, ptr %passed, i1 %c) {
  br i1 %c, label %again, label %end
again:
  call void @even(ptr %kept, ptr %passed, i1 %c)
  br label %end
end:
  store ptr %kept, ptr @global
  ret void
}

define void @spins(i1 %c) {
  br label %loop
loop:
  br i1 %c, label %loop, label %end
end:
  ret void
}

define void @progresses(i1 %c) mustprogress {
  call void @spins(i1 %c)
  ret void
}

define void @watches(ptr %p) {
  load volatile i8, ptr %p
  ret void
}

define linkonce_odr void @odr() {
  ret void
}

define weak void @weak() {
  ret void
}

; DCE-LABEL: define void @caller(
; DCE-NEXT: call void @spins(
; DCE-NEXT: call void @watches(
; DCE-NEXT: call void @odr()
; DCE-NEXT: call void @weak()
; DCE-NEXT: ret void
define void @caller(ptr %p, i1 %c) {
  call i32 @get(ptr %p)
  call i32 @only_local()
  call void @progresses(i1 %c)
  call void @spins(i1 %c)
  call void @watches(ptr %p)
  call void @odr()
  call void @weak()
  ret void
}
