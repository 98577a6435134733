; In a program, each thread has its own copy under the two models that need no call.
; RUN: ir-run -l pthread %s
; RUN: ir-asm %s | FileCheck %s
; RUN: ir-asm %s -x86-asm-syntax=intel -o %t.s && cc -pthread %t.s -o %t && %t

@own = dso_local thread_local global i32 1
@any = thread_local global i32 0

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

; CHECK-LABEL: worker:
; CHECK-DAG: own@TPOFF
; CHECK-DAG: any@GOTTPOFF(%rip)
define ptr @worker(ptr %unused) {
  store i32 100, ptr @own
  store i32 100, ptr @any
  ret ptr null
}

define i32 @main() {
  %handle = alloca i64
  store i32 2, ptr @any
  call i32 @pthread_create(ptr %handle, ptr null, ptr @worker, ptr null)
  %thread = load i64, ptr %handle
  call i32 @pthread_join(i64 %thread, ptr null)
  %one = load i32, ptr @own
  %two = load i32, ptr @any
  %three = add i32 %one, %two
  %status = sub i32 %three, 3
  ret i32 %status
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIE Level", i32 2}
