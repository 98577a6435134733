; The path that fails is laid out last, and only it saves a register around its call.
; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s

declare void @complain() cold

; CHECK-LABEL: checked:
; CHECK-NOT:   rsp)
; CHECK-NOT:   rbx
; CHECK:       ret
; CHECK:       movq {{%r[a-z0-9]+}}, [[SLOT:[0-9]*\(%rsp\)]]
; CHECK-NEXT:  call{{q?}} complain
; CHECK-NEXT:  movq [[SLOT]], %
define i64 @checked(i64 %x) {
entry:
  %is_bad = icmp eq i64 %x, 13
  br i1 %is_bad, label %bad, label %done
bad:
  call void @complain()
  br label %done
done:
  %result = mul i64 %x, %x
  ret i64 %result
}
