; RUN: ir-opt -passes=mem2reg,verify %s | FileCheck %s --implicit-check-not=dbg_declare

define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  %v = alloca i32
    #dbg_declare(ptr %v, !4, !DIExpression(), !6)
  ; CHECK: #dbg_value(i32 1, [[V:![0-9]+]], !DIExpression()
  store i32 1, ptr %v
  br i1 %c, label %then, label %join
then:
  ; CHECK: #dbg_value(i32 %x, [[V]]
  store i32 %x, ptr %v
  br label %join
join:
  ; CHECK: %v.0 = phi
  ; CHECK-NEXT: #dbg_value(i32 %v.0, [[V]]
  %r = load i32, ptr %v
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !5)
!5 = !DIBasicType(name: "number", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
