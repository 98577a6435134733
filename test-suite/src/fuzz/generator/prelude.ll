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
