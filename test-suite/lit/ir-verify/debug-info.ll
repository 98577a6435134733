; Debug locations, records and nodes. A node is only checked if something uses it.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

define void @f(i32 %x) !dbg !3 {
    ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a fragment must be inside its variable, and smaller than it
    #dbg_value(i32 %x, !6, !DIExpression(DW_OP_LLVM_fragment, 16, 32), !5)
  %1 = add i32 %x, 1, !dbg !5
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this debug location is in the subprogram "g", which is not the function's own
  %2 = add i32 %x, 2, !dbg !DILocation(scope: !4)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a call between functions that have debug info needs a `!dbg` location
  call void @g()
  ret void
}

define void @g() !dbg !4 {
  ret void
}

; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this function has the same `DISubprogram` as `@g`
define void @shares() !dbg !4 {
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!named = !{!8, !9}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "g", spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocalVariable(name: "x", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the `baseType` of a `DIDerivedType` must be a type
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !2)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a subrange can't have both `count` and `upperBound`
!9 = !DISubrange(count: 1, upperBound: 2)
!10 = !DISubrange(count: 3, upperBound: 4)
