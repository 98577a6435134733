; Constructors run by rising priority and destructors by falling, also across objects.
; RUN: split-file %s %t.dir
; RUN: ir-asm %t.dir/ours.ll -o %t.o && cc %t.o %t.dir/theirs.c -o %t && %t | FileCheck %s
; RUN: ir-asm %t.dir/ours.ll -o %t.s && cc %t.s %t.dir/theirs.c -o %t && %t | FileCheck %s
; CHECK: abcd-ca

;--- ours.ll
%entry = type { i32, ptr, ptr }
@llvm.global_ctors = appending global [3 x %entry]
  [%entry { i32 65535, ptr @d, ptr null }, %entry { i32 1000, ptr @c, ptr null }, %entry { i32 200, ptr @a, ptr null }]
@llvm.global_dtors = appending global [2 x %entry] [%entry { i32 200, ptr @a, ptr null }, %entry { i32 65535, ptr @c, ptr null }]

declare i32 @putchar(i32)

define internal void @a() {
  call i32 @putchar(i32 97)
  ret void
}

define internal void @c() {
  call i32 @putchar(i32 99)
  ret void
}

define internal void @d() {
  call i32 @putchar(i32 100)
  ret void
}

;--- theirs.c
#include <stdio.h>
__attribute__((constructor(300))) static void b(void) { putchar('b'); }
int main(void) { putchar('-'); }
