; An unused instruction goes unless it may write, unwind or never return. Volatile and atomic accesses stay.
; RUN: ir-opt -passes=dce %s | FileCheck %s
; RUN: ir-opt -passes=adce %s | FileCheck %s

declare i32 @harmless(i32) nounwind willreturn memory(read)
declare i32 @may_spin() nounwind memory(none)
declare i32 @may_throw() willreturn memory(none)
declare void @llvm.lifetime.start.p0(ptr)

; CHECK-LABEL: define void @f(
; CHECK-NEXT: call i32 @may_spin()
; CHECK-NEXT: call i32 @may_throw()
; CHECK-NEXT: call i32 @harmless(i32 0) [ "unknown"() ]
; CHECK-NEXT: load volatile
; CHECK-NEXT: load atomic i32, ptr %p acquire
; CHECK-NEXT: ret void
define void @f(ptr %p, i32 %x) {
  %unused = alloca i32
  call void @llvm.lifetime.start.p0(ptr %unused)
  %a = load i32, ptr %p
  %b = sdiv i32 %x, %a
  %c = call i32 @harmless(i32 %b)
  %d = call i32 @may_spin()
  %e = call i32 @may_throw()
  %f = call i32 @harmless(i32 0) [ "unknown"() ]
  %g = load volatile i32, ptr %p
  %h = load atomic i32, ptr %p acquire, align 4
  ret void
}
