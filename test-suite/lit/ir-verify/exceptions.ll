; Pads, and the edges into them.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

declare void @callee()

define void @no_personality() {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `resume` needs a function that has a `personality`
  resume i8 0
}

define void @no_pad() personality ptr null {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the unwind target `%done` must begin with a pad, such as `landingpad`
  invoke void @callee() to label %done unwind label %done
done:
  ret void
}

define void @branch_to_pad() personality ptr null {
  br label %pad
pad:
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `landingpad` can only be reached by unwinding
  %caught = landingpad i8 cleanup
  ret void
}

define void @wrong_handler() personality ptr null {
  invoke void @callee() to label %done unwind label %dispatch
dispatch:
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: each handler of a `catchswitch` must begin with a `catchpad`
  %switch = catchswitch within none [label %done] unwind to caller
done:
  ret void
}
