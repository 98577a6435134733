; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s --implicit-check-not=set

declare void @report()

; CHECK-LABEL: branch_on_memory:
; CHECK:       cmpl $7, (%rdi)
; CHECK-NEXT:  j{{l|ge}}
define void @branch_on_memory(ptr %p) {
  %value = load i32, ptr %p
  %is_small = icmp slt i32 %value, 7
  br i1 %is_small, label %small, label %done
small:
  store i32 0, ptr %p
  br label %done
done:
  ret void
}

; CHECK-LABEL: choose:
; CHECK:       cmpq
; CHECK:       cmov{{b|ae}}
define i64 @choose(i64 %a, i64 %b, i64 %c, i64 %d) {
  %is_less = icmp ult i64 %a, %b
  %result = select i1 %is_less, i64 %c, i64 %d
  ret i64 %result
}

; CHECK-LABEL: test_a_bit:
; CHECK:       testb $8, %dil
define i32 @test_a_bit(i32 %flags, i32 %a, i32 %b) {
  %bit = and i32 %flags, 8
  %is_clear = icmp eq i32 %bit, 0
  %result = select i1 %is_clear, i32 %a, i32 %b
  ret i32 %result
}

; CHECK-LABEL: branch_on_overflow:
; CHECK:       addl
; CHECK-NEXT:  jo
define i32 @branch_on_overflow(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflowed = extractvalue { i32, i1 } %pair, 1
  br i1 %overflowed, label %trap, label %done
trap:
  call void @llvm.trap()
  unreachable
done:
  ret i32 %sum
}

; CHECK-LABEL: count_down:
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK:       dec
; CHECK-NEXT:  jne [[LOOP]]
define void @count_down(ptr %p, i32 %count) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  store volatile i32 %left, ptr %p
  %next = add i32 %left, -1
  %is_done = icmp eq i32 %next, 0
  br i1 %is_done, label %done, label %loop
done:
  ret void
}
