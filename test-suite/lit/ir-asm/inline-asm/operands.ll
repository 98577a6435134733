; Each sort of constraint and modifier carries its value in and out.
; RUN: ir-run -verify-machineinstrs %s | FileCheck %s
; RUN: ir-run -O0 %s | FileCheck %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t | FileCheck %s

@format = private constant [5 x i8] c"%ld\0A\00"
@near = internal global [2 x i64] [i64 40, i64 50]
@far = global i64 60

declare i32 @printf(ptr, ...)

define internal void @show(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define internal void @registers(i64 %seven) {
  ; CHECK: {{^}}12{{$}}
  %tied = call i64 asm "add $2, $0", "=r,0,ri"(i64 %seven, i64 5)
  call void @show(i64 %tied)
  ; CHECK-NEXT: {{^}}8{{$}}
  %early = call i64 asm "mov $$1, $0; add $1, $0", "=&r,r"(i64 %seven)
  call void @show(i64 %early)
  ; CHECK-NEXT: {{^}}1792{{$}}
  %high = call i64 asm "xchg ${0:b}, ${0:h}; movzwl ${0:w}, ${0:k}", "=Q,0"(i64 %seven)
  call void @show(i64 %high)
  ; CHECK-NEXT: {{^}}14{{$}}
  ; CHECK-NEXT: {{^}}2{{$}}
  %division = call { i64, i64 } asm "divq $4", "={ax},={dx},0,1,r"(i64 100, i64 0, i64 %seven)
  %quotient = extractvalue { i64, i64 } %division, 0
  %remainder = extractvalue { i64, i64 } %division, 1
  call void @show(i64 %quotient)
  call void @show(i64 %remainder)
  ; CHECK-NEXT: {{^}}10{{$}}
  %five = call { i64, i32, i16, i8, i64 } asm inteldialect "mov $0, 1; mov $1, 2; mov $2, 3; mov $3, 4; lea $4, [$5 + 3]",
      "=&r,=&r,=&r,=&r,=r,r"(i64 %seven)
  %last = extractvalue { i64, i32, i16, i8, i64 } %five, 4
  call void @show(i64 %last)
  ; CHECK-NEXT: {{^}}7{{$}}
  call void asm sideeffect "mov $$0, %ebx; mov $$0, %r12d; mov $$0, %ebp", "~{ebx},~{r12},~{rbp},~{flags}"()
  call void @show(i64 %seven)
  ; CHECK-NEXT: {{^}}1{{$}}
  %below = call i8 asm "cmp $$8, $1", "={@ccb},r"(i64 %seven)
  %flag = zext i8 %below to i64
  call void @show(i64 %flag)
  ret void
}

define internal void @memory(i64 %seven) {
  %local = alloca i64
  store i64 30, ptr %local
  ; CHECK-NEXT: {{^}}187{{$}}
  %sum = call i64 asm "mov $1, $0; add $2, $0; add ${2:H}, $0; add $3, $0; add $4, $0", "=&r,*m,*m,*m,m"
      (ptr elementtype(i64) %local, ptr elementtype([2 x i64]) @near, ptr elementtype(i64) @far, i64 %seven)
  call void @show(i64 %sum)
  ; CHECK-NEXT: {{^}}-6{{$}}
  call void asm "incq $0", "=*rm,0"(ptr elementtype(i64) %local, i64 -7)
  %stored = load i64, ptr %local
  call void @show(i64 %stored)
  ; CHECK-NEXT: {{^}}47{{$}}
  %direct = call i64 asm "mov ${1:c}+8(%rip), $0; add $$${2:n}, $0", "=r,i,n"(ptr @near, i32 3)
  call void @show(i64 %direct)
  ret void
}

define internal void @floats(double %nine) {
  ; CHECK-NEXT: {{^}}3{{$}}
  %root = call double asm "sqrtsd $1, $0", "=x,x"(double %nine)
  %three = fptosi double %root to i64
  call void @show(i64 %three)
  ; CHECK-NEXT: {{^}}-9{{$}}
  %flipped = call double asm "btc $$63, $0", "=r,0"(double %nine)
  %negative = fptosi double %flipped to i64
  call void @show(i64 %negative)
  ; CHECK-NEXT: {{^}}72{{$}}
  %scaled = call x86_fp80 asm "fscale", "={st},0,{st(1)}"(double %nine, x86_fp80 0xK4000C000000000000000)
  %product = fptosi x86_fp80 %scaled to i64
  call void @show(i64 %product)
  ret void
}

define i32 @main() {
  call void @registers(i64 7)
  call void @memory(i64 7)
  call void @floats(double 9.0)
  ret i32 0
}
