; `-disable-verify` lets ill-typed instructions through, but never a name that is not defined.
; RUN: not ir-parse %s 2>&1 | ir-filecheck %s --check-prefix=VERIFIED
; RUN: ir-parse -disable-verify %s | ir-filecheck %s
; RUN: sed 's/ret i32 %x$/ret i32 %y/' %s | not ir-parse -disable-verify 2>&1 | ir-filecheck %s --check-prefix=UNDEFINED

; VERIFIED: error: {{.*}}i64
; CHECK: ret i32 %x
; UNDEFINED: error: value `%y` is not defined in `@f`
define i64 @f(i32 %x) {
  ret i32 %x
}
