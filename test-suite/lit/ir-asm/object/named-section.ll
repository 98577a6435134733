; Variables in a named section lie one after the other, whether or not they are constant.
; RUN: ir-run %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t

@first = constant i32 3, section "table", align 4
@second = global i32 4, section "table", align 4
@__start_table = external global i32
@__stop_table = external global i32

define i32 @main() {
  store volatile i32 5, ptr @second
  %last = getelementptr i32, ptr @__stop_table, i64 -1
  %three = load volatile i32, ptr @__start_table
  %five = load volatile i32, ptr %last
  %product = mul i32 %three, %five
  %status = sub i32 %product, 15
  ret i32 %status
}
