; Long flags take one dash or two, with `=` or a space, before the input or after it.

; RUN: ir-parse -error-format short %s --disable-verify -j1 -S -o=%t
; RUN: ir-parse --error-format=short -threads 2 -disable-verify=false %s | cmp - %t

; A misspelled flag gets a suggestion, and is not read as `-o utptu=x`.
; RUN: ir-parse %s -outptu=x 2> %t; test $? = 2
; RUN: FileCheck %s < %t
; CHECK: error: unexpected argument '--outptu'
; CHECK: '--output'

; RUN: not ir-parse -error-format=json -j0 %s 2>&1 | FileCheck %s --check-prefix=JSON --match-full-lines
; JSON: {"severity":"error","message":"invalid value '0' for {{.*}}","file":null,{{.*}}

; RUN: for tool in parse verify diff filecheck lit; do ir-$tool -help | grep Examples: || exit; done

declare void @f()
