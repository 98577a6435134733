; Each instruction gets its line, and an inlined call is described with the place of the call.
; RUN: ir-asm %s -o %t.s && FileCheck %s < %t.s && cc %t.s -o %t && %t
; RUN: ir-asm %s -o %t.o && cc %t.o -o %t && %t
; RUN: addr2line -f -i -e %t.o 0 | FileCheck %s --check-prefix=FRAMES
; RUN: cc -c %t.s -o %t.o && addr2line -f -i -e %t.o 0 | FileCheck %s --check-prefix=FRAMES

; FRAMES: helper
; FRAMES-NEXT: /src/helper.h:3
; FRAMES-NEXT: main
; FRAMES-NEXT: /src/main.c:11

; CHECK: .file 1 "/src" "main.c"
; CHECK: .file 2 "/src" "helper.h"
; CHECK-LABEL: main:
; CHECK: .loc 1 10 0
; CHECK: .loc 2 3 5 prologue_end is_stmt 1
; CHECK-NEXT: movl $1,
; CHECK: .loc 1 12 3 is_stmt 1
; CHECK: retq
@flag = internal global i32 0

define i32 @main() !dbg !4 {
  store volatile i32 1, ptr @flag, !dbg !7
  ret i32 0, !dbg !8
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "main.c", directory: "/src")
!2 = !DIFile(filename: "helper.h", directory: "/src")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "main", file: !1, line: 10, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = distinct !DISubprogram(name: "helper", file: !2, line: 2, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 3, column: 5, scope: !6, inlinedAt: !DILocation(line: 11, column: 3, scope: !4))
!8 = !DILocation(line: 12, column: 3, scope: !4)
