; Zeros take neither memory nor room in the file.
; RUN: (ulimit -v 8000000; ir-asm -j1 %s -o %t.o)
; RUN: test $(wc -c < %t.o) -lt 2000
; RUN: ir-asm %s | FileCheck %s
; RUN: sed 's/= global/= constant/' %s | ir-asm 2> %t.err; test $? = 3
; RUN: FileCheck %s --check-prefix=LIMIT < %t.err

; CHECK: .zero 100000000000
; LIMIT: error: more than 2 GiB of initialized data is not supported
@zeros = global [100000000000 x i8] zeroinitializer
