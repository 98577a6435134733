; A byval argument is a copy, static allocas move to the entry block, and dynamic ones are released after the call.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

declare void @use(ptr)

define internal void @overwrites(ptr byval(i64) align 16 %copy) {
  %local = alloca i32
  store i64 0, ptr %copy
  tail call void @use(ptr null)
  call void @use(ptr %local)
  ret void
}

; CHECK-LABEL: define void @passes_by_value(
; CHECK-NEXT: entry:
; CHECK-NEXT: %local.i = alloca i32
; CHECK-NEXT: [[COPY:%.*]] = alloca i64, align 16
; CHECK: later:
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr [[COPY]])
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr %local.i)
; CHECK-NEXT: @llvm.memcpy.p0.p0.i64(ptr align 16 [[COPY]], ptr %p, i64 8, i1 false)
; CHECK-NEXT: store i64 0, ptr [[COPY]]
; CHECK-NEXT: {{^}}  call void @use(ptr null)
; CHECK: @llvm.lifetime.end.p0(ptr %local.i)
define void @passes_by_value(ptr %p) {
entry:
  br label %later
later:
  tail call void @overwrites(ptr byval(i64) align 16 %p)
  ret void
}

define internal void @sized(i32 %n, i1 %c) alwaysinline {
  %buffer = alloca i8, i32 %n
  br i1 %c, label %yes, label %end
yes:
  call void @use(ptr %buffer)
  br label %end
end:
  ret void
}

; CHECK-LABEL: define void @releases(
; CHECK-NEXT: %own = alloca i32
; CHECK-NEXT: %savedstack = call ptr @llvm.stacksave.p0()
; CHECK-NEXT: alloca i8, i32 %n
; CHECK: call void @llvm.stackrestore.p0(ptr %savedstack)
; CHECK-NEXT: call void @use(ptr %own)
define void @releases(i32 %n, i1 %c) {
  call void @sized(i32 %n, i1 %c)
  %own = alloca i32
  call void @use(ptr %own)
  ret void
}

; CHECK-LABEL: define void @size_becomes_constant(
; CHECK-NEXT: alloca i8, i32 8
; CHECK-NOT: stacksave
; CHECK: ret void
define void @size_becomes_constant() {
  call void @sized(i32 8, i1 true)
  ret void
}
