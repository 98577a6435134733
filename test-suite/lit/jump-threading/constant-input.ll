; RUN: ir-opt -passes=jump-threading,simplifycfg,verify %s | FileCheck %s

declare i32 @next()

define i32 @f(i1 %c) {
entry:
  ; CHECK: br i1 %c, label %call, label %failed
  br i1 %c, label %call, label %test
call:
  ; CHECK: %got = call i32 @next()
  ; CHECK-NEXT: %bad = icmp slt i32 %got, 0
  %got = call i32 @next()
  br label %test
test:
  %status = phi i32 [ -1, %entry ], [ %got, %call ]
  %bad = icmp slt i32 %status, 0
  br i1 %bad, label %failed, label %done
failed:
  ; CHECK: [[STATUS:%.*]] = phi i32 {{.*}}[ -1, %entry ]
  ; CHECK-NEXT: ret i32 [[STATUS]]
  ret i32 %status
done:
  ret i32 0
}
