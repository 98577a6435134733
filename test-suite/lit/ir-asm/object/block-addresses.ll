; Data may hold the address of a block, and the distance between two.
; RUN: ir-run %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t

@start = internal constant ptr blockaddress(@main, %first)
@step = internal constant i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@main, %second) to i64),
                                              i64 ptrtoint (ptr blockaddress(@main, %first) to i64)) to i32)
@lost = constant ptr blockaddress(@main, %unreached)

define i32 @main() {
  %start = load volatile ptr, ptr @start
  %step = load volatile i32, ptr @step
  %target = getelementptr i8, ptr %start, i32 %step
  indirectbr ptr %target, [label %first, label %second]
first:
  ret i32 1
second:
  ret i32 0
unreached:
  ret i32 2
}
