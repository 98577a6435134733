; RUN: ir-opt -passes=simplifycfg %s | FileCheck %s --implicit-check-not=invoke

declare void @may_throw()
declare void @never_throws() nounwind
declare i32 @personality(...)

define void @f() personality ptr @personality {
  ; CHECK: call void @never_throws()
  invoke void @never_throws() to label %second unwind label %catch
second:
  ; CHECK-NEXT: call void @may_throw()
  invoke void @may_throw() to label %third unwind label %rethrow
third:
  ; CHECK-NEXT: invoke void @may_throw()
  invoke void @may_throw() to label %done unwind label %catch
rethrow:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
catch:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}
