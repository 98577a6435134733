; A function's own processor wins over -mcpu, and -mattr comes last.
; RUN: ir-asm %s | FileCheck %s --check-prefix=NEITHER
; RUN: ir-asm %s -mcpu=haswell | FileCheck %s --check-prefix=FIRST
; RUN: ir-asm %s -mattr=+popcnt,+sse4.2 | FileCheck %s --check-prefix=BOTH
; RUN: ir-asm %s -mcpu=haswell -mattr=-popcnt | FileCheck %s --check-prefix=NEITHER
; RUN: ir-asm %s -mcpu=hasswell 2> %t.err; test $? = 2 && grep 'did you mean `haswell`' %t.err
; RUN: ir-asm %s -mattr=+avx22 2> %t.err; test $? = 2 && grep 'did you mean `avx2`' %t.err

; NEITHER-NOT: popcntl
; FIRST-LABEL: open:
; FIRST: popcntl
; FIRST-LABEL: fixed:
; FIRST-NOT: popcntl
; BOTH-COUNT-2: popcntl
define i32 @open(i32 %x) {
  %count = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %count
}

define i32 @fixed(i32 %x) "target-cpu"="x86-64" {
  %count = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %count
}
