; What does not fit a register takes another alternative, and an input that is tied to memory is stored there. This is
; how benchmarks hide a value from the optimizer.
; RUN: ir-run -verify-machineinstrs %s
; RUN: ir-asm %s | FileCheck %s

define i32 @main() {
  %number = alloca i32
  %wide = alloca i128
  %record = alloca [5 x i64]
  %copy = alloca [5 x i64]
  call void asm sideeffect "incl $0", "=*m|r,0"(ptr elementtype(i32) %number, i32 6)
  call void asm sideeffect "incq ${0:H}", "=*r|m,0"(ptr elementtype(i128) %wide, i128 0)
  store i64 4, ptr %record
  call void asm sideeffect "incq $0", "=*r|m,*0"(ptr elementtype([5 x i64]) %copy, ptr elementtype([5 x i64]) %record)
  %seven = load i32, ptr %number
  %upper = getelementptr i8, ptr %wide, i64 8
  %one = load i32, ptr %upper
  %five = call i32 asm "movl $1, $0", "=r,*r|m"(ptr elementtype([5 x i64]) %copy)
  %eight = add i32 %seven, %one
  %thirteen = add i32 %eight, %five
  %zero = sub i32 %thirteen, 13
  ret i32 %zero
}

; An output that nothing uses may be in a register that we never allocate.
; CHECK-LABEL: masks:
; CHECK:       kmovw {{.*}}, %k3
; CHECK:       knotw %k3, %k2
; CHECK:       kmovw %k2, {{.*}}(%rsp)
define i16 @masks(i16 %bits) "target-features"="+avx512f" {
  %mask = bitcast i16 %bits to <16 x i1>
  %results = call { <16 x i1>, float } asm "knotw $2, $0", "=&k,={xmm20},^Yk,~{k1}"(<16 x i1> %mask)
  %inverse = extractvalue { <16 x i1>, float } %results, 0
  %result = bitcast <16 x i1> %inverse to i16
  ret i16 %result
}
