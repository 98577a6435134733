; RUN: ir-opt -passes=sroa,verify %s | FileCheck %s

define i32 @f(i32 %x, i32 %y) !dbg !3 {
  %v = alloca [2 x i32]
    #dbg_declare(ptr %v, !4, !DIExpression(), !6)
  %second = getelementptr i32, ptr %v, i64 1
  ; CHECK: #dbg_value(i32 %x, {{.*}} !DIExpression(DW_OP_LLVM_fragment, 0, 32)
  ; CHECK: #dbg_value(i32 %y, {{.*}} !DIExpression(DW_OP_LLVM_fragment, 32, 32)
  store i32 %x, ptr %v
  store i32 %y, ptr %second
  %a = load i32, ptr %v
  %b = load i32, ptr %second
  %r = add i32 %a, %b
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !5)
!5 = !DIBasicType(name: "number", size: 64, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
