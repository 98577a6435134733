; Where attributes may stand.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `nonnull` does not apply to type `i32`
declare void @wrong_type(i32 nonnull)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `noinline` is not an attribute of a parameter
declare void @wrong_place(ptr noinline)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `zeroext` and `signext` can't be used together
declare void @exclusive(i8 zeroext signext)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: only one parameter may be `nest`
declare void @twice(ptr nest, ptr nest)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a function with an `sret` parameter must return `void`
declare i32 @sret_with_result(ptr sret(i32))
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `optnone` needs `noinline` too
declare void @lonely_optnone() optnone
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: "frame-pointer" can't be "sometimes"
declare void @bad_value() "frame-pointer"="sometimes"
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `immarg` and `elementtype` are only for intrinsics
declare void @not_intrinsic(i32 immarg)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `allocsize` names parameter 0, which must exist and be an integer
declare ptr @no_such_size(ptr) allocsize(0)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `fastcc` function can't be variadic
declare fastcc void @variadic(...)
