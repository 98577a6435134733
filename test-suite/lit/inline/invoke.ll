; Under an invoke, calls become invokes, pads take the outer clauses, and a resume goes on in the outer handler.
; RUN: ir-opt -passes=inline -verify-each %s | FileCheck %s

@error = external global i8

declare void @throws()
declare void @safe() nounwind
declare i32 @personality(...)

define internal void @cleans_up() personality ptr @personality {
entry:
  call void @safe()
  call void @throws()
  invoke void @throws() to label %done unwind label %inner
done:
  ret void
inner:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: define i32 @catches(
; CHECK: call void @safe()
; CHECK-NEXT: invoke void @throws()
; CHECK-NEXT: unwind label %pad
; CHECK: inner.i:
; CHECK-NEXT: %exception.i = landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: catch ptr @error
; CHECK-NEXT: br label %pad.body
; CHECK: pad:
; CHECK-NEXT: %stage = phi i32 [ 1, %entry ], [ 2, %second ]
; CHECK: pad.body:
; CHECK-NEXT: [[STAGE:%.*]] = phi i32 [ %stage, %pad ], [ 2, %inner.i ]
; CHECK-NEXT: phi { ptr, i32 } [ %caught, %pad ], [ %exception.i, %inner.i ]
; CHECK-NEXT: ret i32 [[STAGE]]
define i32 @catches() personality ptr @personality {
entry:
  invoke void @throws() to label %second unwind label %pad
second:
  invoke void @cleans_up() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %stage = phi i32 [ 1, %entry ], [ 2, %second ]
  %caught = landingpad { ptr, i32 } catch ptr @error
  ret i32 %stage
}

; CHECK-LABEL: define void @gains_a_personality() personality ptr @personality
; CHECK: resume
define void @gains_a_personality() {
  call void @cleans_up()
  ret void
}
