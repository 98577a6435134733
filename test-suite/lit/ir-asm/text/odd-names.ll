; A name stays a name, whatever the assembler would otherwise make of it.
; RUN: ir-run %s
; RUN: ir-asm %s -function-sections -data-sections -o %t.s && cc %t.s -o %t && %t
; RUN: ir-asm %s -x86-asm-syntax=intel -o %t.s && cc %t.s -o %t && %t
; RUN: echo '@"two\0Alines" = global i8 0' > %t.ll && ir-asm %t.ll -o %t.o
; RUN: ir-asm %t.ll; test $? = 3
; RUN: sed 's/1st/1,2/' %s > %t.ll && ir-run %t.ll
; RUN: ir-asm %t.ll; test $? = 3

$"a, b" = comdat any

@rax = global i32 1
@offset = internal global i32 2
@"a (b #c" = global i32 4
@"$1" = dso_local global i32 8
@"1st" = private global i32 16
@"\C3\A9t\C3\A9" = linkonce_odr global i32 32, comdat($"a, b")
@"only \22data\5C, here" = global ptr @"only \22data\5C, here"
@0 = internal global i32 64

declare i32 @"\01twice"(i32)

define i32 @twice(i32 %x) {
  %result = add i32 %x, %x
  ret i32 %result
}

define i32 @"not + this"(i32 %sum, ptr %address) {
  %value = load i32, ptr %address
  %result = add i32 %sum, %value
  ret i32 %result
}

define i32 @main() {
  %a = call i32 @"not + this"(i32 0, ptr @rax)
  %b = call i32 @"not + this"(i32 %a, ptr @offset)
  %c = call i32 @"not + this"(i32 %b, ptr @"a (b #c")
  %d = call i32 @"not + this"(i32 %c, ptr @"$1")
  %e = call i32 @"not + this"(i32 %d, ptr @"1st")
  %f = call i32 @"not + this"(i32 %e, ptr @"\C3\A9t\C3\A9")
  %g = call i32 @"not + this"(i32 %f, ptr @0)
  %h = call i32 @"\01twice"(i32 %g)
  %status = sub i32 %h, 254
  ret i32 %status
}
