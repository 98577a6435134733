; Labels within the text, in another section, and of the IR's blocks.
; RUN: ir-run -verify-machineinstrs %s
; RUN: ir-run -O0 %s
; RUN: ir-asm %s -o %t.s && cc %t.s -o %t && %t

define i32 @triangle(i32 %n) {
  %sum = call { i32, i32 } asm "xor $0, $0\0A.p2align 4\0A.Lagain${:uid}: add $1, $0\0Adec $1\0Ajnz .Lagain${:uid}", "=&r,=r,1"(i32 %n)
  %first = extractvalue { i32, i32 } %sum, 0
  %moved = call i32 asm "jmp 1f; 2: .pushsection .text.cold,\22ax\22; 1: inc $0; jmp 2b; .popsection", "=r,0"(i32 %first)
  ret i32 %moved
}

define i32 @classify(i32 %x) {
entry:
  %less = callbr i32 asm "sub $$1, $0; jz ${2:l}; js ${3:l}", "=r,0,!i,!i"(i32 %x) to label %more [label %end, label %negative]
more:
  br label %end
negative:
  %scaled = mul i32 %less, 100
  br label %end
end:
  %result = phi i32 [ 1000, %entry ], [ %less, %more ], [ %scaled, %negative ]
  ret i32 %result
}

define void @naked() naked {
  call void asm sideeffect "mov $$5, %eax; ret", ""()
  unreachable
}

define i32 @main() {
  %eleven = call i32 @triangle(i32 4)
  %one = call i32 @classify(i32 1)
  %more = call i32 @classify(i32 8)
  %less = call i32 @classify(i32 -1)
  %five = call i32 @naked()
  %a = add i32 %eleven, %one
  %b = add i32 %a, %more
  %c = add i32 %b, %less
  %d = add i32 %c, %five
  %wrong = icmp ne i32 %d, 823
  %status = zext i1 %wrong to i32
  ret i32 %status
}
