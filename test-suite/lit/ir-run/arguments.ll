; The program gets the words after the module, flags included, and its exit code is ours.
; RUN: ir-run -O0 %s -help second > %t; test $? = 3 && grep -x -e -help %t
; RUN: ir-run - word < %s > %t; test $? = 2 && grep -x word %t
; RUN: rm -rf %t.dir && mkdir %t.dir && (TMPDIR=%t.dir ir-run %s word; rmdir %t.dir)

declare i32 @puts(ptr)

define i32 @main(i32 %count, ptr %words) {
  %place = getelementptr ptr, ptr %words, i64 1
  %first = load ptr, ptr %place
  call i32 @puts(ptr %first)
  ret i32 %count
}
