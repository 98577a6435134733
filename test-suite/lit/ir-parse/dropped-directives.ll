; Use-list orders and ThinLTO summaries say nothing about what a module does, and are not kept.
; RUN: ir-parse %s | ir-filecheck %s --implicit-check-not=uselistorder --implicit-check-not='^'

@g = global i32 0

; CHECK: %sum = add i32 %a, %a
define i32 @f() {
  %a = load i32, ptr @g
  %sum = add i32 %a, %a
  store i32 %sum, ptr @g
  ret i32 %sum
  uselistorder i32 %a, { 1, 0 }
}

uselistorder ptr @g, { 1, 0 }
^0 = module: (path: "f.o", hash: (0, 0, 0, 0, 0))
