; Typed pointers, and the attributes that `memory` and `captures` have replaced.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: %node = type { ptr, ptr addrspace(1), ptr }
%node = type { %node*, i8 addrspace(1)*, void (i32, ...)** }
@first = global %node zeroinitializer
; CHECK: @as_bytes = global ptr @first
@as_bytes = global i8* bitcast (%node* @first to i8*)

; CHECK: declare void @reads(ptr readonly captures(none)) #0
declare void @reads(i8* nocapture readonly) argmemonly readonly
; CHECK: declare void @pure() #1
declare void @pure() readnone
; CHECK: declare void @hidden() #2
declare void @hidden() #0

; CHECK: attributes #0 = { memory(argmem: read) }
; CHECK: attributes #1 = { memory(none) }
; CHECK: attributes #2 = { nounwind memory(argmem: write, inaccessiblemem: write) }
attributes #0 = { inaccessiblemem_or_argmemonly nounwind writeonly }

; CHECK: !{i32 8, !"PIC Level", i32 2}
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIC Level", i32 2}
