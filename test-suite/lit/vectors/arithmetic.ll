; Common operations on 128 bits are SSE instructions, and use no more than the features allow.
; RUN: ir-asm -filetype=asm %s -o - | ir-filecheck %s --check-prefixes=CHECK,SSE2
; RUN: ir-asm -filetype=asm -mattr=+sse4.1 %s -o - | ir-filecheck %s --check-prefixes=CHECK,SSE41

; CHECK-LABEL: add:
; CHECK: paddd %xmm1, %xmm0
; CHECK-NEXT: ret
define <4 x i32> @add(<4 x i32> %a, <4 x i32> %b) {
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

; CHECK-LABEL: two_registers:
; CHECK-COUNT-2: mulps
define <8 x float> @two_registers(<8 x float> %a, <8 x float> %b) {
  %r = fmul <8 x float> %a, %b
  ret <8 x float> %r
}

; CHECK-LABEL: multiply:
; SSE2-COUNT-2: pmuludq
; SSE41: pmulld
define <4 x i32> @multiply(<4 x i32> %a, <4 x i32> %b) {
  %r = mul <4 x i32> %a, %b
  ret <4 x i32> %r
}

; CHECK-LABEL: maximum:
; SSE2: pcmpgtd
; SSE41: pmaxsd
define <4 x i32> @maximum(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.smax(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

; CHECK-LABEL: matching_bytes:
; CHECK: pcmpeqb
; CHECK-NEXT: pmovmskb
define i16 @matching_bytes(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %r = bitcast <16 x i1> %m to i16
  ret i16 %r
}
