; RUN: ir-opt -passes=instcombine %s | FileCheck %s

; CHECK-LABEL: @boolean(
; CHECK-NEXT: [[R:%.*]] = icmp sge i32 %x, %y
; CHECK-NEXT: ret i1 [[R]]
define i1 @boolean(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %int = zext i1 %less to i32
  %r = icmp eq i32 %int, 0
  ret i1 %r
}

; CHECK-LABEL: @rotate(
; CHECK-NEXT: call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
define i32 @rotate(i32 %x) {
  %up = shl i32 %x, 5
  %down = lshr i32 %x, 27
  %r = or i32 %down, %up
  ret i32 %r
}

; CHECK-LABEL: @clamp(
; CHECK-NEXT: call i32 @llvm.smin.i32(i32 %x, i32 255)
define i32 @clamp(i32 %x) {
  %big = icmp sge i32 %x, 255
  %r = select i1 %big, i32 255, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @next_element(
; CHECK-NEXT: [[I:%.*]] = sext i32 %i to i64
; CHECK-NEXT: [[ELEMENT:%.*]] = getelementptr i32, ptr %p, i64 [[I]]
; CHECK-NEXT: getelementptr i8, ptr [[ELEMENT]], i64 4
define ptr @next_element(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %r = getelementptr inbounds [9 x i32], ptr %p, i64 0, i32 %next
  ret ptr %r
}

; CHECK-LABEL: @same_word(
; CHECK-NEXT: [[A:%.*]] = load i32, ptr %a, align 1
; CHECK-NEXT: [[B:%.*]] = load i32, ptr %b, align 1
; CHECK-NEXT: icmp eq i32 [[A]], [[B]]
define i1 @same_word(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 4)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

declare i32 @memcmp(ptr, ptr, i64)
