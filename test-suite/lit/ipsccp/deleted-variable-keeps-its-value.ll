; RUN: ir-opt -passes=ipsccp,verify %s | FileCheck %s

; CHECK-NOT: @limit =
; CHECK: ret i32 42
; CHECK: !DIExpression(DW_OP_constu, 42, DW_OP_stack_value)
@limit = internal global i32 42, !dbg !3

define i32 @get() {
  %value = load i32, ptr @limit
  ret i32 %value
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!3})
!1 = !DIFile(filename: "limit.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "limit", scope: !0, file: !1, type: !5, isLocal: true, isDefinition: true)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
