; ModuleID = '<stdin>'
source_filename = "sample.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, <2 x float> }

$shared = comdat any

@text = private unnamed_addr constant [14 x i8] c"define @x() {\00", align 1
@shared = linkonce_odr global %pair { i32 -1, <2 x float> splat (float 1.500000e+00) }, comdat

@inside = alias i8, getelementptr (i8, ptr @shared, i64 4)

; Function Attrs: memory(read, argmem: readwrite) uwtable
define i32 @"quoted name"(ptr noundef align 8 %p, i32 %n) #0 personality ptr @handler !dbg !3 {
entry:
  %0 = alloca [4 x i32], align 16
  br label %loop

loop:                                             ; preds = %loop, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %1 = getelementptr inbounds [4 x i32], ptr %0, i64 0, i32 %i
  store i32 %i, ptr %1, align 4, !nontemporal !6
    #dbg_value(i32 %i, !7, !DIExpression(DW_OP_plus_uconst, 1), !8)
  %next = add nuw nsw i32 %i, 1, !dbg !8
  %2 = icmp ult i32 %next, %n
  br i1 %2, label %loop, label %3, !llvm.loop !9

3:                                                ; preds = %loop
  %4 = zext i32 %next to i64
  %5 = invoke i32 (ptr, ...) @print(ptr @text, i64 %4)
          to label %6 unwind label %failed

6:                                                ; preds = %3
  switch i32 %5, label %done [
    i32 1, label %done
  ]

failed:                                           ; preds = %3
  %7 = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %7

done:                                             ; preds = %6, %6
  %8 = load atomic i32, ptr %p acquire, align 4
  ret i32 %8
}

declare i32 @print(ptr, ...)

declare i32 @handler(...)

attributes #0 = { memory(read, argmem: readwrite) uwtable "key"="value" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "sample.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: null, file: !1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DISubroutineType(types: !5)
!5 = !{null}
!6 = !{i32 1}
!7 = !DILocalVariable(name: "i", scope: !3, file: !1)
!8 = !DILocation(line: 1, column: 2, scope: !3)
!9 = distinct !{!9, !10}
!10 = !DILocation(line: 3, scope: !3)
