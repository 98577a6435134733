; Anything but another name for a type may be used before it is defined.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: %outer = type { %inner, [2 x i16] }
; CHECK: $group = comdat largest
; CHECK: @targets = global [2 x ptr] [ptr blockaddress(@f, %loop), ptr blockaddress(@f, %1)], comdat($group), !note !0
@targets = global [2 x ptr] [ptr blockaddress(@f, %loop), ptr blockaddress(@f, %7)], comdat($group), !note !3

; CHECK-LABEL: define i32 @f(ptr %to) #0
define i32 @f(ptr %to) #9 {
  br label %loop
loop:
  ; CHECK: %count = phi i32 [ 0, %0 ], [ %next, %loop ]
  %count = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add i32 %count, 1
  ; CHECK: indirectbr ptr %to, [label %loop, label %1]
  indirectbr ptr %to, [label %loop, label %7]
7:
  ; CHECK: load %outer, ptr addrspace(1) @later
  %whole = load %outer, ptr addrspace(1) @later
  ret i32 %next
}

@later = external addrspace(1) global %outer
%short = type i16
%outer = type { %inner, [2 x %short] }
%inner = type { i8 }
$group = comdat largest
; CHECK: attributes #0 = { cold nounwind }
attributes #9 = { nounwind }
attributes #9 = { cold }
; CHECK: !0 = !{ptr @f}
!3 = !{ptr @f}
