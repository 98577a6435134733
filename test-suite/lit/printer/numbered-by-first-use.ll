; Types, attribute groups and metadata are listed in the order of their first use, and the unused ones are dropped.
; RUN: ir-parse %s | ir-filecheck %s --implicit-check-not=unused

; CHECK:      %0 = type { i8 }
; CHECK-NEXT: %first = type { %inner }
; CHECK-NEXT: %inner = type { i16 }
; CHECK-NEXT: %last = type { i32 }
%last = type { i32 }
%unused = type { i64 }
%inner = type { i16 }
%first = type { %inner }
%7 = type { i8 }

@variable = external global %first

; CHECK: define void @f() #0 {
; CHECK: call void @g() #2, !note !1
; CHECK: declare void @g() #1
define void @f() #5 {
  %a = alloca %last
  %b = alloca %7
  call void @g() #3, !note !3
  ret void
}

declare void @g() #4

attributes #2 = { "unused" }
attributes #3 = { cold }
attributes #4 = { nounwind }
attributes #5 = { noinline }

; A node's file is numbered before its scope, although it is printed after it.
; CHECK:      !llvm.module.flags = !{!0}
; CHECK:      !1 = !DIDerivedType(tag: DW_TAG_typedef, scope: !3, file: !2, baseType: null)
; CHECK-NEXT: !2 = !DIFile(
!llvm.module.flags = !{!9}
!1 = !DINamespace(scope: null)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = !DIDerivedType(tag: DW_TAG_typedef, scope: !1, file: !2, baseType: null)
!4 = !{!"unused"}
!9 = !{i32 2, !"Debug Info Version", i32 3}
