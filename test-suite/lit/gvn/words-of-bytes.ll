; RUN: ir-opt -passes='gvn<combine>,verify' %s | FileCheck %s
; RUN: (echo 'target datalayout = "E"'; cat %s) | ir-opt -passes='gvn<combine>' | not grep 'i16.*, ptr'

; CHECK-LABEL: @read_big_endian(
; CHECK-NEXT: [[WORD:%.*]] = load i16, ptr %p, align 1
; CHECK-NEXT: @llvm.bswap.i16(i16 [[WORD]])
; CHECK-NOT: load
define i32 @read_big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %high = zext i8 %a to i32
  %low = zext i8 %b to i32
  %moved = shl i32 %high, 8
  %word = add i32 %moved, %low
  ret i32 %word
}

; CHECK-LABEL: @written_between_the_reads(
; CHECK-COUNT-2: load i8
define i32 @written_between_the_reads(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 0, ptr %other
  %b = load i8, ptr %q
  %low = zext i8 %a to i32
  %high = zext i8 %b to i32
  %moved = shl i32 %high, 8
  %word = or i32 %moved, %low
  ret i32 %word
}

; CHECK-LABEL: @write_little_endian(
; CHECK-NEXT: store i32 %x, ptr %p, align 1
; CHECK-NEXT: ret void
define void @write_little_endian(ptr %p, i32 %x) {
  %a = trunc i32 %x to i8
  store i8 %a, ptr %p
  %x1 = lshr i32 %x, 8
  %b = trunc i32 %x1 to i8
  %p1 = getelementptr i8, ptr %p, i64 1
  store i8 %b, ptr %p1
  %x2 = lshr i32 %x, 16
  %c = trunc i32 %x2 to i8
  %p2 = getelementptr i8, ptr %p, i64 2
  store i8 %c, ptr %p2
  %x3 = lshr i32 %x, 24
  %d = trunc i32 %x3 to i8
  %p3 = getelementptr i8, ptr %p, i64 3
  store i8 %d, ptr %p3
  ret void
}

; CHECK-LABEL: @read_between_the_writes(
; CHECK-COUNT-2: store i8
define i8 @read_between_the_writes(ptr %p, ptr %other, i32 %x) {
  %a = trunc i32 %x to i8
  store i8 %a, ptr %p
  %seen = load i8, ptr %other
  %x1 = lshr i32 %x, 8
  %b = trunc i32 %x1 to i8
  %p1 = getelementptr i8, ptr %p, i64 1
  store i8 %b, ptr %p1
  ret i8 %seen
}
