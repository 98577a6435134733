; Prefix data lies just before the function's address, and prologue data is run.
; RUN: ir-run %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t

define i32 @main() prefix i32 1234 prologue [3 x i8] c"\EB\01\CC" {
  %prefix = load i32, ptr getelementptr (i32, ptr @main, i64 -1)
  %status = sub i32 %prefix, 1234
  ret i32 %status
}
