; Arguments, intrinsics, musttail and inline assembly.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

declare i32 @callee(i32)

define i32 @f(i32 %x, i1 %flag, ptr %p) {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: argument 2 of this intrinsic must be a plain number
  %1 = call i32 @llvm.ctlz.i32(i32 %x, i1 %flag)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `llvm.bswap` needs an even number of bytes
  %2 = call i8 @llvm.bswap.i8(i8 1)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `llvm.fabs` can't have the type `i32 (i32)`
  %3 = call i32 @llvm.fabs.i32(i32 %x)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `llvm.va_start` needs a variadic function
  call void @llvm.va_start.p0(ptr %p)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the intrinsic `@llvm.trap` can only be called; it has no address
  store ptr @llvm.trap, ptr %p
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the number of arguments is 1, but the constraints need 2
  call void asm "", "r,r"(i32 %x)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: an argument needs `elementtype` exactly when its constraint has a `*`
  call void asm "", "=*m"(ptr %p)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a call can have only one "deopt" bundle
  call void %p() [ "deopt"(), "deopt"() ]
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: only an intrinsic can take or return `token`
  call void %p(token none)
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `musttail` call must have the same parameter types as its caller
  %4 = musttail call i32 @callee(i32 %x)
  ret i32 %4
}

define i32 @not_last(i32 %x) {
  ; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `musttail` call must be followed by a `ret` of its result
  %1 = musttail call i32 @callee(i32 %x)
  %2 = add i32 %1, 1
  ret i32 %2
}

declare void @llvm.trap()
