; The data layout follows from the triple, and alignments that are left out follow from the data layout.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: target datalayout = "e-m:e-p:32:32-{{.*}}-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i686-unknown-linux-gnu"

define void @f(ptr %p) {
  ; CHECK: alloca double, align 8
  %a = alloca double
  ; CHECK: load double, ptr %p, align 4
  %x = load double, ptr %p
  ; CHECK: store ptr %p, ptr %a, align 4
  store ptr %p, ptr %a
  ; CHECK: atomicrmw add ptr %p, i64 1 monotonic, align 8
  %old = atomicrmw add ptr %p, i64 1 monotonic
  ; CHECK: cmpxchg weak volatile ptr %p, i16 0, i16 1 syncscope("singlethread") acq_rel acquire, align 2
  %pair = cmpxchg weak volatile ptr %p, i16 0, i16 1 syncscope("singlethread") acq_rel acquire
  ret void
}
