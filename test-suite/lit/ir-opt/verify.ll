; The verify pass finds what -disable-verify has let through.
; RUN: ir-opt -disable-verify -disable-output %s | count 0
; RUN: ir-opt -disable-verify -passes=verify %s 2> %t; test $? = 1
; RUN: FileCheck %s < %t
; CHECK: error: {{.*}} does not dominate

define i32 @f() {
  %a = add i32 %b, 1
  %b = add i32 1, 1
  ret i32 %a
}
