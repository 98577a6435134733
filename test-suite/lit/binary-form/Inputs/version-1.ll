; ModuleID = '<stdin>'
source_filename = "every \22construct\22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

module asm ".globl marker"

%0 = type { i32, [2 x %pair] }
%pair = type <{ i8, ptr addrspace(1) }>
%"two words" = type opaque

$caller = comdat any

$group = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"a\\\0A\00", align 1
@nested = internal global %0 { i32 -7, [2 x %pair] [%pair <{ i8 1, ptr addrspace(1) @far }>, %pair undef] }, !custom !0
@far = weak_odr hidden thread_local(initialexec) addrspace(1) externally_initialized global i128 -170141183460469231731687303715884105728, section "s", partition "p", code_model "small", no_sanitize_address, comdat($group), align 16 #0
@unknown = external dllimport global %"two words"
@floats = global { half, bfloat, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF4000000000000, double 1.000000e-01, double 0x3EB0C6F7A0B5ED8D, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }
@vectors = global { <2 x i16>, <2 x ptr>, <2 x i1> } { <2 x i16> splat (i16 3), <2 x ptr> <ptr @0, ptr @0>, <2 x i1> <i1 true, i1 poison> }
@addresses = global [5 x ptr] [ptr getelementptr inbounds nuw inrange(-1, 3) (i8, ptr @0, i64 1), ptr blockaddress(@branches, %jump), ptr dso_local_equivalent @branches, ptr no_cfi @branches, ptr ptrauth (ptr @0, i32 1, i64 2)]
@distance = dso_local global i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr @nested to i64)), !dbg !9

@other = weak alias i8, getelementptr (i8, ptr @nested, i64 4)

@chosen = ifunc void (), ptr @resolver

define internal ptr @resolver() prefix i32 1 prologue i8 2 {
  ret ptr null
}

; Function Attrs: nounwind allocsize(0) memory(read, argmem: readwrite) alignstack(16) uwtable(sync) vscale_range(1,4)
define { i32, float } @compute(i32 signext range(i32 -1, 5) %0, float nofpclass(nan pinf) %x, <2 x i32> %"a vector", <vscale x 2 x i8> %scalable) local_unnamed_addr #1 {
  %2 = add nuw nsw i32 %0, 100000
  %3 = lshr exact i32 %2, 1
  %4 = icmp samesign ult i32 %3, %0
  %5 = fmul fast float %x, 2.500000e+00
  %6 = fneg nnan nsz float %5
  %7 = fcmp uno float %6, %x
  %8 = select i1 %4, i1 %7, i1 false
  %9 = zext nneg i1 %8 to i32
  %10 = insertelement <2 x i32> %"a vector", i32 %9, i64 0
  %11 = shufflevector <2 x i32> %10, <2 x i32> poison, <3 x i32> <i32 1, i32 1, i32 1>
  %12 = extractelement <3 x i32> %11, i8 2
  %13 = freeze i32 %12
  %14 = insertvalue { i32, float } zeroinitializer, i32 %13, 0
  %15 = extractvalue { i32, float } %14, 1
  %16 = call i32 @llvm.smax.i32(i32 %13, i32 1)
  ret { i32, float } %14
}

define void @memory(ptr noalias captures(address, ret: address, provenance) initializes((0, 4), (8, 12)) %p, ptr byval(%pair) align 8 %copy, i64 %count, ...) gc "shadow-stack" {
entry:
  %slot = alloca %0, i64 %count, align 32
  %field = getelementptr inbounds %0, ptr %slot, i64 0, i32 1, i64 %count
  %plain = load volatile i32, ptr %p, align 4, !tbaa !14, !range !17
  store atomic i32 %plain, ptr %field syncscope("singlethread") release, align 4
  %exchanged = cmpxchg weak ptr %p, i32 1, i32 2 acq_rel monotonic, align 4
  %old = atomicrmw volatile umax ptr %p, i32 3 seq_cst, align 4
  fence acquire
  %next = va_arg ptr %p, double
  call void @llvm.experimental.noalias.scope.decl(metadata !18)
  ret void
}

define i32 @branches(i32 %n, ptr %target) {
entry:
  switch i32 %n, label %loop [
    i32 1, label %jump
    i32 2, label %loop
  ]

loop:                                             ; preds = %loop, %entry, %entry
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %step, %loop ]
  %step = add i32 %i, 1
  %again = icmp ne i32 %step, %n
  br i1 %again, label %loop, label %jump, !llvm.loop !21

jump:                                             ; preds = %assembly, %jump, %loop, %entry
  indirectbr ptr %target, [label %jump, label %assembly]

assembly:                                         ; preds = %jump
  callbr void asm sideeffect "jmp ${0:l}", "!i"()
          to label %end [label %jump]

end:                                              ; preds = %assembly
  %result = musttail call i32 @branches(i32 0, ptr null)
  ret i32 %result

orphan:                                           ; No predecessors!
  unreachable
}

define linkonce_odr void @caller() section "text" comdat align 16 personality ptr @resolver {
  %1 = invoke fastcc zeroext i8 @callee(ptr nonnull @0) #4 [ "deopt"(i32 1), "empty"() ]
          to label %2 unwind label %3

2:                                                ; preds = %0
  ret void

3:                                                ; preds = %0
  %4 = landingpad { ptr, i32 }
          cleanup
          catch ptr @0
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %4
}

define void @funclets() personality ptr @resolver {
entry:
  invoke void @caller()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done

cleanup:                                          ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:                                             ; preds = %handler, %entry
  ret void
}

define void @described(i32 %x) !dbg !22 {
  %slot = alloca i32, align 4, !DIAssignID !27
    #dbg_assign(i32 poison, !26, !DIExpression(), !27, ptr %slot, !DIExpression(), !28)
    #dbg_declare(ptr %slot, !26, !DIExpression(), !28)
    #dbg_value(!DIArgList(i32 %x, i32 1), !26, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !28)
    #dbg_label(!30, !28)
  ret void, !dbg !28
}

declare extern_weak fastcc zeroext i8 @callee(ptr)

declare intel_ocl_bicc void @tile(target("spirv.Image", float, 1, 2))

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.smax.i32(i32, i32) #3

attributes #0 = { "key"="value" }
attributes #1 = { nounwind allocsize(0) memory(read, argmem: readwrite) alignstack=16 uwtable(sync) vscale_range(1,4) "flag" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { cold }

!llvm.module.flags = !{!13}
!llvm.dbg.cu = !{!11}

!0 = !{!"text", null, i64 1, ptr @nested, !1, !3, !8}
!1 = !{!2}
!2 = !{!1, !"a cycle"}
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 64, elements: !5)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{!6, !7}
!6 = !DISubrange(count: 2, lowerBound: -1)
!7 = !DIEnumerator(name: "low", value: -5)
!8 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!4, null})
!9 = !DIGlobalVariableExpression(var: !10, expr: !DIExpression())
!10 = distinct !DIGlobalVariable(name: "distance", scope: !11, type: !4, isLocal: false, isDefinition: true)
!11 = distinct !DICompileUnit(language: DW_LANG_C11, file: !12, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, dwoId: 18446744073709551615, splitDebugInlining: false)
!12 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!13 = !{i32 2, !"Debug Info Version", i32 3}
!14 = !{!15, !15, i64 0}
!15 = !{!"int", !16, i64 0}
!16 = !{!"root"}
!17 = !{i32 0, i32 2, i32 5, i32 7}
!18 = !{!19}
!19 = distinct !{!19, !20}
!20 = distinct !{!20}
!21 = distinct !{!21}
!22 = distinct !DISubprogram(name: "described", scope: null, file: !12, line: 1, type: !23, thisAdjustment: -8, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !11, retainedNodes: !25)
!23 = !DISubroutineType(types: !24)
!24 = !{null, !4}
!25 = !{!26}
!26 = !DILocalVariable(name: "x", arg: 1, scope: !22, type: !4)
!27 = distinct !DIAssignID()
!28 = !DILocation(line: 2, column: 5, scope: !29)
!29 = distinct !DILexicalBlock(scope: !22, file: !12, line: 2, column: 3)
!30 = !DILabel(scope: !22, name: "here", file: !12, line: 2)
