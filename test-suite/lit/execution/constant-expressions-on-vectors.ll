; LLVM's own passes leave expressions like these, which only the data layout can fold.
; RUN: ir-run -O0 %s
; RUN: ir-opt -O2 %s | ir-run

@word = global { i32 } { i32 bitcast (<4 x i8> <i8 1, i8 2, i8 3, i8 4> to i32) }
@lanes = global <2 x i16> zeroinitializer

define i32 @main() {
  store volatile <2 x i16> <i16 extractelement (<2 x i16> bitcast (<4 x i8> <i8 1, i8 2, i8 9, i8 9> to <2 x i16>), i32 0), i16 1027>, ptr @lanes
  %first = load volatile i32, ptr @word
  %second = load volatile i32, ptr @lanes
  %a = xor i32 %first, bitcast (<2 x i16> <i16 513, i16 1027> to i32)
  %b = xor i32 %first, %second
  %either = or i32 %a, %b
  %differs = icmp ne i32 %either, 0
  %code = zext i1 %differs to i32
  ret i32 %code
}
