; An x86 intrinsic is its instruction, on each half if it has 256 bits, and needs its feature.
; RUN: ir-asm -filetype=asm -mcpu=haswell %s -o - | ir-filecheck %s
; RUN: not ir-asm %s -o %t.o 2>&1 | ir-filecheck %s --check-prefix=LACKING

; CHECK-LABEL: halves:
; CHECK-COUNT-2: pshufb
; LACKING: `llvm.x86.avx2.pshuf.b` without its target feature
define void @halves(ptr %p) {
  %v = load <32 x i8>, ptr %p
  %r = call <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8> %v, <32 x i8> %v)
  store <32 x i8> %r, ptr %p
  ret void
}

; CHECK-LABEL: long_shift:
; CHECK: psraw $255, %xmm0
define <8 x i16> @long_shift(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %a, i32 256)
  ret <8 x i16> %r
}

; CHECK-LABEL: checksum:
; CHECK: crc32b %sil,
define i32 @checksum(i32 %sum, i8 %byte) "target-features"="+crc32" {
  %r = call i32 @llvm.x86.sse42.crc32.32.8(i32 %sum, i8 %byte)
  ret i32 %r
}

declare <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8>, <32 x i8>)
declare <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16>, i32)
declare i32 @llvm.x86.sse42.crc32.32.8(i32, i8)
