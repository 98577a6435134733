; One object links into a position-independent program, a static one and a shared library.
; RUN: split-file %s %t.dir && cd %t.dir
; DEFINE: %{link} = cc main.c $library -o a && ./a && cc -static main.c $library -o b && ./b \
; DEFINE:   && cc -shared $library -Wl,-z,text -o libtest.so && cc main.c ./libtest.so -o c && ./c
; RUN: ir-asm library.ll -o library.o && library=library.o && %{link}
; RUN: ir-asm library.ll -o library.s && library=library.s && %{link}
; RUN: ir-asm library.ll -O0 -x86-asm-syntax=intel -o library.s && library=library.s && %{link}
; RUN: ir-asm library.ll -relocation-model=static -o fixed.o && cc -no-pie main.c fixed.o -o d && ./d

;--- library.ll
@exported = global i32 1
@near = dso_local global i32 2
@hidden = hidden global i32 3
@protected = protected global i32 4
@theirs = external global i32
@absent = extern_weak global i32
@general = thread_local global i32 5
@dynamic = internal thread_local(localdynamic) global i32 6
@initial = thread_local(initialexec) global i32 7
@second_half = alias i16, getelementptr (i16, ptr @halves, i64 1)
@halves = internal global [2 x i16] [i16 0, i16 8]
@chosen = internal ifunc i32 (), ptr @choose
@renamed = alias i32 (), ptr @total

declare i32 @callback(i32)
declare extern_weak void @missing()

define weak i32 @replaced() {
  ret i32 1000
}

define internal i32 @nine() {
  ret i32 9
}

define internal ptr @choose() {
  ret ptr @nine
}

define internal i32 @add(i32 %sum, ptr %address) {
  %value = load i32, ptr %address
  %result = add i32 %sum, %value
  ret i32 %result
}

define i32 @total() {
  %a = call i32 @add(i32 0, ptr @exported)
  %b = call i32 @add(i32 %a, ptr @near)
  %c = call i32 @add(i32 %b, ptr @hidden)
  %d = call i32 @add(i32 %c, ptr @protected)
  %e = call i32 @add(i32 %d, ptr @general)
  %f = call i32 @add(i32 %e, ptr @dynamic)
  %g = call i32 @add(i32 %f, ptr @initial)
  %h = call i32 @add(i32 %g, ptr @theirs)
  %nine = call i32 @chosen()
  %hundred = call i32 @replaced()
  %i = add i32 %h, %nine
  %j = add i32 %i, %hundred
  %no_data = icmp eq ptr @absent, null
  %no_code = icmp eq ptr @missing, null
  %neither = and i1 %no_data, %no_code
  %k = select i1 %neither, i32 %j, i32 0
  %result = call i32 @callback(i32 %k)
  ret i32 %result
}

;--- main.c
extern int exported;
extern short second_half;
extern __thread int general;
int theirs = 10, renamed(void);
int replaced(void) { return 100; }
int callback(int sum) { return sum + second_half; }
int main(void) {
  exported += 20;
  general += 40;
  return renamed() != 55 + 100 + 20 + 40;
}
