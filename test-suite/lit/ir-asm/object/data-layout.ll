; Initializers have the bytes that C expects, in the object and in the text.
; RUN: split-file %s %t.dir
; RUN: ir-asm %t.dir/data.ll -o %t.o && cc %t.dir/main.c %t.o -o %t && %t
; RUN: ir-asm %t.dir/data.ll -o %t.s && cc %t.dir/main.c %t.s -o %t && %t

;--- data.ll
@mixed = global { i8, i24, <3 x i1>, x86_fp80, i128, [2 x i16] }
  { i8 1, i24 -2, <3 x i1> <i1 1, i1 0, i1 1>, x86_fp80 0xK3FFFC000000000000000, i128 -2, [2 x i16] [i16 3, i16 4] }
@packed = constant <{ i8, i32 }> <{ i8 1, i32 2 }>
@nibbles = constant <4 x i4> <i4 1, i4 2, i4 3, i4 4>
@floats = global <3 x float> splat (float 1.5)
@text = private unnamed_addr constant [8 x i8] c"a\22b\5C\0A\FF1\00"
@pointers = constant [2 x ptr] [ptr getelementptr (i8, ptr @text, i64 2), ptr inttoptr (i32 -1 to ptr)]
@relative = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @abs to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@aligned = global i8 1, align 4096
declare i32 @abs(i32)

;--- main.c
#include <assert.h>
#include <string.h>
extern struct { char a; unsigned b; char c; long double d; __int128 e; short f[2]; } mixed;
extern const char packed[5], nibbles[2], *const pointers[2];
extern const int relative[2];
extern float floats[3];
extern char aligned;
int main(void) {
  assert(mixed.a == 1 && mixed.b == 0xfffffe && mixed.c == 5 && mixed.d == 1.5 && mixed.e == -2 && mixed.f[1] == 4);
  assert(!memcmp(packed, "\1\2\0\0", 5) && !memcmp(nibbles, "\x21\x43", 2) && floats[2] == 1.5);
  assert(!strcmp(pointers[0], "b\\\n\3771") && (long)pointers[1] == 0xffffffff);
  assert((const char *)relative + relative[0] == pointers[0] - 2);
  assert(((int (*)(int))((const char *)relative + relative[1]))(-7) == 7);
  assert((long)&aligned % 4096 == 0);
}
