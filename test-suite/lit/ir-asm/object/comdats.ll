; The linker keeps one copy of a comdat, with its jump table, its variable and its constructor.
; RUN: sed 's/@main/@other/' %s | ir-asm -o %t.other.o
; RUN: ir-asm %s -o %t.o && cc %t.o %t.other.o -o %t && %t
; RUN: ir-asm %s -o %t.s && cc %t.s %t.other.o -o %t && %t && cc %t.other.o %t.s -o %t && %t

$pick = comdat any
$group = comdat any

@runs = linkonce_odr global i32 0, comdat($group)
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @count, ptr @runs }]

define internal void @count() comdat($group) {
  %old = load i32, ptr @runs
  %new = add i32 %old, 1
  store i32 %new, ptr @runs
  ret void
}

define linkonce_odr i32 @pick(i32 %x) comdat {
  switch i32 %x, label %d [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %a  i32 4, label %c  i32 5, label %a]
a:
  ret i32 10
b:
  ret i32 0
c:
  ret i32 20
d:
  ret i32 30
}

define i32 @main() {
  %runs = load i32, ptr @runs
  %status = call i32 @pick(i32 %runs)
  ret i32 %status
}
