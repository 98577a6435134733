target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

declare void @observe(i64)
declare void @observe_quietly(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i64 @hash_bytes(ptr captures(none), i64) nounwind willreturn memory(argmem: read)
declare void @keep(ptr)
declare void @bump_kept()
declare void @throw() noreturn
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @__gcc_personality_v0(...)
declare i64 @strlen(ptr)
declare noalias ptr @malloc(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @free(ptr captures(none)) nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)

; For type-based alias analysis: !2 tags an access of any kind, !4 one to a region and !6 one to a variable.
!0 = !{!"root"}
!1 = !{!"anything", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"region", !1, i64 0}
!4 = !{!3, !3, i64 0}
!5 = !{!"variable", !1, i64 0}
!6 = !{!5, !5, i64 0}
