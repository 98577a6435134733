; What the cost model sees: constant arguments, promotable allocas, attributes, cold paths and the last call.
; RUN: ir-opt -passes=inline -inline-threshold=10 %s | FileCheck %s
; RUN: ir-opt -passes='inline<threshold=1000>' %s | FileCheck %s --check-prefix=HIGH
; RUN: ir-opt -passes='inline<percent-outside-loops=10>' %s | FileCheck %s --check-prefix=LOOPS

declare void @effect()

define void @large(i1 %c) {
  br i1 %c, label %work, label %end
work:
  call void @effect()
  call void @effect()
  call void @effect()
  call void @effect()
  br label %end
end:
  ret void
}

; CHECK-LABEL: define void @unknown_argument(
; CHECK-NEXT: call void @large(
; HIGH-LABEL: define void @unknown_argument(
; HIGH-NEXT: br i1 %c
define void @unknown_argument(i1 %c) {
  call void @large(i1 %c)
  ret void
}

; LOOPS-LABEL: define void @only_in_the_loop(
; LOOPS: call void @large(
; LOOPS: loop:
; LOOPS-NEXT: br i1 %c, label %work.i
define void @only_in_the_loop(i1 %c) {
  call void @large(i1 %c)
  br label %loop
loop:
  call void @large(i1 %c)
  br label %loop
}

; CHECK-LABEL: define void @constant_argument(
; CHECK-NEXT: ret void
define void @constant_argument() {
  call void @large(i1 false)
  ret void
}

; CHECK-LABEL: define void @hinted(
; CHECK-NEXT: br i1 %c
define void @hinted(i1 %c) {
  call void @large(i1 %c) inlinehint
  ret void
}

; HIGH-LABEL: define void @held_back(
; HIGH-COUNT-3: call void @large(
define void @held_back(i1 %c, i1 %rare) {
  call void @large(i1 %c) noinline
  call void @large(i1 %c) cold
  br i1 %rare, label %seldom, label %end, !prof !{!"branch_weights", i32 1, i32 2000}
seldom:
  call void @large(i1 %c)
  br label %end
end:
  ret void
}

; HIGH-LABEL: define void @small(
; HIGH-NEXT: call void @large(
define void @small(i1 %c) optsize {
  call void @large(i1 %c)
  ret void
}

define void @stores(ptr %p) {
  store i8 0, ptr %p
  store i8 1, ptr %p
  store i8 2, ptr %p
  store i8 3, ptr %p
  store i8 4, ptr %p
  store i8 5, ptr %p
  store i8 6, ptr %p
  store i8 7, ptr %p
  store i8 8, ptr %p
  store i8 9, ptr %p
  store i8 10, ptr %p
  ret void
}

; CHECK-LABEL: define void @promotable(
; CHECK: store i8 10, ptr %local
; CHECK-NEXT: call void @stores(ptr %p)
define void @promotable(ptr %p) {
  %local = alloca i8
  call void @stores(ptr %local)
  call void @stores(ptr %p)
  ret void
}

define internal void @once() {
  call void @effect()
  call void @effect()
  call void @effect()
  ret void
}

; CHECK-NOT: @once
; CHECK-LABEL: define void @last_call(
; CHECK-COUNT-3: call void @effect()
define void @last_call() {
  call void @once()
  ret void
}

define void @copy(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  call void @llvm.memset.p0.i64(ptr %from, i8 0, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: define void @known_size(
; CHECK-NEXT: call void @llvm.memcpy
; CHECK-NEXT: call void @llvm.memset
; CHECK-NEXT: call void @copy(ptr %to, ptr %from, i64 %size)
define void @known_size(ptr %to, ptr %from, i64 %size) {
  call void @copy(ptr %to, ptr %from, i64 8)
  call void @copy(ptr %to, ptr %from, i64 %size)
  ret void
}
