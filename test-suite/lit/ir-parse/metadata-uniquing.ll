; Equal nodes become one, however they are written. Distinct nodes and cycles keep their identity.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: !equal = !{!0, !0, !0}
!equal = !{!10, !11, !12}
; CHECK: !defaults = !{!2, !2}
!defaults = !{!20, !21}
; CHECK: !apart = !{!3, !4}
!apart = !{!30, !31}
; CHECK: !cycles = !{!5, !6}
!cycles = !{!40, !41}

; CHECK: !0 = !{!1, i32 1, null}
; CHECK: !1 = !{!"leaf"}
!10 = !{!13, i32 1, null}
!11 = !{!14, i32 1, null}
!12 = !{!{!"leaf"}, i32 1, null}
!13 = !{!"leaf"}
!14 = !{!"leaf"}

; CHECK: !2 = !DIBasicType(name: "int", size: 32, flags: DIFlagPrivate | DIFlagArtificial)
!20 = !DIBasicType(name: "int", size: 32, flags: DIFlagArtificial | DIFlagPrivate)
!21 = !DIBasicType(flags: 64 | DIFlagPrivate, size: 32, align: 0, tag: DW_TAG_base_type, name: "int")

; CHECK: !3 = distinct !{}
; CHECK: !4 = distinct !{}
!30 = distinct !{}
!31 = distinct !{}

; CHECK: !5 = distinct !{!5}
; CHECK: !6 = !{!7}
; CHECK: !7 = !{!8}
; CHECK: !8 = !{!6, !0}
!40 = !{!40}
!41 = !{!{!4000000000}}
!4000000000 = !{!41, !10}

!llvm.module.flags = !{!50}
!50 = !{i32 2, !"Debug Info Version", i32 3}
