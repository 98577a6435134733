; RUN: ir-asm -filetype=asm %s -o - | ir-filecheck %s
; RUN: ir-run %s

; CHECK-LABEL: choose:
; CHECK: cmpltsd %xmm0, %xmm1
; CHECK-NOT: {{j[a-z]+}}
; CHECK: ret
define double @choose(double %x, double %y, double %a, double %b) {
  %greater = fcmp ogt double %x, %y
  %r = select i1 %greater, double %a, double %b
  ret double %r
}

define i32 @main() {
  %first = call double @choose(double 2.0, double 1.0, double 1.0, double 2.0)
  %second = call double @choose(double 0x7FF8000000000000, double 1.0, double 4.0, double 8.0)
  %sum = fadd double %first, %second
  %wrong = fcmp une double %sum, 9.0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
