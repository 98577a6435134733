; RUN: ir-opt -passes=loop-rotate,verify %s | FileCheck %s --implicit-check-not=getelementptr --implicit-check-not="phi ptr"

; A phi would hide from later passes that the address stays the same.
; CHECK: [[FIELD:%.*]] = getelementptr i8, ptr %p, i64 8
; CHECK-DAG: store i64 %less, ptr [[FIELD]]
; CHECK-DAG: load i64, ptr [[FIELD]]
define void @count_down(ptr %p) {
entry:
  br label %test
test:
  %field = getelementptr i8, ptr %p, i64 8
  %left = load i64, ptr %field
  %more = icmp ne i64 %left, 0
  br i1 %more, label %work, label %done
work:
  %less = add i64 %left, -1
  store i64 %less, ptr %field
  br label %test
done:
  ret void
}
