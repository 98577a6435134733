; Copied code keeps its lines and variables, with a chain of inlinedAt back to the outermost call.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s
; RUN: ir-opt -passes=inline -strip-debug %s | FileCheck %s --check-prefix=STRIPPED --implicit-check-not=dbg
; STRIPPED: store i32 7, ptr %p, align 4{{$}}

; Debug info does not change the code.
; RUN: ir-opt -O2 -passes=strip-debug %s > %t && ir-opt -strip-debug -O2 %s | cmp - %t

define internal void @inner(ptr %p, i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !6, !DIExpression(), !DILocation(line: 1, scope: !3))
  %y = add i32 %x, 1, !dbg !DILocation(line: 1, scope: !3)
  store i32 %y, ptr %p, !dbg !DILocation(line: 2, scope: !3)
  ret void
}

define internal void @middle(ptr %p, i32 %x) !dbg !4 {
  call void @inner(ptr %p, i32 %x), !dbg !DILocation(line: 20, scope: !4)
  ret void
}

; CHECK-LABEL: define void @outer(
; CHECK-NEXT: #dbg_value(i32 6,
; CHECK-NEXT: store i32 7, ptr %p, align 4, !dbg [[STORE:![0-9]+]]
; CHECK-DAG: [[STORE]] = !DILocation(line: 2, scope: !{{[0-9]+}}, inlinedAt: [[MIDDLE:![0-9]+]])
; CHECK-DAG: [[MIDDLE]] = distinct !DILocation(line: 20, scope: !{{[0-9]+}}, inlinedAt: [[OUTER:![0-9]+]])
; CHECK-DAG: [[OUTER]] = distinct !DILocation(line: 30, scope: !{{[0-9]+}})
define void @outer(ptr %p) !dbg !5 {
  call void @middle(ptr %p, i32 6), !dbg !DILocation(line: 30, scope: !5)
  ret void
}

; RUN: ir-opt -passes=inline -pass-remarks=inline -disable-output %s 2>&1 | FileCheck %s --check-prefix=REMARK
; REMARK: remark: a.c:20:0: 'inner' inlined into 'middle'

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "inner", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "middle", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "outer", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocalVariable(name: "x", scope: !3)
!7 = !DISubroutineType(types: !{})
