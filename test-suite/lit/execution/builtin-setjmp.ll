; `__builtin_longjmp` restores only the stack and frame pointers, so nothing may be in a register across the `setjmp`.
; RUN: ir-run -verify-machineinstrs %s
; RUN: ir-run -O0 %s

@buffer = internal global [5 x ptr] zeroinitializer

define void @jump() {
  call void asm sideeffect "xorl %ebx, %ebx; xorl %r12d, %r12d", "~{rbx},~{r12}"()
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define i32 @main(i32 %count) {
  %frame = call ptr @llvm.frameaddress(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %first, label %second
first:
  call void @jump()
  ret i32 2
second:
  %zero = sub i32 %count, %again
  ret i32 %zero
}

declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare void @llvm.eh.sjlj.longjmp(ptr)
