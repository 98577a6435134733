; Patterns that are too deep for random functions to meet often. `ir-fuzz rules` checks variations of them.

define i32 @rotate_by_constant(i32 %x) {
  %a = shl i32 %x, 1
  %b = lshr i32 %x, 31
  %r = or i32 %a, %b
  ret i32 %r
}

define i32 @rotate_by_rest(i32 %x, i32 %n) {
  %m = sub i32 32, %n
  %a = shl i32 %x, %n
  %b = lshr i32 %x, %m
  %r = or i32 %a, %b
  ret i32 %r
}

define i32 @rotate_right_masked(i32 %x, i32 %n) {
  %m = sub i32 0, %n
  %k = and i32 %n, 31
  %l = and i32 %m, 31
  %a = lshr i32 %x, %k
  %b = shl i32 %x, %l
  %r = or i32 %a, %b
  ret i32 %r
}

define i64 @rotate_by_narrow_amount(i64 %x, i8 %n) {
  %m = sub i8 64, %n
  %k = and i8 %n, 63
  %l = and i8 %m, 63
  %u = zext i8 %k to i64
  %v = zext i8 %l to i64
  %a = shl i64 %x, %u
  %b = lshr i64 %x, %v
  %r = or i64 %a, %b
  ret i64 %r
}

define i64 @rotate_by_narrow_rest(i64 %x, i8 %n) {
  %m = sub i8 64, %n
  %u = zext i8 %n to i64
  %v = zext i8 %m to i64
  %a = shl i64 %x, %u
  %b = lshr i64 %x, %v
  %r = or i64 %a, %b
  ret i64 %r
}

define i8 @common_addend(i8 %x, i8 %y, i8 %z) {
  %a = add i8 %x, %y
  %b = add i8 %z, %x
  %r = sub i8 %a, %b
  ret i8 %r
}

define i64 @narrow_division(i32 %x, i32 %y) {
  %a = zext i32 %x to i64
  %b = zext i32 %y to i64
  %r = udiv i64 %a, %b
  ret i64 %r
}

define i32 @division_by_shifted_one(i32 %x, i32 %y) {
  %a = shl i32 1, %y
  %r = udiv i32 %x, %a
  ret i32 %r
}

define i32 @extended_conditions(i1 %x, i1 %y) {
  %a = zext i1 %x to i32
  %b = zext i1 %y to i32
  %r = and i32 %a, %b
  ret i32 %r
}

define i1 @two_tests(i32 %x) {
  %s = add nsw i32 %x, 2
  %a = icmp sgt i32 %x, 4
  %b = icmp ult i32 %s, 12
  %r = and i1 %a, %b
  ret i1 %r
}

define i1 @two_tests_in_turn(i32 %x) {
  %s = add nuw i32 %x, 2
  %a = icmp eq i32 %x, 4
  %b = icmp ult i32 %s, 6
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

define i1 @both_tests_in_turn(i32 %x) {
  %s = add nuw i32 %x, 2
  %a = icmp ne i32 %x, 4
  %b = icmp ult i32 %s, 7
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

define i64 @widened_counter(i64 %x) {
  %a = trunc nsw i64 %x to i32
  %b = add nsw i32 %a, 1
  %r = sext i32 %b to i64
  ret i64 %r
}

define i8 @promoted_sum(i8 %x, i8 %y) {
  %a = sext i8 %x to i32
  %b = zext i8 %y to i32
  %c = add nsw i32 %a, %b
  %r = trunc i32 %c to i8
  ret i8 %r
}

define i1 @promoted_comparison(i8 %x, i8 %y) {
  %a = sext i8 %x to i32
  %b = zext nneg i8 %y to i32
  %r = icmp slt i32 %a, %b
  ret i1 %r
}

define i32 @sign_extension_by_shifts(i8 %x) {
  %a = zext i8 %x to i32
  %b = shl i32 %a, 24
  %r = ashr i32 %b, 24
  ret i32 %r
}

define i1 @swapped_bytes(i16 %x, i16 %y) {
  %a = call i16 @llvm.bswap.i16(i16 %x)
  %b = call i16 @llvm.bswap.i16(i16 %y)
  %r = icmp eq i16 %a, %b
  ret i1 %r
}

define i1 @three_way(i32 %x, i32 %y) {
  %a = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  %r = icmp slt i8 %a, 1
  ret i1 %r
}

define i1 @bit_test(i32 %x) {
  %a = lshr i32 %x, 2
  %b = and i32 %a, 1
  %r = icmp eq i32 %b, 0
  ret i1 %r
}

define i32 @minimum(i32 %x, i32 %y) {
  %a = icmp slt i32 %x, %y
  %r = select i1 %a, i32 %x, i32 %y
  ret i32 %r
}

define i32 @clamp(i32 %x) {
  %a = icmp sgt i32 %x, 4
  %r = select i1 %a, i32 %x, i32 5
  ret i32 %r
}

define i32 @absolute(i32 %x) {
  %a = icmp slt i32 %x, 0
  %n = sub nsw i32 0, %x
  %r = select i1 %a, i32 %n, i32 %x
  ret i32 %r
}

define i8 @nested_select(i1 %c, i8 %x, i8 %y) {
  %a = select i1 %c, i8 %x, i8 1
  %r = select i1 %c, i8 %a, i8 %y
  ret i8 %r
}

define { i8, i8 } @rebuilt_pair({ i8, i8 } %x) {
  %a = extractvalue { i8, i8 } %x, 0
  %b = extractvalue { i8, i8 } %x, 1
  %c = insertvalue { i8, i8 } poison, i8 %a, 0
  %r = insertvalue { i8, i8 } %c, i8 %b, 1
  ret { i8, i8 } %r
}

define { i8, i8 } @pair_with_its_own_member({ i8, i8 } %x) {
  %b = extractvalue { i8, i8 } %x, 1
  %r = insertvalue { i8, i8 } %x, i8 %b, 1
  ret { i8, i8 } %r
}

define i1 @sum_that_fits(i8 %x) {
  %a = and i8 %x, 7
  %b = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 3)
  %r = extractvalue { i8, i1 } %b, 1
  ret i1 %r
}

define float @promoted_float(float %x, float %y) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %c = fmul double %a, %b
  %r = fptrunc double %c to float
  ret float %r
}

define ptr @extended_index(ptr %p, i32 %x) {
  %a = add nsw i32 %x, 1
  %b = sext i32 %a to i64
  %r = getelementptr inbounds i32, ptr %p, i64 %b
  ret ptr %r
}

define i64 @pointer_difference(ptr %p, i64 %x) {
  %a = getelementptr inbounds i32, ptr %p, i64 %x
  %q = getelementptr i8, ptr %p, i64 4
  %b = ptrtoint ptr %a to i64
  %c = ptrtoint ptr %q to i64
  %r = sub i64 %b, %c
  ret i64 %r
}

define i1 @addresses_as_numbers(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %r = icmp ult i64 %a, %b
  ret i1 %r
}

define i32 @exact_division_undone(i32 %x) {
  %a = sdiv exact i32 %x, 6
  %r = mul i32 %a, 6
  ret i32 %r
}

define i1 @divisible_by_power(i32 %x) {
  %a = srem i32 %x, 4
  %r = icmp eq i32 %a, 0
  ret i1 %r
}

define i1 @number_as_address(i64 %x) {
  %a = inttoptr i64 %x to ptr
  %r = icmp eq ptr %a, null
  ret i1 %r
}

define i32 @shift_partly_undone(i32 %x) {
  %a = shl nuw nsw i32 %x, 2
  %r = lshr i32 %a, 1
  ret i32 %r
}

define i32 @shift_more_than_undone(i32 %x) {
  %a = ashr exact i32 %x, 1
  %r = shl i32 %a, 2
  ret i32 %r
}

define i1 @step_from_null(ptr %p, i64 %x) {
  %a = getelementptr inbounds i8, ptr %p, i64 %x
  %r = icmp eq ptr %a, null
  ret i1 %r
}

define float @promoted_float_and_constant(float %x) {
  %a = fpext float %x to double
  %b = fadd double %a, 0.25
  %r = fptrunc double %b to float
  ret float %r
}

define float @product_subtracted(float %x, float %y, float %z) {
  %a = fneg float %x
  %r = call float @llvm.fmuladd.f32(float %a, float %y, float %z)
  ret float %r
}
