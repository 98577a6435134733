; Whatever an indirect branch may reach begins with `endbr64`, and the object says so. Registers are cleared on request.
; RUN: ir-asm %s | FileCheck %s
; RUN: ir-asm %s -o %t.o && readelf -n %t.o | FileCheck %s --check-prefix=NOTE
; NOTE: x86 feature: IBT, SHSTK

declare i32 @personality(...)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: targets:
; CHECK:       %bb.0:
; CHECK-NEXT:  endbr64
; CHECK:       callq setjmp
; CHECK-NEXT:  endbr64
; CHECK:       .byte 62
; CHECK-NEXT:  callq *
; CHECK:       retq
; CHECK:       endbr64
; CHECK:       _Unwind_Resume
define void @targets(ptr %pointer) personality ptr @personality {
  call i32 @setjmp(ptr %pointer)
  invoke void %pointer() nocf_check to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: cleared:
; CHECK:       movl %edi, %eax
; CHECK-NOT:   %eax
; CHECK:       xorl %edi, %edi
; CHECK-NOT:   %eax
; CHECK:       retq
define i32 @cleared(i32 %secret) "zero-call-used-regs"="used-gpr" {
  ret i32 %secret
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
!1 = !{i32 8, !"cf-protection-return", i32 1}
