; Both edges of an `invoke` are critical here, and the phis at their ends swap two values.
; RUN: ir-run -verify-machineinstrs -l :libstdc++.so.6 %s | FileCheck %s
; RUN: ir-run -O0 -l :libstdc++.so.6 %s | FileCheck %s
; CHECK: 3 2 1

@_ZTIi = external constant ptr
@format = private constant [10 x i8] c"%d %d %d\0A\00"
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @__gxx_personality_v0(...)
declare i32 @printf(ptr, ...)

define i32 @next_or_throw(i32 %count) {
  %is_last = icmp eq i32 %count, 3
  br i1 %is_last, label %throw, label %next
next:
  %more = add i32 %count, 1
  ret i32 %more
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %first = invoke i32 @next_or_throw(i32 0) to label %loop unwind label %pad
loop:
  %count = phi i32 [ %first, %entry ], [ %later, %loop ]
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %later = invoke i32 @next_or_throw(i32 %count) to label %loop unwind label %pad
pad:
  %reached = phi i32 [ 0, %entry ], [ %count, %loop ]
  %c = phi i32 [ 0, %entry ], [ %b, %loop ]
  %d = phi i32 [ 0, %entry ], [ %a, %loop ]
  landingpad { ptr, i32 } catch ptr null
  call i32 (ptr, ...) @printf(ptr @format, i32 %reached, i32 %c, i32 %d)
  ret i32 0
}
