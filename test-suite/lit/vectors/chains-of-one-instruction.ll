; RUN: ir-asm -filetype=asm %s -o - | ir-filecheck %s

; CHECK-LABEL: high_product:
; CHECK: pmulhuw %xmm1, %xmm0
; CHECK-NEXT: ret
define <8 x i16> @high_product(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %high = lshr <8 x i32> %product, splat (i32 16)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}

; One factor is signed and the other is not.
; CHECK-LABEL: mixed_product:
; CHECK-NOT: pmulh
; CHECK: ret
define <8 x i16> @mixed_product(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %high = lshr <8 x i32> %product, splat (i32 16)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: average:
; CHECK: pavgb %xmm1, %xmm0
; CHECK-NEXT: ret
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %sum = add <16 x i16> %x, %y
  %rounded = add <16 x i16> %sum, splat (i16 1)
  %half = lshr <16 x i16> %rounded, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: signs:
; CHECK-NOT: pcmp
; CHECK: pmovmskb %xmm0, %eax
define i16 @signs(<16 x i8> %a) {
  %negative = icmp slt <16 x i8> %a, zeroinitializer
  %wide = sext <16 x i1> %negative to <16 x i8>
  %low = lshr <16 x i8> %wide, splat (i8 7)
  %mask = trunc <16 x i8> %low to <16 x i1>
  %r = bitcast <16 x i1> %mask to i16
  ret i16 %r
}

; CHECK-LABEL: third_everywhere:
; CHECK: pshufd $170, %xmm0, %xmm0
; CHECK-NEXT: ret
define <4 x float> @third_everywhere(<4 x float> %v) {
  %x = extractelement <4 x float> %v, i32 2
  %a = insertelement <4 x float> poison, float %x, i32 0
  %b = insertelement <4 x float> %a, float %x, i32 1
  %c = insertelement <4 x float> %b, float %x, i32 2
  %r = insertelement <4 x float> %c, float %x, i32 3
  ret <4 x float> %r
}

; CHECK-LABEL: clamped_to_bytes:
; CHECK-NOT: pcmp
; CHECK: packssdw %xmm1, %xmm0
; CHECK-NOT: pand
; CHECK: packuswb
define <8 x i8> @clamped_to_bytes(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> %b, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %raised = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %x, <8 x i32> zeroinitializer)
  %clamped = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %raised, <8 x i32> splat (i32 255))
  %r = trunc <8 x i32> %clamped to <8 x i8>
  ret <8 x i8> %r
}
