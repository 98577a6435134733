; Calls of `llvm.dbg.*` become debug records. Debug info without today's version is dropped, with a warning.
; RUN: ir-parse %s | ir-filecheck %s --implicit-check-not=@llvm.dbg
; RUN: sed 's/i32 3}/i32 1}/' %s | ir-parse 2>&1 | ir-filecheck %s --check-prefix=OLD --implicit-check-not='!DI'

; OLD: warning: {{.*}}debug info
; OLD: ret i32 %x{{$}}

; CHECK-LABEL: define i32 @f(
; CHECK-NEXT: %slot = alloca i32
; CHECK-NEXT: #dbg_declare(ptr %slot, [[X:![0-9]+]], !DIExpression(), [[AT:![0-9]+]])
; CHECK-NEXT: #dbg_value(!DIArgList(i32 %x, i32 1), [[X]], !DIExpression({{.*}}DW_OP_plus, DW_OP_stack_value), [[AT]])
; CHECK-NEXT: #dbg_value(ptr %slot, [[X]], !DIExpression(DW_OP_deref), [[AT]])
; CHECK-NEXT: #dbg_label({{![0-9]+}}, [[AT]])
; CHECK-NEXT: ret i32 %x, !dbg [[AT]]
define i32 @f(i32 %x) !dbg !3 {
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 1), metadata !5,
      metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value)), !dbg !7
  call void @llvm.dbg.addr(metadata i32* %slot, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.label(metadata !6), !dbg !7
  ret i32 %x, !dbg !7
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
; CHECK: !DISubprogram(name: "f", {{.*}}spFlags: DISPFlagLocalToUnit | DISPFlagDefinition,
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, isLocal: true, isDefinition: true, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "x", scope: !3, file: !1)
!6 = !DILabel(scope: !3, name: "out", file: !1, line: 2)
!7 = !DILocation(line: 1, scope: !3)
