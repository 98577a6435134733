; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s

declare void @use(ptr)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: one_after_the_other:
; CHECK:       subq $1032, %rsp
define void @one_after_the_other() {
  %first = alloca [1024 x i8]
  %second = alloca [1000 x i8]
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  ret void
}

; The first is still in use when the loop comes round to the second.
; CHECK-LABEL: alive_round_a_loop:
; CHECK:       subq $20{{[0-9][0-9]}}, %rsp
define void @alive_round_a_loop(i1 %again) {
entry:
  %first = alloca [1024 x i8]
  %second = alloca [1024 x i8]
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  br i1 %again, label %loop, label %done
done:
  call void @llvm.lifetime.end.p0(ptr %first)
  ret void
}

; CHECK-LABEL: may_come_back:
; CHECK:       subq $20{{[0-9][0-9]}}, %rsp
define void @may_come_back(ptr %buffer) {
  %first = alloca [1024 x i8]
  %second = alloca [1024 x i8]
  call void @llvm.lifetime.start.p0(ptr %first)
  call i32 @setjmp(ptr %buffer)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  ret void
}
