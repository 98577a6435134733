; Prints the sum of the first ten squares. `power` is written for any exponent, and its one caller passes 2, so
; inlining and constant propagation leave a single multiplication.

@format = private constant [40 x i8] c"The sum of the first %d squares is %d.\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @power(i32 %base, i32 %exponent) {
entry:
  %is_square = icmp eq i32 %exponent, 2
  br i1 %is_square, label %square, label %loop

square:
  %squared = mul i32 %base, %base
  ret i32 %squared

loop:
  %product = phi i32 [ 1, %entry ], [ %next_product, %loop ]
  %left = phi i32 [ %exponent, %entry ], [ %next_left, %loop ]
  %next_product = mul i32 %product, %base
  %next_left = sub i32 %left, 1
  %done = icmp eq i32 %next_left, 0
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %next_product
}

define i32 @main() {
entry:
  %count = mul i32 2, 5
  br label %loop

loop:
  %n = phi i32 [ 1, %entry ], [ %next_n, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %next_sum, %loop ]
  %term = call i32 @power(i32 %n, i32 2)
  %next_sum = add i32 %sum, %term
  %next_n = add i32 %n, 1
  %more = icmp sle i32 %next_n, %count
  br i1 %more, label %loop, label %exit

exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %count, i32 %next_sum)
  ret i32 0
}
