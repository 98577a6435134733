; `%sum` reaches `%inner` only through the second `indirectbr`, though both share one dispatch block.
; RUN: ir-run -O0 -verify-machineinstrs %s
; RUN: ir-run -O2 -verify-machineinstrs %s

define i32 @main(i32 %count) {
  %is_alone = icmp eq i32 %count, 1
  %first = select i1 %is_alone, ptr blockaddress(@main, %outer), ptr blockaddress(@main, %wrong)
  indirectbr ptr %first, [label %outer, label %wrong]
outer:
  %sum = add i32 %count, 6
  %second = select i1 %is_alone, ptr blockaddress(@main, %inner), ptr blockaddress(@main, %wrong)
  indirectbr ptr %second, [label %inner, label %wrong]
inner:
  %zero = xor i32 %sum, 7
  ret i32 %zero
wrong:
  ret i32 1
}
