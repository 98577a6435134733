; A variable whose value was a constant offset from another keeps it. Any other gets poison.
; RUN: ir-opt -passes=dce,verify %s | FileCheck %s

; CHECK: #dbg_value(i32 %x, !{{[0-9]+}}, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value),
; CHECK-NEXT: #dbg_value(i32 %x, !{{[0-9]+}}, !DIExpression(DW_OP_constu, 3, DW_OP_minus, DW_OP_stack_value),
; CHECK-NEXT: #dbg_value(i32 poison,
define void @f(i32 %x) !dbg !3 {
  %a = add i32 %x, 4
    #dbg_value(i32 %a, !4, !DIExpression(), !5)
  %b = sub i32 %a, 7
    #dbg_value(i32 %b, !4, !DIExpression(), !5)
  %c = mul i32 %b, %b
    #dbg_value(i32 %c, !4, !DIExpression(), !5)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
