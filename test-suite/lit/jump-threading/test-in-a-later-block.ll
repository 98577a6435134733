; RUN: ir-opt -passes=jump-threading,simplifycfg,verify %s | FileCheck %s

declare void @work()

; CHECK-LABEL: @after_a_jump(
; CHECK-NOT: phi
; CHECK: call void @work()
; CHECK-NEXT: call void @work()
define void @after_a_jump(i1 %c) {
entry:
  br i1 %c, label %found, label %join
found:
  call void @work()
  br label %join
join:
  %tag = phi i1 [ false, %entry ], [ true, %found ]
  br label %test
test:
  br i1 %tag, label %use, label %done
use:
  call void @work()
  br label %done
done:
  ret void
}
