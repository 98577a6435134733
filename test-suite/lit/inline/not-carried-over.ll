; Tail markers, noalias scopes and return attributes speak of one call, and are not simply copied.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

declare ptr @next(ptr)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define internal nonnull ptr @forwards(ptr %p) {
  %r = musttail call ptr @next(ptr %p)
  ret ptr %r
}

; CHECK-LABEL: define ptr @from_plain(
; CHECK: %r.i = call ptr @next(ptr %local){{$}}
define ptr @from_plain() {
  %local = alloca i8
  %r = call noalias ptr @forwards(ptr %local)
  ret ptr %r
}

; CHECK-LABEL: define ptr @from_musttail(
; CHECK-NEXT: %r.i = musttail call ptr @next(ptr %p)
; CHECK-NEXT: ret ptr %r.i
define ptr @from_musttail(ptr %p) {
  %r = musttail call ptr @forwards(ptr %p)
  ret ptr %r
}

define internal void @scoped(ptr %to, ptr %from) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %value = load i32, ptr %from, !alias.scope !0
  store i32 %value, ptr %to, !noalias !0
  ret void
}

; CHECK-LABEL: define void @swaps_roles(
; CHECK-NOT: {{alias}}
; CHECK: ret void
define void @swaps_roles(ptr %p, ptr %q) {
  call void @scoped(ptr %p, ptr %q)
  call void @scoped(ptr %q, ptr %p)
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
