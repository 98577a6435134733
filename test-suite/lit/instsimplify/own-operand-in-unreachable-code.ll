; RUN: ir-opt -passes=instsimplify %s | FileCheck %s
; RUN: ir-opt -passes=sccp %s | FileCheck %s
; RUN: ir-opt -O2 %s | FileCheck %s

; CHECK-NOT: add
; CHECK: ret i32 1
define i32 @f() {
entry:
  br label %done
dead:
  %x = add i32 %x, 0
  br label %done
done:
  %r = phi i32 [ 1, %entry ], [ %x, %dead ]
  ret i32 %r
}
