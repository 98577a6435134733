; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s

@table = internal global [16 x i32] zeroinitializer
@elsewhere = external global i32

; CHECK-LABEL: indexed_field:
; CHECK:       movl 12(%rdi,%rsi,8), %eax
; CHECK-NEXT:  ret
define i32 @indexed_field(ptr %base, i64 %index) {
  %next = add i64 %index, 1
  %field = getelementptr { i32, i32 }, ptr %base, i64 %next, i32 1
  %value = load i32, ptr %field
  ret i32 %value
}

; CHECK-LABEL: load_is_an_operand:
; CHECK:       addl (%rdi), %e
define i32 @load_is_an_operand(ptr %p, i32 %x) {
  %value = load i32, ptr %p
  %sum = add i32 %value, %x
  ret i32 %sum
}

; CHECK-LABEL: load_stays_before_a_store:
; CHECK:       movl (%rdi), %
; CHECK-NEXT:  movl $0, (%rsi)
define i32 @load_stays_before_a_store(ptr %p, ptr %q, i32 %x) {
  %value = load i32, ptr %p
  store i32 0, ptr %q
  %sum = add i32 %value, %x
  ret i32 %sum
}

; CHECK-LABEL: narrow_load_is_not_widened:
; CHECK:       movzbl (%rdi), %
define i8 @narrow_load_is_not_widened(ptr %p, i8 %x) {
  %value = load i8, ptr %p
  %sum = add i8 %value, %x
  ret i8 %sum
}

; CHECK-LABEL: update_in_place:
; CHECK:       orl $4, table+8(%rip)
; CHECK-NEXT:  ret
define void @update_in_place() {
  %old = load i32, ptr getelementptr (i32, ptr @table, i64 2)
  %new = or i32 %old, 4
  store i32 %new, ptr getelementptr (i32, ptr @table, i64 2)
  ret void
}

; CHECK-LABEL: through_the_got:
; CHECK:       movq elsewhere@GOTPCREL(%rip), [[ADDRESS:%r[a-z0-9]+]]
; CHECK-NEXT:  movl ([[ADDRESS]]), %eax
define i32 @through_the_got() {
  %value = load i32, ptr @elsewhere
  ret i32 %value
}
