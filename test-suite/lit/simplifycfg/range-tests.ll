; RUN: ir-opt -passes=simplifycfg %s | FileCheck %s

declare void @digit()

; CHECK-LABEL: @two_branches(
; CHECK: [[OFFSET:%.*]] = add i8 %c, -48
; CHECK-NEXT: [[OUTSIDE:%.*]] = icmp ugt i8 [[OFFSET]], 9
; CHECK-NEXT: br i1 [[OUTSIDE]], label %done, label %yes
define void @two_branches(i8 %c) {
  %low = icmp sge i8 %c, 48
  br i1 %low, label %next, label %done
next:
  %high = icmp sle i8 %c, 57
  br i1 %high, label %yes, label %done
yes:
  call void @digit()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @switch_without_default(
; CHECK-NEXT: [[ZERO:%.*]] = icmp eq i8 %c, 0
; CHECK-NEXT: br i1 [[ZERO]], label %yes, label %done
define void @switch_without_default(i8 %c) {
  switch i8 %c, label %never [ i8 0, label %yes i8 1, label %done ]
never:
  unreachable
yes:
  call void @digit()
  br label %done
done:
  ret void
}
