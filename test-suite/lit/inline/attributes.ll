; The caller takes over what the callee's code needs, and gives up what it does not promise.
; RUN: ir-opt -passes=inline %s | FileCheck %s

declare void @effect()

define internal void @callee() sspreq "probe-stack"="inline-asm" "min-legal-vector-width"="256" {
  call void @effect()
  ret void
}

; CHECK: define void @caller() #0
; CHECK: #0 = { sspreq "min-legal-vector-width"="256" "no-nans-fp-math"="false" "probe-stack"="inline-asm" }
define void @caller() mustprogress ssp "min-legal-vector-width"="0" "no-nans-fp-math"="true" {
  call void @callee()
  ret void
}
