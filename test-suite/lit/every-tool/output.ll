; A file is replaced in one step and only on success. Devices, pipes and links are written through.

; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: cp %s self.ll && chmod 600 self.ll && ln -s self.ll link.ll
; RUN: ir-parse link.ll -o link.ll && test -L link.ll && test $(stat -c %%a self.ll) = 600
; RUN: FileCheck %s < self.ll

; RUN: echo 'define' | not ir-parse -o self.ll
; RUN: FileCheck %s < self.ll
; RUN: ls -A | count 2

; RUN: ir-parse %s -o /dev/null | count 0
; RUN: ir-parse %s -o - | FileCheck %s
; RUN: echo kept > log && ir-parse %s -o /dev/stdout >> log && head -1 log | grep kept && FileCheck %s < log
; RUN: mkfifo fifo && { ir-parse %s -o fifo & FileCheck %s < fifo; } && test -p fifo

; RUN: ir-parse %s -o missing/out.ll; test $? = 2
; RUN: ir-parse %s -o .; test $? = 2
; RUN: ir-parse %s > /dev/full; test $? = 2

; A reader that leaves early is no error.
; RUN: seq -f '@g%%g = global i32 0' 20000 > big.ll
; RUN: ir-parse big.ll 2> errors | head -1 | grep ModuleID && test ! -s errors

; CHECK: ModuleID = '<stdin>'
; CHECK: declare void @f()
declare void @f()
