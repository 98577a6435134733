; RUN: ir-opt -disable-output -passes='print<domtree>,print<loops>,print<liveness>,dot-cfg' %s 2>&1 | FileCheck %s
; CHECK: DominatorTree for function: f
; CHECK-NEXT: [1] %entry
; CHECK-NEXT: [2] %outer
; CHECK-NEXT: [3] %inner
; CHECK: Loop info for function 'f':
; CHECK-NEXT: Loop at depth 1 containing: %outer<header>,%latch<latch><exiting>,%inner
; CHECK-NEXT: Loop at depth 2 containing: %inner<header><latch><exiting>
; CHECK: Liveness for function: f
; CHECK-NEXT: %entry: in {%c, %x} out {%c, %x}
; CHECK-NEXT: %outer: in {%c} out {%c, %i}
; CHECK: %latch: in {%c, %i} out {%c, %next}
; CHECK: digraph "CFG for 'f' function" {
; CHECK: block2 -> block2 [label="T"];
; CHECK: [label="%\"the end\":\l ret i32 %next\l"];

define i32 @f(i1 %c, i32 %x) {
entry:
  br label %outer
outer:
  %i = phi i32 [ %x, %entry ], [ %next, %latch ]
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %next = add i32 %i, 1
  br i1 %c, label %outer, label %"the end"
"the end":
  ret i32 %next
}
