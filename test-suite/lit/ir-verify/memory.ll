; Loads, stores, atomics and allocas.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

%opaque = type opaque

define void @f(ptr %p, i32 %i) {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the address has type `i32`, but must be a pointer
  %1 = load i32, i32 %i, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the accessed type `%opaque` has no size
  %2 = load %opaque, ptr %p, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a load can't be `release`
  %3 = load atomic i32, ptr %p release, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: an atomic access must be of 8, 16, 32... bits, and `i24` has 24
  store atomic i24 0, ptr %p seq_cst, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `cmpxchg` works on integers and pointers, not on `float`
  %4 = cmpxchg ptr %p, float 0.0, float 1.0 seq_cst seq_cst, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the ordering on failure must be `monotonic`, `acquire` or `seq_cst`
  %5 = cmpxchg ptr %p, i32 0, i32 1 seq_cst release, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `atomicrmw fadd` does not work on `i32`
  %6 = atomicrmw fadd ptr %p, i32 1 monotonic, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a fence must be `acquire`, `release`, `acq_rel` or `seq_cst`
  fence monotonic
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the number of elements has type `float`, but must be an integer
  %7 = alloca i32, float 1.0, align 4
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `!nonnull` can't be attached to this instruction
  %8 = load i32, ptr %p, align 4, !nonnull !{}
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: ranges must be in ascending order, and neither overlap nor touch
  %9 = load i32, ptr %p, align 4, !range !{i32 0, i32 5, i32 3, i32 7}
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the base type of a `!tbaa` tag has no access type at its offset
  store i32 0, ptr %p, align 4, !tbaa !{!1, !0, i64 2}
  store i32 0, ptr %p, align 4, !tbaa !{!1, !0, i64 4}
  ret void
}

define void @g(ptr swifterror %error, ptr %p) {
  store ptr null, ptr %error
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `swifterror` slot can only be loaded, stored to, or passed
  store ptr %error, ptr %p
  ret void
}

!0 = !{!"int", !{!"root"}}
!1 = !{!"pair", !0, i64 0, !0, i64 4}
