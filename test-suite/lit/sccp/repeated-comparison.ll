; A condition decides later comparisons of the same two operands. Equal pointers still don't stand for each other.
; RUN: ir-opt -passes=sccp %s | FileCheck %s

@table = global [4 x i8] zeroinitializer
declare void @report(i1, i1)

; CHECK-LABEL: @pointers(
; CHECK: store i8 1, ptr %p
; CHECK-NEXT: ret i1 false
define i1 @pointers(ptr %p) {
  %same = icmp eq ptr %p, @table
  call void @llvm.assume(i1 %same)
  store i8 1, ptr %p
  %differs = icmp ne ptr @table, %p
  ret i1 %differs
}

; CHECK-LABEL: @numbers(
; CHECK: call void @report(i1 true, i1 %unsigned)
; CHECK: ret i1 %after
define i1 @numbers(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %done
then:
  %signed = icmp sge i32 %b, %a
  %unsigned = icmp ult i32 %a, %b
  call void @report(i1 %signed, i1 %unsigned)
  br label %done
done:
  %after = icmp sle i32 %a, %b
  ret i1 %after
}
