; llvm.expect becomes the weights of the branch or switch that it feeds.
; RUN: ir-opt -passes=lower-expect,verify %s | FileCheck %s

; CHECK-LABEL: define void @f(
; CHECK-NEXT: %c = icmp ne i64 %x, 0
; CHECK-NEXT: br i1 %c, label %choose, label %end, !prof [[BRANCH:![0-9]+]]
; CHECK: switch i64 %x,
; CHECK: ], !prof [[SWITCH:![0-9]+]]
; CHECK: [[BRANCH]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
; CHECK: [[SWITCH]] = !{!"branch_weights", !"expected", i32 1, i32 1, i32 2000}
define void @f(i64 %x) {
  %unlikely = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %c = icmp ne i64 %unlikely, 0
  br i1 %c, label %choose, label %end
choose:
  %two = call i64 @llvm.expect.i64(i64 %x, i64 2)
  switch i64 %two, label %end [ i64 1, label %end
                                i64 2, label %choose ]
end:
  ret void
}
