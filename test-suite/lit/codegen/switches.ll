; RUN: ir-asm -verify-machineinstrs %s | FileCheck %s

; CHECK-LABEL: dense:
; CHECK:       cmpl $4, %
; CHECK-NEXT:  ja
; CHECK:       movslq ({{%r[a-z0-9]+}},{{%r[a-z0-9]+}},4), %
; CHECK:       jmp{{q?}} *%
define i32 @dense(i32 %x) {
  switch i32 %x, label %other [ i32 10, label %a  i32 11, label %b  i32 12, label %c  i32 14, label %d ]
a:
  ret i32 5
b:
  ret i32 9
c:
  ret i32 2
d:
  ret i32 7
other:
  ret i32 0
}

; CHECK-LABEL: few_targets:
; CHECK:       btq
; CHECK-NOT:   jmp{{q?}} *
define i1 @few_targets(i8 %c) {
  switch i8 %c, label %no [ i8 9, label %yes  i8 13, label %yes  i8 32, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}

; CHECK-LABEL: sparse:
; CHECK:       cmpl $1000, %edi
; CHECK-NOT:   jmp{{q?}} *
define i32 @sparse(i32 %x) {
  switch i32 %x, label %other [ i32 1, label %a  i32 100, label %b  i32 1000, label %c  i32 10000, label %d ]
a:
  ret i32 5
b:
  ret i32 9
c:
  ret i32 2
d:
  ret i32 7
other:
  ret i32 0
}
