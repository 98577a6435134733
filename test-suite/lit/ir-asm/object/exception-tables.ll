; An exception passes a filter, a cleanup and a plain call between two invokes, and reaches the clause for its type.
; RUN: ir-run -l :libstdc++.so.6 %s | FileCheck %s
; RUN: ir-asm %s -o %t.s && cc %t.s -l:libstdc++.so.6 -o %t && %t | FileCheck %s
; RUN: ir-asm -O0 -function-sections %s -o %t.o && cc %t.o -Wl,--gc-sections -l:libstdc++.so.6 -o %t && %t | FileCheck %s
; CHECK: fci

@_ZTIi = external constant ptr
@_ZTIl = external constant ptr

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @putchar(i32)

define void @throw_int() {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define void @only_long() personality ptr @__gxx_personality_v0 {
  invoke void @throw_int() to label %never unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } filter [1 x ptr] [ptr @_ZTIl]
  %selector = extractvalue { ptr, i32 } %landed, 1
  %violated = icmp slt i32 %selector, 0
  %letter = select i1 %violated, i32 102, i32 63
  call i32 @putchar(i32 %letter)
  call void @throw_int()
  unreachable
never:
  unreachable
}

define void @between() personality ptr @__gxx_personality_v0 {
  invoke i32 @putchar(i32 32) to label %middle unwind label %wrong
middle:
  call void @only_long()
  invoke i32 @putchar(i32 32) to label %done unwind label %wrong
wrong:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

define void @cleans() personality ptr @__gxx_personality_v0 {
  invoke void @between() to label %done unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } cleanup catch ptr @_ZTIl
  call i32 @putchar(i32 99)
  resume { ptr, i32 } %landed
done:
  ret void
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @cleans() to label %done unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } catch ptr @_ZTIl catch ptr @_ZTIi catch ptr null
  %selector = extractvalue { ptr, i32 } %landed, 1
  %int = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %matches = icmp eq i32 %selector, %int
  %letter = select i1 %matches, i32 105, i32 63
  call i32 @putchar(i32 %letter)
  br label %done
done:
  ret i32 0
}
