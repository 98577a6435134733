; Every way of writing a number or a string.
; RUN: ir-parse %s | ir-filecheck %s

; CHECK: @unsigned = global i8 -1
@unsigned = global i8 255
; CHECK: @lowest = global i64 -9223372036854775808
@lowest = global i64 -9223372036854775808
; CHECK: @one_bit = global [2 x i1] [i1 true, i1 true]
@one_bit = global [2 x i1] [i1 1, i1 -1]
; CHECK: @wide = global i129 -340282366920938463463374607431768211456
@wide = global i129 340282366920938463463374607431768211456
; CHECK: @wide_negative = global i100 -2
@wide_negative = global i100 -2
; CHECK: @hexadecimal = global [2 x i32] [i32 255, i32 -1]
@hexadecimal = global [2 x i32] [i32 u0xFF, i32 s0xFF]

; CHECK: @floats = global { half, bfloat, float, double } { half 0xH3E00, bfloat 0xRC020, float 2.500000e-01, double 1.000000e+02 }
@floats = global { half, bfloat, float, double } { half 1.5, bfloat -2.5, float 0x3FD0000000000000, double +1.e2 }
; CHECK: @signaling = global float 0x7FF0000020000000
@signaling = global float 0x7FF0000020000000
; CHECK: @extended = global x86_fp80 0xK3FFF8000000000000001
@extended = global x86_fp80 0xK3FFF8000000000000001
; CHECK: @quad = global fp128 0xL00000000000000013FFF000000000000
@quad = global fp128 0xL00000000000000013FFF000000000000

; CHECK: @"with space" = global [5 x i8] c"A\\;\22\0A"
@"with\20space" = global [5 x i8] c"\41\\;\22\0a"
; CHECK: @bytes = global [2 x i8] c"hi"
@bytes = global [2 x i8] [i8 104, i8 105]
; CHECK: @alike = global <2 x i32> splat (i32 7)
@alike = global <2 x i32> <i32 7, i32 7>
; CHECK: @folded = global i32 3
@folded = global i32 add (i32 1, i32 trunc (i64 2 to i32))
