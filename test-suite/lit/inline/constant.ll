; A call becomes its value if that is always the same, or if evaluation finishes in time.
; RUN: ir-opt -passes=inline %s | FileCheck %s

define i32 @factorial(i32 %n) {
  %slot = alloca i32
  store i32 %n, ptr %slot
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  ret i32 1
step:
  %m = sub i32 %n, 1
  %r = call i32 @factorial(i32 %m)
  %again = load i32, ptr %slot
  %product = mul i32 %r, %again
  ret i32 %product
}

; CHECK-LABEL: define i32 @evaluated(
; CHECK-NEXT: ret i32 720
define i32 @evaluated() {
  %three = call i32 @count(i32 3)
  %six = call i32 @factorial(i32 %three)
  %r = call i32 @factorial(i32 %six)
  ret i32 %r
}

define i32 @count(i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %limit
  br i1 %more, label %loop, label %end
end:
  ret i32 %next
}

; CHECK-LABEL: define i32 @takes_too_long(
; CHECK: icmp ne i32 %next.i, 1000000
define i32 @takes_too_long() {
  %r = call i32 @count(i32 1000000)
  ret i32 %r
}

define i32 @spins() {
  br label %loop
loop:
  br label %loop
}

; CHECK-LABEL: define i32 @keeps_the_endless_loop(
; CHECK: loop.i:
; CHECK-NEXT: br label %loop.i
define i32 @keeps_the_endless_loop() {
  %r = call i32 @spins()
  ret i32 %r
}
