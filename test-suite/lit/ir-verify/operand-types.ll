; Each operation takes only some types.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

define void @f(i32 %i, float %x, ptr %p, <2 x i32> %v, { i32 } %s) {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `add` works on integers, not on `float`
  %1 = add float %x, %x
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `fmul` works on floating-point numbers, not on `i32`
  %2 = fmul i32 %i, %i
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `icmp` works on integers, not on `float`
  %3 = icmp eq float %x, %x
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `trunc` can't convert `i32` to `i64`: the result must be narrower
  %4 = trunc i32 %i to i64
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `zext` can't convert `<2 x i32>` to `i64`: both must have the same number of elements
  %5 = zext <2 x i32> %v to i64
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `bitcast` can't convert `ptr` to `i64`: use `ptrtoint`
  %6 = bitcast ptr %p to i64
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `bitcast` can't convert `i32` to `double`: their sizes differ
  %7 = bitcast i32 %i to double
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `addrspacecast` can't convert `ptr` to `ptr`: the address spaces must differ
  %8 = addrspacecast ptr %p to ptr
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the condition has type `i32`, but must have type `i1`
  %9 = select i32 %i, i32 1, i32 2
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: fast-math flags need a floating-point result, not `i32`
  %10 = select fast i1 true, i32 1, i32 2
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `{ i32 }` has no field 1
  %11 = getelementptr { i32 }, ptr %p, i64 0, i32 1
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: an index into the struct `{ i32 }` must be an `i32` constant
  %12 = getelementptr { i32 }, ptr %p, i64 0, i32 %i
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: there is one index too many: `i32` has no members
  %13 = getelementptr i32, ptr %p, i64 0, i64 0
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the inserted element has type `float`, but must have type `i32`
  %14 = insertelement <2 x i32> %v, float %x, i32 0
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: each element of the mask must be `poison` or a number below 4
  %15 = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 0, i32 4>
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the inserted member has type `float`, but must have type `i32`
  %16 = insertvalue { i32 } %s, float %x, 0
  ret void
}
