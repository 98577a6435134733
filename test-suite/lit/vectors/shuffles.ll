; Common shuffles are one instruction.
; RUN: ir-asm -filetype=asm -mattr=+ssse3 %s -o - | ir-filecheck %s

; CHECK-LABEL: reverse:
; CHECK: pshufd $27, %xmm0, %xmm0
define <4 x i32> @reverse(<4 x i32> %a) {
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; CHECK-LABEL: interleave:
; CHECK: punpckhdq %xmm1, %xmm0
define <4 x i32> @interleave(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  ret <4 x i32> %r
}

; CHECK-LABEL: even:
; CHECK: shufps $136, %xmm1, %xmm0
define <4 x float> @even(<4 x float> %a, <4 x float> %b) {
  %r = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  ret <4 x float> %r
}

; CHECK-LABEL: bytes:
; CHECK: pshufb
define <4 x i8> @bytes(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> poison, <4 x i32> <i32 9, i32 2, i32 15, i32 2>
  ret <4 x i8> %r
}
