; The text shows each instruction as it was understood.
; RUN: ir-asm %s | FileCheck %s

; CHECK: cltq
; CHECK-NEXT: movzbl (%rdi), %eax
; CHECK-NEXT: shll %eax
; CHECK-NEXT: imull $3, %eax, %eax
; CHECK-NEXT: setne %al
; CHECK-NEXT: crc32b (%rdi), %eax
module asm "cdqe; movzbl (%rdi), %eax; sall %eax; imul $3, %eax; setnz %al; crc32b (%rdi), %eax"
; CHECK-NEXT: andl $-16, %eax
; CHECK-NEXT: movabsq $4294967296, %rax
; CHECK-NEXT: pushq $1000
; CHECK-NEXT: movq %fs:40, %rax
module asm "and $0xfffffff0, %eax; mov $1 << 32, %rax; push $1000; mov %fs:0x28, %rax"
; CHECK-NEXT: lock
; CHECK-NEXT: xaddl %eax, (%rdi)
; CHECK-NEXT: rep
; CHECK-NEXT: stosq
module asm "lock; xadd %eax, (%rdi); rep stosq"
; CHECK-NEXT: cmpltps %xmm0, %xmm1
; CHECK-NEXT: vaddps (%rax){1to16}, %zmm1, %zmm2{%k1}{z}
module asm "cmpps $1, %xmm0, %xmm1; vaddps (%rax){1to16}, %zmm1, %zmm2{%k1}{z}"
; The two syntaxes exchange these names.
; CHECK-NEXT: fsubp
; CHECK-NEXT: fsubrp
; CHECK-NEXT: incw 8(%rax,%rbx,4)
; CHECK-NEXT: movl $255, %eax
module asm "fsubp; .intel_syntax noprefix; fsubp; inc word ptr [4*rbx + rax + 8]; mov eax, 0FFh"
