; RUN: ir-opt -disable-output -passes=inline,dce,globaldce -print-before=dce -print-after-all %s 2>&1 | FileCheck %s
; CHECK: ; *** IR Dump After InlinerPass on (helper) ***
; CHECK-NEXT: define internal i32 @helper(
; CHECK: ; *** IR Dump Before DCEPass on helper ***
; CHECK: ; *** IR Dump After DCEPass on helper ***
; CHECK: ; *** IR Dump After InlinerPass on (main) ***
; CHECK: ; *** IR Dump After GlobalDCEPass on [module] ***
; CHECK-NEXT: ; ModuleID

; RUN: ir-opt -disable-output -passes=dce -print-before-all -filter-print-funcs=main -print-module-scope %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SCOPE --implicit-check-not='IR Dump'
; SCOPE: IR Dump Before DCEPass on main
; SCOPE: define internal i32 @helper(

; RUN: ir-opt -disable-output -passes=dce,dce -print-changed -filter-print-funcs=main %s 2>&1 | FileCheck %s --check-prefix=CHANGED
; CHANGED: *** IR Dump At Start ***
; CHANGED: *** IR Dump After DCEPass on helper filtered out ***
; CHANGED: *** IR Dump After DCEPass on main ***
; CHANGED: *** IR Dump After DCEPass on main omitted because no change ***

; In a diff a value keeps its number, so one removed instruction is one changed line.
; RUN: ir-opt -disable-output -passes=dce -print-changed=diff-quiet %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=DIFF --strict-whitespace --match-full-lines
;      DIFF:*** IR Dump After DCEPass on main ***
; DIFF-NEXT: define i32 @main(i32 %0) {
; DIFF-NEXT:-  %2 = mul i32 %0, 3
; DIFF-NEXT:   %3 = call i32 @helper(i32 %0)
; DIFF-NEXT:   ret i32 %3

; RUN: ir-opt -disable-output -passes=inline -print-changed=cdiff-quiet %s 2>&1 | FileCheck %s --check-prefix=COLOR
; COLOR: [32m+  %y.i = add i32 %0, 1
; COLOR: on [module]
; COLOR-NEXT: [31m-define internal i32 @helper(

; RUN: rm -rf %t && ir-opt -disable-output -passes=dce,globaldce -print-after-all -ir-dump-directory=%t %s 2>&1 | count 0
; RUN: ir-verify %t/000-dce-helper.ll %t/001-dce-main.ll %t/002-globaldce-module.ll

; Watching changes nothing.
; RUN: ir-opt -O2 %s > %t.ll && ir-opt -O2 -verify-each -print-changed=diff %s 2> /dev/null | cmp - %t.ll

; RUN: not ir-opt -passes=dce -print-after-all -filter-print-funcs=mian %s 2>&1 | FileCheck %s --check-prefix=NAME
; NAME: did you mean 'main'?
; RUN: not ir-opt -passes=dce -print-after=dec %s 2>&1 | FileCheck %s --check-prefix=PASS
; PASS: did you mean 'dce'?

define internal i32 @helper(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define i32 @main(i32 %0) {
  %2 = mul i32 %0, 3
  %3 = call i32 @helper(i32 %0)
  ret i32 %3
}
