; What only informs an optimizer gives no code: unknown operand bundles, convergence tokens, and assumed type tests.
; RUN: ir-asm %s | FileCheck %s
; RUN: sed 's/"note"/"deopt"/' %s | not ir-asm 2>&1 | FileCheck %s --check-prefix=BINDING
; BINDING: the operand bundle "deopt" is not supported

declare void @callee()
declare token @llvm.experimental.convergence.entry()
declare i1 @llvm.type.test(ptr, metadata)

; CHECK:      subq
; CHECK-NEXT: callq callee
; CHECK-NEXT: addq
; CHECK-NEXT: retq
define void @caller(ptr %table, i128 %wide) convergent nounwind {
  %token = call token @llvm.experimental.convergence.entry()
  %is_known = call i1 @llvm.type.test(ptr %table, metadata !"class")
  call void @llvm.assume(i1 %is_known)
  call void @llvm.assume(i1 true) [ "align"(ptr %table, i128 8) ]
  call void @callee() convergent [ "convergencectrl"(token %token), "note"(i128 %wide) ]
  ret void
}
