; Terminators, phis and dominance.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

define i32 @returns() {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this returns `i64`, but the function returns `i32`
  ret i64 0
}

define void @loops_to_entry() {
entry:
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: nothing may branch to the entry block `%entry`
  br label %entry
}

define void @cases(i32 %x) {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the case `1` is listed twice, first for `%a`
  switch i32 %x, label %a [ i32 1, label %a
                            i32 1, label %a ]
a:
  ret void
}

define void @phis(i1 %c) {
entry:
  br i1 %c, label %join, label %join
other:
  ret void
join:
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this phi needs one value for each of the edges from `%entry`
  %once = phi i32 [ 0, %entry ]
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this phi has different values for `%entry`
  %different = phi i32 [ 0, %entry ], [ 1, %entry ]
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: this phi has a value for `%other`, which is not a predecessor of `%join`
  %stranger = phi i32 [ 0, %entry ], [ 0, %entry ], [ 0, %other ]
  ret void
}

define void @late_phi() {
entry:
  br label %next
next:
  %a = add i32 1, 2
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `phi` must be at the start of its block
  %b = phi i32 [ 0, %entry ]
  ret void
}

define void @order() {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the definition of `%late` does not dominate this use
  %early = add i32 %late, 1
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `%late` is used in its own definition, which only a phi may do
  %late = add i32 %late, 1
  ret void
}

; Unreachable code may use anything.
define void @unreachable() {
  ret void
dead:
  %x = add i32 %x, 1
  br label %dead
}

define i32 @invoke_result() personality ptr null {
  %x = invoke i32 @returns() to label %join unwind label %pad
pad:
  %caught = landingpad i8 cleanup
  br label %join
join:
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the definition of `%x` does not dominate this use
  ret i32 %x
}
