; RUN: ir-opt -passes=simplifycfg,verify %s | FileCheck %s

; The second test is only poison where it does not count.
; CHECK-LABEL: @both(
; CHECK: [[BOTH:%.*]] = select i1 %first, i1 %second, i1 false
; CHECK: select i1 [[BOTH]], i32 %a, i32 %other
; CHECK-NOT: br
define i32 @both(i32 %a, i32 %b, i32 %c) {
entry:
  %first = icmp sle i32 %a, %b
  br i1 %first, label %inner, label %else
inner:
  %second = icmp sle i32 %a, %c
  br i1 %second, label %join, label %else
else:
  %other = add i32 %b, %c
  br label %join
join:
  %r = phi i32 [ %a, %inner ], [ %other, %else ]
  ret i32 %r
}

; CHECK-LABEL: @away_from_zero(
; CHECK: select i1 %negative, float %down, float %up
define float @away_from_zero(float %x) {
entry:
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %below, label %above
below:
  %down = fsub float %x, 0.5
  br label %join
above:
  %up = fadd float %x, 0.5
  br label %join
join:
  %r = phi float [ %down, %below ], [ %up, %above ]
  ret float %r
}
