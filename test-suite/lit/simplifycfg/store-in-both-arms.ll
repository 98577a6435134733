; RUN: ir-opt -passes=simplifycfg,verify %s | FileCheck %s

; CHECK-LABEL: @same_address(
; CHECK-NEXT: [[VALUE:%.*]] = select i1 %c, i32 %x, i32 %y
; CHECK-NEXT: store i32 [[VALUE]], ptr %p
define void @same_address(i1 %c, ptr %p, i32 %x, i32 %y) {
  br i1 %c, label %first, label %second
first:
  store i32 %x, ptr %p
  br label %done
second:
  store i32 %y, ptr %p
  br label %done
done:
  ret void
}

; CHECK-LABEL: @only_one_arm(
; CHECK-NEXT: br i1 %c
define void @only_one_arm(i1 %c, ptr %p, i32 %x) {
  br i1 %c, label %first, label %done
first:
  store i32 %x, ptr %p
  br label %done
done:
  ret void
}
