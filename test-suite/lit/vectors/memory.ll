; No byte beyond a vector is touched, and only an aligned load becomes an operand.
; RUN: ir-asm -filetype=asm %s -o - | ir-filecheck %s

; CHECK-LABEL: three_floats:
; CHECK-DAG: movsd (%rdi),
; CHECK-DAG: movss 8(%rdi),
; CHECK-DAG: movsd {{.*}}, (%rsi)
; CHECK-DAG: movss {{.*}}, 8(%rsi)
define void @three_floats(ptr %from, ptr %to) {
  %v = load <3 x float>, ptr %from, align 4
  store <3 x float> %v, ptr %to, align 4
  ret void
}

; CHECK-LABEL: aligned:
; CHECK: psubd (%rdi), %xmm0
define <4 x i32> @aligned(<4 x i32> %a, ptr %p) {
  %v = load <4 x i32>, ptr %p, align 16
  %r = sub <4 x i32> %a, %v
  ret <4 x i32> %r
}

; CHECK-LABEL: unaligned:
; CHECK: movups (%rdi),
define <4 x i32> @unaligned(<4 x i32> %a, ptr %p) {
  %v = load <4 x i32>, ptr %p, align 4
  %r = sub <4 x i32> %a, %v
  ret <4 x i32> %r
}
