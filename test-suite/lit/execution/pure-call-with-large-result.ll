; A result that does not fit the registers is written to memory, even by a function that touches none.
; RUN: ir-run -O0 %s
; RUN: ir-run -O2 %s

define [5 x i64] @make() nounwind willreturn memory(none) {
  ret [5 x i64] [i64 1, i64 2, i64 3, i64 4, i64 12345]
}

define i32 @main() {
  %all = call [5 x i64] @make()
  %last = extractvalue [5 x i64] %all, 4
  %differs = icmp ne i64 %last, 12345
  %code = zext i1 %differs to i32
  ret i32 %code
}
