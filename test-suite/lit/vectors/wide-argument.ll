; With AVX, LLVM passes 32 bytes in a ymm register. We don't, so only the module's own functions may take them.
; RUN: ir-asm %s -o %t.o
; RUN: not ir-asm -mattr=+avx %s -o %t.o 2>&1 | ir-filecheck %s
; CHECK: passing `<8 x float>` to or from another module is not supported
; CHECK: wide-argument.ll:[[#@LINE+10]]

declare void @external(<8 x float>)

define internal void @own(<8 x float> %v) {
  ret void
}

define void @caller() {
  call void @own(<8 x float> zeroinitializer)
  call void @external(<8 x float> zeroinitializer)
  ret void
}
